//! A caret that is not there. It may only blink, or be gone because the terminal has lost the focus. Otherwise the keys
//! go elsewhere.

use super::caret::{Caret, CaretKind};
use crate::{
    detect::{
        evidence::Evidence,
        timing::{CARET_AFTER_FOCUS, CARET_BLINK},
    },
    input::Input,
    protocol::clock::Time,
};

#[derive(Default)]
pub struct CaretMemory {
    last: Option<Sighting>,
    is_shown: bool,
    /// When the program was told that it has lost the focus, if it had a caret then.
    blurred_at: Option<Time>,
    /// When it was told that it has the focus, unless Enter has followed.
    focused_at: Option<Time>,
    /// The caret went when the focus did.
    needs_focus: bool,
}

#[derive(Clone, Copy)]
struct Sighting {
    caret: Caret,
    at: Time,
    /// A key may have moved it since.
    is_stale: bool,
}

impl CaretMemory {
    pub fn input(&mut self, input: Input, now: Time) {
        if let Input::Focus(has_focus) = input {
            self.blurred_at = Some(now).filter(|_| !has_focus && self.is_shown);
            self.focused_at = has_focus.then_some(now);
        } else if let Some(last) = self.last.as_mut().filter(|_| input.is_key()) {
            last.is_stale = true;
            self.focused_at.take_if(|_| input == Input::Enter);
        }
    }

    /// Takes in whether this judgement has found it.
    pub fn see(&mut self, caret: Option<Caret>, seen: &Evidence) {
        let now = seen.clock.now;
        match caret {
            Some(caret) => {
                self.needs_focus &= self.is_shown || !seen.activity.unfocused;
                self.last = Some(Sighting { caret, at: now, is_stale: false });
            }
            None => self.needs_focus |= self.is_shown && self.blurred_at.is_some_and(|at| now < at + CARET_BLINK),
        }
        self.is_shown = caret.is_some();
    }

    /// Whether it may be about to come back.
    pub fn is_expected(&self, seen: &mut Evidence) -> bool {
        self.may_blink_back(seen) || self.focused_at.is_some_and(|at| !seen.clock.passed(at, CARET_AFTER_FOCUS))
    }

    fn may_blink_back(&self, seen: &mut Evidence) -> bool {
        self.last.is_some_and(|last| last.caret.kind == CaretKind::Drawn && !seen.clock.passed(last.at, CARET_BLINK))
    }

    pub fn is_away_with_focus(&self, seen: &Evidence) -> bool {
        self.needs_focus && seen.activity.unfocused
    }

    /// Where it was, if it has a reason to be gone and nothing else has changed.
    pub fn unmoved(&self, seen: &mut Evidence) -> Option<Caret> {
        let last = self.last.filter(|last| !last.is_stale && seen.activity.motion.changed_at <= last.at)?;
        (self.is_away_with_focus(seen) || self.may_blink_back(seen)).then_some(last.caret)
    }
}
