//! Something else stands in place of the conversation's input box: a view that asks nothing, an editor, or a box that
//! leads to another conversation. None is ever ready, and none ends a turn without proof.

use super::{
    sight::{self, Sight},
    signs,
    work::{Work, WorkPhase},
};
use crate::{
    detect::{
        evidence::{Evidence, Finding},
        profile::{Profile, ViewRule, matches},
        question,
        timing::CALM,
    },
    protocol::{clock::ms, probe::Probe, state::State},
};

/// What a view shows of the conversation behind it.
#[derive(Clone, Copy, PartialEq)]
enum Behind {
    Unknown,
    Dialog,
    Work,
    Rest,
    /// Even the agent's reports may be about the other conversation.
    Hidden,
}

pub struct Cover {
    reason: &'static str,
    behind: Behind,
}

/// The processes that had the terminal as their input when the agent started, or was last ready.
#[derive(Default)]
pub struct OwnProcesses(Vec<i32>);

impl OwnProcesses {
    pub fn remember(&mut self, probe: &Probe) {
        self.0 = terminal_readers(probe).collect();
    }

    /// Whether the agent has handed its terminal to a program that it has started since. Its tools get pipes.
    pub fn have_lent_terminal(&self, probe: &Probe) -> bool {
        let is_own = |pid| self.0.contains(&pid);
        terminal_readers(probe).any(is_own) && !terminal_readers(probe).all(is_own)
    }
}

fn terminal_readers(probe: &Probe) -> impl Iterator<Item = i32> {
    probe.processes.iter().filter(|process| !process.piped).map(|process| process.pid)
}

impl Cover {
    pub fn around_box(sight: &Sight) -> Option<Self> {
        let is_elsewhere = sight.shows(&sight.profile.other_conversation) && !signs::reports_dialog(sight.screen);
        is_elsewhere.then_some(Self { reason: "the input box leads to another conversation", behind: Behind::Hidden })
    }

    /// For a screen on which no box has the caret.
    pub fn without_box(profile: &Profile, own: &OwnProcesses, seen: &mut Evidence) -> Option<Self> {
        let text = seen.screen.text();
        // A known dialog may be drawn over a view.
        if sight::known_dialog(profile, &text).is_some() {
            return None;
        }
        // An agent that takes its prompt away for work may run its tools on the terminal, unless its paste mode tells.
        let should_show_box =
            profile.always_shows_box() || profile.input.as_ref().is_some_and(|input| input.needs_paste);
        if should_show_box && own.have_lent_terminal(seen.probe) && !seen.hides_typing() {
            return Some(Self { reason: "an editor or another program has the terminal", behind: Behind::Unknown });
        }
        let is_working = !signs::reports_dialog(seen.screen) && signs::works_off_screen(profile, seen);
        let is_open = |rule: &&ViewRule| (is_working || !rule.only_during_work) && rule.pattern.is_match(&text);
        profile.view.iter().find(is_open).map(|rule| Self::view(rule, &text))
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
            return Finding::blocked("a dialog waits behind the open view", question::whole_screen(screen));
        }
        if self.behind == Behind::Work || signs::works_off_screen(profile, seen) {
            work.phase = WorkPhase::Seen;
        } else if self.is_at_rest(work.phase, profile, seen) {
            work.phase = WorkPhase::AtRest;
        }
        Finding::draft(if work.phase == WorkPhase::AtRest { State::Waiting } else { State::Thinking }, self.reason)
    }

    fn is_at_rest(&self, phase: WorkPhase, profile: &Profile, seen: &mut Evidence) -> bool {
        match phase {
            WorkPhase::AtRest => true,
            // The key that seemed to submit the text has opened the view, as for a command or an editor.
            WorkPhase::Entered => seen.still(CALM),
            WorkPhase::Expected { .. } => seen.still(ms(profile.timing.quiet_ms.into())),
            WorkPhase::Seen => self.proves_rest(seen),
        }
    }

    /// A title of rest is no proof here: some agents show it while a dialog waits.
    fn proves_rest(&self, seen: &mut Evidence) -> bool {
        match self.behind {
            Behind::Rest => seen.still(CALM),
            Behind::Unknown => seen.screen.reports().status().is_some(),
            Behind::Dialog | Behind::Work | Behind::Hidden => false,
        }
    }
}
