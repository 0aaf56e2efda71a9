//! Opens a terminal in a new tmux window.

use crate::{
    client::{
        fleet,
        peer::Peer,
        spawn::{EndedAtOnce, NewTerminal},
        stop::{Stop, poll},
    },
    config,
    hooks::Flavour,
    proxy::real_shell::locate,
    sys,
};
use anyhow::{Context, Result, bail};
use std::{
    env,
    ffi::OsString,
    os::unix::ffi::OsStringExt,
    process::{Command, Output},
    time::{Duration, Instant},
};

/// The session that gets the windows when we are not in tmux.
pub const SESSION: &str = "nexus";
const PATIENCE: Duration = Duration::from_secs(10);

/// A folder's name is never given to tmux, which would read formats in it.
pub fn open(new: &NewTerminal, keep: bool) -> Result<Peer> {
    let mut tmux = Command::new("tmux");
    let session = format!("={SESSION}:");
    if config::tmux_socket().is_some() {
        tmux.arg("new-window");
    } else if run(Command::new("tmux").args(["has-session", "-t", &session]))?.status.success() {
        tmux.args(["new-window", "-t", &session]);
    } else {
        tmux.args(["new-session", "-s", SESSION]);
    }
    tmux.args(["-d", "-P", "-F", "#{pane_pid}"]).args(pane_command(new, keep)?.into_iter().map(as_one_word));
    if let Some(cwd) = &new.cwd {
        tmux.current_dir(cwd).env("PWD", cwd);
    }
    let output = run(&mut tmux)?;
    let Ok(pid) = String::from_utf8_lossy(&output.stdout).trim().parse::<i32>() else {
        bail!("tmux opened no window: {}", String::from_utf8_lossy(&output.stderr).trim());
    };
    let mut found = None;
    poll(Some(Instant::now() + PATIENCE), &Stop::default(), || {
        found = fleet::here()?.into_iter().find(|peer| peer.terminal.pid == pid);
        // tmux may leave an ended pane's process unreaped, so a signal would still reach it.
        if found.is_none() && !sys::living_processes().iter().any(|process| process.pid == pid) {
            return Err(EndedAtOnce { id: None }.into());
        }
        Ok(found.is_some())
    })?;
    found.context("nexus-shell did not start in the new tmux window; look there, or run `nexus doctor`")
}

/// Fails if there is no tmux.
pub fn check() -> Result<()> {
    run(Command::new("tmux").arg("-V")).map(drop)
}

/// tmux ends a command at a word that ends with a semicolon, unless a backslash stands before that.
fn as_one_word(word: OsString) -> OsString {
    let mut bytes = word.into_vec();
    if bytes.ends_with(b";") {
        bytes.insert(bytes.len() - 1, b'\\');
    }
    OsString::from_vec(bytes)
}

fn run(tmux: &mut Command) -> Result<Output> {
    tmux.output().context("cannot run tmux; install it, or leave out --tmux")
}

/// With several words, tmux starts no shell to read them. A window gets the server's variables, so ours are given.
fn pane_command(new: &NewTerminal, keep: bool) -> Result<Vec<OsString>> {
    let beside = env::current_exe().ok().map(|own| own.with_file_name("nexus-shell")).filter(|path| path.is_file());
    let proxy = beside.or_else(|| locate("nexus-shell")).context("nexus-shell is neither beside nexus nor on PATH")?;
    let mut words = vec!["env".into()];
    for (name, path) in config::own_paths().into_iter().chain(env::var_os("PATH").map(|path| ("PATH", path.into()))) {
        let mut assignment = OsString::from(format!("{name}="));
        assignment.push(path);
        words.push(assignment);
    }
    words.push(proxy.into());
    words.extend(new.name.iter().map(|name| format!("--name={name}").into()));
    words.extend(new.tags.iter().map(|tag| format!("--tag={tag}").into()));
    words.extend(keep.then(|| "--keep".into()));
    match &new.command[..] {
        [] => {}
        // A shell by itself gets its hooks, as in any terminal.
        [shell] if shell.to_str().and_then(Flavour::of).is_some() => words.push("--shell".into()),
        _ => words.push("--run".into()),
    }
    words.extend(new.command.iter().cloned());
    Ok(words)
}
