//! The recent commands of this machine's terminals.

use super::{fleet, in_parallel};
use crate::protocol::{state::Terminal, wire::PastCommand};
use anyhow::Result;

pub struct CommandHistory {
    pub terminal: Terminal,
    /// The oldest first.
    pub commands: Vec<PastCommand>,
}

#[derive(Default)]
pub struct Histories {
    pub answered: Vec<CommandHistory>,
    /// One for each terminal that did not answer.
    pub errors: Vec<anyhow::Error>,
}

/// Each terminal's last `outputs` commands come with their output. Tasks are left out.
pub fn all(outputs: usize) -> Result<Histories> {
    let mut peers = fleet::here()?;
    peers.retain(|peer| peer.terminal.task.is_none());
    let results = in_parallel(&peers, |_, peer| peer.history(outputs));
    let mut histories = Histories::default();
    for (peer, result) in peers.into_iter().zip(results) {
        match result {
            Ok(commands) => histories.answered.push(CommandHistory { terminal: peer.terminal, commands }),
            Err(error) => histories.errors.push(error),
        }
    }
    Ok(histories)
}
