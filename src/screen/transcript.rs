//! The history and the screen as one text, and places in it that a change of size does not move.

use super::{
    Screen,
    history::{columns, trim_blanks},
};
use crate::protocol::text::offset_of_column;

/// A place in the transcript, as if the terminal were so wide that nothing wraps. It is the same at every size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// How many lines have ended before it. The rows of one wrapped line all have the same number.
    pub row: u64,
    /// How many cells of its line are before it.
    pub col: usize,
}

impl Position {
    pub const END: Self = Self { row: u64::MAX, col: 0 };

    pub fn start_of(row: u64) -> Self {
        Self { row, col: 0 }
    }

    /// Where the next row begins, if one of this many cells begins here.
    pub(super) fn after_row(self, cells: usize, wraps: bool) -> Self {
        if wraps { Self { col: self.col + cells, ..self } } else { Self::start_of(self.row + 1) }
    }
}

/// Part of the transcript.
#[derive(Debug, Default, PartialEq)]
pub struct Excerpt {
    pub text: String,
    /// Whether its start has already left the history.
    pub truncated: bool,
}

impl Screen {
    /// Where the row `y` of the screen begins.
    pub fn position_of(&self, y: usize) -> Position {
        let grid = &self.emulator.grid;
        grid.rows.iter().take(y).fold(grid.history.end(), |start, row| start.after_row(row.cells().len(), row.wrapped))
    }

    pub fn position_at(&self, x: usize, y: usize) -> Position {
        let start = self.position_of(y);
        Position { col: start.col + x, ..start }
    }

    /// Where the cursor is.
    pub fn position(&self) -> Position {
        let (x, y) = self.cursor();
        self.position_at(x, y)
    }

    /// The first row of the screen that begins at this position or after it.
    pub fn row_from(&self, position: Position) -> Option<usize> {
        let mut start = self.position_of(0);
        self.emulator.grid.rows.iter().position(|row| {
            let is_reached = start >= position;
            start = start.after_row(row.cells().len(), row.wrapped);
            is_reached
        })
    }

    /// How many rows have scrolled off the screen: a measure of output that also grows within one endless line.
    pub fn rows_scrolled(&self) -> u64 {
        self.emulator.grid.history.pushed()
    }

    /// The text from one position up to another, with wrapped rows joined.
    pub fn transcript(&self, from: Position, to: Position) -> Excerpt {
        let grid = &self.emulator.grid;
        let shown: Vec<_> = (grid.rows.iter())
            .map(|row| {
                let mut text = String::new();
                row.write_line(&mut text);
                (text, row.wrapped)
            })
            .collect();
        let (first, history) = grid.history.rows_from(from.row);
        let (mut text, mut start) = (String::new(), first);
        for (row, wraps) in history.chain(shown.iter().map(|(text, wraps)| (text.as_str(), *wraps))) {
            if start >= to {
                break;
            }
            let next = start.after_row(if wraps { columns(row) } else { 0 }, wraps);
            if next > from {
                let row = if next > to { &row[..offset_of_column(row, to.col - start.col)] } else { row };
                text.push_str(if start < from { &row[offset_of_column(row, from.col - start.col)..] } else { row });
                if !wraps {
                    trim_blanks(&mut text);
                    text.push('\n');
                }
            }
            start = next;
        }
        text.truncate(text.trim_end().len());
        Excerpt { text, truncated: first > from }
    }
}
