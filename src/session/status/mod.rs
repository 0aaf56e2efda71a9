//! The Program Status Protocol (OSC 7501) in both directions: we answer a program's query where the window does not,
//! and report the state of a program that does not.

mod exchange;
mod record;
mod reporter;
#[cfg(test)]
mod tests;

use super::{Effect, Session};
use crate::{
    config::StatusReports,
    detect::Verdict,
    input::STATUS_QUERY,
    protocol::{
        clock::{Clock, Time, ms},
        probe::Probe,
        state::{Kind, State},
        wire::Outcome,
    },
    screen::ReportedState,
};
use exchange::Exchange;
use record::Record;
use reporter::Reporter;
use std::time::Duration;

/// A program that asks without a fence is answered once it reads. That is looked for this often, and for this long.
const READER_PROBE: Duration = ms(10);
const READER_PATIENCE: Duration = ms(2000);

pub struct StatusProtocol {
    pub exchange: Exchange,
    pub reporter: Reporter,
    /// How the latest turn ended.
    pub outcome: Option<Outcome>,
    /// At the last judgement, a shell was at its prompt.
    was_at_prompt: bool,
}

impl StatusProtocol {
    pub fn new() -> Self {
        Self { exchange: Exchange::default(), reporter: Reporter::new(), outcome: None, was_at_prompt: false }
    }

    pub fn command_ended(&mut self) {
        self.exchange.close();
        self.reporter.command_ended();
    }
}

impl Session {
    /// Only a terminal with a window has anyone to report to, so this starts as `Off`.
    pub fn set_status_reports(&mut self, setting: StatusReports) {
        self.status.reporter.setting = setting;
    }

    /// A report or a query for the window. Call this only while [`Self::output_is_at_rest`].
    pub fn take_status_output(&mut self, now: Time) -> String {
        self.status.reporter.take(&mut self.status.exchange, now)
    }

    /// Output that takes our report back, for when the session ends.
    pub fn withdraw_status(&self) -> &'static str {
        self.status.reporter.last_words(&self.status.exchange)
    }

    /// When a query last went to a window that has answered none.
    pub fn status_unanswered_since(&self) -> Option<Time> {
        self.status.exchange.unanswered_since()
    }

    /// When [`Self::sift_keys`] will release input that it holds back.
    pub fn sifted_keys_due(&self) -> Option<Time> {
        self.status.exchange.release_due()
    }

    /// Takes the answers that no program waits for out of the window's input. Returns whether
    /// [`Self::answer_status_query`] must come before the rest, which may hold the answer to the program's fence.
    pub fn sift_keys(&mut self, keys: &mut Vec<u8>, now: Time) -> bool {
        // Plain keys are passed on before any output is parsed.
        if !keys.contains(&0x1b) && self.sifted_keys_due().is_none() {
            return false;
        }
        if self.line_taken_at.is_some() && memchr::memmem::find(&self.unparsed, STATUS_QUERY.as_bytes()).is_some() {
            self.mark_start(now);
        }
        self.parse(now);
        *keys = self.status.exchange.sift(keys, now);
        self.schedule.stir(now, false);
        self.status.exchange.is_fenced()
    }

    /// `probe` must be from before the latest output was read.
    pub fn answer_status_query(&mut self, probe: &Probe, now: Time) -> Vec<Effect> {
        self.parse(now);
        self.answer_fenced_query(self.may_answer(probe), now);
        self.outbox.take()
    }

    /// Takes in what the output that was just parsed has said.
    pub(super) fn hear_status(&mut self, now: Time) {
        let traffic = self.screen.take_status_traffic();
        self.status.exchange.hear(&traffic, now);
        if traffic.reported {
            let state = self.screen.reports().status();
            self.status.reporter.program_reported(matches!(state, Some(ReportedState::Done | ReportedState::Error)));
        }
    }

    /// Whether an answer would reach a program that can take it, and not a shell's line or the screen.
    fn may_answer(&self, probe: &Probe) -> bool {
        let status = &self.verdict().status;
        // The foreground may have changed since the verdict: from a shell to its job, or back.
        let has_changed = probe.group != status.program_pid;
        let is_job = match status.kind {
            Kind::Shell if probe.group == self.detector.root().pid => false,
            // Until its exec, a job looks like a shell.
            Kind::Shell => has_changed || runs_other_file(&self.kernel.probe, probe),
            _ => !has_changed,
        };
        (is_job || self.in_command()) && !probe.canonical && !self.keyboard.is_mid_input()
    }

    /// There is only this one chance: after the answer to its fence, the program reads no other.
    fn answer_fenced_query(&mut self, may_answer: bool, now: Time) {
        if !self.status.exchange.is_fenced() {
            return;
        }
        if may_answer {
            self.write_status_answer(now);
        }
        self.status.exchange.owed = None;
        self.write_answers(now);
    }

    fn write_status_answer(&mut self, now: Time) {
        self.outbox.trace(|| "status query answered".into());
        let answer = self.status.exchange.answer();
        self.write(answer.into(), now);
    }

    /// Answers the program at a judgement, if that is owed.
    pub(super) fn attend_to_status_query(&mut self, clock: &mut Clock) {
        let Some(pending) = &mut self.status.exchange.owed else { return };
        let owed = *pending;
        pending.was_judged = true;
        let may_answer = self.may_answer(&self.kernel.probe);
        // The query may only have been printed, as by `cat`, and these two are always reading a line of their own.
        let may_have_line = matches!(self.verdict().status.kind, Kind::Repl | Kind::Remote);
        // The kernel is asked who reads only once the query is known.
        let is_reading = clock.now >= owed.since + READER_PROBE && self.kernel.probe.reading != Some(false);
        if owed.fenced && !may_answer && !owed.was_judged {
            // This probe may be from just before the program started, or turned line editing off.
            clock.wake_at(clock.now);
        } else if owed.fenced {
            self.answer_fenced_query(may_answer, clock.now);
        } else if clock.now >= owed.since + READER_PATIENCE {
            self.status.exchange.owed = None;
        } else if may_answer && is_reading && !may_have_line {
            self.write_status_answer(clock.now);
        } else {
            clock.wake_at(clock.now + READER_PROBE);
        }
    }

    /// Follows a judgement.
    pub(super) fn follow_status(&mut self, clock: &mut Clock) {
        let borrowed = self.borrowed_status().map(|status| Verdict { status, ..Verdict::default() });
        let verdict = self.detector.verdict();
        let status = &mut self.status;
        let is_at_prompt = (verdict.status.kind, verdict.status.state) == (Kind::Shell, State::Idle);
        match (std::mem::replace(&mut status.was_at_prompt, is_at_prompt), is_at_prompt) {
            // Its marks tell this more exactly.
            _ if verdict.status.hooked => {}
            (false, true) => status.command_ended(),
            (true, false) => status.reporter.command_started(),
            _ => {}
        }
        let unseen = status.outcome.filter(|_| self.attention.unseen);
        let record = Record::of(borrowed.as_ref().unwrap_or(verdict), unseen, self.screen.modes().alt_screen);
        // The window may be another proxy, which must not take an agent at work for idle.
        let is_urgent = verdict.agent().is_some() && !verdict.status.state.at_input();
        status.reporter.follow(record, is_urgent, &status.exchange, clock);
        self.attend_to_status_query(clock);
    }
}

/// Whether the first process in the foreground is known to run another file than it did before.
fn runs_other_file(before: &Probe, now: &Probe) -> bool {
    before.processes.first().zip(now.processes.first()).is_some_and(|(before, now)| before.exe != now.exe)
}
