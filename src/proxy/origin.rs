//! Carries an [`Origin`] across the rc line's `exec`, after which the system no longer knows it.
//!
//! The line first runs `nexus-shell --origin SHELL` as the shell's child, and exports what that prints.

use crate::{
    hooks::{Environment, Flavour, Origin, StartScript, var},
    sys,
};
use nix::unistd::getppid;
use std::{env, iter, path, process::Command};

/// How far below the shell we may run: a command substitution can be a process of its own.
const MAX_DEPTH: usize = 3;

/// Describes the start of the shell with this pid, which must be just above us. Empty if there is nothing to tell.
pub fn describe(flavour: Flavour, pid: i32) -> String {
    let mut above = iter::successors(Some(getppid().as_raw()), |&pid| sys::parent_of(pid)).take(MAX_DEPTH);
    let Some(shell) = above.find(|&ancestor| ancestor == pid).and_then(sys::process) else { return String::new() };
    let first = sys::first_environment(pid);
    if first.is_empty() {
        return String::new();
    }
    let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    let now: Environment = env::vars_os().map(|(name, value)| (lossy(name), lossy(value))).collect();
    let mut origin = Origin::find(flavour, &shell.argv[1..], &first, &now);
    if let StartScript::RcFile(file) = &mut origin.script {
        // One that was a pipe, or has removed itself, cannot be read twice. `source` would look for a bare name on PATH.
        let Some(path) = path::absolute(&file).ok().filter(|path| path.is_file()) else { return String::new() };
        *file = path.to_string_lossy().into();
    }
    serde_json::to_string(&origin).unwrap_or_default()
}

/// What the rc line has exported.
pub fn inherited() -> Origin {
    env::var(var::ORIGIN).ok().and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}

pub fn restore_variables(origin: &Origin, command: &mut Command) {
    command.env_remove(var::ORIGIN);
    for (name, value) in &origin.variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}
