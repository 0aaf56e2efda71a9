//! Time as a value, so that pure code can wait without reading a clock.

use std::time::Duration;

/// A moment, counted from the start of the session.
pub type Time = Duration;

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// The present, and the earliest later moment at which a question put to it would get another answer.
#[derive(Debug)]
pub struct Clock {
    pub now: Time,
    pub wake: Option<Time>,
}

impl Clock {
    pub fn at(now: Time) -> Self {
        Self { now, wake: None }
    }

    /// Whether `span` has passed since `start`. If not, asks to be woken when it has.
    pub fn passed(&mut self, start: Time, span: Duration) -> bool {
        let due = start.saturating_add(span);
        if due > self.now {
            self.wake_at(due);
        }
        due <= self.now
    }

    pub fn wake_at(&mut self, time: Time) {
        self.wake = earliest(self.wake, Some(time));
    }
}

pub fn earliest(a: Option<Time>, b: Option<Time>) -> Option<Time> {
    a.into_iter().chain(b).min()
}
