//! One turn: its phases, what ends it, and its outcome.

use super::{
    EndCause, Moment, TurnEnd, TurnEvent, TurnId,
    output::{EndSigns, TurnOutput},
};
use crate::{
    detect::{
        timing::{BACK_WITH_DRAFT, LASTING_DIALOG, OUTLIVED_INTERRUPT},
        verdict::Verdict,
    },
    protocol::{
        clock::{Clock, Time},
        state::{Kind, State},
        wire::Outcome,
    },
};

/// A shell's exit status for a command that Ctrl-C ended.
const SIGINT_STATUS: i32 = 128 + libc::SIGINT;
/// The same for one that Ctrl-Z suspended.
const SIGTSTP_STATUS: i32 = 128 + libc::SIGTSTP;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TurnPhase {
    /// The terminal has not been seen away from its input.
    Entered,
    Working,
    /// A dialog is open, and may yet go by itself.
    DialogOpened {
        since: Time,
    },
    /// The dialog has lasted, and was announced.
    Blocked,
    /// The terminal is back at its input, but not ready: there is a draft.
    Back {
        since: Time,
    },
    Ended(Outcome),
}

/// What has come of the last key that stops work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StopEffect {
    /// There was no such key, or others have followed it, and they could have put the prompt in the box.
    Unknown,
    Awaited,
    /// The agent has put the prompt back in its box.
    PromptBack,
}

pub struct Turn {
    pub id: TurnId,
    pub phase: TurnPhase,
    pub began: Time,
    /// What it was given to.
    pub kind: Kind,
    pub pid: i32,
    /// When a key that stops work was last pressed during it.
    pub stop_key_at: Option<Time>,
    pub stop_effect: StopEffect,
    /// No dialog was open then.
    pub was_stopped_at_work: bool,
    /// Some key other than Enter was pressed during it.
    pub has_had_keys: bool,
    /// What the shell's end mark said.
    pub exit_code: Option<i32>,
    pub output: TurnOutput,
}

impl Turn {
    pub fn is_under_way(&self) -> bool {
        !matches!(self.phase, TurnPhase::Ended(_))
    }

    /// A delivery may clear the box before the turn ends, so this is asked at each judgement.
    pub fn watch_for_prompt(&mut self, verdict: &Verdict) {
        if self.stop_effect == StopEffect::Awaited && self.output.is_prompt_in_box(verdict) {
            self.stop_effect = StopEffect::PromptBack;
        }
    }

    pub fn next_phase(&self, verdict: &Verdict, delivering: bool, clock: &mut Clock) -> TurnPhase {
        let status = &verdict.status;
        if status.state == State::Blocked && !status.draft {
            let since = match self.phase {
                TurnPhase::Blocked => return TurnPhase::Blocked,
                TurnPhase::DialogOpened { since } => since,
                _ => clock.now,
            };
            return if clock.passed(since, LASTING_DIALOG) {
                TurnPhase::Blocked
            } else {
                TurnPhase::DialogOpened { since }
            };
        }
        let at_input = status.state.at_input();
        match self.phase {
            TurnPhase::Entered if at_input || verdict.soon => TurnPhase::Entered,
            _ if !at_input || delivering => TurnPhase::Working,
            TurnPhase::Back { since } => TurnPhase::Back { since },
            _ => TurnPhase::Back { since: clock.now },
        }
    }

    /// Whether this verdict ends it, and why.
    pub fn end_cause(&self, verdict: &Verdict, clock: &mut Clock) -> Option<EndCause> {
        let status = &verdict.status;
        if self.kind != Kind::Shell && status.program_pid != self.pid {
            return Some(EndCause::ProgramGone);
        }
        let draft_has_stood = matches!(self.phase, TurnPhase::Back { since } if clock.passed(since, BACK_WITH_DRAFT));
        let has_end_mark = self.exit_code.is_some();
        if !status.state.at_input() || !(status.ready || draft_has_stood || has_end_mark) {
            return None;
        }
        if self.kind == Kind::Shell && status.kind != Kind::Shell && !has_end_mark {
            Some(EndCause::ProgramStarted)
        } else {
            Some(EndCause::BackAtInput)
        }
    }

    /// `None` if it has ended already.
    pub fn end(&mut self, cause: EndCause, at: Moment) -> Option<TurnEvent> {
        if !self.is_under_way() {
            return None;
        }
        // The screen of a program that has gone is already someone else's.
        if cause != EndCause::ProgramGone {
            self.output.look(at.verdict, at.screen);
        }
        let end = match cause {
            EndCause::BackAtInput | EndCause::ProgramStarted => at.screen.position_of(at.screen.line_start()),
            EndCause::ProgramGone | EndCause::Superseded | EndCause::TerminalClosed => at.screen.position(),
        };
        self.output.close_at(end);
        let outcome = self.outcome_for(cause, at);
        self.phase = TurnPhase::Ended(outcome);
        let stopped_command = self.exit_code.is_some_and(|code| self.stop_key_at.is_some() || code == SIGTSTP_STATUS);
        let was_stopped = outcome == Outcome::Interrupted || stopped_command;
        let prompt_came_back = self.was_refused(cause, at.verdict);
        let Self { id, exit_code, began, was_stopped_at_work, .. } = *self;
        Some(TurnEvent::Ended(TurnEnd {
            turn: id,
            cause,
            outcome,
            exit_code,
            began,
            was_stopped,
            was_stopped_at_work,
            prompt_came_back,
        }))
    }

    fn outcome_for(&self, cause: EndCause, at: Moment) -> Outcome {
        if matches!(cause, EndCause::ProgramGone | EndCause::TerminalClosed) {
            return Outcome::Closed;
        }
        let signs = self.output.end_signs(at.screen);
        match self.exit_code {
            Some(0) => Outcome::Done,
            Some(SIGINT_STATUS) => Outcome::Interrupted,
            Some(_) => Outcome::Error,
            None if self.was_interrupted(signs.as_ref(), at.now) => Outcome::Interrupted,
            None if signs.is_some_and(|signs| signs.failed) => Outcome::Error,
            None if self.was_refused(cause, at.verdict) || self.was_rejected(cause, at.verdict) => Outcome::Error,
            None => Outcome::Done,
        }
    }

    /// The prompt is back in the box, and no key has put it there.
    fn was_refused(&self, cause: EndCause, verdict: &Verdict) -> bool {
        cause == EndCause::BackAtInput && !self.has_had_keys && self.output.is_prompt_in_box(verdict)
    }

    /// A shell with hooks is at a new prompt, and has run nothing.
    fn was_rejected(&self, cause: EndCause, verdict: &Verdict) -> bool {
        self.kind == Kind::Shell && cause == EndCause::BackAtInput && verdict.status.hooked && verdict.status.ready
    }

    /// Esc also leaves vim's insert mode and closes views, so an agent's own word comes first. Its silence proves
    /// nothing: one that is stopped before its first word may draw nothing at all.
    fn was_interrupted(&self, signs: Option<&EndSigns>, now: Time) -> bool {
        match signs {
            Some(EndSigns { interrupted: Some(true), .. }) => true,
            Some(_) if self.stop_effect == StopEffect::PromptBack => true,
            Some(EndSigns { interrupted: Some(false), finished, .. }) => {
                !finished && self.stop_key_at.is_some_and(|pressed| now - pressed < OUTLIVED_INTERRUPT)
            }
            _ => self.stop_key_at.is_some(),
        }
    }
}
