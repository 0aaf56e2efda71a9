//! Shows the state in the tmux window's name, or in the terminal's own title.

use super::tmux::{Caption, Tmux};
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
    wanted: Option<Caption>,
    shown: Option<Caption>,
    due: Option<Time>,
    saved_title: bool,
}

impl Titles {
    /// `tty` is the name of the user's terminal.
    pub fn new(settings: Title, tty: &str) -> Self {
        let tmux = Tmux::find(tty, settings.tmux);
        Self { settings, tmux, wanted: None, shown: None, due: None, saved_title: false }
    }

    pub(super) fn tmux(&self) -> Option<&Tmux> {
        self.tmux.as_ref()
    }

    pub fn due(&self) -> Option<Time> {
        self.due
    }

    pub fn show(&mut self, terminal: &Terminal, now: Time) {
        if self.tmux.is_some() || self.settings.terminal {
            let status = &terminal.status;
            let title = render(&self.settings, terminal);
            self.wanted = Some(Caption {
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

    /// Collects a call to tmux that has ended. Returns whether the pane has turned out not to be ours.
    pub fn reap(&mut self, now: Time) -> bool {
        let disowned = self.tmux.take_if(|tmux| !tmux.reap()).is_some();
        self.schedule(now);
        disowned
    }

    /// Returns what to write to the user's terminal. `may_write` is false in the middle of a program's sequence.
    pub fn update(&mut self, now: Time, may_write: bool) -> String {
        let is_due = self.due.take_if(|due| *due <= now).is_some();
        let mut output = String::new();
        if !is_due || self.wanted == self.shown {
            return output;
        }
        let Some(wanted) = self.wanted.clone() else { return output };
        if let Some(tmux) = &mut self.tmux {
            // If an earlier call to tmux is still running, its end schedules another try.
            if tmux.show(&wanted) {
                self.shown = Some(wanted);
            }
        } else if self.settings.terminal && may_write {
            if !self.saved_title {
                self.saved_title = true;
                output += SAVE_TITLE;
            }
            output += &format!("\x1b]2;{}\x07", wanted.title);
            self.shown = Some(wanted);
        }
        output
    }

    /// Takes back all that we set. Returns what to write to the user's terminal.
    pub fn restore(&mut self) -> &'static str {
        if let Some(tmux) = &mut self.tmux {
            tmux.restore();
        }
        if self.saved_title { RESTORE_TITLE } else { "" }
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
            "dir" => match file_name(&terminal.cwd) {
                "" => "/",
                name => name,
            },
            "cwd" => &terminal.cwd,
            _ => return None,
        };
        Some(value.into())
    });
    shorten(&printable(&title), 100)
}
