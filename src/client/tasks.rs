//! Background tasks, and what can be done to them.

pub use crate::tasks::record::{Priority, Record, TaskStatus};

use super::stop;
use crate::{
    protocol::state::State,
    registry,
    tasks::{Order, store},
};
use anyhow::Result;
use std::time::Duration;

#[derive(Debug, thiserror::Error)]
#[error("there is no task `{word}`; `nexus tasks` lists them, until 24 hours after they end")]
pub struct NoSuchTask {
    pub word: String,
}

/// A task of this machine.
#[derive(Clone)]
pub struct TaskHandle(pub(super) store::Task);

/// Every task, the oldest first. Those that have expired are removed on the way.
pub fn list() -> Result<Vec<TaskHandle>> {
    Ok(store::list()?.into_iter().map(TaskHandle).collect())
}

/// The task with this id; or with this name, and then the one that has not finished, or else the newest.
pub fn find(word: &str) -> Result<Option<TaskHandle>> {
    Ok(store::find(word)?.map(TaskHandle))
}

/// Like [`find`], but it is an error if there is none.
pub fn get(word: &str) -> Result<TaskHandle> {
    Ok(find(word)?.ok_or_else(|| NoSuchTask { word: word.into() })?)
}

/// Removes and returns the finished tasks that no other still waits for.
pub fn clean() -> Result<Vec<TaskHandle>> {
    Ok(store::remove_ended(&mut store::list()?, Duration::ZERO).into_iter().map(TaskHandle).collect())
}

/// Those that change a task return its record as they left it.
impl TaskHandle {
    /// As it was when it was read; see [`TaskHandle::fresh`].
    pub fn record(&self) -> &Record {
        &self.0.record
    }

    pub fn has_ended(&self) -> bool {
        self.record().has_ended()
    }

    pub fn fresh(&self) -> Result<Self> {
        self.0.reload().map(Self)
    }

    /// The question that it is stuck on.
    pub fn question(&self) -> Option<String> {
        if self.has_ended() {
            return None;
        }
        let status = registry::find(self.record().terminal.as_ref()?)?.terminal.status;
        if status.state != State::Blocked {
            return None;
        }
        Some(status.dialog.map_or(status.reason, |dialog| dialog.text))
    }

    pub fn pause(&self) -> Result<Record> {
        self.0.order(&Order::Pause)
    }

    pub fn resume(&self) -> Result<Record> {
        self.0.order(&Order::Resume)
    }

    /// Adds to its time limit.
    pub fn extend(&self, more: Duration) -> Result<Record> {
        self.0.order(&Order::Extend { ms: more.as_millis() as u64 })
    }

    /// Ends it with all that it has started, and waits until it is gone.
    pub fn kill(&self) -> Result<Record> {
        self.0.order(&Order::Kill)?;
        stop::await_gone(&self.record().id, || Ok(self.fresh()?.has_ended()))?;
        Ok(self.fresh()?.0.record)
    }
}
