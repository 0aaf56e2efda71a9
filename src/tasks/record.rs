//! What is stored about a task. Later versions must read this one: fields are only added.

use crate::protocol::text::shell_words;
use serde::{Deserialize, Serialize};
use std::time::{Duration, SystemTime};

pub const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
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

impl Status {
    pub fn name(self) -> &'static str {
        ["pending", "running", "paused", "completed", "failed", "cancelled", "timed_out", "unknown"][self as usize]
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
    pub status: Status,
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

    pub fn end(&mut self, status: Status, reason: Option<String>, now: SystemTime) {
        (self.status, self.reason, self.ended, self.running_since) = (status, reason, Some(timestamp(now)), None);
    }

    /// Its status in words, with the cause.
    pub fn outcome(&self) -> String {
        let code = self.exit_code.filter(|_| self.status == Status::Failed).map(|code| format!("exit code {code}"));
        self.reason
            .clone()
            .or(code)
            .map_or(self.status.name().into(), |cause| format!("{}: {cause}", self.status.name()))
    }
}
