//! Going to a terminal's tmux pane.

use super::peer::Peer;
use crate::{
    config,
    protocol::{text::shell_quote, wire::Label},
    sys,
};
use anyhow::{Context, Result, bail};
use std::process::Command;

/// Attaches in a new window of our tmux session, for a key binding, which has no terminal of its own.
pub fn attach_in_new_window(peer: &Peer) -> Result<()> {
    let name = peer.label();
    if config::tmux_socket().is_none() {
        bail!("{name} has no window; run `nexus attach {name}` in a terminal");
    }
    let mut tmux = Command::new("tmux");
    tmux.arg("new-window").arg(sys::own_program()?).args(["attach", &peer.terminal.id]);
    if let Some(host) = peer.machine.host() {
        tmux.args(["--host", host]);
    }
    let opened = tmux.output().context("cannot run tmux; is it on PATH?")?;
    if !opened.status.success() {
        bail!("tmux cannot open a window for {name}: {}", String::from_utf8_lossy(&opened.stderr).trim());
    }
    Ok(())
}

/// Makes the pane the current one of its session, and of our tmux client. Outside its server that is half the way, and
/// the command for the rest is returned.
pub fn jump(peer: &Peer) -> Result<Option<String>> {
    let terminal = &peer.terminal;
    let name = peer.label();
    if let Some(host) = peer.machine.host() {
        bail!("{name} is on another machine; run `nexus jump` on {host}");
    }
    let (Some(socket), Some(pane)) = (&terminal.tmux_socket, &terminal.tmux_pane) else {
        bail!("{name} is not in tmux; it is the terminal on {}, and `nexus attach {name}` shows it here", terminal.tty);
    };
    let tmux = |args: &[&str]| {
        Command::new("tmux").args(["-S", socket]).args(args).output().context("cannot run tmux; is it on PATH?")
    };
    let selected = tmux(&["select-window", "-t", pane, ";", "select-pane", "-t", pane])?;
    if !selected.status.success() {
        bail!("tmux cannot go to {name}: {}", String::from_utf8_lossy(&selected.stderr).trim());
    }
    // The switch fails where no client is attached, and there the pane is current already.
    if config::tmux_socket().as_ref() == Some(socket) {
        tmux(&["switch-client", "-t", pane])?;
        let _ = peer.relabel(Label { seen: true, ..Label::default() });
        return Ok(None);
    }
    Ok(Some(format!("tmux -S {} attach -t {pane}", shell_quote(socket))))
}
