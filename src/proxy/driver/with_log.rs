//! Brings the session's entries to the log, and adds the one for the terminal's closing.

use super::SessionDriver;
use crate::{
    protocol::{
        clock::{Time, ms},
        log::EntryOutcome,
    },
    proxy::{run::End, scribe::ReplyLead},
    session::LogNews,
};
use std::{
    env,
    time::{Duration, Instant},
};

/// How long a closing terminal waits for the disk: with a window that someone is looking at, and with none.
const WINDOW_PATIENCE: Duration = ms(500);
const WINDOWLESS_PATIENCE: Duration = ms(2000);

impl SessionDriver {
    pub(super) fn log(&mut self, news: LogNews) {
        let terminal = &self.publisher.terminal;
        match news {
            LogNews::UnderWay(entry) => self.scribe.note(entry, terminal),
            LogNews::Retracted(id) => self.scribe.retract(id),
            LogNews::Ended(entry, source) => {
                let lead = source.and_then(|source| {
                    Some(ReplyLead { rules: self.session.as_ref()?.reply_file(&source.profile)?, source })
                });
                self.scribe.record(entry, lead, terminal);
            }
        }
    }

    /// `end` is how the first process ended, if it has. A task's end is in its own record.
    pub fn log_closing(&mut self, end: Option<End>, now: Time) {
        let terminal = &self.publisher.terminal;
        let Some(session) = self.session.as_mut().filter(|_| terminal.task.is_none()) else { return };
        let mut entry = session.closing_entry(now);
        entry.program.clone_from(&terminal.shell);
        if entry.cwd.is_empty() {
            // The program ended before it was probed, so we are still where it started.
            entry.cwd = env::current_dir().unwrap_or_default().to_string_lossy().into();
        }
        entry.exit_code = end.map(End::code);
        // A shell's status is only that of its last command.
        let has_result = session.runs_without_shell() && !self.was_told_to_end;
        entry.outcome = match entry.exit_code.filter(|_| has_result) {
            Some(0) => EntryOutcome::Done,
            Some(_) => EntryOutcome::Error,
            None => EntryOutcome::Closed,
        };
        entry.text.clone_from(&self.first_command);
        self.scribe.record(entry, None, terminal);
    }

    pub(super) fn finish_writing(&mut self) {
        let terminal = &self.publisher.terminal;
        let patience = if terminal.windowless { WINDOWLESS_PATIENCE } else { WINDOW_PATIENCE };
        let began = Instant::now();
        self.scribe.finish(patience, terminal);
        self.saver.finish(patience.saturating_sub(began.elapsed()));
    }
}
