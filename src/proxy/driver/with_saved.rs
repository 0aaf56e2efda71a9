//! Brings what a restore needs from the session to the disk, and notes why the terminal ends.

use super::SessionDriver;
use crate::{
    protocol::{
        clock::Time,
        saved::{self, CloseCause, SavedEnd, SavedTerminal},
        state::Kind,
    },
    proxy::run::End,
    session::Session,
};
use std::time::SystemTime;

impl SessionDriver {
    /// Saves the terminal if it has changed. After its end is known, what its programs do no longer counts.
    pub(super) fn save(&mut self) {
        let (terminal, old) = (&self.publisher.terminal, &self.saver.saved);
        let Some(session) = &self.session else { return };
        if terminal.task.is_some() || terminal.owner.is_some() || old.end.is_some() {
            return;
        }
        let may_store_text = self.settings.config.log.enabled;
        let held = || session.held_to_save().filter(|_| may_store_text);
        let withheld = if may_store_text { session.private_held() } else { terminal.queued };
        let agent = session.agent_to_save();
        let keep = self.keeping.choice == Some(true);
        let is_same = (&old.name, &old.tags, old.muted, &old.cwd)
            == (&terminal.name, &terminal.tags, terminal.muted, &terminal.cwd)
            && (old.agent.as_ref(), old.withheld, old.keep) == (agent, withheld, keep)
            && old.held.iter().eq(held());
        if is_same {
            return;
        }
        self.saver.save(SavedTerminal {
            version: saved::VERSION,
            id: terminal.id.clone(),
            name: terminal.name.clone(),
            host: terminal.host.clone(),
            cwd: terminal.cwd.clone(),
            tags: terminal.tags.clone(),
            muted: terminal.muted,
            keep,
            shell: (!session.runs_without_shell()).then(|| terminal.shell.clone()),
            // A shell's commands are not worth a write each. The last is noted at the end.
            program: session.runs_without_shell().then(|| terminal.shell.clone()),
            agent: agent.cloned(),
            held: held().cloned().collect(),
            withheld,
            end: None,
            superseded: false,
        });
    }

    /// `end` is why the loop has stopped, and `first_process` how that ended, if it has.
    pub fn note_end(&mut self, end: End, first_process: Option<End>, now: Time) {
        let cause = match (end, first_process, &self.session) {
            (End::Signal(libc::SIGHUP), None, _) if !self.publisher.terminal.windowless => CloseCause::LostWindow,
            // It was kept for its agent, and that was asked to quit.
            _ if self.has_served() && self.saver.saved.agent.is_none() => CloseCause::Exited,
            _ if self.was_told_to_end => CloseCause::Died,
            (_, Some(End::Status(status)), Some(session)) => session.cause_of_exit(status, now),
            (_, Some(End::Status(_) | End::Signal(libc::SIGINT)), _) => CloseCause::Exited,
            _ => CloseCause::Died,
        };
        self.save_end(cause);
    }

    /// The first cause counts.
    pub(super) fn save_end(&mut self, cause: CloseCause) {
        self.save();
        if self.saver.saved.end.is_some() {
            return;
        }
        let status = &self.publisher.terminal.status;
        let mut saved = SavedTerminal::clone(&self.saver.saved);
        saved.end = Some(SavedEnd { cause, time: humantime::format_rfc3339_millis(SystemTime::now()).to_string() });
        if status.kind != Kind::Shell {
            saved.program = Some(status.program.clone());
        }
        self.saver.save(saved);
    }

    pub(super) fn inquiry_due(&self) -> Option<Time> {
        self.inquirer.due().or_else(|| self.session.as_ref().and_then(Session::inquiry_due))
    }

    /// Takes up the answer to an inquiry about the agent's conversation, and starts the next if it is due.
    pub(super) fn inquire(&mut self, now: Time) {
        if self.inquiry_due().is_none_or(|due| due > now) {
            return;
        }
        let answer = self.inquirer.take_answer(now);
        let Some(session) = &mut self.session else { return };
        if let Some((inquiry, finding)) = answer {
            session.take_finding(&inquiry, finding);
        }
        if self.inquirer.due().is_none()
            && let Some(inquiry) = session.take_inquiry(now)
        {
            self.inquirer.ask(inquiry, now);
        }
        self.publish(now);
    }
}
