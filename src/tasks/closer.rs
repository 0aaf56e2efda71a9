//! Signalling and ending everything that a supervisor has started.

use super::launch::COMMAND;
use crate::{protocol::clock::ms, sys};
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

const GRACE: Duration = ms(5000);
const LOOK: Duration = ms(25);

/// Parents first. Another supervisor and all below it are left out: a task outlives what started it.
fn descendants() -> Vec<Pid> {
    let (own, all) = (Pid::this(), sys::living_processes());
    let is_supervisor = |pid: i32| {
        sys::process(pid).is_some_and(|it| it.argv.len() == 2 && it.argv[1] == COMMAND && it.exe.ends_with("/nexus"))
    };
    // Where orphans do not come to us, their session still tells that they are ours.
    let is_orphan = |pid: i32, parent: i32| parent == 1 && getsid(Some(Pid::from_raw(pid))) == Ok(own);
    let (mut found, mut next) = (vec![own.as_raw()], 0);
    while let Some(&above) = found.get(next) {
        let below = all.iter().filter(|&&(pid, parent)| parent == above || next == 0 && is_orphan(pid, parent));
        let new: Vec<_> =
            below.map(|pair| pair.0).filter(|&pid| !found.contains(&pid) && !is_supervisor(pid)).collect();
        found.extend(new);
        next += 1;
    }
    found.into_iter().skip(1).map(Pid::from_raw).collect()
}

/// Returns whether there was any that we may signal.
fn signal_all(signals: &[Option<Signal>]) -> bool {
    let all = descendants();
    signals.iter().flat_map(|&signal| all.iter().filter(move |&&pid| kill(pid, signal).is_ok())).count() > 0
}

/// One that was forked while the others were being stopped is found in a later round.
pub fn pause() {
    let mut stopped = Vec::new();
    loop {
        let new: Vec<_> = descendants()
            .into_iter()
            .filter(|pid| !stopped.contains(pid) && kill(*pid, Signal::SIGSTOP).is_ok())
            .collect();
        if new.is_empty() {
            return;
        }
        stopped.extend(new);
    }
}

/// Children first, so that no shell finds its job stopped.
pub fn resume() {
    descendants().into_iter().rev().for_each(|pid| _ = kill(pid, Signal::SIGCONT));
}

#[derive(Clone)]
pub struct Closer {
    /// An interactive shell ignores SIGTERM, and leaves on SIGHUP.
    hang_up: bool,
    begun: Arc<Once>,
    at_work: Arc<AtomicBool>,
}

impl Closer {
    pub fn new(hang_up: bool) -> Self {
        Self { hang_up, begun: Arc::new(Once::new()), at_work: Arc::default() }
    }

    pub fn is_closing(&self) -> bool {
        self.at_work.load(Ordering::SeqCst)
    }

    /// Begins to end every descendant: SIGTERM, the grace, then SIGKILL.
    pub fn close(&self) {
        self.begun.call_once(|| {
            self.at_work.store(true, Ordering::SeqCst);
            let Self { hang_up, at_work, .. } = self.clone();
            thread::spawn(move || {
                signal_all(&[hang_up.then_some(Signal::SIGHUP), Some(Signal::SIGTERM), Some(Signal::SIGCONT)]);
                for signal in [None, Some(Signal::SIGKILL)] {
                    let start = Instant::now();
                    while signal_all(&[signal]) && start.elapsed() < GRACE {
                        thread::sleep(LOOK);
                    }
                }
                at_work.store(false, Ordering::SeqCst);
                let _ = kill(Pid::this(), Signal::SIGCHLD);
            });
        });
    }
}
