//! Makes a terminal's state known: in `state.json`, in titles, and by alerts.

mod alerter;
mod branch;
mod titles;
mod tmux;

pub use titles::Titles;

use crate::{
    config::Config,
    protocol::{
        clock::{Time, earliest, ms},
        state::Terminal,
    },
    registry::TerminalFiles,
    session::{Alert, Session},
};
use alerter::Alerter;
use std::time::{Duration, SystemTime};

/// Lets an `rm -r` finish before the terminal's files come back.
const REBUILD_DELAY: Duration = ms(200);
/// Each failed attempt doubles that delay, up to this.
const MAX_REBUILD_DELAY: Duration = ms(10_000);

pub struct Publisher {
    pub files: TerminalFiles,
    pub terminal: Terminal,
    /// What `state.json` holds; `None` if it could not be written.
    written: Option<Terminal>,
    check_files_at: Option<Time>,
    retry_delay: Duration,
    /// Only a window has titles.
    pub titles: Option<Titles>,
    alerter: Alerter,
}

impl Publisher {
    pub fn new(files: TerminalFiles, terminal: Terminal) -> Self {
        Self {
            files,
            terminal,
            written: None,
            check_files_at: None,
            retry_delay: REBUILD_DELAY,
            titles: None,
            alerter: Alerter::default(),
        }
    }

    pub fn configure(&mut self, config: &Config, now: Time) {
        self.files.takes_plain_lines = config.send.plain_lines;
        self.alerter.settings = config.alerts.clone();
        if let Some(titles) = &mut self.titles {
            titles.configure(&config.title, &self.terminal, now);
        }
    }

    pub fn hear_of_branch(&mut self, now: Time) {
        if let Some(titles) = &mut self.titles {
            titles.hear_of_branch(&self.terminal, now);
        }
    }

    /// It may be the runtime folder, or a repository.
    pub fn folder_changed(&mut self, now: Time) {
        self.check_files_soon(now);
        if let Some(titles) = &mut self.titles {
            titles.folder_changed(now);
        }
    }

    pub fn due(&self) -> Option<Time> {
        let titles = self.titles.as_ref().and_then(Titles::due);
        earliest(earliest(titles, self.alerter.due()), self.check_files_at)
    }

    /// Publishes the terminal as the session describes it. Returns false if that was published already.
    pub fn publish(&mut self, session: Option<&Session>, now: Time) -> bool {
        self.refresh(session);
        if self.written.as_ref() == Some(&self.terminal) {
            return false;
        }
        self.write_state();
        if self.written.is_none() {
            self.check_files_soon(now);
        }
        if let Some(titles) = &mut self.titles {
            titles.show(&self.terminal, now);
        }
        true
    }

    fn refresh(&mut self, session: Option<&Session>) {
        let terminal = &mut self.terminal;
        let old_state = terminal.status.state;
        if let Some(session) = session {
            session.describe(terminal);
        }
        let tmux = self.titles.as_ref().and_then(Titles::tmux);
        terminal.tmux_socket = tmux.map(|tmux| tmux.socket.clone());
        terminal.tmux_pane = tmux.map(|tmux| tmux.pane.clone());
        if terminal.status.state != old_state || terminal.since.is_empty() {
            terminal.since = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        }
    }

    fn write_state(&mut self) {
        self.written = match self.files.publish(&self.terminal) {
            Ok(()) => Some(self.terminal.clone()),
            Err(_) => None,
        };
    }

    pub fn raise(&mut self, alert: &Alert, now: Time) {
        self.alerter.raise(alert, &self.terminal, now);
    }

    fn check_files_soon(&mut self, now: Time) {
        self.check_files_at.get_or_insert(now + REBUILD_DELAY);
    }

    /// If a check is due, makes our files anew if something has removed them, and writes the state if that has failed.
    /// It keeps trying: the runtime folder comes back with the next login, and a full one gets room again.
    /// Returns whether an attempt has failed.
    pub fn check_files(&mut self, now: Time) -> bool {
        if self.check_files_at.take_if(|at| *at <= now).is_none() {
            return false;
        }
        if !self.files.is_intact() {
            self.written = None;
            if let Ok(name) = self.files.rebuild(&self.terminal.name) {
                self.terminal.name = name;
            }
        }
        if self.written.is_none() {
            self.write_state();
        }
        let has_failed = self.written.is_none() || !self.files.is_intact();
        if has_failed {
            self.retry_delay = (self.retry_delay * 2).min(MAX_REBUILD_DELAY);
            self.check_files_at = Some(now + self.retry_delay);
        } else {
            self.retry_delay = REBUILD_DELAY;
        }
        has_failed
    }

    /// Collects our children that have ended. Returns whether the tmux pane has turned out not to be ours.
    pub fn reap(&mut self, now: Time) -> bool {
        self.alerter.reap();
        self.titles.as_mut().is_some_and(|titles| titles.reap(now))
    }

    /// The title and the alerts that are due. `may_write` is false in the middle of a program's sequence.
    pub fn output_for_window(&mut self, now: Time, may_write: bool) -> String {
        let title = self.titles.as_mut().map(|titles| titles.update(now, may_write));
        title.unwrap_or_default() + &self.alerter.update(now, may_write)
    }
}
