//! What a wait is for, how long it may take, and how it ended.

use crate::protocol::{
    state::{NotAState, State, Status, Terminal},
    wire::Outcome,
};
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use std::{
    str::FromStr,
    time::{Duration, Instant},
};

/// How long to wait; `None` is for ever.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limit {
    pub timeout: Option<Duration>,
}

impl Limit {
    pub(super) fn deadline(self) -> Option<Instant> {
        self.timeout.and_then(|timeout| Instant::now().checked_add(timeout))
    }
}

/// How a sender waits for the command or turn that its text starts.
#[derive(Clone, Copy, Debug)]
pub struct TurnWait {
    pub limit: Limit,
    /// A dialog does not end the wait.
    pub through_dialogs: bool,
}

impl TurnWait {
    pub fn up_to_a_dialog(limit: Limit) -> Self {
        Self { limit, through_dialogs: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    Ready,
    State(State),
}

#[derive(Debug, thiserror::Error)]
#[error("use ready or a state; {0}")]
pub struct NotAGoal(NotAState);

impl FromStr for Until {
    type Err = NotAGoal;

    fn from_str(word: &str) -> Result<Self, NotAGoal> {
        if word.eq_ignore_ascii_case("ready") {
            return Ok(Self::Ready);
        }
        word.parse().map(Self::State).map_err(NotAGoal)
    }
}

/// A regular expression for output: `^` and `$` match at the ends of each line.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Match(Regex);

impl Match {
    pub(super) fn as_str(&self) -> &str {
        self.0.as_str()
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// The line in which the first match starts.
    pub(super) fn first_line(&self, text: &str) -> Option<String> {
        let at = self.0.find(text)?.start();
        let line_start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        Some(text[line_start..].lines().next().unwrap_or("").into())
    }
}

impl FromStr for Match {
    type Err = regex::Error;

    fn from_str(source: &str) -> Result<Self, regex::Error> {
        RegexBuilder::new(source).multi_line(true).build().map(Self)
    }
}

impl TryFrom<String> for Match {
    type Error = regex::Error;

    fn try_from(source: String) -> Result<Self, regex::Error> {
        source.parse()
    }
}

impl From<Match> for String {
    fn from(pattern: Match) -> Self {
        pattern.0.as_str().into()
    }
}

/// With both a state and a pattern, both must hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Goal {
    until: Vec<Until>,
    pub(super) pattern: Option<Match>,
}

impl Goal {
    /// With neither, the goal is to be ready.
    pub fn new(until: Vec<Until>, pattern: Option<Match>) -> Self {
        if until.is_empty() && pattern.is_none() { Self::ready() } else { Self { until, pattern } }
    }

    pub fn ready() -> Self {
        Self { until: vec![Until::Ready], pattern: None }
    }

    /// Whether the state is one that is waited for. The pattern is not looked at.
    pub(super) fn holds_in(&self, status: &Status) -> bool {
        let holds = |until: &Until| match until {
            Until::Ready => status.is_ready(),
            Until::State(state) => status.state == *state,
        };
        self.until.is_empty() || self.until.iter().any(holds)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reached {
    pub terminal: Terminal,
    pub outcome: Outcome,
    /// The line that matched.
    pub line: Option<String>,
}
