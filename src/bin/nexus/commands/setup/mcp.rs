//! Adding `nexus mcp` to an agent, through that agent's own command: only it knows the format of its settings.

use crate::protocol::text::shell_words;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::process::{Command, Stdio};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum McpClient {
    Claude,
    Codex,
}

impl McpClient {
    pub const ALL: [Self; 2] = [Self::Claude, Self::Codex];

    pub fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    /// `nexus` is that program's path.
    pub fn adding(self, nexus: &str) -> Vec<String> {
        // Each is below the time after which that client gives up on a call.
        let max_wait = match self {
            Self::Claude => "10m",
            Self::Codex => "280s",
        };
        self.changing("add", &["--", nexus, "mcp", "--max-wait", max_wait])
    }

    pub fn removing(self) -> Vec<String> {
        self.changing("remove", &[])
    }

    /// Asking may make the client write files of its own, so a dry run does not.
    pub fn has_nexus(self) -> bool {
        run(&[self.program(), "mcp", "get", "nexus"].map(String::from)).is_ok()
    }

    fn changing(self, verb: &str, rest: &[&str]) -> Vec<String> {
        let scope: &[&str] = if self == Self::Claude { &["--scope", "user"] } else { &[] };
        [&[self.program(), "mcp", verb], scope, &["nexus"], rest].concat().into_iter().map(Into::into).collect()
    }
}

pub fn run(words: &[String]) -> Result<()> {
    let output = Command::new(&words[0]).args(&words[1..]).stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("cannot run {}", words[0]))?;
    let complaint = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
    ensure!(output.status.success(), "`{}` failed: {}", shell_words(words), String::from_utf8_lossy(complaint).trim());
    Ok(())
}
