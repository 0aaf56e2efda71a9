//! Attaching to a terminal of this machine, through its control socket.

use super::{AttachOptions, Display};
use crate::{
    client::{local::link, peer::Peer},
    input::{Classifier, Input},
    protocol::{
        clock::ms,
        wire::{Query, ViewRequest},
    },
    registry::Pass,
    sys::{
        self, Wait,
        signals::Signals,
        tty::{self, RawMode},
    },
};
use anyhow::{Context, Result, bail};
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
const FOCUS_OUT: &[u8] = b"\x1b[O";

pub struct Attachment<'a> {
    peer: &'a Peer,
    options: &'a AttachOptions,
    stream: UnixStream,
    keys: Classifier,
}

#[derive(Default)]
struct SiftedKeys {
    to_pass_on: Vec<u8>,
    /// Whether the detach key followed them.
    detach: bool,
}

impl<'a> Attachment<'a> {
    /// Connects, and leaves our terminal as it is.
    pub fn open(peer: &'a Peer, options: &'a AttachOptions) -> Result<Self> {
        Ok(Self { peer, options, stream: connect(peer, options, true)?, keys: Classifier::default() })
    }

    pub fn show(mut self) -> Result<()> {
        let signals = Signals::catch(&[SIGWINCH, SIGHUP, SIGINT, SIGTERM])?;
        let mut display = Display::new()?;
        // What was on this screen goes to the scrollback.
        tty::show("\n".repeat(display.screen.height() - 1))?;
        let _raw = RawMode::enter(termios::tcgetattr(io::stdin())?)?;
        let result = self.relay(signals, &mut display);
        display.undo();
        result
    }

    fn relay(&mut self, mut signals: Signals, display: &mut Display) -> Result<()> {
        // A ring that leads through ssh is in no list. This title comes back if there is one.
        let own_title = format!("\x1b]2;nexus attach {}\x07", uuid::Uuid::new_v4().simple());
        tty::show(&own_title)?;
        let ring = memchr::memmem::Finder::new(&own_title);
        let mut has_old_size = false;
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
                if ring.find(&buffer[..count]).is_some() {
                    bail!("{} shows this terminal already; attach from another", self.peer.label());
                }
                display.show(&buffer[..count])?;
            }
            let count = if typed { input.read(&mut buffer)? } else { 0 };
            let timed_out = !(typed || printed || signalled);
            let keys = self.sift(if timed_out { None } else { Some(&buffer[..count]) });
            let _ = self.stream.write_all(&keys.to_pass_on);

            let signals = if signalled { signals.take() } else { Vec::new() };
            let input_has_ended = typed && count == 0;
            if keys.detach || input_has_ended || signals.iter().any(|&signal| signal != SIGWINCH) {
                if display.screen.modes().focus_reports {
                    let _ = self.stream.write_all(FOCUS_OUT);
                }
                return Ok(());
            }
            has_old_size |= signals.contains(&SIGWINCH);
            // The end of a connection ends its paste, and the rest of that would count as keys.
            if has_old_size && !self.keys.in_paste() {
                has_old_size = false;
                // Attaching anew brings the new size and a whole picture.
                display.follow_size();
                self.stream = connect(self.peer, self.options, false)?;
            }
        }
    }

    /// `None` ends the wait for the rest of a sequence. The window or the proxy answers the program's queries, so our
    /// terminal's own answers are dropped.
    fn sift(&mut self, bytes: Option<&[u8]>) -> SiftedKeys {
        let mut keys = SiftedKeys::default();
        let mut in_paste = self.keys.in_paste();
        let take = |input, bytes: &[u8]| {
            if input == Input::PasteEdge {
                in_paste = !in_paste;
            }
            if !in_paste && self.options.detach_key.stroke.is_sent_as(bytes) {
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

fn connect(peer: &Peer, options: &AttachOptions, scrollback: bool) -> Result<UnixStream> {
    let entry = peer.registration()?;
    let (terminal, read_only) = (&entry.terminal, options.read_only);
    let size = tty::size(io::stdin());
    let (cols, rows) = (size.ws_col, size.ws_row);
    let needs_pass = !terminal.windowless && !read_only;
    let pass = needs_pass.then(|| Pass::issue(&entry.folder)).transpose();
    let pass = pass.context("cannot write to the runtime folder; --read-only does not need to")?;
    let query = if terminal.can_be_kept() {
        Query::View(ViewRequest { cols, rows, read_only, scrollback, pass: pass.as_ref().map(Pass::token) })
    } else if terminal.windowless && !read_only {
        Query::Attach { cols, rows }
    } else {
        bail!("{0} runs an older nexus, which cannot do that; `nexus read {0}` prints its screen", terminal.name);
    };
    link::connect(&entry, &query)?.into_stream(&entry)
}
