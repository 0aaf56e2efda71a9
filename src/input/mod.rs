//! Input in both directions: key names to bytes, and a terminal's bytes told apart. Pure.

mod classify;
mod encode;
mod keys;
mod sieve;
mod typist;

pub use classify::{Classifier, Input};
pub use keys::{Stroke, parse_keys};
pub use sieve::{AnswerSieve, STATUS_QUERY};
pub use typist::Typist;

pub const PASTE_START: &[u8] = b"\x1b[200~";
pub const PASTE_END: &[u8] = b"\x1b[201~";

/// The `/word` that the text starts with, if it could be an agent's command.
pub fn slash_word(text: &str) -> Option<&str> {
    let word = text.split(char::is_whitespace).next()?;
    let name = word.strip_prefix('/')?;
    (name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c)))
        .then_some(word)
}
