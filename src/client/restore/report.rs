//! What came back of a terminal, what did not, and why.

use super::plan::{self, Plan};
use crate::protocol::{saved::SavedTerminal, state::Terminal};
use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RestoreResult {
    Restored,
    /// The terminal is back, and something of it is not.
    Partial,
    /// It is open already, and nothing was done.
    Open,
    Failed,
    #[strum(serialize = "would restore")]
    WouldRestore,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Remark {
    #[error("it is open already")]
    OpenAlready,
    #[error("its conversation is open already, in {0}")]
    ConversationOpen(String),
    #[error("its name was {0}, which is taken")]
    NameTaken(String),
    #[error("{0} was running, and is not run again")]
    NotRunAgain(String),
    #[error("it had stored no conversation yet")]
    ConversationEmpty,
    #[error("it waits for an answer")]
    Blocked,

    #[error("its folder {0} has gone; bring that back and restore again, or use --forget")]
    FolderGone(String),
    #[error("{0}")]
    NotOpened(String),
    #[error("{0} is not started, since its profile has no [resume]")]
    NoRules(String),
    #[error("{0} cannot be started on a chosen conversation")]
    CannotResume(String),
    #[error("nothing proved which conversation was its own; choose that in the agent")]
    ConversationUnknown,
    #[error("its conversation {0} was not found")]
    ConversationGone(String),
    #[error("started without {0}")]
    LeftOut(String),
    #[error("{program} did not start: {cause}")]
    NotStarted { program: String, cause: String },
    #[error("{program} is not up yet: {cause}")]
    StillStarting { program: String, cause: String },
    #[error("{0} held text(s) were private, or the log was off, and were not stored")]
    Withheld(usize),
    #[error("held text did not come back, and stays with the closed terminal: {0}")]
    TextRefused(String),
    #[error("it is still listed as closed: {0}")]
    NotRetired(String),
}

impl Remark {
    fn is_loss(&self) -> bool {
        use Remark::*;
        !matches!(self, OpenAlready | ConversationOpen(_) | NameTaken(_) | NotRunAgain(_) | ConversationEmpty | Blocked)
    }
}

impl Serialize for Remark {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// One element of `nexus restore --json`.
#[derive(Clone, Debug, Serialize)]
pub struct RestoreReport {
    /// That of the open terminal.
    pub id: Option<String>,
    pub closed_id: Option<String>,
    pub name: String,
    pub result: RestoreResult,
    pub cwd: String,
    /// The agent that was started.
    pub program: Option<String>,
    /// The one that it was started on.
    pub conversation: Option<String>,
    pub command: Option<String>,
    /// How many held texts came back.
    pub queued: usize,
    pub notes: Vec<Remark>,
}

impl RestoreReport {
    pub(super) fn without_terminal(saved: &SavedTerminal, result: RestoreResult, remark: Remark) -> Self {
        Self {
            id: None,
            closed_id: Some(saved.id.clone()),
            name: saved.name.clone(),
            result,
            cwd: plan::folder_of(saved).into(),
            program: None,
            conversation: None,
            command: None,
            queued: 0,
            notes: vec![remark],
        }
    }

    pub(super) fn open(terminal: &Terminal) -> Self {
        let saved =
            SavedTerminal { name: terminal.name.clone(), cwd: terminal.cwd.clone(), ..SavedTerminal::default() };
        let report = Self::without_terminal(&saved, RestoreResult::Open, Remark::OpenAlready);
        Self { id: Some(terminal.id.clone()), closed_id: None, ..report }
    }

    pub(super) fn planned(saved: &SavedTerminal, plan: &Plan) -> Self {
        let start = plan.start.as_ref();
        Self {
            id: None,
            closed_id: Some(saved.id.clone()),
            name: plan.name.clone().unwrap_or_else(|| saved.name.clone()),
            result: RestoreResult::WouldRestore,
            cwd: plan.cwd.clone(),
            program: start.map(|start| start.program.clone()),
            conversation: start.and_then(|start| start.conversation.clone()),
            command: start.map(|start| start.line.clone()),
            queued: saved.held.len(),
            notes: plan.remarks.clone(),
        }
    }

    /// Gives its result to the report of a terminal that has been opened.
    pub(super) fn concluded(self, terminal: &Terminal) -> Self {
        let has_loss = self.notes.iter().any(Remark::is_loss);
        let result = if has_loss { RestoreResult::Partial } else { RestoreResult::Restored };
        Self { id: Some(terminal.id.clone()), name: terminal.name.clone(), result, ..self }
    }
}
