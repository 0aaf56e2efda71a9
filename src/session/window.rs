//! A window that goes, or shows another terminal.

use super::{Effect, Session};
use crate::{
    protocol::{
        clock::Time,
        state::{Kind, Status, Terminal},
    },
    screen::Screen,
};

impl Session {
    pub fn screen(&self) -> &Screen {
        &self.screen
    }

    /// Whether the window gets the output from here on. While it does not, the session answers the program's queries.
    pub fn set_window_present(&mut self, is_present: bool, now: Time) -> Vec<Effect> {
        self.parse(now);
        if is_present {
            self.screen.leave_queries();
        } else {
            self.screen.answer_queries();
            // Otherwise every result would count as seen.
            self.attention.focused.take_if(|focused| *focused);
        }
        self.schedule.at_once(now);
        self.outbox.take()
    }

    /// `nexus attach` runs here, and shows this other terminal.
    pub fn set_shown_terminal(&mut self, shown: Option<&Terminal>, now: Time) {
        if self.shown_terminal.as_deref() != shown {
            self.shown_terminal = shown.cloned().map(Box::new);
            self.schedule.at_once(now);
        }
    }

    /// The status to tell of while another terminal is shown. It is never ready and has no dialog, so that a
    /// broadcast or an answer reaches that terminal once, through its own gate.
    pub(super) fn borrowed_status(&self) -> Option<Status> {
        let own = &self.verdict().status;
        let shown = self.shown_terminal.as_ref().filter(|_| own.kind != Kind::Shell)?;
        Some(Status {
            state: shown.status.state,
            kind: Kind::Remote,
            program: shown.status.program.clone(),
            program_pid: own.program_pid,
            reason: format!("attached to {0}; send to {0} itself", shown.name),
            ..Status::default()
        })
    }

    pub(super) fn describe_shown_terminal(&self, terminal: &mut Terminal) {
        terminal.attached_to = self.shown_terminal.as_ref().map(|shown| shown.id.clone());
        if let Some(status) = self.borrowed_status() {
            terminal.status = status;
        }
    }
}
