//! Which sign outranks which: a halt, an agent's own report, its spinner, its title, what is remembered, and last its box.

use super::{
    memory::LastDraft,
    sight::{Content, Hints, Sight},
    work::{StartPhase, Work, WorkPhase},
};
use crate::{
    detect::{
        evidence::Evidence,
        infer::Reading,
        profile::{Profile, Signs, matches},
        timing::{DIALOG_BESIDE_BOX, INFERRED_END, STALE_TITLE},
    },
    protocol::clock::ms,
    screen::{ReportedState, Screen},
};

/// What a sign says of the agent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// It cannot go on, as at a usage limit, although its box is there.
    Halted,
    /// It is at work, for this reason.
    Working(&'static str),
    /// No work shows, and it is still not at rest.
    NotAtRest(&'static str),
    /// Its box takes no prompt, for this reason.
    Draft(&'static str),
    CommandMenu,
    /// Something beside the box asks for an answer.
    Dialog,
    EmptyBox,
}

struct Sign {
    holds: fn(&mut Case) -> bool,
    means: Meaning,
}

/// The first sign that holds decides. With none, the box is empty.
const RANKING: &[Sign] = &[
    Sign { holds: is_halted, means: Meaning::Halted },
    Sign { holds: dialog_stands_beside_box, means: Meaning::Dialog },
    Sign { holds: reports_work, means: Meaning::Working("it reports that it is working") },
    Sign { holds: screen_shows_work, means: Meaning::Working("the screen shows work") },
    Sign { holds: title_shows_work, means: Meaning::Working("the title shows work") },
    Sign { holds: behaves_as_at_work, means: Meaning::Working("it seems to be at work") },
    Sign { holds: may_show_dialog, means: Meaning::NotAtRest("something beside the input box may be a dialog") },
    Sign { holds: work_is_still_to_show, means: Meaning::NotAtRest("submitted; the turn has not been seen yet") },
    Sign { holds: work_is_still_to_end, means: Meaning::NotAtRest("the turn has not been seen to end") },
    Sign { holds: is_starting, means: Meaning::NotAtRest("starting") },
    Sign { holds: is_in_other_mode, means: Meaning::Draft("the input box is in another mode") },
    Sign { holds: shows_command_menu, means: Meaning::CommandMenu },
    Sign { holds: holds_draft, means: Meaning::Draft("text is typed in the input box") },
];

/// A report of a dialog outranks the whole table: the box may still be drawn, but keys no longer go to it.
pub fn reports_dialog(screen: &Screen) -> bool {
    screen.reports().status() == Some(ReportedState::Blocked)
}

/// The signs of work that need no box.
pub fn works_off_screen(profile: &Profile, seen: &mut Evidence) -> bool {
    has_report_of_work(seen.screen) || fresh_title_shows(&profile.work, seen)
}

impl Profile {
    /// Whether this screen has the agent's box, and a sign of work. It does not ask how old the title is.
    pub fn shows_work(&self, screen: &Screen) -> bool {
        Sight::read(self, screen, Hints::default()).is_some_and(|sight| {
            has_report_of_work(screen) || sight.shows(&self.work) || matches(&self.work.title, &screen.reports().title)
        })
    }
}

/// An agent whose box is on the screen.
pub struct Case<'a, 'b> {
    pub sight: &'a Sight<'a>,
    pub seen: &'a mut Evidence<'b>,
    pub work: &'a mut Work,
    pub start: StartPhase,
    pub submitted: &'a LastDraft,
    /// Blank unless the profile leaves something to inference.
    pub inferred: Reading,
}

/// Finds the sign that decides, and brings the memory of work up to date with it.
pub fn weigh(case: &mut Case) -> Meaning {
    let meaning = RANKING.iter().find(|sign| (sign.holds)(case)).map_or(Meaning::EmptyBox, |sign| sign.means);
    if matches!(meaning, Meaning::Working(_) | Meaning::Halted) {
        case.work.phase = WorkPhase::Seen;
    }
    match (meaning, case.inferred.work) {
        (Meaning::Working(_), Some(sign)) if !has_report_of_work(case.sight.screen) => Meaning::Working(sign),
        _ => meaning,
    }
}

fn is_halted(case: &mut Case) -> bool {
    case.sight.shows(&case.sight.profile.halted)
}

fn reports_work(case: &mut Case) -> bool {
    has_report_of_work(case.sight.screen)
}

fn has_report_of_work(screen: &Screen) -> bool {
    let reports = screen.reports();
    reports.status() == Some(ReportedState::Working) || reports.progress
}

fn screen_shows_work(case: &mut Case) -> bool {
    case.sight.shows(&case.sight.profile.work)
}

fn title_shows_work(case: &mut Case) -> bool {
    fresh_title_shows(&case.sight.profile.work, case.seen)
}

/// An agent that reports its state, or whose profile knows its rest, needs no guess.
fn behaves_as_at_work(case: &mut Case) -> bool {
    let sight = case.sight;
    let is_known_to_rest = sight.screen.reports().status().is_some() && case.work.has_reported_work()
        || sight.profile.rest.as_ref().is_some_and(|rest| sight.shows(rest));
    case.inferred.work.is_some() && !is_known_to_rest
}

fn may_show_dialog(case: &mut Case) -> bool {
    case.inferred.shows_dialog && case.sight.profile.infers_box() && !case.sight.shows_command_menu()
}

fn dialog_stands_beside_box(case: &mut Case) -> bool {
    may_show_dialog(case) && !has_report_of_work(case.sight.screen) && case.seen.still(DIALOG_BESIDE_BOX)
}

fn fresh_title_shows(signs: &Signs, seen: &mut Evidence) -> bool {
    matches(&signs.title, &seen.screen.reports().title) && !seen.clock.passed(seen.activity.title_at, STALE_TITLE)
}

/// Text has left the box. Its turn may be slow to show, or may have been too quick ever to be drawn as work.
fn work_is_still_to_show(case: &mut Case) -> bool {
    let since = match case.work.phase {
        WorkPhase::Entered if case.sight.content == Content::Empty => case.seen.clock.now,
        WorkPhase::Expected { since } => since,
        _ => return false,
    };
    let patience = case.work.patience(case.sight, case.submitted, &case.inferred);
    let was_quick = case.sight.shows(&case.sight.profile.finished) && case.submitted.has_moved_up(case.sight);
    if was_quick || case.seen.clock.passed(since, patience) && case.seen.still(patience) {
        case.work.come_to_rest(case.submitted);
        return false;
    }
    case.work.phase = WorkPhase::Expected { since };
    true
}

/// The signs of work have gone, as they also do while some agents stream a reply. A sign of rest must follow.
fn work_is_still_to_end(case: &mut Case) -> bool {
    if case.work.phase != WorkPhase::Seen {
        return false;
    }
    let (sight, profile) = (case.sight, case.sight.profile);
    let shows_rest = match &profile.rest {
        Some(rest) => sight.shows(rest) || fresh_title_shows(rest, case.seen),
        None => !profile.infers_work() || case.seen.still(INFERRED_END),
    };
    let is_over = shows_rest
        || sight.screen.reports().status().is_some()
        || sight.shows(&profile.finished)
        || case.seen.still(ms(profile.timing.quiet_ms.into()));
    if is_over {
        case.work.come_to_rest(case.submitted);
    }
    !is_over
}

/// Text on which Enter was pressed, and which has stayed in the box, is a draft even then.
fn is_starting(case: &mut Case) -> bool {
    case.start != StartPhase::Complete && case.work.phase != WorkPhase::Entered
}

fn is_in_other_mode(case: &mut Case) -> bool {
    case.sight.content == Content::OtherMode
}

/// Only typing opens it. A command that was recalled from the history is a draft.
fn shows_command_menu(case: &mut Case) -> bool {
    case.sight.shows_command_menu() && case.seen.typing.has_chars()
}

fn holds_draft(case: &mut Case) -> bool {
    case.sight.content == Content::Draft
}
