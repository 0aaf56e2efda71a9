//! What a client can do to the queue. Each call gives its answer, and the effects of the change.

use super::{Effect, Session};
use crate::{
    deliver::QueueError,
    protocol::{
        clock::Time,
        queue::QueueOrder,
        wire::{Cancel, Held},
    },
};

impl Session {
    /// Lists the queue, or takes entries out of it and lists those.
    pub fn queue(&mut self, cancel: &Cancel, now: Time) -> (Vec<Held>, Vec<Effect>) {
        if *cancel == Cancel::Nothing {
            return (self.sends.listing(), Vec::new());
        }
        let withdrawn = self.sends.withdraw(cancel, self.verdict().status.state);
        (withdrawn, self.queue_changed(now))
    }

    pub fn manage_queue(&mut self, order: QueueOrder, now: Time) -> (Result<Vec<Held>, QueueError>, Vec<Effect>) {
        let listing = self.sends.manage(order, &self.detector.verdict().status).map(|()| self.sends.listing());
        (listing, self.queue_changed(now))
    }

    /// Gives a held text whole, and keeps it from going out.
    pub fn begin_edit(&mut self, send_id: &str, now: Time) -> (Result<String, QueueError>, Vec<Effect>) {
        (self.sends.begin_edit(send_id), self.queue_changed(now))
    }

    pub fn abandon_edit(&mut self, send_id: &str, now: Time) -> Vec<Effect> {
        self.sends.abandon_edit(send_id);
        self.queue_changed(now)
    }

    /// Text may be free to go out now, and an idle terminal would not look.
    fn queue_changed(&mut self, now: Time) -> Vec<Effect> {
        self.perform_actions(now);
        self.schedule.at_once(now);
        self.outbox.take()
    }
}
