//! The start of a terminal that has a supervisor and no window.

use super::{
    args::ShellArgs,
    real_shell,
    run::End,
    start::{self, FirstProcess, TerminalSpec},
    supervision::Supervisor,
};
use crate::{
    config::Config,
    hooks::Flavour,
    registry::{NameClaim, Naming},
    sys::tty,
};
use serde::{Deserialize, Serialize};
use std::{ffi::OsString, io};

/// What a client asks a supervisor to start.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Blueprint {
    /// The user's shell if it is empty.
    pub command: Vec<OsString>,
    pub name: Option<String>,
    pub tags: Vec<String>,
    /// Columns and rows.
    pub size: (u16, u16),
    pub task: Option<String>,
    pub owner: Option<String>,
}

/// Runs until the program ends. An error means that it has not been started. This process must lead a session.
///
/// `name` is the claim on the blueprint's name.
pub fn run(blueprint: &Blueprint, name: Option<NameClaim>, supervisor: Box<dyn Supervisor>) -> io::Result<End> {
    let (mut config, _problems) = Config::load();
    let named = blueprint.command.first().map(|program| program.to_string_lossy().into_owned());
    // A shell by itself gets its hooks, as in any terminal.
    let is_lone_shell = blueprint.command.len() == 1 && named.as_deref().and_then(Flavour::of).is_some();
    let args = ShellArgs { shell: named, ..ShellArgs::default() };
    let shell;
    let first_process = match blueprint.command.split_first() {
        Some((program, arguments)) if !is_lone_shell || blueprint.task.is_some() => {
            FirstProcess::Program { program, arguments }
        }
        _ => {
            let best = real_shell::candidates(&args, &config, |_| {}).next();
            shell = best.ok_or(io::Error::other("there is no shell"))?;
            FirstProcess::Shell { shell: &shell, args: &args, nested_starts: 0 }
        }
    };
    let (cols, rows) = blueprint.size;
    let spec = TerminalSpec {
        first_process,
        keep: false,
        tags: blueprint.tags.clone(),
        parent: None,
        task: blueprint.task.clone(),
        owner: blueprint.owner.clone(),
        size: tty::cells(cols, rows),
        window: None,
        supervisor: Some(supervisor),
    };
    start::run_terminal(spec, name.map_or(Naming::NextNumber, Naming::Claimed), &mut config, &mut Vec::new())
}
