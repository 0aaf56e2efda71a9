//! Suggestions after the cursor. A child process asks the model; nothing here waits for it.

use super::program::AssistantProgram;
use crate::{
    protocol::{
        clock::{Time, ms},
        text::{cells, printable, shorten},
        wire::{Suggestion, Unfinished},
    },
    proxy::relay::{Relay, Window},
    session::{OpenLine, Session},
};
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use std::{
    io::{self, Read, Write},
    mem,
    os::{
        fd::{AsFd, BorrowedFd},
        unix::process::CommandExt,
    },
    process::{Child, Stdio},
    time::Duration,
};

/// The hidden command of `nexus` that suggests: a line of JSON in, and one out.
pub const COMMAND: &str = "suggest";
/// The model is asked once typing has paused for this long, and not for every key.
const PAUSE: Duration = ms(500);
/// After a failure the model is left alone for this long.
const BACK_OFF: Duration = ms(30_000);
/// A request must fit a pipe in one piece.
const MAX_LINE: usize = 200;

#[derive(Default)]
enum GhostPhase {
    #[default]
    Idle,
    /// A key was pressed, and the line is to be asked about from this time on.
    Wanted(Time),
    /// The model has been asked about this line.
    Asked(String),
    Answered {
        line: String,
        answer: Result<String, String>,
    },
    /// This suggestion is on the screen, unless output has wiped it.
    Shown(String),
}

#[derive(Default)]
pub(super) struct Ghost {
    phase: GhostPhase,
    due: Option<Time>,
    resting_until: Time,
    /// The number of the latest request. An answer with another number is late.
    number: u64,
    child: Option<Child>,
    received: Vec<u8>,
}

impl Ghost {
    pub fn due(&self) -> Option<Time> {
        self.due
    }

    pub fn answers(&self) -> Option<BorrowedFd<'_>> {
        Some(self.child.as_ref()?.stdout.as_ref()?.as_fd())
    }

    /// Takes the suggestion off the screen. Returns it if these keys accept it.
    pub fn keys_pressed(&mut self, keys: &[u8], window: &mut Window, now: Time) -> Option<String> {
        self.due = (now >= self.resting_until).then_some(now + PAUSE);
        let next = self.due.map_or(GhostPhase::Idle, GhostPhase::Wanted);
        let was_visible = window.wipe_overlay();
        match mem::replace(&mut self.phase, next) {
            GhostPhase::Shown(text) if was_visible && keys == b"\t" => Some(text),
            _ => None,
        }
    }

    pub fn forget(&mut self) {
        self.phase = GhostPhase::Idle;
    }

    pub fn receive(&mut self) {
        let Some(output) = self.child.as_mut().and_then(|child| child.stdout.as_mut()) else { return };
        // The pipe does not block, so this succeeds only at its end.
        let child_has_gone = output.read_to_end(&mut self.received).is_ok();
        if child_has_gone {
            self.stop();
        }
        while let Some(end) = memchr::memchr(b'\n', &self.received) {
            let parsed = serde_json::from_slice::<Suggestion>(self.received.drain(..=end).as_slice());
            if let Ok(suggestion) = parsed
                && suggestion.number == self.number
                && let GhostPhase::Asked(line) = &self.phase
            {
                self.phase = GhostPhase::Answered { line: line.clone(), answer: suggestion.rest };
            }
        }
    }

    pub fn stop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }

    /// Call this when it is due, and whenever the terminal has been judged.
    pub fn advance(&mut self, program: &AssistantProgram, session: &Session, relay: &mut Relay, now: Time) {
        self.due.take_if(|due| *due <= now);
        let has_work = match self.phase {
            GhostPhase::Wanted(at) => at <= now,
            GhostPhase::Answered { .. } => true,
            _ => false,
        };
        if !has_work {
            return;
        }
        let Some(OpenLine { text, room }) = session.open_line() else { return };
        let Some(window) = relay.window_at_rest() else { return };
        self.phase = match mem::take(&mut self.phase) {
            GhostPhase::Wanted(_) if text.len() <= MAX_LINE => match self.ask(program, &text) {
                Ok(()) => GhostPhase::Asked(text),
                Err(error) => self.complain(&format!("cannot start the assistant: {error}"), room, window, now),
            },
            GhostPhase::Answered { answer: Err(problem), .. } => self.complain(&problem, room, window, now),
            GhostPhase::Answered { line, answer: Ok(rest) }
                if line == text && !rest.is_empty() && printable(&rest) == rest =>
            {
                draw(&rest, room, window);
                GhostPhase::Shown(rest)
            }
            _ => GhostPhase::Idle,
        };
    }

    fn complain(&mut self, problem: &str, room: usize, window: &mut Window, now: Time) -> GhostPhase {
        draw(&printable(&format!("  nexus: {problem}")), room, window);
        self.resting_until = now + BACK_OFF;
        GhostPhase::Idle
    }

    fn ask(&mut self, program: &AssistantProgram, line: &str) -> io::Result<()> {
        if self.child.is_none() {
            self.start(program)?;
        }
        self.number += 1;
        let request = serde_json::to_string(&Unfinished { number: self.number, line: line.into() })? + "\n";
        match self.child.as_mut().and_then(|child| child.stdin.as_mut()) {
            Some(input) => input.write_all(request.as_bytes()),
            None => Ok(()),
        }
    }

    fn start(&mut self, program: &AssistantProgram) -> io::Result<()> {
        let mut command = program.command(COMMAND);
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let child = self.child.insert(command.spawn()?);
        if let (Some(input), Some(output)) = (&child.stdin, &child.stdout) {
            fcntl(input, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
            fcntl(output, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        }
        Ok(())
    }
}

/// Draws dim text within the cursor's row, so that it can be wiped without moving the cursor.
fn draw(text: &str, room: usize, window: &mut Window) {
    let text = shorten(text, room);
    window.overlay(format!("\x1b7\x1b[0;2m{text}\x1b8").as_bytes(), format!("\x1b[{}X", cells(&text)));
}
