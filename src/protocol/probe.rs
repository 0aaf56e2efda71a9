//! What the kernel says about a terminal at one moment.

use serde::{Deserialize, Serialize};

/// Stands for a program's name, or for its arguments, where the system keeps them from us.
const HIDDEN: &str = "hidden";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Probe {
    /// The foreground process group; 0 if there is none.
    pub group: i32,
    /// Its members, parents before children.
    pub processes: Vec<Process>,
    /// The processes between the proxy and the first member, nearest to that member first.
    pub ancestors: Vec<Process>,
    /// The groups that have had the foreground, and whose leaders live on without it, as after Ctrl-Z.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub background: Vec<i32>,
    /// ICANON: the kernel edits the line, and the program gets it at Enter.
    pub canonical: bool,
    pub echo: bool,
    /// Whether input is waiting that no program has read.
    pub unread: bool,
    /// Whether a member is blocked reading this terminal; `None` where that was not or cannot be seen.
    pub reading: Option<bool>,
    /// Looked at only where `reading` cannot be seen: the group is one process, which is asleep, has no child, and has
    /// the terminal as its input.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sleeps_alone: bool,
}

impl Probe {
    pub fn may_be_reading(&self) -> bool {
        self.reading != Some(false)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Process {
    pub pid: i32,
    pub argv: Vec<String>,
    /// The executable with links resolved; empty if it cannot be read.
    pub exe: String,
    /// Whether its standard input is known to be something other than a terminal.
    pub piped: bool,
}

impl Process {
    /// One of which nothing but the number is known.
    pub fn hidden(pid: i32) -> Self {
        Self { pid, argv: vec![HIDDEN.into()], ..Self::default() }
    }

    pub fn is_hidden(&self) -> bool {
        self.exe.is_empty() && self.argv == [HIDDEN]
    }

    /// Unknown arguments must not pass for none: with none, sudo would be a session and python a REPL.
    pub fn argv_with_hidden_arguments(program: &str) -> Vec<String> {
        vec![program.into(), HIDDEN.into()]
    }
}
