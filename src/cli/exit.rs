//! The exit codes, which mean the same for every command.

use crate::protocol::wire::{Delivery, Outcome};

pub const HELP: &str = "\
Exit codes:
    0  done for every target (queued counts)
    1  nothing done, or an error
    2  bad usage
    3  done for some targets only
    4  some text is unconfirmed: look before you send again
    5  delivered, but what was waited for failed, is blocked or closed
  124  timed out";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Done = 0,
    Nothing = 1,
    Usage = 2,
    Partial = 3,
    Unconfirmed = 4,
    WaitFailed = 5,
    TimedOut = 124,
}

impl Exit {
    pub fn of_count(done: usize, all: usize) -> Self {
        if done == all {
            Self::Done
        } else if done == 0 {
            Self::Nothing
        } else {
            Self::Partial
        }
    }

    pub fn of(results: &[Delivery], outcomes: &[Outcome]) -> Self {
        if results.contains(&Delivery::Unconfirmed) {
            Self::Unconfirmed
        } else if outcomes.contains(&Outcome::Timeout) {
            Self::TimedOut
        } else if outcomes.iter().any(|&outcome| outcome != Outcome::Done) {
            Self::WaitFailed
        } else {
            Self::of_count(results.iter().filter(|result| result.succeeded()).count(), results.len())
        }
    }
}

/// An error in how the command was written.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(String);

impl Usage {
    pub fn error(message: impl Into<String>) -> anyhow::Error {
        Self(message.into()).into()
    }
}
