//! How to start the `nexus` that does the assistant's work.

use crate::{config, hooks::var, proxy::real_shell::locate, sys};
use std::{env, path::PathBuf, process::Command};

/// Values of `TERM` for terminals that cannot move their cursor.
const INCAPABLE_TERMS: [&str; 3] = ["dumb", "emacs", "cons25"];

#[derive(Clone)]
pub struct AssistantProgram {
    path: PathBuf,
    terminal_id: String,
    /// Our variables that name paths, made absolute before the proxy first changed its folder.
    own_paths: Vec<(&'static str, PathBuf)>,
}

impl AssistantProgram {
    /// `None` on a terminal that cannot move its cursor.
    pub fn find(terminal_id: &str) -> Option<Self> {
        if INCAPABLE_TERMS.contains(&env::var("TERM").ok()?.as_str()) {
            return None;
        }
        let beside_us = env::current_exe().ok().map(|own| own.with_file_name("nexus")).filter(|path| path.is_file());
        let path = beside_us.or_else(|| locate("nexus")).unwrap_or("nexus".into());
        Some(Self { path, terminal_id: terminal_id.into(), own_paths: config::own_paths() })
    }

    pub fn command(&self, hidden_command: &str) -> Command {
        let mut command = Command::new(&self.path);
        command.arg(hidden_command).env(var::ID, &self.terminal_id).envs(self.own_paths.iter().cloned());
        sys::signals::end_with_us(&mut command);
        command
    }
}
