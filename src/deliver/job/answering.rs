//! Answering a dialog: only the one that was read, and only with keys that are known for it.

use super::{Job, JobStage, dialog_gist};
use crate::{
    deliver::{View, ending::Ending, key_sequence::KeySequence, timing::TAKE_LIMIT},
    detect::Keys,
    protocol::{
        clock::{Clock, Time},
        text::gist,
    },
};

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
        if verdict.dialog_touched && keys.0.last() == Keys::of("enter").0.last() {
            return Err(Ending::DialogTouched);
        }
        self.keys = KeySequence::from_profile(keys, now);
        self.enter_stage(JobStage::Answering { dialog: gist(&dialog.text) }, now);
        Ok(())
    }

    pub(super) fn await_answer(&self, dialog: &str, view: &View, clock: &mut Clock) -> Option<Ending> {
        if dialog_gist(view).as_deref() != Some(dialog) && !view.probe.unread {
            Some(Ending::DialogClosed)
        } else if clock.passed(self.since, TAKE_LIMIT) {
            Some(Ending::DialogStillShown)
        } else {
            None
        }
    }
}
