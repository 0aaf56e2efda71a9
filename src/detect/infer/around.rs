//! The rows around an agent's box, and what they were when it was last at rest.

use super::{
    motion::{WatchedRow, Watcher},
    rows::is_line,
};
use crate::{protocol::clock::Time, screen::Screen};
use std::ops::Range;

/// At most this many rows between the transcript and the box belong to the program, such as a line of key hints.
const FIXED_ROWS: usize = 2;

pub struct Around<'a> {
    /// The transcript's rows that hold something, from the lowest upwards.
    pub above: Vec<&'a WatchedRow>,
    /// The footer, and the labels on and inside the frame.
    pub footer: Vec<&'a WatchedRow>,
}

impl<'a> Around<'a> {
    /// `text_rows` are those that can be typed in, and `top` is the first row of the box's frame.
    pub fn read(watcher: &'a Watcher, top: usize, text_rows: Range<usize>, rest: &Rest, screen: &Screen) -> Self {
        let holds_something = |&y: &usize| {
            let row = &watcher.rows[y];
            let is_only_lines = row.is_rule() || row.text.chars().all(|ch| ch == ' ' || is_line(ch));
            !(row.letters.is_empty() && is_only_lines || watcher.is_in_picture(y))
        };
        let rows_at = |rows: &mut dyn Iterator<Item = usize>| -> Vec<_> {
            rows.filter(holds_something).map(|y| &watcher.rows[y]).collect()
        };
        let mut above = rows_at(&mut (0..top).rev());
        above.retain(|row| !row.is_aside(screen.cols()));
        let fixed = above.iter().take(FIXED_ROWS).take_while(|row| rest.first_rows.contains(&row.letters)).count();
        above.drain(..fixed);
        Self { above, footer: rows_at(&mut (top..text_rows.start).chain(text_rows.end..screen.height())) }
    }

    pub fn footer_text(&self) -> String {
        self.footer.iter().map(|row| row.text.as_str()).collect::<Vec<_>>().join("\n")
    }
}

/// The screen when the agent was last ready.
#[derive(Default)]
pub struct Rest {
    /// The letters of each row.
    rows: Vec<String>,
    /// The same, the first time.
    first_rows: Vec<String>,
    /// When that screen last changed.
    pub time: Time,
    pub footer: String,
    pub title_symbol: Option<char>,
}

impl Rest {
    pub fn is_known(&self) -> bool {
        !self.rows.is_empty()
    }

    pub fn has(&self, letters: &str) -> bool {
        !letters.is_empty() && self.rows.iter().any(|row| row == letters)
    }

    /// `is_first` holds until a prompt has been submitted.
    pub fn remember(&mut self, watcher: &Watcher, footer: String, title: &str, is_first: bool) {
        self.rows = watcher.rows.iter().map(|row| row.letters.clone()).collect();
        if is_first {
            self.first_rows = self.rows.iter().filter(|letters| !letters.is_empty()).cloned().collect();
        }
        self.time = watcher.motion.changed_at;
        self.footer = footer;
        self.title_symbol = title_symbol(title);
    }
}

/// The symbol with which a title starts. Agents change it while they work.
pub fn title_symbol(title: &str) -> Option<char> {
    title.chars().next().filter(|ch| !ch.is_ascii() && !ch.is_alphanumeric())
}
