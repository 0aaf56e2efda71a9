//! Whether a person is at this terminal, and when to call for one: once for each question, once for a paused
//! queue, and once at the end of long work.

use crate::{
    config::{self, AlertEvent},
    input::Input,
    protocol::{
        clock::{Clock, Time},
        wire::Outcome,
    },
};
use std::time::Duration;

#[derive(Clone, Debug, PartialEq)]
pub struct Alert {
    pub event: AlertEvent,
    /// How long it has been blocked, or how long the work took.
    pub after: Duration,
    pub outcome: Option<Outcome>,
    pub exit_code: Option<i32>,
}

/// Something that waits for a person.
#[derive(Clone, Copy, Debug, Default)]
enum Matter {
    #[default]
    None,
    /// Nobody is known to have noticed it.
    Unnoticed { since: Time },
    /// Someone was called to it, or has pressed a key since it came up.
    Noticed,
}

impl Matter {
    fn key_pressed(&mut self) {
        if matches!(self, Self::Unnoticed { .. }) {
            *self = Self::Noticed;
        }
    }

    /// `patience` is how long it waits before someone is called; `None` if nobody is.
    fn follow(&mut self, is_open: bool, patience: Option<Duration>, clock: &mut Clock) -> Option<Alert> {
        if !is_open {
            *self = Self::None;
            return None;
        }
        let since = match *self {
            Self::None => clock.now,
            Self::Unnoticed { since } => since,
            Self::Noticed => return None,
        };
        *self = Self::Unnoticed { since };
        if !clock.passed(since, patience?) {
            return None;
        }
        *self = Self::Noticed;
        Some(Alert { event: AlertEvent::NeedsYou, after: clock.now - since, outcome: None, exit_code: None })
    }
}

#[derive(Debug, Default)]
pub struct Attention {
    /// `None` while alerts are off, so that they set no timer.
    alerts: Option<config::Alerts>,
    question: Matter,
    paused_queue: Matter,
    pub last_key: Option<Time>,
    /// What the user's terminal last said of its focus.
    pub focused: Option<bool>,
    /// Work has ended here, and nobody has looked since.
    pub unseen: bool,
}

impl Attention {
    pub fn set_alerts(&mut self, settings: &config::Alerts) {
        self.alerts = settings.are_on().then(|| settings.clone());
    }

    pub fn user_input(&mut self, input: Input, now: Time) {
        if let Input::Focus(focused) = input {
            self.focused = Some(focused);
        }
        if input.is_key() {
            self.last_key = Some(now);
            self.question.key_pressed();
            self.paused_queue.key_pressed();
        }
        if input.is_key() || input == Input::Focus(true) {
            self.unseen = false;
        }
    }

    /// Follows a judgement.
    pub fn follow(&mut self, is_blocked: bool, queue_is_paused: bool, clock: &mut Clock) -> Vec<Alert> {
        let patience = self.wanting(AlertEvent::NeedsYou).map(|settings| settings.blocked_after);
        let for_question = self.question.follow(is_blocked, patience, clock);
        for_question.into_iter().chain(self.paused_queue.follow(queue_is_paused, patience, clock)).collect()
    }

    pub fn result_came(&mut self) {
        if self.focused != Some(true) {
            self.unseen = true;
        }
    }

    /// Work counts as long from the last key on: an hour in an editor ends with a key, and is no news.
    pub fn alert_for_end(&self, began: Time, outcome: Outcome, exit_code: Option<i32>, now: Time) -> Option<Alert> {
        let unattended = now - began.max(self.last_key.unwrap_or_default());
        if unattended < self.wanting(AlertEvent::Finished)?.finished_after {
            return None;
        }
        Some(Alert { event: AlertEvent::Finished, after: now - began, outcome: Some(outcome), exit_code })
    }

    fn wanting(&self, event: AlertEvent) -> Option<&config::Alerts> {
        self.alerts.as_ref().filter(|settings| settings.events.contains(&event))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_alerts() -> Attention {
        let mut attention = Attention::default();
        attention.set_alerts(&config::Alerts { bell: true, ..config::Alerts::default() });
        attention
    }

    /// The seconds at which an alert is raised. Each step is a second, and whether the terminal is blocked then.
    fn raised(attention: &mut Attention, steps: &[(u64, bool)]) -> Vec<u64> {
        let mut follow = |at, blocked| attention.follow(blocked, false, &mut Clock::at(Time::from_secs(at)));
        steps.iter().filter(|step| !follow(step.0, step.1).is_empty()).map(|step| step.0).collect()
    }

    #[test]
    fn each_lasting_question_is_raised_once() {
        let steps =
            [(0, true), (1, false), (2, true), (4, true), (5, true), (60, true), (61, false), (62, true), (65, true)];
        assert_eq!(raised(&mut with_alerts(), &steps), [5, 65]);
        let mut without_alerts = Attention::default();
        without_alerts.set_alerts(&config::Alerts::default());
        assert_eq!(raised(&mut without_alerts, &steps), [0; 0]);
    }

    #[test]
    fn nobody_is_called_to_where_they_are_typing() {
        let (mut attention, at) = (with_alerts(), Time::from_secs);
        assert!(attention.alert_for_end(at(0), Outcome::Done, None, at(29)).is_none());
        assert_eq!(attention.alert_for_end(at(0), Outcome::Done, None, at(100)).unwrap().after, at(100));
        raised(&mut attention, &[(98, true)]);
        attention.user_input(Input::Text, at(99));
        assert!(attention.alert_for_end(at(0), Outcome::Done, None, at(100)).is_none());
        assert_eq!(raised(&mut attention, &[(200, true)]), [0; 0]);
    }
}
