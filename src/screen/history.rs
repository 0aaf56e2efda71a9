//! The rows that scrolled off the main screen, as text within a fixed budget, with their styles beside it.

use super::{
    Position,
    cell::Style,
    row::Row,
    styles::{HistoryStyles, StyleChanges},
};
use crate::protocol::text::{cells, width};

const BUDGET: usize = 1 << 20;
/// How much goes at once when the budget is spent, so that trimming is rare.
const TRIM: usize = BUDGET / 4;

#[derive(Debug, Default)]
pub struct History {
    /// Each row ends in `\n`, or in `\r` if it wraps into the next.
    text: String,
    /// Where the text ends, and the screen begins.
    end: Position,
    /// How many columns of the text's first line have been trimmed away.
    lost_columns: usize,
    /// The first line that may go back on the screen. Those before it were cleared away.
    first_to_return: u64,
    /// How many rows were ever pushed.
    pushed: u64,
    styles: HistoryStyles,
    /// The offset of the text's end, as the styles count it.
    offset: u64,
    /// The program has asked for the scrollback before this offset to be erased.
    hidden_until: u64,
}

impl History {
    pub fn end(&self) -> Position {
        self.end
    }

    pub fn pushed(&self) -> u64 {
        self.pushed
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn push(&mut self, row: &Row) {
        self.make_room(row.cells().len() * 4);
        let start = self.text.len();
        row.write_styled_line(&mut self.text, |at, style| self.styles.set(self.offset + (at - start) as u64, style));
        self.offset += (self.text.len() - start) as u64 + u64::from(!row.wrapped);
        self.text.push(if row.wrapped { '\r' } else { '\n' });
        self.end = self.end.after_row(row.cells().len(), row.wrapped);
        self.pushed += 1;
    }

    /// Each line counts as one row, however wide it is.
    pub fn push_lines(&mut self, text: &str, lines: u64, first_style: Style, changes: StyleChanges) {
        self.make_room(text.len());
        self.text.push_str(text);
        self.styles.set_skimmed(self.offset, first_style, changes);
        self.offset += text.len() as u64;
        self.end = Position::start_of(self.end.row + lines);
        self.pushed += lines;
    }

    /// The screen was cleared: no line goes on there, and none comes back.
    pub fn seal(&mut self) {
        if self.end.col > 0 {
            self.push(&Row::default());
        }
        self.first_to_return = self.end.row;
    }

    /// A viewer gets none of the present text. Those who read the transcript still do.
    pub fn hide(&mut self) {
        self.hidden_until = self.offset;
    }

    /// Writes the lines from this offset on as output for a terminal, which wraps them to its own width.
    pub fn write_styled(&self, from: u64, out: &mut String) {
        let wanted = self.offset.saturating_sub(from.max(self.hidden_until)) as usize;
        let (mut length, mut rows) = (0, Vec::new());
        for row in self.text.rsplit('\r') {
            let row = &row[row.ceil_char_boundary(row.len().saturating_sub(wanted - length))..];
            length += row.len();
            rows.push(row);
            if length == wanted {
                break;
            }
        }
        let mut offset = self.offset - length as u64;
        let styles = self.styles.reader(offset);
        let mut shown = Style::default();
        let mut write = |style: Style, text: &str| {
            if style != shown {
                style.write(out);
                shown = style;
            }
            out.push_str(text);
        };
        for line in rows.into_iter().rev().flat_map(|row| row.split_inclusive('\n')) {
            styles.read(offset, line, |style, piece| match piece.strip_suffix('\n') {
                // A line feed would fill the new row with the background.
                Some(text) => {
                    write(style, text);
                    write(Style::default(), "\r\n");
                }
                None => write(style, piece),
            });
            offset += line.len() as u64;
        }
        if length > 0 && self.text.ends_with('\r') {
            write(Style::default(), "\r\n");
        }
    }

    pub fn take(&mut self, out: &mut String) {
        for piece in self.text.split('\r') {
            if piece.starts_with('\n') {
                trim_blanks(out);
            }
            out.push_str(piece);
        }
        self.text.clear();
        self.styles = HistoryStyles::default();
        self.lost_columns = self.end.col;
    }

    fn make_room(&mut self, bytes: usize) {
        if self.text.len() + bytes < BUDGET {
            return;
        }
        let least = TRIM.max(bytes);
        let rest = self.text.as_bytes().get(least..).unwrap_or_default();
        let cut = memchr::memchr2(b'\n', b'\r', rest).map_or(self.text.len(), |at| least + at + 1);
        let line = self.start_of_line(cut);
        self.lost_columns = self.column_at(line) + self.text[line..cut].split('\r').map(columns).sum::<usize>();
        self.text.drain(..cut);
    }

    /// Where in the text the line begins that has this offset.
    fn start_of_line(&self, offset: usize) -> usize {
        memchr::memrchr(b'\n', &self.text.as_bytes()[..offset]).map_or(0, |at| at + 1)
    }

    /// The first column that is kept of the line which begins at this offset.
    fn column_at(&self, start_of_line: usize) -> usize {
        if start_of_line == 0 { self.lost_columns } else { 0 }
    }

    /// The kept rows from the start of line `first` on, each with whether it wraps, and where the first of them is.
    pub fn rows_from(&self, first: u64) -> (Position, impl Iterator<Item = (&str, bool)>) {
        let (mut start, mut position) = (self.text.len(), self.end);
        if first <= self.end.row {
            start = self.start_of_line(start);
            while position.row > first && start > 0 {
                start = self.start_of_line(start - 1);
                position.row -= 1;
            }
            position.col = self.column_at(start);
        }
        let rows = self.text[start..].split_inclusive(['\n', '\r']);
        (position, rows.map(|row| (&row[..row.len() - 1], row.ends_with('\r'))))
    }

    /// Takes back up to `count` rows from the end, wrapped to this width.
    pub fn pop_rows(&mut self, count: usize, cols: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        if count == 0 {
            return rows;
        }
        let styles = self.styles.reader(self.offset.saturating_sub((count * (cols * 4 + 1)) as u64));
        while rows.len() < count && !self.text.is_empty() {
            let is_open = self.text.ends_with('\r');
            let number = self.end.row - u64::from(!is_open);
            if number < self.first_to_return {
                break;
            }
            self.text.pop();
            let start = self.start_of_line(self.text.len());
            let line = self.text.split_off(start).replace('\r', "");
            self.offset -= line.len() as u64 + u64::from(!is_open);
            let mut pieces = cut_to_width(&line, cols);
            let returning = pieces.split_off(pieces.len().saturating_sub(count - rows.len()));
            self.end = Position { row: number, col: self.column_at(start) };
            for piece in pieces {
                self.text.extend([piece, "\r"]);
                self.end.col += columns(piece);
                self.offset += piece.len() as u64;
            }
            let (first, mut offset) = (rows.len(), self.offset);
            for (index, piece) in returning.iter().enumerate() {
                let mut row = Row::default();
                styles.read(offset, piece, |style, text| row.push_text(text, style));
                offset += piece.len() as u64;
                row.wrapped = is_open || index + 1 < returning.len();
                rows.push(row);
            }
            rows[first..].reverse();
            self.styles.truncate(self.offset);
            self.hidden_until = self.hidden_until.min(self.offset);
        }
        rows.reverse();
        rows
    }
}

/// How many cells a row's text fills.
pub fn columns(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { cells(text) }
}

/// Blanks at the end of a line are no part of it, even if they have wrapped.
pub fn trim_blanks(text: &mut String) {
    text.truncate(text.trim_end_matches(' ').len());
}

/// The rows that a line fills. An empty line fills one.
fn cut_to_width(line: &str, cols: usize) -> Vec<&str> {
    let (mut pieces, mut start, mut used) = (Vec::new(), 0, 0);
    for (at, ch) in line.char_indices() {
        let needed = width(ch).min(2);
        if used + needed > cols {
            pieces.push(&line[start..at]);
            (start, used) = (at, 0);
        }
        used += needed;
    }
    pieces.push(&line[start..]);
    pieces
}
