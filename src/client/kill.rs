//! Ending a task or a windowless terminal, and waiting until it is gone.

use super::{collect::poll, link, stop::Stop};
use crate::{
    protocol::wire::Query,
    registry::{self, Registration},
    tasks::{Order, record::Record, store::Task},
};
use anyhow::{Result, bail};
use std::time::{Duration, Instant};

/// Well beyond the grace that a supervisor gives.
const PATIENCE: Duration = Duration::from_secs(30);

fn await_gone(name: &str, is_gone: impl FnMut() -> Result<bool>) -> Result<()> {
    if !poll(Some(Instant::now() + PATIENCE), &Stop::default(), is_gone)? {
        bail!("{name} has not ended; it may run as another user, or be stuck in the kernel");
    }
    Ok(())
}

pub fn task(task: &Task) -> Result<Record> {
    task.order(&Order::Kill)?;
    await_gone(&task.record.id, || Ok(task.reload()?.record.has_ended()))?;
    Ok(task.reload()?.record)
}

pub fn terminal(entry: &Registration) -> Result<()> {
    let terminal = &entry.terminal;
    if !terminal.windowless {
        bail!(
            "{} has a window, and is closed there; this ends only tasks and terminals from `nexus spawn`",
            terminal.name
        );
    }
    link::ask(entry, &Query::Close)?;
    await_gone(&terminal.name, || Ok(registry::find(&terminal.id).is_none()))
}
