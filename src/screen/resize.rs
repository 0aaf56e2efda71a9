//! A change of size. The main screen's lines are wrapped anew, and rows go to the history or come back from it.

use super::{
    grid::{Cursor, Grid},
    history::History,
    row::Row,
};
use std::{collections::VecDeque, mem};

/// What happens to blank space when lines need more rows than before. Terminals differ in this.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum BlankSpace {
    /// Blanks at the end of a line do not wrap, and blank rows at the bottom are used up before anything scrolls off.
    #[default]
    GivesWay,
    /// It counts like text, as in tmux.
    Stays,
}

impl Grid {
    pub fn resize(&mut self, cols: usize, height: usize) {
        let (rows, cursor) = match &mut self.main {
            Some((rows, cursor)) => {
                cut_to_size(&mut self.rows, &mut self.cursor, cols, height);
                (rows, cursor)
            }
            None => (&mut self.rows, &mut self.cursor),
        };
        let mut main = MainScreen { rows, cursor, history: &mut self.history, blank_space: self.blank_space };
        main.drop_rows_below_cursor(height, |_| true);
        main.fit(self.cols, height);
        if cols != self.cols {
            main.rewrap(cols);
            if main.blank_space == BlankSpace::GivesWay {
                main.drop_rows_below_cursor(height, Row::is_blank);
            }
            main.fit(cols, height);
            self.expects_redraw = true;
        }
        self.cols = cols;
        self.region = 0..height;
    }
}

/// The alternate screen is not re-wrapped: its program paints it anew.
fn cut_to_size(rows: &mut VecDeque<Row>, cursor: &mut Cursor, cols: usize, height: usize) {
    let excess = (cursor.y + 1).saturating_sub(height);
    rows.drain(..excess);
    rows.resize(height, Row::default());
    for row in rows {
        row.truncate(cols);
    }
    cursor.y -= excess;
    cursor.x = cursor.x.min(cols);
}

/// The main screen, shown or not.
struct MainScreen<'a> {
    rows: &'a mut VecDeque<Row>,
    cursor: &'a mut Cursor,
    history: &'a mut History,
    blank_space: BlankSpace,
}

impl MainScreen<'_> {
    fn drop_rows_below_cursor(&mut self, height: usize, may_go: impl Fn(&Row) -> bool) {
        while self.rows.len() > height.max(self.cursor.y + 1) && self.rows.back().is_some_and(&may_go) {
            self.rows.pop_back();
        }
    }

    /// Moves rows to or from the history until there are `height`. The cursor's row stays.
    fn fit(&mut self, cols: usize, height: usize) {
        let excess = self.rows.len().saturating_sub(height).min(self.cursor.y);
        for row in self.rows.drain(..excess) {
            self.history.push(&row);
        }
        self.cursor.y -= excess;
        self.bring_back(height.saturating_sub(self.rows.len()), cols);
        self.rows.resize(height, Row::default());
    }

    fn bring_back(&mut self, count: usize, cols: usize) {
        for row in self.history.pop_rows(count, cols).into_iter().rev() {
            self.rows.push_front(row);
            self.cursor.y += 1;
        }
    }

    fn rewrap(&mut self, cols: usize) {
        if self.history.end().col > 0 {
            // The first line began in the history. From the start of its last row there, it breaks where it should.
            self.bring_back(1, cols);
        }
        let (old_rows, old_cursor) = (mem::take(self.rows), *self.cursor);
        let (mut line, mut cursor_offset) = (Row::default(), None);
        for (y, row) in old_rows.iter().enumerate() {
            if y == old_cursor.y {
                cursor_offset = Some(line.cells().len() + old_cursor.x);
            }
            line.append(row);
            if !row.wrapped || y + 1 == old_rows.len() {
                self.add_line(mem::take(&mut line), cursor_offset.take(), cols);
            }
        }
    }

    /// `cursor_offset` is how many cells of this line are before the cursor, if the cursor is on it.
    fn add_line(&mut self, mut line: Row, cursor_offset: Option<usize>, cols: usize) {
        line.pad_to(cursor_offset.unwrap_or(0));
        let mut rows = line.wrap(cols);
        let mut needed = 1;
        if let Some(offset) = cursor_offset {
            let (x, y) = locate(offset, &rows);
            self.cursor.x = x.min(cols);
            self.cursor.y = self.rows.len() + y;
            needed += y;
        }
        if self.blank_space == BlankSpace::GivesWay {
            let with_text = rows.iter().rposition(|row| !row.is_blank()).map_or(0, |y| y + 1);
            rows.truncate(needed.max(with_text));
        }
        if let Some(last) = rows.last_mut() {
            last.wrapped = false;
        }
        self.rows.extend(rows);
    }
}

/// The column and the row of a line's cell. After a last row that is full, the column is the width: a wrap is pending.
fn locate(offset: usize, rows: &[Row]) -> (usize, usize) {
    let (mut x, mut y) = (offset, 0);
    while y + 1 < rows.len() && x >= rows[y].cells().len() {
        x -= rows[y].cells().len();
        y += 1;
    }
    (x, y)
}
