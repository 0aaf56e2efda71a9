//! What reaches the program: the user's keys, and deliveries with those keys held back.

use super::{Effect, Session, cast, keyboard::Token, schedule};
use crate::{
    deliver::{Action, View},
    detect::asks_for_secret,
    input::{Classifier, Input},
    protocol::{
        clock::{Clock, Time},
        state::{Kind, State},
        wire::Delivery,
    },
};

impl Session {
    /// `holding` is whether these were kept from the program so far.
    pub(super) fn user_input(&mut self, tokens: Vec<Token>, holding: bool, now: Time) {
        let mut interrupted = false;
        for (input, bytes) in tokens {
            if holding && input == Input::Interrupt {
                self.effects.push(Effect::DropBacklog);
                interrupted = true;
            } else if holding && input.is_key() {
                self.keyboard.hold((input, bytes), now);
                continue;
            }
            self.user_token(input, &bytes, now);
            self.effects.extend(holding.then_some(Effect::Write(bytes)));
        }
        if interrupted {
            self.abort("Ctrl-C was pressed there", now);
        }
    }

    fn user_token(&mut self, input: Input, bytes: &[u8], now: Time) {
        if let Input::Focus(focused) = input {
            self.focused = Some(focused);
        }
        if input.is_key() {
            self.last_key = Some(now);
            self.alerts.key();
        }
        self.unseen &= !input.is_key() && input != Input::Focus(true);
        let verdict = self.detector.verdict();
        let by_marks = verdict.status.kind == Kind::Shell && verdict.status.hooked;
        if input == Input::Enter && verdict.status.state.at_input() && verdict.status.draft && !by_marks {
            let text = self.detector.typed_line().or(verdict.input.clone()).unwrap_or_default();
            self.begin_turn(self.new_turn(&text), now);
        }
        self.token(input, bytes, now);
    }

    /// Input that has reached the program, from anyone.
    fn token(&mut self, input: Input, bytes: &[u8], now: Time) {
        if self.recording.is_some()
            && !(self.at_secret_prompt() && input.is_key() && !matches!(input, Input::Enter | Input::Interrupt))
        {
            self.record(|| cast::event(now, "i", &String::from_utf8_lossy(bytes)));
        }
        let verdict = self.detector.verdict();
        if input == Input::Enter && verdict.agent().is_some() {
            self.schedule.watch_closely(now, schedule::AFTER_SUBMIT);
        }
        let stops = input == Input::Interrupt || input == Input::Escape && verdict.agent().is_some();
        if let Some(turn) = self.turn.as_mut().filter(|_| stops && !verdict.status.state.at_input()) {
            turn.interrupted = true;
        }
        self.detector.input(input, bytes, now);
    }

    fn at_secret_prompt(&self) -> bool {
        let (probe, question) = (&self.kernel.probe, &self.verdict().question);
        probe.canonical && !probe.echo
            || question.as_ref().is_some_and(|q| q.secret)
            || asks_for_secret(&self.screen.before_cursor())
    }

    pub(super) fn advance_delivery(&mut self, backlog: bool, clock: &mut Clock) {
        let (mut actions, was_holding) = (Vec::new(), self.holds_keys());
        let view = View {
            verdict: self.detector.verdict(),
            screen: &self.screen,
            probe: &self.kernel.probe,
            backlog,
            mid_input: self.keyboard.is_mid_input(),
            focused: self.focused,
            output_at: self.detector.output_at(),
            marked: self.detector.shell().hooked,
            boundaries: self.boundaries,
            continuing: self.continuing,
        };
        self.courier.advance(&view, clock, &mut actions);
        self.perform(actions, clock.now);
        if was_holding && !self.holds_keys() {
            self.release_keys(clock.now);
            clock.wake_at(clock.now);
        }
    }

    pub(super) fn abort(&mut self, cause: &str, now: Time) {
        let mut actions = Vec::new();
        self.courier.abort(cause, &mut actions);
        self.perform(actions, now);
        self.release_keys(now);
    }

    fn release_keys(&mut self, now: Time) {
        let (tokens, unfinished) = self.keyboard.release();
        for (input, bytes) in tokens {
            self.user_token(input, &bytes, now);
            self.effects.push(Effect::Write(bytes));
        }
        self.effects.push(Effect::Write(unfinished));
    }

    pub(super) fn perform(&mut self, actions: Vec<Action>, now: Time) {
        for action in actions {
            match action {
                Action::Write(bytes) => {
                    let (mut classifier, mut tokens) = (Classifier::default(), Vec::new());
                    classifier.feed(&bytes, |input, bytes| tokens.push((input, bytes.to_vec())));
                    classifier.give_up(|input, bytes| tokens.push((input, bytes.to_vec())));
                    tokens.iter().for_each(|(input, bytes)| self.token(*input, bytes, now));
                    self.effects.push(Effect::Write(bytes));
                    self.schedule.touch(now);
                }
                Action::Submitting { send_id, text } => {
                    self.detach(&send_id);
                    // Text forced into work or a question belongs to the turn that is under way.
                    let joins = self.turn.as_ref().is_some_and(|turn| turn.outcome.is_none())
                        && !self.verdict().status.state.at_input();
                    if !joins || self.verdict().status.state == State::Blocked && self.verdict().input.is_some() {
                        self.begin_turn(self.new_turn(&text), now);
                    }
                    self.turn.iter_mut().for_each(|turn| turn.send_ids.push(send_id.clone()));
                }
                Action::Receipt { send_id, receipt } => {
                    if receipt.result == Delivery::Unconfirmed {
                        self.detach(&send_id);
                    }
                    self.ledger.update(&send_id, |entry| entry.receipt = Some(receipt.clone()));
                    self.effects.push(Effect::Receipt { send_id, receipt });
                }
            }
        }
    }

    /// The current turn is not this send's after all.
    fn detach(&mut self, send_id: &str) {
        self.turn.iter_mut().for_each(|turn| turn.send_ids.retain(|id| id != send_id));
    }
}
