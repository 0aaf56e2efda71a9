//! What became of a send, as every front end is told.

use crate::protocol::{
    state::{Dialog, Terminal},
    wire::{Delivery, Outcome, Reason, Receipt, TurnReport},
};
use serde::{Deserialize, Serialize};

/// One element of `nexus-send --json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SendReport {
    pub id: String,
    pub name: String,
    pub host: String,
    /// `None` if no request was made.
    pub send_id: Option<String>,
    #[serde(flatten)]
    pub receipt: Receipt,
    /// `None` unless the sender asked to wait.
    #[serde(flatten)]
    pub waited: Option<WaitResult>,
}

/// How the command or turn that a send started has ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WaitResult {
    /// `None` if the send started nothing.
    pub outcome: Option<Outcome>,
    pub output: String,
    pub truncated: bool,
    pub exit_code: Option<i32>,
}

/// Something that holds a wait up, or has ceased to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitNotice {
    Paused { send_id: String, cause: String },
    Resumed { send_id: String },
    Dialog(Dialog),
}

/// What a sender hears before its send has ended.
pub enum SendUpdate<'a> {
    Report(&'a SendReport),
    Notice(&'a WaitNotice),
}

impl From<TurnReport> for WaitResult {
    fn from(TurnReport { outcome, output, truncated, exit_code, .. }: TurnReport) -> Self {
        Self { outcome, output, truncated, exit_code }
    }
}

impl SendReport {
    pub fn new(terminal: &Terminal, result: Delivery, reason: impl Into<Reason>) -> Self {
        Self {
            id: terminal.id.clone(),
            name: terminal.name.clone(),
            host: terminal.host.clone(),
            send_id: None,
            receipt: Receipt { result, state: terminal.status.state, reason: reason.into() },
            waited: None,
        }
    }

    /// Whether it is certain that nothing was typed, and that nothing will be.
    pub fn typed_nothing(&self) -> bool {
        matches!(self.receipt.result, Delivery::Skipped | Delivery::Failed)
    }
}
