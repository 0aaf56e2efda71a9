//! When to judge next: soon after a change, seldom under a flood, and not at all when nothing happens.

use crate::protocol::clock::{Time, earliest, ms};
use std::time::Duration;

/// A judgement follows output after this long, so that a burst of writes is judged once.
const COALESCE: Duration = ms(2);
/// Judgements are at least this far apart, so that a flood costs little.
const FLOOD_SPACING: Duration = ms(50);
/// That spacing is lifted for this long after a shell's mark, since its prompt follows at once.
pub const AFTER_MARK: Duration = ms(30);
/// It is lifted for this long after Enter in an agent, since a quick turn could pass between two judgements.
pub const AFTER_SUBMIT: Duration = ms(500);
/// A synchronised frame that is not finished by then is judged as it stands.
const FRAME_LIMIT: Duration = ms(1000);
/// The first pause between hurried probes. Each later pause is as long as the terminal has been idle.
const HURRIED_PROBE: Duration = ms(4);
/// After this much idling there are no more probes, so that an idle terminal never wakes.
const LAST_PROBE: Duration = ms(60_000);

/// How eagerly to probe while nothing happens. A change of terminal flags, or of who reads, wakes nobody.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    Asleep,
    Watchful,
    /// Someone is waiting for the answer.
    Hurried,
}

#[derive(Debug, Default)]
pub struct Schedule {
    pub due: Option<Time>,
    judged_at: Option<Time>,
    active_at: Time,
    watch_closely_until: Time,
    /// Since when a frame has been half drawn.
    frame_since: Option<Time>,
}

impl Schedule {
    /// Something happened. If it is `urgent`, the spacing between judgements does not apply.
    pub fn stir(&mut self, now: Time, urgent: bool) {
        let allowed = match self.judged_at {
            Some(at) if !urgent && now >= self.watch_closely_until => at + FLOOD_SPACING,
            _ => now,
        };
        let wanted = if self.frame_since.is_some() { now } else { now + COALESCE };
        self.active_at = now;
        self.due = earliest(self.due, Some(allowed.max(wanted)));
    }

    /// Lifts that spacing for a while.
    pub fn watch_closely(&mut self, now: Time, span: Duration) {
        self.watch_closely_until = now + span;
        self.stir(now, true);
    }

    /// We typed something, in the middle of a judgement.
    pub fn touch(&mut self, now: Time) {
        self.active_at = now;
    }

    pub fn at_once(&mut self, now: Time) {
        self.active_at = now;
        self.due = Some(now);
    }

    /// Whether the screen may be judged now. If it is half drawn, the end of the frame will stir again.
    pub fn may_judge(&mut self, now: Time, mid_frame: bool) -> bool {
        self.frame_since = if mid_frame { self.frame_since.or(Some(now)) } else { None };
        self.due = self.frame_since.map(|since| since + FRAME_LIMIT).filter(|&limit| now < limit);
        self.due.is_none()
    }

    /// `wake` is when a rule's answer will change.
    pub fn judged(&mut self, now: Time, wake: Option<Time>, pace: Pace) {
        let idle = now.saturating_sub(self.active_at);
        let next_probe = match pace {
            _ if idle >= LAST_PROBE => None,
            Pace::Asleep => None,
            Pace::Watchful => Some(now + idle.max(FLOOD_SPACING)),
            Pace::Hurried => Some(now + idle.max(HURRIED_PROBE)),
        };
        self.judged_at = Some(now);
        self.due = earliest(wake, next_probe);
    }
}
