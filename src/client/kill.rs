//! What a word means to `nexus kill`, which takes both tasks and terminals.

use super::{
    peer::Peer,
    select,
    tasks::{self, TaskHandle},
};
use crate::protocol::state::is_task_id;
use anyhow::{Result, bail};

/// [`TaskHandle::kill`] ends the one, and [`Peer::close`] the other.
pub enum Victim {
    Task(Box<TaskHandle>),
    Terminal(Box<Peer>),
}

/// A task's name that an open terminal has too means the task only while that has not finished.
pub fn victims(word: &str, peers: &[Peer]) -> Result<Vec<Victim>> {
    if is_task_id(word) {
        return Ok(vec![Victim::Task(tasks::get(word)?.into())]);
    }
    let names_a_terminal = peers.iter().any(|peer| peer.terminal.task.is_none() && peer.terminal.name == word);
    if let Some(task) = tasks::find(word)? {
        if !names_a_terminal {
            return Ok(vec![Victim::Task(task.into())]);
        }
        if !task.has_ended() {
            bail!("`{word}` is both a terminal and the task {}; use an id", task.record().id);
        }
    }
    match select::named(word, peers) {
        Ok(found) => Ok(found.into_iter().map(|peer| Victim::Terminal(Box::new(peer.clone()))).collect()),
        Err(ambiguous) if names_a_terminal => Err(ambiguous.into()),
        Err(_) => bail!("there is no task or terminal `{word}`; `nexus tasks` and `nexus ls` list them"),
    }
}
