//! The rows that scrolled off the main screen, as plain text within a fixed budget.

use super::row::Row;

const BUDGET: usize = 1 << 20;
/// How much goes at once when the budget is spent, so that trimming is rare.
const TRIM: usize = BUDGET / 4;

#[derive(Debug, Default)]
pub struct History {
    /// Each row ends in `\n`, or in `\r` if it wraps into the next.
    text: String,
    /// How many rows were ever pushed.
    pushed: u64,
}

impl History {
    pub fn pushed(&self) -> u64 {
        self.pushed
    }

    pub fn push(&mut self, row: &Row) {
        self.make_room(row.cells().len() * 4);
        row.write_line(&mut self.text);
        self.text.push(if row.wrapped { '\r' } else { '\n' });
        self.pushed += 1;
    }

    /// Each line counts as one row, however wide it is.
    pub fn push_lines(&mut self, text: &str, lines: u64) {
        self.make_room(text.len());
        self.text.push_str(text);
        self.pushed += lines;
    }

    pub fn take(&mut self, out: &mut String) {
        out.extend(self.text.split('\r'));
        self.text.clear();
    }

    fn make_room(&mut self, bytes: usize) {
        if self.text.len() + bytes >= BUDGET {
            let least = TRIM.max(bytes);
            let rest = self.text.as_bytes().get(least..).unwrap_or_default();
            let cut = memchr::memchr2(b'\n', b'\r', rest).map_or(self.text.len(), |at| least + at + 1);
            self.text.drain(..cut);
        }
    }

    /// The kept rows from number `first` on, each with whether it wraps, and the number of the first one returned.
    pub fn rows_from(&self, first: u64) -> (u64, impl Iterator<Item = (&str, bool)>) {
        let wanted = self.pushed.saturating_sub(first);
        let (mut start, mut count) = (self.text.len(), 0);
        let mut ends = memchr::memrchr2_iter(b'\n', b'\r', self.text.as_bytes()).skip(1);
        while count < wanted && start > 0 {
            start = ends.next().map_or(0, |at| at + 1);
            count += 1;
        }
        let rows =
            self.text[start..].split_inclusive(['\n', '\r']).map(|row| (&row[..row.len() - 1], row.ends_with('\r')));
        (self.pushed - count, rows)
    }
}
