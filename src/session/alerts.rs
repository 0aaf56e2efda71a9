//! When a terminal should call for a person: once for each question, and once at the end of long work.

use crate::{
    config::{self, AlertEvent},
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

#[derive(Debug, Default)]
pub struct Alerts {
    /// `None` while alerts are off, so that they set no timer.
    settings: Option<config::Alerts>,
    blocked_since: Option<Time>,
    raised: bool,
}

impl Alerts {
    pub fn new(settings: &config::Alerts) -> Self {
        Self { settings: settings.are_on().then(|| settings.clone()), ..Self::default() }
    }

    /// Someone is at this terminal, and needs no call to the question that is on it.
    pub fn key(&mut self) {
        self.raised |= self.blocked_since.is_some();
    }

    pub fn follow(&mut self, blocked: bool, clock: &mut Clock) -> Option<Alert> {
        self.blocked_since = blocked.then(|| self.blocked_since.unwrap_or(clock.now));
        self.raised &= blocked;
        let (settings, since) = (self.wanting(AlertEvent::NeedsYou)?, self.blocked_since?);
        if self.raised || !clock.passed(since, settings.blocked_after) {
            return None;
        }
        self.raised = true;
        Some(Alert { event: AlertEvent::NeedsYou, after: clock.now - since, outcome: None, exit_code: None })
    }

    /// Work counts as long from the last key on: an hour in an editor ends with a key, and is no news.
    pub fn finished(
        &self,
        began: Time,
        last_key: Option<Time>,
        (outcome, exit_code): (Outcome, Option<i32>),
        now: Time,
    ) -> Option<Alert> {
        let is_long =
            now - began.max(last_key.unwrap_or_default()) >= self.wanting(AlertEvent::Finished)?.finished_after;
        is_long.then(|| Alert { event: AlertEvent::Finished, after: now - began, outcome: Some(outcome), exit_code })
    }

    fn wanting(&self, event: AlertEvent) -> Option<&config::Alerts> {
        self.settings.as_ref().filter(|settings| settings.events.contains(&event))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on() -> Alerts {
        Alerts::new(&config::Alerts { bell: true, ..config::Alerts::default() })
    }

    fn raised(alerts: &mut Alerts, steps: &[(u64, bool)]) -> Vec<u64> {
        let mut follow = |at, blocked| alerts.follow(blocked, &mut Clock::at(Time::from_secs(at)));
        steps.iter().filter(|step| follow(step.0, step.1).is_some()).map(|step| step.0).collect()
    }

    #[test]
    fn each_lasting_question_is_raised_once() {
        let steps =
            [(0, true), (1, false), (2, true), (4, true), (5, true), (60, true), (61, false), (62, true), (65, true)];
        assert_eq!(raised(&mut on(), &steps), [5, 65]);
        assert_eq!(raised(&mut Alerts::new(&config::Alerts::default()), &steps), [0; 0]);
    }

    #[test]
    fn nobody_is_called_to_where_they_are_typing() {
        let (mut alerts, at, done) = (on(), Time::from_secs, (Outcome::Done, None));
        assert!(alerts.finished(at(0), None, done, at(29)).is_none());
        assert_eq!(alerts.finished(at(0), None, done, at(100)).unwrap().after, at(100));
        raised(&mut alerts, &[(98, true)]);
        alerts.key();
        assert!(alerts.finished(at(0), Some(at(99)), done, at(100)).is_none());
        assert_eq!(raised(&mut alerts, &[(200, true)]), [0; 0]);
    }
}
