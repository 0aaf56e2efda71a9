//! A task's output as plain text. It is drawn on a screen of its own, and lines are stored as they scroll off, so a
//! progress bar leaves only its last state. They go into numbered pieces, of which the first and the last are kept.

use super::unread::Bookmark;
use crate::{
    registry::{private_file, replace_private},
    screen::{Position, Screen},
};
use serde::{Deserialize, Serialize};
use std::{
    fs::{self, File},
    io,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

const PIECE: u64 = 1_000_000;
const FIRST_PIECES: u64 = 5;
const LAST_PIECES: u64 = 5;
const PIECE_PREFIX: &str = "output-";
const SCREEN: &str = "screen.json";
/// Output is cheaper to lay out in bulk.
const MAX_UNPARSED: usize = 48 << 10;
/// A longer line is stored before its end has come.
const MAX_OPEN_LINE: usize = 64 << 10;

/// What has not scrolled off yet.
#[derive(Default, Serialize, Deserialize)]
struct OnScreen {
    /// How many bytes are stored before it.
    offset: u64,
    text: String,
    /// The cursor is still on its last line.
    open: bool,
}

fn piece(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("{PIECE_PREFIX}{number}"))
}

pub struct Log {
    folder: PathBuf,
    screen: Screen,
    unparsed: Vec<u8>,
    /// The start of a line that wraps onto the screen.
    open_line: String,
    length: u64,
    file: Option<(u64, File)>,
    pub lost: u64,
    /// How much of that the stored text does not tell of yet.
    lost_untold: u64,
}

impl Log {
    pub fn new(folder: &Path, (cols, rows): (u16, u16)) -> Self {
        let mut screen = Screen::new(cols, rows);
        screen.keep_tabs();
        Self {
            folder: folder.into(),
            screen,
            unparsed: Vec::new(),
            open_line: String::new(),
            length: 0,
            file: None,
            lost: 0,
            lost_untold: 0,
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.unparsed.extend_from_slice(bytes);
        if self.unparsed.len() > MAX_UNPARSED {
            self.settle();
        }
    }

    pub fn resize(&mut self, cols: u16, rows: u16) {
        self.settle();
        self.screen.resize(cols, rows);
    }

    fn settle(&mut self) {
        self.screen.feed(&self.unparsed);
        self.unparsed.clear();
        let mut text = std::mem::take(&mut self.open_line);
        self.screen.take_history(&mut text);
        let whole = text.rfind('\n').map_or(0, |at| at + 1);
        if text.len() - whole <= MAX_OPEN_LINE {
            self.open_line = text.split_off(whole);
        }
        self.store(&text);
    }

    fn on_screen(&mut self) -> OnScreen {
        self.settle();
        let text = self.open_line.clone() + &self.screen.transcript(Position::default(), Position::END).text;
        let open = (self.screen.cursor().1..self.screen.height()).any(|y| !self.screen.row(y).is_blank());
        OnScreen { offset: self.length, text, open }
    }

    /// Lets readers see all output so far.
    pub fn publish(&mut self) {
        let json = serde_json::to_vec(&self.on_screen()).unwrap_or_default();
        // A stale screen would hide all that is stored after it.
        if replace_private(&self.folder.join(SCREEN), &json).is_err() {
            let _ = fs::remove_file(self.folder.join(SCREEN));
        }
    }

    pub fn finish(&mut self) {
        let text = self.on_screen().text;
        self.store(&if text.is_empty() { text } else { text + "\n" });
        let _ = fs::remove_file(self.folder.join(SCREEN));
    }

    /// A full disk loses output and never holds the task up.
    fn store(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        let told = self.lost_untold == 0
            || self
                .append(format!("[nexus: {} bytes could not be written here]\n", self.lost_untold).as_bytes())
                .is_ok();
        self.lost_untold *= u64::from(!told);
        if !told || self.append(text.as_bytes()).is_err() {
            self.lost += text.len() as u64;
            self.lost_untold += text.len() as u64;
        }
    }

    fn append(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let (number, offset) = (self.length / PIECE, self.length % PIECE);
            let file = match self.file.take().filter(|open| open.0 == number) {
                Some((_, file)) => file,
                None => {
                    if number >= FIRST_PIECES + LAST_PIECES {
                        let _ = fs::remove_file(piece(&self.folder, number - LAST_PIECES));
                    }
                    private_file().open(piece(&self.folder, number))?
                }
            };
            let (now, later) = bytes.split_at(bytes.len().min((PIECE - offset) as usize));
            file.write_all_at(now, offset).inspect_err(|_| drop(file.set_len(offset)))?;
            (self.file, self.length, bytes) = (Some((number, file)), self.length + now.len() as u64, later);
        }
        Ok(())
    }
}

/// The output from the bookmark on, and whether some of it was cut out. `whole_lines` leaves out one that is unfinished.
pub fn read(folder: &Path, bookmark: &mut Bookmark, whole_lines: bool) -> (Vec<String>, bool) {
    let screen = fs::read(folder.join(SCREEN)).ok().and_then(|json| serde_json::from_slice::<OnScreen>(&json).ok());
    let screen = screen.filter(|screen| screen.offset >= bookmark.offset);
    let names =
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let mut numbers: Vec<u64> = names.filter_map(|name| name.strip_prefix(PIECE_PREFIX)?.parse().ok()).collect();
    numbers.sort_unstable();

    let end = screen.as_ref().map_or(u64::MAX, |screen| screen.offset);
    let (mut stored, mut at, mut truncated) = (Vec::new(), bookmark.offset, false);
    for number in numbers.into_iter().filter(|number| (bookmark.offset / PIECE..end.div_ceil(PIECE)).contains(number)) {
        let Ok(bytes) = fs::read(piece(folder, number)) else { continue };
        let start = number * PIECE;
        let stop = (end - start).min(bytes.len() as u64);
        let mut wanted = &bytes[at.saturating_sub(start).min(stop) as usize..stop as usize];
        if start > at {
            // The lines on both sides of the cut go with it, unless that would take a whole piece.
            let kept = memchr::memrchr(b'\n', &stored).map_or(stored.len(), |at| at + 1);
            let skipped = memchr::memchr(b'\n', wanted).map_or(0, |at| at + 1);
            mark_cut(&mut stored, kept, start - at + skipped as u64);
            (wanted, truncated) = (&wanted[skipped..], true);
        }
        stored.extend(wanted);
        at = at.max(start + stop);
    }
    if screen.is_some() && at < end {
        let kept = stored.len();
        mark_cut(&mut stored, kept, end - at);
        (at, truncated) = (end, true);
    }
    bookmark.offset = at;
    let (stored, screen) = (String::from_utf8_lossy(&stored), screen.unwrap_or_default());
    let mut shown: Vec<_> = screen.text.lines().collect();
    shown.pop_if(|_| whole_lines && screen.open);
    (bookmark.advance(&stored, &shown).into_iter().map(String::from).collect(), truncated)
}

fn mark_cut(text: &mut Vec<u8>, kept: usize, missing: u64) {
    let missing = missing + (text.len() - kept) as u64;
    text.truncate(kept);
    text.extend(text.last().filter(|&&last| last != b'\n').map(|_| b'\n'));
    text.extend(format!("[nexus: {missing} bytes left out]\n").as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_plain_text_and_each_line_is_read_once() {
        let folder = tempfile::tempdir().unwrap();
        let (mut log, mut bookmark, mut followed) = (Log::new(folder.path(), (20, 4)), Bookmark::default(), Vec::new());
        let long = "x".repeat(150);
        let output = format!(
            "\x1b[1ma\x1b[0m\tb\r\n\r\n10%\r50%\r100%\r\n{long}\r\n1\r\n2\r\n3\r\n4\r\n{}\t日本\r\nend",
            &long[..19]
        );
        for bytes in output.as_bytes().chunks(3) {
            log.feed(bytes);
            log.publish();
            followed.extend(read(folder.path(), &mut bookmark, true).0);
        }
        log.finish();
        followed.extend(read(folder.path(), &mut bookmark, false).0);
        assert_eq!(followed.join("\n"), format!("a\tb\n\n100%\n{long}\n1\n2\n3\n4\n{}\t日本\nend", &long[..19]));
        assert_eq!(read(folder.path(), &mut Bookmark::default(), false), (followed, false));
    }
}
