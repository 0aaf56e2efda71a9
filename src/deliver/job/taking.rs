//! From Enter on: seeing that the program has taken the text, and pressing Enter again only where that is safe.

use super::{DEFAULT_SETTLE, Ending, Job, RETRY_AFTER, Stage, TAKE_LIMIT};
use crate::{
    deliver::{Action, View, text},
    protocol::{
        clock::{Clock, Time},
        state::{Kind, State},
        text::{gist, tail},
        wire::Delivery,
    },
};

const MAX_ENTERS: u8 = 3;

/// The terminal at the moment of Enter.
pub(super) struct Before {
    input: String,
    row: u64,
    boundaries: u64,
    work_count: u64,
    enters: u8,
}

impl Job {
    fn taken(&self) -> Ending {
        (Delivery::Submitted, format!("taken by {}", self.target.program))
    }

    fn press_enter(view: &View, actions: &mut Vec<Action>) {
        let own = view.verdict.profile.as_ref().and_then(|profile| profile.keys.submit.as_ref());
        let bytes = own.map(|keys| keys.0.iter().flat_map(|stroke| stroke.encode(view.screen.modes())).collect());
        actions.push(Action::Write(bytes.unwrap_or(b"\r".into())));
    }

    pub(super) fn submit(&mut self, view: &View, now: Time, actions: &mut Vec<Action>) -> Option<Ending> {
        actions.push(Action::Submitting { send_id: self.send_id.clone(), text: self.text().into() });
        Self::press_enter(view, actions);
        if self.forced {
            return Some((Delivery::Typed, format!("forced while {}", self.state)));
        }
        let before = Before {
            input: self.our_text(view).unwrap_or_default(),
            row: view.screen.position().row,
            boundaries: view.boundaries,
            work_count: view.screen.reports().work_count,
            enters: 1,
        };
        self.enter_stage(Stage::Taking(before), now);
        None
    }

    /// A REPL has read our Enter. It may have run the text, or only have opened another line.
    fn await_repl(&mut self, view: &View, clock: &mut Clock, actions: &mut Vec<Action>) -> Option<Ending> {
        let verdict = view.verdict;
        if !(verdict.status.draft && verdict.input.is_some()) {
            let is_clear = view.probe.canonical || verdict.status.ready || clock.passed(self.since, DEFAULT_SETTLE);
            return is_clear.then(|| self.taken());
        }
        if !clock.passed(view.output_at, DEFAULT_SETTLE) || !view.probe.may_be_reading() {
            return clock.passed(self.since, TAKE_LIMIT).then(|| self.cut_short("time ran out"));
        }
        // Python and IPython run a pasted block only at a blank line.
        if !self.text().contains('\n') || std::mem::replace(&mut self.closed_block, true) {
            return Some((
                Delivery::Unconfirmed,
                format!("{} is waiting for more: is the statement complete?", self.target.program),
            ));
        }
        self.submit(view, clock.now, actions)
    }

    pub(super) fn await_taking(&mut self, view: &View, clock: &mut Clock, actions: &mut Vec<Action>) -> Option<Ending> {
        let Stage::Taking(before) = &self.stage else { return None };
        let (verdict, status) = (view.verdict, &view.verdict.status);
        let all_read = view.all_read();
        let worked = view.screen.reports().work_count != before.work_count;
        let still_there = self.our_text(view).is_some_and(|text| text.trim() == before.input.trim());
        let taken = if self.target.kind == Kind::Shell && view.marked {
            if view.boundaries == before.boundaries && view.continuing {
                return Some((
                    Delivery::Unconfirmed,
                    "the shell is waiting for more: is a quote or bracket left open?".into(),
                ));
            }
            view.boundaries != before.boundaries
        } else if self.program_changed(view) {
            all_read
        } else if let Some(profile) = verdict.agent() {
            let echoed = || gist(&view.screen.text()).contains(tail(&gist(self.text()), 16));
            match &verdict.input {
                Some(input) => input.trim().is_empty() || worked && input.trim() != before.input.trim(),
                None if status.state == State::Blocked => worked || text::slash_word(self.text()).is_some() || echoed(),
                None => !profile.always_shows_box(),
            }
        } else {
            let moved_on = view.screen.position().row != before.row || self.our_text(view).is_none();
            let answered = all_read && view.output_at > self.since && moved_on;
            if answered && status.kind == Kind::Repl && verdict.profile.is_some() {
                return self.await_repl(view, clock, actions);
            }
            answered
        };
        if taken {
            return Some(self.taken());
        }
        let may_repeat = still_there && all_read && !worked && self.target.kind != Kind::Shell && !view.probe.canonical;
        if may_repeat
            && view.probe.may_be_reading()
            && before.enters < MAX_ENTERS
            && clock.passed(self.since, RETRY_AFTER)
        {
            if let Stage::Taking(before) = &mut self.stage {
                (before.enters, self.since) = (before.enters + 1, clock.now);
            }
            Self::press_enter(view, actions);
            return None;
        }
        let limit = if before.enters == MAX_ENTERS { RETRY_AFTER } else { TAKE_LIMIT };
        let reason = if still_there {
            "the text is still in the input"
        } else {
            "Enter was pressed, and nothing showed that it was taken"
        };
        clock.passed(self.since, limit).then(|| (Delivery::Unconfirmed, reason.into()))
    }
}
