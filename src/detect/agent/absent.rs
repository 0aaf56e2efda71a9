//! An agent whose box is not on the screen: it is starting, repainting, working, or asking something.

use super::{
    Agent,
    input_box::InputBox,
    sight, signs,
    work::{StartPhase, WorkPhase},
};
use crate::{
    detect::{
        evidence::{Advice, Evidence, Finding},
        infer::{self, Absence},
        profile::InputRule,
        question,
        timing::{
            BOX_OVERDUE, KNOWN_DIALOG, STUCK_STARTING, UNDRAWN_DIALOG, UNKNOWN_DIALOG, UNKNOWN_DIALOG_AFTER_SUBMIT,
        },
    },
    protocol::{clock::Time, state::State},
};

impl Agent {
    pub(super) fn judge_without_box(&mut self, seen: &mut Evidence) -> Finding {
        let (profile, screen) = (self.profile.clone(), seen.screen);
        let since = *self.box_missing_since.get_or_insert(seen.clock.now);
        let text = screen.text();
        let known = sight::known_dialog(&profile, &text);
        let rule = profile.input.as_ref().filter(|_| !profile.infers_box());
        let dialog_after = |span, seen: &mut Evidence| {
            if seen.clock.passed(since, span) { Absence::Dialog } else { Absence::Unclear }
        };
        let absence = if known.is_some() {
            dialog_after(KNOWN_DIALOG, seen)
        } else if signs::reports_dialog(screen) {
            let is_undrawn = rule.is_some_and(|rule| InputBox::find(rule, screen).is_some());
            dialog_after(if is_undrawn { UNDRAWN_DIALOG } else { KNOWN_DIALOG }, seen)
        } else if let Some(rule) = rule {
            self.absence_by_rule(rule, since, &text, seen)
        } else {
            let is_expected = self.work.is_under_way() && !self.memory.last_draft.is_command;
            self.inference.absence(since, is_expected, seen)
        };
        let advice = if known.is_none() { self.advice(seen) } else { None };
        let finding = match absence {
            Absence::LeftEditor | Absence::Work => {
                self.work.phase = WorkPhase::Seen;
                self.memory.has_draft &= rule.is_some();
                let asked = if absence == Absence::LeftEditor { question::find(seen, false) } else { None };
                asked.unwrap_or(Finding::new(State::Thinking, "not at its prompt"))
            }
            Absence::OtherMode => Finding::draft(State::Waiting, "the input box is in another mode"),
            Absence::Unclear if advice == Some(Advice::BoxNotFound) => {
                Finding::new(State::Running, "no input box with a caret was found")
            }
            Absence::Unclear if self.start == StartPhase::NoBoxYet => Finding::new(State::Thinking, "starting"),
            // One view may be turning into the next, and an interrupt's key would act on that.
            Absence::Unclear if self.was_covered => Finding::draft(State::Thinking, "not at its input box"),
            Absence::Unclear => Finding::new(State::Thinking, "not at its input box"),
            Absence::Dialog => {
                self.enter_dialog(known.is_some(), seen);
                let reason = if known.is_some() { "asks for permission" } else { "a dialog has the input" };
                Finding::blocked(reason, sight::read_dialog(known, screen))
            }
        };
        Finding { advice, ..finding }
    }

    fn absence_by_rule(&self, rule: &InputRule, since: Time, text: &str, seen: &mut Evidence) -> Absence {
        let is_dialog = if rule.needs_paste || rule.always_shown() && self.start != StartPhase::NoBoxYet {
            // It is reading keys, and not at its prompt.
            let is_command = self.memory.last_draft.is_command;
            let may_be_repainting = self.work.is_awaited() && !is_command && !question::is_menu(text);
            let span = if may_be_repainting { UNKNOWN_DIALOG_AFTER_SUBMIT } else { UNKNOWN_DIALOG };
            !text.is_empty() && seen.clock.passed(since, span)
        } else if rule.always_shown() {
            let is_stuck = seen.screen.modes().bracketed_paste && !text.is_empty() && seen.still(STUCK_STARTING);
            seen.clock.passed(since, UNKNOWN_DIALOG) && (is_stuck || question::is_menu(text))
        } else {
            return Absence::LeftEditor;
        };
        if is_dialog { Absence::Dialog } else { Absence::Unclear }
    }

    fn enter_dialog(&mut self, is_known: bool, seen: &mut Evidence) {
        let is_command = self.memory.last_draft.is_command;
        if self.work.is_awaited() && is_known {
            // The turn has got as far as a tool.
            self.work.phase = WorkPhase::Seen;
        } else if self.work.is_under_way() && is_command && (self.work.is_awaited() || self.profile.infers_box()) {
            // The command has opened its menu, and no work will follow.
            self.work.phase = WorkPhase::AtRest;
        }
        if self.profile.infers_box() && self.work.is_under_way() {
            // Nothing says whether the answer ends the turn, so work is given time to show again.
            self.work.phase = WorkPhase::Entered;
        }
        // Keys pressed here were the dialog's.
        seen.typing.forget_line();
        self.memory.has_draft = false;
    }

    /// What the user can do if the box that is missing may in truth be there.
    fn advice(&self, seen: &mut Evidence) -> Option<Advice> {
        let is_first = self.start == StartPhase::NoBoxYet;
        if !(is_first || self.profile.infers_box()) || seen.screen.text().is_empty() || !seen.still(BOX_OVERDUE) {
            return None;
        }
        let shows_other_box = infer::first_sight(None, seen.screen, seen.probe).is_some();
        match (is_first, self.profile.input.is_some()) {
            (true, true) => shows_other_box.then_some(Advice::ProfileOutdated),
            (true, false) => Some(Advice::BoxNotFound),
            (false, _) => shows_other_box.then_some(Advice::BoxDiffers),
        }
    }
}
