//! Input in both directions: key names to bytes, and a terminal's bytes told apart. Pure.

mod classify;
mod encode;
mod keys;

pub use classify::{Classifier, Input};
pub use keys::{Stroke, parse_keys};

pub const PASTE_START: &[u8] = b"\x1b[200~";
pub const PASTE_END: &[u8] = b"\x1b[201~";
