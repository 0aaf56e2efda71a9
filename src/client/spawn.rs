//! Starting a windowless terminal or a task on this machine.

pub use crate::tasks::launch::{EndedAtOnce, NewTask};

use super::{peer::Peer, tasks::Record};
use crate::{
    hooks::Flavour,
    proxy::{real_shell::locate, windowless::Blueprint},
    tasks::launch,
};
use anyhow::Result;
use std::{ffi::OsString, path::PathBuf, process::ChildStdin};

/// Columns and rows while nobody is attached.
pub const USUAL_SIZE: (u16, u16) = (120, 40);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Place {
    #[default]
    NoWindow,
    Tmux,
}

#[derive(Clone, Default)]
pub struct NewTerminal {
    /// The user's shell if it is empty.
    pub command: Vec<OsString>,
    /// The next number if there is none.
    pub name: Option<String>,
    pub tags: Vec<String>,
    /// Its columns and rows while nobody is attached.
    pub size: (u16, u16),
    pub cwd: Option<PathBuf>,
    /// The MCP server that opens it for its client.
    pub owner: Option<String>,
}

/// A terminal with an owner, or a tied task, ends when this is dropped or this process goes. Others outlive it.
pub struct Lifeline {
    _pipe: ChildStdin,
}

pub fn terminal(NewTerminal { command, name, tags, size, cwd, owner }: NewTerminal) -> Result<(Peer, Lifeline)> {
    let blueprint = Blueprint { command, name, tags, size, owner, ..Blueprint::default() };
    let (entry, pipe) = launch::terminal(blueprint, cwd.as_deref())?;
    Ok((Peer::here(entry.terminal), Lifeline { _pipe: pipe }))
}

/// Returns the record as it was asked for, before its supervisor has added to it.
pub fn task(new: NewTask) -> Result<(Record, Lifeline)> {
    let (record, pipe) = launch::task(new)?;
    Ok((record, Lifeline { _pipe: pipe }))
}

/// The command that runs a line of bash, whatever the user's shell is.
pub fn bash_command(line: &str) -> Vec<OsString> {
    let shell = if locate("bash").is_some() { "bash" } else { "sh" };
    vec![shell.into(), "-c".into(), line.into()]
}

/// Like [`bash_command`], but a shell that is named by itself is started directly, so that it gets its hooks.
pub fn interactive_command(line: &str) -> Vec<OsString> {
    let is_shell = !line.contains(' ') && Flavour::of(line).is_some();
    if is_shell { vec![line.into()] } else { bash_command(line) }
}
