//! Reads an agent from its behaviour, where its profile has no rule.
//!
//! `finder` finds the box, by the `caret` and the `look` that it had before anyone typed. `motion` watches what changes
//! by itself. From the rows `around` the box, `busy` tells work and `asking` tells a dialog.

mod around;
mod asking;
mod busy;
mod caret;
mod finder;
mod look;
mod lost_caret;
mod mode_key;
mod motion;
mod rows;
pub mod words;

pub use around::title_symbol;
pub use finder::Found;
pub use motion::counts_seconds;
pub use rows::{is_line, letters};

use super::{
    evidence::{Activity, Evidence},
    profile::InputRule,
    question,
    timing::{ANIMATION_GAP, ONE_PAINT, UNKNOWN_DIALOG},
};
use crate::{
    input::Input,
    protocol::{clock::Time, probe::Probe},
    screen::Screen,
};
use around::{Around, Rest};
use busy::{BusyWatch, View};
use finder::Finder;
use look::{KeyMode, Look};
use motion::{Scene, WatchedRow, Watcher};
use std::ops::Range;

/// A hint on how to stop the work stands among this many rows of text from the bottom.
const HINT_ROWS: usize = 10;
/// The same for a dialog's question.
const QUESTION_ROWS: usize = 3;

/// What the rows around the box say.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reading {
    pub work: Option<&'static str>,
    pub shows_dialog: bool,
    /// The agent has shown a sign of work before, so a turn without one is no turn.
    pub shows_its_work: bool,
    /// Something other than the prompt's echo has been added to the transcript.
    pub has_reply: bool,
    /// That reply looks complete. It ends with the time that it took, or a bare prompt follows it, which a line editor
    /// draws only when it reads.
    pub has_whole_reply: bool,
}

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

/// The box as the agent's rules have found it.
pub struct BoxRows<'a> {
    /// The first row of its frame.
    pub top: usize,
    pub text_rows: Range<usize>,
    /// Empty if the box holds a draft.
    pub placeholder: &'a str,
    /// A profile knows this box, so key hints that are there from the start are no dialog's.
    pub is_vouched_for: bool,
}

#[derive(Default)]
pub struct Inference {
    finder: Finder,
    watcher: Watcher,
    busy: BusyWatch,
    rest: Rest,
    caret_row: Option<usize>,
    /// The last footer that was read.
    footer: String,
    has_had_turn: bool,
    shows_status: bool,
    shows_its_work: bool,
    /// It has been seen at work with its box on the screen, so a missing box is a dialog.
    keeps_box: bool,
    /// The box's absence has been taken for a dialog, and nobody has answered.
    in_dialog: bool,
    answered_at: Option<Time>,
}

impl Inference {
    pub fn key(&mut self, input: Input, bytes: &[u8], now: Time) {
        self.finder.key(input, bytes, now);
        let is_answer =
            matches!(input, Input::Enter | Input::Escape | Input::Interrupt) || matches!(bytes, b"y" | b"n");
        if is_answer {
            self.answered_at = Some(now);
            self.in_dialog = false;
        }
    }

    /// Call this first in each judgement. Returns the screen's activity without what is only decoration.
    pub fn watch(&mut self, seen: &Evidence, in_turn: bool) -> Activity {
        let in_turn = in_turn && self.rest.is_known();
        self.has_had_turn |= in_turn;
        let is_untouched = !self.has_had_turn && !self.shows_status;
        let scene = Scene { caret_row: self.caret_row, cols: seen.screen.cols(), in_turn, is_untouched };
        self.watcher.see(seen.screen, seen.activity.output_at, scene);
        seen.activity.with_motion(self.watcher.motion.clone())
    }

    pub fn find_box(&mut self, rule: Option<&InputRule>, seen: &mut Evidence) -> Option<Found> {
        self.finder.find(rule, seen)
    }

    /// `prompt` is the text that was last submitted.
    pub fn read(&mut self, found: &BoxRows, prompt: &str, in_turn: bool, seen: &mut Evidence) -> Reading {
        let screen = seen.screen;
        self.caret_row = Some(found.text_rows.end - 1);
        self.in_dialog = false;
        let prompt = rows::letters(prompt);
        let around = Around::read(&self.watcher, found.top, found.text_rows.clone(), &self.rest, screen);
        let view = View {
            watcher: &self.watcher,
            around: &around,
            rest: &self.rest,
            placeholder: found.placeholder,
            prompt: &prompt,
            in_turn,
        };
        self.shows_status = view.shows_status();
        let work = self.busy.sign(&view, seen);
        // Before the first rest, whatever moves is the agent starting.
        if work.is_some() && self.has_had_turn {
            self.keeps_box = true;
            self.shows_its_work = true;
            self.finder.saw_work();
        }
        let answered_at = self.answered_at.filter(|&at| self.watcher.motion.changed_at > at);
        self.footer = around.footer_text();
        let reply_end = around.above.first().filter(|row| row.born > self.rest.time && !prompt.contains(&row.letters));
        let is_bare_line = around.footer.is_empty() && !question::is_boxed(screen);
        Reading {
            work,
            shows_dialog: asking::stands_above(&around, &prompt, answered_at)
                || (self.rest.is_known() || !found.is_vouched_for) && asking::stands_in_footer(&around, &self.rest),
            shows_its_work: self.shows_its_work,
            has_reply: reply_end.is_some(),
            has_whole_reply: reply_end.is_some_and(|row| is_bare_line || motion::counts_seconds(&row.text)),
        }
    }

    /// The agent is ready, so this is how it looks at rest.
    pub fn saw_rest(&mut self, screen: &Screen) {
        self.rest.remember(&self.watcher, self.footer.clone(), &screen.reports().title, !self.has_had_turn);
        self.finder.saw_rest();
        self.watcher.saw_rest();
        self.end_turn();
    }

    pub fn end_turn(&mut self) {
        self.busy.end_turn();
        self.watcher.forget_frames();
    }

    /// Whether what has been drawn since the last answer has choices, or a question among its last rows.
    fn asks(&self, screen: &Screen) -> bool {
        let is_open = |row: &&WatchedRow| !row.letters.is_empty() && Some(row.born) > self.answered_at;
        let rows: Vec<_> = self.watcher.rows.iter().filter(is_open).map(|row| row.text.as_str()).collect();
        let has_question = rows.iter().rev().take(QUESTION_ROWS).any(|row| row.ends_with('?'));
        has_question || words::offer_choice(&rows.join("\n")) || question::asks(&screen.before_cursor())
    }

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
}

/// The key that the lowest hint on the screen names for stopping work, as `--keys` spells it.
pub fn stop_key(screen: &Screen) -> Option<&'static str> {
    let text = screen.text();
    text.lines().rev().filter(|row| !row.trim().is_empty()).take(HINT_ROWS).find_map(words::stop_key)
}

/// The box that this screen shows, if it may be an empty one. `rule` is what a profile says of its prompt.
pub fn first_sight(rule: Option<&InputRule>, screen: &Screen, probe: &Probe) -> Option<Found> {
    let (look, place) =
        caret::candidates(screen).into_iter().find_map(|caret| finder::first_box(caret, rule, screen, probe))?;
    Some(Found::empty(look, place, screen))
}

/// Every box that this screen could show, if someone says that it shows an empty one. The likeliest comes first.
pub fn possible_boxes(screen: &Screen, probe: &Probe) -> Vec<Found> {
    let around = |caret| {
        let look = Look::around(caret, screen, probe).filter(Look::could_be_an_input)?;
        let place = look.place(caret, screen)?;
        Some(Found::empty(look, place, screen))
    };
    first_sight(None, screen, probe)
        .into_iter()
        .chain(caret::candidates(screen).into_iter().filter_map(around))
        .collect()
}
