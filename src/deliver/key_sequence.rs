//! Pressing a sequence of keys, each at its time.

use super::{Action, View, ending::StopCause, timing::READY_AFTER_ENTER};
use crate::{
    detect::Keys,
    input::Stroke,
    protocol::{
        clock::{Clock, Time, ms},
        state::State,
        wire::KEY_INTERVAL_MS,
    },
};
use std::{collections::VecDeque, time::Duration};

#[derive(Default)]
pub struct KeySequence {
    keys: VecDeque<Stroke>,
    interval: Duration,
    next_at: Time,
    gate: KeyGate,
}

/// Later keys must not answer a question that earlier ones have raised.
#[derive(Clone, Copy, Default)]
enum KeyGate {
    #[default]
    Off,
    /// Keys go to this foreground group, unless it is blocked.
    Open { pid: i32 },
    /// One of the keys may have submitted something. The rest wait until the terminal is ready again.
    AwaitsReady { pid: i32, since: Time },
}

impl KeySequence {
    pub fn new(keys: Vec<Stroke>, interval: Duration, now: Time) -> Self {
        Self { keys: keys.into(), interval, next_at: now, gate: KeyGate::Off }
    }

    /// Keys that a profile names, at the usual pace.
    pub fn from_profile(keys: Keys, now: Time) -> Self {
        Self::new(keys.0, ms(KEY_INTERVAL_MS), now)
    }

    /// The gate holds for each key.
    pub fn gated(self, view: &View) -> Self {
        Self { gate: KeyGate::Open { pid: view.verdict.status.program_pid }, ..self }
    }

    pub fn is_done(&self) -> bool {
        self.keys.is_empty()
    }

    /// Presses those that are due. An error says why the rest may not follow.
    pub fn advance(&mut self, view: &View, clock: &mut Clock, actions: &mut Vec<Action>) -> Result<(), StopCause> {
        while clock.passed(self.next_at, Duration::ZERO)
            && self.may_press(view, clock)?
            && let Some(stroke) = self.keys.pop_front()
        {
            match stroke {
                Stroke::Pause(pause) => self.pause(pause, clock.now),
                key => self.press(&key, view, clock.now, actions),
            }
        }
        Ok(())
    }

    fn pause(&mut self, pause: Duration, now: Time) {
        self.next_at = now + pause;
        // A last pause is waited out too.
        if self.keys.is_empty() && !pause.is_zero() {
            self.keys.push_back(Stroke::Pause(Duration::ZERO));
        }
    }

    fn press(&mut self, key: &Stroke, view: &View, now: Time, actions: &mut Vec<Action>) {
        // A pause stands in place of the interval.
        self.next_at = if self.key_is_next() { now + self.interval } else { now };
        if let KeyGate::Open { pid } = self.gate
            && key.may_submit()
        {
            self.gate = KeyGate::AwaitsReady { pid, since: now };
        }
        actions.push(Action::Write(key.encode(view.screen.modes())));
    }

    fn key_is_next(&self) -> bool {
        !matches!(self.keys.front(), None | Some(Stroke::Pause(_)))
    }

    fn may_press(&mut self, view: &View, clock: &mut Clock) -> Result<bool, StopCause> {
        let status = &view.verdict.status;
        let stop = || Err(StopCause::NoLongerReady { state: status.reason.clone() });
        match self.gate {
            KeyGate::Off => Ok(true),
            _ if !self.key_is_next() => Ok(true),
            _ if status.state == State::Blocked => stop(),
            KeyGate::Open { pid } if pid == status.program_pid => Ok(true),
            KeyGate::Open { .. } => stop(),
            // A view from the moment of Enter does not show its effect yet.
            KeyGate::AwaitsReady { pid, since } if pid == status.program_pid && status.ready && since < clock.now => {
                self.gate = KeyGate::Open { pid };
                Ok(true)
            }
            KeyGate::AwaitsReady { since, .. } if clock.passed(since, READY_AFTER_ENTER) => stop(),
            KeyGate::AwaitsReady { .. } => Ok(false),
        }
    }
}
