//! Whether the line at a one-line prompt is empty: for shells, REPLs and whatever else reads a line.

use super::{
    evidence::{Evidence, Finding, KEYS_UNDER_WAY},
    timing::{KEY_DRAWN, KEY_SEQUENCE, KEYS_AHEAD_DRAWN},
};
use crate::{
    protocol::{state::State, text::tail},
    screen::{Cell, Position, Screen},
};
use std::time::Duration;

/// How many characters of a prompt may show the editing mode: readline has `(ins)` and `(cmd)`.
const MODE_SIGN: usize = 3;

/// Where the caret rests when the line is empty.
#[derive(Debug, Default)]
enum PromptEnd {
    #[default]
    Unknown,
    /// After this text, at this place.
    Placed { prompt: String, position: Position },
    /// This was an earlier prompt. Only its ending is likely to be the same.
    Earlier { prompt: String },
}

#[derive(Debug, Default)]
pub struct PromptLine {
    end: PromptEnd,
}

impl PromptLine {
    /// The prompt ends at the cursor.
    pub fn place(&mut self, screen: &Screen) {
        self.end = PromptEnd::Placed { prompt: screen.before_cursor(), position: screen.position() };
    }

    /// A new prompt is coming, and where it ends will not be marked.
    pub fn unplace(&mut self) {
        if let PromptEnd::Placed { prompt, .. } = &mut self.end {
            self.end = PromptEnd::Earlier { prompt: std::mem::take(prompt) };
        }
    }

    /// Where typed text begins.
    pub fn start(&self) -> Option<Position> {
        match self.end {
            PromptEnd::Placed { position, .. } => Some(position),
            _ => None,
        }
    }

    /// What follows the prompt in `line`, if it starts with the prompt. A clock or a counter in it may have moved on.
    fn after_prompt<'a>(&self, line: &'a str) -> Option<&'a str> {
        let (PromptEnd::Placed { prompt, .. } | PromptEnd::Earlier { prompt }) = &self.end else { return None };
        let mut rest = line.chars();
        for expected in prompt.chars() {
            let shown = rest.next()?;
            if shown != expected && !(shown.is_ascii_digit() && expected.is_ascii_digit()) {
                return None;
            }
        }
        Some(rest.as_str())
    }

    /// Whether this text before the cursor is the prompt and nothing more.
    fn is_prompt_alone(&self, before: &str, keys_pressed: bool) -> bool {
        match &self.end {
            PromptEnd::Placed { .. } => self.after_prompt(before) == Some(""),
            _ if !keys_pressed => !before.trim().is_empty(),
            PromptEnd::Earlier { prompt } => before.ends_with(tail(prompt, 2)),
            PromptEnd::Unknown => before.trim_end().ends_with(['>', '$', '#', '%', '❯']),
        }
    }

    /// Whether the cursor is where the prompt ended, and only a sign in that has changed, as `[I]` does to `[N]`.
    fn is_prompt_in_other_mode(&self, before: &str, screen: &Screen) -> bool {
        let PromptEnd::Placed { prompt, position } = &self.end else { return false };
        let changed = prompt.chars().zip(before.chars()).filter(|(placed, shown)| placed != shown).count();
        *position == screen.position() && prompt.chars().count() == before.chars().count() && changed <= MODE_SIGN
    }

    /// Whether the cursor's line is the prompt that was placed, and nothing more.
    pub fn is_empty(&self, screen: &Screen) -> bool {
        self.after_prompt(&screen.before_cursor()) == Some("") && !has_text_after_cursor(screen)
    }

    /// Whether the cursor's line begins with the prompt.
    pub fn has_cursor(&self, screen: &Screen) -> bool {
        self.after_prompt(&screen.before_cursor()).is_some()
    }

    /// Judges the line at a shell's marked prompt. There Ctrl-C is sure to end any mode and to do nothing else, so an
    /// empty line is ready whichever keys were pressed on it.
    pub fn judge_resettable(&mut self, seen: &mut Evidence) -> Finding {
        let finding = self.judge(State::Idle, seen);
        let is_resettable = finding.needs_reset && !seen.typing.quotes_next_key();
        if is_resettable
            && seen.keys_accounted_for(KEY_SEQUENCE)
            && seen.silent(KEYS_AHEAD_DRAWN)
            && seen.probe.may_be_reading()
        {
            let ready = Finding::new(State::Idle, "at an empty prompt, after a key that may have changed its mode");
            return Finding { input: Some(String::new()), needs_reset: true, ..ready };
        }
        finding
    }

    /// Judges the line at a prompt that is known to be there.
    pub fn judge(&mut self, state: State, seen: &mut Evidence) -> Finding {
        let before = seen.screen.before_cursor();
        let typed = self.after_prompt(&before);
        let draft = |reason| Finding { input: typed.map(Into::into), ..Finding::draft(state, reason) };
        if seen.typing.awaits_prompt() {
            return draft("a line was entered and is not finished");
        }
        if seen.typing.is_touched() || seen.typing.typed_ahead() {
            let is_alone = self.is_prompt_alone(&before, seen.typing.is_touched())
                || state == State::Idle && self.is_prompt_in_other_mode(&before, seen.screen);
            if !is_alone || has_text_after_cursor(seen.screen) {
                seen.typing.saw_draft();
                return draft("text is typed on the line");
            }
            if seen.typing.may_have_changed_mode() {
                return Finding {
                    needs_reset: true,
                    ..draft("a key may have changed the editing mode; Enter or Ctrl-C resets it")
                };
            }
            // A program that is not back at reading is still at work on a key, as when it looks for completions.
            let caught_up =
                (!seen.typing.typed_ahead() || seen.silent(KEYS_AHEAD_DRAWN)) && seen.probe.may_be_reading();
            if !seen.keys_accounted_for(KEY_DRAWN) || !caught_up {
                return Finding { soon: !seen.typing.has_chars(), ..draft(KEYS_UNDER_WAY) };
            }
        } else if seen.probe.unread {
            return draft(KEYS_UNDER_WAY).soon();
        } else if seen.typing.had_idle_key()
            && self.start().is_some()
            && !before.is_empty()
            && !self.is_empty(seen.screen)
        {
            return draft("something was drawn on the line after a key");
        } else if seen.typing.terminal_replied() && self.start().is_some() && typed.is_some_and(|text| !text.is_empty())
        {
            return draft("a stray reply from the terminal is on the line");
        }
        seen.typing.saw_empty_line();
        self.place(seen.screen);
        Finding { input: Some(String::new()), ..Finding::new(state, "at an empty prompt") }
    }

    /// Judges a program whose prompt is known only by its looks, once that has stood for `silence`. `None` if the caret
    /// is not at it.
    pub fn recognise(&mut self, state: State, silence: Duration, looks: Looks, seen: &mut Evidence) -> Option<Finding> {
        let before = seen.screen.before_cursor();
        let is_placed = self.start().is_some();
        let typed = if is_placed { self.after_prompt(&before) } else { None };
        let awaits_prompt = seen.typing.awaits_prompt();
        let is_editing = is_placed && seen.typing.is_touched() && !awaits_prompt;

        if looks == Looks::Primary && !is_editing {
            let is_unchanged = typed == Some("") && !awaits_prompt && self.start() == Some(seen.screen.position());
            // Until an Enter has brought output, the prompt on the screen is the one that it was pressed at.
            let may_be_new = !awaits_prompt || seen.typing.is_answered();
            if !(is_unchanged || may_be_new && seen.silent(silence)) || !seen.probe.may_be_reading() {
                return None;
            }
            seen.typing.prompt_came();
            self.place(seen.screen);
            Some(self.judge(state, seen))
        } else if typed.is_some() && seen.typing.is_touched() {
            Some(self.judge(state, seen))
        } else if looks == Looks::Continuation && seen.probe.may_be_reading() {
            Some(Finding { input: Some(before), ..Finding::draft(state, "at a continuation prompt") })
        } else if is_editing && !seen.probe.canonical && looks != Looks::Question {
            Some(Finding::draft(state, "the line is being edited"))
        } else {
            None
        }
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
