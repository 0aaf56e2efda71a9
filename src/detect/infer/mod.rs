//! Reads an agent from its behaviour, where its profile has no rule.
//!
//! `finder` finds the box, by the `caret` and the `look` that it had before anyone typed. `motion` watches what changes
//! by itself. From the rows `around` the box, `busy` tells work and `asking` tells a dialog. `absence` says why
//! there is no box.

mod absence;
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

pub use absence::Absence;
pub use around::title_symbol;
pub use finder::Found;
pub use motion::counts_seconds;
pub use rows::{is_line, letters};

use super::{
    evidence::{Activity, Evidence},
    profile::InputRule,
    question,
};
use crate::{
    input::Input,
    protocol::{clock::Time, probe::Probe},
    screen::Screen,
};
use around::{Around, Rest};
use busy::{BusyWatch, View};
use finder::Finder;
use look::Look;
use motion::{Scene, Watcher};
use std::ops::Range;

/// A hint on how to stop the work stands among this many rows of text from the bottom.
const HINT_ROWS: usize = 10;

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
