//! What a client can tell a task's supervisor.

use serde::{Deserialize, Serialize};

/// One line on a supervisor's socket. The answer is the record, or the words of an [`OrderRefusal`].
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Kill,
    Pause,
    Resume,
    Extend { ms: u64 },
}

/// Each reads on from the task's id.
#[derive(Debug, thiserror::Error)]
pub enum OrderRefusal {
    #[error("has finished")]
    Finished,
    #[error("is being ended")]
    BeingEnded,
    #[error("has no time limit")]
    NoLimit,
    #[error("has not started; `nexus kill` takes it out of the queue")]
    NotStarted,
    #[error("runs under an older nexus, which cannot do that")]
    NotUnderstood,
}
