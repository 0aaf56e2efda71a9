//! Answering a dialog: only the one that was read, and only with keys that are known for it.

use super::{Job, JobStage, dialog_gist};
use crate::{
    deliver::{
        Action, View,
        ending::Ending,
        key_sequence::KeySequence,
        timing::{ANSWER_STANDS, TAKE_LIMIT},
    },
    detect::Keys,
    protocol::{
        clock::{Clock, Time},
        text::gist,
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
        let (verdict, status) = (view.verdict, &view.verdict.status);
        let (Some(dialog), Some(question)) = (&status.dialog, &verdict.question) else {
            return Err(Ending::NoDialog { state: status.reason.clone() });
        };
        if dialog.id != expected {
            return Err(Ending::DialogChanged);
        }
        let keys = if approve { &question.approve } else { &question.deny };
        let keys = keys.clone().ok_or(Ending::DialogKeysUnknown)?;
        // Enter confirms whatever is selected or typed.
        let has_enter = keys.0.last() == Keys::of("enter").0.last();
        if verdict.dialog_touched && (has_enter || question.is_relayed) {
            return Err(Ending::DialogTouched);
        }
        let echo = String::from_utf8_lossy(&keys.encode(view.screen.modes())).into_owned();
        let line_with_echo = (question.is_relayed && !has_enter).then(|| view.screen.before_cursor() + &echo);
        self.keys = KeySequence::from_profile(keys, now);
        self.enter_stage(JobStage::Answering(Answering { dialog: gist(&dialog.text), line_with_echo }), now);
        Ok(())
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
            Some(Ending::DialogClosed)
        } else if clock.passed(self.since, TAKE_LIMIT) {
            Some(Ending::DialogStillShown)
        } else {
            None
        }
    }
}
