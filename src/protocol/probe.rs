//! What the kernel says about a terminal at one moment.

use serde::{Deserialize, Serialize};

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
