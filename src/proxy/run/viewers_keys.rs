//! Keys from attached viewers. While the program's backlog is full they wait, and the interrupt key overtakes them.

use super::Proxy;
use crate::protocol::clock::{Time, ms};
use std::time::Duration;

/// A viewer with too many keys waiting is not read, so its interrupt key cannot be seen. That lasts at most this long
/// after the program took its last byte.
const PATIENCE: Duration = ms(10_000);

/// A time in which a viewer is not read, and the program takes no input.
pub struct Stall {
    since: Time,
    /// The relay's backlog, which has not changed since.
    backlog: usize,
}

impl Stall {
    pub fn due(&self) -> Time {
        self.since + PATIENCE
    }
}

impl Proxy {
    pub(super) fn pass_viewers_keys(&mut self) {
        let keys = self.take_passable_keys();
        if !keys.is_empty() {
            if self.driver.is_recording() {
                self.judge();
            }
            self.deliver_keys(&keys);
        }
        self.follow_stall();
    }

    fn take_passable_keys(&mut self) -> Vec<u8> {
        let viewers = &mut self.driver.clients;
        if self.relay.has_room() {
            return viewers.take_viewers_keys();
        }
        match self.relay.discarding_key() {
            Some(interrupt) => viewers.take_viewers_keys_from(interrupt),
            None => Vec::new(),
        }
    }

    fn follow_stall(&mut self) {
        if !self.driver.clients.has_unread_viewer() {
            self.stall = None;
            return;
        }
        let now = self.started.elapsed();
        let backlog = self.relay.backlog_to_shell();
        match &self.stall {
            Some(stall) if stall.backlog == backlog && now < stall.due() => return,
            // To a program that reads it as a plain key, the interrupt key has to wait like any other.
            Some(stall) if stall.backlog == backlog => {
                if let Some(interrupt) = self.relay.discarding_key() {
                    self.driver.clients.drop_viewers_keys_until(interrupt);
                }
            }
            _ => {}
        }
        self.stall = Some(Stall { since: now, backlog });
    }
}
