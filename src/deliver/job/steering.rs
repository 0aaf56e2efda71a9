//! Moving a dialog's highlight to a choice. Each arrow waits for the last one's effect, and Enter for the highlight to
//! stand on the choice.

use super::{Job, JobStage};
use crate::{
    deliver::{
        Action, View,
        ending::{Ending, StopCause},
        timing::{EARLIER_KEYS_DRAWN, HIGHLIGHT_STANDS, TAKE_LIMIT},
    },
    detect::{Choices, Keys, Layout},
    protocol::clock::{Clock, Time},
};

#[derive(Clone)]
pub(super) struct Steering {
    /// Arrows leave a dialog's id as it is.
    dialog_id: String,
    target: usize,
    highlight: Highlight,
    /// The highlight has been seen to follow an arrow.
    has_moved: bool,
    /// Someone's own arrow may still be on its way.
    was_touched: bool,
}

#[derive(Clone, Copy)]
enum Highlight {
    Stands {
        at: usize,
        since: Time,
    },
    /// An arrow was pressed. It is never pressed again, since both could then take effect, the second after our look.
    Leaving {
        from: usize,
    },
}

impl Job {
    /// `target` is the index of a choice.
    pub(super) fn steer_to(&mut self, target: usize, view: &View, now: Time) -> Result<(), Ending> {
        let (dialog_id, choices) = shown_choices(view).ok_or(Ending::DialogKeysUnknown)?;
        let at = choices.highlight.ok_or(Ending::HighlightUnknown)?;
        let steering = Steering {
            dialog_id: dialog_id.into(),
            target,
            highlight: Highlight::Stands { at, since: now },
            has_moved: false,
            was_touched: view.verdict.dialog_touched,
        };
        self.enter_stage(JobStage::Steering(steering), now);
        Ok(())
    }

    pub(super) fn await_highlight(
        &mut self,
        mut steering: Steering,
        view: &View,
        clock: &mut Clock,
        actions: &mut Vec<Action>,
    ) -> Option<Ending> {
        if view.verdict.status.dialog.is_none() {
            return Some(self.cut_short(StopCause::DialogChanged));
        }
        // A repaint can show half a dialog for a moment, so only the time limit ends the wait for ours.
        let choices = shown_choices(view).filter(|(id, _)| *id == steering.dialog_id).map(|(_, choices)| choices);
        if clock.passed(self.since, TAKE_LIMIT) {
            let cause = if choices.is_some() { StopCause::HighlightStuck } else { StopCause::DialogChanged };
            return Some(self.cut_short(cause));
        }
        let choices = choices.filter(|_| view.all_read())?;
        let at = choices.highlight?;
        let since = match steering.highlight {
            Highlight::Leaving { from } if from == at => return None,
            Highlight::Stands { at: before, since } if before == at => since,
            Highlight::Leaving { .. } => {
                steering.has_moved = true;
                clock.now
            }
            Highlight::Stands { .. } => clock.now,
        };
        steering.highlight = Highlight::Stands { at, since };

        let must_stand = if steering.was_touched { EARLIER_KEYS_DRAWN } else { HIGHLIGHT_STANDS };
        if clock.passed(since, must_stand) {
            steering.was_touched = false;
            // A list that is only guessed must prove that it follows the arrows, even if its highlight is right.
            if at == steering.target && (steering.has_moved || !choices.is_guess) {
                self.press_answer(Keys::of("enter"), view, clock.now);
                return self.press_keys(view, clock, actions);
            }
            let arrow = arrow(choices.layout, at < steering.target || at == 0);
            actions.push(Action::Write(arrow.encode(view.screen.modes())));
            steering.highlight = Highlight::Leaving { from: at };
        }
        self.stage = JobStage::Steering(steering);
        None
    }
}

/// The id of the open dialog, and its choices.
fn shown_choices<'a>(view: &'a View) -> Option<(&'a str, &'a Choices)> {
    Some((&view.verdict.status.dialog.as_ref()?.id, &view.verdict.question.as_ref()?.choices))
}

fn arrow(layout: Layout, is_forward: bool) -> Keys {
    Keys::of(match (layout, is_forward) {
        (Layout::Column, true) => "down",
        (Layout::Column, false) => "up",
        (Layout::Row, true) => "right",
        (Layout::Row, false) => "left",
    })
}
