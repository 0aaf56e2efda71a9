//! The poll loop. Whether the terminal has a window, and whether it has a supervisor, are two separate questions.

mod children;
mod signalled;
mod status_answers;
mod viewers_keys;
mod window_loss;

pub use children::End;

use super::{
    driver::SessionDriver,
    relay::{Chunk, Readable, Relay},
    supervision::Supervisor,
};
use crate::{
    input::Typist,
    protocol::clock::{Time, earliest, ms},
    session::Event,
    sys::{
        self, Wait,
        signals::{self, Signals},
    },
};
use nix::{pty::Winsize, sys::signal::Signal, unistd::Pid};
use std::{
    io, mem,
    os::fd::AsFd,
    panic::{self, AssertUnwindSafe},
    time::{Duration, Instant},
};
use viewers_keys::Stall;
use window_loss::WindowPace;

/// The rest of a mark follows at once, so output that only looks like the start of one is not held for long.
const HOLD_OUTPUT: Duration = ms(20);
/// Bounds the output that is read before a judgement while something floods.
const CATCH_UP_READS: usize = 16;
/// Bounds the output that is read before the keys get their turn.
const BURST_READS: usize = 16;
const LARGE_PIECE: usize = 512;

/// Bounds the output that is read after the shell has gone, while something floods.
const FINAL_READS: usize = 64;
/// A window that takes none of that output for this long has stopped reading, and is not waited for.
const FINAL_PATIENCE: Duration = ms(2000);
/// A last, short try for what is left, which does not repeat the long wait for such a window.
const LAST_TRY: Duration = ms(100);

const HUNG_UP: End = End::Signal(Signal::SIGHUP as i32);

struct Proxy {
    relay: Relay,
    driver: SessionDriver,
    supervisor: Option<Box<dyn Supervisor>>,
    /// The shell, or the program that runs in its place.
    first_process: Pid,
    /// How that ended. A supervisor can keep the terminal open for longer.
    ended: Option<End>,
    /// The window's last size, or that which a terminal with none was opened with.
    own_size: Winsize,
    /// The size of a viewer that has typed last, which takes the place of that.
    viewers_size: Option<(u16, u16)>,
    window_typist: Typist,
    window_pace: WindowPace,
    started: Instant,
    /// The latest output and the latest keys. They are kept here so that their memory is used again.
    chunk: Chunk,
    keys: Vec<u8>,
    /// Since when the relay has kept back what may be the start of a mark.
    holding_since: Option<Time>,
    stall: Option<Stall>,
}

/// Why the loop has woken, a timer aside.
struct Wakeup {
    signals: bool,
    readable: Readable,
    /// One of the two pipes has something to read.
    requests: bool,
    /// A pipe, the control socket, a client, a lookout or the assistant is ready.
    called: bool,
}

/// Relays until the first process goes, or the window of a terminal that is not kept, and returns how the terminal ended.
pub fn run(
    mut relay: Relay,
    driver: SessionDriver,
    first_process: Pid,
    supervisor: Option<Box<dyn Supervisor>>,
    default_size: Winsize,
) -> End {
    // A panic is reported in `nexus ls`; its message would land in the middle of whatever is on the screen.
    panic::set_hook(Box::new(|_| {}));
    let _ = signals::ignore(Signal::SIGPIPE);
    let _ = signals::ignore(Signal::SIGXFSZ);
    let caught = Signals::catch(signalled::CAUGHT);
    let early_keys = relay.take_over_window();
    let mut proxy = Proxy {
        relay,
        driver,
        supervisor,
        first_process,
        ended: None,
        own_size: default_size,
        viewers_size: None,
        window_typist: Typist::default(),
        window_pace: WindowPace::KeepsUp,
        started: Instant::now(),
        chunk: Chunk::default(),
        keys: early_keys,
        holding_since: None,
        stall: None,
    };
    let end = caught.and_then(|signals| proxy.serve(signals)).unwrap_or(HUNG_UP);
    let first_process_end = proxy.ended;
    proxy.guarded(|driver, _, now| driver.note_end(end, first_process_end, now));
    proxy.guarded(|driver, relay, now| driver.step(Event::Closed, relay, now));
    // A viewer of another size has not seen the last output yet.
    proxy.guarded(|driver, _, _| driver.catch_up_clients());
    proxy.guarded(|driver, _, now| driver.log_closing(first_process_end, now));
    proxy.outwait_status_answer();
    proxy.driver.close(&mut proxy.relay);
    proxy.relay.drain_window(LAST_TRY);
    // This restores the window's flags, and hangs up on a shell that is still there.
    drop(proxy);
    end
}

impl Proxy {
    fn serve(&mut self, mut signals: Signals) -> io::Result<End> {
        self.guarded(|driver, _, now| driver.watch_files(now));
        self.pass_keys();
        self.resize();
        self.judge();
        if let Some(supervisor) = &mut self.supervisor {
            supervisor.opened(&self.driver.publisher.terminal);
        }
        // It may have come before the handlers were in place.
        if let Some(end) = self.handle(&[Signal::SIGCHLD]) {
            return Ok(end);
        }
        loop {
            if let Some(end) = self.check_window() {
                return Ok(end);
            }
            let wakeup = self.wait(&signals)?;
            // A new size must reach the shell before the keys that were typed after it.
            if wakeup.signals
                && let Some(end) = self.handle(&signals.take())
            {
                return Ok(end);
            }
            self.attend(&wakeup);
        }
    }

    fn wait(&self, signals: &Signals) -> io::Result<Wakeup> {
        let mut waits = Vec::with_capacity(8);
        waits.push(Wait::readable(signals.as_fd()));
        self.relay.add_waits(&mut waits);
        let relay_end = waits.len();
        self.driver.add_waits(&mut waits);

        let due = earliest(self.driver.due(), self.holding_since.map(|since| since + HOLD_OUTPUT));
        let due = earliest(due, self.stall.as_ref().map(Stall::due));
        let due = earliest(due, self.window_pace.due());
        sys::wait(&mut waits, due.map(|due| due.saturating_sub(self.started.elapsed())))?;

        let driver_waits = &waits[relay_end..];
        Ok(Wakeup {
            signals: waits[0].read,
            readable: Relay::readable(&waits[1..relay_end]),
            requests: driver_waits[0].read || driver_waits[1].read,
            called: driver_waits.iter().any(|wait| wait.read || wait.write),
        })
    }

    fn attend(&mut self, wakeup: &Wakeup) {
        if wakeup.readable.keys {
            self.read_keys();
        }
        self.release_sifted_keys();
        self.relay.flush();
        if wakeup.readable.output {
            self.read_burst();
        }
        let mut wants_judgement = false;
        if wakeup.called || self.driver.waiting_ends().is_some_and(|end| end <= self.started.elapsed()) {
            self.guarded(|driver, relay, now| wants_judgement = driver.receive(wakeup.requests, relay, now));
        }
        let judged = self.attend_to_timers(wants_judgement);
        let keys_wait = self.stall.is_some() || self.driver.clients.has_viewers_keys();
        if wakeup.called || judged || keys_wait {
            self.attend_to_clients();
        }
    }

    /// Returns whether it was time to judge.
    fn attend_to_timers(&mut self, wants_judgement: bool) -> bool {
        let now = self.started.elapsed();
        let held_enough = self.holding_since.take_if(|since| now >= *since + HOLD_OUTPUT).is_some();
        if held_enough && !self.read_output() {
            self.relay.release_held(&mut self.chunk);
            self.show_chunk();
        }
        let judges = wants_judgement || self.driver.judgement_due().is_some_and(|due| due <= now);
        if judges {
            self.judge();
        }
        if self.driver.chores_due().is_some_and(|due| due <= now) {
            self.guarded(|driver, relay, now| driver.do_chores(relay, now));
        }
        judges
    }

    fn attend_to_clients(&mut self) {
        if self.supervisor.is_some() && mem::take(&mut self.driver.asked_to_close) {
            self.close_by_supervisor();
        }
        self.follow_viewers_size();
        self.pass_viewers_keys();
        self.guarded(|driver, relay, now| {
            driver.catch_up_clients();
            driver.assist(relay, now);
        });
    }

    fn close_by_supervisor(&mut self) {
        if let Some(supervisor) = &mut self.supervisor {
            self.driver.was_told_to_end = true;
            supervisor.close();
        }
    }

    /// Runs all that is not the relay itself. After a panic there, the relay goes on alone.
    fn guarded(&mut self, work: impl FnOnce(&mut SessionDriver, &mut Relay, Time)) {
        let now = self.started.elapsed();
        let Self { driver, relay, .. } = self;
        if panic::catch_unwind(AssertUnwindSafe(|| work(driver, relay, now))).is_err() {
            let _ = panic::catch_unwind(AssertUnwindSafe(|| driver.give_up(relay, now)));
        }
    }

    /// The kernel is asked first and the streams are read after, so that nothing it knows of is missing from them.
    fn judge(&mut self) {
        self.guarded(|driver, relay, now| driver.probe(&relay.pty, now));
        if self.driver.is_delivering() && self.relay.has_keys() {
            self.relay.read_keys(&mut self.keys);
            self.pass_keys();
        }
        self.catch_up_on_output();
        self.guarded(|driver, relay, now| driver.judge(relay, now));
    }

    /// After a large piece more is waiting as a rule, and asking first would cost a tenth of a flood's time.
    fn read_burst(&mut self) {
        for _ in 0..BURST_READS {
            if !self.read_output() || self.chunk.bytes.len() < LARGE_PIECE {
                break;
            }
        }
    }

    fn catch_up_on_output(&mut self) {
        for _ in 0..CATCH_UP_READS {
            if !self.read_output() {
                break;
            }
        }
    }

    fn read_keys(&mut self) {
        // A recording must know of a password prompt before the keys that end it are let through.
        if self.driver.is_recording() {
            self.judge();
            if !self.relay.has_keys() {
                return;
            }
        }
        self.relay.read_keys(&mut self.keys);
        // The chat opens only on a fresh judgement. During a delivery, a judgement would read keys over these.
        if self.driver.is_chat_prefix(&self.keys) && !self.driver.is_delivering() {
            self.judge();
        }
        self.pass_keys();
    }

    /// Passes on the window's input.
    fn pass_keys(&mut self) {
        let mut keys = mem::take(&mut self.keys);
        self.sift(&mut keys);
        if self.window_typist.follow(&keys) {
            self.driver.clients.window_typed();
            self.follow_viewers_size();
        }
        if self.driver.has_assistant() && !keys.is_empty() {
            self.guarded(|driver, relay, now| driver.intercept(&mut keys, relay, now));
        }
        self.deliver_keys(&keys);
        self.keys = keys;
    }

    /// Anyone's keys go this way, so that a send holds them all back alike.
    fn deliver_keys(&mut self, keys: &[u8]) {
        if keys.is_empty() {
            return;
        }
        if !self.driver.holds_keys() {
            self.relay.forward_keys(keys);
        }
        self.guarded(|driver, relay, now| driver.step(Event::Input(keys), relay, now));
    }

    /// Returns whether there was any.
    fn read_output(&mut self) -> bool {
        if !self.relay.pass_output(&mut self.chunk) {
            return false;
        }
        self.holding_since = self.relay.is_holding().then(|| self.started.elapsed());
        self.show_chunk();
        true
    }

    /// Shows output that has been forwarded to all else that follows it.
    fn show_chunk(&mut self) {
        let mut chunk = mem::take(&mut self.chunk);
        if let Some(supervisor) = &mut self.supervisor {
            supervisor.output(&chunk.bytes);
        }
        self.guarded(|driver, relay, now| driver.show(&mut chunk, relay, now));
        chunk.marks.clear();
        self.chunk = chunk;
    }

    /// Passes on what the first process wrote just before it ended.
    fn finish_output(&mut self) {
        for _ in 0..FINAL_READS {
            if !self.relay.drain_window(FINAL_PATIENCE) || !self.read_output() {
                break;
            }
        }
        self.relay.release_held(&mut self.chunk);
        self.relay.drain_window(LAST_TRY);
    }
}
