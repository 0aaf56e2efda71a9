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
        clock::{Clock, Time, ms},
        state::State,
        wire::{OnBusy, Request},
    },
};
use std::time::Duration;

/// How long work must go on after the interrupt was read before the second one. It is longer than the time within
/// which agents take two presses of Esc for one gesture.
const INTERRUPT_AGAIN: Duration = ms(1000);

#[derive(Clone, Copy)]
pub(super) enum Stopping {
    /// Nothing was pressed.
    KeyUnknown,
    /// The interrupt was pressed, and the agent has not been seen to read it.
    Pressed,
    /// The agent has read it, and may have taken it for something else, such as leaving vim's insert mode.
    Read { since: Time },
    /// No further interrupt follows.
    Interrupted,
    /// The agent has put the interrupted prompt back in its box.
    PromptRestored { since: Time },
    /// That prompt was cleared. This is done only once, since the same key may quit from an empty box.
    Cleared,
}

impl Job {
    pub(super) fn interrupt(&mut self, view: &View, now: Time) {
        let keys = match &view.verdict.profile {
            Some(profile) => profile.interrupt_keys(view.screen),
            None => Some(Keys::of("ctrl+c")),
        };
        let stopping = if keys.is_some() { Stopping::Pressed } else { Stopping::KeyUnknown };
        self.keys = keys.map(|keys| KeySequence::from_profile(keys, now)).unwrap_or_default();
        self.enter_stage(JobStage::Stopping(stopping), now);
    }

    pub(super) fn await_stop(
        &mut self,
        stopping: Stopping,
        view: &View,
        clock: &mut Clock,
        actions: &mut Vec<Action>,
    ) -> Option<Ending> {
        let status = &view.verdict.status;
        if matches!(stopping, Stopping::KeyUnknown) {
            return Some(Ending::InterruptKeyUnknown { program: status.program.clone() });
        }
        match decide(&Request { on_busy: OnBusy::Queue, ..self.request.clone() }, status) {
            Decision::Type if !view.verdict.needs_reset => {
                self.target = status.into();
                self.enter_stage(JobStage::Start, clock.now);
                return self.start(view, clock, actions);
            }
            Decision::Skip(reason) => return Some(Ending::RefusedAfterInterrupt(reason)),
            _ => {}
        }
        let next = if status.state == State::Thinking && matches!(stopping, Stopping::Pressed | Stopping::Read { .. }) {
            self.interrupt_again(stopping, view, clock, actions)
        } else {
            self.clear_restored_prompt(stopping, view, clock, actions)
        };
        self.stage = JobStage::Stopping(next);
        clock.passed(self.since, STOP_LIMIT).then(|| Ending::DidNotStop { state: status.reason.clone() })
    }

    /// At rest the same key may open a menu, so it is pressed only while work shows.
    fn interrupt_again(
        &mut self,
        stopping: Stopping,
        view: &View,
        clock: &mut Clock,
        actions: &mut Vec<Action>,
    ) -> Stopping {
        let Some(profile) = view.verdict.agent() else { return Stopping::Interrupted };
        let Some(keys) = &profile.keys.interrupt_again else { return Stopping::Interrupted };
        let since = match stopping {
            Stopping::Read { since } => since,
            _ if view.all_read() && view.output_at > self.since => clock.now,
            _ => return Stopping::Pressed,
        };
        let is_at_work = view.verdict.input.is_some() && profile.shows_work(view.screen);
        if !(clock.passed(since, INTERRUPT_AGAIN) && is_at_work) {
            return Stopping::Read { since };
        }
        self.keys = KeySequence::from_profile(keys.clone(), clock.now);
        self.press_keys(view, clock, actions);
        Stopping::Interrupted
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
            _ => clock.now,
        };
        let verdict = view.verdict;
        let has_text = verdict.status.state.at_input() && verdict.input.as_ref().is_some_and(|text| !text.is_empty());
        match verdict.agent().and_then(|profile| profile.keys.clear.clone()) {
            Some(keys)
                if has_text && clock.passed(since, RESTORED_PROMPT) && view.quit_guard.allows_key(verdict, clock) =>
            {
                self.keys = KeySequence::from_profile(keys, clock.now);
                self.press_keys(view, clock, actions);
                Stopping::Cleared
            }
            Some(_) if has_text => Stopping::PromptRestored { since },
            _ => Stopping::Interrupted,
        }
    }
}
