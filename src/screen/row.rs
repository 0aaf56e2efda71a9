//! One row of the screen.

use super::cell::{Cell, Style};
use crate::protocol::text::width;
use std::ops::Range;

/// Bounds a row's memory against an endless run of accents.
const MAX_ACCENTS: usize = 256;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// Ends at the last cell that was written; the rest of the row is blank.
    cells: Vec<Cell>,
    /// Zero-width characters, each with the column that it follows.
    accents: Vec<(usize, char)>,
    /// The background beyond its last cell.
    fill: Style,
    /// Whether the text goes on in the next row.
    pub wrapped: bool,
}

impl Row {
    /// Adds text at its end.
    pub(super) fn push_text(&mut self, text: &str, style: Style) {
        for ch in text.chars() {
            let x = self.cells.len();
            match width(ch) {
                0 => self.add_accent(x.saturating_sub(1), ch),
                cells => self.put(x, ch, cells > 1, style),
            }
        }
    }

    pub(super) fn fill(&self) -> Style {
        self.fill
    }

    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    pub fn is_blank(&self) -> bool {
        self.cells.iter().all(Cell::is_blank)
    }

    /// The text in these columns, with blanks up to the end of the range.
    pub fn text(&self, columns: Range<usize>) -> String {
        let mut text = String::new();
        let written = self.cells.len().clamp(columns.start, columns.end.max(columns.start));
        self.write_text(columns.start..written, &mut text);
        text.extend((written..columns.end).map(|_| ' '));
        text
    }

    /// Appends the row's text: all of it if it wraps, else without trailing blanks.
    pub fn write_line(&self, out: &mut String) {
        self.write_text(0..self.line_length(), out);
    }

    /// The same, and `styled` hears of each style with the length that `out` has where it begins.
    pub(super) fn write_styled_line(&self, out: &mut String, mut styled: impl FnMut(usize, Style)) {
        let mut x = 0;
        for run in self.cells[..self.line_length()].chunk_by(|a, b| a.style == b.style) {
            styled(out.len(), run[0].style);
            self.write_text(x..x + run.len(), out);
            x += run.len();
        }
    }

    fn line_length(&self) -> usize {
        if self.wrapped { self.cells.len() } else { self.cells.iter().rposition(|c| c.ch != ' ').map_or(0, |x| x + 1) }
    }

    fn write_text(&self, columns: Range<usize>, out: &mut String) {
        let cells = self.cells.get(columns.clone()).unwrap_or_default();
        if self.accents.is_empty() {
            return out.extend(cells.iter().map(|cell| cell.ch).filter(|&ch| ch != Cell::SPACER));
        }
        for (x, cell) in columns.zip(cells) {
            out.extend((cell.ch != Cell::SPACER).then_some(cell.ch));
            out.extend(self.accents_at(x));
        }
    }

    fn accents_at(&self, x: usize) -> impl Iterator<Item = char> {
        self.accents.iter().filter(move |accent| accent.0 == x).map(|accent| accent.1)
    }

    /// The row's text, in pieces of one style.
    pub(super) fn runs(&self) -> impl Iterator<Item = (Style, String)> {
        self.cells.chunk_by(|a, b| a.style == b.style).scan(0, |x, run| {
            let mut text = String::new();
            self.write_text(*x..*x + run.len(), &mut text);
            *x += run.len();
            Some((run[0].style, text))
        })
    }

    pub(super) fn append(&mut self, other: &Self) {
        let start = self.cells.len();
        self.accents.extend(other.accents.iter().map(|&(x, ch)| (start + x, ch)));
        self.cells.extend(&other.cells);
    }

    pub(super) fn pad_to(&mut self, length: usize) {
        self.cells.resize(length.max(self.cells.len()), Cell::BLANK);
    }

    /// Cuts a whole line into rows of this width, between characters. An empty line gives one row.
    pub(super) fn wrap(mut self, cols: usize) -> Vec<Self> {
        self.accents.sort_by_key(|accent| accent.0);
        let mut accents = self.accents.into_iter().peekable();
        let (mut rows, mut row, mut used) = (Vec::new(), Self::default(), 0);
        for character in self.cells.chunk_by(|_, next| next.ch == Cell::SPACER) {
            // Only a tab can be wider than a row.
            let cells = &character[..character.len().min(cols)];
            if row.cells.len() + cells.len() > cols {
                rows.push(Self { wrapped: true, ..std::mem::take(&mut row) });
            }
            row.cells.extend(cells);
            used += character.len();
            while let Some((_, accent)) = accents.next_if(|accent| accent.0 < used) {
                row.add_accent(row.cells.len() - 1, accent);
            }
        }
        rows.push(row);
        rows
    }

    pub(super) fn clear_to(&mut self, fill: Style) {
        self.cells.clear();
        self.accents.clear();
        self.fill = fill;
        self.wrapped = false;
    }

    /// Puts characters that each fill one cell.
    pub(super) fn put_narrow(&mut self, x: usize, text: &[impl Copy + Into<char>], style: Style) {
        let cell = |&ch: &_| Cell { ch: Into::<char>::into(ch), style };
        let (over, beyond) = text.split_at(text.len().min(self.cells.len().saturating_sub(x)));
        if x != self.cells.len() {
            self.open(x..x + over.len()).iter_mut().zip(over).for_each(|(slot, ch)| *slot = cell(ch));
        }
        self.cells.extend(beyond.iter().map(cell));
    }

    pub(super) fn put(&mut self, x: usize, ch: char, wide: bool, style: Style) {
        if wide {
            self.put_narrow(x, &[ch, Cell::SPACER], style);
        } else {
            self.put_narrow(x, &[ch], style);
        }
    }

    /// A tab is kept like a character that is this wide.
    pub(super) fn put_tab(&mut self, columns: Range<usize>) {
        let cells = self.open(columns);
        cells.fill(Cell { ch: Cell::SPACER, ..Cell::BLANK });
        cells[0].ch = '\t';
    }

    pub(super) fn add_accent(&mut self, x: usize, ch: char) {
        if x < self.cells.len() && self.accents.len() < MAX_ACCENTS {
            self.accents.push((x, ch));
        }
    }

    /// Makes these columns ready to be overwritten.
    #[inline]
    fn open(&mut self, columns: Range<usize>) -> &mut [Cell] {
        if self.cells.len() < columns.end {
            self.cells.resize(columns.end, Cell { ch: ' ', style: self.fill });
        }
        self.split(columns.start);
        self.split(columns.end);
        if !self.accents.is_empty() {
            self.accents.retain(|accent| !columns.contains(&accent.0));
        }
        &mut self.cells[columns]
    }

    /// Blanks a wide character that lies across the boundary before column `x`.
    #[inline]
    fn split(&mut self, x: usize) {
        if x > 0 && self.cells.get(x).is_some_and(|cell| cell.ch == Cell::SPACER) {
            self.blank_character_around(x);
        }
    }

    #[cold]
    fn blank_character_around(&mut self, x: usize) {
        let is_spacer = |cell: &&Cell| cell.ch == Cell::SPACER;
        let start = x.saturating_sub(1 + self.cells[..x].iter().rev().take_while(is_spacer).count());
        let end = x + self.cells[x..].iter().take_while(is_spacer).count();
        self.cells[start..end].fill(Cell::BLANK);
    }

    pub(super) fn truncate(&mut self, x: usize) {
        self.split(x);
        self.cells.truncate(x);
        self.accents.retain(|accent| accent.0 < x);
    }

    pub(super) fn erase_from(&mut self, x: usize, fill: Style) {
        self.truncate(x);
        if fill != self.fill {
            self.open(x..x);
            self.fill = fill;
        }
    }

    pub(super) fn erase(&mut self, columns: Range<usize>, fill: Style) {
        if columns.end >= self.cells.len() && fill == self.fill {
            self.truncate(columns.start);
        } else {
            self.open(columns).fill(Cell { ch: ' ', style: fill });
        }
    }

    pub(super) fn erase_unprotected(&mut self, columns: Range<usize>) {
        for x in (columns.start..columns.end.min(self.cells.len())).rev() {
            if self.cells.get(x).is_some_and(|cell| !cell.style.is_protected()) {
                self.erase(x..x + 1, Style::default());
            }
        }
    }

    pub(super) fn insert_blanks(&mut self, x: usize, count: usize, width: usize) {
        if x < self.cells.len() {
            self.split(x);
            self.cells.splice(x..x, std::iter::repeat_n(Cell::BLANK, count));
            self.accents.iter_mut().filter(|accent| accent.0 >= x).for_each(|accent| accent.0 += count);
            self.truncate(width);
        }
    }

    pub(super) fn delete(&mut self, x: usize, count: usize) {
        let end = (x + count).min(self.cells.len());
        if x < end {
            self.open(x..end);
            self.cells.drain(x..end);
            self.accents.iter_mut().filter(|accent| accent.0 >= end).for_each(|accent| accent.0 -= end - x);
        }
    }
}
