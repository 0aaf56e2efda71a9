//! Checking what a person or a model wrote, before it is sent.

pub use crate::deliver::text::BadText;

use crate::{
    deliver::text::{normalise, slash_of},
    input::parse_keys,
    protocol::wire::{Payload, Slash},
};
use std::path::Path;

/// With `literal`, a leading `/word` is never a command.
pub fn text(bytes: &[u8], enter: bool, literal: bool) -> Result<Payload, BadText> {
    let text = normalise(bytes)?;
    let slash = if literal { Slash::Literal } else { slash_of(&text, |word| Path::new(word).is_dir()) };
    Ok(Payload::Text { text, enter, slash })
}

/// `keys` is written as for `--keys`.
pub fn keys(keys: &str, interval_ms: u64) -> Result<Payload, String> {
    parse_keys(keys)?;
    Ok(Payload::Keys { keys: keys.into(), interval_ms })
}
