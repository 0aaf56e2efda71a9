//! Passes on what the life of a turn emits: to the sends that wait for it, and to a person who should know.

use super::{Alert, Effect, Session};
use crate::{
    deliver::PauseCause,
    detect::turn::{EndCause, Moment, Submission, TurnEnd, TurnEvent, TurnId, Turns},
    protocol::{clock::Time, wire::Outcome},
    screen::Position,
};

impl Session {
    /// Tells the turns of something, and passes on what follows from it.
    pub(super) fn change_turns(&mut self, now: Time, change: impl FnOnce(&mut Turns, Moment)) {
        change(
            &mut self.turns,
            Moment {
                verdict: self.detector.verdict(),
                screen: &self.screen,
                background: &self.kernel.probe.background,
                now,
            },
        );
        for event in self.turns.take_events() {
            match event {
                TurnEvent::Started => {
                    self.outbox.trace(|| "turn started".into());
                    self.attention.unseen = false;
                }
                TurnEvent::Dialog(turn) => {
                    self.outbox.trace(|| "turn blocked".into());
                    self.report_turn(turn);
                }
                TurnEvent::Ended(end) => {
                    self.outbox.trace(|| format!("turn ended {} ({:?})", end.outcome.name(), end.cause));
                    self.call_attention_to(&end, now);
                    self.report_turn(end.turn);
                    if end.was_stopped {
                        self.sends.pause_after_takeover(PauseCause::Interrupted);
                    } else if end.outcome == Outcome::Error {
                        self.sends.pause_after_failure();
                    }
                    if end.prompt_came_back {
                        self.clear_refused_prompt(&end, now);
                    }
                }
                TurnEvent::Denied => self.sends.pause_after_takeover(PauseCause::Denied),
            }
            self.perform_actions(now);
        }
        self.turns.forget_ended();
    }

    /// Enter is about to be pressed on this text.
    pub(super) fn submit(&mut self, text: String, now: Time) {
        let pids = self.kernel.probe.processes.iter().map(|process| process.pid).collect();
        let submission = Submission { text, pids, epoch_ms: self.time_of_day.epoch_ms_at(now) };
        self.change_turns(now, |turns, at| turns.submit(submission, at));
    }

    /// A sent prompt that is left in the box would keep every later text out. Its sender has it, and is told of the
    /// failure. One that a person has typed is theirs, and stays.
    fn clear_refused_prompt(&mut self, end: &TurnEnd, now: Time) {
        let was_sent = self.attention.last_key < Some(end.began) && !self.holds_keys();
        let Some(keys) = self.verdict().agent().and_then(|profile| profile.keys.clear.as_ref()) else { return };
        if was_sent {
            let bytes = keys.encode(self.screen.modes());
            self.write(bytes, now);
        }
    }

    fn call_attention_to(&mut self, end: &TurnEnd, now: Time) {
        // The other ends leave no result to come back to.
        if !matches!(end.cause, EndCause::BackAtInput | EndCause::ProgramGone) {
            return;
        }
        self.attention.result_came();
        self.status.outcome = Some(end.outcome);
        if let Some(alert) = self.attention.alert_for_end(end.began, end.outcome, end.exit_code, now) {
            self.outbox.push(Effect::Alert(alert));
        }
    }

    /// The output is put together only if someone waits for it, so that a typed command costs nothing.
    fn report_turn(&mut self, turn: TurnId) {
        if self.sends.await_turn(turn)
            && let Some(report) = self.turns.report(turn, Position::default(), self.detector.verdict(), &self.screen)
        {
            self.sends.report_turn(turn, &report);
        }
    }

    /// A task's end is the end of its terminal.
    pub fn alert_at_exit(&self, exit_code: i32, now: Time) -> Option<Alert> {
        let outcome = if exit_code == 0 { Outcome::Done } else { Outcome::Error };
        self.attention.alert_for_end(Time::ZERO, outcome, Some(exit_code), now)
    }
}
