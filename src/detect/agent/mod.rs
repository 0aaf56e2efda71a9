//! An AI CLI, judged by its profile. Waiting needs proof: the caret in an empty box, and the last work seen to end.
//!
//! `sight` reads one screen, `memory` and `work` keep what earlier ones showed, and `signs` weighs all that. `view`
//! judges what a person has opened in place of the box, and `absent` any other screen without it. Where the profile has
//! no rule, inference stands in.

mod absent;
mod input_box;
mod memory;
mod sight;
mod signs;
mod view;
mod work;

pub use sight::Content;

use super::{
    evidence::{Evidence, Finding, KEYS_UNDER_WAY, Motion, Question},
    infer::{Inference, Reading},
    profile::Profile,
    question,
    timing::{CALM, DECORATION},
};
use crate::{
    input::Input,
    protocol::{clock::Time, state::State},
};
use memory::BoxMemory;
use sight::Sight;
use signs::{Case, Meaning};
use std::{mem, rc::Rc};
use view::{Cover, OwnProcesses};
use work::{StartPhase, Work, WorkPhase};

/// How many rows above the box count as around it.
const ROWS_AROUND_BOX: usize = 2;
/// This many quick changes around the box are an animation, even with no known sign of work.
const ANIMATION_STEPS: u32 = 4;

/// How far an empty box has come towards being ready.
#[derive(Clone, Copy, Default)]
enum Calm {
    /// The last judgement found no empty box at rest.
    #[default]
    None,
    Settling {
        since: Time,
    },
    Ready {
        since: Time,
        /// The last change around the box that the proof took in.
        changed_at: Time,
    },
}

pub struct Agent {
    pub profile: Rc<Profile>,
    start: StartPhase,
    memory: BoxMemory,
    work: Work,
    calm: Calm,
    around_box: Motion,
    box_missing_since: Option<Time>,
    /// At the last judgement, keys went to a view or to another conversation.
    is_covered: bool,
    /// A view was open, and the box has not been back since.
    was_covered: bool,
    processes: OwnProcesses,
    /// It is used only where the profile has no rule.
    inference: Box<Inference>,
}

impl Agent {
    pub fn new(profile: Rc<Profile>) -> Self {
        Self {
            profile,
            start: StartPhase::default(),
            memory: BoxMemory::default(),
            work: Work::default(),
            calm: Calm::default(),
            around_box: Motion::default(),
            box_missing_since: None,
            is_covered: false,
            was_covered: false,
            processes: OwnProcesses::default(),
            inference: Box::default(),
        }
    }

    /// How many of its profile's details the screen has. `None` unless it shows this agent's box with nothing in it.
    pub fn fit(&self, seen: &Evidence) -> Option<u32> {
        sight::fit(&self.profile, seen.screen, seen.probe, self.memory.hints(seen.activity.unfocused, false))
    }

    /// `has_unseen_text` is whether characters have been typed that the screen may not show yet.
    pub fn key(&mut self, input: Input, bytes: &[u8], has_unseen_text: bool, now: Time) {
        self.inference.key(input, bytes, now);
        if !self.is_covered {
            self.work.key(input, self.memory.has_draft, has_unseen_text);
        }
    }

    pub fn judge(&mut self, seen: &mut Evidence) -> Finding {
        if !self.profile.infers_work() {
            return self.judge_screen(seen);
        }
        let activity = self.inference.watch(seen, self.work.is_under_way());
        let Evidence { screen, probe, typing, clock, .. } = seen;
        self.judge_screen(&mut Evidence { screen, probe, activity: &activity, typing, clock })
    }

    fn judge_screen(&mut self, seen: &mut Evidence) -> Finding {
        let profile = self.profile.clone();
        let (screen, unfocused) = (seen.screen, seen.activity.unfocused);
        self.work.count_reports(screen.reports().work_count);
        let calm_before = mem::take(&mut self.calm);
        self.is_covered = false;
        if profile.input.as_ref().is_some_and(|rule| rule.needs_paste) && !screen.modes().bracketed_paste {
            return self.judge_without_line_editor(seen);
        }
        let sight = if profile.infers_box() {
            self.inference.find_box(profile.input.as_ref(), seen).map(|found| Sight::inferred(&profile, screen, found))
        } else {
            Sight::read(&profile, screen, self.memory.hints(unfocused, seen.typing.is_touched()))
        };
        self.memory.follow_caret(unfocused, sight.as_ref().is_some_and(|sight| sight.has_caret));
        let cover = match &sight {
            Some(sight) => Cover::around_box(sight),
            None => Cover::without_box(&profile, &self.processes, seen),
        };
        if let Some(cover) = cover {
            return self.judge_covered(&cover, seen);
        }
        match sight {
            Some(sight) if !signs::reports_dialog(screen) => self.judge_with_box(&sight, calm_before, seen),
            _ => self.judge_without_box(seen),
        }
    }

    fn judge_covered(&mut self, cover: &Cover, seen: &mut Evidence) -> Finding {
        self.is_covered = true;
        self.was_covered = true;
        self.box_missing_since = None;
        // Keys pressed here were not for the box, but they may have put text in it, as a search of the history does.
        seen.typing.forget_line();
        seen.typing.touch();
        cover.judge(&self.profile, &mut self.work, seen)
    }

    /// An agent that turns bracketed paste on only at its prompt has it off.
    fn judge_without_line_editor(&mut self, seen: &mut Evidence) -> Finding {
        self.work.phase = WorkPhase::Seen;
        self.memory.has_draft = false;
        match question::find(seen, false) {
            Some(secret) if seen.probe.reading == Some(true) && !seen.probe.echo => secret,
            _ if self.start == StartPhase::Complete => Finding::new(State::Thinking, "working"),
            _ => Finding::new(State::Thinking, "starting"),
        }
    }

    fn judge_with_box(&mut self, sight: &Sight, calm_before: Calm, seen: &mut Evidence) -> Finding {
        let area = sight.transcript_area();
        self.was_covered = false;
        self.box_missing_since = None;
        if self.profile.infers_box() {
            self.around_box.clone_from(&seen.activity.motion);
        } else {
            let fingerprint = seen.screen.fingerprint(area.rows.saturating_sub(ROWS_AROUND_BOX));
            self.around_box.see(fingerprint, seen.activity.output_at);
        }
        self.memory.remember(sight);
        if self.start != StartPhase::Complete {
            self.processes.remember(seen.probe);
        }
        self.start.follow(sight, seen.clock);
        let has_draft = self.memory.has_draft;
        if has_draft {
            seen.typing.saw_draft();
        }

        let submitted = &self.memory.last_draft;
        let inferred = if self.profile.infers_work() {
            // Until the prompt has left the box, what changes around it may be an effect of the typing.
            let in_turn = self.work.is_under_way() && !(has_draft && self.work.phase == WorkPhase::Entered);
            self.inference.read(&sight.rows(), submitted.gist(), in_turn, seen)
        } else {
            Reading::default()
        };
        let meaning =
            signs::weigh(&mut Case { sight, seen, work: &mut self.work, start: self.start, submitted, inferred });
        if !self.work.is_under_way() {
            self.inference.end_turn();
        }
        let finding = match meaning {
            Meaning::Dialog => {
                let known = sight::known_dialog(&self.profile, &seen.screen.text());
                Finding {
                    draft: has_draft,
                    ..Finding::blocked(
                        "something beside the input box asks for an answer",
                        sight::read_dialog(known, seen.screen),
                    )
                }
            }
            Meaning::Halted => {
                let question = question::whole_screen(seen.screen);
                Finding {
                    draft: has_draft,
                    ..Finding::blocked("it has hit a limit, and cannot go on for now", question)
                }
            }
            Meaning::Working(reason) | Meaning::NotAtRest(reason) => {
                Finding { draft: has_draft || seen.typing.has_chars(), ..Finding::new(State::Thinking, reason) }
            }
            Meaning::Draft(reason) => Finding::draft(State::Waiting, reason),
            Meaning::CommandMenu => {
                let question = Question { text: sight.text.clone(), ..Question::default() };
                Finding { draft: true, ..Finding::blocked("the command menu is open", question) }
            }
            Meaning::EmptyBox => self.judge_empty_box(sight, calm_before, seen),
        };
        // No text that was sent counts as drawn in a mode that only inference knows of.
        let is_hidden = sight.content == Content::OtherMode && self.profile.infers_box();
        let input = if has_draft && !is_hidden { sight.text.clone() } else { String::new() };
        Finding { input: Some(input), transcript: Some(area), ..finding }
    }

    /// An empty box is ready once every key has had its effect and the screen around it stands still.
    fn judge_empty_box(&mut self, sight: &Sight, calm_before: Calm, seen: &mut Evidence) -> Finding {
        if !seen.keys_accounted_for(CALM) {
            return Finding { soon: !seen.typing.has_chars(), ..Finding::draft(State::Waiting, KEYS_UNDER_WAY) };
        }
        let since = match calm_before {
            Calm::None => seen.clock.now,
            Calm::Settling { since } | Calm::Ready { since, .. } => since,
        };
        let changed_at = self.around_box.changed_at;
        let is_ready = if let Calm::Ready { changed_at: proved, .. } = calm_before {
            // One change, such as a new hint in the footer, does not undo the proof. Nor does the spinner that ran before it.
            changed_at == proved || self.around_box.streak < ANIMATION_STEPS || seen.clock.passed(changed_at, CALM)
        } else {
            let calm = self.work.calm_needed(sight);
            seen.clock.passed(changed_at, calm) && (seen.still(calm) || seen.clock.passed(since, DECORATION))
        };
        if !is_ready {
            self.calm = Calm::Settling { since };
            return Finding::new(State::Thinking, "the screen is still changing").soon();
        }
        self.calm = Calm::Ready { since, changed_at };
        self.work.saw_ready();
        self.processes.remember(seen.probe);
        seen.typing.saw_empty_line();
        if self.profile.infers_work() {
            self.inference.saw_rest(seen.screen);
        }
        Finding::new(State::Waiting, "empty input box")
    }
}
