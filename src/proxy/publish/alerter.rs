//! Sends alerts out: to the user's terminal, and to their command.

use crate::{
    config::{self, AlertEvent},
    protocol::{
        clock::{Time, ms},
        state::Terminal,
        text::{printable, shorten, span},
        wire::Outcome,
    },
    session::Alert,
};
use std::{
    env,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
    time::Duration,
};

/// Commands that hang must not pile up.
const MAX_COMMANDS: usize = 16;
/// Alerts beyond this many bytes that wait for the window are dropped.
const MAX_UNWRITTEN: usize = 4096;
/// How soon to look again whether the program has finished the sequence that it was in.
const RETRY: Duration = ms(100);

#[derive(Default)]
pub struct Alerter {
    pub settings: config::Alerts,
    unwritten: String,
    due: Option<Time>,
    commands: Vec<Child>,
}

impl Alerter {
    pub fn due(&self) -> Option<Time> {
        self.due
    }

    pub fn raise(&mut self, alert: &Alert, terminal: &Terminal, now: Time) {
        let message = message(alert, terminal);
        if self.unwritten.len() < MAX_UNWRITTEN {
            if self.settings.notification {
                let term = env::var("TERM").unwrap_or_default();
                self.unwritten += &notification(&message, &term, terminal.tmux_pane.is_some());
            }
            if self.settings.bell {
                self.unwritten.push('\x07');
            }
            self.due = Some(now);
        }
        if let Some(script) = &self.settings.command
            && self.commands.len() < MAX_COMMANDS
        {
            let mut command = Command::new("/bin/sh");
            command.args(["-c", script]).process_group(0);
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            for (name, value) in details(alert, terminal, message) {
                command.env(name, value.replace('\0', ""));
            }
            if let Ok(child) = command.spawn() {
                self.commands.push(child);
            }
        }
    }

    /// Returns what to write to the user's terminal. `may_write` is false in the middle of a program's sequence.
    pub fn update(&mut self, now: Time, may_write: bool) -> String {
        let ready = if may_write { std::mem::take(&mut self.unwritten) } else { String::new() };
        self.due = (!self.unwritten.is_empty()).then_some(now + RETRY);
        ready
    }

    pub fn reap(&mut self) {
        self.commands.retain_mut(|child| matches!(child.try_wait(), Ok(None)));
    }
}

fn message(alert: &Alert, terminal: &Terminal) -> String {
    let Terminal { name, status, .. } = terminal;
    let command = terminal.command.as_ref().filter(|_| alert.exit_code.is_some());
    let work = shorten(command.unwrap_or(&status.program), 60);
    let ending = match (alert.outcome, alert.exit_code) {
        (Some(Outcome::Error), Some(code)) => format!("failed with exit code {code}"),
        (Some(Outcome::Error), None) => "failed".into(),
        (Some(Outcome::Interrupted), _) => "was interrupted".into(),
        (Some(Outcome::Closed), _) => "is back".into(),
        _ => "finished".into(),
    };
    printable(&match alert.event {
        AlertEvent::NeedsYou => match &terminal.queue_paused {
            Some(cause) if status.dialog.is_none() => format!("{name} needs you (its queue is paused: {cause})"),
            _ => format!("{name} needs you ({})", status.reason),
        },
        AlertEvent::Finished => format!("{name}: {work} {ending} after {}", span(alert.after)),
    })
}

/// The environment of the user's command.
fn details(alert: &Alert, terminal: &Terminal, message: String) -> [(&'static str, String); 12] {
    let dialog = terminal.status.dialog.as_ref();
    [
        ("NEXUS_EVENT", alert.event.name().into()),
        ("NEXUS_MESSAGE", message),
        ("NEXUS_ID", terminal.id.clone()),
        ("NEXUS_NAME", terminal.name.clone()),
        ("NEXUS_STATE", terminal.status.state.name().into()),
        ("NEXUS_PROGRAM", terminal.status.program.clone()),
        ("NEXUS_CWD", terminal.cwd.clone()),
        ("NEXUS_COMMAND", terminal.command.clone().unwrap_or_default()),
        ("NEXUS_DIALOG", dialog.map_or(String::new(), |dialog| dialog.text.clone())),
        ("NEXUS_OUTCOME", alert.outcome.map_or("", Outcome::name).into()),
        ("NEXUS_EXIT_CODE", alert.exit_code.map_or(String::new(), |code| code.to_string())),
        ("NEXUS_SECONDS", alert.after.as_secs().to_string()),
    ]
}

/// The text never starts with a number, which some terminals would take for another kind of OSC 9.
fn notification(message: &str, term: &str, in_tmux: bool) -> String {
    let sequence = if term.starts_with("rxvt") {
        format!("\x1b]777;notify;nexus;{message}\x07")
    } else {
        format!("\x1b]9;nexus: {message}\x07")
    };
    if in_tmux { format!("\x1bPtmux;\x1b{sequence}\x1b\\") } else { sequence }
}
