//! Tells the journal of what the session sees, and passes on its news for the log.

use super::{
    Effect, Session,
    inputs::is_secret_prompt,
    journal::{Hand, Journal, Scene},
    keyboard::Token,
};
use crate::{
    deliver::Typist,
    detect::{ReplyFile, turn::TurnId},
    hooks::Step,
    protocol::{clock::Time, log::Entry},
};

/// Whose input has reached the program.
#[derive(Clone, Copy)]
pub(super) enum Source {
    User,
    /// The send that is being typed, or has just been.
    Send,
}

fn hand_of(source: Source, typist: Option<&Typist>) -> Option<Hand<'_>> {
    match source {
        Source::User => Some(Hand::User),
        Source::Send => typist.map(Hand::Send),
    }
}

impl Session {
    /// The ids of entries then differ from those of every other terminal.
    pub fn set_short_id(&mut self, short_id: &str) {
        self.journal.id_prefix = format!("e-{short_id}-");
    }

    pub(super) fn change_journal<T>(&mut self, now: Time, change: impl FnOnce(&mut Journal, Scene) -> T) -> T {
        self.change_journal_with_typist(now, |journal, _, at| change(journal, at))
    }

    fn change_journal_with_typist<T>(
        &mut self,
        now: Time,
        change: impl FnOnce(&mut Journal, Option<&Typist>, Scene) -> T,
    ) -> T {
        let at = Scene {
            verdict: self.detector.verdict(),
            screen: &self.screen,
            cwd: &self.kernel.cwd,
            now,
            epoch_ms: self.time_of_day.epoch_ms_at(now),
        };
        let result = change(&mut self.journal, self.sends.typist(), at);
        for news in self.journal.take_news() {
            self.outbox.push(Effect::Log(news.into()));
        }
        result
    }

    /// Enter is about to be pressed on this text.
    pub(super) fn log_submission(&mut self, text: &str, source: Source, now: Time) {
        let joins_first = self
            .first_prompt
            .under_way
            .filter(|_| !self.verdict().status.state.at_input() && self.verdict().agent().is_some());
        let turn = joins_first.unwrap_or(self.turns.id_for_submission(self.verdict()));
        self.change_journal_with_typist(now, |journal, typist, at| {
            if let Some(hand) = hand_of(source, typist) {
                journal.submit(turn, text, hand, at);
            }
        });
    }

    pub(super) fn log_key(&mut self, token: &Token, source: Source, now: Time) {
        let probe = &self.kernel.probe;
        let hides_typing = probe.canonical && !probe.echo;
        self.change_journal_with_typist(now, |journal, typist, at| {
            let is_secret = || is_secret_prompt(hides_typing, at.verdict, at.screen);
            if let Some(hand) = hand_of(source, typist) {
                journal.key(token.input, &token.bytes, hand, is_secret, at);
            }
        });
    }

    /// `started` is the turn that this mark has started.
    pub(super) fn log_mark(&mut self, step: &Step, started: Option<TurnId>, now: Time) {
        match step {
            Step::Command(_) => {
                let command = self.detector.shell().command().unwrap_or_default().to_string();
                self.change_journal(now, |journal, at| journal.command_started(started, &command, at));
            }
            Step::Done { .. } => self.journal.command_ended(),
            Step::Prompt(_) | Step::Quirk(_) => {}
        }
    }

    /// Call this after [`super::Event::Closed`]. Only a program that was started in place of a shell leaves its screen.
    pub fn closing_entry(&mut self, now: Time) -> Entry {
        let is_program = self.runs_without_shell();
        self.change_journal(now, |journal, at| journal.closing(is_program, at))
    }

    pub fn runs_without_shell(&self) -> bool {
        self.detector.root().pid == 0
    }

    /// How to read the conversation files of the agent that has this profile.
    pub fn reply_file(&self, profile: &str) -> Option<ReplyFile> {
        self.detector.catalog().by_name(profile)?.reply.file.clone()
    }
}
