//! Ending a terminal of this machine, with or without a window.

use super::link;
use crate::{
    client::stop::{self, Stop},
    protocol::{
        clock::ms,
        state::Terminal,
        wire::{Query, Reply},
    },
    registry::{self, Pass, Registration},
};
use anyhow::{Context, Result};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use std::time::{Duration, Instant};

/// A program that was hung up on may save its files for this long, before anyone looks at them.
const LAST_WRITES: Duration = ms(2000);

/// Returns once it has gone; or, without `force`, with the work for whose sake it stays.
pub fn end(entry: &Registration, force: bool) -> Result<Option<String>> {
    let terminal = &entry.terminal;
    let work = if terminal.ends_on_request() { ask(entry, force)? } else { end_older(entry, force)? };
    if work.is_none() {
        stop::await_gone(&terminal.name, || Ok(registry::find(&terminal.id).is_none()))?;
        let has_gone = || Ok(kill(Pid::from_raw(terminal.shell_pid), None).is_err());
        stop::poll(Some(Instant::now() + LAST_WRITES), &Stop::default(), has_gone)?;
    }
    Ok(work)
}

fn ask(entry: &Registration, force: bool) -> Result<Option<String>> {
    let pass = (!entry.terminal.windowless).then(|| Pass::issue(&entry.folder)).transpose();
    let pass = pass.context("cannot write to the runtime folder")?;
    match link::ask(entry, &Query::End { force, pass: pass.as_ref().map(Pass::token) })? {
        Reply::Busy(work) => Ok(Some(work)),
        _ => Ok(None),
    }
}

/// An older proxy cannot decide, so its fresh state does. That it answers also proves that the pid is still its own.
fn end_older(entry: &Registration, force: bool) -> Result<Option<String>> {
    let terminal: Terminal = match link::ask(entry, &Query::Watch { output: false })? {
        Reply::State(terminal) => *terminal,
        _ => entry.terminal.clone(),
    };
    if let Some(work) = terminal.unfinished_work().filter(|_| !force) {
        return Ok(Some(work));
    }
    if terminal.windowless {
        link::ask(entry, &Query::Close)?;
    } else {
        kill(Pid::from_raw(terminal.pid), Signal::SIGTERM)?;
    }
    Ok(None)
}
