//! From Enter on: seeing that the program has taken the text, and pressing Enter again only where that is safe.

use super::{Job, JobStage};
use crate::{
    deliver::{
        Action, View,
        ending::{Ending, StopCause},
        timing::{BOX_GONE, ENTER_AGAIN, SETTLE, TAKE_LIMIT},
    },
    detect::Profile,
    hooks::Quirk,
    input::slash_word,
    protocol::{
        clock::{Clock, Time},
        state::{Kind, State},
        text::{gist, printable, tail},
    },
};

const MAX_ENTERS: u8 = 3;
/// How many letters and digits from the end of the text are looked for in an agent's transcript.
const ECHO_END: usize = 16;
/// How many characters of a command that the shell has changed are given in the report.
const MAX_SHOWN: usize = 200;
/// A mark holds only the start of a longer command.
const MAX_COMPARED: usize = 2000;

/// The terminal at the moment of Enter.
#[derive(Clone)]
pub(super) struct Taking {
    input: String,
    row: u64,
    boundaries: u64,
    work_count: u64,
    /// How often the end of the text stood in an agent's transcript.
    echoes: usize,
    /// How often Enter has been pressed on this input.
    enters: u8,
    /// This Enter was on the blank line after a block.
    closes_block: bool,
}

impl Taking {
    fn work_has_begun(&self, view: &View) -> bool {
        view.screen.reports().work_count != self.work_count
    }
}

impl Job {
    pub(super) fn submit(&mut self, view: &View, now: Time, actions: &mut Vec<Action>) -> Option<Ending> {
        self.turn = Some(view.turn);
        actions.push(Action::Submitting(self.text().into()));
        let needs_line_feed = self.text().contains('\n') && view.shell_has(Quirk::LineFeedRunsLines);
        actions.push(if needs_line_feed { Action::Write(b"\n".into()) } else { enter_key(view) });
        if self.forced {
            return Some(Ending::Forced(self.gated_in));
        }
        let taking = Taking {
            input: self.our_text(view).unwrap_or_default(),
            row: view.screen.position().row,
            boundaries: view.marks.boundaries,
            work_count: view.screen.reports().work_count,
            echoes: self.count_echoes(view),
            enters: 1,
            closes_block: matches!(self.stage, JobStage::Taking(_)),
        };
        self.enter_stage(JobStage::Taking(taking), now);
        None
    }

    pub(super) fn await_taking(
        &mut self,
        taking: Taking,
        view: &View,
        clock: &mut Clock,
        actions: &mut Vec<Action>,
    ) -> Option<Ending> {
        let verdict = view.verdict;
        let is_taken = if self.target.kind == Kind::Shell && verdict.status.hooked {
            let has_mark = view.marks.boundaries != taking.boundaries;
            if !has_mark && view.marks.continuing {
                return Some(Ending::ShellWantsMore);
            }
            if has_mark && let Some(ran) = view.marks.reported.as_ref().filter(|ran| differs(self.text(), ran)) {
                let ran = printable(ran).chars().take(MAX_SHOWN).collect();
                return Some(Ending::TakenAs { program: self.target.program.clone(), ran });
            }
            // The shell may ask about the line before it marks a command.
            has_mark || verdict.status.state == State::Blocked
        } else if self.program_changed(view) {
            view.all_read()
        } else if let Some(profile) = verdict.agent() {
            self.agent_has_taken(&taking, profile, view, clock)
        } else {
            let has_moved_on = view.screen.position().row != taking.row || self.our_text(view).is_none();
            let has_answered = view.all_read() && view.output_at > self.since && has_moved_on;
            if has_answered && verdict.status.kind == Kind::Repl && verdict.profile.is_some() {
                return self.await_repl(&taking, view, clock, actions);
            }
            has_answered
        };
        if is_taken { Some(self.taken()) } else { self.enter_again_or_give_up(taking, view, clock, actions) }
    }

    fn taken(&self) -> Ending {
        Ending::Taken { program: self.target.program.clone() }
    }

    fn agent_has_taken(&self, taking: &Taking, profile: &Profile, view: &View, clock: &mut Clock) -> bool {
        match &view.verdict.input {
            Some(input) if input.trim().is_empty() => true,
            Some(input) if taking.work_has_begun(view) && input.trim() != taking.input.trim() => true,
            // An agent can put a draft that was set aside back in its box as it takes the text.
            Some(input) => {
                let is_replaced = !input.contains(taking.input.trim());
                let (is_at_work, has_new_echo) =
                    (profile.shows_work(view.screen), self.count_echoes(view) > taking.echoes);
                if is_replaced { is_at_work || has_new_echo } else { is_at_work && has_new_echo }
            }
            // The dialog may be one that opened by itself and swallowed the Enter.
            // A draft with no box is a view, which a command can open.
            None if view.verdict.status.state == State::Blocked || view.verdict.status.draft => {
                taking.work_has_begun(view)
                    || slash_word(self.text()).is_some()
                    || gist(&view.screen.text()).contains(tail(&gist(self.text()), ECHO_END))
            }
            // Its box may be gone for the work, or only for a repaint.
            None if profile.infers_box() => {
                view.all_read() && view.output_at > self.since && clock.passed(self.since, BOX_GONE)
            }
            None => !profile.always_shows_box(),
        }
    }

    fn count_echoes(&self, view: &View) -> usize {
        let text = gist(self.text());
        match view.verdict.transcript {
            Some(area) if !text.is_empty() => gist(&view.screen.rows_text(0..area.rows.min(view.screen.height())))
                .matches(tail(&text, ECHO_END))
                .count(),
            _ => 0,
        }
    }

    /// A REPL has read our Enter. It may have run the text, or only have opened another line.
    fn await_repl(
        &mut self,
        taking: &Taking,
        view: &View,
        clock: &mut Clock,
        actions: &mut Vec<Action>,
    ) -> Option<Ending> {
        let verdict = view.verdict;
        let wants_more = verdict.status.draft && verdict.input.is_some();
        if !wants_more {
            let is_certain = view.probe.canonical || verdict.status.ready || clock.passed(self.since, SETTLE);
            return is_certain.then(|| self.taken());
        }
        if !clock.passed(view.output_at, SETTLE) || !view.probe.may_be_reading() {
            return clock.passed(self.since, TAKE_LIMIT).then(|| self.cut_short(StopCause::TimeRanOut));
        }
        // Python and IPython run a pasted block only at a blank line.
        if self.text().contains('\n') && !taking.closes_block {
            return self.submit(view, clock.now, actions);
        }
        Some(Ending::ReplWantsMore { program: self.target.program.clone() })
    }

    /// Another Enter is safe only while the program reads keys, and its input still holds just what it held.
    fn enter_again_or_give_up(
        &mut self,
        taking: Taking,
        view: &View,
        clock: &mut Clock,
        actions: &mut Vec<Action>,
    ) -> Option<Ending> {
        let is_still_there = self.our_text(view).is_some_and(|text| text.trim() == taking.input.trim());
        let reads_keys = self.target.kind != Kind::Shell && !view.probe.canonical && view.probe.may_be_reading();
        let was_ignored = is_still_there && reads_keys && view.all_read() && !taking.work_has_begun(view);
        let has_tries_left = taking.enters < MAX_ENTERS;
        if was_ignored && has_tries_left && clock.passed(self.since, ENTER_AGAIN) {
            self.enter_stage(JobStage::Taking(Taking { enters: taking.enters + 1, ..taking }), clock.now);
            actions.push(enter_key(view));
            return None;
        }
        if !clock.passed(self.since, if has_tries_left { TAKE_LIMIT } else { ENTER_AGAIN }) {
            return None;
        }
        Some(if is_still_there { Ending::StillInInput } else { Ending::NotSeenTaken })
    }
}

/// Shells may tidy the white space of a command, and that is no change.
fn differs(sent: &str, ran: &str) -> bool {
    let visible = |text: &str| text.chars().filter(|c| !c.is_whitespace()).take(MAX_COMPARED).collect::<String>();
    visible(sent) != visible(ran)
}

fn enter_key(view: &View) -> Action {
    match view.verdict.profile.as_ref().and_then(|profile| profile.keys.submit.as_ref()) {
        Some(keys) => Action::Write(keys.encode(view.screen.modes())),
        None => Action::Write(b"\r".into()),
    }
}
