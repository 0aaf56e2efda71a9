//! The log of any machine: searching it, following it and clearing it.

pub use super::local::log::{Health, health};
pub use crate::log::{Cleared, Skipped};

use super::{
    call::{Answer, Call},
    goal::Match,
    machine::Machine,
    stop::Stop,
};
use crate::protocol::log::{Entry, EntryKind, EntryOutcome};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Each part that is set must hold.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LogQuery {
    /// Names, globs, tags or ids, of open or closed terminals.
    pub targets: Vec<String>,
    /// An age and no time, since the clocks of two machines may differ.
    pub since: Option<Duration>,
    pub kinds: Vec<EntryKind>,
    pub outcomes: Vec<EntryOutcome>,
    pub grep: Option<Match>,
    pub id: Option<String>,
    /// Only the last so many.
    pub limit: Option<usize>,
    /// Go on with each entry that ends, until the stop.
    pub follow: bool,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogUpdate {
    /// The oldest comes first.
    Entry(Box<Entry>),
    /// Something that the log lacks, and why.
    Gap(String),
    /// All that there is for now has been told of.
    UpToDate,
}

#[derive(Default)]
pub struct LogExcerpt {
    pub entries: Vec<Entry>,
    pub gaps: Vec<String>,
}

impl Entry {
    /// Whether its id is a `send_id`.
    pub fn is_of_a_send(&self) -> bool {
        super::local::send::terminal_of(&self.id).is_some()
    }
}

impl Machine {
    /// Another machine's entries carry the name by which the user reaches it.
    pub fn read_log(&self, query: &LogQuery, stop: &Stop, mut tell: impl FnMut(LogUpdate)) -> Result<()> {
        let mut query = query.clone();
        query.targets = self.own_targets(&query.targets);
        self.call(Call::Log(query), stop, &mut |answer| {
            let Answer::Log(mut update) = answer else { return };
            if let (LogUpdate::Entry(entry), Some(host)) = (&mut update, self.host()) {
                entry.host = host.into();
            }
            tell(update);
        })
    }

    /// For a query with a limit.
    pub fn log_excerpt(&self, query: &LogQuery) -> Result<LogExcerpt> {
        let mut excerpt = LogExcerpt::default();
        self.read_log(query, &Stop::default(), |update| match update {
            LogUpdate::Entry(entry) => excerpt.entries.push(*entry),
            LogUpdate::Gap(gap) => excerpt.gaps.push(gap),
            LogUpdate::UpToDate => {}
        })?;
        Ok(excerpt)
    }

    pub fn last_entry(&self, query: LogQuery) -> Result<Option<Entry>> {
        Ok(self.log_excerpt(&LogQuery { limit: Some(1), ..query })?.entries.pop())
    }

    /// Removes the entries of these terminals, or with none, all.
    pub fn clear_log(&self, targets: &[String]) -> Result<Cleared> {
        let mut cleared = None;
        self.call(Call::ClearLog { targets: self.own_targets(targets) }, &Stop::default(), &mut |answer| {
            if let Answer::Cleared(answer) = answer {
                cleared = Some(answer);
            }
        })?;
        cleared.context("its answer is unknown to this version; upgrade nexus")
    }

    /// `host:name` as the machine itself knows it.
    fn own_targets(&self, targets: &[String]) -> Vec<String> {
        let prefix = format!("{}:", self.name());
        targets.iter().map(|word| word.strip_prefix(&prefix).unwrap_or(word).into()).collect()
    }
}
