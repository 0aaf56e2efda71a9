//! Suggestions after the cursor. A child process asks the model; nothing here waits for it.

use super::{assistant::Helper, relay::Relay};
use crate::{
    protocol::{
        clock::{Time, ms},
        text::{cells, printable, shorten},
        wire::{Suggestion, Unfinished},
    },
    session::{OpenLine, Session},
};
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use std::{
    io::{self, Read, Write},
    os::{
        fd::{AsFd, BorrowedFd},
        unix::process::CommandExt,
    },
    process::{Child, Stdio},
    time::Duration,
};

/// The hidden command of `nexus` that suggests: a line of JSON in, and one out.
pub const COMMAND: &str = "suggest";
const PAUSE: Duration = ms(500);
/// After a failure the model is left alone for this long.
const BACK_OFF: Duration = ms(30_000);
/// A request must fit a pipe in one piece.
const MAX_LINE: usize = 200;

#[derive(Default)]
enum Stage {
    #[default]
    Idle,
    /// A key was pressed, and the line is to be asked about from this time on.
    Wanted(Time),
    Asked(String),
    Answered {
        line: String,
        answer: Result<String, String>,
    },
    /// On the screen, unless the relay has wiped it.
    Shown(String),
}

#[derive(Default)]
pub struct Ghost {
    stage: Stage,
    due: Option<Time>,
    resting_until: Time,
    /// Counts the requests, so that a late answer is known for one.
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
    pub fn keys(&mut self, keys: &[u8], relay: &mut Relay, now: Time) -> Option<String> {
        self.due = (now >= self.resting_until).then_some(now + PAUSE);
        let (stage, was_shown) =
            (std::mem::replace(&mut self.stage, self.due.map_or(Stage::Idle, Stage::Wanted)), relay.wipe());
        if let Stage::Shown(text) = stage { Some(text).filter(|_| was_shown && keys == b"\t") } else { None }
    }

    pub fn forget(&mut self) {
        self.stage = Stage::Idle;
    }

    pub fn receive(&mut self) {
        let Some(output) = self.child.as_mut().and_then(|child| child.stdout.as_mut()) else { return };
        if output.read_to_end(&mut self.received).is_ok() {
            self.stop();
        }
        while let Some(end) = memchr::memchr(b'\n', &self.received) {
            let suggestion = serde_json::from_slice::<Suggestion>(self.received.drain(..=end).as_slice()).ok();
            if let (Some(suggestion), Stage::Asked(line)) =
                (suggestion.filter(|it| it.number == self.number), &self.stage)
            {
                self.stage = Stage::Answered { line: line.clone(), answer: suggestion.rest };
            }
        }
    }

    pub fn stop(&mut self) {
        let _ = self.child.take().map(|mut child| child.kill().and_then(|()| child.wait()));
    }

    /// Call this when it is due, and whenever the terminal has been judged.
    pub fn advance(&mut self, helper: &Helper, session: &Session, relay: &mut Relay, now: Time) {
        self.due.take_if(|due| *due <= now);
        if !matches!(self.stage, Stage::Wanted(at) if at <= now) && !matches!(self.stage, Stage::Answered { .. }) {
            return;
        }
        let Some(OpenLine { text, room }) = session.open_line().filter(|_| relay.is_at_rest()) else { return };
        self.stage = match std::mem::take(&mut self.stage) {
            Stage::Wanted(_) if text.len() <= MAX_LINE => match self.ask(helper, &text) {
                Ok(()) => Stage::Asked(text),
                Err(error) => self.complain(&format!("cannot start the assistant: {error}"), room, relay, now),
            },
            Stage::Answered { answer: Err(problem), .. } => self.complain(&problem, room, relay, now),
            Stage::Answered { line, answer: Ok(rest) }
                if line == text && !rest.is_empty() && printable(&rest) == rest =>
            {
                draw(&rest, room, relay);
                Stage::Shown(rest)
            }
            _ => Stage::Idle,
        };
    }

    fn complain(&mut self, problem: &str, room: usize, relay: &mut Relay, now: Time) -> Stage {
        draw(&printable(&format!("  nexus: {problem}")), room, relay);
        self.resting_until = now + BACK_OFF;
        Stage::Idle
    }

    fn ask(&mut self, helper: &Helper, line: &str) -> io::Result<()> {
        let child = match &mut self.child {
            Some(child) => child,
            None => {
                let mut command = helper.command(COMMAND);
                let child = command
                    .process_group(0)
                    .stdin(Stdio::piped())
                    .stdout(Stdio::piped())
                    .stderr(Stdio::null())
                    .spawn()?;
                let child = self.child.insert(child);
                for pipe in child.stdin.iter().map(AsFd::as_fd).chain(child.stdout.iter().map(AsFd::as_fd)) {
                    fcntl(pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
                }
                child
            }
        };
        self.number += 1;
        let request = serde_json::to_string(&Unfinished { number: self.number, line: line.into() })? + "\n";
        child.stdin.as_mut().map_or(Ok(()), |input| input.write_all(request.as_bytes()))
    }
}

/// It stays within the cursor's row, so that it can be wiped without moving the cursor.
fn draw(text: &str, room: usize, relay: &mut Relay) {
    let text = shorten(text, room);
    relay.overlay(format!("\x1b7\x1b[0;2m{text}\x1b8").as_bytes(), format!("\x1b[{}X", cells(&text)));
}
