//! The `[resume]` table of a profile: how to find an agent's conversation, and how to start the agent on it.

use crate::config::Pattern;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ResumeRules {
    /// The profile's name if it is empty.
    command: Vec<String>,
    /// With `{id}`. Empty if the agent cannot be started on a chosen conversation.
    pub args: Vec<String>,
    pub flags: Vec<String>,
    pub options: Vec<String>,
    pub lists: Vec<String>,
    pub dropped: Vec<String>,
    pub files: Vec<String>,
    pub owner: Vec<String>,
    pub owner_field: String,
    pub leaves: Vec<String>,
    pub messages: Option<MessageRules>,
}

impl ResumeRules {
    /// The program, and any words that it always needs.
    pub fn command(&self, profile: &str) -> Vec<String> {
        if self.command.is_empty() { vec![profile.into()] } else { self.command.clone() }
    }

    /// Whether this input may take the agent to another conversation. Its menu completes the start of a command.
    pub fn may_leave(&self, input: &str) -> bool {
        input.split_whitespace().next().is_some_and(|word| self.leaves.iter().any(|command| command.starts_with(word)))
    }
}

/// Where an agent stores each message as a JSON object. Fields are named by JSON pointers.
#[derive(Clone, Debug, Deserialize)]
pub struct MessageRules {
    pub glob: Vec<String>,
    /// How the text of such an object starts.
    pub start: String,
    pub text: Vec<String>,
    pub strip: Option<Pattern>,
    pub time: String,
    pub id: Option<String>,
    /// These two point into the first object of the file.
    pub file_id: Option<String>,
    pub file_cwd: Option<String>,
    /// A prompt may be stored only with its reply.
    #[serde(default)]
    pub late: bool,
}
