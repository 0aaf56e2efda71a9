//! The proxy's side of the log: it hands entries to a thread that writes them, and counts those that are lost.

use super::disk_thread::DiskThread;
use crate::{
    config, conversation,
    detect::ReplyFile,
    log::{Loss, Writer},
    protocol::{
        log::Entry,
        state::Terminal,
        wire::{ReplySource, TurnReport},
    },
    sys,
};
use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::Duration,
};

const NO_ANSWER: &str = "the state folder did not answer in time";

/// Where an agent's whole reply is.
pub struct ReplyLead {
    pub source: ReplySource,
    pub rules: ReplyFile,
}

pub struct Scribe {
    pub settings: config::Log,
    thread: DiskThread<Writer>,
    tally: Arc<Tally>,
    /// The proxy is ending, and has no time left to wait for an agent's conversation file.
    is_ending: Arc<AtomicBool>,
}

/// What the poll loop and the thread both count.
struct Tally {
    /// Entries that the thread has yet to write.
    unwritten: AtomicU64,
    loss: Mutex<Loss>,
    runtime_folder: PathBuf,
}

impl Tally {
    fn lose(&self, count: u64, name: &str, cause: String) {
        let loss = sys::lock(&self.loss).add(count, name, cause);
        loss.publish(&self.runtime_folder);
    }
}

impl Scribe {
    /// It touches no disk before the first entry. Call this before the proxy first changes its folder.
    pub fn new(settings: config::Log, terminal: &Terminal, runtime_folder: &Path) -> Self {
        let loss = Mutex::new(Loss::none(&terminal.id));
        let tally = Tally { unwritten: AtomicU64::new(0), loss, runtime_folder: runtime_folder.into() };
        Self { settings, thread: DiskThread::new(Writer::new()), tally: tally.into(), is_ending: Arc::default() }
    }

    pub fn note(&mut self, mut entry: Entry, terminal: &Terminal) {
        if self.settings.enabled {
            let bytes = fill_in(&mut entry, terminal);
            // A note matters only if the proxy dies, and then nobody is left to count it as lost.
            let _ = self.thread.submit(bytes, move |writer| drop(writer.note(&entry)));
        }
    }

    pub fn retract(&mut self, id: String) {
        let _ = self.thread.submit(0, move |writer| writer.retract(&id));
    }

    pub fn record(&mut self, mut entry: Entry, lead: Option<ReplyLead>, terminal: &Terminal) {
        if !self.settings.enabled {
            return self.forget_notes();
        }
        let bytes = fill_in(&mut entry, terminal);
        let (settings, tally, is_ending) = (self.settings, self.tally.clone(), self.is_ending.clone());
        tally.unwritten.fetch_add(1, Ordering::Relaxed);
        let submitted = self.thread.submit(bytes, move |writer| {
            if let Some(lead) = lead {
                complete_reply(&mut entry, lead, &is_ending);
            }
            let written = writer.append(&entry, &settings);
            tally.unwritten.fetch_sub(1, Ordering::Relaxed);
            match written {
                Ok(written) => writer.settle(written, &entry, &settings),
                Err(error) => tally.lose(1, &entry.name, error.to_string()),
            }
        });
        if submitted.is_err() {
            self.tally.unwritten.fetch_sub(1, Ordering::Relaxed);
            self.tally.lose(1, &terminal.name, NO_ANSWER.into());
        }
    }

    /// The log was turned off while something was under way.
    fn forget_notes(&mut self) {
        if self.thread.has_started() {
            let _ = self.thread.submit(0, Writer::retract_all);
        }
    }

    /// Waits at most this long for the disk. What is still under way then shows as cut off.
    pub fn finish(&mut self, patience: Duration, terminal: &Terminal) {
        self.is_ending.store(true, Ordering::Relaxed);
        self.thread.finish(patience);
        let unwritten = self.tally.unwritten.load(Ordering::Relaxed);
        if unwritten > 0 {
            self.tally.lose(unwritten, &terminal.name, NO_ANSWER.into());
        }
    }

    /// Nobody will tell how what is under way ends.
    pub fn abandon(&mut self) {
        self.thread.finish(Duration::ZERO);
    }
}

/// Adds what the session does not know. Returns about how many bytes the entry holds.
fn fill_in(entry: &mut Entry, terminal: &Terminal) -> usize {
    entry.terminal.clone_from(&terminal.id);
    entry.name.clone_from(&terminal.name);
    entry.host.clone_from(&terminal.host);
    entry.tags.clone_from(&terminal.tags);
    entry.cut_to_size();
    entry.texts().map(str::len).sum()
}

fn complete_reply(entry: &mut Entry, ReplyLead { source, rules }: ReplyLead, is_ending: &AtomicBool) {
    let on_screen = TurnReport { source: Some(source), ..entry.report() };
    let whole = conversation::complete(on_screen, &rules, || is_ending.load(Ordering::Relaxed));
    entry.outcome = whole.outcome.map_or(entry.outcome, Into::into);
    entry.output = Some(whole.output);
    entry.truncated = whole.truncated;
    entry.cut_to_size();
}
