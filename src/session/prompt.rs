//! What the assistant may do at the shell's prompt.

use super::Session;
use crate::{
    protocol::{
        clock::Time,
        state::{Kind, State},
    },
    screen::Position,
};
use std::time::Duration;

/// A prompt is not taken to have more rows than this above the cursor's line.
const MAX_PROMPT_ROWS: usize = 6;

/// A line that is being typed, with nothing after it.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenLine {
    pub text: String,
    /// The free cells after the cursor.
    pub room: usize,
}

impl Session {
    fn is_at_shell_prompt(&self) -> bool {
        let status = &self.verdict().status;
        let is_calm = self.output_is_at_rest() && !self.keyboard.is_mid_input() && !self.sends.is_active();
        (status.kind, status.state) == (Kind::Shell, State::Idle) && is_calm && !self.screen.modes().alt_screen
    }

    /// Whether the prompt is empty, and no key has been pressed for `gap`.
    pub fn may_open_chat(&self, gap: Duration, now: Time) -> bool {
        self.is_at_shell_prompt()
            && self.verdict().status.ready
            && !self.verdict().needs_reset
            && self.attention.last_key.is_none_or(|at| now - at >= gap)
    }

    /// Returns output that takes the prompt off the user's screen, and output that draws it anew from the start of a row.
    pub fn lend(&mut self, now: Time) -> (String, String) {
        self.set_lent(true, now);
        let line = self.screen.line_start();
        let marked =
            self.detector.shell().tally.prompt_row.and_then(|row| self.screen.row_from(Position::start_of(row)));
        self.screen.lift(marked.filter(|&row| row <= line && line - row <= MAX_PROMPT_ROWS).unwrap_or(line))
    }

    pub fn set_lent(&mut self, lent: bool, now: Time) {
        self.detector.lent = lent;
        self.schedule.at_once(now);
    }

    /// `None` also where the shell shows a suggestion of its own, or the line is one to keep private.
    pub fn open_line(&self) -> Option<OpenLine> {
        let is_plain = self.is_at_shell_prompt()
            && self.verdict().status.hooked
            && !self.detector.shell().tally.continuing
            && !self.kernel.probe.canonical;
        let text =
            self.verdict().input.clone().filter(|text| is_plain && !text.is_empty() && !text.starts_with(' '))?;
        Some(OpenLine { text, room: self.screen.room_after_cursor()? })
    }

    /// The bytes that put text on the line without running any of it.
    pub fn as_typed(&self, text: &str) -> String {
        if self.screen.modes().bracketed_paste { format!("\x1b[200~{text}\x1b[201~") } else { text.into() }
    }
}
