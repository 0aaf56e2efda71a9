//! The shell's recent commands. Without an assistant, their output is only looked up in the screen's history.

use crate::{
    detect::turn::end_of_output,
    protocol::{clock::Time, text::whole_words, wire::PastCommand},
    screen::{Position, Screen},
};
use std::{
    collections::VecDeque,
    time::{Duration, SystemTime},
};

const MAX_COMMANDS: usize = 100;
/// How much of each end of a command's output is given.
const END_ROWS: u64 = 60;
const END_BYTES: usize = 4096;
/// This many rows fit in the history of the widest terminal in use.
const MANY_ROWS: u64 = 500;

struct KeptCommand {
    command: PastCommand,
    began: Time,
    start: Position,
    /// How many rows had scrolled off the screen at its start.
    scrolled_before: u64,
    end: Option<Position>,
    /// The start of a long output, which a flood would push out of the history.
    head: Option<String>,
    /// Its output is other terminals, which may be muted.
    is_relay: bool,
}

#[derive(Default)]
pub struct Commands {
    kept: VecDeque<KeptCommand>,
    /// Copy each output as it ends, so that a later flood does not take it.
    pub keeps_outputs: bool,
}

impl Commands {
    fn open(&mut self) -> Option<&mut KeptCommand> {
        self.kept.back_mut().filter(|kept| kept.end.is_none())
    }

    /// As in a shell's own history, a leading space keeps a command out.
    pub fn begin(&mut self, command: &str, cwd: &str, screen: &Screen, now: Time, epoch_ms: u64) {
        if self.open().is_some() || command.is_empty() || command.starts_with(char::is_whitespace) {
            return;
        }
        let started =
            humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + Duration::from_millis(epoch_ms)).to_string();
        let command = PastCommand { command: command.into(), cwd: cwd.into(), started, ..PastCommand::default() };
        if self.kept.len() == MAX_COMMANDS {
            self.kept.pop_front();
        }
        self.kept.push_back(KeptCommand {
            command,
            began: now,
            start: screen.position(),
            scrolled_before: screen.rows_scrolled(),
            end: None,
            head: None,
            is_relay: false,
        });
    }

    /// Call this after the screen has had output.
    pub fn follow(&mut self, screen: &Screen) {
        let Some(kept) = self.open().filter(|kept| kept.head.is_none()) else { return };
        // A few very long lines push the start out of the history too.
        let fills_many_rows = screen.rows_scrolled() > kept.scrolled_before + MANY_ROWS;
        if fills_many_rows || kept.is_long(screen.position()) {
            kept.head = Some(kept.read_head(screen));
        }
    }

    pub fn hide_output(&mut self) {
        if let Some(kept) = self.open() {
            kept.is_relay = true;
        }
    }

    pub fn end(&mut self, status: i32, screen: &Screen, now: Time) {
        let keeps_outputs = self.keeps_outputs;
        if let Some(kept) = self.open() {
            kept.end = Some(end_of_output(screen));
            kept.command.exit_code = Some(status);
            kept.command.output = keeps_outputs.then(|| kept.output(screen));
            kept.command.duration_ms = (now - kept.began).as_millis() as u64;
        }
    }

    /// The oldest first; the last `outputs` of them with their output.
    pub fn list(&self, outputs: usize, screen: &Screen, now: Time) -> Vec<PastCommand> {
        let describe = |(index, kept): (usize, &KeptCommand)| PastCommand {
            duration_ms: kept.end.map_or((now - kept.began).as_millis() as u64, |_| kept.command.duration_ms),
            output: (self.kept.len() - index <= outputs)
                .then(|| kept.command.output.clone().unwrap_or_else(|| kept.output(screen))),
            ..kept.command.clone()
        };
        self.kept.iter().enumerate().map(describe).collect()
    }
}

impl KeptCommand {
    fn is_long(&self, end: Position) -> bool {
        end.row > self.start.row + 2 * END_ROWS
    }

    fn read_head(&self, screen: &Screen) -> String {
        let text = screen.transcript(self.start, Position::start_of(self.start.row + END_ROWS)).text;
        whole_words(&text, 0..END_BYTES.min(text.len().saturating_sub(1))).into()
    }

    fn output(&self, screen: &Screen) -> String {
        if self.is_relay || screen.modes().alt_screen && self.end.is_none() {
            return String::new();
        }
        let end = self.end.unwrap_or(screen.position());
        let is_long = self.is_long(end);
        let rest = screen.transcript(if is_long { Position::start_of(end.row - END_ROWS) } else { self.start }, end);
        let (text, length) = (&rest.text, rest.text.len());
        if !is_long && !rest.truncated && length <= 2 * END_BYTES {
            return rest.text;
        }
        let head = if is_long || rest.truncated {
            self.head.as_deref().unwrap_or("")
        } else {
            whole_words(text, 0..END_BYTES)
        };
        format!("{head}\n[…]\n{}", whole_words(text, length.saturating_sub(END_BYTES).max(1)..length)).trim().into()
    }
}
