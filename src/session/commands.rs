//! The shell's recent commands. Without an assistant, their output is only looked up in the screen's history.

use super::turn::end_of_output;
use crate::{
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

struct Entry {
    command: PastCommand,
    began: Time,
    start: Position,
    end: Option<Position>,
    /// The start of a long output, which a flood would push out of the history.
    head: Option<String>,
    /// Its output is other terminals, which may be muted.
    is_relay: bool,
}

#[derive(Default)]
pub struct Commands {
    entries: VecDeque<Entry>,
    /// Copy each output as it ends, so that a later flood does not take it.
    pub keeps_outputs: bool,
}

impl Commands {
    fn open(&mut self) -> Option<&mut Entry> {
        self.entries.back_mut().filter(|entry| entry.end.is_none())
    }

    /// As in a shell's own history, a leading space keeps a command out.
    pub fn begin(&mut self, command: &str, cwd: &str, screen: &Screen, now: Time, epoch_ms: u64) {
        if self.open().is_some() || command.is_empty() || command.starts_with(char::is_whitespace) {
            return;
        }
        let started =
            humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + Duration::from_millis(epoch_ms)).to_string();
        let command = PastCommand { command: command.into(), cwd: cwd.into(), started, ..PastCommand::default() };
        self.entries.drain(..(self.entries.len() + 1).saturating_sub(MAX_COMMANDS));
        self.entries.push_back(Entry {
            command,
            began: now,
            start: screen.position(),
            end: None,
            head: None,
            is_relay: false,
        });
    }

    /// Call this after the screen has had output.
    pub fn follow(&mut self, screen: &Screen) {
        if let Some(entry) = self.open().filter(|entry| entry.head.is_none() && entry.is_long(screen.position())) {
            entry.head = Some(entry.read_head(screen));
        }
    }

    pub fn hide_output(&mut self) {
        self.open().into_iter().for_each(|entry| entry.is_relay = true);
    }

    pub fn end(&mut self, status: i32, screen: &Screen, now: Time) {
        let keeps_outputs = self.keeps_outputs;
        if let Some(entry) = self.open() {
            (entry.end, entry.command.exit_code) = (Some(end_of_output(screen)), Some(status));
            entry.command.output = keeps_outputs.then(|| entry.output(screen));
            entry.command.duration_ms = (now - entry.began).as_millis() as u64;
        }
    }

    /// The oldest first; the last `outputs` of them with their output.
    pub fn list(&self, outputs: usize, screen: &Screen, now: Time) -> Vec<PastCommand> {
        let describe = |(index, entry): (usize, &Entry)| PastCommand {
            duration_ms: entry.end.map_or((now - entry.began).as_millis() as u64, |_| entry.command.duration_ms),
            output: (self.entries.len() - index <= outputs)
                .then(|| entry.command.output.clone().unwrap_or_else(|| entry.output(screen))),
            ..entry.command.clone()
        };
        self.entries.iter().enumerate().map(describe).collect()
    }
}

impl Entry {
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
