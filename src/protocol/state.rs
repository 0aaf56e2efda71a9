//! What a terminal publishes about itself.

pub use super::dialog::Dialog;

use super::log::LastTurn;
use serde::{Deserialize, Serialize};
use std::{
    str::FromStr,
    time::{Duration, SystemTime},
};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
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

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
pub enum Light {
    Green,
    Yellow,
    Red,
}

impl State {
    pub fn name(self) -> &'static str {
        self.into()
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

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the states are idle, waiting, running, thinking and blocked")]
pub struct NotAState;

impl FromStr for State {
    type Err = NotAState;

    fn from_str(word: &str) -> Result<Self, NotAState> {
        match word.to_ascii_lowercase().as_str() {
            "cli_waiting" => Ok(Self::Waiting),
            "cli_thinking" => Ok(Self::Thinking),
            "running_program" => Ok(Self::Running),
            name => {
                let mut known = Self::VARIANTS.iter().copied().filter(|&state| state != Self::Unknown);
                known.find(|state| state.name() == name).ok_or(NotAState)
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, parse_err_ty = NotAKind, parse_err_fn = not_a_kind)]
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
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the kinds are shell, agent, repl, remote and program")]
pub struct NotAKind;

fn not_a_kind(_word: &str) -> NotAKind {
    NotAKind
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
    pub rules: Option<RuleSource>,
    /// The agent shows an input box that its profile has never matched.
    pub rules_outdated: bool,
}

/// Where the rules come from by which a program is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RuleSource {
    Builtin,
    User,
    #[default]
    Inferred,
    /// A later version has another source.
    #[serde(other)]
    Unknown,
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
    /// See [`super::REVISION`].
    pub revision: u32,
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
    pub last_turn: Option<Box<LastTurn>>,
    /// The agent's own id for the conversation that it is in.
    pub conversation: Option<String>,
    pub queued: usize,
    /// Why held text does not go out, if any is paused.
    pub queue_paused: Option<String>,
    /// How many held texts were dropped, and are still listed.
    pub dropped: usize,
    pub unseen: bool,
    pub windowless: bool,
    /// It lives on when its window goes.
    pub keep: bool,
    /// The id of the terminal that `nexus attach` shows in it.
    pub attached_to: Option<String>,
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
    /// To resume its paused queue, or withdraw the text.
    Resume,
    ReadReply,
    ReadOutput,
    /// It stays until someone clears it, so it must not stand before a new result.
    ReadDropped,
    Nothing,
}

/// Sorts first the terminals that need a person: by their need, and then the oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Urgency<'a> {
    pub need: Need,
    /// Empty if it needs nothing.
    pub since: &'a str,
}

/// Why a terminal is left out of broadcasts, globs and tags.
#[derive(Clone, Copy, Debug, PartialEq, Display)]
pub enum Exemption {
    #[strum(to_string = "muted")]
    Muted,
    #[strum(to_string = "task")]
    Task,
    #[strum(to_string = "MCP client's")]
    OwnedByMcpClient,
}

/// Something that a list says of a terminal beside its state.
#[derive(Clone, Debug, PartialEq, Display)]
pub enum ListNote {
    #[strum(to_string = "draft")]
    Draft,
    #[strum(to_string = "paused")]
    Paused,
    #[strum(to_string = "{0}")]
    Exempt(Exemption),
    /// With the cause.
    #[strum(to_string = "queue paused ({0})")]
    QueuePaused(String),
    #[strum(to_string = "{0} dropped")]
    Dropped(usize),
    #[strum(to_string = "{0} queued")]
    Queued(usize),
    #[strum(to_string = "unseen")]
    Unseen,
    #[strum(to_string = "kept")]
    Kept,
    #[strum(to_string = "attached to another")]
    ShowsAnother,
    #[strum(to_string = "no window")]
    NoWindow,
    #[strum(to_string = "agent exited")]
    AgentExited,
    /// All of its tags, each with its `@`.
    #[strum(to_string = "{0}")]
    Tags(String),
}

/// How many characters of an id select a terminal.
pub const SHORT_ID: usize = 8;

impl AsRef<Self> for Terminal {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl Terminal {
    /// Its name, unless that is only the number that every terminal starts with.
    pub fn given_name(&self) -> Option<&str> {
        let is_number = self.name.bytes().all(|byte| byte.is_ascii_digit());
        if is_number { None } else { Some(&self.name) }
    }

    /// Why only its name or id selects it for a send, if that is so.
    pub fn kept_from_broadcasts(&self) -> Option<Exemption> {
        if self.muted {
            Some(Exemption::Muted)
        } else if self.task.is_some() {
            Some(Exemption::Task)
        } else if self.owner.is_some() {
            Some(Exemption::OwnedByMcpClient)
        } else {
            None
        }
    }

    /// What else a list should say of it.
    pub fn notes(&self) -> Vec<ListNote> {
        let notes = [
            self.status.draft.then_some(ListNote::Draft),
            self.paused.then_some(ListNote::Paused),
            self.kept_from_broadcasts().map(ListNote::Exempt),
            (self.queued > 0).then_some(ListNote::Queued(self.queued)),
            self.unseen.then_some(ListNote::Unseen),
            self.keep.then_some(ListNote::Kept),
            self.attached_to.is_some().then_some(ListNote::ShowsAnother),
            (self.windowless && self.task.is_none() && self.owner.is_none()).then_some(ListNote::NoWindow),
            self.status.agent_exited.then_some(ListNote::AgentExited),
            (!self.tags.is_empty()).then(|| ListNote::Tags(format!("@{}", self.tags.join(" @")))),
        ];
        // Those that call for a person come first, since a narrow list cuts the rest off.
        self.queue_notes().chain(notes.into_iter().flatten()).collect()
    }

    /// The notes about held text that will not go out by itself.
    pub fn queue_notes(&self) -> impl Iterator<Item = ListNote> {
        let dropped = (self.dropped > 0).then_some(ListNote::Dropped(self.dropped));
        self.queue_paused.clone().map(ListNote::QueuePaused).into_iter().chain(dropped)
    }

    /// Whether its proxy knows `AfterSuccess`, and takes orders for its queue.
    pub fn can_pause_queue(&self) -> bool {
        self.revision >= 1
    }

    /// Whether it takes up a change to the config, or to the profile of a running program.
    pub fn reloads_settings(&self) -> bool {
        self.revision >= 2
    }

    pub fn writes_log(&self) -> bool {
        self.revision >= 3
    }

    /// Whether its proxy knows `Keep`, `View` and `Showing`.
    pub fn can_be_kept(&self) -> bool {
        self.revision >= 4
    }

    pub fn takes_restored_text(&self) -> bool {
        self.revision >= 4
    }

    /// Whether its proxy knows `End`.
    pub fn ends_on_request(&self) -> bool {
        self.revision >= 5
    }

    /// Whether its proxy knows `Choose` and `AfterDenial`.
    pub fn takes_any_answer(&self) -> bool {
        self.revision >= 5
    }

    /// What closing it now would cut off, as far as its published state shows.
    pub fn unfinished_work(&self) -> Option<String> {
        if !self.status.is_ready() {
            Some(self.status.reason.clone())
        } else if self.queued > 0 {
            Some("it holds text that has not gone out".into())
        } else {
            None
        }
    }

    /// How long it has been in its state.
    pub fn age(&self, now: SystemTime) -> Duration {
        let Ok(since) = humantime::parse_rfc3339(&self.since) else { return Duration::ZERO };
        now.duration_since(since).unwrap_or_default()
    }

    pub fn need(&self) -> Need {
        if self.status.state == State::Blocked {
            Need::Answer
        } else if self.queue_paused.is_some() {
            Need::Resume
        } else if self.unseen && self.status.kind == Kind::Shell {
            Need::ReadOutput
        } else if self.unseen {
            Need::ReadReply
        } else if self.dropped > 0 {
            Need::ReadDropped
        } else {
            Need::Nothing
        }
    }

    pub fn urgency(&self) -> Urgency<'_> {
        let need = self.need();
        Urgency { need, since: if need == Need::Nothing { "" } else { &self.since } }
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
pub fn check_size((cols, rows): (u16, u16)) -> Result<(u16, u16), String> {
    let allowed = 2..=1000;
    if !allowed.contains(&cols) || !allowed.contains(&rows) {
        return Err("a terminal has 2 to 1000 columns and rows".into());
    }
    Ok((cols, rows))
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
        assert!("unknown".parse::<State>().is_err());
    }
}
