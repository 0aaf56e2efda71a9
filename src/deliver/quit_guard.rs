//! Agents quit at two presses of Ctrl-C in a row, even if the first has stopped a turn or cleared the box. So after
//! anyone's Ctrl-C, nexus waits before it interrupts or clears.

use super::timing::QUIT_WINDOW;
use crate::{
    detect::Verdict,
    input::Input,
    protocol::clock::{Clock, Time},
};

#[derive(Clone, Copy, Default)]
pub enum QuitGuard {
    #[default]
    NeverPressed,
    Pressed {
        at: Time,
    },
    /// The agent has been ready since. It counts from when it got to the key, which on a busy machine is late.
    Handled {
        by: Time,
    },
}

impl QuitGuard {
    pub fn note_input(&mut self, input: Input, verdict: &Verdict, now: Time) {
        if input == Input::Interrupt && verdict.agent().is_some() {
            *self = Self::Pressed { at: now };
        }
    }

    /// Follows a judgement.
    pub fn follow(&mut self, verdict: &Verdict, now: Time) {
        if matches!(self, Self::Pressed { .. }) && verdict.status.is_ready() {
            *self = Self::Handled { by: now };
        }
    }

    /// Whether a further Ctrl-C would count as a first one.
    pub fn allows_key(self, verdict: &Verdict, clock: &mut Clock) -> bool {
        match self {
            Self::Pressed { at } | Self::Handled { by: at } if verdict.agent().is_some() => {
                clock.passed(at, QUIT_WINDOW)
            }
            _ => true,
        }
    }
}
