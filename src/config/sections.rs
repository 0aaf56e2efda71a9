//! The tables of the configuration file, with their defaults.

use super::Pattern;
use crate::protocol::{
    state::{Light, State},
    wire::OnBusy,
};
use serde::Deserialize;
use std::{num::NonZeroUsize, time::Duration};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Shell {
    pub command: Option<String>,
    pub keep: KeepPolicy,
}

/// Which terminals live on when their window goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeepPolicy {
    #[default]
    Never,
    Agents,
    Always,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Detect {
    pub cli_prompts: Vec<Pattern>,
    pub agents: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(default)]
pub struct Send {
    pub on_busy: BusyChoice,
    pub risky_words: Vec<String>,
    /// Whether a line that is written to a terminal's `input` is a send.
    pub plain_lines: bool,
}

impl Default for Send {
    fn default() -> Self {
        let words = "rm sudo dd mkfs shred shutdown reboot poweroff kill killall pkill --force --hard";
        Self { on_busy: BusyChoice::Ask, risky_words: words.split(' ').map(Into::into).collect(), plain_lines: true }
    }
}

/// What to do about a terminal that is not ready.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum BusyChoice {
    Ask,
    Skip,
    Queue,
    Interrupt,
    Force,
}

impl BusyChoice {
    /// What the proxy is told, unless a person who is asked says otherwise.
    pub fn policy(self) -> OnBusy {
        match self {
            Self::Ask | Self::Skip => OnBusy::Skip,
            Self::Queue => OnBusy::Queue,
            Self::Interrupt => OnBusy::Interrupt,
            Self::Force => OnBusy::Force,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct Title {
    pub format: String,
    pub icons: Icons,
    /// Name tmux windows.
    pub tmux: bool,
    /// Set the terminal's own title when not in tmux.
    pub terminal: bool,
}

impl Default for Title {
    fn default() -> Self {
        Self { format: "{icon} {name:}{program}".into(), icons: Icons::Emoji, tmux: true, terminal: false }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Report {
    pub status: StatusReports,
}

/// Whether the state goes out to the user's terminal as OSC 7501.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StatusReports {
    /// Only to a terminal that answers the protocol's query.
    #[default]
    Auto,
    On,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Icons {
    Emoji,
    Plain,
}

impl Icons {
    pub fn of(self, state: State) -> &'static str {
        self.lit(state.light())
    }

    pub fn lit(self, light: Light) -> &'static str {
        match (self, light) {
            (Self::Emoji, Light::Green) => "🟢",
            (Self::Emoji, Light::Yellow) => "🟡",
            (Self::Emoji, Light::Red) => "🔴",
            (Self::Plain, Light::Green) => "+",
            (Self::Plain, Light::Yellow) => "~",
            (Self::Plain, Light::Red) => "!",
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Alerts {
    pub notification: bool,
    pub bell: bool,
    pub command: Option<String>,
    pub events: Vec<AlertEvent>,
    #[serde(with = "humantime_serde")]
    pub blocked_after: Duration,
    #[serde(with = "humantime_serde")]
    pub finished_after: Duration,
}

impl Default for Alerts {
    fn default() -> Self {
        Self {
            notification: false,
            bell: false,
            command: None,
            events: vec![AlertEvent::NeedsYou, AlertEvent::Finished],
            blocked_after: Duration::from_secs(3),
            finished_after: Duration::from_secs(30),
        }
    }
}

impl Alerts {
    pub fn are_on(&self) -> bool {
        self.notification || self.bell || self.command.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AlertEvent {
    NeedsYou,
    Finished,
}

impl AlertEvent {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Panel {
    pub presets: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Remote {
    /// The ssh program and its options.
    pub ssh: Vec<String>,
    /// How the shell of another machine runs nexus.
    pub nexus: Option<String>,
    #[serde(with = "humantime_serde")]
    pub timeout: Duration,
}

impl Default for Remote {
    fn default() -> Self {
        Self { ssh: vec!["ssh".into()], nexus: None, timeout: Duration::from_secs(10) }
    }
}

#[derive(Debug, Deserialize)]
#[serde(default)]
pub struct Tasks {
    pub max_running: NonZeroUsize,
}

impl Default for Tasks {
    fn default() -> Self {
        Self { max_running: const { NonZeroUsize::new(10).unwrap() } }
    }
}
