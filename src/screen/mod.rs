//! A model of the terminal: output in; cells, cursor, modes, title and a transcript out. Pure.

mod answers;
mod cell;
mod charset;
mod draw;
mod escapes;
mod grid;
mod history;
mod mirror;
mod modes;
mod resize;
mod row;
mod skim;
mod status_traffic;
mod styles;
mod tab_stops;
#[cfg(test)]
mod tests;
mod transcript;

pub use crate::protocol::picture::Colour;
pub use cell::Cell;
pub use mirror::Mirror;
pub use modes::{Modes, ReportedState, Reports};
pub use resize::BlankSpace;
pub use row::Row;
pub use status_traffic::StatusTraffic;
pub use transcript::Position;

use escapes::Emulator;
use grid::Grid;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
const ESC: u8 = 0x1b;
const MAX_SEQUENCE: usize = 1024;
/// Less output than this does not scroll a screen far enough to be worth skimming.
const MIN_SKIM: usize = if cfg!(any(test, fuzzing)) { 8 } else { 4096 };
/// Keeps one run well within the history's budget.
const MAX_SKIM: usize = 128 << 10;
const MAX_SIDE: usize = 2048;
/// A wide character must fit, or re-wrapping would lose it.
const MIN_COLS: usize = 2;

pub struct Screen {
    parser: vte::Parser,
    emulator: Emulator,
    /// The start of a character whose other bytes are still to come.
    partial: Vec<u8>,
    /// How much more of the current escape sequence is parsed.
    room: usize,
}

impl Screen {
    pub fn new(cols: u16, rows: u16) -> Self {
        let (cols, rows) = usable_size(cols, rows);
        let emulator = Emulator {
            grid: Grid::new(cols, rows),
            modes: Modes::default(),
            reports: Reports::default(),
            status_traffic: StatusTraffic::default(),
            at_ground: true,
            has_begun_title: false,
            answers: None,
        };
        Self { parser: vte::Parser::new(), emulator, partial: Vec::new(), room: 0 }
    }

    /// From now on, queries get answers.
    pub fn answer_queries(&mut self) {
        self.emulator.answers.get_or_insert_default();
    }

    /// From now on, a real terminal answers them.
    pub fn leave_queries(&mut self) {
        self.emulator.answers = None;
    }

    pub fn answers_queries(&self) -> bool {
        self.emulator.answers.is_some()
    }

    pub fn take_answers(&mut self) -> String {
        self.emulator.answers.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn take_status_traffic(&mut self) -> StatusTraffic {
        std::mem::take(&mut self.emulator.status_traffic)
    }

    /// From now on, a tab at the end of a row stays a tab in its text.
    pub fn keep_tabs(&mut self) {
        self.emulator.grid.keeps_tabs = true;
    }

    /// Moves the history to `out`, with wrapped rows joined.
    pub fn take_history(&mut self, out: &mut String) {
        self.emulator.grid.history.take(out);
    }

    pub fn set_blank_space(&mut self, blank_space: BlankSpace) {
        self.emulator.grid.blank_space = blank_space;
    }

    /// Every [`Position`] stays valid.
    pub fn resize(&mut self, cols: u16, rows: u16) {
        let (cols, rows) = usable_size(cols, rows);
        self.emulator.grid.resize(cols, rows);
    }

    /// Takes output. Text between escape sequences is laid out in runs; `vte` would hand it over a character at a time.
    pub fn feed(&mut self, mut bytes: &[u8]) {
        while !self.partial.is_empty() {
            let Some((&byte, rest)) = bytes.split_first() else { return };
            let mut joined = std::mem::take(&mut self.partial);
            if (0x80..0xc0).contains(&byte) {
                joined.push(byte);
                bytes = rest;
                self.unicode(&joined, true);
            } else {
                self.unicode(&joined, false);
            }
        }
        // No skimming is tried again until less than this much is left.
        let mut skim_below = usize::MAX;
        while let Some(&first) = bytes.first() {
            let used = match first {
                _ if first == ESC || !self.emulator.at_ground => self.escape(bytes),
                b' '..=b'~' => {
                    let length = skim::ascii_length(bytes);
                    self.emulator.grid.print_narrow(&bytes[..length]);
                    length
                }
                0x80.. => {
                    let length = skim::non_ascii_length(bytes);
                    self.unicode(&bytes[..length], length == bytes.len());
                    length
                }
                b'\n' if (MIN_SKIM..skim_below).contains(&bytes.len()) => {
                    self.emulator.grid.line_feed();
                    let (used, examined) = self.skim(&bytes[1..]);
                    skim_below = bytes.len() - examined;
                    1 + used
                }
                _ => {
                    self.emulator.grid.control(first);
                    1
                }
            };
            bytes = &bytes[used..];
        }
    }

    /// Returns how much of the output went straight to the history, and how much was looked at.
    fn skim(&mut self, output: &[u8]) -> (usize, usize) {
        if !self.emulator.grid.is_scrolling_plainly() {
            return (0, 0);
        }
        let mut text = Vec::new();
        let skimmed = skim::skim(&output[..output.len().min(MAX_SKIM)], self.height() - 1, &mut text);
        if skimmed.length > 0 {
            self.emulator.grid.scroll_past(skimmed.text, skimmed.lines, skimmed.changes);
            for start in memchr::memchr_iter(ESC, skimmed.styles) {
                self.escape(&skimmed.styles[start..]);
            }
        }
        (skimmed.length, skimmed.examined)
    }

    /// Parses part of an escape sequence, and returns its length. Only the start of a long one, such as an image, is
    /// parsed: `vte` would keep all of an OSC in memory.
    fn escape(&mut self, bytes: &[u8]) -> usize {
        if self.emulator.at_ground {
            if let Some(length) = self.emulator.take_simple(bytes) {
                return length;
            }
            (self.emulator.at_ground, self.room) = (false, MAX_SEQUENCE);
        } else if self.room == 0 {
            let end = bytes.iter().position(|byte| matches!(*byte, ESC | BEL | CAN | SUB));
            self.room = end.map_or(0, |_| MAX_SEQUENCE);
            return end.unwrap_or(bytes.len());
        }
        // `vte` ends a malformed sequence without a word, and would take all the text after it by its own rules.
        let mut used = 0;
        while used < bytes.len().min(self.room) && !self.emulator.at_ground {
            used += self.parser.advance_until_terminated(&mut self.emulator, &bytes[used..=used]);
        }
        self.room -= used;
        if std::mem::take(&mut self.emulator.has_begun_title) {
            // `vte` knows no such string, and would print it. It is passed over like the rest of a long sequence.
            (self.emulator.at_ground, self.room) = (false, 0);
        }
        used
    }

    fn unicode(&mut self, bytes: &[u8], more_may_come: bool) {
        if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
            return self.emulator.grid.print_text(text);
        }
        let mut chunks = bytes.utf8_chunks().peekable();
        while let Some(chunk) = chunks.next() {
            self.emulator.grid.print_text(chunk.valid());
            match str::from_utf8(chunk.invalid()) {
                Ok(_) => {}
                Err(error) if error.error_len().is_none() && more_may_come && chunks.peek().is_none() => {
                    self.partial = chunk.invalid().into();
                }
                Err(_) => self.emulator.grid.print(char::REPLACEMENT_CHARACTER),
            }
        }
    }

    /// Whether the output so far ends between sequences and characters, so that more could be put in.
    pub fn is_at_rest(&self) -> bool {
        self.emulator.at_ground && self.partial.is_empty()
    }

    pub fn cols(&self) -> usize {
        self.emulator.grid.cols
    }

    pub fn height(&self) -> usize {
        self.emulator.grid.rows.len()
    }

    pub fn modes(&self) -> &Modes {
        &self.emulator.modes
    }

    pub fn reports(&self) -> &Reports {
        &self.emulator.reports
    }

    pub fn reports_mut(&mut self) -> &mut Reports {
        &mut self.emulator.reports
    }

    /// Column and row. The column equals the width when the row is full and a wrap is pending.
    pub fn cursor(&self) -> (usize, usize) {
        (self.emulator.grid.cursor.x, self.emulator.grid.cursor.y)
    }

    pub fn row(&self, y: usize) -> &Row {
        &self.emulator.grid.rows[y]
    }

    /// A row's text, filled with blanks to the full width.
    pub fn row_text(&self, y: usize) -> String {
        self.row(y).text(0..self.cols())
    }

    /// These rows without trailing blanks, one to a line.
    pub fn rows_text(&self, rows: std::ops::Range<usize>) -> String {
        rows.map(|y| self.row_text(y).trim_end().to_string()).collect::<Vec<_>>().join("\n")
    }

    pub fn text(&self) -> String {
        self.rows_text(0..self.height()).trim_end().into()
    }

    /// The row on which the cursor's line began, before it wrapped.
    pub fn line_start(&self) -> usize {
        (0..self.cursor().1).rev().find(|&y| !self.row(y).wrapped).map_or(0, |y| y + 1)
    }

    /// The text before the cursor on its line.
    pub fn before_cursor(&self) -> String {
        let (x, y) = self.cursor();
        (self.line_start()..y).map(|y| self.row_text(y)).chain([self.row(y).text(0..x)]).collect()
    }

    /// Changes when the picture does, from row `first` down. Digits all count the same, so that a clock does not look like work.
    pub fn fingerprint(&self, first: usize) -> u64 {
        // Hashing all at once takes a fraction of the time that each field by itself would.
        let mut cells = Vec::new();
        for (y, row) in self.emulator.grid.rows.iter().enumerate().skip(first) {
            for (x, cell) in row.cells().iter().enumerate().filter(|(_, cell)| !cell.is_blank()) {
                let ch = if cell.ch.is_ascii_digit() { '0' } else { cell.ch };
                cells.push([(y << 16 | x) as u32, ch.into(), cell.style.ink]);
            }
        }
        BuildHasherDefault::<DefaultHasher>::new().hash_one(cells.as_flattened())
    }
}

/// A terminal that does not know its size reports zeros, and programs then assume 80 by 24.
fn usable_size(cols: u16, rows: u16) -> (usize, usize) {
    let side = |given: u16, usual| if given == 0 { usual } else { usize::from(given).min(MAX_SIDE) };
    (side(cols, 80).max(MIN_COLS), side(rows, 24))
}
