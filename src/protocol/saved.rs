//! What is kept on disk of a terminal, so that it can be restored. `docs/restore.md` describes the file.

use super::wire::Request;
use serde::{Deserialize, Serialize};

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedTerminal {
    pub version: u32,
    pub id: String,
    pub name: String,
    pub host: String,
    pub cwd: String,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub muted: bool,
    /// It was to outlive its window.
    #[serde(default)]
    pub keep: bool,
    /// `None` if a program ran in place of a shell.
    pub shell: Option<String>,
    /// The name of what had the foreground, unless that was the shell.
    pub program: Option<String>,
    pub agent: Option<SavedAgent>,
    #[serde(default)]
    pub held: Vec<Request>,
    /// How many more texts were held, and may not be stored.
    #[serde(default)]
    pub withheld: usize,
    /// `None` while it is open, and if its proxy had no time to write this.
    pub end: Option<SavedEnd>,
    /// A later terminal of its name has been restored, so only its id selects it.
    #[serde(default)]
    pub superseded: bool,
}

impl SavedTerminal {
    /// Whether it has anything that a new terminal would lack.
    pub fn is_worth_keeping(&self) -> bool {
        self.agent.is_some() || !self.held.is_empty() || self.withheld > 0 || is_given_name(&self.name)
    }
}

/// A terminal that nobody has named has a number.
pub fn is_given_name(name: &str) -> bool {
    !name.bytes().all(|byte| byte.is_ascii_digit())
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedAgent {
    pub profile: String,
    /// The folder that it was started in.
    pub cwd: String,
    /// The path that it was started by, if it was not found by its name.
    pub path: Option<String>,
    /// It was typed by its name and got just the typed arguments, so an alias of that name may apply again.
    pub as_typed: bool,
    /// Those that its profile lists, with their values.
    pub options: Vec<String>,
    /// The names of its other options, and of the variables that were set for it.
    pub left_out: Vec<String>,
    pub conversation: Option<Conversation>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    pub id: String,
    /// Globs, of which one matches while the agent has the conversation on disk. Empty if that cannot be told.
    pub files: Vec<String>,
    /// One of them has been seen to match. Many agents write nothing before the first prompt.
    pub was_stored: bool,
}

/// Whether this can be an agent's id for a conversation. It must not pass for an option, or for a path.
pub fn is_conversation_id(word: &str) -> bool {
    word.len() <= 128
        && word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedEnd {
    pub cause: CloseCause,
    pub time: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum CloseCause {
    /// By a signal, a crash or a power cut.
    #[strum(to_string = "died")]
    Died,
    #[strum(to_string = "lost its window")]
    LostWindow,
    #[strum(to_string = "exited")]
    Exited,
    /// By a command of nexus. Also what a cause from a later version counts as.
    #[serde(other)]
    #[strum(to_string = "closed on purpose")]
    Closed,
}

impl CloseCause {
    pub fn is_accident(self) -> bool {
        matches!(self, Self::Died | Self::LostWindow)
    }
}
