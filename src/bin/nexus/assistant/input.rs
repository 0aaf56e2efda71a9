//! The chat's input line.

use super::thread::COMMANDS;
use crate::internals::Screen;
use anyhow::Result;
use rustyline::{
    Cmd, Config, Context, Editor, Helper, KeyCode, KeyEvent, Modifiers, completion::Completer, error::ReadlineError,
    highlight::Highlighter, hint::Hinter, history::DefaultHistory, validate::Validator,
};
use std::cell::RefCell;

const PROMPT: &str = "❯ ";
const STYLED_PROMPT: &str = "\x1b[36m❯\x1b[0m ";
/// How long the rest of an escape sequence is awaited before it counts as Esc.
pub const ESCAPE_MS: u16 = 50;

/// Completes commands, and notes what the line holds: the editor does not say when it is cancelled.
#[derive(Default)]
struct LineWatcher(RefCell<String>);

impl Completer for LineWatcher {
    type Candidate = &'static str;

    fn complete(&self, line: &str, end: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<&'static str>)> {
        Ok((0, COMMANDS.into_iter().filter(|command| command.starts_with(&line[..end])).collect()))
    }
}

impl Hinter for LineWatcher {
    type Hint = String;

    fn hint(&self, line: &str, _: usize, _: &Context<'_>) -> Option<String> {
        self.0.replace(line.into());
        None
    }
}

impl Highlighter for LineWatcher {}
impl Validator for LineWatcher {}
impl Helper for LineWatcher {}

pub struct LineEditor(Editor<LineWatcher, DefaultHistory>);

impl LineEditor {
    pub fn new() -> Result<Self> {
        let config = Config::builder().keyseq_timeout(Some(ESCAPE_MS)).auto_add_history(true);
        // Completing in rounds would give Esc another meaning.
        let mut editor = Editor::with_config(config.completion_type(rustyline::CompletionType::List).build())?;
        editor.set_helper(Some(LineWatcher::default()));
        editor.bind_sequence(KeyEvent(KeyCode::Esc, Modifiers::NONE), Cmd::Interrupt);
        editor.bind_sequence(KeyEvent::ctrl('Z'), Cmd::Noop);
        Ok(Self(editor))
    }

    /// `None` if the user leaves. The cursor is then at the start of the next row.
    pub fn read(&mut self, typed_ahead: &str) -> Result<Option<String>> {
        if let Some(watcher) = self.0.helper() {
            watcher.0.replace(typed_ahead.into());
        }
        match self.0.readline_with_initial(&(PROMPT, STYLED_PROMPT), (typed_ahead, "")) {
            Err(ReadlineError::Interrupted | ReadlineError::Eof) => Ok(None),
            line => Ok(Some(line?)),
        }
    }

    /// Adds a line that was entered elsewhere to the history, and returns what shows it as if it had been typed here.
    pub fn take_entered(&mut self, line: &str) -> String {
        let _ = self.0.add_history_entry(line);
        format!("{STYLED_PROMPT}{line}\n")
    }

    /// How many rows the last line took.
    pub fn rows(&self, cols: u16) -> u64 {
        let line = self.0.helper().map(|watcher| watcher.0.take()).unwrap_or_default();
        let mut screen = Screen::new(cols, 2);
        screen.feed(format!("{PROMPT}{} ", line.replace('\n', "\r\n")).as_bytes());
        screen.rows_scrolled() + screen.cursor().1 as u64 + 1
    }
}
