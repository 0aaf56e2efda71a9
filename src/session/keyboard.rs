//! The user's input, and holding their keys back while a delivery is under way.

use crate::{
    input::{Classifier, Input},
    protocol::clock::{Clock, Time, ms},
};
use std::time::Duration;

/// The longest that a key is held. The delivery gives way then, and also once this much is held.
const HOLD_LIMIT: Duration = ms(2000);
const MAX_HELD_BYTES: usize = 1 << 20;
/// How long the rest of an escape sequence is awaited. After that it was the Esc key, or Alt with a key.
const SEQUENCE_GAP: Duration = ms(50);
/// How long the rest of a paste is awaited. A slow link may deliver it in pieces.
const PASTE_GAP: Duration = ms(1000);

/// One key, run of text, mouse event or reply.
pub struct Token {
    pub input: Input,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Keyboard {
    classifier: Classifier,
    last_input: Time,
    held: Option<HeldKeys>,
}

struct HeldKeys {
    tokens: Vec<Token>,
    bytes: usize,
    since: Time,
}

fn collect_into(tokens: &mut Vec<Token>) -> impl FnMut(Input, &[u8]) {
    |input, bytes| tokens.push(Token { input, bytes: bytes.into() })
}

/// The tokens in bytes that are known to be whole.
pub fn tokens_of(bytes: &[u8]) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut classifier = Classifier::default();
    classifier.feed(bytes, collect_into(&mut tokens));
    classifier.give_up(collect_into(&mut tokens));
    tokens
}

impl Keyboard {
    pub fn read(&mut self, bytes: &[u8], now: Time) -> Vec<Token> {
        let mut tokens = Vec::new();
        self.last_input = now;
        self.classifier.feed(bytes, collect_into(&mut tokens));
        tokens
    }

    pub fn is_mid_input(&self) -> bool {
        !self.unfinished().is_empty() || self.classifier.in_paste()
    }

    /// The start of a sequence whose end has not come.
    pub fn unfinished(&self) -> &[u8] {
        self.classifier.pending()
    }

    /// The start of a sequence whose end is overdue.
    pub fn overdue(&mut self, clock: &mut Clock) -> Vec<Token> {
        let gap = if self.classifier.in_paste() { PASTE_GAP } else { SEQUENCE_GAP };
        let mut tokens = Vec::new();
        if self.is_mid_input() && clock.passed(self.last_input, gap) {
            self.classifier.give_up(collect_into(&mut tokens));
        }
        tokens
    }

    pub fn hold(&mut self, token: Token, now: Time) {
        let held = self.held.get_or_insert(HeldKeys { tokens: Vec::new(), bytes: 0, since: now });
        held.bytes += token.bytes.len();
        held.tokens.push(token);
    }

    pub fn has_held_enough(&self, clock: &mut Clock) -> bool {
        self.held.as_ref().is_some_and(|held| held.bytes > MAX_HELD_BYTES || clock.passed(held.since, HOLD_LIMIT))
    }

    pub fn release(&mut self) -> Vec<Token> {
        self.held.take().map(|held| held.tokens).unwrap_or_default()
    }
}
