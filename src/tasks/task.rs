//! One task's life, as its supervisor sees it. One thread runs the terminal, one takes orders, and one keeps time.

use super::{
    closer::{self, Closer},
    log::Log,
    queue::Place,
    record::{Record, Status, timestamp},
    store::{self, Held},
    supervisor::{answer, when_let_go},
};
use crate::{
    config::Config,
    protocol::{clock::ms, state::Terminal},
    proxy::{
        End,
        windowless::{self, Blueprint, Keeper},
    },
    sys::lock,
};
use anyhow::{Context, Result, anyhow, bail};
use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};
use std::{
    fs,
    io::{self, BufRead, BufReader, Write},
    os::unix::net::{UnixListener, UnixStream},
    path::Path,
    process,
    sync::{Arc, Condvar, Mutex, PoisonError},
    thread,
    time::{Duration, Instant, SystemTime},
};

/// How long output may go unseen by readers.
const PUBLISH_AFTER: Duration = ms(40);
const PATIENCE: Duration = ms(2000);

/// One line on a supervisor's socket. The answer is the record, or what is wrong.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Kill,
    Pause,
    Resume,
    Extend { ms: u64 },
}

struct State {
    record: Record,
    held: Held,
    log: Log,
    publish_at: Option<Instant>,
    /// Since when the task's clock has been running.
    clock: Option<Instant>,
    closer: Closer,
    /// Why it is being ended.
    fate: Option<(Status, Option<String>)>,
    /// Its place among the waiting, until its program has started.
    in_line: Option<Place>,
}

#[derive(Clone)]
struct Shared(Arc<(Mutex<State>, Condvar)>);

pub fn run(blueprint: &Blueprint, mut record: Record, tied: bool) -> Result<()> {
    let root = store::root()?;
    record.pid = process::id() as i32;
    let cannot = |error: io::Error| {
        anyhow!("cannot record the task in {}: {error}; make room there, or set NEXUS_STATE_DIR", root.display())
    };
    let held = Held::create(&root, &record.id).map_err(cannot)?;
    let enter = || {
        Ok((
            held.listen()?,
            record.after.is_empty().then(|| Place::join(&root, &record)).transpose()?,
            held.save(&record)?,
        ))
    };
    let (listener, in_line, ()) = enter().inspect_err(|_| drop(fs::remove_dir_all(&held.folder))).map_err(cannot)?;
    let log = Log::new(&held.folder, blueprint.size);
    let state = State {
        record: record.clone(),
        held,
        log,
        publish_at: None,
        clock: None,
        closer: Closer::new(false),
        fate: None,
        in_line: None,
    };
    let shared = Shared(Arc::new((Mutex::new(state), Condvar::new())));
    let (for_orders, for_time) = (shared.clone(), shared.clone());
    thread::spawn(move || for_orders.take_orders(&listener));
    thread::spawn(move || for_time.keep_time());
    answer(Ok(&record.id));
    if tied {
        let shared = shared.clone();
        when_let_go(move || shared.carry_out(Ok(Order::Kill), drop));
    }

    if let Err(error) = record.after.iter().try_for_each(|id| await_success(id)) {
        shared.change(|state| state.finish(Status::Cancelled, Some(error.to_string())));
        return Ok(());
    }
    let (_place, end) = match await_turn(&root, &record, in_line) {
        Ok((in_line, place)) => {
            shared.change(|state| state.begin(in_line));
            (Some(place), windowless::run(blueprint, Box::new(shared.clone())))
        }
        Err(error) => (None, Err(io::Error::other(format!("cannot take a place in the queue: {error}")))),
    };
    shared.change(|state| state.conclude(end));
    Ok(())
}

fn await_success(id: &str) -> Result<()> {
    let task = store::get(id)?;
    task.await_end();
    match task.reload().context("the task before it is gone")?.record {
        record if record.status == Status::Completed => Ok(()),
        record => bail!("it was to run after {id}, which ended as {}", record.status.name()),
    }
}

fn await_turn(root: &Path, record: &Record, in_line: Option<Place>) -> io::Result<(Place, Place)> {
    let in_line = in_line.map_or_else(|| Place::join(root, record), Ok)?;
    let place = in_line.await_turn(&record.id, || Config::load().0.tasks.max_running.get())?;
    Ok((in_line, place))
}

impl State {
    fn save(&self) {
        let _ = self.held.save(&self.record);
    }

    fn ran(&self) -> Duration {
        ms(self.record.ran_ms) + self.clock.map_or(Duration::ZERO, |since| since.elapsed())
    }

    fn set_clock(&mut self, running: bool) {
        self.record.ran_ms = self.ran().as_millis() as u64;
        self.clock = running.then(Instant::now);
        self.record.running_since = running.then(|| timestamp(SystemTime::now()));
        self.record.status = if running { Status::Running } else { Status::Paused };
    }

    fn time_left(&self) -> Option<Duration> {
        let limit = self.record.timeout_ms.filter(|_| self.clock.is_some() && self.fate.is_none())?;
        Some(ms(limit).saturating_sub(self.ran()))
    }

    fn begin(&mut self, in_line: Place) {
        (self.in_line, self.record.started) = (Some(in_line), Some(timestamp(SystemTime::now())));
    }

    fn end_as(&mut self, status: Status, reason: Option<String>) {
        self.fate.get_or_insert((status, reason));
        // Until the terminal is open there may be nothing to end yet.
        if self.record.terminal.is_some() {
            self.closer.close();
        }
    }

    fn conclude(&mut self, end: io::Result<End>) {
        let (code, reason) = match end {
            Ok(End::Status(code)) => (code, None),
            Ok(end @ End::Signal(number)) => {
                (end.code(), Signal::try_from(number).ok().map(|signal| format!("killed by {signal}")))
            }
            Err(error) => (if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 }, Some(error.to_string())),
        };
        self.record.exit_code = Some(code);
        let (status, reason) =
            self.fate.take().unwrap_or((if code == 0 { Status::Completed } else { Status::Failed }, reason));
        self.finish(status, reason);
    }

    fn finish(&mut self, status: Status, reason: Option<String>) {
        self.log.finish();
        self.set_clock(false);
        (self.record.lost_bytes, self.publish_at, self.in_line) = (self.log.lost, None, None);
        self.record.end(status, reason, SystemTime::now());
        self.save();
    }

    fn obey(&mut self, order: &Order) -> Result<Record, String> {
        match (order, self.record.status) {
            _ if self.record.has_ended() => return Err("has finished".into()),
            (Order::Kill, _) if self.record.started.is_none() => {
                self.finish(Status::Cancelled, Some("before it started".into()))
            }
            (Order::Kill, _) => self.end_as(Status::Cancelled, None),
            _ if self.fate.is_some() => return Err("is being ended".into()),
            (Order::Extend { ms }, _) => {
                let limit = self.record.timeout_ms.as_mut().ok_or("has no time limit")?;
                *limit = limit.saturating_add(*ms);
            }
            (_, Status::Pending) => return Err("has not started; `nexus kill` takes it out of the queue".into()),
            (Order::Pause, _) => {
                closer::pause();
                self.set_clock(false);
            }
            (Order::Resume, _) => {
                closer::resume();
                self.set_clock(true);
            }
        }
        self.save();
        Ok(self.record.clone())
    }
}

impl Shared {
    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut lock(&self.0.0));
        self.0.1.notify_all();
        result
    }

    fn take_orders(&self, listener: &UnixListener) {
        for stream in listener.incoming().map_while(Result::ok) {
            let order =
                read_order(&stream).ok_or_else(|| "runs under an older nexus, which cannot do that".to_string());
            self.carry_out(order, |answer| {
                drop(writeln!(&stream, "{}", serde_json::to_string(&answer).unwrap_or_default()))
            });
        }
    }

    fn carry_out(&self, order: Result<Order, String>, reply: impl FnOnce(Result<Record, String>)) {
        self.change(|state| {
            reply(order.and_then(|order| state.obey(&order)));
            // The main thread is asleep in the queue, and must not start it.
            if state.record.has_ended() && state.record.started.is_none() {
                process::exit(0);
            }
        });
    }

    fn keep_time(&self) {
        let mut state = lock(&self.0.0);
        loop {
            if state.publish_at.take_if(|at| *at <= Instant::now()).is_some() {
                state.log.publish();
            }
            if let (Some(Duration::ZERO), Some(limit)) = (state.time_left(), state.record.timeout_ms) {
                state
                    .end_as(Status::TimedOut, Some(format!("its limit was {}", humantime::format_duration(ms(limit)))));
            }
            let to_publish = state.publish_at.map(|at| at.saturating_duration_since(Instant::now()));
            let pause = state.time_left().into_iter().chain(to_publish).min().unwrap_or(Duration::MAX);
            state = self.0.1.wait_timeout(state, pause).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

fn read_order(stream: &UnixStream) -> Option<Order> {
    let mut line = String::new();
    stream.set_read_timeout(Some(PATIENCE)).and_then(|()| BufReader::new(stream).read_line(&mut line)).ok()?;
    serde_json::from_str(&line).ok()
}

impl Keeper for Shared {
    fn opened(&mut self, terminal: &Terminal) {
        self.change(|state| {
            state.set_clock(true);
            (state.record.terminal, state.in_line) = (Some(terminal.id.clone()), None);
            state.save();
            if state.fate.is_some() {
                state.closer.close();
            }
        });
    }

    fn output(&mut self, bytes: &[u8]) {
        let mut state = lock(&self.0.0);
        state.log.feed(bytes);
        if state.publish_at.is_none() {
            state.publish_at = Some(Instant::now() + PUBLISH_AFTER);
            self.0.1.notify_all();
        }
    }

    fn resized(&mut self, cols: u16, rows: u16) {
        self.change(|state| state.log.resize(cols, rows));
    }

    fn close(&mut self) {
        self.change(|state| state.end_as(Status::Cancelled, Some("its terminal was closed".into())));
    }

    fn is_closing(&self) -> bool {
        lock(&self.0.0).closer.is_closing()
    }
}
