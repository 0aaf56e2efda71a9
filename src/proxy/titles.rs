//! Shows the state in the tmux window's name, or in the terminal's own title.

use super::tmux::{Shown, Tmux};
use crate::{
    config::Title,
    protocol::{
        clock::{Time, ms},
        state::Terminal,
        text::{file_name, fill, printable, shorten},
    },
};
use std::time::Duration;

/// A command that is over within this time changes no title.
const DEBOUNCE: Duration = ms(40);
const SAVE_TITLE: &str = "\x1b[22;2t";
const RESTORE_TITLE: &str = "\x1b[23;2t";

pub struct Titles {
    settings: Title,
    tmux: Option<Tmux>,
    wanted: Option<Shown>,
    shown: Option<Shown>,
    due: Option<Time>,
    saved_title: bool,
}

impl Titles {
    /// `outer` is the user's terminal.
    pub fn new(settings: Title, outer: &str) -> Self {
        Self { tmux: Tmux::find(outer, settings.tmux), settings, ..Self::none() }
    }

    /// For a terminal with no window.
    pub fn none() -> Self {
        Self { settings: Title::default(), tmux: None, wanted: None, shown: None, due: None, saved_title: false }
    }

    /// The socket of our tmux server, and our pane.
    pub fn pane(&self) -> Option<(String, String)> {
        self.tmux.as_ref().map(Tmux::pane)
    }

    pub fn due(&self) -> Option<Time> {
        self.due
    }

    pub fn show(&mut self, terminal: &Terminal, now: Time) {
        if self.tmux.is_some() || self.settings.terminal {
            let status = &terminal.status;
            let title = render(&self.settings, terminal);
            self.wanted = Some(Shown {
                title,
                state: status.state,
                program: status.program.clone(),
                name: terminal.name.clone(),
            });
            self.schedule(now);
        }
    }

    fn schedule(&mut self, now: Time) {
        if self.wanted != self.shown {
            self.due.get_or_insert(now + DEBOUNCE);
        }
    }

    /// Returns whether the pane has turned out not to be ours.
    pub fn child_ended(&mut self, now: Time) -> bool {
        let disowned = self.tmux.take_if(|tmux| !tmux.reap()).is_some();
        self.schedule(now);
        disowned
    }

    /// Returns what to write to the user's terminal. `may_write` is false in the middle of a program's sequence.
    pub fn update(&mut self, now: Time, may_write: bool) -> Vec<u8> {
        let is_due = self.due.take_if(|due| *due <= now).is_some();
        let Some(wanted) = self.wanted.clone().filter(|_| is_due && self.wanted != self.shown) else {
            return Vec::new();
        };
        if let Some(tmux) = &mut self.tmux {
            // If tmux is busy, its ending brings us back here.
            if tmux.show(&wanted) {
                self.shown = Some(wanted);
            }
        } else if self.settings.terminal && may_write {
            let save = if std::mem::replace(&mut self.saved_title, true) { "" } else { SAVE_TITLE };
            return format!("{save}\x1b]2;{}\x07", self.shown.insert(wanted).title).into();
        }
        Vec::new()
    }

    pub fn restore(&mut self) -> Vec<u8> {
        self.tmux.iter_mut().for_each(Tmux::restore);
        if self.saved_title { RESTORE_TITLE.into() } else { Vec::new() }
    }
}

fn render(settings: &Title, terminal: &Terminal) -> String {
    let status = &terminal.status;
    let title = fill(&settings.format, |key| {
        let value = match key {
            "icon" => settings.icons.of(status.state),
            "program" => &status.program,
            "state" => status.state.name(),
            "name" => &terminal.name,
            "dir" => Some(file_name(&terminal.cwd)).filter(|name| !name.is_empty()).unwrap_or("/"),
            "cwd" => &terminal.cwd,
            _ => return None,
        };
        Some(value.into())
    });
    shorten(&printable(&title), 100)
}
