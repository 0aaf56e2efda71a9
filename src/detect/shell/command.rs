//! The text of the command that a shell is running, where its hooks do not give it.

use crate::screen::{Position, Screen};

/// A longer command is cut.
const MAX_COMMAND: usize = 4096;

#[derive(Default)]
pub struct CommandText {
    /// The current or last command.
    pub last: Option<String>,
    /// The lines entered so far, when a command spans continuation prompts.
    lines: String,
    /// The line that Enter was last pressed on, if the keys spell it out.
    typed: Option<String>,
}

impl CommandText {
    /// Enter was pressed at a marked prompt. The shell's next mark says what became of the line.
    pub fn entered(&mut self, typed: Option<String>) {
        if self.typed.is_none() {
            self.typed = typed;
        }
    }

    /// How many lines Enter was pressed on, as far as the keys say. A paste can hold several.
    pub fn entered_lines(&self) -> usize {
        self.typed.as_ref().map_or(0, |typed| typed.trim_end().lines().count())
    }

    /// Enter was pressed at a prompt with no marks, so the line is all that will be known.
    pub fn entered_unmarked(&mut self, typed: Option<String>) {
        if let Some(line) = typed.filter(|line| !line.trim().is_empty()) {
            self.last = Some(line);
        }
    }

    /// Adds the line just entered: as it was typed, or as it is shown from `start` to `end` if it was recalled or edited.
    pub fn keep_line(&mut self, screen: &Screen, start: Option<Position>, end: Position) {
        let shown = || start.filter(|&start| start < end).map(|start| screen.transcript(start, end).text);
        if let Some(line) = self.typed.take().or_else(shown)
            && self.lines.len() < MAX_COMMAND
        {
            self.lines.push_str(&line);
            self.lines.push('\n');
        }
    }

    /// The command has started. `reported` is its text, if the hooks know it.
    pub fn started(&mut self, reported: Option<String>) {
        let kept = std::mem::take(&mut self.lines);
        self.last = Some(reported.unwrap_or(kept).trim_end().chars().take(MAX_COMMAND).collect());
    }

    pub fn forget_lines(&mut self) {
        self.lines.clear();
        self.typed = None;
    }
}
