//! The screen on its way out again: for a preview, a recording or another terminal.

use super::{Cell, Row, Screen, cell::Style};
use crate::protocol::picture::Run;
use std::{collections::VecDeque, fmt::Write};

impl Screen {
    /// The rows with their styles, down to the last that has text.
    pub fn runs(&self) -> Vec<Vec<Run>> {
        let rows = &self.emulator.grid.rows;
        let used = rows.iter().rposition(|row| !row.is_blank()).map_or(0, |y| y + 1);
        rows.range(..used).map(|row| row.runs().map(|(style, text)| style.run(text)).collect()).collect()
    }

    /// Output that brings a fresh terminal of this size to the present picture.
    pub fn repaint(&self) -> String {
        let (grid, (x, y), mut out) = (&self.emulator.grid, self.cursor(), String::new());
        if let Some((rows, cursor)) = &grid.main {
            paint(rows, grid.cols, &mut out);
            self.modes().write_hidden(&mut out);
            let _ = write!(out, "\x1b[0m\x1b[{};{}H\x1b[?1049h", cursor.y + 1, cursor.x + 1);
        }
        paint(&grid.rows, grid.cols, &mut out);
        let _ = write!(out, "\x1b[{};{}r", grid.region.start + 1, grid.region.end);
        out.extend(grid.origin.then_some("\x1b[?6h"));
        let top = if grid.origin { grid.region.start } else { 0 };
        let _ = write!(out, "\x1b[{};{}H", y.saturating_sub(top) + 1, x + 1);
        if self.row(y).cells().len() == x && x == grid.cols {
            // Only printing up to the edge leaves a wrap pending.
            out.push('\r');
            paint_row(self.row(y), &mut out);
        }
        grid.cursor.style.write(&mut out);
        grid.cursor.charsets.write(&mut out);
        out.extend((!grid.autowrap).then_some("\x1b[?7l"));
        out.extend(grid.insert.then_some("\x1b[4h"));
        self.modes().write(&mut out);
        self.reports().write(&mut out);
        out
    }

    /// For lending the real terminal: output that erases the rows from `first` on and sets the usual modes, and output
    /// that brings both back from the start of any row. They move only relative to the cursor.
    pub fn lift(&self, first: usize) -> (String, String) {
        let ((x, y), mut away, mut back) = (self.cursor(), String::new(), String::from("\r\x1b[J"));
        let up = |rows: usize| if rows == 0 { String::new() } else { format!("\x1b[{rows}A") };
        self.modes().undo(&mut away);
        let _ = write!(away, "\x1b[0m\r{}\x1b[J", up(y - first));
        let last = self.runs().len().saturating_sub(1).max(y);
        for row in first..=last {
            paint_row(self.row(row), &mut back);
            back.push_str(if row < last && !self.row(row).wrapped { "\x1b[0m\r\n" } else { "" });
        }
        let _ = write!(back, "{}\x1b[{}G", up(last - y), x + 1);
        self.emulator.grid.cursor.style.write(&mut back);
        self.modes().write(&mut back);
        (away, back)
    }

    /// The blank cells from the cursor to the edge or a right-hand prompt, less one. `None` if text follows the cursor.
    pub fn room_after_cursor(&self) -> Option<usize> {
        const LEAST: usize = 3;
        let (x, y) = self.cursor();
        let next = self.row(y).cells().iter().skip(x).position(|cell| !cell.is_blank());
        let room = next.unwrap_or(self.cols().saturating_sub(x));
        (room >= LEAST && self.runs().len() <= y + 1).then(|| room - 1)
    }

    /// Output that takes back what a program has set, and leaves the cursor on a new line below the text.
    pub fn undo(&mut self) -> String {
        let mut out = String::from(if self.is_at_rest() { "" } else { "\x18" });
        self.modes().undo(&mut out);
        out.push_str("\x1b>\x1b[0m\x1b(B\x0f\x1b[4l\x1b[?6l\x1b[?7h\x1b[r\x1b[0 q");
        if self.reports().status().is_some() {
            out.push_str("\x1b]7501;state=clear\x07");
        }
        self.feed(out.as_bytes());
        let _ = write!(out, "\x1b[{}H\r\n", self.runs().len().max(1));
        out
    }
}

/// A full row that wraps runs on into the next, so that the other terminal too knows them as one line.
fn paint(rows: &VecDeque<Row>, cols: usize, out: &mut String) {
    for (y, row) in rows.iter().enumerate() {
        let first_width = if row.cells().get(1).is_some_and(|cell| cell.ch == Cell::SPACER) { 2 } else { 1 };
        let runs_on = y > 0 && rows[y - 1].wrapped && rows[y - 1].cells().len() + first_width > cols;
        let has_fill = row.fill() != Style::default() && row.cells().len() < cols;
        if row.cells().is_empty() && !has_fill {
            continue;
        }
        if !runs_on || row.cells().is_empty() {
            let _ = write!(out, "\x1b[{}H", y + 1);
        }
        paint_row(row, out);
        if has_fill {
            row.fill().write(out);
            out.push_str("\x1b[K");
        }
    }
}

pub(super) fn paint_row(row: &Row, out: &mut String) {
    for (style, text) in row.runs() {
        style.write(out);
        out.push_str(&text);
    }
}
