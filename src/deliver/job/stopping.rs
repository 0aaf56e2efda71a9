//! Interrupting the work that is in the way, and waiting until the terminal is ready.

use super::{Job, JobStage};
use crate::{
    deliver::{
        Action, View,
        ending::Ending,
        gate::{Decision, decide},
        key_sequence::KeySequence,
        timing::{RESTORED_PROMPT, STOP_LIMIT},
    },
    detect::Keys,
    protocol::{
        clock::{Clock, Time},
        wire::{OnBusy, Request},
    },
};

#[derive(Clone, Copy)]
pub(super) enum Stopping {
    Interrupted,
    /// The agent has put the interrupted prompt back in its box.
    PromptRestored {
        since: Time,
    },
    /// That prompt was cleared. This is done only once, since the same key may quit from an empty box.
    Cleared,
}

impl Job {
    pub(super) fn interrupt(&mut self, view: &View, now: Time) {
        let own_keys = view.verdict.profile.as_ref().and_then(|profile| profile.keys.interrupt.clone());
        self.keys = KeySequence::from_profile(own_keys.unwrap_or(Keys::of("ctrl+c")), now);
        self.enter_stage(JobStage::Stopping(Stopping::Interrupted), now);
    }

    pub(super) fn await_stop(
        &mut self,
        stopping: Stopping,
        view: &View,
        clock: &mut Clock,
        actions: &mut Vec<Action>,
    ) -> Option<Ending> {
        let status = &view.verdict.status;
        match decide(&Request { on_busy: OnBusy::Queue, ..self.request.clone() }, status) {
            Decision::Type => {
                self.target = status.into();
                self.enter_stage(JobStage::Start, clock.now);
                return self.start(view, clock, actions);
            }
            Decision::Skip(reason) => return Some(Ending::RefusedAfterInterrupt(reason)),
            _ => {}
        }
        self.stage = JobStage::Stopping(self.clear_restored_prompt(stopping, view, clock, actions));
        clock.passed(self.since, STOP_LIMIT).then(|| Ending::DidNotStop { state: status.reason.clone() })
    }

    /// The box was empty before, and the user's keys are held. So what is in it now is the interrupted prompt.
    fn clear_restored_prompt(
        &mut self,
        stopping: Stopping,
        view: &View,
        clock: &mut Clock,
        actions: &mut Vec<Action>,
    ) -> Stopping {
        let since = match stopping {
            Stopping::Cleared => return Stopping::Cleared,
            Stopping::PromptRestored { since } => since,
            Stopping::Interrupted => clock.now,
        };
        let verdict = view.verdict;
        let has_text = verdict.status.state.at_input() && verdict.input.as_ref().is_some_and(|text| !text.is_empty());
        match verdict.agent().and_then(|profile| profile.keys.clear.clone()) {
            Some(keys) if has_text && clock.passed(since, RESTORED_PROMPT) => {
                self.keys = KeySequence::from_profile(keys, clock.now);
                self.press_keys(view, clock, actions);
                Stopping::Cleared
            }
            Some(_) if has_text => Stopping::PromptRestored { since },
            _ => Stopping::Interrupted,
        }
    }
}
