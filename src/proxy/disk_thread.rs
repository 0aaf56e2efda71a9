//! Work on files that must not hold up the poll loop, however slow the disk is.

use crate::sys::signals;
use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
        mpsc::{self, Receiver, Sender},
    },
    time::Duration,
};

/// Jobs that hold more bytes than this between them are refused, so that a hung disk costs bounded memory.
const MAX_BACKLOG: usize = 4 << 20;
/// What a job counts as beyond its own bytes.
const JOB_BYTES: usize = 1024;

type DiskJob<S> = Box<dyn FnOnce(&mut S) + Send>;

/// Too much waits for the disk already, or no thread could be started.
#[derive(Debug, PartialEq)]
pub struct Refused;

/// Does jobs in their order, on a state that only its thread touches. The thread starts with the first job, and sleeps
/// while there is none.
pub struct DiskThread<S> {
    phase: ThreadPhase<S>,
    backlog: Arc<AtomicUsize>,
}

enum ThreadPhase<S> {
    Unstarted(S),
    /// `ended` hangs up when the thread has.
    Running {
        jobs: Sender<DiskJob<S>>,
        ended: Receiver<()>,
    },
    Gone,
}

impl<S: Send + 'static> DiskThread<S> {
    /// Making `state` must not touch the disk.
    pub fn new(state: S) -> Self {
        Self { phase: ThreadPhase::Unstarted(state), backlog: Arc::default() }
    }

    pub fn has_started(&self) -> bool {
        !matches!(self.phase, ThreadPhase::Unstarted(_))
    }

    /// Never waits. `bytes` is about how much the job holds.
    pub fn submit(&mut self, bytes: usize, job: impl FnOnce(&mut S) + Send + 'static) -> Result<(), Refused> {
        self.phase = match std::mem::replace(&mut self.phase, ThreadPhase::Gone) {
            ThreadPhase::Unstarted(state) => start(state),
            phase => phase,
        };
        let ThreadPhase::Running { jobs, .. } = &self.phase else { return Err(Refused) };
        if self.backlog.load(Ordering::Relaxed) > MAX_BACKLOG {
            return Err(Refused);
        }
        let (backlog, weight) = (self.backlog.clone(), bytes + JOB_BYTES);
        backlog.fetch_add(weight, Ordering::Relaxed);
        let counted = move |state: &mut S| {
            job(state);
            backlog.fetch_sub(weight, Ordering::Relaxed);
        };
        jobs.send(Box::new(counted)).map_err(|_| Refused)
    }

    /// Waits at most this long for the jobs that are left, and takes no more.
    pub fn finish(&mut self, patience: Duration) {
        if let ThreadPhase::Running { jobs, ended } = std::mem::replace(&mut self.phase, ThreadPhase::Gone) {
            drop(jobs);
            let _ = ended.recv_timeout(patience);
        }
    }
}

fn start<S: Send + 'static>(mut state: S) -> ThreadPhase<S> {
    let (jobs, waiting) = mpsc::channel::<DiskJob<S>>();
    let (alive, ended) = mpsc::channel();
    let started = signals::spawn_unsignalled(move || {
        for job in waiting {
            job(&mut state);
        }
        drop(state);
        drop(alive);
    });
    started.map_or(ThreadPhase::Gone, |()| ThreadPhase::Running { jobs, ended })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_that_hangs_holds_nobody_up_and_the_backlog_is_bounded() {
        let (wake, asleep) = mpsc::channel();
        let (report, done) = mpsc::channel();
        let mut thread = DiskThread::new(report);
        thread.submit(0, move |_| asleep.recv().unwrap()).unwrap();
        let results =
            [1, 2, 3].map(|number| thread.submit(MAX_BACKLOG / 2, move |report| report.send(number).unwrap()));
        assert_eq!(results, [Ok(()), Ok(()), Err(Refused)]);
        thread.finish(Duration::ZERO);

        wake.send(()).unwrap();
        assert_eq!(done.iter().collect::<Vec<_>>(), [1, 2]);
    }
}
