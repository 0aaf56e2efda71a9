//! Checks a session's effects against our promises, knowing nothing of how the session works inside.

use crate::{
    detect::Verdict,
    protocol::{
        state::Kind,
        wire::{Delivery, OnBusy, Outcome},
    },
    session::Effect,
};

/// What has been seen of one send. Its id is its place in the list.
pub struct WatchedSend {
    on_busy: OnBusy,
    /// The foreground group when its text was written.
    typed_for: Option<i32>,
    pub was_held: bool,
    pub result: Option<Delivery>,
    pub outcome: Option<Outcome>,
}

#[derive(Default)]
pub struct Referee {
    pub sends: Vec<WatchedSend>,
    /// What the latest judgement said. The verdict itself stops being ready as soon as we type.
    was_ready: bool,
}

/// Nothing else that is typed has these brackets.
pub fn text_of(send: usize) -> String {
    format!("<{send}>")
}

impl Referee {
    /// Returns the new send's number.
    pub fn expect_send(&mut self, on_busy: OnBusy) -> usize {
        self.sends.push(WatchedSend { on_busy, typed_for: None, was_held: false, result: None, outcome: None });
        self.sends.len() - 1
    }

    pub fn see(&mut self, effect: &Effect, verdict: &Verdict) {
        match effect {
            Effect::Trace(line) if line.starts_with("state ") => self.was_ready = line.contains(" ready=true "),
            Effect::Write(bytes) => self.see_write(&String::from_utf8_lossy(bytes), verdict),
            Effect::Receipt { send_id, receipt } => self.send(send_id).see_result(receipt.result),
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
    fn see_result(&mut self, result: Delivery) {
        assert!(self.result.is_none(), "a send ends twice");
        let says_typed = matches!(result, Delivery::Submitted | Delivery::Typed | Delivery::Unconfirmed);
        assert_eq!(says_typed, self.typed_for.is_some(), "{result:?} is untrue");
        if result == Delivery::Queued {
            assert!(!self.was_held, "a send is queued twice");
            self.was_held = true;
        } else {
            self.result = Some(result);
        }
    }
}
