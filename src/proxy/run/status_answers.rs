//! Keeps answers to the status query in their place: ours before the window's input, and none on a shell's line.

use super::Proxy;
use crate::protocol::clock::ms;
use std::{mem, time::Duration};

/// A terminal that ends within this time of a query stays for the rest of it, or until the answer has come.
const ROUND_TRIP: Duration = ms(500);

impl Proxy {
    /// Call this with the window's input, before any of it is passed on.
    pub(super) fn sift(&mut self, keys: &mut Vec<u8>) {
        let mut answer_comes_first = false;
        self.guarded(|driver, _, now| answer_comes_first = driver.sift_keys(keys, now));
        if answer_comes_first {
            self.guarded(|driver, relay, now| driver.probe(&relay.pty, now));
            self.catch_up_on_output();
            self.guarded(|driver, relay, now| driver.answer_status_query(relay, now));
        }
    }

    /// Passes on input that looked like the start of an answer, if the rest is overdue.
    pub(super) fn release_sifted_keys(&mut self) {
        if self.driver.sifted_keys_due().is_some_and(|due| due <= self.started.elapsed()) {
            self.keys.clear();
            self.pass_keys();
        }
    }

    /// An answer that came after our end would land on the line of the shell that started us.
    pub(super) fn outwait_status_answer(&mut self) {
        let mut keys = mem::take(&mut self.keys);
        while let Some(asked_at) = self.driver.status_unanswered_since()
            && let Some(left) = (asked_at + ROUND_TRIP).checked_sub(self.started.elapsed())
            && self.relay.window.as_ref().is_some_and(|window| window.wait_for_keys(left))
        {
            self.relay.read_keys(&mut keys);
            self.guarded(|driver, _, now| _ = driver.sift_keys(&mut keys, now));
            // Someone has begun to type, and the rest of that is not ours to take.
            if !keys.is_empty() {
                break;
            }
        }
    }
}
