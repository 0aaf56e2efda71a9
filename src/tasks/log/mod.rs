//! A task's output as plain text. It is drawn on a screen of its own, and lines are stored as they scroll off, so a
//! progress bar leaves only its last state.

mod pieces;
mod reading;

pub use reading::read;

use crate::{
    proxy::fault::TestFault,
    registry::replace_private,
    screen::{Position, Screen},
};
use pieces::PieceWriter;
use serde::{Deserialize, Serialize};
use std::{
    fs, mem,
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
};

const SCREEN: &str = "screen.json";
/// Output is cheaper to lay out in bulk.
const MAX_UNPARSED: usize = 48 << 10;
/// A longer line is stored before its end has come.
const MAX_OPEN_LINE: usize = 64 << 10;
const PANIC_NOTICE: &str = "[nexus: a bug in nexus lost some output here]\n";

/// What has not scrolled off yet.
#[derive(Default, Serialize, Deserialize)]
struct OnScreen {
    /// How many bytes are stored before it.
    offset: u64,
    text: String,
    /// The cursor is still on its last line.
    open: bool,
}

/// No panic of its screen gets out of it, whichever thread calls, so the lock around it is never poisoned.
pub struct OutputLog {
    folder: PathBuf,
    /// Made when it is first needed, and again after a panic.
    screen: Option<Screen>,
    cols: u16,
    rows: u16,
    unparsed: Vec<u8>,
    /// The start of a line that wraps onto the screen.
    open_line: String,
    pieces: PieceWriter,
    /// How many bytes of output were being laid out when the screen panicked; `None` if it never has.
    lost_to_panics: Option<u64>,
    fault: TestFault,
}

impl OutputLog {
    pub fn new(folder: &Path, (cols, rows): (u16, u16)) -> Self {
        Self {
            folder: folder.into(),
            screen: None,
            cols,
            rows,
            unparsed: Vec::new(),
            open_line: String::new(),
            pieces: PieceWriter::new(folder),
            lost_to_panics: None,
            fault: TestFault::from_env(),
        }
    }

    pub fn lost_bytes(&self) -> u64 {
        self.pieces.lost + self.lost_to_panics.unwrap_or(0)
    }

    pub fn has_panicked(&self) -> bool {
        self.lost_to_panics.is_some()
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.unparsed.extend_from_slice(bytes);
        if self.unparsed.len() > MAX_UNPARSED {
            self.settle();
        }
    }

    pub fn resize(&mut self, cols: u16, rows: u16) {
        self.settle();
        self.cols = cols;
        self.rows = rows;
        self.with_screen(|_, screen| screen.resize(cols, rows));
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
        self.store_last_lines(text);
        let _ = fs::remove_file(self.folder.join(SCREEN));
    }

    /// Lays out all output, and stores the lines that have scrolled off.
    fn settle(&mut self) {
        self.with_screen(|log, screen| {
            log.fault.panic_if_in(&log.unparsed);
            screen.feed(&log.unparsed);
            log.unparsed.clear();
            screen.take_history(&mut log.open_line);
        });
        let mut text = mem::take(&mut self.open_line);
        let whole = text.rfind('\n').map_or(0, |at| at + 1);
        if text.len() - whole <= MAX_OPEN_LINE {
            self.open_line = text.split_off(whole);
        }
        self.pieces.store(&text);
    }

    fn on_screen(&mut self) -> OnScreen {
        self.settle();
        let shown = self.with_screen(|log, screen| OnScreen {
            offset: log.pieces.length,
            text: log.open_line.clone() + &text_on(screen),
            open: (screen.cursor().1..screen.height()).any(|y| !screen.row(y).is_blank()),
        });
        shown.unwrap_or(OnScreen { offset: self.pieces.length, ..OnScreen::default() })
    }

    fn store_last_lines(&mut self, mut text: String) {
        if !text.is_empty() {
            text.push('\n');
            self.pieces.store(&text);
        }
    }

    /// All use of the screen goes through here. `None` if it panicked; later output then gets a new screen.
    fn with_screen<T>(&mut self, work: impl FnOnce(&mut Self, &mut Screen) -> T) -> Option<T> {
        let mut screen = self.screen.take();
        let done = panic::catch_unwind(AssertUnwindSafe(|| {
            let screen = screen.get_or_insert_with(|| new_screen(self.cols, self.rows));
            work(self, screen)
        }));
        match done {
            Ok(_) => self.screen = screen,
            Err(_) => self.recover(screen),
        }
        done.ok()
    }

    /// Stores whatever text a screen that has panicked can still give, and a notice of the loss.
    fn recover(&mut self, broken: Option<Screen>) {
        let mut text = mem::take(&mut self.open_line);
        if let Some(mut screen) = broken {
            let _ = panic::catch_unwind(AssertUnwindSafe(|| {
                screen.take_history(&mut text);
                text += &text_on(&screen);
            }));
        }
        self.store_last_lines(text);
        self.pieces.store(PANIC_NOTICE);
        *self.lost_to_panics.get_or_insert(0) += self.unparsed.len() as u64;
        self.unparsed.clear();
    }
}

fn new_screen(cols: u16, rows: u16) -> Screen {
    let mut screen = Screen::new(cols, rows);
    screen.keep_tabs();
    screen
}

fn text_on(screen: &Screen) -> String {
    screen.transcript(Position::default(), Position::END).text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tasks::unread::Bookmark;

    #[test]
    fn it_is_plain_text_and_each_line_is_read_once() {
        let folder = tempfile::tempdir().unwrap();
        let (mut log, mut bookmark, mut followed) =
            (OutputLog::new(folder.path(), (20, 4)), Bookmark::default(), Vec::new());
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

    #[test]
    fn a_panic_loses_only_the_output_that_was_being_laid_out() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = OutputLog::new(folder.path(), (20, 2));
        log.fault = TestFault(Some("boom".into()));
        log.feed(b"1\r\n2\r\n3\r\n");
        log.publish();
        log.feed(b"boom\r\n");
        log.resize(30, 4);
        log.feed(b"after\r\n");
        log.finish();
        let (lines, _) = read(folder.path(), &mut Bookmark::default(), false);
        assert_eq!(lines, ["1", "2", "3", PANIC_NOTICE.trim_end(), "after"]);
        assert!(log.has_panicked());
        assert_eq!(log.lost_bytes(), 6);
    }
}
