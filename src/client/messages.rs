//! The messages that were sent from the panel, kept for recall.

use crate::{config, registry};
use serde::{Deserialize, Serialize};
use std::{fs, io, path::PathBuf};

const VERSION: u32 = 1;
const MAX_MESSAGES: usize = 100;
const MAX_LENGTH: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// The oldest first.
    messages: Vec<String>,
}

fn path() -> Option<PathBuf> {
    Some(config::state_folder()?.join("messages.json"))
}

pub fn load() -> Vec<String> {
    let text = path().and_then(|path| config::read_text(&path).ok()).unwrap_or_default();
    serde_json::from_str(&text).map_or(Vec::new(), |stored: Stored| stored.messages)
}

/// As in a shell, a leading space keeps a message out of the file.
pub fn add(message: &str) -> io::Result<()> {
    if message.starts_with(' ') || message.len() > MAX_LENGTH {
        return Ok(());
    }
    let Some(path) = path() else { return Ok(()) };
    // Another panel may have added some since this one started.
    let mut messages = load();
    put_last(&mut messages, message);
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    registry::replace_private(&path, &serde_json::to_vec(&Stored { version: VERSION, messages })?)
}

pub fn put_last(messages: &mut Vec<String>, message: &str) {
    messages.retain(|old| old != message);
    messages.push(message.into());
    messages.drain(..messages.len().saturating_sub(MAX_MESSAGES));
}
