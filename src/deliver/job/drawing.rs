//! Between the paste and Enter: the text must be seen in the input, and stand there for the settle time.

use super::{Job, JobStage, dialog_gist};
use crate::{
    deliver::{
        Action, View,
        ending::{Ending, StopCause},
        timing::{DRAW_LIMIT, LONGEST_SETTLE, SETTLE},
    },
    input::slash_word,
    protocol::{
        clock::{Clock, Time, ms},
        state::State,
        text::{gist, tail},
    },
};
use std::time::Duration;

/// How many characters from the end of the text must stand before the cursor of a one-line prompt.
const TEXT_END: usize = 8;
/// Typing may bring this many rows of hints above a box.
const HINT_ROWS: usize = 1;

#[derive(Clone)]
pub(super) struct Drawing {
    /// The gist of the question that was open when text was forced into it.
    question: Option<String>,
    standing: Option<StandingText>,
    /// The gist of each row above an agent's box before the text was typed.
    rows_before: Vec<String>,
}

/// What the input has held without a change.
#[derive(Clone)]
struct StandingText {
    text: String,
    since: Time,
}

impl Drawing {
    pub(super) fn new(view: &View) -> Self {
        Self { question: dialog_gist(view), standing: None, rows_before: rows_above_box(view) }
    }

    /// Returns since when the input has held this text.
    fn see(&mut self, shown: Option<String>, now: Time) -> Option<Time> {
        if self.standing.as_ref().map(|standing| &standing.text) != shown.as_ref() {
            self.standing = shown.map(|text| StandingText { text, since: now });
        }
        self.standing.as_ref().map(|standing| standing.since)
    }
}

impl Job {
    /// What the input holds, if the caret is in it after our text.
    pub(super) fn our_text(&self, view: &View) -> Option<String> {
        let status = &view.verdict.status;
        let input = view.verdict.input.clone().filter(|input| !input.trim().is_empty());
        if let Some(profile) = view.verdict.agent() {
            let input = input.filter(|_| self.forced || status.state != State::Thinking);
            return input.filter(|input| self.forced || !profile.infers_box() || stands_for(input, self.text()));
        }
        let line = view.screen.before_cursor();
        let shown = without_spaces(&line);
        let last_line = without_spaces(self.text().trim_end().lines().last().unwrap_or(""));
        let text_end = tail(&last_line, TEXT_END);
        // A program may show a long paste as a label, but text after ours is a question of its own.
        let is_label =
            input.is_some_and(|input| input.trim().ends_with(']') && !input.contains('?')) && !shown.contains(text_end);
        let is_wrapped_by_program = status.draft && !shown.is_empty() && last_line.ends_with(&shown);
        (shown.ends_with(text_end) || is_wrapped_by_program || is_label).then_some(line)
    }

    pub(super) fn await_drawing(
        &mut self,
        mut drawing: Drawing,
        view: &View,
        clock: &mut Clock,
        actions: &mut Vec<Action>,
    ) -> Option<Ending> {
        let verdict = view.verdict;
        if self.program_changed(view) {
            return Some(self.cut_short(StopCause::ProgramExited { program: self.target.program.clone() }));
        }
        // Text that is forced anywhere but into an agent's box may never be drawn.
        let is_blind = self.forced && (drawing.question.is_some() || verdict.transcript.is_none());
        let ours = if is_blind { Some(String::new()) } else { self.our_text(view) };
        let asked = if verdict.input.is_none() { dialog_gist(view) } else { None };
        if let Some(question) = &drawing.question {
            let is_still_asked = asked.is_some_and(|asked| asked.starts_with(question));
            if !is_still_asked && !verdict.status.draft {
                return Some(Ending::TakenByQuestion);
            }
        } else if asked.is_some() {
            let has_read_text = view.output_at > self.since && !view.probe.unread;
            if is_blind || ours.is_none() && has_read_text {
                return Some(self.cut_short(StopCause::DialogOpened));
            }
        }

        let all_read = !view.backlog && (is_blind || !view.probe.unread);
        let standing_since = drawing.see(if all_read { ours } else { None }, clock.now);
        let is_inferred = !self.forced && verdict.agent().is_some_and(|profile| profile.infers_box());
        let is_new = |row: &String| !drawing.rows_before.contains(row);
        // A command opens the list of commands.
        let has_more = is_inferred
            && slash_word(self.text()).is_none()
            && (verdict.status.state == State::Blocked
                || rows_above_box(view).into_iter().filter(is_new).count() > HINT_ROWS);
        self.stage = JobStage::Drawing(drawing);
        if standing_since.is_some_and(|since| clock.passed(since, self.settle_time(since, view))) {
            return if has_more {
                Some(self.cut_short(StopCause::ScreenChanged))
            } else {
                self.submit(view, clock.now, actions)
            };
        }
        clock.passed(self.since, DRAW_LIMIT).then(|| self.cut_short(StopCause::NotDrawn))
    }

    /// How long text that was drawn at this time must stand before Enter.
    fn settle_time(&self, drawn_at: Time, view: &View) -> Duration {
        let own = view.verdict.profile.as_ref().and_then(|profile| profile.timing.settle_ms);
        let mut least = own.map_or(SETTLE, |own| ms(own.into()));
        if view.verdict.agent().is_some() && slash_word(self.text()).is_some() {
            // Enter runs what the list of commands has selected, and that list follows the text.
            least = least.max(SETTLE);
        }
        // Some programs draw once more before Enter means the new text. On a busy machine, that is as slow as this was.
        least.max((drawn_at - self.since).min(LONGEST_SETTLE))
    }
}

/// The letters of each row, so that a clock is no change.
fn rows_above_box(view: &View) -> Vec<String> {
    let rows = view.verdict.transcript.map_or(0, |area| area.rows.min(view.screen.height()));
    let letters = |y| view.screen.row_text(y).chars().filter(|ch| ch.is_alphabetic()).collect::<String>();
    (0..rows).map(letters).filter(|letters| !letters.is_empty()).collect()
}

/// Whether what a box shows is this text, the end of it, or a label such as `[Pasted 20 lines]`.
fn stands_for(shown: &str, text: &str) -> bool {
    let (shown_gist, text_gist) = (gist(shown), gist(text));
    let is_long = text.contains('\n') || text.chars().count() > shown.chars().count();
    let is_label = shown.contains('[') && shown.trim_end().ends_with(']');
    shown_gist == text_gist || is_long && (is_label || !shown_gist.is_empty() && text_gist.ends_with(&shown_gist))
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}
