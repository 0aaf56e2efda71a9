//! Signs of work that need no rule.
//!
//! Silence proves nothing, since an agent can wait for its model with a still screen. So a turn is over when a sign
//! that came with it has gone again.

use super::{
    around::{Around, Rest, title_symbol},
    motion::{WatchedRow, Watcher},
    rows, words,
};
use crate::{
    detect::{
        evidence::Evidence,
        timing::{TURN_OPENING, UNPROVEN_REST},
    },
    protocol::clock::Time,
};

/// A spinner may have this many rows below it, such as a tip or a list of tasks.
const SPINNER_ROWS: usize = 4;
/// A shorter word in a footer is a unit or a key.
const MIN_WORD: usize = 3;

#[derive(Default)]
pub struct BusyWatch {
    /// When the turn under way was first seen.
    turn_began: Option<Time>,
    /// The words that the footer gained as that turn began.
    footer_words: Vec<String>,
    /// The letters of a row that told how to stop that turn as it began.
    opening_hint: Option<String>,
    /// That turn has shown a sign other than those words.
    has_clear_sign: bool,
}

pub struct View<'a> {
    pub watcher: &'a Watcher,
    pub around: &'a Around<'a>,
    pub rest: &'a Rest,
    pub placeholder: &'a str,
    /// The letters of the last prompt. Its echo is no status, whatever it says.
    pub prompt: &'a str,
    pub in_turn: bool,
}

impl BusyWatch {
    pub fn end_turn(&mut self) {
        *self = Self::default();
    }

    /// What shows that the agent is at work.
    pub fn sign(&mut self, view: &View, seen: &mut Evidence) -> Option<&'static str> {
        let is_opening = view.in_turn
            && view.rest.is_known()
            && seen.clock.now < *self.turn_began.get_or_insert(seen.clock.now) + TURN_OPENING;
        if is_opening {
            self.footer_words = new_words(&view.around.footer_text(), &view.rest.footer);
            let hint = view.last_row().filter(|row| words::stop_hint(&row.text).is_some());
            self.opening_hint = hint.map(|row| row.letters.clone()).or(self.opening_hint.take());
        }
        if self.offers_to_stop(view) {
            self.has_clear_sign = true;
            return Some("it shows how to stop its work");
        }
        // Each of the others could also be something that has come to stay.
        let sign = clear_sign(view, seen);
        self.has_clear_sign |= sign.is_some();
        let sign = sign.or_else(|| self.has_changed_footer(view).then_some("its footer changed when the turn began"));
        sign.filter(|_| !seen.still(UNPROVEN_REST))
    }

    fn offers_to_stop(&self, view: &View) -> bool {
        let is_new = |hint: &str| view.rest.is_known() && !view.rest.footer.contains(hint);
        words::stop_hint(&view.around.footer_text()).is_some_and(is_new)
            || view.last_row().is_some_and(|row| self.opening_hint.as_ref() == Some(&row.letters))
    }

    fn has_changed_footer(&self, view: &View) -> bool {
        let footer = view.around.footer_text();
        !self.has_clear_sign
            && !self.footer_words.is_empty()
            && self.footer_words.iter().all(|word| footer.contains(word))
    }
}

impl View<'_> {
    fn is_new(&self, row: &WatchedRow) -> bool {
        !self.rest.has(&row.letters) && (row.letters.is_empty() || !self.prompt.contains(&row.letters))
    }

    /// The lowest row above the box, if it has come since the agent was at rest.
    fn last_row(&self) -> Option<&WatchedRow> {
        self.around.above.first().copied().filter(|row| self.is_new(row))
    }

    /// Whether a spinner's character or a word tells of work. These need no motion, so they hold from the first frame.
    pub fn shows_status(&self) -> bool {
        let has_spinner =
            |row: &WatchedRow| row.text.split_whitespace().take(2).any(|word| word.starts_with(rows::is_spinner));
        let is_status = |text: &str| words::tells_of_work(text) || words::stop_hint(text).is_some();
        let mut near = self.around.above.iter().take(SPINNER_ROWS).chain(&self.around.footer);
        let mut status_rows = self.last_row().into_iter().chain(self.around.footer.iter().copied());
        let rest_has_status = is_status(&self.rest.footer);
        near.any(|row| self.is_new(row) && has_spinner(row))
            || status_rows.any(|row| self.is_new(row) && is_status(&row.text) && !rest_has_status)
            || self.in_turn && is_status(self.placeholder)
    }
}

fn clear_sign(view: &View, seen: &mut Evidence) -> Option<&'static str> {
    let symbol = title_symbol(&seen.screen.reports().title);
    let has_changed = view.in_turn && view.rest.is_known() && symbol != view.rest.title_symbol;
    let gained = new_words(&view.around.footer_text(), &view.rest.footer);
    if symbol.is_some_and(|symbol| rows::is_spinner(symbol) || has_changed) {
        Some("its title has changed for the turn")
    } else if view.shows_status() || view.rest.is_known() && gained.iter().any(|word| words::tells_of_work(word)) {
        Some("it shows a status of work")
    } else if view.watcher.shows_animation(seen.clock) {
        Some("a spinner is on the screen")
    } else if view.watcher.running_timer(seen.clock).is_some_and(|letters| view.in_turn && !view.rest.has(letters)) {
        Some("it is counting seconds")
    } else {
        None
    }
}

fn new_words(now: &str, before: &str) -> Vec<String> {
    let words = now.split(|ch: char| !ch.is_alphabetic());
    words.filter(|word| word.len() >= MIN_WORD && !before.contains(word)).map(String::from).collect()
}
