//! What reaches the program: the user's keys, and sends with those keys held back.

use super::{
    Effect, Session, cast,
    keyboard::{self, Token},
    logging::Source,
    schedule,
};
use crate::{
    deliver::{Action, StopCause, View},
    detect::{Verdict, asks_for_secret, turn::Turns},
    input::Input,
    protocol::{
        clock::{Clock, Time},
        wire::Delivery,
    },
    screen::Screen,
};

impl Session {
    pub(super) fn user_input(&mut self, tokens: Vec<Token>, now: Time) {
        if !self.holds_keys() {
            for token in tokens {
                self.note_user_token(&token, now);
            }
            return;
        }
        let mut interrupted = false;
        for token in tokens {
            if token.input == Input::Interrupt {
                interrupted = true;
                self.outbox.push(Effect::DropBacklog);
                self.pass_on(token, now);
            } else if token.input.is_key() {
                self.keyboard.hold(token, now);
            } else {
                self.pass_on(token, now);
            }
        }
        if interrupted {
            self.abort_send(StopCause::CtrlC, now);
        }
    }

    /// Ends the wait for the rest of an escape sequence, and makes a send give way to keys that have waited too long.
    pub(super) fn attend_to_keyboard(&mut self, clock: &mut Clock) {
        let overdue = self.keyboard.overdue(clock);
        self.user_input(overdue, clock.now);
        if self.keyboard.has_held_enough(clock) {
            self.outbox.push(Effect::DropBacklog);
            self.abort_send(StopCause::UserIsTyping, clock.now);
        }
    }

    /// Writes input from the user that the proxy has not forwarded.
    fn pass_on(&mut self, token: Token, now: Time) {
        self.note_user_token(&token, now);
        self.outbox.push(Effect::Write(token.bytes));
    }

    fn release_keys(&mut self, now: Time) {
        for token in self.keyboard.release() {
            self.pass_on(token, now);
        }
        self.outbox.push(Effect::Write(self.keyboard.unfinished().into()));
    }

    fn note_user_token(&mut self, token: &Token, now: Time) {
        self.attention.user_input(token.input, now);
        if token.input == Input::Enter {
            self.note_user_enter(now);
        }
        self.note_token(token, Source::User, now);
    }

    fn note_user_enter(&mut self, now: Time) {
        let prompt = self.change_journal(now, |journal, at| journal.prompt(at));
        if Turns::starts_at_enter(self.verdict()) {
            let text = prompt.or_else(|| self.detector.typed_line()).or(self.verdict().input.clone());
            self.submit(text.unwrap_or_default(), Source::User, now);
        } else if let Some(prompt) = prompt.filter(|prompt| !prompt.is_empty()) {
            // An agent at work takes a further prompt, and a command from its list may start work.
            self.log_submission(&prompt, Source::User, now);
            self.tell_tenant_of(&prompt, now);
        }
    }

    /// Takes in input that has reached the program, from anyone.
    fn note_token(&mut self, token: &Token, source: Source, now: Time) {
        if self.is_recording() && !self.is_part_of_secret(token.input) {
            self.outbox.record(|| cast::event(now, "i", &String::from_utf8_lossy(&token.bytes)));
        }
        let verdict = self.detector.verdict();
        if token.input == Input::Enter && verdict.agent().is_some() {
            self.schedule.watch_closely(now, schedule::AFTER_SUBMIT);
        }
        if token.input.is_key() {
            self.tenancy.note_input(now);
            // What the box holds is now someone's draft.
            self.holds_refused_prompt = false;
        }
        self.quit_guard.note_input(token.input, verdict, now);
        self.log_key(token, source, now);
        self.key_for_first_prompt(token, now);
        self.change_turns(now, |turns, at| turns.key(token.input, &token.bytes, at));
        self.detector.input(token.input, &token.bytes, now);
    }

    fn is_part_of_secret(&self, input: Input) -> bool {
        if !input.is_key() || matches!(input, Input::Enter | Input::Interrupt) {
            return false;
        }
        let probe = &self.kernel.probe;
        is_secret_prompt(probe.canonical && !probe.echo, self.verdict(), &self.screen)
    }

    /// Writes bytes of our own to the program.
    pub(super) fn write(&mut self, bytes: Vec<u8>, now: Time) {
        for token in keyboard::tokens_of(&bytes) {
            self.note_token(&token, Source::Send, now);
        }
        self.outbox.push(Effect::Write(bytes));
        self.schedule.touch(now);
    }

    pub(super) fn advance_sends(&mut self, backlog: bool, clock: &mut Clock) {
        let was_holding = self.holds_keys();
        let verdict = self.detector.verdict();
        let view = View {
            verdict,
            screen: &self.screen,
            probe: &self.kernel.probe,
            marks: &self.detector.shell().tally,
            backlog,
            mid_input: self.keyboard.is_mid_input(),
            focused: self.attention.focused,
            output_at: self.detector.output_at(),
            quit_guard: self.quit_guard,
            turn: self.turns.id_for_submission(verdict),
        };
        self.sends.advance(&view, clock);
        self.perform_actions(clock.now);
        if was_holding && !self.holds_keys() {
            self.release_keys(clock.now);
            clock.wake_at(clock.now);
        }
    }

    pub(super) fn abort_send(&mut self, cause: StopCause, now: Time) {
        self.sends.abort(cause);
        self.perform_actions(now);
        self.release_keys(now);
    }

    pub(super) fn perform_actions(&mut self, now: Time) {
        for dropped in self.sends.take_dropped() {
            self.change_journal(now, |journal, at| journal.dropped(dropped, at));
        }
        for action in self.sends.take_actions() {
            match action {
                Action::Write(bytes) => self.write(bytes, now),
                Action::Submitting(text) => self.submit(text, Source::Send, now),
                Action::Receipt { send_id, receipt } => {
                    if receipt.result == Delivery::Unconfirmed {
                        self.journal.doubt(&send_id, receipt.reason.to_string());
                    }
                    self.outbox.push(Effect::Receipt { send_id, receipt });
                }
                Action::Report { send_id, report } => self.outbox.push(Effect::Turn { send_id, turn: report }),
                Action::Trace(line) => self.outbox.push(Effect::Trace(line)),
            }
        }
    }
}

/// `hides_typing` is what the kernel says.
pub(super) fn is_secret_prompt(hides_typing: bool, verdict: &Verdict, screen: &Screen) -> bool {
    hides_typing
        || verdict.question.as_ref().is_some_and(|question| question.secret)
        || asks_for_secret(&screen.before_cursor())
}
