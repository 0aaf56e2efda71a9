//! Pausing, resuming and ending everything that a supervisor has started.

use super::handshake::COMMAND;
use crate::{
    protocol::clock::ms,
    sys::{self, LivingProcess},
};
use nix::{
    sys::signal::{Signal, kill},
    unistd::{Pid, getsid},
};
use std::{
    sync::{
        Arc, Once,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

/// How long processes have to end in good order after SIGTERM. It also bounds the wait after SIGKILL.
const GRACE: Duration = ms(5000);
/// How often to look, meanwhile, whether any is left. No signal tells us of a grandchild's end.
const LOOK: Duration = ms(25);

/// Parents first. Another supervisor and all below it are left out: a task outlives what started it.
fn descendants() -> Vec<Pid> {
    let own = Pid::this();
    let all = sys::living_processes();
    // Where orphans do not come to us, their session still tells that they are ours.
    let is_our_orphan =
        |process: &LivingProcess| process.parent == 1 && getsid(Some(Pid::from_raw(process.pid))) == Ok(own);
    let mut found = vec![own.as_raw()];
    let mut next = 0;
    while let Some(&above) = found.get(next) {
        for process in &all {
            let is_below = process.parent == above || above == own.as_raw() && is_our_orphan(process);
            if is_below && !found.contains(&process.pid) && !is_supervisor(process.pid) {
                found.push(process.pid);
            }
        }
        next += 1;
    }
    found.into_iter().skip(1).map(Pid::from_raw).collect()
}

fn is_supervisor(pid: i32) -> bool {
    sys::process(pid).is_some_and(|it| it.argv.len() == 2 && it.argv[1] == COMMAND && it.exe.ends_with("/nexus"))
}

/// Returns whether there was any that we may signal. `None` only asks that.
fn signal_each(pids: &[Pid], signal: Option<Signal>) -> bool {
    let mut reached_any = false;
    for &pid in pids {
        reached_any |= kill(pid, signal).is_ok();
    }
    reached_any
}

/// One that was forked while the others were being stopped is found in a later round.
pub fn pause() {
    let mut stopped = Vec::new();
    loop {
        let stopped_before = stopped.len();
        for pid in descendants() {
            if !stopped.contains(&pid) && kill(pid, Signal::SIGSTOP).is_ok() {
                stopped.push(pid);
            }
        }
        if stopped.len() == stopped_before {
            return;
        }
    }
}

/// Children first, so that no shell finds its job stopped.
pub fn resume() {
    for pid in descendants().into_iter().rev() {
        let _ = kill(pid, Signal::SIGCONT);
    }
}

/// Ends every descendant, from a thread of its own: it asks, waits for the grace, and then kills.
#[derive(Clone)]
pub struct ProcessTreeKiller {
    /// The signals that ask. SIGCONT lets a stopped process act on the others.
    asking: &'static [Signal],
    started: Arc<Once>,
    at_work: Arc<AtomicBool>,
}

impl ProcessTreeKiller {
    pub fn for_task() -> Self {
        Self::asking_with(&[Signal::SIGTERM, Signal::SIGCONT])
    }

    /// An interactive shell ignores SIGTERM, and leaves on SIGHUP.
    pub fn for_terminal() -> Self {
        Self::asking_with(&[Signal::SIGHUP, Signal::SIGTERM, Signal::SIGCONT])
    }

    fn asking_with(asking: &'static [Signal]) -> Self {
        Self { asking, started: Arc::new(Once::new()), at_work: Arc::default() }
    }

    pub fn is_at_work(&self) -> bool {
        self.at_work.load(Ordering::SeqCst)
    }

    /// Only the first call counts. SIGCHLD wakes the proxy when the work is done.
    pub fn start(&self) {
        self.started.call_once(|| {
            self.at_work.store(true, Ordering::SeqCst);
            let killer = self.clone();
            thread::spawn(move || killer.work());
        });
    }

    fn work(&self) {
        let all = descendants();
        for &signal in self.asking {
            signal_each(&all, Some(signal));
        }
        signal_until_gone(None);
        signal_until_gone(Some(Signal::SIGKILL));
        self.at_work.store(false, Ordering::SeqCst);
        let _ = kill(Pid::this(), Signal::SIGCHLD);
    }
}

/// Gives up when the grace is over.
fn signal_until_gone(signal: Option<Signal>) {
    let start = Instant::now();
    while signal_each(&descendants(), signal) && start.elapsed() < GRACE {
        thread::sleep(LOOK);
    }
}
