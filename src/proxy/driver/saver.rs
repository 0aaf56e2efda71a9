//! Keeps the terminal's saved file up to date, and looks for its agent's conversation. Threads do both.

use crate::{
    conversation,
    protocol::{
        clock::{Time, ms},
        saved::SavedTerminal,
    },
    proxy::disk_thread::DiskThread,
    saved::SavedFolder,
    session::{Finding, Inquiry},
    sys,
};
use std::{
    fs::File,
    sync::{
        Arc, Mutex,
        mpsc::{self, Receiver, TryRecvError},
    },
    time::Duration,
};

/// The loop first asks for the answer to an inquiry after this long, and then ever less often.
const FIRST_CHECK: Duration = ms(10);

pub struct Saver {
    /// What was last given to the thread.
    pub saved: Arc<SavedTerminal>,
    /// What the thread has yet to write. A newer state takes its place, so a slow disk has no backlog.
    unwritten: Arc<Mutex<Option<Arc<SavedTerminal>>>>,
    thread: DiskThread<OwnFile>,
}

struct OwnFile {
    folder: Option<SavedFolder>,
    lock: Option<File>,
    has_tidied: bool,
}

impl Saver {
    /// Call this before the proxy first changes its folder.
    pub fn new() -> Self {
        let file = OwnFile { folder: SavedFolder::find().ok(), lock: None, has_tidied: false };
        Self { saved: Arc::default(), unwritten: Arc::default(), thread: DiskThread::new(file) }
    }

    /// A terminal that has never been worth keeping touches no disk.
    pub fn save(&mut self, saved: SavedTerminal) {
        self.saved = saved.into();
        if !self.saved.is_worth_keeping() && !self.thread.has_started() {
            return;
        }
        if sys::lock(&self.unwritten).replace(self.saved.clone()).is_none() {
            let unwritten = self.unwritten.clone();
            let _ = self.thread.submit(0, move |file| {
                let newest = sys::lock(&unwritten).take();
                if let Some(saved) = newest {
                    file.update(&saved);
                }
            });
        }
    }

    pub fn finish(&mut self, patience: Duration) {
        self.thread.finish(patience);
    }
}

impl OwnFile {
    fn update(&mut self, saved: &SavedTerminal) {
        let Some(folder) = &self.folder else { return };
        let is_written = saved.is_worth_keeping()
            && folder.hold(&saved.id, &mut self.lock).and_then(|()| folder.write(saved)).is_ok();
        // On a full disk, an old file is better than none, unless it would make a closing pass for a death.
        let is_unwanted = !saved.is_worth_keeping() || saved.end.as_ref().is_some_and(|end| !end.cause.is_accident());
        if !is_written && is_unwanted && self.lock.take().is_some() {
            let _ = folder.remove(&saved.id);
        }
        if is_written && !self.has_tidied {
            self.has_tidied = true;
            let _ = folder.survey();
        }
    }
}

/// Has one inquiry under way at most.
pub struct Inquirer {
    thread: DiskThread<()>,
    pending: Option<PendingInquiry>,
}

struct PendingInquiry {
    answer: Receiver<(Inquiry, Finding)>,
    asked_at: Time,
    check_at: Time,
}

impl Inquirer {
    pub fn new() -> Self {
        Self { thread: DiskThread::new(()), pending: None }
    }

    /// `None` if no inquiry is under way.
    pub fn due(&self) -> Option<Time> {
        self.pending.as_ref().map(|pending| pending.check_at)
    }

    pub fn ask(&mut self, inquiry: Inquiry, now: Time) {
        let (tell, answer) = mpsc::channel();
        let _ = self.thread.submit(0, move |()| {
            let finding = conversation::identify(&inquiry);
            let _ = tell.send((inquiry, finding));
        });
        self.pending = Some(PendingInquiry { answer, asked_at: now, check_at: now + FIRST_CHECK });
    }

    pub fn take_answer(&mut self, now: Time) -> Option<(Inquiry, Finding)> {
        let pending = self.pending.as_mut()?;
        let answer = pending.answer.try_recv();
        match answer {
            Err(TryRecvError::Empty) => pending.check_at = now + FIRST_CHECK.max((now - pending.asked_at) / 2),
            _ => self.pending = None,
        }
        answer.ok()
    }
}
