//! Checks a session's effects against our promises, knowing nothing of how the session works inside.

use crate::{
    detect::Verdict,
    protocol::{
        state::Kind,
        wire::{Delivery, Held, OnBusy, Outcome, Receipt},
    },
    session::Effect,
};

/// How many dropped texts a terminal promises to list.
const MAX_LISTED: usize = 100;

/// What has been seen of one send. Its id is its place in the list.
#[derive(Default)]
pub struct WatchedSend {
    on_busy: OnBusy,
    /// The foreground group when its text was written.
    typed_for: Option<i32>,
    pub was_held: bool,
    /// Its sender was last told that it is paused.
    told_paused: bool,
    /// The queue was paused while it was held, and has not been resumed.
    ordered_paused: bool,
    pub was_paused: bool,
    withdrawn: bool,
    pub result: Option<Delivery>,
    pub outcome: Option<Outcome>,
}

#[derive(Default)]
pub struct Referee {
    pub sends: Vec<WatchedSend>,
    /// What the latest judgement said. The verdict itself stops being ready as soon as we type.
    was_ready: bool,
    listed_as_held: Vec<usize>,
}

/// Nothing else that is typed has these brackets.
pub fn text_of(send: usize) -> String {
    format!("<{send}>")
}

impl Referee {
    /// Returns the new send's number.
    pub fn expect_send(&mut self, on_busy: OnBusy) -> usize {
        self.sends.push(WatchedSend { on_busy, ..WatchedSend::default() });
        self.sends.len() - 1
    }

    /// Call this and the next two just before the session gets that order.
    pub fn pause_held(&mut self) {
        for &number in &self.listed_as_held {
            self.sends[number].ordered_paused = true;
        }
    }

    pub fn resume(&mut self) {
        for send in &mut self.sends {
            send.ordered_paused = false;
        }
    }

    pub fn withdraw(&mut self, is_chosen: impl Fn(usize) -> bool) {
        for (number, send) in self.sends.iter_mut().enumerate() {
            send.withdrawn |= is_chosen(number) && (send.result.is_some() || self.listed_as_held.contains(&number));
        }
    }

    /// Held text that did not go out must be there with its cause, unless someone has taken it out.
    pub fn see_listing(&mut self, listing: &[Held]) {
        let number_of = |row: &Held| row.send_id.parse::<usize>().unwrap();
        self.listed_as_held = listing.iter().filter(|row| row.dropped.is_none()).map(number_of).collect();
        let dropped: Vec<_> = listing.iter().filter(|row| row.dropped.is_some()).map(number_of).collect();
        for (number, send) in self.sends.iter().enumerate() {
            let is_lost = send.was_held && !send.withdrawn && send.result.is_some_and(|result| !result.succeeded());
            assert!(!is_lost || dropped.contains(&number) || dropped.len() >= MAX_LISTED, "held text has vanished");
        }
    }

    pub fn see(&mut self, effect: &Effect, verdict: &Verdict) {
        match effect {
            Effect::Trace(line) if line.starts_with("state ") => self.was_ready = line.contains(" ready=true "),
            Effect::Write(bytes) => self.see_write(&String::from_utf8_lossy(bytes), verdict),
            Effect::Receipt { send_id, receipt } => self.send(send_id).see_receipt(receipt),
            Effect::Turn { send_id, turn } if turn.outcome != Some(Outcome::Blocked) => {
                let send = self.send(send_id);
                assert!(send.typed_for.is_some(), "a turn is reported for text that was never typed");
                assert!(send.outcome.is_none(), "a send's turn ends twice");
                send.outcome = turn.outcome;
            }
            _ => {}
        }
    }

    fn send(&mut self, send_id: &str) -> &mut WatchedSend {
        &mut self.sends[send_id.parse::<usize>().unwrap()]
    }

    fn see_write(&mut self, written: &str, verdict: &Verdict) {
        if let Some(number) = (0..self.sends.len()).find(|&number| written.contains(&text_of(number))) {
            assert!(self.being_typed().is_none(), "two sends are typed at once");
            let send = &mut self.sends[number];
            assert!(send.typed_for.is_none() && send.result.is_none(), "text is typed twice, or after its result");
            assert!(self.was_ready || send.on_busy == OnBusy::Force, "text is typed where it is not ready");
            assert!(!send.told_paused && !send.ordered_paused, "text is typed while it is paused");
            send.typed_for = Some(verdict.status.program_pid);
        }
        if written.contains('\r') {
            let send = self.being_typed().expect("Enter is pressed with no text that has passed the gate");
            assert_eq!(send.typed_for, Some(verdict.status.program_pid), "Enter is pressed in another program");
            if verdict.status.kind == Kind::Agent && send.on_busy != OnBusy::Force {
                let has_text = verdict.input.as_ref().is_some_and(|input| !input.trim().is_empty());
                assert!(has_text, "Enter is pressed in an agent that shows no text in its box");
            }
        }
    }

    fn being_typed(&self) -> Option<&WatchedSend> {
        self.sends.iter().find(|send| send.typed_for.is_some() && send.result.is_none())
    }

    /// The terminal has closed.
    pub fn see_end(&self) {
        for send in &self.sends {
            assert!(send.result.is_some(), "a send has no result");
            assert!(send.result != Some(Delivery::Submitted) || send.outcome.is_some(), "a turn never ends");
        }
    }
}

impl WatchedSend {
    fn see_receipt(&mut self, receipt: &Receipt) {
        let result = receipt.result;
        assert!(!receipt.reason.as_str().is_empty(), "a result has no cause");
        assert!(self.result.is_none(), "a send ends twice");
        let says_typed = matches!(result, Delivery::Submitted | Delivery::Typed | Delivery::Unconfirmed);
        assert_eq!(says_typed, self.typed_for.is_some(), "{result:?} is untrue");
        if result == Delivery::Queued {
            self.told_paused = receipt.reason.as_str().starts_with("paused");
            self.was_paused |= self.told_paused;
            self.was_held = true;
        } else {
            self.result = Some(result);
        }
    }
}
