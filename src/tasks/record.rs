//! What is stored about a task. Later versions must read this one: fields are only added.

use crate::protocol::text::shell_words;
use serde::{Deserialize, Serialize};
use std::time::{Duration, SystemTime};

pub const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TaskStatus {
    #[default]
    Pending,
    Running,
    Paused,
    Completed,
    Failed,
    Cancelled,
    TimedOut,
    /// Written by a newer version.
    #[serde(other)]
    Unknown,
}

impl TaskStatus {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    High,
    #[default]
    Normal,
    Low,
}

/// The object in `record.json` and in `nexus tasks --json`. Times are RFC 3339.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub version: u32,
    pub id: String,
    pub name: Option<String>,
    pub status: TaskStatus,
    /// Why it has this status, where the exit code does not say.
    pub reason: Option<String>,
    pub exit_code: Option<i32>,
    pub command: Vec<String>,
    pub cwd: String,
    pub priority: Priority,
    pub after: Vec<String>,
    /// The time limit; `None` if there is none.
    pub timeout_ms: Option<u64>,
    pub created: String,
    pub started: Option<String>,
    pub ended: Option<String>,
    /// How long it had run when its clock last stopped, and since when that clock has been running.
    pub ran_ms: u64,
    pub running_since: Option<String>,
    /// The id of its terminal.
    pub terminal: Option<String>,
    /// The MCP server that started it for its client.
    pub owner: Option<String>,
    /// Its supervisor.
    pub pid: i32,
    /// Bytes of output that could not be written.
    pub lost_bytes: u64,
    /// Whether a bug in nexus lost some of its output. Left out unless it is so.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lost_to_bug: bool,
}

pub fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_micros(time).to_string()
}

fn since(time: Option<&String>, now: SystemTime) -> Option<Duration> {
    now.duration_since(humantime::parse_rfc3339(time?).ok()?).ok()
}

impl Record {
    pub fn has_ended(&self) -> bool {
        self.ended.is_some()
    }

    pub fn ended_ago(&self, now: SystemTime) -> Option<Duration> {
        since(self.ended.as_ref(), now)
    }

    pub fn run_time(&self, now: SystemTime) -> Duration {
        Duration::from_millis(self.ran_ms) + since(self.running_since.as_ref(), now).unwrap_or_default()
    }

    pub fn command_line(&self) -> String {
        shell_words(&self.command)
    }

    pub fn end(&mut self, status: TaskStatus, reason: Option<String>, now: SystemTime) {
        self.status = status;
        self.reason = reason;
        self.ended = Some(timestamp(now));
        self.running_since = None;
    }

    /// Its status in words, with the cause.
    pub fn outcome(&self) -> String {
        let status = self.status.name();
        match (&self.reason, self.exit_code) {
            (Some(reason), _) => format!("{status}: {reason}"),
            (None, Some(code)) if self.status == TaskStatus::Failed => format!("{status}: exit code {code}"),
            _ => status.into(),
        }
    }

    /// Why some of its output is missing, in words.
    pub fn loss(&self) -> Option<String> {
        if self.lost_to_bug {
            Some("a bug in nexus lost some of its output".into())
        } else if self.lost_bytes > 0 {
            Some(format!("{} bytes of output could not be written: is the disk full?", self.lost_bytes))
        } else {
            None
        }
    }
}
