//! All that one judgement may look at, and what it concludes.

use super::{choices::Choices, profile::Keys, timing::ANIMATION_GAP, typing::Typing};
use crate::{
    protocol::{
        clock::{Clock, Time},
        probe::Probe,
        state::State,
    },
    screen::Screen,
};
use std::time::Duration;

pub const KEYS_UNDER_WAY: &str = "keys are on their way";

/// When a part of the screen last changed, and how many changes in quick succession that made.
#[derive(Clone, Debug, Default)]
pub struct Motion {
    fingerprint: u64,
    pub changed_at: Time,
    pub streak: u32,
}

impl Motion {
    pub fn see(&mut self, fingerprint: u64, at: Time) {
        if self.fingerprint == fingerprint {
            return;
        }
        let follows_closely = at.saturating_sub(self.changed_at) < ANIMATION_GAP;
        self.streak = if follows_closely { self.streak.saturating_add(1) } else { 1 };
        self.fingerprint = fingerprint;
        self.changed_at = at;
    }
}

/// When things last happened on the screen.
#[derive(Debug, Default)]
pub struct Activity {
    pub output_at: Time,
    pub motion: Motion,
    title: String,
    pub title_at: Time,
    /// The program was last told that its terminal has lost the focus.
    pub unfocused: bool,
}

impl Activity {
    pub fn with_motion(&self, motion: Motion) -> Self {
        Self { motion, title: self.title.clone(), ..*self }
    }

    pub fn see(&mut self, screen: &Screen, now: Time) {
        self.motion.see(screen.fingerprint(0), self.output_at);
        if self.title != screen.reports().title {
            self.title.clone_from(&screen.reports().title);
            self.title_at = now;
        }
    }
}

pub struct Evidence<'a> {
    pub screen: &'a Screen,
    pub probe: &'a Probe,
    pub activity: &'a Activity,
    pub typing: &'a mut Typing,
    pub clock: &'a mut Clock,
}

impl Evidence<'_> {
    /// No output at all for this long.
    pub fn silent(&mut self, span: Duration) -> bool {
        self.clock.passed(self.activity.output_at, span)
    }

    /// No change to the picture for this long.
    pub fn still(&mut self, span: Duration) -> bool {
        self.clock.passed(self.activity.motion.changed_at, span)
    }

    pub fn keys_accounted_for(&mut self, drawn_after: Duration) -> bool {
        self.typing.accounted_for(self.probe, self.clock, drawn_after)
    }

    /// Whether the kernel hides what is typed, as at a password prompt.
    pub fn hides_typing(&self) -> bool {
        self.probe.canonical && !self.probe.echo
    }
}

/// What a person is being asked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    pub text: String,
    /// The part of the text that stays the same while the highlight moves, if that is not all of it.
    pub fixed_text: Option<String>,
    pub choices: Choices,
    /// It only asks whether the choice in the dialog before it is meant.
    pub confirms: bool,
    pub secret: bool,
    pub approve: Option<Keys>,
    pub deny: Option<Keys>,
    /// It is a plain question behind a relay. The terminal's mode is the relay's, and does not tell whether the answer
    /// needs Enter.
    pub is_relayed: bool,
}

/// The part of the screen that lies above an agent's input box, and left of any side panel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TranscriptArea {
    pub rows: usize,
    pub columns: usize,
}

/// Why an agent that is not ready may in truth be waiting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Advice {
    /// Inference has found no box.
    BoxNotFound,
    /// There is an input, but not the one that inference knows.
    BoxDiffers,
    /// There is an input, and the profile has never matched.
    ProfileOutdated,
}

/// One rule's conclusion.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finding {
    pub state: State,
    pub draft: bool,
    pub reason: &'static str,
    /// The text in the input, if the caret is in it.
    pub input: Option<String>,
    pub transcript: Option<TranscriptArea>,
    pub question: Option<Question>,
    /// Not ready only for want of a moment's proof.
    pub soon: bool,
    /// Ctrl-C must come before any text.
    pub needs_reset: bool,
    pub advice: Option<Advice>,
}

impl Finding {
    pub fn new(state: State, reason: &'static str) -> Self {
        Self { state, reason, ..Self::default() }
    }

    pub fn draft(state: State, reason: &'static str) -> Self {
        Self { draft: true, ..Self::new(state, reason) }
    }

    pub fn blocked(reason: &'static str, question: Question) -> Self {
        Self { question: Some(question), ..Self::new(State::Blocked, reason) }
    }

    pub fn soon(self) -> Self {
        Self { soon: true, ..self }
    }
}
