//! Shows the state in the tmux window's name, or in the terminal's own title.

use super::{
    branch::Branch,
    tmux::{Caption, Tmux},
};
use crate::{
    config::{Placeholder, Title},
    protocol::{
        clock::{Time, earliest, ms},
        state::Terminal,
        text::{file_name, fill, printable, shorten},
    },
    sys::Wait,
};
use std::{mem, time::Duration};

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
    /// A title is due, and waits for the end of a sequence of the program's.
    is_held: bool,
    saved_title: bool,
    /// Only while a title shows it.
    branch: Option<Branch>,
}

impl Titles {
    /// `tty` is the name of the user's terminal.
    pub fn new(settings: Title, tty: &str) -> Self {
        let tmux = Tmux::find(tty, settings.tmux);
        Self { settings, tmux, wanted: None, shown: None, due: None, is_held: false, saved_title: false, branch: None }
    }

    pub(super) fn tmux(&self) -> Option<&Tmux> {
        self.tmux.as_ref()
    }

    pub fn configure(&mut self, settings: &Title, terminal: &Terminal, now: Time) {
        if *settings == self.settings {
            return;
        }
        self.settings = settings.clone();
        if let Some(tmux) = &mut self.tmux {
            tmux.names_window = settings.tmux;
        }
        self.shown = None;
        self.show(terminal, now);
    }

    pub fn due(&self) -> Option<Time> {
        earliest(self.due, self.branch.as_ref().and_then(|branch| branch.lookout.due()))
    }

    pub fn wait(&self) -> Option<Wait<'_>> {
        self.branch.as_ref()?.lookout.wait()
    }

    pub(super) fn folder_changed(&mut self, now: Time) {
        if let Some(branch) = &mut self.branch {
            branch.lookout.signalled(now);
        }
    }

    pub(super) fn hear_of_branch(&mut self, terminal: &Terminal, now: Time) {
        if self.branch.as_mut().is_some_and(|branch| branch.update(now)) {
            self.caption(terminal, now);
        }
    }

    pub fn show(&mut self, terminal: &Terminal, now: Time) {
        let is_on = self.tmux.is_some() || self.settings.terminal;
        if is_on && self.settings.uses(Placeholder::Branch) {
            self.branch.get_or_insert_with(Branch::new).follow(&terminal.cwd, now);
        } else {
            self.branch = None;
        }
        if is_on || self.saved_title {
            self.caption(terminal, now);
        }
    }

    fn caption(&mut self, terminal: &Terminal, now: Time) {
        let status = &terminal.status;
        let title = render(&self.settings, terminal, self.branch.as_ref().map_or("", Branch::name));
        self.wanted =
            Some(Caption { title, state: status.state, program: status.program.clone(), name: terminal.name.clone() });
        self.schedule(now);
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
        if let Some(branch) = &mut self.branch {
            branch.lookout.ask_if_due(now);
        }
        let was_held = mem::take(&mut self.is_held);
        let is_due = self.due.take_if(|due| *due <= now).is_some() || was_held;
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
        } else if !may_write {
            self.is_held = true;
        } else if !self.settings.terminal {
            if mem::take(&mut self.saved_title) {
                output += RESTORE_TITLE;
            }
        } else {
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

fn render(settings: &Title, terminal: &Terminal, branch: &str) -> String {
    let status = &terminal.status;
    let given_name = terminal.given_name().map_or(String::new(), |name| format!("{name}:"));
    let title = fill(&settings.format, |key| {
        let value = match key.parse().ok()? {
            Placeholder::Icon => settings.icons.of(status.state),
            Placeholder::Program => &status.program,
            Placeholder::State => status.state.name(),
            Placeholder::Name => &terminal.name,
            Placeholder::GivenName => &given_name,
            Placeholder::Dir => match file_name(&terminal.cwd) {
                "" => "/",
                name => name,
            },
            Placeholder::Cwd => &terminal.cwd,
            Placeholder::Branch => branch,
        };
        Some(value.into())
    });
    shorten(&printable(&title), 100)
}
