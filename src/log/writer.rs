//! What one proxy writes to the log. Every call may wait for the disk.

use super::{
    folder::{LogError, LogFolder, STATE_VARIABLE, open_for_append, segment_limit},
    notes::OwnNote,
    removal::tidy,
};
use crate::{
    config,
    protocol::log::{Entry, EntryKind},
};
use std::{
    collections::HashMap,
    fs::File,
    io::{self, Write},
    os::unix::fs::FileExt,
    time::{Duration, SystemTime},
};

/// A proxy that keeps writing looks for entries that are too old this often.
const TIDY_EVERY: Duration = Duration::from_secs(600);

pub struct Writer {
    /// `None` until the default has been looked up, which can touch the disk.
    folder: Option<LogFolder>,
    notes: HashMap<String, OwnNote>,
    tidied: Option<SystemTime>,
}

/// A line that is in a segment, and perhaps not yet on the disk.
pub struct Appended {
    file: File,
    started_segment: bool,
}

impl Writer {
    /// This touches no disk. A relative path counts from the present folder.
    pub fn new() -> Self {
        let folder = config::env_path(STATE_VARIABLE).map(|state| LogFolder::in_state_folder(&state));
        Self { folder, notes: HashMap::new(), tidied: None }
    }

    /// The folder is checked each time, since anyone may remove it.
    fn folder(&mut self) -> Result<LogFolder, LogError> {
        let folder = self.folder.take().map_or_else(LogFolder::find, Ok)?;
        let folder = self.folder.insert(folder);
        folder.make().map_err(|error| folder.about(error))?;
        Ok(folder.clone())
    }

    pub fn note(&mut self, entry: &Entry) -> Result<(), LogError> {
        let folder = self.folder()?;
        let note = OwnNote::write(&folder, entry).map_err(|error| folder.about(error))?;
        if is_worth_syncing(entry) {
            let _ = note.sync();
        }
        self.notes.insert(entry.id.clone(), note);
        Ok(())
    }

    pub fn retract(&mut self, id: &str) {
        if let Some(note) = self.notes.remove(id) {
            note.remove();
        }
    }

    pub fn retract_all(&mut self) {
        for (_, note) in self.notes.drain() {
            note.remove();
        }
    }

    /// If this fails, the entry's note stays, as cut off. Otherwise [`Self::settle`] must follow.
    pub fn append(&mut self, entry: &Entry, settings: &config::Log) -> Result<Appended, LogError> {
        let appended =
            self.folder().and_then(|folder| append(&folder, entry, settings).map_err(|error| folder.about(error)));
        appended.inspect_err(|_| drop(self.notes.remove(&entry.id)))
    }

    /// Removes the entry's note once its line is safe, and keeps the log within its limits.
    pub fn settle(&mut self, appended: Appended, entry: &Entry, settings: &config::Log) {
        if is_worth_syncing(entry) {
            let _ = appended.file.sync_data();
        }
        self.retract(&entry.id);
        let is_due = self.tidied.is_none_or(|at| !at.elapsed().is_ok_and(|since| since < TIDY_EVERY));
        if let Some(folder) = self.folder.as_ref().filter(|_| is_due || appended.started_segment) {
            self.tidied = Some(SystemTime::now());
            let _ = tidy(folder, settings);
        }
    }
}

/// Commands can come by the hundred in a second, and a process cannot exit while it waits for the disk.
fn is_worth_syncing(entry: &Entry) -> bool {
    entry.kind == EntryKind::Turn
}

pub(super) fn append(folder: &LogFolder, entry: &Entry, settings: &config::Log) -> io::Result<Appended> {
    let mut line = serde_json::to_vec(entry)?;
    line.push(b'\n');
    let _lock = folder.lock_for_append()?;
    let segments = folder.segments()?;
    let has_room = |size: u64| size == 0 || size + line.len() as u64 <= segment_limit(settings);
    let (mut file, started_segment) = match segments.last() {
        Some(newest) if newest.number > 0 && has_room(newest.size()) => (open_for_append(&newest.path)?, false),
        newest => (folder.start_segment(newest)?, true),
    };
    if ends_in_torn_line(&file)? {
        line.insert(0, b'\n');
    }
    file.write_all(&line)?;
    Ok(Appended { file, started_segment })
}

fn ends_in_torn_line(file: &File) -> io::Result<bool> {
    let Some(last) = file.metadata()?.len().checked_sub(1) else { return Ok(false) };
    let mut byte = [0];
    file.read_exact_at(&mut byte, last)?;
    Ok(byte != *b"\n")
}
