//! What a word means to `nexus kill`, which takes both tasks and terminals.

use super::{
    peer::Peer,
    tasks::{self, TaskHandle},
};
use crate::protocol::state::is_task_id;
use anyhow::{Result, bail};

/// [`TaskHandle::kill`] ends the one, and [`Peer::close`] the other.
pub enum Victim {
    Task(Box<TaskHandle>),
    Terminal(Box<Peer>),
}

/// The task that a word means, or `None` if it is for terminals. A task's name that an open terminal has too means the
/// task only while that has not finished.
pub fn task_meant_by(word: &str, peers: &[Peer]) -> Result<Option<TaskHandle>> {
    if is_task_id(word) {
        return tasks::get(word).map(Some);
    }
    let Some(task) = tasks::find(word)? else { return Ok(None) };
    let names_a_terminal = peers.iter().any(|peer| peer.terminal.task.is_none() && peer.terminal.name == word);
    if !names_a_terminal {
        return Ok(Some(task));
    }
    if !task.has_ended() {
        bail!("`{word}` is both a terminal and the task {}; use an id", task.record().id);
    }
    Ok(None)
}
