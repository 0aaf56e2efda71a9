//! Something else stands in place of the conversation's input box: a view that asks nothing, such as a transcript, or
//! a box that leads to another conversation. Neither is ever ready, and neither ends a turn without proof.

use super::{
    sight::{self, Sight},
    signs,
    work::{Work, WorkPhase},
};
use crate::{
    detect::{
        evidence::{Evidence, Finding},
        profile::{Profile, ViewRule, matches},
        timing::CALM,
    },
    protocol::state::State,
    screen::Screen,
};

/// What a view shows of the conversation behind it.
#[derive(Clone, Copy, PartialEq)]
enum Behind {
    Unknown,
    Dialog,
    Work,
    Rest,
}

pub struct Cover {
    reason: &'static str,
    behind: Behind,
}

impl Cover {
    /// `sight` is the box that has the caret, if one has.
    pub fn find(profile: &Profile, sight: Option<&Sight>, screen: &Screen) -> Option<Self> {
        let Some(sight) = sight else {
            let text = screen.text();
            return sight::known_view(profile, &text).map(|rule| Self::view(rule, &text));
        };
        // The signs of work and rest around such a box are the other conversation's.
        let elsewhere = Self { reason: "the input box leads to another conversation", behind: Behind::Unknown };
        sight.shows(&profile.other_conversation).then_some(elsewhere)
    }

    fn view(rule: &ViewRule, screen_text: &str) -> Self {
        let behind = if matches(&rule.dialog, screen_text) {
            Behind::Dialog
        } else if matches(&rule.work, screen_text) {
            Behind::Work
        } else if matches(&rule.rest, screen_text) {
            Behind::Rest
        } else {
            Behind::Unknown
        };
        Self { reason: "a view is open in place of the input box", behind }
    }

    /// It counts as a draft, since a person is using the terminal: an interrupt's key would act on what they look at.
    pub fn judge(&self, profile: &Profile, work: &mut Work, seen: &mut Evidence) -> Finding {
        let screen = seen.screen;
        if self.behind == Behind::Dialog || signs::reports_dialog(screen) {
            work.phase = WorkPhase::Seen;
            return Finding::blocked("a dialog waits behind the open view", sight::read_dialog(None, screen));
        }
        if self.behind == Behind::Work || signs::works_off_screen(profile, seen) {
            work.phase = WorkPhase::Seen;
        } else if work.phase == WorkPhase::Seen && self.proves_rest(seen) {
            work.phase = WorkPhase::AtRest;
        }
        Finding::draft(if work.phase == WorkPhase::AtRest { State::Waiting } else { State::Thinking }, self.reason)
    }

    /// A title of rest is no proof here: some agents show it while a dialog waits.
    fn proves_rest(&self, seen: &mut Evidence) -> bool {
        (self.behind == Behind::Rest || seen.screen.reports().status().is_some()) && seen.still(CALM)
    }
}
