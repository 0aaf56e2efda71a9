//! Lending the panel's terminal to `nexus attach`.

use super::window::PanelWindow;
use crate::{client::peer::Peer, internals::own_program};
use anyhow::Result;
use ratatui::crossterm::event::{Event, KeyCode};
use std::process::{Command, Stdio};

/// No key is read after such an event until it has been handled, since the next may be for the other terminal.
pub fn may_follow(event: &Event) -> bool {
    matches!(event, Event::Key(key) if matches!(key.code, KeyCode::Enter | KeyCode::Char('A')))
}

/// Returns after the detach, with the cause if it has failed.
pub fn attach(peer: &Peer, window: &mut PanelWindow) -> Result<Option<String>> {
    let mut command = Command::new(own_program()?);
    command.args(["attach", &peer.terminal.id, "--host", peer.machine.name()]);
    command.stdin(Stdio::inherit()).stdout(Stdio::inherit());
    Ok(match window.lend(|| command.output())? {
        Ok(ended) if ended.status.success() => None,
        Ok(ended) => String::from_utf8_lossy(&ended.stderr).lines().last().map(String::from),
        Err(error) => Some(format!("cannot run nexus attach: {error}")),
    })
}
