//! `nexus attach`.

use super::{exit::Exit, print};
use crate::{
    client::{link, select},
    input::{Classifier, Input, Stroke, parse_keys},
    protocol::{clock::ms, text::printable, wire::Query},
    registry::{self, Registration},
    screen::Screen,
    sys::{
        self, Wait,
        signals::Signals,
        tty::{self, RawMode},
    },
};
use anyhow::{Result, bail};
use nix::sys::{
    signal::Signal::{SIGHUP, SIGINT, SIGTERM, SIGWINCH},
    termios,
};
use std::{
    fs::File,
    io::{self, IsTerminal, Read, Write},
    os::{fd::AsFd, unix::net::UnixStream},
    time::Duration,
};

/// How long the rest of an escape sequence is awaited.
const SEQUENCE_GAP: Duration = ms(25);

/// Show and use a windowless terminal or a task here, until the detach key
#[derive(clap::Args)]
pub struct Args {
    /// A name, a task's id, or 8 or more characters of a terminal's id
    target: String,
    /// The key that detaches, written as for --keys
    #[arg(long, value_name = "KEY", default_value = "ctrl+]", value_parser = DetachKey::parse)]
    detach_key: DetachKey,
}

#[derive(Clone)]
struct DetachKey {
    name: String,
    stroke: Stroke,
}

impl DetachKey {
    fn parse(name: &str) -> Result<Self, String> {
        match &parse_keys(name)?[..] {
            [stroke @ Stroke::Key { .. }] => Ok(Self { name: name.into(), stroke: stroke.clone() }),
            _ => Err("name one key, such as ctrl+] or f12".into()),
        }
    }
}

pub fn run(args: &Args) -> Result<Exit> {
    let entry = select::one(&args.target)?;
    let name = printable(&entry.terminal.name);
    if !entry.terminal.windowless {
        bail!("{name} has a window of its own; `nexus jump {name}` goes there, and `nexus read {name}` prints it");
    } else if select::own_test()(&entry.terminal) {
        bail!("{name} is this terminal");
    } else if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        bail!("attaching needs a terminal; `nexus read {name}` prints the screen");
    }
    let size = tty::size(io::stdin());
    let mut viewer = Viewer {
        screen: Screen::new(size.ws_col, size.ws_row),
        keys: Classifier::default(),
        detach: &args.detach_key.stroke,
    };
    let stream = connect(&entry)?;
    print::note(format_args!("[attached to {name}; {} detaches]", args.detach_key.name));
    // What was on this screen goes to the scrollback, and its title is put aside.
    tty::show(format!("{}\x1b[22;2t", "\n".repeat(viewer.screen.height() - 1)))?;
    let raw = RawMode::enter(termios::tcgetattr(io::stdin())?)?;
    let result = viewer.relay(&entry, stream);
    let _ = tty::show(format!("{}\x1b[23;2t", viewer.screen.undo()));
    drop(raw);
    result?;
    print::note(match registry::find(&entry.terminal.id) {
        Some(_) => format!("[detached from {name}]"),
        None => format!("[{name} has closed]"),
    });
    Ok(Exit::Done)
}

fn connect(entry: &Registration) -> Result<UnixStream> {
    let size = tty::size(io::stdin());
    link::connect(entry, &Query::Attach { cols: size.ws_col, rows: size.ws_row })?.into_stream(entry)
}

struct Viewer<'a> {
    /// Follows what the program does to this terminal, so that it can be undone.
    screen: Screen,
    keys: Classifier,
    detach: &'a Stroke,
}

impl Viewer<'_> {
    fn relay(&mut self, entry: &Registration, mut stream: UnixStream) -> Result<()> {
        let mut signals = Signals::catch(&[SIGWINCH, SIGHUP, SIGINT, SIGTERM])?;
        let (mut input, mut buffer) = (File::from(io::stdin().as_fd().try_clone_to_owned()?), vec![0; 64 << 10]);
        loop {
            let mut waits =
                [signals.as_fd(), input.as_fd(), stream.as_fd()].map(|fd| Wait { fd, read: true, write: false });
            sys::wait(&mut waits, (!self.keys.pending().is_empty()).then_some(SEQUENCE_GAP))?;
            let [signalled, typed, printed] = waits.map(|wait| wait.read);
            if printed {
                let Ok(count @ 1..) = stream.read(&mut buffer) else { return Ok(()) };
                self.screen.feed(&buffer[..count]);
                tty::show(&buffer[..count])?;
            }
            let count = if typed { input.read(&mut buffer)? } else { 0 };
            let (keys, detach) = self.sift((typed || printed || signalled).then_some(&buffer[..count]));
            let _ = stream.write_all(&keys);
            let signals = if signalled { signals.take() } else { Vec::new() };
            if detach || typed && count == 0 || signals.iter().any(|&signal| signal != SIGWINCH) {
                let _ = stream.write_all(if self.screen.modes().focus_reports { b"\x1b[O" } else { b"" });
                return Ok(());
            } else if !signals.is_empty() {
                // Attaching anew brings the new size and a whole picture.
                let size = tty::size(io::stdin());
                self.screen.resize(size.ws_col, size.ws_row);
                stream = connect(entry)?;
            }
        }
    }

    /// The keys to pass on, and whether the detach key followed them. `None` ends the wait for the rest of a sequence.
    /// The proxy answers the program's queries, so this terminal's own answers are dropped.
    fn sift(&mut self, bytes: Option<&[u8]>) -> (Vec<u8>, bool) {
        let (mut keys, mut detach, mut in_paste) = (Vec::new(), false, self.keys.in_paste());
        let take = |input, bytes: &[u8]| {
            in_paste ^= input == Input::PasteEdge;
            detach |= !in_paste && self.detach.is_sent_as(bytes);
            keys.extend(if detach || input == Input::Reply { &[] } else { bytes });
        };
        match bytes {
            Some(bytes) => self.keys.feed(bytes, take),
            None => self.keys.give_up(take),
        }
        (keys, detach)
    }
}
