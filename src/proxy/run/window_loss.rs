//! A window that goes, or stops taking output, as that of a lost ssh connection does long before it hangs up.

use super::{End, HUNG_UP, Proxy};
use crate::{
    protocol::clock::{Time, ms},
    proxy::relay::Window,
    screen::Mirror,
    sys::{signals, tty},
};
use nix::sys::signal::Signal;
use std::time::Duration;

/// How long a window may hold up a terminal that is kept, or that someone is attached to.
const PATIENCE: Duration = ms(3000);

#[derive(Default)]
pub enum WindowPace {
    #[default]
    KeepsUp,
    /// It has taken no output since then, when it had taken this much.
    Stuck { since: Time, taken: u64 },
    /// The program goes on without it, until it has taken what was written to it.
    LeftBehind(Mirror),
}

impl WindowPace {
    pub fn due(&self) -> Option<Time> {
        match self {
            Self::Stuck { since, .. } => Some(*since + PATIENCE),
            _ => None,
        }
    }
}

impl Proxy {
    /// Returns how the terminal ends, if it is over without its first process having ended.
    pub(super) fn check_window(&mut self) -> Option<End> {
        if self.relay.window.as_ref().is_some_and(Window::has_hung_up) {
            return self.hang_up();
        }
        if self.supervisor.is_none() && (self.driver.asked_to_close || self.driver.has_served()) {
            self.driver.was_told_to_end = true;
            return Some(HUNG_UP);
        }
        self.follow_window_pace();
        None
    }

    /// A terminal ends with its window, unless it is kept.
    pub(super) fn hang_up(&mut self) -> Option<End> {
        if self.driver.may_hold_unseen_agent() {
            self.judge();
        }
        if !self.driver.is_kept() {
            return Some(HUNG_UP);
        }
        // The window may belong to another job by now, and giving it its flags back must not stop us.
        let restore = signals::ignore(Signal::SIGTTOU);
        self.guarded(|driver, relay, now| driver.leave_window(relay, now));
        self.relay.window = None;
        tty::let_go();
        restore();

        self.window_pace = WindowPace::KeepsUp;
        self.driver.clients.window_left();
        self.follow_viewers_size();
        let last_input = self.window_typist.leave();
        self.deliver_keys(last_input);
        None
    }

    fn follow_window_pace(&mut self) {
        let Some(window) = &self.relay.window else { return };
        let Some(taken) = window.stopped_at() else { return self.take_window_along() };
        let now = self.started.elapsed();
        match self.window_pace {
            WindowPace::LeftBehind(_) => {}
            _ if !self.driver.is_kept() && !self.driver.clients.has_viewers() => self.window_pace = WindowPace::KeepsUp,
            WindowPace::Stuck { since, taken: before } if before == taken => {
                if now >= since + PATIENCE {
                    self.leave_window_behind();
                }
            }
            _ => self.window_pace = WindowPace::Stuck { since: now, taken },
        }
    }

    fn leave_window_behind(&mut self) {
        self.guarded(|driver, relay, now| driver.set_window_present(false, relay, now));
        let mirror = self.driver.screen_at_rest().map(Mirror::left_behind);
        self.window_pace = WindowPace::LeftBehind(mirror.unwrap_or_default());
        if let Some(window) = &mut self.relay.window {
            window.set_skipping(true);
        }
    }

    /// The window has taken all. One that was left behind waits for the output to be at rest, which it is after a judgement.
    fn take_window_along(&mut self) {
        let WindowPace::LeftBehind(mut mirror) = std::mem::take(&mut self.window_pace) else { return };
        let mut picture = self.driver.only_relays().then(String::new);
        self.guarded(|driver, _, _| {
            if let Some(screen) = driver.screen_at_rest() {
                picture = Some(mirror.catch_up(screen));
            }
        });
        match (picture, &mut self.relay.window) {
            (Some(picture), Some(window)) => {
                window.set_skipping(false);
                window.write(picture.as_bytes());
                self.guarded(|driver, relay, now| driver.set_window_present(true, relay, now));
            }
            _ => self.window_pace = WindowPace::LeftBehind(mirror),
        }
    }
}
