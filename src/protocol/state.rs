//! What a terminal publishes about itself.

use serde::{Deserialize, Serialize};
use std::{
    fmt,
    str::FromStr,
    time::{Duration, SystemTime},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Idle,
    Waiting,
    #[default]
    Running,
    Thinking,
    Blocked,
    /// Published by a newer proxy. Never ready.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Light {
    Green,
    Yellow,
    Red,
}

impl Light {
    pub const ALL: [Self; 3] = [Self::Green, Self::Yellow, Self::Red];
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Thinking => "thinking",
            Self::Blocked => "blocked",
            Self::Unknown => "unknown",
        }
    }

    pub fn light(self) -> Light {
        match self {
            Self::Idle | Self::Waiting => Light::Green,
            Self::Blocked => Light::Red,
            _ => Light::Yellow,
        }
    }

    pub fn at_input(self) -> bool {
        matches!(self, Self::Idle | Self::Waiting)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for State {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match word.to_ascii_lowercase().as_str() {
            "idle" => Ok(Self::Idle),
            "waiting" | "cli_waiting" => Ok(Self::Waiting),
            "running" | "running_program" => Ok(Self::Running),
            "thinking" | "cli_thinking" => Ok(Self::Thinking),
            "blocked" => Ok(Self::Blocked),
            _ => Err("the states are idle, waiting, running, thinking and blocked".into()),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Shell,
    Agent,
    Repl,
    Remote,
    #[serde(other)]
    Program,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Shell, Self::Agent, Self::Repl, Self::Remote, Self::Program];

    pub fn name(self) -> &'static str {
        match self {
            Self::Shell => "shell",
            Self::Agent => "agent",
            Self::Repl => "repl",
            Self::Remote => "remote",
            Self::Program => "program",
        }
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(word));
        found.ok_or_else(|| "the kinds are shell, agent, repl, remote and program".into())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialog {
    pub id: String,
    pub text: String,
}

/// What the detector concluded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub state: State,
    pub kind: Kind,
    pub program: String,
    /// The foreground process group.
    pub program_pid: i32,
    pub ready: bool,
    pub draft: bool,
    pub reason: String,
    pub dialog: Option<Dialog>,
    pub hooked: bool,
    /// An agent has just left this shell, and nobody has used the shell since.
    pub agent_exited: bool,
}

impl Status {
    /// `ready`, for a client that may be older than the proxy.
    pub fn is_ready(&self) -> bool {
        self.ready && self.state.at_input()
    }

    /// One word for people: the state, or `draft`.
    pub fn word(&self) -> &'static str {
        if self.draft && self.state.at_input() { "draft" } else { self.state.name() }
    }
}

/// The object in `state.json` and in `nexus ls --json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Terminal {
    pub version: u32,
    pub id: String,
    pub name: String,
    pub tags: Vec<String>,
    pub host: String,
    pub pid: i32,
    pub shell_pid: i32,
    pub shell: String,
    pub tty: String,
    pub tmux_pane: Option<String>,
    /// The socket of the tmux server that has that pane.
    pub tmux_socket: Option<String>,
    pub parent: Option<String>,
    #[serde(flatten)]
    pub status: Status,
    pub muted: bool,
    pub since: String,
    pub cwd: String,
    pub command: Option<String>,
    pub last_exit: Option<i32>,
    pub queued: usize,
    pub unseen: bool,
    pub windowless: bool,
    /// The id of the task that runs in it.
    pub task: Option<String>,
    /// Its first process is stopped, as by `nexus pause`.
    pub paused: bool,
    /// The MCP server that opened it for its client.
    pub owner: Option<String>,
}

/// What a terminal wants of a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Answer,
    ReadReply,
    ReadOutput,
    Nothing,
}

/// How many characters of an id select a terminal.
pub const SHORT_ID: usize = 8;

impl AsRef<Self> for Terminal {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl Terminal {
    /// Why only its name or id selects it for a send, if that is so.
    pub fn kept_from_broadcasts(&self) -> Option<&'static str> {
        [(self.muted, "muted"), (self.task.is_some(), "task"), (self.owner.is_some(), "MCP client's")]
            .into_iter()
            .find(|why| why.0)
            .map(|why| why.1)
    }

    /// What else a list should say of it.
    pub fn notes(&self) -> impl Iterator<Item = String> + use<> {
        let notes = [
            self.status.draft.then(|| "draft".into()),
            self.paused.then(|| "paused".into()),
            self.kept_from_broadcasts().map(Into::into),
            (self.queued > 0).then(|| format!("{} queued", self.queued)),
            self.unseen.then(|| "unseen".into()),
            (self.windowless && self.task.is_none() && self.owner.is_none()).then(|| "no window".into()),
            self.status.agent_exited.then(|| "agent exited".into()),
            (!self.tags.is_empty()).then(|| format!("@{}", self.tags.join(" @"))),
        ];
        notes.into_iter().flatten()
    }

    /// How long it has been in its state.
    pub fn age(&self, now: SystemTime) -> Duration {
        humantime::parse_rfc3339(&self.since).ok().and_then(|since| now.duration_since(since).ok()).unwrap_or_default()
    }

    /// Sorts first those that need a person: questions, then results that nobody has seen, each the oldest first.
    pub fn urgency(&self) -> (Need, &str) {
        match self.status.state {
            State::Blocked => (Need::Answer, &self.since),
            _ if self.unseen && self.status.kind != Kind::Shell => (Need::ReadReply, &self.since),
            _ if self.unseen => (Need::ReadOutput, &self.since),
            _ => (Need::Nothing, ""),
        }
    }

    pub fn short_id(&self) -> &str {
        self.id.get(..SHORT_ID).unwrap_or(&self.id)
    }
}

/// Checks a terminal's name or tag. Both must be usable in `--to`, where `,`, `@` and glob characters have a meaning.
pub fn check_label(label: &str) -> Result<String, String> {
    let fits = |c: char| c.is_alphanumeric() || "-_.:/+".contains(c) || !(c.is_ascii() || c.is_control());
    if label.is_empty() || label.chars().count() > 64 || label.starts_with('-') || !label.chars().all(fits) {
        return Err("use 1 to 64 letters, digits or -_.:/+, with no space and no leading dash".into());
    }
    if is_task_id(label) {
        return Err("that is how tasks' ids look; choose another".into());
    }
    Ok(label.into())
}

pub const TASK_PREFIX: &str = "t-";

pub fn is_task_id(word: &str) -> bool {
    word.strip_prefix(TASK_PREFIX)
        .is_some_and(|rest| rest.len() == SHORT_ID && rest.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Checks the columns and rows of a windowless terminal.
pub fn check_size(size: (u16, u16)) -> Result<(u16, u16), String> {
    let fits = [size.0, size.1].iter().all(|side| (2..=1000).contains(side));
    fits.then_some(size).ok_or_else(|| "a terminal has 2 to 1000 columns and rows".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_from_a_newer_proxy_is_not_ready() {
        let json = r#"{"version": 2, "state": "dreaming", "kind": "robot", "ready": true, "new_field": 1}"#;
        let terminal: Terminal = serde_json::from_str(json).unwrap();
        assert_eq!(terminal.status.state, State::Unknown);
        assert!(!terminal.status.is_ready());
    }

    #[test]
    fn long_state_names_are_accepted() {
        assert_eq!("CLI_WAITING".parse(), Ok(State::Waiting));
        assert_eq!("RUNNING_PROGRAM".parse(), Ok(State::Running));
        assert!("asleep".parse::<State>().is_err());
    }
}
