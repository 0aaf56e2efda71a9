//! A terminal with no window: the same proxy, with a keeper where the user's terminal would be.

use super::{
    Start,
    args::Args,
    new_nonce, real_shell,
    relay::Relay,
    run::{self, End, Outer},
    station::Station,
    titles::Titles,
};
use crate::{
    config::Config,
    detect::Root,
    hooks::{Flavour, var},
    protocol::{
        state::Terminal,
        text::{file_name, shell_words},
    },
    sys::{
        signals,
        tty::{self, Pty},
    },
};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};
use std::{ffi::OsString, io, process::Command};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Blueprint {
    /// The user's shell if it is empty.
    pub command: Vec<OsString>,
    pub name: Option<String>,
    pub tags: Vec<String>,
    pub size: (u16, u16),
    pub task: Option<String>,
    pub owner: Option<String>,
}

/// Looks after a windowless terminal from outside the proxy.
pub trait Keeper {
    /// The terminal is listed now.
    fn opened(&mut self, terminal: &Terminal);
    fn output(&mut self, _bytes: &[u8]) {}
    fn resized(&mut self, _cols: u16, _rows: u16) {}
    /// Begins to end all that runs in it. SIGCHLD must follow when that is done.
    fn close(&mut self);
    /// While this holds, the terminal outlives its first process.
    fn is_closing(&self) -> bool;
}

/// Runs until the program ends. An error means that it has not been started. This process must lead a session.
pub fn run(blueprint: &Blueprint, keeper: Box<dyn Keeper>) -> io::Result<End> {
    let (mut config, (cols, rows)) = (Config::load().0, blueprint.size);
    let words: Vec<_> = blueprint.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    // A shell by itself gets its hooks, as in any terminal.
    let is_shell = blueprint.task.is_none() && words.len() <= 1 && words.iter().all(|word| Flavour::of(word).is_some());
    let shell = words.first().filter(|_| is_shell).cloned();
    let args = Args { name: blueprint.name.clone(), tags: blueprint.tags.clone(), shell, ..Args::default() };
    let shell = real_shell::candidates(&args, &config, |_| {}).next().ok_or(io::Error::other("there is no shell"))?;
    let start = Start { args: &args, outer: "", inside: false, starts: 0 };

    let nonce = new_nonce();
    let relay = Relay::without_window(Pty::open(&tty::cells(cols, rows), None)?, &nonce)?;
    let (mut home, terminal) = start.register(&shell, &relay.pty.path, &nonce)?;
    let mut terminal =
        Terminal { windowless: true, task: blueprint.task.clone(), owner: blueprint.owner.clone(), ..terminal };
    let mut command = match blueprint.command.split_first().filter(|_| !is_shell) {
        None => start.command(&shell, &home, &terminal),
        Some((program, arguments)) => {
            let mut command = Command::new(program);
            super::introduce(command.args(arguments).env_remove(var::STARTING), &home, &terminal);
            (terminal.shell, terminal.command) = (file_name(&words[0]).into(), Some(shell_words(&words)));
            command
        }
    };
    signals::reset_all(&mut command);
    let spawned =
        if blueprint.task.is_some() { relay.pty.spawn_job(&mut command) } else { relay.pty.spawn(&mut command) };
    let child = spawned.map_err(|error| {
        home.remove();
        io::Error::new(error.kind(), format!("cannot start {}: {error}", command.get_program().display()))
    })?;
    drop(command);

    terminal.shell_pid = child.id() as i32;
    let root = Root {
        pid: if is_shell { terminal.shell_pid } else { 0 },
        name: terminal.shell.clone(),
        expects_hooks: is_shell && Flavour::of(&shell.path).is_some(),
    };
    let mut session = super::new_session((cols, rows), root, &mut config, &mut Vec::new());
    session.go_without_window();
    let (child, titles) = (Pid::from_raw(terminal.shell_pid), Titles::none());
    let station = Station::new(home, terminal, session, titles, config.alerts);
    Ok(run::run(relay, station, child, Outer::Kept { keeper, size: (cols, rows) }))
}
