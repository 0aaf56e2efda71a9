//! Lending the panel's terminal to `nexus attach`.

use crate::client::peer::Peer;
use anyhow::Result;
use ratatui::{
    DefaultTerminal,
    crossterm::{
        cursor::Show,
        event::{DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode},
        execute,
        terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode},
    },
};
use std::{
    env, io,
    process::{Command, Stdio},
};

/// No key is read after such an event until it has been handled, since the next may be for the other terminal.
pub fn may_follow(event: &Event) -> bool {
    matches!(event, Event::Key(key) if key.code == KeyCode::Enter)
}

/// Whether there is no pane to go to.
pub fn is_the_way_to(peer: &Peer) -> bool {
    peer.terminal.windowless
}

/// Returns after the detach, with the cause if it has failed.
pub fn attach(peer: &Peer, terminal: &mut DefaultTerminal) -> Result<Option<String>> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["attach", &peer.terminal.id, "--host", peer.machine.name()]);
    execute!(io::stdout(), DisableBracketedPaste, LeaveAlternateScreen, Show)?;
    disable_raw_mode()?;
    let ended = command.stdin(Stdio::inherit()).stdout(Stdio::inherit()).output();
    enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste, Clear(ClearType::All))?;
    // The next frame is then drawn whole.
    terminal.swap_buffers();
    Ok(match ended {
        Ok(ended) if ended.status.success() => None,
        Ok(ended) => String::from_utf8_lossy(&ended.stderr).lines().last().map(String::from),
        Err(error) => Some(format!("cannot run nexus attach: {error}")),
    })
}
