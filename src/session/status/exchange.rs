//! The query whether a terminal knows the status protocol. The program and we both ask the window, and the program
//! must get one answer to each query of its own, and no other.

use crate::{
    input::{AnswerSieve, STATUS_QUERY},
    protocol::clock::{Time, ms},
    screen::StatusTraffic,
};
use std::time::Duration;

/// For this long after a query, an Esc from the window may be the first byte of the answer.
const ANSWER_EXPECTED: Duration = ms(2000);
/// How long such an Esc is held back, and how long the rest of what can only be an answer is awaited.
const KEY_GAP: Duration = ms(25);
const ANSWER_GAP: Duration = ms(1000);
/// No program asks more often than this before it reads an answer.
const MAX_OPEN: usize = 8;

#[derive(Debug, Default)]
pub struct Exchange {
    /// The window has answered a query.
    pub window_understands: bool,
    /// When a query last went to the window.
    asked_at: Option<Time>,
    /// How many of the program's queries have had no answer.
    open: usize,
    /// `None` if those are left to the window.
    pub owed: Option<OwedAnswer>,
    sieve: AnswerSieve,
    last_input: Time,
}

/// An answer that we are to give in the window's place.
#[derive(Clone, Copy, Debug)]
pub struct OwedAnswer {
    pub since: Time,
    /// The program has also asked for the device attributes, and takes their coming first for a no.
    pub fenced: bool,
    /// A judgement has seen the query, so each later probe is newer than it.
    pub was_judged: bool,
    bell_terminated: bool,
}

impl Exchange {
    pub fn hear(&mut self, traffic: &StatusTraffic, now: Time) {
        if traffic.queries > 0 {
            self.asked_at = Some(now);
            self.open = (self.open + traffic.queries).min(MAX_OPEN);
            let owed =
                OwedAnswer { since: now, fenced: false, was_judged: false, bell_terminated: traffic.bell_terminated };
            self.owed = (!self.window_understands).then_some(owed);
        }
        if let Some(owed) = &mut self.owed {
            owed.fenced |= traffic.fenced;
        }
    }

    pub fn is_fenced(&self) -> bool {
        self.owed.is_some_and(|owed| owed.fenced)
    }

    pub fn has_asked(&self) -> bool {
        self.asked_at.is_some()
    }

    /// When the window was last asked, if it has never answered.
    pub fn unanswered_since(&self) -> Option<Time> {
        self.asked_at.filter(|_| !self.window_understands)
    }

    /// Our own query, for the window.
    pub fn ask(&mut self, now: Time) -> String {
        self.asked_at = Some(now);
        format!("{STATUS_QUERY}\x1b\\")
    }

    /// Our answers, for the program. With no lists in it, an answer claims all the usual states and kinds.
    pub fn answer(&mut self) -> String {
        let Some(owed) = self.owed.take() else { return String::new() };
        let end = if owed.bell_terminated { "\x07" } else { "\x1b\\" };
        format!("{STATUS_QUERY}{end}").repeat(std::mem::take(&mut self.open))
    }

    /// Whoever asked has gone, and an answer would land on the shell's line.
    pub fn close(&mut self) {
        self.open = 0;
        self.owed = None;
    }

    /// Returns the window's input without the answers that no program waits for. With no input, it returns what has
    /// been held back for too long.
    pub fn sift(&mut self, input: &[u8], now: Time) -> Vec<u8> {
        let Some(asked_at) = self.asked_at else { return input.into() };
        if input.is_empty() {
            let is_overdue = self.release_due().is_some_and(|due| due <= now);
            return if is_overdue { self.release() } else { Vec::new() };
        }
        self.last_input = now;
        self.sieve.sift(input, now < asked_at + ANSWER_EXPECTED, || {
            let is_awaited = self.open > 0;
            self.open -= usize::from(is_awaited);
            self.owed = None;
            self.window_understands = true;
            is_awaited
        })
    }

    pub fn release_due(&self) -> Option<Time> {
        let gap = if self.sieve.may_hold_key() { KEY_GAP } else { ANSWER_GAP };
        self.sieve.is_holding().then_some(self.last_input + gap)
    }

    pub fn release(&mut self) -> Vec<u8> {
        self.sieve.release()
    }
}
