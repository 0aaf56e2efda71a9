//! The life of a turn: a shell's command, a REPL's statement, or an agent's work on one prompt.
//!
//! This is the only place where a turn starts or ends, and `life` decides its outcome. It follows keys, marks and
//! verdicts, and emits a [`TurnEvent`] for the start, for each dialog and for the end.

mod denial;
mod life;
mod output;
mod plain_reply;
mod reply;

pub use output::{Submission, end_of_output};

use super::verdict::Verdict;
use crate::{
    hooks::Step,
    input::Input,
    protocol::{
        clock::{Clock, Time},
        state::{Kind, State},
        wire::{Outcome, TurnReport},
    },
    screen::{Position, Screen},
};
use life::{StopEffect, Turn, TurnPhase};
use output::{Transcript, TurnOutput};

/// Turns are numbered in the order in which they start.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TurnId(u64);

#[derive(Debug, PartialEq)]
pub enum TurnEvent {
    Started,
    /// It waits for a person. It goes on once they have answered.
    Dialog(TurnId),
    /// Someone has answered a dialog with no.
    Denied,
    Ended(TurnEnd),
}

#[derive(Debug, PartialEq)]
pub struct TurnEnd {
    pub turn: TurnId,
    pub cause: EndCause,
    pub outcome: Outcome,
    pub exit_code: Option<i32>,
    pub began: Time,
    /// Someone stopped it. A command can be stopped and still exit with 0.
    pub was_stopped: bool,
    /// The last key that stops work was pressed outside a dialog, so it was no denial.
    pub was_stopped_at_work: bool,
    /// The agent has refused the prompt, and put it back in its box.
    pub prompt_came_back: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EndCause {
    BackAtInput,
    /// A shell's command has come to a prompt of its own. It has started a program, such as a REPL, which lives on.
    ProgramStarted,
    ProgramGone,
    /// The next turn started before this one was seen to end.
    Superseded,
    TerminalClosed,
}

/// The terminal as it was last judged.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub verdict: &'a Verdict,
    pub screen: &'a Screen,
    /// The process groups that are alive and have lost the foreground.
    pub background: &'a [i32],
    pub now: Time,
}

#[derive(Default)]
pub struct Turns {
    /// The turn under way, or else the last one.
    current: Option<Turn>,
    /// Those of suspended programs, and those whose end is still to be reported.
    set_aside: Vec<Turn>,
    next_id: TurnId,
    /// The last verdict found an agent at its input.
    agent_was_at_input: bool,
    /// An agent's transcript when it was last ready, unless a turn has started since.
    when_ready: Option<Transcript>,
    events: Vec<TurnEvent>,
}

impl Turns {
    /// For turns that are followed beside a terminal's usual ones. Their ids never meet those.
    pub fn apart() -> Self {
        Self { next_id: TurnId(u64::MAX / 2), ..Self::default() }
    }

    /// What has happened since the last call.
    pub fn take_events(&mut self) -> Vec<TurnEvent> {
        std::mem::take(&mut self.events)
    }

    /// Call this once the events have been passed on.
    pub fn forget_ended(&mut self) {
        self.set_aside.retain(Turn::is_under_way);
    }

    /// The terminal was started with a program and no shell. All that it does is one turn.
    pub fn start_with_program(&mut self, at: Moment) {
        self.start(Kind::Shell, TurnOutput::from_first_row(), at);
    }

    /// Whether Enter from the user starts a turn now. A shell with hooks says so itself.
    pub fn starts_at_enter(verdict: &Verdict) -> bool {
        let status = &verdict.status;
        status.state.at_input() && status.draft && !(status.kind == Kind::Shell && status.hooked)
    }

    /// The turn that text submitted now would belong to.
    pub fn id_for_submission(&self, verdict: &Verdict) -> TurnId {
        self.joined_by_submission(verdict).unwrap_or(self.next_id)
    }

    /// Enter is about to be pressed on text.
    pub fn submit(&mut self, submission: Submission, at: Moment) {
        if self.joined_by_submission(at.verdict).is_none() {
            let output = TurnOutput::after_submission(submission, self.when_ready.take(), at.verdict, at.screen);
            self.start(at.verdict.status.kind, output, at);
        }
    }

    /// Text forced into work or into a question belongs to the turn that is under way.
    fn joined_by_submission(&self, verdict: &Verdict) -> Option<TurnId> {
        let state = verdict.status.state;
        let in_command_menu = state == State::Blocked && verdict.input.is_some();
        if state.at_input() || in_command_menu {
            return None;
        }
        self.current.as_ref().filter(|turn| turn.is_under_way()).map(|turn| turn.id)
    }

    /// A key has reached the program, from anyone.
    pub fn key(&mut self, input: Input, bytes: &[u8], at: Moment) {
        let verdict = at.verdict;
        if denial::denies(input, bytes, verdict, at.screen.modes()) {
            self.events.push(TurnEvent::Denied);
        }
        let Some(turn) = &mut self.current else { return };
        turn.has_had_keys |= input.is_key() && input != Input::Enter;
        let stops_work = input == Input::Interrupt || input == Input::Escape && verdict.agent().is_some();
        if stops_work && !verdict.status.state.at_input() {
            turn.stop_key_at = Some(at.now);
            turn.was_stopped_at_work = verdict.status.state != State::Blocked;
            turn.stop_effect = StopEffect::Awaited;
        } else if input.is_key() && turn.stop_effect == StopEffect::Awaited {
            turn.stop_effect = StopEffect::Unknown;
        }
    }

    pub fn mark(&mut self, step: &Step, at: Moment) {
        if matches!(step, Step::Command(_)) && self.awaiting_marks().is_none() {
            // No judgement has seen yet whether the program before this command has exited or is suspended.
            let undecided =
                self.current.take_if(|turn| turn.is_under_way() && matches!(turn.kind, Kind::Agent | Kind::Repl));
            self.set_aside.extend(undecided);
            self.start(Kind::Shell, TurnOutput::below_cursor(at.screen), at);
        }
        let Some(turn) = self.awaiting_marks() else { return };
        match step {
            Step::Command(_) => turn.output.mark_start(at.screen),
            Step::Done { status, .. } => {
                turn.output.mark_end(at.screen);
                // With no start mark and no message, nothing ran. The line was a comment, and the status is an old one.
                turn.exit_code = Some(if turn.output.has_begun() { *status } else { 0 });
            }
            Step::Prompt(_) | Step::Quirk(_) => {}
        }
    }

    /// The shell's command that has not reached its end mark.
    fn awaiting_marks(&mut self) -> Option<&mut Turn> {
        self.current.as_mut().filter(|turn| turn.kind == Kind::Shell && turn.is_under_way() && turn.exit_code.is_none())
    }

    /// Follows a judgement. While `delivering`, a draft may be the delivery's own text.
    pub fn follow(&mut self, at: Moment, delivering: bool, clock: &mut Clock) {
        self.follow_suspensions(at);
        self.follow_unprompted_work(at);
        if at.verdict.status.ready && at.verdict.transcript.is_some() {
            self.when_ready = Some(Transcript::read(at.verdict, at.screen));
        }
        let Some(turn) = self.current.as_mut().filter(|turn| turn.is_under_way()) else { return };
        if turn.pid == at.verdict.status.program_pid && at.verdict.transcript.is_some() {
            turn.output.watch(at.verdict, at.screen);
            turn.watch_for_prompt(at.verdict);
        }
        let before = turn.phase;
        turn.phase = turn.next_phase(at.verdict, delivering, clock);
        if let Some(cause) = turn.end_cause(at.verdict, clock) {
            self.end(cause, at);
        } else if turn.phase == TurnPhase::Blocked && before != TurnPhase::Blocked {
            turn.output.look(at.verdict, at.screen);
            self.events.push(TurnEvent::Dialog(turn.id));
        }
    }

    /// The turn of a program that Ctrl-Z has suspended goes on when the program is back, and ends if it dies meanwhile.
    fn follow_suspensions(&mut self, at: Moment) {
        let foreground = at.verdict.status.program_pid;
        let suspended = self.current.take_if(|turn| {
            turn.is_under_way()
                && turn.kind != Kind::Shell
                && turn.pid != foreground
                && at.background.contains(&turn.pid)
        });
        self.set_aside.extend(suspended);
        if let Some(index) = self.set_aside.iter().position(|turn| turn.is_under_way() && turn.pid == foreground) {
            let resumed = Turn { phase: TurnPhase::Working, ..self.set_aside.remove(index) };
            self.end(EndCause::ProgramStarted, at);
            self.set_aside.extend(self.current.replace(resumed));
        }
        for turn in self.set_aside.iter_mut().filter(|turn| !at.background.contains(&turn.pid)) {
            self.events.extend(turn.end(EndCause::ProgramGone, at));
        }
    }

    /// An agent can go to work with no Enter that we saw: when a background job reports back, for example.
    fn follow_unprompted_work(&mut self, at: Moment) {
        let verdict = at.verdict;
        let shows_box = verdict.transcript.is_some();
        let has_begun =
            self.agent_was_at_input && shows_box && verdict.status.state == State::Thinking && !verdict.soon;
        if !verdict.soon {
            self.agent_was_at_input = shows_box && verdict.status.state.at_input();
        }
        if has_begun && !self.current.as_ref().is_some_and(Turn::is_under_way) {
            let output = TurnOutput::after_submission(Submission::default(), None, verdict, at.screen);
            self.start(verdict.status.kind, output, at);
        }
    }

    pub fn close(&mut self, at: Moment) {
        self.end(EndCause::TerminalClosed, at);
        for turn in &mut self.set_aside {
            self.events.extend(turn.end(EndCause::ProgramGone, at));
        }
    }

    fn start(&mut self, kind: Kind, output: TurnOutput, at: Moment) {
        self.end(EndCause::Superseded, at);
        let turn = Turn {
            id: self.next_id,
            phase: TurnPhase::Entered,
            began: at.now,
            kind,
            pid: at.verdict.status.program_pid,
            stop_key_at: None,
            stop_effect: StopEffect::Unknown,
            was_stopped_at_work: false,
            has_had_keys: false,
            exit_code: None,
            output,
        };
        self.next_id.0 += 1;
        self.when_ready = None;
        self.set_aside.extend(self.current.replace(turn));
        self.events.push(TurnEvent::Started);
    }

    fn end(&mut self, cause: EndCause, at: Moment) {
        if let Some(turn) = &mut self.current {
            self.events.extend(turn.end(cause, at));
        }
    }

    /// The turn under way, or else the last one.
    pub fn latest(&self) -> Option<TurnId> {
        self.current.as_ref().map(|turn| turn.id)
    }

    /// A turn's output so far. For a command, that can be limited to the rows from `from` on.
    pub fn report(&mut self, id: TurnId, from: Position, verdict: &Verdict, screen: &Screen) -> Option<TurnReport> {
        let turn = self.current.iter_mut().chain(&mut self.set_aside).find(|turn| turn.id == id)?;
        if turn.is_under_way() && turn.pid == verdict.status.program_pid {
            turn.output.look(verdict, screen);
        }
        let outcome = match turn.phase {
            TurnPhase::Ended(outcome) => Some(outcome),
            TurnPhase::Blocked => Some(Outcome::Blocked),
            _ => None,
        };
        Some(TurnReport { outcome, exit_code: turn.exit_code, ..turn.output.report(screen, from) })
    }
}
