//! Ending a long call from another thread, and a wait that heeds that.

use super::lock;
use crate::protocol::clock::ms;
use anyhow::{Result, bail};
use std::{
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

/// [`poll`] looks again this soon, since much of what is awaited ends at once.
const FIRST_PAUSE: Duration = ms(2);
/// The pause doubles up to this, which is then how late an end can be noticed.
const LONGEST_PAUSE: Duration = ms(100);
/// How long something that was killed may take to go: well beyond the grace that a supervisor gives.
const KILL_PATIENCE: Duration = ms(30_000);

type OnStop = Box<dyn FnOnce() + Send>;

/// Holds what to do on a stop; `None` once that has come.
#[derive(Clone)]
pub struct Stop(Arc<Mutex<Option<Vec<OnStop>>>>);

impl Default for Stop {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Some(Vec::new()))))
    }
}

impl Stop {
    pub fn stop(&self) {
        let actions = lock(&self.0).take();
        for action in actions.unwrap_or_default() {
            action();
        }
    }

    pub fn has_come(&self) -> bool {
        lock(&self.0).is_none()
    }

    /// Runs `action` at the stop, or now if that is past.
    pub fn then(&self, action: impl FnOnce() + Send + 'static) {
        if let Some(actions) = lock(&self.0).as_mut() {
            actions.push(Box::new(action));
            return;
        }
        action();
    }
}

/// Waits until `is_over`, the deadline or the stop. Returns whether it is over.
pub fn poll(deadline: Option<Instant>, stop: &Stop, mut is_over: impl FnMut() -> Result<bool>) -> Result<bool> {
    let mut pause = FIRST_PAUSE;
    while !is_over()? {
        let left = deadline.map_or(pause, |deadline| deadline.saturating_duration_since(Instant::now()));
        if left.is_zero() || stop.has_come() {
            return Ok(false);
        }
        thread::sleep(pause.min(left));
        pause = LONGEST_PAUSE.min(pause * 2);
    }
    Ok(true)
}

/// Waits for the end of a task or a terminal that was told to end.
pub(super) fn await_gone(name: &str, is_gone: impl FnMut() -> Result<bool>) -> Result<()> {
    if !poll(Some(Instant::now() + KILL_PATIENCE), &Stop::default(), is_gone)? {
        bail!("{name} has not ended; it may run as another user, or be stuck in the kernel");
    }
    Ok(())
}
