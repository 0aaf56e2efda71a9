//! The threads of a task's supervisor. One waits in the queue and runs the terminal, one takes orders, one keeps time.

use super::{
    handshake::{answer, when_let_go},
    life::{Fate, TaskLife},
    log::OutputLog,
    order::{Order, OrderRefusal},
    queue::QueuePlace,
    record::{Record, TaskStatus},
    store::{self, LockedFolder},
};
use crate::{
    config::Config,
    protocol::{clock::ms, state::Terminal},
    proxy::{
        Supervisor,
        windowless::{self, Blueprint},
    },
    registry::NameClaim,
    sys::lock,
};
use anyhow::{Context, Result, anyhow, bail};
use std::{
    fs,
    io::{self, BufRead, BufReader, Write},
    os::unix::net::{UnixListener, UnixStream},
    path::Path,
    process,
    sync::{Arc, Condvar, Mutex, PoisonError},
    thread,
    time::Duration,
};

/// Orders are taken one at a time, so a client that connects and says nothing is waited for only this long.
const ORDER_PATIENCE: Duration = ms(2000);

pub fn run(blueprint: &Blueprint, name: Option<NameClaim>, mut record: Record, tied: bool) -> Result<()> {
    let root = store::root()?;
    record.pid = process::id() as i32;
    let Enrolment { folder, listener, in_line } = enrol(&root, &record).map_err(|error| {
        anyhow!("cannot record the task in {}: {error}; make room there, or set NEXUS_STATE_DIR", root.display())
    })?;
    let log = OutputLog::new(&folder.path, blueprint.size);
    let supervisor = TaskSupervisor::start(TaskLife::new(record.clone(), name, folder, log), listener);
    answer(Ok(&record.id));
    if tied {
        let supervisor = supervisor.clone();
        when_let_go(move || supervisor.carry_out(Some(Order::Kill), drop));
    }

    for id in &record.after {
        if let Err(error) = await_success(id) {
            supervisor.change(|life| life.finish(Fate::cancelled(error.to_string())));
            return Ok(());
        }
    }
    match supervisor.await_turn(&root, &record, in_line) {
        // Its place among the running is held until its record is final.
        Ok(_running) => {
            let name = lock(&supervisor.life).hand_over_name();
            let end = windowless::run(blueprint, name, Box::new(supervisor.clone()));
            supervisor.change(|life| life.conclude(end));
        }
        Err(error) => {
            let error = io::Error::other(format!("cannot take a place in the queue: {error}"));
            supervisor.change(|life| life.conclude(Err(error)));
        }
    }
    Ok(())
}

/// What a task has once clients can find it.
struct Enrolment {
    folder: LockedFolder,
    listener: UnixListener,
    /// A task that runs after others joins the queue only when they have ended.
    in_line: Option<QueuePlace>,
}

/// After an error nothing of the task is left.
fn enrol(root: &Path, record: &Record) -> io::Result<Enrolment> {
    let folder = LockedFolder::create(root, &record.id)?;
    let furnish = || {
        let listener = folder.listen()?;
        let in_line = if record.after.is_empty() { Some(QueuePlace::join(root, record)?) } else { None };
        folder.save(record)?;
        io::Result::Ok((listener, in_line))
    };
    let (listener, in_line) = furnish().inspect_err(|_| drop(fs::remove_dir_all(&folder.path)))?;
    Ok(Enrolment { folder, listener, in_line })
}

fn await_success(id: &str) -> Result<()> {
    let task = store::get(id)?;
    task.await_end();
    let status = task.reload().context("the task before it is gone")?.record.status;
    if status != TaskStatus::Completed {
        bail!("it was to run after {id}, which ended as {}", status.name());
    }
    Ok(())
}

/// Each thread has a clone.
#[derive(Clone)]
struct TaskSupervisor {
    life: Arc<Mutex<TaskLife>>,
    /// Wakes the thread that keeps time.
    changed: Arc<Condvar>,
}

impl TaskSupervisor {
    /// Starts the threads that take orders and keep time.
    fn start(life: TaskLife, listener: UnixListener) -> Self {
        let supervisor = Self { life: Arc::new(Mutex::new(life)), changed: Arc::default() };
        let for_orders = supervisor.clone();
        thread::spawn(move || for_orders.take_orders(&listener));
        let for_time = supervisor.clone();
        thread::spawn(move || for_time.keep_time());
        supervisor
    }

    fn change(&self, change: impl FnOnce(&mut TaskLife)) {
        change(&mut lock(&self.life));
        self.changed.notify_all();
    }

    /// Returns its place among the running.
    fn await_turn(&self, root: &Path, record: &Record, in_line: Option<QueuePlace>) -> io::Result<QueuePlace> {
        let in_line = match in_line {
            Some(place) => place,
            None => QueuePlace::join(root, record)?,
        };
        let running = in_line.await_turn(&record.id, || Config::load().0.tasks.max_running.get())?;
        self.change(|life| life.begin(in_line));
        Ok(running)
    }

    fn take_orders(&self, listener: &UnixListener) {
        for stream in listener.incoming().map_while(Result::ok) {
            self.carry_out(read_order(&stream), |answer| {
                let answer = answer.map_err(|refusal| refusal.to_string());
                let _ = writeln!(&stream, "{}", serde_json::to_string(&answer).unwrap_or_default());
            });
        }
    }

    /// `order` is `None` if it could not be read.
    fn carry_out(&self, order: Option<Order>, reply: impl FnOnce(Result<Record, OrderRefusal>)) {
        self.change(|life| {
            reply(match order {
                Some(order) => life.obey(&order),
                None => Err(OrderRefusal::NotUnderstood),
            });
            // The main thread is asleep in the queue, and must not start it.
            if life.ended_before_its_turn() {
                process::exit(0);
            }
        });
    }

    fn keep_time(&self) {
        let mut life = lock(&self.life);
        loop {
            let pause = life.attend_to_timers().unwrap_or(Duration::MAX);
            life = self.changed.wait_timeout(life, pause).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

fn read_order(stream: &UnixStream) -> Option<Order> {
    stream.set_read_timeout(Some(ORDER_PATIENCE)).ok()?;
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok()
}

impl Supervisor for TaskSupervisor {
    fn opened(&mut self, terminal: &Terminal) {
        self.change(|life| life.opened(&terminal.id));
    }

    /// Under a flood, the thread that keeps time is not woken for every read.
    fn output(&mut self, bytes: &[u8]) {
        let has_new_timer = lock(&self.life).output(bytes);
        if has_new_timer {
            self.changed.notify_all();
        }
    }

    fn resized(&mut self, cols: u16, rows: u16) {
        self.change(|life| life.resized(cols, rows));
    }

    fn close(&mut self) {
        self.change(|life| life.end_as(Fate::cancelled("its terminal was closed")));
    }

    fn is_closing(&self) -> bool {
        lock(&self.life).is_being_killed()
    }
}
