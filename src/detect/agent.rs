//! An AI CLI, judged by its profile. Waiting needs proof: the caret in an empty box, and the last turn seen to end.

use super::{
    evidence::{Evidence, Finding, Motion, Question},
    input_box::InputBox,
    profile::{InputRule, Profile, Signs, matches},
    question,
};
use crate::{
    input::Input,
    protocol::{
        clock::{Time, ms},
        state::State,
        text::{gist, tail},
    },
    screen::{Cell, Colour, Report, Screen},
};
use std::{rc::Rc, time::Duration};

/// How long an empty box must stand on a still screen: longer than a spinner's step or the gap inside a repaint.
const CALM: Duration = ms(160);
/// Farther from the box, something that never stops moving is an ornament.
const ORNAMENT: Duration = ms(1500);
/// How many rows above the box count as around it.
const AROUND: usize = 2;
/// This many quick changes around the box are an animation, even with no known sign of work.
const ANIMATED: u32 = 4;
/// Agents paint their box before they have finished starting, and keep a first prompt, unseen, until they have.
const FIRST_TURN: Duration = ms(20_000);
/// A title that has not changed for this long may be stale, and says nothing.
const TITLE_FRESH: Duration = ms(1500);
/// How long the box must be gone before that is a dialog, if a rule knows it, and if none does.
const KNOWN_DIALOG: Duration = ms(60);
const UNKNOWN_DIALOG: Duration = ms(250);
/// The same just after a submit, when a program may be changing its whole screen.
const UNKNOWN_AFTER_SUBMIT: Duration = ms(5000);
/// A dialog can be reported a second before it is drawn, and cannot be read or answered until it is.
const REPORTED_DIALOG: Duration = ms(2500);
/// How long a program that has never shown its box must stand still before it is taken to be asking something.
const STUCK_STARTING: Duration = ms(8000);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Turn {
    None,
    /// Enter was pressed on text. `emptied` is when the box was first seen empty after that.
    Submitted {
        emptied: Option<Time>,
    },
    Working,
}

pub struct Agent {
    pub profile: Rc<Profile>,
    turn: Turn,
    work_count: Option<u64>,
    first_box: Option<Time>,
    started: bool,
    /// A prompt has had its turn.
    had_turn: bool,
    missing_since: Option<Time>,
    calm_since: Option<Time>,
    around_box: Motion,
    /// The terminal has lost the focus, and the caret has not been seen back in the box.
    caret_may_be_away: bool,
    ready: bool,
    /// The last draft was a slash command.
    is_command: bool,
    has_draft: bool,
    /// The colour of text that is known to have been typed.
    ink: Option<Colour>,
    /// The last placeholder, which comes back when typed text is erased.
    ghost: String,
    /// The gist of the last draft, and of the transcript above it.
    last_draft: (String, String),
}

impl Agent {
    pub fn new(profile: Rc<Profile>) -> Self {
        Self {
            profile,
            turn: Turn::None,
            work_count: None,
            first_box: None,
            started: false,
            had_turn: false,
            missing_since: None,
            calm_since: None,
            around_box: Motion::default(),
            caret_may_be_away: false,
            ready: false,
            is_command: false,
            has_draft: false,
            ink: None,
            ghost: String::new(),
            last_draft: Default::default(),
        }
    }

    /// Whether the screen shows this agent's box with nothing in it.
    pub fn is_on_screen(&self, screen: &Screen, unfocused: bool) -> bool {
        let rule = self.profile.input.as_ref().filter(|rule| rule.always_shown() && screen.modes().bracketed_paste);
        let find = |rule| InputBox::find(rule, screen).or_else(|| self.find_without_caret(rule, screen, unfocused));
        rule.is_some_and(|rule| find(rule).is_some_and(|found| self.is_empty(rule, &found, false)))
    }

    fn find_without_caret(&self, rule: &InputRule, screen: &Screen, unfocused: bool) -> Option<InputBox> {
        (rule.unfocused_hides_caret && (unfocused || self.caret_may_be_away))
            .then(|| InputBox::find_without_caret(rule, screen))?
    }

    /// `typed` is whether characters have been typed that the screen may not show yet.
    pub fn key(&mut self, input: Input, typed: bool) {
        match input {
            // Any key that we do not know may be bound to submit.
            Input::Enter | Input::Tab | Input::Other | Input::Click
                if (typed || self.has_draft) && self.turn != Turn::Working =>
            {
                self.turn = Turn::Submitted { emptied: None };
            }
            Input::Backspace | Input::Erase | Input::Interrupt | Input::Escape
                if self.has_draft && self.turn == (Turn::Submitted { emptied: None }) =>
            {
                self.turn = Turn::None;
            }
            _ => {}
        }
    }

    pub fn judge(&mut self, seen: &mut Evidence) -> Finding {
        let (profile, screen) = (self.profile.clone(), seen.screen);
        let Some(rule) = &profile.input else { return Finding::new(State::Running, "its profile has no input") };
        let work_count = screen.reports().work_count;
        if self.work_count.replace(work_count).is_some_and(|before| before != work_count) {
            self.turn = Turn::Working;
        }
        let (calm_since, was_ready) = (self.calm_since.take(), std::mem::take(&mut self.ready));
        if rule.needs_paste && !screen.modes().bracketed_paste {
            (self.turn, self.has_draft) = (Turn::Working, false);
            let secret = question::find(seen, false).filter(|_| seen.probe.reading == Some(true) && !seen.probe.echo);
            return secret.unwrap_or(Finding::new(State::Thinking, if self.started { "working" } else { "starting" }));
        }
        let found = InputBox::find(rule, screen);
        self.caret_may_be_away = seen.activity.unfocused || self.caret_may_be_away && found.is_none();
        let has_caret = found.is_some();
        // Between two frames, the echo of a prompt looks like a box with a draft. Text counts only where keys have put some.
        let may_hold_text = self.has_draft || seen.typing.touched;
        let is_credible = |found: &InputBox| may_hold_text || self.is_empty(rule, found, false);
        let found = found.or_else(|| self.find_without_caret(rule, screen, false).filter(is_credible));
        let found = found.filter(|_| screen.reports().status() != Some(Report::Blocked));
        let Some(found) = found else { return self.without_box(rule, seen) };
        self.missing_since = None;
        self.around_box.see(screen.fingerprint(found.top().saturating_sub(AROUND)), seen.activity.output_at);

        let shown = found.text();
        let untouched = !seen.typing.touched && !self.has_draft || shown == self.ghost;
        let other_mode = found.other_mode || found.shows(&profile.other_mode, screen);
        self.has_draft = other_mode || !self.is_empty(rule, &found, has_caret && untouched && is_colourless(screen));
        if !self.has_draft && !shown.is_empty() {
            self.ghost.clone_from(&shown);
        }
        let text = if self.has_draft { shown } else { String::new() };
        if self.has_draft {
            seen.typing.saw_draft();
            self.is_command = text.starts_with('/');
            self.last_draft = (gist(&text), gist(&found.text_above(screen)));
            let first = found.lines.iter().flatten().find(|cell| cell.ch.is_alphanumeric());
            self.ink = first.filter(|_| !found.at_home).map(|cell| cell.style.colour()).or(self.ink);
        }
        let finding = if let Some(reason) = self.busy(&found, seen) {
            Finding { draft: self.has_draft || seen.typing.chars > 0, ..Finding::new(State::Thinking, reason) }
        } else if other_mode {
            Finding::draft(State::Waiting, "the input box is in another mode")
        } else if text.starts_with('/') && !text.contains(char::is_whitespace) && found.lines.len() == 1 {
            let question = Question { text: text.clone(), ..Question::default() };
            Finding { draft: true, ..Finding::blocked("the command menu is open", question) }
        } else if self.has_draft {
            Finding::draft(State::Waiting, "text is typed in the input box")
        } else {
            self.empty_box(seen, calm_since, was_ready)
        };
        Finding { input: Some(text), transcript: Some((found.top(), found.right(screen))), ..finding }
    }

    fn empty_box(&mut self, seen: &mut Evidence, calm_since: Option<Time>, was_ready: bool) -> Finding {
        if !seen.keys_accounted_for(CALM) {
            return Finding { soon: seen.typing.chars == 0, ..Finding::draft(State::Waiting, "keys are on their way") };
        }
        let since = *self.calm_since.insert(calm_since.unwrap_or(seen.clock.now));
        let one_off_change = was_ready && self.around_box.streak < ANIMATED;
        self.ready = one_off_change
            || seen.clock.passed(self.around_box.changed_at, CALM)
                && (was_ready || seen.still(CALM) || seen.clock.passed(since, ORNAMENT));
        if !self.ready {
            return Finding::new(State::Thinking, "the screen is still changing").soon();
        }
        seen.typing.settle();
        Finding::new(State::Waiting, "empty input box")
    }

    /// Why the agent is not at rest, though its box is there.
    fn busy(&mut self, found: &InputBox, seen: &mut Evidence) -> Option<&'static str> {
        let (profile, screen, now) = (self.profile.clone(), seen.screen, seen.clock.now);
        let reports = screen.reports();
        let titled = |signs: &Signs, seen: &mut Evidence| {
            matches(&signs.title, &reports.title) && !seen.clock.passed(seen.activity.title_at, TITLE_FRESH)
        };
        let sign = if reports.status() == Some(Report::Working) || reports.progress {
            Some("it reports that it is working")
        } else if found.shows(&profile.work, screen) {
            Some("the screen shows work")
        } else {
            titled(&profile.work, seen).then_some("the title shows work")
        };
        let first_box = *self.first_box.get_or_insert(now);
        self.started = self.started
            || reports.status().is_some()
            || found.shows(&profile.started, screen)
            || seen.clock.passed(first_box, ms(profile.timing.startup_ms.into()));
        if sign.is_some() {
            self.turn = Turn::Working;
            return sign;
        }
        let mut quiet = ms(profile.timing.quiet_ms.into());
        if !self.had_turn && !self.is_command && self.turn != Turn::Working {
            quiet = quiet.max(FIRST_TURN);
        }
        let (over, reason) = match self.turn {
            Turn::None => (true, ""),
            Turn::Submitted { emptied: None } if self.has_draft => return None,
            // A turn can be over before it was ever drawn as work.
            Turn::Submitted { .. }
                if found.shows(&profile.finished, screen) && self.draft_has_moved_up(found, screen) =>
            {
                (true, "")
            }
            Turn::Submitted { emptied } => {
                self.turn = Turn::Submitted { emptied: emptied.or(Some(now)) };
                (
                    seen.clock.passed(emptied.unwrap_or(now), quiet) && seen.still(quiet),
                    "submitted; the turn has not been seen yet",
                )
            }
            Turn::Working => {
                let at_rest = profile.rest.as_ref().is_none_or(|rest| found.shows(rest, screen) || titled(rest, seen));
                let finished = found.shows(&profile.finished, screen);
                (
                    reports.status().is_some() || at_rest || finished || seen.still(quiet),
                    "the turn has not been seen to end",
                )
            }
        };
        if !over {
            return Some(reason);
        }
        self.had_turn |= self.turn != Turn::None && !self.is_command && !self.last_draft.0.is_empty();
        self.turn = Turn::None;
        (!self.started).then_some("starting")
    }

    fn draft_has_moved_up(&self, found: &InputBox, screen: &Screen) -> bool {
        let ((draft, before), above) = (&self.last_draft, gist(&found.text_above(screen)));
        !draft.is_empty() && above.contains(tail(draft, 16)) && !before.ends_with(&above)
    }

    /// `ghost` allows plain text right of the caret: without colours, only its having come unasked sets it apart.
    fn is_empty(&self, rule: &InputRule, found: &InputBox, ghost: bool) -> bool {
        let inked = |line: &Vec<Cell>| line.iter().any(|cell| !cell.is_blank());
        if !found.at_home {
            return false;
        }
        if !found.lines.iter().all(inked) {
            return found.lines.len() == 1 && !rule.always_placeholder;
        }
        // A drawn caret hides the style of the character under it.
        let mut cells =
            found.lines.iter().flatten().filter(|cell| !cell.is_blank() && !cell.style.inverse()).peekable();
        let faint = |cell: &Cell| {
            cell.style.dim() || cell.style.colour().is_mid_grey() && Some(cell.style.colour()) != self.ink
        };
        cells.peek().is_some() && cells.all(faint)
            || ghost && rule.placeholder.is_some()
            || matches(&rule.placeholder, found.text().trim())
    }

    fn without_box(&mut self, rule: &InputRule, seen: &mut Evidence) -> Finding {
        let screen = seen.screen;
        let since = *self.missing_since.get_or_insert(seen.clock.now);
        let text = screen.text();
        let known = self.profile.dialog.iter().find(|dialog| dialog.pattern.is_match(&text));
        let blocked = match known {
            Some(_) => seen.clock.passed(since, KNOWN_DIALOG),
            None if screen.reports().status() == Some(Report::Blocked) => {
                let still_to_come = InputBox::find(rule, screen).is_some();
                seen.clock.passed(since, if still_to_come { REPORTED_DIALOG } else { KNOWN_DIALOG })
            }
            // It is reading keys, and not at its prompt.
            None if rule.needs_paste || rule.always_shown() && self.first_box.is_some() => {
                let in_passing =
                    matches!(self.turn, Turn::Submitted { .. }) && !self.is_command && !question::is_menu(&text);
                !text.is_empty()
                    && seen.clock.passed(since, if in_passing { UNKNOWN_AFTER_SUBMIT } else { UNKNOWN_DIALOG })
            }
            None if rule.always_shown() => {
                let stuck = screen.modes().bracketed_paste && !text.is_empty() && seen.still(STUCK_STARTING);
                seen.clock.passed(since, UNKNOWN_DIALOG) && (stuck || question::is_menu(&text))
            }
            None => {
                self.turn = Turn::Working;
                return question::find(seen, false).unwrap_or(Finding::new(State::Thinking, "not at its prompt"));
            }
        };
        if !blocked {
            return Finding::new(
                State::Thinking,
                if self.first_box.is_some() { "not at its input box" } else { "starting" },
            );
        }
        if matches!(self.turn, Turn::Submitted { .. }) && (self.is_command || known.is_some()) {
            // A command has opened its menu, or the turn has got as far as a tool.
            self.turn = if known.is_some() { Turn::Working } else { Turn::None };
        }
        // Keys pressed here were the dialog's.
        seen.typing.drop_line();
        self.has_draft = false;
        let start =
            known.and_then(|dialog| (0..screen.height()).rfind(|&y| matches(&dialog.start, &screen.row_text(y))));
        let question = Question {
            text: question::dialog_text(screen, start.unwrap_or(0)),
            secret: question::asks_for_secret(&screen.before_cursor()),
            approve: known.and_then(|dialog| dialog.approve.clone()),
            deny: known.and_then(|dialog| dialog.deny.clone()),
        };
        Finding::blocked(if known.is_some() { "asks for permission" } else { "a dialog has the input" }, question)
    }
}

fn is_colourless(screen: &Screen) -> bool {
    let plain = |cell: &Cell| !cell.style.dim() && cell.style.colour() == Colour::Default;
    (0..screen.height()).all(|y| screen.row(y).cells().iter().all(plain))
}
