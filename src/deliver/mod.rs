//! The gate, the record of each send, and the delivery that types it. Pure.

mod ending;
pub mod gate;
mod hold;
mod job;
mod key_sequence;
mod ledger;
mod quit_guard;
mod record;
mod sends;
pub mod text;
mod timing;

pub use ending::StopCause;
pub use hold::PauseCause;
pub use quit_guard::QuitGuard;
pub use record::{DroppedText, Errand, Typist};
pub use sends::{QueueError, Sends};

use crate::{
    detect::{MarkTally, Verdict, turn::TurnId},
    hooks::Quirk,
    protocol::{
        clock::Time,
        probe::Probe,
        state::{Kind, State},
        wire::{Receipt, TurnReport},
    },
    screen::Screen,
};

/// The terminal, freshly judged.
pub struct View<'a> {
    pub verdict: &'a Verdict,
    pub screen: &'a Screen,
    pub probe: &'a Probe,
    pub marks: &'a MarkTally,
    /// Bytes are still waiting to be written to the program.
    pub backlog: bool,
    /// The user is in the middle of a paste or an escape sequence.
    pub mid_input: bool,
    /// What the user's terminal last said of its focus.
    pub focused: Option<bool>,
    pub output_at: Time,
    pub quit_guard: QuitGuard,
    /// The turn that text submitted now would belong to.
    pub turn: TurnId,
}

impl View<'_> {
    /// Whether the program has read all that was written to it.
    fn all_read(&self) -> bool {
        !self.backlog && !self.probe.unread
    }

    /// Whether a shell is at a prompt for which its hooks have announced this.
    fn shell_has(&self, quirk: Quirk) -> bool {
        let status = &self.verdict.status;
        (status.kind, status.state) == (Kind::Shell, State::Idle) && status.hooked && self.marks.quirks.contains(&quirk)
    }
}

#[derive(Debug, PartialEq)]
pub enum Action {
    /// Write this to the program.
    Write(Vec<u8>),
    /// The next write is the Enter that submits this text.
    Submitting(String),
    Receipt {
        send_id: String,
        receipt: Receipt,
    },
    /// The turn that a send started has ended, or is blocked.
    Report {
        send_id: String,
        report: TurnReport,
    },
    /// A line for the diagnostic log.
    Trace(String),
}
