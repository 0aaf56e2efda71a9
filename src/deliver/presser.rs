//! Pressing a sequence of keys, each at its time.

use super::{Action, View};
use crate::{
    input::Stroke,
    protocol::{
        clock::{Clock, Time, ms},
        state::State,
    },
};
use std::{collections::VecDeque, time::Duration};

/// How long gated keys wait for the terminal to be ready again after an Enter among them.
const READY_LIMIT: Duration = ms(2000);

#[derive(Default)]
pub struct Presser {
    keys: VecDeque<Stroke>,
    interval: Duration,
    next_at: Time,
    /// The foreground group that gated keys are for.
    gated_for: Option<i32>,
    /// When Enter was pressed, until the terminal has been ready since.
    entered_at: Option<Time>,
}

impl Presser {
    pub fn new(keys: Vec<Stroke>, interval: Duration, now: Time) -> Self {
        Self { keys: keys.into(), interval, next_at: now, gated_for: None, entered_at: None }
    }

    /// The gate holds for each key: later ones must not answer a question that earlier ones have raised.
    pub fn gated(self, view: &View) -> Self {
        Self { gated_for: Some(view.verdict.status.program_pid), ..self }
    }

    pub fn is_done(&self) -> bool {
        self.keys.is_empty()
    }

    /// Presses those that are due. An error says why the rest may not follow.
    pub fn advance(&mut self, view: &View, clock: &mut Clock, actions: &mut Vec<Action>) -> Result<(), String> {
        while clock.passed(self.next_at, Duration::ZERO)
            && self.may_press(view, clock)?
            && let Some(stroke) = self.keys.pop_front()
        {
            // A pause stands in place of the interval. A last pause is waited out too.
            self.next_at = clock.now
                + match (&stroke, self.keys.front()) {
                    (Stroke::Pause(pause), _) => *pause,
                    (_, Some(Stroke::Pause(_)) | None) => Duration::ZERO,
                    _ => self.interval,
                };
            match stroke {
                Stroke::Pause(pause) if self.keys.is_empty() && !pause.is_zero() => {
                    self.keys.push_back(Stroke::Pause(Duration::ZERO))
                }
                _ => {
                    self.entered_at = self.entered_at.or(stroke.may_submit().then_some(clock.now));
                    actions.push(Action::Write(stroke.encode(view.screen.modes())));
                }
            }
        }
        Ok(())
    }

    fn may_press(&mut self, view: &View, clock: &mut Clock) -> Result<bool, String> {
        let status = &view.verdict.status;
        let Some(pid) = self.gated_for.filter(|_| !matches!(self.keys.front(), None | Some(Stroke::Pause(_)))) else {
            return Ok(true);
        };
        let is_same = status.program_pid == pid;
        match self.entered_at {
            _ if status.state == State::Blocked => Err(status.reason.clone()),
            // The view is from before an Enter that was pressed just now.
            Some(at) if is_same && status.ready && at < clock.now => {
                self.entered_at = None;
                Ok(true)
            }
            Some(at) if !clock.passed(at, READY_LIMIT) => Ok(false),
            None if is_same => Ok(true),
            _ => Err(status.reason.clone()),
        }
    }
}
