//! One task's life as its supervisor sees it: its record, its clock and its output, and each change to them.

use super::{
    log::OutputLog,
    order::{Order, OrderRefusal},
    process_tree::{self, ProcessTreeKiller},
    queue::QueuePlace,
    record::{Record, TaskStatus, timestamp},
    store::LockedFolder,
};
use crate::{protocol::clock::ms, proxy::End, registry::NameClaim};
use nix::sys::signal::Signal;
use std::{
    io,
    time::{Duration, Instant, SystemTime},
};

/// How long output may go unseen by readers.
const PUBLISH_AFTER: Duration = ms(40);

/// The exit codes that a shell gives a program that it cannot find, and one that it cannot run.
const NOT_FOUND: i32 = 127;
const CANNOT_RUN: i32 = 126;

/// How a task ends.
pub struct Fate {
    status: TaskStatus,
    reason: Option<String>,
}

impl Fate {
    pub fn cancelled(reason: impl Into<String>) -> Self {
        Self { status: TaskStatus::Cancelled, reason: Some(reason.into()) }
    }
}

pub struct TaskLife {
    record: Record,
    /// Its name, until its terminal takes that over.
    name: Option<NameClaim>,
    folder: LockedFolder,
    log: OutputLog,
    /// When the output that readers have not seen is to be published.
    publish_at: Option<Instant>,
    /// Since when the task's clock has been running.
    running_since: Option<Instant>,
    killer: ProcessTreeKiller,
    /// Set once we have decided to end it. It then outranks what the exit code would say.
    fate: Option<Fate>,
    /// Its place among the waiting, from its turn until its program has started.
    in_line: Option<QueuePlace>,
}

impl TaskLife {
    pub fn new(record: Record, name: Option<NameClaim>, folder: LockedFolder, log: OutputLog) -> Self {
        let killer = ProcessTreeKiller::for_task();
        Self { record, name, folder, log, publish_at: None, running_since: None, killer, fate: None, in_line: None }
    }

    /// Its turn has come.
    pub fn begin(&mut self, in_line: QueuePlace) {
        self.in_line = Some(in_line);
        self.record.started = Some(timestamp(SystemTime::now()));
    }

    pub fn hand_over_name(&mut self) -> Option<NameClaim> {
        self.name.take()
    }

    /// Its program has started.
    pub fn opened(&mut self, terminal_id: &str) {
        self.start_clock();
        self.record.terminal = Some(terminal_id.into());
        self.in_line = None;
        self.save();
        if self.fate.is_some() {
            self.killer.start();
        }
    }

    /// Returns whether this has set a timer.
    pub fn output(&mut self, bytes: &[u8]) -> bool {
        self.log.feed(bytes);
        if self.publish_at.is_some() {
            return false;
        }
        self.publish_at = Some(Instant::now() + PUBLISH_AFTER);
        true
    }

    pub fn resized(&mut self, cols: u16, rows: u16) {
        self.log.resize(cols, rows);
    }

    /// Does what is due, and returns how long it is until something else will be.
    pub fn attend_to_timers(&mut self) -> Option<Duration> {
        if self.publish_at.take_if(|at| *at <= Instant::now()).is_some() {
            self.log.publish();
        }
        if self.time_left() == Some(Duration::ZERO)
            && let Some(limit) = self.record.timeout_ms
        {
            let reason = format!("its limit was {}", humantime::format_duration(ms(limit)));
            self.end_as(Fate { status: TaskStatus::TimedOut, reason: Some(reason) });
        }
        let until_publishing = self.publish_at.map(|at| at.saturating_duration_since(Instant::now()));
        self.time_left().into_iter().chain(until_publishing).min()
    }

    /// Returns the record as the order has left it.
    pub fn obey(&mut self, order: &Order) -> Result<Record, OrderRefusal> {
        if self.record.has_ended() {
            return Err(OrderRefusal::Finished);
        }
        match order {
            Order::Kill if self.record.started.is_none() => self.finish(Fate::cancelled("before it started")),
            Order::Kill => self.end_as(Fate { status: TaskStatus::Cancelled, reason: None }),
            _ if self.fate.is_some() => return Err(OrderRefusal::BeingEnded),
            Order::Extend { ms } => {
                let limit = self.record.timeout_ms.as_mut().ok_or(OrderRefusal::NoLimit)?;
                *limit = limit.saturating_add(*ms);
            }
            _ if self.record.status == TaskStatus::Pending => return Err(OrderRefusal::NotStarted),
            Order::Pause => {
                process_tree::pause();
                self.stop_clock();
                self.record.status = TaskStatus::Paused;
            }
            Order::Resume => {
                process_tree::resume();
                self.start_clock();
            }
        }
        self.save();
        Ok(self.record.clone())
    }

    /// Begins to end its processes. The first fate that it is given stands.
    pub fn end_as(&mut self, fate: Fate) {
        self.fate.get_or_insert(fate);
        // Until the terminal is open there may be nothing to end yet.
        if self.record.terminal.is_some() {
            self.killer.start();
        }
    }

    pub fn is_being_killed(&self) -> bool {
        self.killer.is_at_work()
    }

    pub fn ended_before_its_turn(&self) -> bool {
        self.record.has_ended() && self.record.started.is_none()
    }

    /// Its terminal has ended, or could not be started.
    pub fn conclude(&mut self, end: io::Result<End>) {
        let code = match &end {
            Ok(end) => end.code(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => NOT_FOUND,
            Err(_) => CANNOT_RUN,
        };
        let reason = match end {
            Ok(End::Status(_)) => None,
            Ok(End::Signal(number)) => Signal::try_from(number).ok().map(|signal| format!("killed by {signal}")),
            Err(error) => Some(error.to_string()),
        };
        let status = if code == 0 { TaskStatus::Completed } else { TaskStatus::Failed };
        self.record.exit_code = Some(code);
        let fate = self.fate.take().unwrap_or(Fate { status, reason });
        self.finish(fate);
    }

    /// Stores the last of its output, and its final record.
    pub fn finish(&mut self, fate: Fate) {
        self.log.finish();
        self.publish_at = None;
        self.stop_clock();
        self.in_line = None;
        self.name = None;
        self.record.lost_bytes = self.log.lost_bytes();
        self.record.lost_to_bug = self.log.has_panicked();
        self.record.end(fate.status, fate.reason, SystemTime::now());
        self.save();
    }

    fn save(&self) {
        let _ = self.folder.save(&self.record);
    }

    fn ran(&self) -> Duration {
        ms(self.record.ran_ms) + self.running_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    fn start_clock(&mut self) {
        self.stop_clock();
        self.running_since = Some(Instant::now());
        self.record.running_since = Some(timestamp(SystemTime::now()));
        self.record.status = TaskStatus::Running;
    }

    fn stop_clock(&mut self) {
        self.record.ran_ms = self.ran().as_millis() as u64;
        self.running_since = None;
        self.record.running_since = None;
    }

    /// `None` while no limit can run out.
    fn time_left(&self) -> Option<Duration> {
        if self.running_since.is_none() || self.fate.is_some() {
            return None;
        }
        Some(ms(self.record.timeout_ms?).saturating_sub(self.ran()))
    }
}
