//! A screen on which no box has the caret: work, a dialog, another mode, or only a repaint.

use super::{Inference, counts_seconds, look::KeyMode, motion::WatchedRow, words};
use crate::{
    detect::{
        evidence::Evidence,
        question,
        timing::{ANIMATION_GAP, ONE_PAINT, UNKNOWN_DIALOG},
    },
    protocol::clock::Time,
    screen::Screen,
};

/// A dialog's question stands among this many rows of text from the bottom.
const QUESTION_ROWS: usize = 3;

/// Why there is no box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Absence {
    /// The agent has given up the terminal modes that its box needs. It works, or asks a plain question.
    LeftEditor,
    /// It takes its box or its caret away while it works.
    Work,
    Dialog,
    /// A symbol has turned it into the box of another mode.
    OtherMode,
    /// It may be in the middle of a repaint.
    Unclear,
}

impl Inference {
    /// `since` is when the box went. `is_expected` is whether a prompt for the model may have taken it away.
    pub fn absence(&mut self, since: Time, is_expected: bool, seen: &mut Evidence) -> Absence {
        let key_mode = KeyMode::of(seen.screen, seen.probe);
        let look = self.finder.look();
        let has_left_editor = look.is_some_and(|look| look.key_mode != key_mode || key_mode.canonical);
        let had_box = look.is_some();
        if has_left_editor {
            self.in_dialog = false;
            self.saw_work_without_box();
            return Absence::LeftEditor;
        }
        // Some agents keep the box during work, and take only its caret away.
        let shows_work =
            is_expected && had_box && (self.watcher.shows_animation(seen.clock) || self.shows_new_status());
        if shows_work && !self.in_dialog && !self.offers_choice_since(since) {
            self.saw_work_without_box();
            return Absence::Work;
        }
        if self.finder.caret.is_expected(seen) {
            return Absence::Unclear;
        }
        if self.finder.is_after_mode_key() && !is_expected {
            return Absence::OtherMode;
        }
        let has_lasted = seen.clock.passed(since, UNKNOWN_DIALOG);
        let stands_and_asks = seen.still(ANIMATION_GAP) && (had_box && !is_expected || self.asks(seen.screen));
        self.in_dialog |= has_lasted && (self.keeps_box || shows_work || stands_and_asks);
        if self.in_dialog {
            Absence::Dialog
        } else if has_lasted && had_box && is_expected {
            self.saw_work_without_box();
            Absence::Work
        } else {
            Absence::Unclear
        }
    }

    /// Whether a row that came with the turn says how to stop it. Dialogs say "cancel" too, but count no seconds.
    fn shows_new_status(&self) -> bool {
        self.watcher.rows.iter().filter(|row| row.born > self.rest.time).any(|row| {
            words::stop_hint(&row.text)
                .is_some_and(|hint| !hint.to_lowercase().ends_with("cancel") || counts_seconds(&row.text))
        })
    }

    fn saw_work_without_box(&mut self) {
        self.shows_its_work = true;
        self.finder.saw_work();
    }

    /// Whether choices were drawn in one piece as the box went, or later.
    fn offers_choice_since(&self, since: Time) -> bool {
        let rows = || self.watcher.rows.iter().filter(|row| !row.letters.is_empty() && row.born + ONE_PAINT >= since);
        let mut births: Vec<_> = rows().map(|row| row.born).collect();
        births.sort();
        births.dedup();
        births.into_iter().any(|born| {
            let paint: Vec<_> =
                rows().filter(|row| row.born.abs_diff(born) <= ONE_PAINT).map(|row| &row.text[..]).collect();
            words::offer_choice(&paint.join("\n"))
        })
    }

    /// Whether what has been drawn since the last answer has choices, or a question among its last rows.
    fn asks(&self, screen: &Screen) -> bool {
        let is_open = |row: &&WatchedRow| !row.letters.is_empty() && Some(row.born) > self.answered_at;
        let rows: Vec<_> = self.watcher.rows.iter().filter(is_open).map(|row| row.text.as_str()).collect();
        let has_question = rows.iter().rev().take(QUESTION_ROWS).any(|row| row.ends_with('?'));
        has_question || words::offer_choice(&rows.join("\n")) || question::asks(&screen.before_cursor())
    }
}
