//! The user's input, and holding their keys back while a delivery is under way.

use crate::{
    input::{Classifier, Input},
    protocol::clock::{Clock, Time, ms},
};
use std::time::Duration;

/// The longest that a key is held. The delivery gives way then.
const HOLD_LIMIT: Duration = ms(2000);
const MAX_HELD: usize = 1 << 20;
/// How long the rest of an escape sequence is awaited, and the rest of a paste.
const SEQUENCE_GAP: Duration = ms(50);
const PASTE_GAP: Duration = ms(1000);

pub type Token = (Input, Vec<u8>);

#[derive(Default)]
pub struct Keyboard {
    classifier: Classifier,
    last_input: Time,
    held: Vec<Token>,
    held_bytes: usize,
    held_since: Option<Time>,
}

impl Keyboard {
    pub fn read(&mut self, bytes: &[u8], now: Time) -> Vec<Token> {
        let mut tokens = Vec::new();
        self.last_input = now;
        self.classifier.feed(bytes, |input, bytes| tokens.push((input, bytes.into())));
        tokens
    }

    pub fn is_mid_input(&self) -> bool {
        !self.classifier.pending().is_empty() || self.classifier.in_paste()
    }

    /// The start of a sequence whose end is overdue.
    pub fn overdue(&mut self, clock: &mut Clock) -> Vec<Token> {
        let gap = if self.classifier.in_paste() { PASTE_GAP } else { SEQUENCE_GAP };
        let mut tokens = Vec::new();
        if self.is_mid_input() && clock.passed(self.last_input, gap) {
            self.classifier.give_up(|input, bytes| tokens.push((input, bytes.into())));
        }
        tokens
    }

    pub fn hold(&mut self, token: Token, now: Time) {
        self.held_bytes += token.1.len();
        self.held_since.get_or_insert(now);
        self.held.push(token);
    }

    pub fn has_held_enough(&self, clock: &mut Clock) -> bool {
        self.held_bytes > MAX_HELD || self.held_since.is_some_and(|since| clock.passed(since, HOLD_LIMIT))
    }

    /// The held keys, and the bytes of a sequence that began while they were held.
    pub fn release(&mut self) -> (Vec<Token>, Vec<u8>) {
        (self.held_bytes, self.held_since) = (0, None);
        (std::mem::take(&mut self.held), self.classifier.pending().into())
    }
}
