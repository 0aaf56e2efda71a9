//! The recent commands of this machine's terminals.

use super::{in_parallel, link};
use crate::{
    protocol::{
        state::Terminal,
        wire::{PastCommand, Query, Reply},
    },
    registry,
};
use anyhow::Result;

pub struct History {
    pub terminal: Terminal,
    /// The oldest first.
    pub commands: Vec<PastCommand>,
}

/// Each terminal's last `outputs` commands come with their output. Also returns what is wrong with those that do not answer.
pub fn all(outputs: usize) -> Result<(Vec<History>, Vec<anyhow::Error>)> {
    let mut entries = registry::list()?;
    entries.retain(|entry| entry.terminal.task.is_none());
    let (mut histories, mut errors) = (Vec::new(), Vec::new());
    for (reply, entry) in
        in_parallel(&entries, |_, entry| link::ask(entry, &Query::History { outputs })).into_iter().zip(entries)
    {
        match reply {
            Ok(Reply::History(commands)) => histories.push(History { terminal: entry.terminal, commands }),
            other => errors.push(other.err().unwrap_or_else(|| link::unexpected(&entry))),
        }
    }
    Ok((histories, errors))
}
