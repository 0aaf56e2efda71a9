//! Waiting for a terminal to reach a state, or to print something.

use super::{
    link::{Link, Silence},
    stop::Stop,
};
use crate::{
    protocol::{
        state::{State, Status, Terminal},
        wire::{Outcome, Query, Reply},
    },
    registry::Registration,
};
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use std::{
    str::FromStr,
    time::{Duration, Instant},
};

/// A dialog that goes by itself within this time ends no wait.
const BLOCKED_FOR: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    Ready,
    State(State),
}

impl FromStr for Until {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        if word.eq_ignore_ascii_case("ready") {
            return Ok(Self::Ready);
        }
        word.parse().map(Self::State).map_err(|states| format!("use ready or a state; {states}"))
    }
}

/// A regular expression for output: `^` and `$` match at the ends of each line.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Match(pub Regex);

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
    pattern: Option<Match>,
}

impl Goal {
    /// With neither, the goal is to be ready.
    pub fn new(until: Vec<Until>, pattern: Option<Match>) -> Self {
        Self { until: if until.is_empty() && pattern.is_none() { vec![Until::Ready] } else { until }, pattern }
    }

    fn holds_in(&self, status: &Status) -> bool {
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

pub fn wait(entry: &Registration, goal: &Goal, deadline: Option<Instant>, stop: &Stop) -> Reached {
    let mut reached = Reached { terminal: entry.terminal.clone(), outcome: Outcome::Closed, line: None };
    let Ok(mut link) = Link::open(entry, &Query::Watch { output: goal.pattern.is_some() }) else { return reached };
    link.close_at(stop);
    let (mut blocked_at, mut fresh) = (None::<Instant>, false);
    reached.outcome = loop {
        // Even with no time to wait, the present state is looked at.
        let first_answer = (!fresh).then(|| Instant::now() + super::link::PATIENCE);
        let limit = deadline.map(|deadline| deadline.max(first_answer.unwrap_or(deadline)));
        match link.next(blocked_at.into_iter().chain(limit).min()) {
            Ok(Reply::State(terminal)) => (reached.terminal, fresh) = (*terminal, true),
            Ok(Reply::Output(text)) if reached.line.is_none() => {
                reached.line = goal
                    .pattern
                    .as_ref()
                    .and_then(|pattern| pattern.0.find(&text))
                    .map(|found| line_at(&text, found.start()));
            }
            Ok(_) => {}
            Err(Silence::Closed) => break Outcome::Closed,
            Err(Silence::TimedOut) => break if blocked_at.is_some() { Outcome::Blocked } else { Outcome::Timeout },
        }
        let status = &reached.terminal.status;
        if goal.holds_in(status) && goal.pattern.is_none() == reached.line.is_none() {
            break Outcome::Done;
        }
        blocked_at = (status.state == State::Blocked && !status.draft)
            .then(|| blocked_at.unwrap_or(Instant::now() + BLOCKED_FOR));
        if deadline.is_some_and(|deadline| Instant::now() > deadline + BLOCKED_FOR) {
            break Outcome::Timeout;
        }
    };
    reached
}

fn line_at(text: &str, at: usize) -> String {
    text[text[..at].rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or("").into()
}
