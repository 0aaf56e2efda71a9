//! One line of a segment, and reading lines from either end of one.

use crate::protocol::log::{ENTRY_VERSION, Entry};
use serde::{Deserialize, Serialize};
use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    ops::ControlFlow,
    os::unix::fs::FileExt,
};

const BLOCK: usize = 64 << 10;

pub enum Line {
    Entry(Box<Entry>),
    /// An entry of a later version.
    Later,
    Damaged,
    Blank,
}

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

impl Line {
    pub fn parse(bytes: &[u8]) -> Self {
        // An editor may have added the mark. After a power cut, zeros can stand where a line was to be.
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let bytes = bytes[bytes.iter().take_while(|&&byte| byte == 0).count()..].trim_ascii();
        if bytes.is_empty() {
            return Self::Blank;
        }
        let Ok(text) = str::from_utf8(bytes) else { return Self::Damaged };
        match serde_json::from_str::<Entry>(text) {
            Ok(entry) if entry.version == ENTRY_VERSION && entry.ended().is_some() => Self::Entry(entry.into()),
            _ => match serde_json::from_str(text) {
                Ok(Versioned { version }) if version > ENTRY_VERSION.into() => Self::Later,
                _ => Self::Damaged,
            },
        }
    }
}

/// The lines that a reader has passed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Skipped {
    pub later: u64,
    pub damaged: u64,
}

impl Skipped {
    /// The line's entry. Anything else is counted.
    pub fn entry_in(&mut self, bytes: &[u8]) -> Option<Box<Entry>> {
        match Line::parse(bytes) {
            Line::Entry(entry) => return Some(entry),
            Line::Later => self.later += 1,
            Line::Damaged => self.damaged += 1,
            Line::Blank => {}
        }
        None
    }
}

pub fn lines_of(file: &File) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    BufReader::with_capacity(BLOCK, file).split(b'\n')
}

/// Visits each line before `end` with its offset, the last one first.
pub fn visit_backwards(
    file: &File,
    end: u64,
    mut visit: impl FnMut(u64, &[u8]) -> ControlFlow<()>,
) -> io::Result<ControlFlow<()>> {
    let mut start = end;
    // The bytes from `start` on that have not been visited.
    let mut unvisited = Vec::new();
    while start > 0 {
        // A long line doubles the reads, so that it is not copied over and over.
        let length = start.min(BLOCK.max(unvisited.len()) as u64);
        start -= length;
        let mut block = vec![0; length as usize];
        file.read_exact_at(&mut block, start)?;
        block.append(&mut unvisited);
        while let Some(at) = memchr::memrchr(b'\n', &block) {
            if visit(start + at as u64 + 1, &block[at + 1..]).is_break() {
                return Ok(ControlFlow::Break(()));
            }
            block.truncate(at);
        }
        unvisited = block;
    }
    Ok(visit(0, &unvisited))
}
