//! Looks at the user's files from a thread, so that no disk can hold up the poll loop, and looks again when they change.

mod watches;

pub use watches::Watches;

use crate::{
    protocol::clock::{Time, ms},
    sys::{self, Wait, signals},
};
use std::{
    fs::File,
    io::{self, Read, Write},
    os::fd::AsFd,
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver, Sender, TryRecvError},
    time::Duration,
};

/// Lets an editor finish saving before the file is read.
const SETTLE: Duration = ms(50);
/// A busy folder causes a look at most this often.
const SPACING: Duration = ms(500);
/// Nobody waits for a look that has taken this long. Two in a row must fit into a client's own patience.
const PATIENCE: Duration = ms(800);

/// Reads what is at a path. It sets its watches first, so that no change can fall between the two.
type Look<T> = fn(&Path, &mut Watches) -> T;

/// Looks are numbered in the order in which they start.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct LookId(u64);

#[derive(Clone, Copy)]
enum LookPhase {
    Idle,
    /// `again` is whether another look was asked for meanwhile.
    Looking {
        since: Time,
        again: bool,
    },
}

pub struct Lookout<T> {
    look: Look<T>,
    pub path: PathBuf,
    /// Started at the first look.
    thread: Option<LookingThread<T>>,
    phase: LookPhase,
    finished: LookId,
    /// When to look because a watch has signalled, and the earliest time for the next such look.
    due: Option<Time>,
    rests_until: Time,
}

impl<T: Send + 'static> Lookout<T> {
    /// SIGIO must have a handler before the first look.
    pub fn new(path: PathBuf, look: Look<T>) -> Self {
        let finished = LookId::default();
        Self { look, path, thread: None, phase: LookPhase::Idle, finished, due: None, rests_until: Time::ZERO }
    }

    /// Returns a look that will see the files as they are now.
    pub fn ask(&mut self, now: Time) -> LookId {
        if let LookPhase::Looking { again, .. } = &mut self.phase {
            *again = true;
            return LookId(self.finished.0 + 2);
        }
        if self.thread.is_none() {
            self.thread = LookingThread::start(self.look).ok();
        }
        match &self.thread {
            Some(thread) => {
                let _ = thread.paths.send(self.path.clone());
                self.phase = LookPhase::Looking { since: now, again: false };
                LookId(self.finished.0 + 1)
            }
            None => self.finished,
        }
    }

    pub fn has_finished(&self, look: LookId) -> bool {
        look <= self.finished
    }

    /// Whether this look has ended, or is not worth waiting for.
    pub fn is_over(&self, look: LookId, now: Time) -> bool {
        self.has_finished(look) || self.patience_ends().is_none_or(|end| end <= now)
    }

    pub fn patience_ends(&self) -> Option<Time> {
        match self.phase {
            LookPhase::Looking { since, .. } => Some(since + PATIENCE),
            LookPhase::Idle => None,
        }
    }

    /// It becomes readable when there is something to [`Self::take`].
    pub fn wait(&self) -> Option<Wait<'_>> {
        self.thread.as_ref().map(|thread| Wait::readable(thread.bell.as_fd()))
    }

    /// What a look that has just ended has found.
    pub fn take(&mut self, now: Time) -> Option<T> {
        let LookPhase::Looking { again, .. } = self.phase else { return None };
        let found = match self.thread.as_mut()?.take() {
            Ok(found) => Some(found),
            Err(TryRecvError::Empty) => return None,
            Err(TryRecvError::Disconnected) => {
                self.thread = None;
                None
            }
        };
        self.finished.0 += 1;
        self.phase = LookPhase::Idle;
        if again {
            self.ask(now);
        }
        found
    }

    /// SIGIO has come. It does not tell which watch it is from.
    pub fn signalled(&mut self, now: Time) {
        self.due.get_or_insert(self.rests_until.max(now + SETTLE));
    }

    pub fn due(&self) -> Option<Time> {
        self.due
    }

    pub fn ask_if_due(&mut self, now: Time) {
        if self.due.take_if(|due| *due <= now).is_some() {
            self.rests_until = now + SPACING;
            self.ask(now);
        }
    }
}

/// It ends, and its watches with it, when this is dropped.
struct LookingThread<T> {
    paths: Sender<PathBuf>,
    findings: Receiver<T>,
    /// It gets a byte after each finding.
    bell: File,
}

impl<T: Send + 'static> LookingThread<T> {
    fn start(look: Look<T>) -> io::Result<Self> {
        let (paths, asked) = mpsc::channel::<PathBuf>();
        let (found, findings) = mpsc::channel();
        let (bell, mut ringer) = sys::unblocking_pipe()?;
        signals::spawn_unsignalled(move || {
            let mut watches = Watches::default();
            for path in asked {
                watches.clear();
                if found.send(look(&path, &mut watches)).is_err() || ringer.write_all(b"!").is_err() {
                    break;
                }
            }
        })?;
        Ok(Self { paths, findings, bell })
    }

    /// A finding is taken only with its byte, or that would be left to wake the loop for ever.
    fn take(&mut self) -> Result<T, TryRecvError> {
        match self.bell.read(&mut [0]) {
            Ok(0) => Err(TryRecvError::Disconnected),
            Ok(_) => self.findings.try_recv(),
            Err(_) => Err(TryRecvError::Empty),
        }
    }
}
