//! Showing a windowless terminal of this machine on our own terminal, and passing our keys to it.

use super::{local::link, peer::Peer};
use crate::{
    input::{Classifier, Input, Stroke, parse_keys},
    protocol::{clock::ms, wire::Query},
    screen::Screen,
    sys::{
        self, Wait,
        signals::Signals,
        tty::{self, RawMode},
    },
};
use anyhow::Result;
use nix::sys::{
    signal::Signal::{SIGHUP, SIGINT, SIGTERM, SIGWINCH},
    termios,
};
use std::{
    fs::File,
    io::{self, Read, Write},
    os::{fd::AsFd, unix::net::UnixStream},
    time::Duration,
};

/// How long the rest of an escape sequence is awaited.
const SEQUENCE_GAP: Duration = ms(25);
const SAVE_TITLE: &str = "\x1b[22;2t";
const RESTORE_TITLE: &str = "\x1b[23;2t";
const FOCUS_OUT: &[u8] = b"\x1b[O";

#[derive(Clone)]
pub struct DetachKey {
    pub name: String,
    stroke: Stroke,
}

impl DetachKey {
    pub fn parse(name: &str) -> Result<Self, String> {
        match &parse_keys(name)?[..] {
            [stroke @ Stroke::Key { .. }] => Ok(Self { name: name.into(), stroke: stroke.clone() }),
            _ => Err("name one key, such as ctrl+] or f12".into()),
        }
    }
}

pub struct Attachment<'a> {
    peer: &'a Peer,
    stream: UnixStream,
    /// Follows what the program does to our terminal, so that it can be undone.
    screen: Screen,
    keys: Classifier,
    detach: &'a Stroke,
}

#[derive(Default)]
struct SiftedKeys {
    to_pass_on: Vec<u8>,
    /// Whether the detach key followed them.
    detach: bool,
}

impl<'a> Attachment<'a> {
    /// Connects, and leaves our terminal as it is.
    pub fn open(peer: &'a Peer, detach: &'a DetachKey) -> Result<Self> {
        let size = tty::size(io::stdin());
        let screen = Screen::new(size.ws_col, size.ws_row);
        Ok(Self { peer, stream: connect(peer)?, screen, keys: Classifier::default(), detach: &detach.stroke })
    }

    /// Takes over our terminal until the detach key, a signal, or the other terminal's end.
    pub fn show(mut self) -> Result<()> {
        // What was on this screen goes to the scrollback.
        tty::show(format!("{}{SAVE_TITLE}", "\n".repeat(self.screen.height() - 1)))?;
        let _raw = RawMode::enter(termios::tcgetattr(io::stdin())?)?;
        let result = self.relay();
        let _ = tty::show(format!("{}{RESTORE_TITLE}", self.screen.undo()));
        result
    }

    fn relay(&mut self) -> Result<()> {
        let mut signals = Signals::catch(&[SIGWINCH, SIGHUP, SIGINT, SIGTERM])?;
        let mut input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let mut buffer = vec![0; 64 << 10];
        loop {
            let mut waits =
                [signals.as_fd(), input.as_fd(), self.stream.as_fd()].map(|fd| Wait { fd, read: true, write: false });
            let timeout = if self.keys.pending().is_empty() { None } else { Some(SEQUENCE_GAP) };
            sys::wait(&mut waits, timeout)?;
            let [signalled, typed, printed] = waits.map(|wait| wait.read);
            if printed {
                let Ok(count @ 1..) = self.stream.read(&mut buffer) else { return Ok(()) };
                self.screen.feed(&buffer[..count]);
                tty::show(&buffer[..count])?;
            }
            let count = if typed { input.read(&mut buffer)? } else { 0 };
            let timed_out = !(typed || printed || signalled);
            let keys = self.sift(if timed_out { None } else { Some(&buffer[..count]) });
            let _ = self.stream.write_all(&keys.to_pass_on);

            let signals = if signalled { signals.take() } else { Vec::new() };
            let input_has_ended = typed && count == 0;
            if keys.detach || input_has_ended || signals.iter().any(|&signal| signal != SIGWINCH) {
                if self.screen.modes().focus_reports {
                    let _ = self.stream.write_all(FOCUS_OUT);
                }
                return Ok(());
            }
            if signals.contains(&SIGWINCH) {
                // Attaching anew brings the new size and a whole picture.
                let size = tty::size(io::stdin());
                self.screen.resize(size.ws_col, size.ws_row);
                self.stream = connect(self.peer)?;
            }
        }
    }

    /// `None` ends the wait for the rest of a sequence. The proxy answers the program's queries, so our terminal's own
    /// answers are dropped.
    fn sift(&mut self, bytes: Option<&[u8]>) -> SiftedKeys {
        let mut keys = SiftedKeys::default();
        let mut in_paste = self.keys.in_paste();
        let take = |input, bytes: &[u8]| {
            if input == Input::PasteEdge {
                in_paste = !in_paste;
            }
            if !in_paste && self.detach.is_sent_as(bytes) {
                keys.detach = true;
            }
            if !keys.detach && input != Input::Reply {
                keys.to_pass_on.extend(bytes);
            }
        };
        match bytes {
            Some(bytes) => self.keys.feed(bytes, take),
            None => self.keys.give_up(take),
        }
        keys
    }
}

fn connect(peer: &Peer) -> Result<UnixStream> {
    let entry = peer.registration()?;
    let size = tty::size(io::stdin());
    link::connect(&entry, &Query::Attach { cols: size.ws_col, rows: size.ws_row })?.into_stream(&entry)
}
