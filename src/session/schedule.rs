//! When to judge next: soon after a change, seldom under a flood, and not at all when nothing happens.

use crate::protocol::clock::{Time, earliest, ms};
use std::time::Duration;

/// Output that comes this close together is one burst.
const COALESCE: Duration = ms(2);
const FLOOD_SPACING: Duration = ms(50);
/// How long the screen is watched closely for a prompt after a mark, and for a quick turn after Enter.
pub const AFTER_MARK: Duration = ms(30);
pub const AFTER_SUBMIT: Duration = ms(500);
/// A frame that is not finished by then is judged as it stands.
const FRAME_LIMIT: Duration = ms(1000);
/// A change of terminal flags or of who reads wakes nobody, so these are probed for, ever more rarely.
const FIRST_PROBE: Duration = ms(4);
const LAST_PROBE: Duration = ms(60_000);

#[derive(Debug, Default)]
pub struct Schedule {
    pub due: Option<Time>,
    judged_at: Option<Time>,
    active_at: Time,
    alert_until: Time,
    frame_since: Option<Time>,
}

impl Schedule {
    /// Something happened. If it is `urgent`, the limit on how often to judge does not apply.
    pub fn stir(&mut self, now: Time, urgent: bool) {
        let urgent = urgent || now < self.alert_until;
        let allowed = self.judged_at.filter(|_| !urgent).map_or(now, |at| at + FLOOD_SPACING);
        let wanted = if self.frame_since.is_some() { now } else { now + COALESCE };
        self.active_at = now;
        self.due = earliest(self.due, Some(allowed.max(wanted)));
    }

    /// Lifts that limit for a while.
    pub fn watch_closely(&mut self, now: Time, span: Duration) {
        self.alert_until = now + span;
        self.stir(now, true);
    }

    /// We typed something, in the middle of a judgement.
    pub fn touch(&mut self, now: Time) {
        self.active_at = now;
    }

    pub fn at_once(&mut self, now: Time) {
        (self.active_at, self.due) = (now, Some(now));
    }

    /// Whether the screen may be judged now. If it is half drawn, the end of the frame will stir again.
    pub fn may_judge(&mut self, now: Time, mid_frame: bool) -> bool {
        self.frame_since = mid_frame.then(|| self.frame_since.unwrap_or(now));
        self.due = self.frame_since.map(|since| since + FRAME_LIMIT).filter(|&limit| now < limit);
        self.due.is_none()
    }

    pub fn judged(&mut self, now: Time, wake: Option<Time>, keep_probing: bool, hurry: bool) {
        let idle = now.saturating_sub(self.active_at);
        let pause = idle.max(if hurry { FIRST_PROBE } else { FLOOD_SPACING });
        self.judged_at = Some(now);
        self.due = earliest(wake, (keep_probing && idle < LAST_PROBE).then(|| now + pause));
    }
}
