//! What is remembered of an agent's work. An agent can be silent for seconds with its box on show, so once work is
//! expected or seen, an empty box is not believed until a sign of rest has come. `signs` says which those are.

use super::{memory::LastDraft, sight::Sight};
use crate::{
    detect::{
        infer::Reading,
        timing::{AFTER_START_SIGN, CALM, CALM_AFTER_REPORT, FIRST_TURN, TIMER_TICK, UNPROVEN_REST},
    },
    input::Input,
    protocol::clock::{Clock, Time, ms},
    screen::ReportedState,
};
use std::time::Duration;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum WorkPhase {
    #[default]
    AtRest,
    /// Enter was pressed on text, and the box has not been seen empty since.
    Entered,
    /// The box has been empty since then, and no work has shown yet.
    Expected {
        since: Time,
    },
    Seen,
}

/// What has happened since the agent was last ready.
#[derive(Clone, Copy, Default, PartialEq)]
enum SinceReady {
    #[default]
    NoReport,
    /// It has reported work, so a report of an end is about this turn.
    ReportedWork,
    /// It was given a prompt during a turn. It keeps that, and starts on it after it has reported the turn's end.
    FurtherPrompt,
}

#[derive(Default)]
pub struct Work {
    pub phase: WorkPhase,
    since_ready: SinceReady,
    /// How often work had been reported at the last look.
    reported: Option<u64>,
    has_reported_work: bool,
    /// A prompt has had its turn, so the agent has certainly finished starting.
    had_turn: bool,
}

impl Work {
    /// `has_draft` is what the screen last showed. `has_unseen_text` is what the keys since then say.
    pub fn key(&mut self, input: Input, has_draft: bool, has_unseen_text: bool) {
        // Any key that we do not know may be bound to submit.
        let may_submit = matches!(input, Input::Enter | Input::Tab | Input::Other | Input::Click);
        let edits = matches!(input, Input::Backspace | Input::Erase | Input::Interrupt | Input::Escape);
        let submits = may_submit && (has_draft || has_unseen_text);
        if submits && self.is_under_way() {
            self.since_ready = SinceReady::FurtherPrompt;
        }
        if submits && self.phase != WorkPhase::Seen {
            self.phase = WorkPhase::Entered;
        } else if edits && has_draft && self.phase == WorkPhase::Entered {
            self.phase = WorkPhase::AtRest;
        }
    }

    /// A report can come and go between two looks, so reports are counted.
    pub fn count_reports(&mut self, count: u64) {
        if self.reported.is_some_and(|before| before != count) {
            self.phase = WorkPhase::Seen;
            self.has_reported_work = true;
            if self.since_ready == SinceReady::NoReport {
                self.since_ready = SinceReady::ReportedWork;
            }
        }
        self.reported = Some(count);
    }

    pub fn has_reported_work(&self) -> bool {
        self.has_reported_work
    }

    /// How long an empty box must stand still to be ready. A report comes before the paint that goes with it, so the
    /// profile's signs must show that paint. After an interrupt or an error, the prompt may yet come back into the box.
    pub fn calm_needed(&self, sight: &Sight) -> Duration {
        let profile = sight.profile;
        let is_reported = self.since_ready == SinceReady::ReportedWork
            && sight.screen.reports().status() == Some(ReportedState::Done);
        let is_drawn = || !profile.infers_work() && (profile.finished.is_empty() || sight.shows(&profile.finished));
        if is_reported && is_drawn() { CALM_AFTER_REPORT } else { CALM }
    }

    pub fn saw_ready(&mut self) {
        self.since_ready = SinceReady::NoReport;
    }

    /// Whether text was submitted, and no work has shown for it yet.
    pub fn is_awaited(&self) -> bool {
        matches!(self.phase, WorkPhase::Entered | WorkPhase::Expected { .. })
    }

    /// Whether a prompt has left the box, or work has shown, and no rest has followed.
    pub fn is_under_way(&self) -> bool {
        self.phase != WorkPhase::AtRest
    }

    /// How long submitted text may take to show as work.
    pub fn patience(&self, sight: &Sight, submitted: &LastDraft, inferred: &Reading) -> Duration {
        let usual = ms(sight.profile.timing.quiet_ms.into());
        if sight.profile.infers_box() && !submitted.is_command {
            let shows_its_work = inferred.shows_its_work || self.had_turn && !sight.profile.work.is_empty();
            return if inferred.has_whole_reply {
                TIMER_TICK
            } else if shows_its_work {
                usual
            } else {
                usual.max(if inferred.has_reply { UNPROVEN_REST } else { FIRST_TURN })
            };
        }
        if self.had_turn || submitted.is_command { usual } else { usual.max(FIRST_TURN) }
    }

    pub fn come_to_rest(&mut self, submitted: &LastDraft) {
        if self.phase != WorkPhase::AtRest && submitted.is_prompt() {
            self.had_turn = true;
        }
        self.phase = WorkPhase::AtRest;
    }
}

/// An agent paints its box before it can take a prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum StartPhase {
    #[default]
    NoBoxYet,
    BoxShown {
        complete_at: Time,
    },
    Complete,
}

impl StartPhase {
    pub fn follow(&mut self, sight: &Sight, clock: &mut Clock) {
        let mut complete_at = match *self {
            Self::NoBoxYet => clock.now + sight.profile.startup(),
            Self::BoxShown { complete_at } => complete_at,
            Self::Complete => return,
        };
        if sight.screen.reports().status().is_some() || sight.shows(&sight.profile.started) {
            complete_at = complete_at.min(clock.now + AFTER_START_SIGN);
        }
        *self = if clock.passed(complete_at, Duration::ZERO) { Self::Complete } else { Self::BoxShown { complete_at } };
    }
}
