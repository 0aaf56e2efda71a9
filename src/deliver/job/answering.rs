//! Answering a dialog: only the one that was read, and only with keys that are known for it.

use super::{Job, JobStage, dialog_gist};
use crate::{
    deliver::{
        Action, View,
        ending::{Ending, StopCause},
        key_sequence::KeySequence,
        timing::{ANSWER_STANDS, TAKE_LIMIT},
    },
    detect::{Keys, Question},
    protocol::{
        clock::{Clock, Time},
        wire::Payload,
    },
};

#[derive(Clone)]
pub(super) struct Answering {
    /// The gist of the dialog.
    dialog: String,
    /// The cursor's line as it would be with our key echoed, if only that can show whether Enter must follow.
    line_with_echo: Option<String>,
}

impl Job {
    /// `expected` is the id of the dialog that the sender has read.
    pub(super) fn prepare_answer(
        &mut self,
        approve: bool,
        expected: &str,
        view: &View,
        now: Time,
    ) -> Result<(), Ending> {
        self.say_yes_or_no(approve, question_that_was_read(expected, view)?, view, now)
    }

    /// `number` counts from 1.
    pub(super) fn prepare_choice(
        &mut self,
        number: usize,
        expected: &str,
        view: &View,
        now: Time,
    ) -> Result<(), Ending> {
        let question = question_that_was_read(expected, view)?;
        let choice = number.checked_sub(1).and_then(|index| question.choices.list.get(index));
        match &choice.ok_or(Ending::NoSuchChoice(number))?.keys {
            Some(keys) => self.press_blindly(keys, question, view, now),
            None => self.steer_to(number - 1, view, now),
        }
    }

    fn say_yes_or_no(&mut self, approve: bool, question: &Question, view: &View, now: Time) -> Result<(), Ending> {
        if approve && let (Some(once), Some(_)) = (question.choices.once, question.choices.highlight) {
            return self.steer_to(once, view, now);
        }
        let keys = if approve { &question.approve } else { &question.deny };
        self.press_blindly(keys.as_ref().ok_or(Ending::DialogKeysUnknown)?, question, view, now)
    }

    /// Presses keys that are right only for a dialog as it opened, if they end in Enter.
    fn press_blindly(&mut self, keys: &Keys, question: &Question, view: &View, now: Time) -> Result<(), Ending> {
        if view.verdict.dialog_touched && (keys.end_in_enter() || question.is_relayed) {
            return Err(Ending::DialogTouched);
        }
        self.press_answer(keys.clone(), view, now);
        Ok(())
    }

    pub(super) fn press_answer(&mut self, keys: Keys, view: &View, now: Time) {
        let is_relayed = view.verdict.question.as_ref().is_some_and(|question| question.is_relayed);
        let echo = String::from_utf8_lossy(&keys.encode(view.screen.modes())).into_owned();
        let line_with_echo = (is_relayed && !keys.end_in_enter()).then(|| view.screen.before_cursor() + &echo);
        self.keys = KeySequence::from_profile(keys, now);
        let dialog = dialog_gist(view).unwrap_or_default();
        self.enter_stage(JobStage::Answering(Answering { dialog, line_with_echo }), now);
    }

    pub(super) fn await_answer(
        &mut self,
        answering: Answering,
        view: &View,
        clock: &mut Clock,
        actions: &mut Vec<Action>,
    ) -> Option<Ending> {
        // A program that takes a single key moves on. One that reads a line leaves the echo standing.
        let stands_on_line = answering.line_with_echo == Some(view.screen.before_cursor());
        if stands_on_line && clock.passed(view.output_at, ANSWER_STANDS) {
            actions.push(Action::Write(b"\r".into()));
            self.enter_stage(JobStage::Answering(Answering { line_with_echo: None, ..answering }), clock.now);
            return None;
        }
        if !stands_on_line && dialog_gist(view) != Some(answering.dialog) && !view.probe.unread {
            self.confirm_or_end(view, clock, actions)
        } else if clock.passed(self.since, TAKE_LIMIT) {
            Some(Ending::DialogStillShown)
        } else {
            None
        }
    }

    /// A program may ask whether a choice is really meant. That is part of the choice, and no new question.
    fn confirm_or_end(&mut self, view: &View, clock: &mut Clock, actions: &mut Vec<Action>) -> Option<Ending> {
        let has_chosen = matches!(self.request.payload, Payload::Choose { .. });
        match &view.verdict.question {
            Some(question) if has_chosen && question.confirms => {
                match self.say_yes_or_no(true, question, view, clock.now) {
                    Ok(()) => self.advance(view, clock, actions),
                    Err(_) => Some(self.cut_short(StopCause::DialogOpened)),
                }
            }
            _ => Some(Ending::DialogClosed),
        }
    }
}

fn question_that_was_read<'a>(expected: &str, view: &'a View) -> Result<&'a Question, Ending> {
    let status = &view.verdict.status;
    match (&status.dialog, &view.verdict.question) {
        (Some(dialog), Some(question)) if dialog.id == expected => Ok(question),
        (Some(_), Some(_)) => Err(Ending::DialogChanged),
        _ => Err(Ending::NoDialog { state: status.reason.clone() }),
    }
}
