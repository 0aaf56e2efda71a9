//! Passes on what the life of a turn emits: to the sends that wait for it, and to a person who should know.

use super::{Alert, Effect, Session, logging::Source};
use crate::{
    deliver::PauseCause,
    detect::turn::{EndCause, Moment, Submission, TurnEnd, TurnEvent, TurnId, Turns},
    protocol::{
        clock::{Clock, Time},
        wire::{Outcome, TurnReport},
    },
    screen::Position,
};

impl Session {
    /// Follows a judgement.
    pub(super) fn follow_turns(&mut self, clock: &mut Clock) {
        let (now, delivering) = (clock.now, self.sends.holds_keys());
        let latest = self.first_prompt.under_way.or(self.turns.latest());
        self.change_journal(now, |journal, at| journal.follow(latest, at));
        self.follow_first_prompt(clock);
        if let Some(turn) = self.change_turns(now, |turns, at| turns.follow(at, delivering, clock)) {
            self.change_journal(now, |journal, at| journal.unprompted_turn(turn, at));
        }
        self.change_journal(now, |journal, _| journal.note_progress(clock));
    }

    /// Tells the turns of something, and passes on what follows from it. Returns the turn that this has started.
    pub(super) fn change_turns(&mut self, now: Time, change: impl FnOnce(&mut Turns, Moment)) -> Option<TurnId> {
        let mut started = None;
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
                    started = self.turns.latest();
                }
                TurnEvent::Dialog(turn) => {
                    self.outbox.trace(|| "turn blocked".into());
                    self.journal.dialog_has_lasted();
                    self.report_turn(turn, false);
                }
                TurnEvent::Ended(end) => {
                    self.outbox.trace(|| format!("turn ended {} ({:?})", end.outcome.name(), end.cause));
                    self.call_attention_to(&end, now);
                    self.end_tenants_turn(&end, now);
                    let report = self.report_turn(end.turn, self.journal.wants_output(end.turn));
                    self.change_journal(now, |journal, at| journal.end(&end, report.as_ref(), at));
                    if end.was_stopped {
                        self.sends.pause_after_takeover(PauseCause::Interrupted, !end.was_stopped_at_work);
                    } else if end.outcome == Outcome::Error {
                        self.sends.pause_after_failure();
                    }
                    if end.prompt_came_back {
                        self.note_refused_prompt(&end);
                    }
                }
                TurnEvent::Denied => self.sends.pause_after_takeover(PauseCause::Denied, true),
            }
            self.perform_actions(now);
        }
        self.turns.forget_ended();
        started
    }

    /// Enter is about to be pressed on this text.
    pub(super) fn submit(&mut self, text: String, source: Source, now: Time) {
        self.log_submission(&text, source, now);
        self.tell_tenant_of(&text, now);
        let submission = self.submission(text, now);
        self.change_turns(now, |turns, at| turns.submit(submission, at));
    }

    pub(super) fn submission(&self, text: String, now: Time) -> Submission {
        let pids = self.kernel.probe.processes.iter().map(|process| process.pid).collect();
        Submission { text, pids, epoch_ms: self.time_of_day.epoch_ms_at(now) }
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

    /// The output is put together only for a send or for the log, so that a typed command costs nothing.
    fn report_turn(&mut self, turn: TurnId, is_for_log: bool) -> Option<TurnReport> {
        if !is_for_log && !self.sends.await_turn(turn) {
            return None;
        }
        let report = self.turns.report(turn, Position::default(), self.detector.verdict(), &self.screen)?;
        self.sends.report_turn(turn, &report);
        Some(report)
    }

    /// A task's end is the end of its terminal.
    pub fn alert_at_exit(&self, exit_code: i32, now: Time) -> Option<Alert> {
        let outcome = if exit_code == 0 { Outcome::Done } else { Outcome::Error };
        self.attention.alert_for_end(Time::ZERO, outcome, Some(exit_code), now)
    }
}
