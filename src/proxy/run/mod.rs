//! The poll loop.

mod signalled;

use super::{
    relay::{Chunk, Relay},
    station::Station,
    windowless::Keeper,
};
use crate::{
    protocol::clock::{Time, earliest, ms},
    session::Event,
    sys::{
        self, Wait,
        signals::{self, Signals},
        tty::RawMode,
    },
};
use nix::{
    sys::{signal::Signal::*, termios::Termios},
    unistd::Pid,
};
use std::{
    io,
    os::fd::AsFd,
    panic::{self, AssertUnwindSafe},
    time::{Duration, Instant},
};

/// The rest of a mark follows at once, so output that only looks like the start of one is not held for long.
const HOLD_OUTPUT: Duration = ms(20);
/// Bounds the output that is read before a judgement while something floods.
const CATCH_UP_READS: usize = 16;

#[derive(Clone, Copy)]
pub enum End {
    Status(i32),
    Signal(i32),
}

impl End {
    /// As a shell would report it.
    pub fn code(self) -> i32 {
        match self {
            Self::Status(status) => status,
            Self::Signal(number) => 128 + number,
        }
    }
}

/// What is on the user's side of the relay.
pub enum Outer {
    /// The user's terminal, with the flags that it had.
    Window(Termios),
    /// `size` is for when nobody is attached.
    Kept { keeper: Box<dyn Keeper>, size: (u16, u16) },
}

struct Proxy {
    outer: Outer,
    /// How the first process of a windowless terminal ended.
    ended: Option<End>,
    relay: Relay,
    station: Station,
    shell: Pid,
    raw: Option<RawMode>,
    started: Instant,
    chunk: Chunk,
    keys: Vec<u8>,
    holding_since: Option<Time>,
}

/// Relays until the shell or the terminal goes, and returns how the shell ended.
pub fn run(mut relay: Relay, station: Station, shell: Pid, outer: Outer) -> End {
    // A panic is reported in `nexus ls`; its message would land in the middle of whatever is on the screen.
    panic::set_hook(Box::new(|_| {}));
    let _ = (signals::ignore(SIGPIPE), signals::ignore(SIGXFSZ));
    // Like a shell, we outlast a stray SIGINT, SIGQUIT or SIGTSTP.
    let caught = Signals::catch(&[
        SIGCHLD, SIGWINCH, SIGCONT, SIGIO, SIGHUP, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGINT, SIGQUIT, SIGTSTP,
    ]);
    let (early, raw) = match &outer {
        Outer::Window(flags) => (relay.take_early_lines(flags), RawMode::enter(flags.clone()).ok()),
        Outer::Kept { .. } => (Vec::new(), None),
    };
    let mut proxy = Proxy {
        outer,
        ended: None,
        relay,
        station,
        shell,
        raw,
        started: Instant::now(),
        chunk: Chunk::default(),
        keys: early,
        holding_since: None,
    };
    let end = caught.and_then(|signals| proxy.serve(signals)).unwrap_or(End::Signal(SIGHUP as i32));
    proxy.guarded(|station, relay, now| station.step(Event::Closed, relay, now));
    proxy.close_assistant();
    proxy.station.close(&mut proxy.relay);
    // This restores the terminal's flags, and hangs up on a shell that is still there.
    drop(proxy);
    end
}

impl Proxy {
    fn serve(&mut self, mut signals: Signals) -> io::Result<End> {
        self.station.home.watch();
        self.pass_keys();
        self.resize();
        self.judge();
        if let Outer::Kept { keeper, .. } = &mut self.outer {
            keeper.opened(&self.station.terminal);
        }
        // It may have come before the handlers were in place.
        if let Some(end) = self.handle(&[SIGCHLD]) {
            return Ok(end);
        }
        let mut ready = Vec::new();
        while !self.relay.hung_up {
            let due = earliest(self.station.due(), self.holding_since.map(|since| since + HOLD_OUTPUT));
            let mut waits = Vec::with_capacity(8);
            waits.push(Wait { fd: signals.as_fd(), read: true, write: false });
            waits.extend(self.relay.waits());
            let relay_end = waits.len();
            self.station.add_waits(&mut waits);
            sys::wait(&mut waits, due.map(|due| due.saturating_sub(self.started.elapsed())))?;
            ready.clear();
            ready.extend(waits.iter().map(|wait| wait.read || wait.write));
            let (signalled, input, output) = (ready[0], ready[1], waits[2].read);

            // A new size must reach the shell before the keys that were typed after it.
            if signalled && let Some(end) = self.handle(&signals.take()) {
                return Ok(end);
            }
            if input {
                self.read_keys();
            }
            self.relay.flush();
            if output {
                self.read_output();
            }
            let mut wants_judgement = false;
            let called = ready[relay_end..].contains(&true);
            if called {
                self.guarded(|station, relay, now| wants_judgement = station.receive(&ready[relay_end..], relay, now));
            }
            let judged = self.attend_to_timers(wants_judgement);
            if called || judged {
                self.attend_to_viewers();
            }
        }
        Ok(End::Signal(SIGHUP as i32))
    }

    /// Returns whether it was time to judge.
    fn attend_to_timers(&mut self, wants_judgement: bool) -> bool {
        let now = self.started.elapsed();
        if self.holding_since.take_if(|since| now >= *since + HOLD_OUTPUT).is_some() && !self.read_output() {
            self.relay.release_held(&mut self.chunk);
            self.show_chunk();
        }
        let judges = wants_judgement || self.station.judgement_due().is_some_and(|due| due <= now);
        if judges {
            self.judge();
        }
        if self.station.chores_due().is_some_and(|due| due <= now) {
            self.guarded(|station, relay, now| station.do_chores(relay, now));
        }
        judges
    }

    fn attend_to_viewers(&mut self) {
        if let Outer::Kept { keeper, .. } = &mut self.outer {
            if std::mem::take(&mut self.station.asked_to_close) {
                keeper.close();
            }
            self.resize();
            let keys = self.station.clients.take_keys();
            if !keys.is_empty() && self.relay.has_room() {
                if self.station.is_recording() {
                    self.judge();
                }
                self.keys = keys;
                self.pass_keys();
            }
        }
        self.guarded(|station, relay, now| {
            station.catch_up();
            station.assist(relay, now);
        });
    }

    /// Runs all that is not the relay itself. After a panic there, the relay goes on alone.
    fn guarded(&mut self, work: impl FnOnce(&mut Station, &mut Relay, Time)) {
        let (station, relay, now) = (&mut self.station, &mut self.relay, self.started.elapsed());
        if panic::catch_unwind(AssertUnwindSafe(|| work(station, relay, now))).is_err() {
            let _ = panic::catch_unwind(AssertUnwindSafe(|| station.give_up(relay, now)));
        }
    }

    /// The kernel is asked first and the streams are read after, so that nothing it knows of is missing from them.
    fn judge(&mut self) {
        self.guarded(|station, relay, now| station.probe(&relay.pty, now));
        if self.station.is_delivering() && self.relay.has_input() {
            self.relay.read_input(&mut self.keys);
            self.pass_keys();
        }
        for _ in 0..CATCH_UP_READS {
            if !self.read_output() {
                break;
            }
        }
        self.guarded(|station, relay, now| station.judge(relay, now));
    }

    fn read_keys(&mut self) {
        // A recording must know of a password prompt before the keys that end it are let through.
        if self.station.is_recording() {
            self.judge();
            if !self.relay.has_input() {
                return;
            }
        }
        self.relay.read_input(&mut self.keys);
        // The chat opens only on a fresh judgement. A delivery's judgement would read further keys.
        if self.station.assistant.as_ref().is_some_and(|it| it.is_prefix(&self.keys)) && !self.station.is_delivering() {
            self.judge();
        }
        self.pass_keys();
    }

    fn pass_keys(&mut self) {
        let mut keys = std::mem::take(&mut self.keys);
        if self.station.assistant.is_some() && !keys.is_empty() {
            self.guarded(|station, relay, now| station.intercept(&mut keys, relay, now));
        }
        if !keys.is_empty() {
            if !self.station.holds_keys() {
                self.relay.forward_keys(&keys);
            }
            self.guarded(|station, relay, now| station.step(Event::Input(&keys), relay, now));
        }
        self.keys = keys;
    }

    fn read_output(&mut self) -> bool {
        let any = self.relay.pass_output(&mut self.chunk);
        if any {
            self.holding_since = self.relay.is_holding().then(|| self.started.elapsed());
            self.show_chunk();
        }
        any
    }

    fn show_chunk(&mut self) {
        let mut chunk = std::mem::take(&mut self.chunk);
        if let Outer::Kept { keeper, .. } = &mut self.outer {
            keeper.output(&chunk.bytes);
        }
        self.guarded(|station, relay, now| station.show(&mut chunk, relay, now));
        chunk.marks.clear();
        self.chunk = chunk;
    }
}
