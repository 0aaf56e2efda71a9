//! The cells and the cursor, and the operations that escape sequences perform on them.

use super::{
    cell::Style, charset::Charsets, history::History, resize::BlankSpace, row::Row, styles::StyleChanges,
    tab_stops::TabStops,
};
use crate::protocol::text::width;
use std::{collections::VecDeque, iter, mem, ops::Range};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cursor {
    /// Equals the width while a wrap is pending.
    pub x: usize,
    pub y: usize,
    pub style: Style,
    pub charsets: Charsets,
}

#[derive(Debug)]
pub struct Grid {
    pub cols: usize,
    pub rows: VecDeque<Row>,
    pub cursor: Cursor,
    pub saved: Cursor,
    /// The main screen and its cursor, while the alternate screen is shown.
    pub main: Option<(VecDeque<Row>, Cursor)>,
    pub history: History,
    pub region: Range<usize>,
    pub autowrap: bool,
    pub insert: bool,
    pub origin: bool,
    pub last_char: char,
    pub keeps_tabs: bool,
    pub tab_stops: TabStops,
    pub blank_space: BlankSpace,
    /// The width has changed, and the cursor has not gone down a row since.
    pub expects_redraw: bool,
}

impl Grid {
    pub fn new(cols: usize, rows: usize) -> Self {
        Self {
            cols,
            rows: vec![Row::default(); rows].into(),
            cursor: Cursor::default(),
            saved: Cursor::default(),
            main: None,
            history: History::default(),
            region: 0..rows,
            autowrap: true,
            insert: false,
            origin: false,
            last_char: ' ',
            keeps_tabs: false,
            tab_stops: TabStops::default(),
            blank_space: BlankSpace::default(),
            expects_redraw: false,
        }
    }

    pub fn row(&mut self) -> &mut Row {
        &mut self.rows[self.cursor.y]
    }

    pub fn column(&self) -> usize {
        self.cursor.x.min(self.cols - 1)
    }

    /// Prints characters that each fill one cell.
    pub fn print_narrow(&mut self, mut text: &[impl Copy + Into<char>]) {
        if self.insert || !self.cursor.charsets.is_plain() || !self.autowrap {
            return text.iter().for_each(|&ch| self.print(ch.into()));
        }
        while !text.is_empty() {
            self.make_room(1);
            let (now, later) = text.split_at(text.len().min(self.cols - self.cursor.x));
            self.rows[self.cursor.y].put_narrow(self.cursor.x, now, self.cursor.style);
            self.cursor.x += now.len();
            self.last_char = now[now.len() - 1].into();
            text = later;
        }
    }

    /// Frames and rules repeat one character, so that is measured once and laid out as a run.
    pub fn print_text(&mut self, text: &str) {
        const RUN: usize = 32;
        let mut chars = text.chars().peekable();
        while let Some(ch) = chars.next() {
            if chars.peek() == Some(&ch) && width(ch) == 1 {
                let count = 1 + iter::from_fn(|| chars.next_if_eq(&ch)).take(RUN - 1).count();
                self.print_narrow(&[ch; RUN][..count]);
            } else {
                self.print(ch);
            }
        }
    }

    /// Most terminals and programs count an emoji and its skin tone as one character.
    fn is_skin_tone_of_last(&self, ch: char) -> bool {
        ('\u{1f3fb}'..='\u{1f3ff}').contains(&ch) && self.cursor.x >= 2 && width(self.last_char) == 2
    }

    pub fn print(&mut self, ch: char) {
        let ch = self.cursor.charsets.translate(ch);
        let width = if self.is_skin_tone_of_last(ch) { 0 } else { width(ch).min(2) };
        if width == 0 {
            if let (Some(x), false) = (self.cursor.x.checked_sub(1), ch.is_control()) {
                self.row().add_accent(x, ch);
            }
        } else if width <= self.cols {
            self.make_room(width);
            let (Cursor { x, style, .. }, cols) = (self.cursor, self.cols);
            if self.insert {
                self.row().insert_blanks(x, width, cols);
            }
            self.row().put(x, ch, width == 2, style);
            self.cursor.x += width;
            self.last_char = ch;
        }
    }

    fn make_room(&mut self, width: usize) {
        if self.cursor.x + width <= self.cols {
            return;
        }
        if self.autowrap {
            self.row().wrapped = true;
            self.cursor.x = 0;
            self.line_feed();
        } else {
            self.cursor.x = self.cols - width;
        }
    }

    pub fn control(&mut self, byte: u8) {
        match byte {
            b'\r' => self.cursor.x = 0,
            b'\n' | 0x0b | 0x0c => self.line_feed(),
            0x08 => self.cursor.x = self.column().saturating_sub(1),
            b'\t' if self.keeps_tabs && self.cursor.x >= self.rows[self.cursor.y].cells().len() => {
                self.make_room(1);
                let (x, stop) = (self.cursor.x, self.tab_stops.after(self.cursor.x, 1, self.cols));
                self.row().put_tab(x..stop);
                self.cursor.x = stop;
            }
            b'\t' if self.cursor.x < self.cols => self.cursor.x = self.tab_stops.after(self.cursor.x, 1, self.cols - 1),
            0x0e | 0x0f => self.cursor.charsets.shifted_out = byte == 0x0e,
            _ => {}
        }
    }

    pub fn line_feed(&mut self) {
        self.expects_redraw = false;
        if self.cursor.y + 1 == self.region.end {
            self.scroll_up(1);
        } else if self.cursor.y + 1 < self.rows.len() {
            self.cursor.y += 1;
        }
    }

    pub fn reverse_line_feed(&mut self) {
        if self.cursor.y == self.region.start {
            self.insert_rows(self.region.start, 1);
        } else {
            self.cursor.y = self.cursor.y.saturating_sub(1);
        }
    }

    pub fn scroll_up(&mut self, count: usize) {
        if self.region.start == 0 && self.main.is_none() {
            self.rows.iter().take(count.min(self.region.end)).for_each(|row| self.history.push(row));
        }
        self.delete_rows(self.region.start, count);
    }

    /// Whether the cursor is on an empty last row, where each line of text will push one into the history.
    pub fn is_scrolling_plainly(&self) -> bool {
        let Cursor { x, y, charsets, .. } = self.cursor;
        let usual = self.main.is_none()
            && self.region == (0..self.rows.len())
            && self.autowrap
            && !self.insert
            && charsets.is_plain();
        usual && x == 0 && y + 1 == self.rows.len() && self.rows[y].cells().is_empty()
    }

    /// Moves the screen and then these lines into the history. The output that follows must fill the screen again.
    pub fn scroll_past(&mut self, text: &str, lines: u64, changes: StyleChanges) {
        self.scroll_up(self.cursor.y);
        self.history.push_lines(text, lines, self.cursor.style, changes);
        self.cursor.y = 0;
    }

    pub fn delete_rows(&mut self, y: usize, count: usize) {
        self.shift_rows(y, count, y, self.region.end - 1);
    }

    pub fn insert_rows(&mut self, y: usize, count: usize) {
        self.shift_rows(y, count, self.region.end - 1, y);
    }

    /// Takes rows out at `from` and puts them back empty at `to`, within the scroll region from row `y` down.
    fn shift_rows(&mut self, y: usize, count: usize, from: usize, to: usize) {
        if !self.region.contains(&y) {
            return;
        }
        // On the main screen, lines that are skimmed would differ from those that are laid out.
        let fill = if self.main.is_some() { self.cursor.style.erased() } else { Style::default() };
        for _ in 0..count.min(self.region.end - y) {
            let mut row = self.rows.remove(from).unwrap_or_default();
            row.clear_to(fill);
            self.rows.insert(to, row);
        }
    }

    pub fn move_to(&mut self, x: usize, y: usize) {
        let rows = if self.origin { self.region.clone() } else { 0..self.rows.len() };
        self.cursor.x = x.min(self.cols - 1);
        self.cursor.y = (rows.start + y).min(rows.end - 1);
    }

    /// Moves up or down, stopping at the edge of the scroll region if the cursor is in it.
    pub fn move_rows(&mut self, by: isize) {
        let y = self.cursor.y;
        let top = if y >= self.region.start { self.region.start } else { 0 };
        let end = if y < self.region.end { self.region.end } else { self.rows.len() };
        self.cursor.y = y.saturating_add_signed(by).clamp(top, end - 1);
        self.cursor.x = self.column();
    }

    pub fn erase_line(&mut self, how: usize) {
        let (x, cols, fill) = (self.cursor.x, self.cols, self.cursor.style.erased());
        // After a resize, a line editor starts anew on this row. At other times it erases one to go on with its line.
        if self.expects_redraw && (how == 2 || (how, x) == (0, 0)) {
            self.end_line_above();
        }
        match how {
            0 if x == cols => {}
            0 => {
                self.row().erase_from(x, fill);
                self.row().wrapped = false;
            }
            1 => self.row().erase(0..cols.min(x + 1), fill),
            _ => self.row().clear_to(fill),
        }
    }

    fn end_line_above(&mut self) {
        if let Some(above) = self.cursor.y.checked_sub(1) {
            self.rows[above].wrapped = false;
        }
    }

    pub fn erase_screen(&mut self, how: usize) {
        let Cursor { x, y, .. } = self.cursor;
        match (how, x, y) {
            (2, ..) | (0, 0, 0) => self.clear(),
            (0 | 1, ..) => {
                if (how, x) == (0, 0) {
                    self.end_line_above();
                }
                self.erase_line(how);
                let rows = if how == 0 { y + 1..self.rows.len() } else { 0..y };
                self.clear_rows(rows);
            }
            (3, ..) => self.history.hide(),
            _ => {}
        }
    }

    /// Erases as `erase_line` does, or with `whole_screen` as `erase_screen` does, but leaves protected cells.
    pub fn erase_unprotected(&mut self, how: usize, whole_screen: bool) {
        let (Cursor { x, y, .. }, cols) = (self.cursor, self.cols);
        let (columns, rows) = match how {
            0 => (x..cols, y + 1..self.rows.len()),
            1 => (0..x + 1, 0..y),
            2 => (0..cols, 0..self.rows.len()),
            _ => return,
        };
        self.row().erase_unprotected(columns);
        if whole_screen {
            self.rows.range_mut(rows).for_each(|row| row.erase_unprotected(0..cols));
        }
    }

    /// Clears the screen, resets the scroll region and puts the cursor home.
    pub fn start_afresh(&mut self) {
        self.clear();
        self.region = 0..self.rows.len();
        self.move_to(0, 0);
    }

    /// The pattern by which a screen was once aligned.
    pub fn fill_with_e(&mut self) {
        self.start_afresh();
        let text = vec![b'E'; self.cols];
        self.rows.iter_mut().for_each(|row| row.put_narrow(0, &text, Style::default()));
    }

    /// What is cleared from the main screen joins the history, so that a position in the transcript never goes back.
    pub fn clear(&mut self) {
        if self.main.is_none() {
            let used = self.rows.iter().rposition(|row| !row.is_blank()).map_or(0, |y| y + 1);
            self.rows.range(..used).for_each(|row| self.history.push(row));
            self.history.seal();
        }
        self.clear_rows(0..self.rows.len());
    }

    fn clear_rows(&mut self, rows: Range<usize>) {
        for row in self.rows.range_mut(rows) {
            row.clear_to(self.cursor.style.erased());
        }
    }

    pub fn restore_cursor(&mut self, saved: Cursor) {
        self.cursor = Cursor { x: saved.x.min(self.cols), y: saved.y.min(self.rows.len() - 1), ..saved };
    }

    pub fn show_alternate(&mut self, on: bool) {
        if on && self.main.is_none() {
            let blank = vec![Row::default(); self.rows.len()].into();
            self.main = Some((mem::replace(&mut self.rows, blank), self.cursor));
        } else if !on && let Some((rows, cursor)) = self.main.take() {
            self.rows = rows;
            // The switch has used the slot of the saved cursor.
            self.saved = cursor;
            self.restore_cursor(cursor);
        }
    }
}
