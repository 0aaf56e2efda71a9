//! An entry of the log, as it is stored and as `nexus log --json` prints it.

use super::{
    text::{cut_middle, printable, shorten},
    wire::{Outcome, TurnReport},
};
use serde::{Deserialize, Serialize};
use std::time::{Duration, SystemTime};
use strum::Display;

/// The version of an entry. A new field or a new value does not change it.
pub const ENTRY_VERSION: u32 = 1;
/// The `by` of what a person has typed in the terminal itself.
pub const BY_USER: &str = "user";

/// Longer texts lose their middle.
const MAX_TEXT: usize = 64 << 10;
const MAX_OUTPUT: usize = 256 << 10;
/// How many columns of a text stand for it in a list.
const LINE_COLUMNS: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Display, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EntryKind {
    #[default]
    Turn,
    Command,
    Dropped,
    Close,
    #[serde(other)]
    #[value(skip)]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Display, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum EntryOutcome {
    Done,
    Error,
    Interrupted,
    Closed,
    // Enter was pressed, and nothing showed that the program took the text.
    Unconfirmed,
    // Its proxy died before it ended.
    #[value(alias = "cut-off")]
    CutOff,
    Running,
    #[default]
    #[serde(other)]
    #[value(skip)]
    Unknown,
}

impl From<Outcome> for EntryOutcome {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Done => Self::Done,
            Outcome::Error => Self::Error,
            Outcome::Interrupted => Self::Interrupted,
            Outcome::Closed => Self::Closed,
            Outcome::Blocked | Outcome::Timeout => Self::Running,
        }
    }
}

impl EntryOutcome {
    /// What a wait for it would have ended with.
    fn of_wait(self) -> Option<Outcome> {
        match self {
            Self::Done => Some(Outcome::Done),
            Self::Error | Self::Unknown => Some(Outcome::Error),
            Self::Interrupted => Some(Outcome::Interrupted),
            Self::Closed | Self::CutOff => Some(Outcome::Closed),
            Self::Unconfirmed | Self::Running => None,
        }
    }

    /// For people.
    pub fn words(self, exit_code: Option<i32>) -> String {
        match (self, exit_code) {
            (Self::Error, Some(code)) => format!("exit {code}"),
            (Self::CutOff, _) => "cut off".into(),
            _ => self.to_string(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DialogAnswer {
    Approve,
    Deny,
    /// Neither yes nor no, or not known to be.
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LoggedDialog {
    pub text: String,
    /// `None` if nobody was seen to answer.
    pub answer: Option<DialogAnswer>,
    pub by: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub version: u32,
    /// The `send_id`, if it was sent.
    pub id: String,
    #[serde(rename = "type")]
    pub kind: EntryKind,
    /// When it began.
    pub time: String,
    pub seconds: f64,
    /// The terminal's id.
    pub terminal: String,
    pub name: String,
    pub host: String,
    pub program: String,
    pub cwd: String,
    /// `None` for a closing, and for work that an agent took up by itself.
    pub by: Option<String>,
    pub text: Option<String>,
    pub outcome: EntryOutcome,
    pub exit_code: Option<i32>,
    pub output: Option<String>,
    pub truncated: bool,
    pub dialogs: Vec<LoggedDialog>,
    /// What a person should know beyond that.
    pub reason: Option<String>,
    pub tags: Vec<String>,
}

impl Entry {
    pub fn began(&self) -> Option<SystemTime> {
        humantime::parse_rfc3339(&self.time).ok()
    }

    pub fn length(&self) -> Duration {
        Duration::try_from_secs_f64(self.seconds).unwrap_or_default()
    }

    pub fn ended(&self) -> Option<SystemTime> {
        self.began()?.checked_add(self.length())
    }

    /// What a wait for it would have given.
    pub fn report(&self) -> TurnReport {
        TurnReport {
            outcome: self.outcome.of_wait(),
            output: self.output.clone().unwrap_or_default(),
            truncated: self.truncated,
            exit_code: self.exit_code,
            source: None,
        }
    }

    /// All that `--grep` searches.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let own = [&self.text, &self.output, &self.reason].into_iter().flatten();
        own.chain(self.dialogs.iter().map(|dialog| &dialog.text)).map(String::as_str)
    }

    pub fn cut_to_size(&mut self) {
        for (text, limit) in [(&mut self.text, MAX_TEXT), (&mut self.output, MAX_OUTPUT)] {
            self.truncated |= text.as_mut().is_some_and(|text| cut_middle(text, limit));
        }
    }
}

/// The published object's `last_turn`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastTurn {
    pub id: String,
    pub text: Option<String>,
    pub output: Option<String>,
    pub outcome: EntryOutcome,
    pub exit_code: Option<i32>,
    pub ended: String,
}

impl LastTurn {
    pub fn of(entry: &Entry) -> Self {
        Self {
            id: entry.id.clone(),
            text: entry.text.as_deref().and_then(first_line),
            output: entry.output.as_deref().and_then(first_line),
            outcome: entry.outcome,
            exit_code: entry.exit_code,
            ended: entry.ended().map(timestamp).unwrap_or_default(),
        }
    }

    /// How it ended, with the start of a finished reply, or else with what was asked.
    pub fn summary(&self) -> String {
        let is_reply = self.exit_code.is_none() && matches!(self.outcome, EntryOutcome::Done | EntryOutcome::Error);
        let words = self.outcome.words(self.exit_code);
        match self.output.as_ref().filter(|_| is_reply).or(self.text.as_ref()) {
            Some(line) => format!("{words}: {line}"),
            None => words,
        }
    }
}

pub fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_millis(time).to_string()
}

/// The first line that holds anything, safe to print.
pub fn first_line(text: &str) -> Option<String> {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty())?;
    // No character takes more bytes than this for each of its columns, marks aside.
    let start = &line[..line.floor_char_boundary(4 * (LINE_COLUMNS + 1))];
    Some(shorten(&printable(start), LINE_COLUMNS))
}
