//! An entry whose turn is under way, and what it comes to at the end.

use super::{Scene, WITHHELD};
use crate::{
    detect::turn::{EndCause, TurnEnd, TurnId},
    protocol::{
        clock::{Clock, Time, ms},
        log::{BY_USER, Entry, EntryKind, EntryOutcome, LoggedDialog},
        wire::TurnReport,
    },
};
use std::time::Duration;

/// A command is noted as under way only after this long. Most have ended by then, and each has been marked.
const LASTING_COMMAND: Duration = ms(100);

#[derive(Clone, Copy, PartialEq)]
pub enum Keeping {
    Whole,
    /// A command that the user has typed. It is stored only on request, and never with its output.
    TextOnly,
    Nothing,
}

pub struct OpenEntry {
    pub turn: TurnId,
    pub entry: Entry,
    pub began: Time,
    pub keeping: Keeping,
    /// Its dialogs when the log was last told that it is under way.
    pub noted: Option<Vec<LoggedDialog>>,
    pub output_is_private: bool,
    pub has_end_mark: bool,
    pub is_unconfirmed: bool,
    /// The agent was seen away from its input.
    pub has_worked: bool,
    /// The user went on typing in the box. Their Enter may only have broken a line or chosen a completion.
    pub was_edited_on: bool,
}

impl OpenEntry {
    pub fn is_worth_noting(&self, clock: &mut Clock) -> bool {
        match self.entry.kind {
            EntryKind::Turn => self.has_worked || !self.is_typed_prompt(),
            _ => clock.passed(self.began, LASTING_COMMAND),
        }
    }

    fn is_typed_prompt(&self) -> bool {
        self.entry.kind == EntryKind::Turn && self.entry.by.as_deref() == Some(BY_USER)
    }

    pub fn conclude(&mut self, end: &TurnEnd, report: Option<&TurnReport>, at: Scene) {
        let entry = &mut self.entry;
        entry.seconds = seconds(at.now - self.began);
        entry.outcome = end.outcome.into();
        entry.exit_code = end.exit_code;
        // The first screen of an agent is not the output of the command that started it.
        let has_started_agent = end.cause == EndCause::ProgramStarted && at.verdict.agent().is_some();
        if let Some(report) = report.filter(|_| !has_started_agent) {
            entry.output = Some(report.output.clone());
            entry.truncated |= report.truncated;
        } else if self.keeping == Keeping::Whole && self.output_is_private {
            entry.truncated = true;
            entry.reason.get_or_insert(WITHHELD.into());
        }
        if self.is_unconfirmed && !self.has_result() {
            self.entry.outcome = EntryOutcome::Unconfirmed;
        }
    }

    fn has_result(&self) -> bool {
        let entry = &self.entry;
        entry.exit_code.is_some()
            || !entry.dialogs.is_empty()
            || entry.output.as_ref().is_some_and(|text| !text.is_empty())
    }

    /// Whether the user's Enter has left the prompt in the box.
    pub fn was_never_submitted(&self, end: &TurnEnd) -> bool {
        let stayed = !self.has_worked && (self.was_edited_on || end.cause != EndCause::BackAtInput);
        let has_failed = self.entry.outcome == EntryOutcome::Error;
        self.is_typed_prompt() && stayed && !has_failed && !self.has_result()
    }
}

pub fn seconds(length: Duration) -> f64 {
    length.as_millis() as f64 / 1000.0
}
