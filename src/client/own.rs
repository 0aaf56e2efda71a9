//! The terminal that this process runs in.

use crate::{
    client::fleet::Member,
    hooks::var,
    protocol::{
        state::Terminal,
        wire::{Author, FrontEnd},
    },
    proxy::args::ShellArgs,
    registry, sys,
};
use std::{
    env, io, iter,
    os::{fd::AsFd, unix::process::parent_id},
    process,
    time::SystemTime,
};

fn candidates() -> Vec<Terminal> {
    let all = registry::list().unwrap_or_default();
    candidates_among(all.iter().map(|entry| &entry.terminal))
}

/// What it may be by our tty, by `$NEXUS_ID` and by our ancestors, the surest first. No one sign is enough: some
/// programs strip the environment, some have no tty, and `$NEXUS_ID` may be inherited from another terminal.
fn candidates_among<'a>(all: impl Iterator<Item = &'a Terminal>) -> Vec<Terminal> {
    let all: Vec<_> = all.collect();
    let ttys = [io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()].map(sys::tty::name);
    let by_tty = all.iter().find(|terminal| ttys.iter().flatten().any(|tty| *tty == terminal.tty));
    let by_id = env::var(var::ID).ok().and_then(|id| all.iter().find(|terminal| terminal.id == id));
    let mut ancestors = iter::successors(Some(process::id() as i32), |&pid| sys::parent_of(pid).filter(|&up| up > 1));
    let by_ancestry = ancestors.find_map(|pid| all.iter().find(|terminal| terminal.pid == pid));
    [by_tty, by_id, by_ancestry].into_iter().flatten().map(|&terminal| terminal.clone()).collect()
}

pub fn terminal() -> Option<Terminal> {
    candidates().into_iter().next()
}

/// The same, for a caller that has listed the terminals already.
pub fn terminal_among(members: &[Member]) -> Option<Terminal> {
    let here = members.iter().filter(|member| member.peer.machine.host().is_none());
    candidates_among(here.map(|member| &member.peer.terminal)).into_iter().next()
}

/// The terminal that is our standard input.
pub fn window() -> Option<Terminal> {
    let tty = sys::tty::name(io::stdin())?;
    candidates().into_iter().find(|terminal| terminal.tty == tty)
}

/// A test for any terminal that may be the one that we run in.
pub fn test() -> impl Fn(&Terminal) -> bool + Clone + Send + Sync + use<> {
    let candidates = candidates();
    move |terminal| candidates.iter().any(|own| own.id == terminal.id)
}

/// The terminal whose proxy started us, for a hidden command.
pub fn parent_terminal() -> Option<Terminal> {
    Some(registry::find(&env::var(var::ID).ok()?)?.terminal)
}

/// The program file of a terminal's shell, or its name if that cannot be seen.
pub fn shell_program(terminal: &Terminal) -> String {
    sys::process(terminal.shell_pid).map_or(terminal.shell.clone(), |shell| shell.exe)
}

/// Whether a terminal's proxy was asked for a login shell.
pub fn has_login_shell(terminal: &Terminal) -> bool {
    let Some(proxy) = sys::process(terminal.pid) else { return false };
    let args = ShellArgs::parse(proxy.argv.into_iter().map(Into::into).collect());
    args.dashed || args.login
}

/// Who we are, for `nexus explain`, `nexus queue` and the log.
pub fn author(front_end: FrontEnd) -> Author {
    let parent = sys::process(parent_id() as i32).and_then(|parent| parent.argv.into_iter().next());
    let parent = parent.as_deref().unwrap_or("an unknown program");
    let name = terminal().map(|terminal| terminal.name);
    let place = name.as_ref().map_or(String::new(), |name| format!(" in terminal {name}"));
    let now = humantime::format_rfc3339_seconds(SystemTime::now());
    Author {
        description: format!("pid {}, run by {parent}{place}, at {now}", process::id()),
        by: Some(name.map_or(front_end.to_string(), |name| format!("{front_end}:{name}"))),
    }
}
