//! All that one judgement may look at, and what it concludes.

use super::{profile::Keys, typing::Typing};
use crate::{
    protocol::{
        clock::{Clock, Time, ms},
        probe::Probe,
        state::State,
    },
    screen::Screen,
};
use std::time::Duration;

/// Changes to a picture that are closer together than this are one run.
const STREAK_GAP: Duration = ms(400);

/// When a part of the screen last changed, and how many changes in quick succession that made.
#[derive(Debug, Default)]
pub struct Motion {
    picture: u64,
    pub changed_at: Time,
    pub streak: u32,
}

impl Motion {
    pub fn see(&mut self, picture: u64, at: Time) {
        if std::mem::replace(&mut self.picture, picture) != picture {
            self.streak =
                if at.saturating_sub(self.changed_at) < STREAK_GAP { self.streak.saturating_add(1) } else { 1 };
            self.changed_at = at;
        }
    }
}

/// When things last happened on the screen.
#[derive(Debug, Default)]
pub struct Activity {
    pub output_at: Time,
    pub motion: Motion,
    pub title_at: Time,
    /// The program was last told that its terminal has lost the focus.
    pub unfocused: bool,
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

    pub fn keys_accounted_for(&mut self, settle: Duration) -> bool {
        self.typing.accounted_for(self.probe, self.clock, settle)
    }
}

/// What a person is being asked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    pub text: String,
    pub secret: bool,
    pub approve: Option<Keys>,
    pub deny: Option<Keys>,
}

/// One rule's conclusion.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finding {
    pub state: State,
    pub draft: bool,
    pub reason: &'static str,
    /// The text in the input, if the caret is in it.
    pub input: Option<String>,
    /// The rows and columns that lie above the input box.
    pub transcript: Option<(usize, usize)>,
    pub question: Option<Question>,
    /// Not ready only for want of a moment's proof.
    pub soon: bool,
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
