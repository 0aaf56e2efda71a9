//! Reading a task's output, while its supervisor may still be writing it.

use super::{
    OnScreen, SCREEN,
    pieces::{self, PIECE_SIZE},
};
use crate::tasks::unread::Bookmark;
use std::{fs, path::Path};

/// The output from the bookmark on, and whether some of it was cut out. `whole_lines` leaves out one that is unfinished.
pub fn read(folder: &Path, bookmark: &mut Bookmark, whole_lines: bool) -> (Vec<String>, bool) {
    let screen = read_screen(folder).filter(|screen| screen.offset >= bookmark.offset);
    // What was stored after the screen was published is on that screen too.
    let stored = StoredText::read(folder, bookmark.offset, screen.as_ref().map(|screen| screen.offset));
    bookmark.offset = stored.reached;

    let screen = screen.unwrap_or_default();
    let mut shown: Vec<_> = screen.text.lines().collect();
    if whole_lines && screen.open {
        shown.pop();
    }
    let settled = String::from_utf8_lossy(&stored.bytes);
    let unread = bookmark.advance(&settled, &shown);
    (unread.into_iter().map(String::from).collect(), stored.has_cut)
}

fn read_screen(folder: &Path) -> Option<OnScreen> {
    serde_json::from_slice(&fs::read(folder.join(SCREEN)).ok()?).ok()
}

/// A stretch of the stored text, with a notice in the place of pieces that have been removed.
struct StoredText {
    bytes: Vec<u8>,
    /// The offset in the whole output up to which it goes.
    reached: u64,
    has_cut: bool,
}

impl StoredText {
    fn read(folder: &Path, from: u64, until: Option<u64>) -> Self {
        let mut stored = Self { bytes: Vec::new(), reached: from, has_cut: false };
        let end = until.unwrap_or(u64::MAX);
        let wanted = from / PIECE_SIZE..end.div_ceil(PIECE_SIZE);
        for number in pieces::numbers(folder) {
            if wanted.contains(&number)
                && let Ok(piece) = fs::read(pieces::path(folder, number))
            {
                let start = number * PIECE_SIZE;
                let length = (end - start).min(piece.len() as u64);
                stored.add(start, &piece[..length as usize]);
            }
        }
        if let Some(end) = until
            && stored.reached < end
        {
            stored.note_cut(end - stored.reached);
            stored.reached = end;
        }
        stored
    }

    /// `start` is the piece's offset in the whole output.
    fn add(&mut self, start: u64, piece: &[u8]) {
        let skipped = if start > self.reached {
            // The lines on both sides of the cut go with it, unless that would take a whole piece.
            let kept = memchr::memrchr(b'\n', &self.bytes).map_or(self.bytes.len(), |at| at + 1);
            let torn_before = self.bytes.len() - kept;
            let torn_after = memchr::memchr(b'\n', piece).map_or(0, |at| at + 1);
            self.bytes.truncate(kept);
            self.note_cut(start - self.reached + (torn_before + torn_after) as u64);
            torn_after
        } else {
            (self.reached - start).min(piece.len() as u64) as usize
        };
        self.bytes.extend(&piece[skipped..]);
        self.reached = self.reached.max(start + piece.len() as u64);
    }

    fn note_cut(&mut self, missing: u64) {
        if self.bytes.last().is_some_and(|&last| last != b'\n') {
            self.bytes.push(b'\n');
        }
        self.bytes.extend(format!("[nexus: {missing} bytes left out]\n").as_bytes());
        self.has_cut = true;
    }
}
