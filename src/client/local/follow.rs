//! What a proxy knows of a send that it has taken: now, or up to the end of the command or turn that it starts.

use super::link::{self, Link, LinkError, Silence};
use crate::{
    client::report::WaitNotice,
    protocol::{
        state::Dialog,
        wire::{Cancel, Delivery, Held, Outcome, Query, Receipt, Reply, TurnReport},
    },
    registry::Registration,
};
use std::time::{Duration, Instant};

/// A proxy tells a follower only that its own turn has become blocked. A dialog that follows another at once, or that
/// keeps the text held, is looked for this often.
const DIALOG_LOOK: Duration = Duration::from_secs(1);

/// What a proxy knows of a send at this moment.
pub struct SendSnapshot {
    pub receipt: Receipt,
    /// `None` if it has started nothing.
    pub turn: Option<TurnReport>,
}

pub fn peek(entry: &Registration, send_id: &str) -> Result<SendSnapshot, LinkError> {
    let mut link = link::connect(entry, &Query::Peek { send_id: send_id.into() })?;
    let receipt = match link.expect(entry)? {
        Reply::Receipt(receipt) => receipt,
        _ => {
            Receipt { result: Delivery::Queued, state: entry.terminal.status.state, reason: "it is being typed".into() }
        }
    };
    let turn = match link.expect(entry) {
        Ok(Reply::Turn(turn)) => Some(turn),
        _ => None,
    };
    Ok(SendSnapshot { receipt, turn })
}

/// A send's row in the queue, if its text is still held.
pub fn held(entry: &Registration, send_id: &str) -> Option<Held> {
    let Ok(Reply::Queue(listing)) = link::ask(entry, &Query::Queue { cancel: Cancel::Nothing }) else { return None };
    listing.into_iter().find(|held| held.send_id == send_id && held.dropped.is_none())
}

/// Follows one send through the queue, and to its turn's end.
pub struct Follower<'a> {
    pub entry: &'a Registration,
    pub send_id: &'a str,
    pub deadline: Option<Instant>,
    pub through_dialogs: bool,
    /// The latest receipt.
    pub receipt: &'a mut Receipt,
    pub notify: &'a mut dyn FnMut(WaitNotice),
}

impl Follower<'_> {
    /// `early_turn` came before the receipt. The result has no outcome if the text was never submitted; the receipt
    /// then says why.
    pub fn await_turn(mut self, link: &mut Link, early_turn: Option<TurnReport>) -> TurnReport {
        let mut early_reply = early_turn.map(Reply::Turn);
        let mut pause = self.tell_of_pause(None);
        let mut dialog = None;
        loop {
            let next_look = self.next_look_for_dialog();
            match early_reply.take().map_or_else(|| link.next(next_look.or(self.deadline)), Ok) {
                Ok(Reply::Turn(turn)) => {
                    // A quick command's end can overtake the receipt of text that was held.
                    if self.receipt.result == Delivery::Queued {
                        self.receipt.result = Delivery::Submitted;
                        self.receipt.reason = "taken from the queue".into();
                    }
                    if self.ends_the_wait(&turn) {
                        return turn;
                    }
                    dialog = self.tell_of_dialog(dialog);
                }
                Ok(Reply::Receipt(later)) => {
                    *self.receipt = later;
                    if !self.receipt.result.succeeded() {
                        return TurnReport::default();
                    }
                    pause = self.tell_of_pause(pause);
                }
                Ok(_) => {}
                Err(Silence::Closed) => {
                    return TurnReport { outcome: Some(Outcome::Closed), truncated: true, ..TurnReport::default() };
                }
                Err(Silence::TimedOut) if next_look.is_some() => dialog = self.tell_of_dialog(dialog),
                Err(Silence::TimedOut) => return self.turn_at_deadline(),
            }
        }
    }

    /// `None` if there is no cause to look, or the deadline comes first.
    fn next_look_for_dialog(&self) -> Option<Instant> {
        let at = Instant::now() + DIALOG_LOOK;
        (self.through_dialogs && self.deadline.is_none_or(|deadline| at < deadline)).then_some(at)
    }

    fn ends_the_wait(&self, turn: &TurnReport) -> bool {
        match turn.outcome {
            Some(Outcome::Blocked) => !self.through_dialogs,
            outcome => outcome.is_some(),
        }
    }

    fn turn_at_deadline(&self) -> TurnReport {
        let so_far = peek(self.entry, self.send_id).ok().and_then(|known| known.turn).unwrap_or_default();
        if self.ends_the_wait(&so_far) {
            return so_far;
        }
        TurnReport { outcome: Some(Outcome::Timeout), truncated: true, ..so_far }
    }

    /// Returns the cause of the text's pause, and tells of it if it is not the `known` one. A receipt has the cause only
    /// among words for people, so it is taken from the listing.
    fn tell_of_pause(&mut self, known: Option<String>) -> Option<String> {
        if self.receipt.result != Delivery::Queued {
            return None;
        }
        let pause = held(self.entry, self.send_id).and_then(|held| held.paused);
        if pause != known {
            let send_id = self.send_id.into();
            (self.notify)(match pause.clone() {
                Some(cause) => WaitNotice::Paused { send_id, cause },
                None => WaitNotice::Resumed { send_id },
            });
        }
        pause
    }

    /// Returns the dialog that is open, and tells of it if it is not the `known` one. Its text decides that, since each
    /// key changes its id.
    fn tell_of_dialog(&mut self, known: Option<Dialog>) -> Option<Dialog> {
        let Ok(Reply::State(terminal)) = link::ask(self.entry, &Query::Watch { output: false }) else { return known };
        let dialog = terminal.status.dialog?;
        if known.is_none_or(|known| known.text != dialog.text) {
            (self.notify)(WaitNotice::Dialog(dialog.clone()));
        }
        Some(dialog)
    }
}
