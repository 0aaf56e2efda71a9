//! Beginning and ending a session's turns, and telling those who wait for them.

use super::{Alert, Effect, Session, cast, schedule, turn::Turn};
use crate::{
    hooks::{Mark, Prompt, Step},
    protocol::{
        clock::{Clock, Time},
        state::Kind,
        wire::{self, Outcome},
    },
    screen::Position,
};

impl Session {
    pub(super) fn mark(&mut self, mark: Mark, now: Time) {
        self.record(|| cast::mark(now, &mark));
        self.continuing = mark.step == Step::Prompt(Prompt::More);
        if !matches!(mark.step, Step::Prompt(_)) {
            self.boundaries += 1;
            self.screen.forget_reports();
        }
        let is_open = self.turn.as_ref().is_some_and(Turn::awaits_marks);
        if matches!(mark.step, Step::Command(_)) && !is_open {
            self.begin_turn(Turn::of_shell(&self.screen), now);
        }
        match (&mark.step, self.turn.as_mut().filter(|turn| turn.awaits_marks())) {
            (Step::Command(_), Some(turn)) => turn.command_started(&self.screen),
            (Step::Done { status, .. }, Some(turn)) => turn.command_ended(*status, &self.screen),
            _ => {}
        }
        if let Step::Done { status, .. } = mark.step {
            self.prompt_row = Some(self.screen.position().row);
            self.commands.end(status, &self.screen, now);
        }
        let begins = matches!(mark.step, Step::Command(_));
        self.detector.mark(mark, &self.screen);
        let (shell, epoch_ms) = (self.detector.shell(), self.epoch_ms + (now - self.probed_at).as_millis() as u64);
        if let Some(command) = shell.command.as_ref().filter(|_| begins) {
            self.commands.begin(command, &shell.cwd, &self.screen, now, epoch_ms);
        }
        self.schedule.watch_closely(now, schedule::AFTER_MARK);
    }

    pub(super) fn new_turn(&self, text: &str) -> Turn {
        let pids = self.kernel.probe.processes.iter().map(|process| process.pid).collect();
        Turn::begin(text, self.verdict(), &self.screen, pids, self.epoch_ms)
    }

    pub(super) fn begin_turn(&mut self, turn: Turn, now: Time) {
        self.end_turn(None);
        (self.turn, self.turn_began, self.unseen) = (Some(turn), now, false);
    }

    pub(super) fn end_turn(&mut self, outcome: Option<Outcome>) {
        if let Some(turn) = self.turn.as_mut().filter(|turn| turn.outcome.is_none()) {
            turn.look(self.detector.verdict(), &self.screen);
            let outcome = turn.finish(outcome, &self.screen);
            self.announce(outcome);
        }
    }

    fn announce(&mut self, outcome: Outcome) {
        let Some(turn) = self.turn.as_mut().filter(|turn| !turn.send_ids.is_empty()) else { return };
        turn.look(self.detector.verdict(), &self.screen);
        let report = wire::TurnReport { outcome: Some(outcome), ..turn.report(&self.screen, Position::default()) };
        for send_id in &turn.send_ids {
            if outcome != Outcome::Blocked {
                self.ledger.update(send_id, |entry| entry.turn = Some(report.clone()));
            }
            self.effects.push(Effect::Turn { send_id: send_id.clone(), turn: report.clone() });
        }
    }

    /// Follows a judgement.
    pub(super) fn follow_turn(&mut self, clock: &mut Clock) {
        let (verdict, settled) = (self.detector.verdict(), !self.courier.holds_keys());
        let outcome = self.turn.as_mut().and_then(|turn| turn.follow(verdict, &self.screen, settled, clock));
        let told = std::mem::replace(&mut self.told_blocked, outcome == Some(Outcome::Blocked));
        let (Some(outcome), Some(turn)) = (outcome.filter(|&outcome| outcome != Outcome::Blocked || !told), &self.turn)
        else {
            return;
        };
        // A shell's command that has come to a prompt of its own has only started something.
        let only_started = turn.awaits_status() && verdict.status.kind != Kind::Shell;
        if outcome != Outcome::Blocked && !only_started {
            self.unseen |= self.focused != Some(true);
            let alert = self.alerts.finished(self.turn_began, self.last_key, (outcome, turn.exit_code), clock.now);
            self.effects.extend(alert.map(Effect::Alert));
        }
        self.announce(outcome);
    }

    /// A task's end is the end of its terminal.
    pub fn alert_at_exit(&self, exit_code: i32, now: Time) -> Option<Alert> {
        let outcome = if exit_code == 0 { Outcome::Done } else { Outcome::Error };
        self.alerts.finished(Time::ZERO, self.last_key, (outcome, Some(exit_code)), now)
    }
}
