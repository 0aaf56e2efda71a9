//! The effects of one step, and the two that are made only on request: a recording and the diagnostic log.

use super::{Alert, LogNews, cast::OutputEvents};
use crate::protocol::{
    clock::Time,
    state::Status,
    wire::{Receipt, TurnReport},
};

#[derive(Debug, PartialEq)]
pub enum Effect {
    /// Write this to the program.
    Write(Vec<u8>),
    /// Do not write the rest of a paste that was cut short.
    DropBacklog,
    Receipt {
        send_id: String,
        receipt: Receipt,
    },
    /// What a send started has ended, or is blocked.
    Turn {
        send_id: String,
        turn: TurnReport,
    },
    /// A line of a recording.
    Cast(String),
    Alert(Alert),
    Log(Box<LogNews>),
    /// A line for `NEXUS_LOG`. It holds no text that was typed, sent or shown.
    Trace(String),
}

#[derive(Default)]
pub struct Outbox {
    effects: Vec<Effect>,
    recording: Option<OutputEvents>,
    /// While tracing, the last state that was traced.
    traced_state: Option<String>,
}

impl Outbox {
    pub fn push(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn take(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn set_recording(&mut self, on: bool) {
        if on != self.is_recording() {
            self.recording = on.then(OutputEvents::default);
        }
    }

    pub fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    pub fn record(&mut self, line: impl FnOnce() -> String) {
        if self.is_recording() {
            self.push(Effect::Cast(line()));
        }
    }

    pub fn record_output(&mut self, bytes: &[u8], now: Time) {
        if let Some(recording) = &mut self.recording {
            self.effects.push(Effect::Cast(recording.event(now, bytes)));
        }
    }

    pub fn start_tracing(&mut self) {
        self.traced_state = Some(String::new());
    }

    pub fn trace(&mut self, line: impl FnOnce() -> String) {
        if self.traced_state.is_some() {
            self.push(Effect::Trace(line()));
        }
    }

    pub fn trace_state(&mut self, status: &Status) {
        let Some(traced) = &mut self.traced_state else { return };
        let Status { kind, state, ready, draft, reason, .. } = status;
        let line = format!("state {} {state} ready={ready} draft={draft} ({reason})", kind.name());
        if line != *traced {
            traced.clone_from(&line);
            self.effects.push(Effect::Trace(line));
        }
    }
}
