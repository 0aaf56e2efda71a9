//! Whether the line at a one-line prompt is empty: for shells, REPLs and whatever else reads a line.

use super::evidence::{Evidence, Finding};
use crate::{
    protocol::{clock::ms, state::State, text::tail},
    screen::{Cell, Position, Screen},
};
use std::time::Duration;

/// From the last key's echo until its whole effect is trusted to be drawn.
const KEY_SETTLE: Duration = ms(40);
/// The same for keys typed before the prompt came.
const AHEAD_SETTLE: Duration = ms(100);

/// Where the caret rests when the line is empty.
#[derive(Debug)]
struct Home {
    prompt: String,
    position: Position,
    /// False if `prompt` is an earlier one, and only its ending is likely to be the same.
    exact: bool,
}

#[derive(Debug, Default)]
pub struct Line {
    home: Option<Home>,
}

impl Line {
    /// The prompt ends at the cursor.
    pub fn place(&mut self, screen: &Screen) {
        self.home = Some(Home { prompt: screen.before_cursor(), position: screen.position(), exact: true });
    }

    /// A new prompt is coming, and where it ends will not be marked.
    pub fn unplace(&mut self) {
        self.home.iter_mut().for_each(|home| home.exact = false);
    }

    pub fn start(&self) -> Option<Position> {
        self.home.as_ref().filter(|home| home.exact).map(|home| home.position)
    }

    /// What follows the prompt in `line`, if it starts with the prompt. A clock or a counter in it may have moved on.
    fn after_prompt<'a>(&self, line: &'a str) -> Option<&'a str> {
        let mut rest = line.chars();
        let same = |c: char| rest.next().is_some_and(|d| c == d || c.is_ascii_digit() && d.is_ascii_digit());
        self.home.as_ref()?.prompt.chars().all(same).then_some(rest.as_str())
    }

    /// Judges the line at a prompt that is known to be there.
    pub fn judge(&mut self, state: State, seen: &mut Evidence) -> Finding {
        let before = seen.screen.before_cursor();
        let typed = self.after_prompt(&before);
        let draft = |reason| Finding { input: typed.map(Into::into), ..Finding::draft(state, reason) };
        if seen.typing.entered {
            return draft("a line was entered and is not finished");
        }
        let exact = self.start().is_some();
        if seen.typing.touched || seen.typing.ahead {
            let at_home = match &self.home {
                _ if exact => typed == Some(""),
                _ if !seen.typing.touched => !before.trim().is_empty(),
                Some(home) => before.ends_with(tail(&home.prompt, 2)),
                None => before.trim_end().ends_with(['>', '$', '#', '%', '❯']),
            };
            if !at_home || has_text_after_cursor(seen.screen) {
                seen.typing.saw_draft();
                return draft("text is typed on the line");
            }
            if seen.typing.opaque {
                return draft("a key may have changed the editing mode; Enter or Ctrl-C resets it");
            }
            let caught_up = !seen.typing.ahead || seen.silent(AHEAD_SETTLE) && seen.probe.may_be_reading();
            if !seen.keys_accounted_for(KEY_SETTLE) || !caught_up {
                return Finding { soon: seen.typing.chars == 0, ..draft("keys are on their way") };
            }
        } else if seen.probe.unread {
            return draft("keys are on their way").soon();
        } else if seen.typing.replied && exact && typed.is_some_and(|text| !text.is_empty()) {
            return draft("a stray reply from the terminal is on the line");
        }
        seen.typing.settle();
        self.place(seen.screen);
        Finding { input: Some(String::new()), ..Finding::new(state, "at an empty prompt") }
    }

    /// Judges a program whose prompt is known only by its looks. `None` if the caret is not at it.
    pub fn recognise(&mut self, state: State, quiet: Duration, looks: Looks, seen: &mut Evidence) -> Option<Finding> {
        let before = seen.screen.before_cursor();
        let typed = self.after_prompt(&before).filter(|_| self.start().is_some());
        let editing = seen.typing.touched && !seen.typing.entered && self.start().is_some();
        if looks == Looks::Primary && !editing {
            let unchanged = typed == Some("") && !seen.typing.entered && self.start() == Some(seen.screen.position());
            let fresh = unchanged || (!seen.typing.entered || seen.typing.answered) && seen.silent(quiet);
            if !fresh || !seen.probe.may_be_reading() {
                return None;
            }
            seen.typing.entered = false;
            self.place(seen.screen);
            return Some(self.judge(state, seen));
        }
        if typed.is_some() && seen.typing.touched {
            return Some(self.judge(state, seen));
        }
        if looks == Looks::Continuation && seen.probe.may_be_reading() {
            return Some(Finding { input: Some(before), ..Finding::draft(state, "at a continuation prompt") });
        }
        (editing && !seen.probe.canonical && looks != Looks::Question)
            .then(|| Finding::draft(state, "the line is being edited"))
    }
}

/// What the text before the cursor looks like.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Looks {
    Primary,
    Continuation,
    Question,
    Other,
}

fn has_text_after_cursor(screen: &Screen) -> bool {
    let (x, y) = screen.cursor();
    let rest = screen.row(y).cells().get(x..).unwrap_or_default();
    !own_cells(rest, screen.cols().saturating_sub(x)).is_empty()
        || (y + 1..screen.height()).any(|y| !screen.row(y).is_blank())
}

/// Trims the cells from the start of an input to the edge of the screen, `room` columns away. What stands far off to
/// the right is a right-hand prompt, a side panel or a frame, and not input.
pub fn own_cells(cells: &[Cell], room: usize) -> &[Cell] {
    const FAR: usize = 16;
    let Some(first) = cells.iter().position(|cell| !cell.is_blank()) else { return &[] };
    let end = cells.iter().rposition(|cell| !cell.is_blank()).map_or(0, |last| last + 1);
    let right_aligned = first >= 3 && end + 2 >= room;
    if first >= FAR || right_aligned {
        return &[];
    }
    let gap = cells[first..end].windows(FAR).position(|cells| cells.iter().all(Cell::is_blank));
    &cells[..gap.map_or(end, |at| first + at)]
}
