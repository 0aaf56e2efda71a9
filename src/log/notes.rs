//! Entries that are under way. Each is a file that its proxy keeps locked, so one that is not locked was cut off.

use super::{
    folder::{LogFolder, files_in},
    line::Line,
};
use crate::{
    protocol::log::{Entry, EntryOutcome},
    registry,
};
use std::{
    fs::{self, File, TryLockError},
    io::{self, Read, Write},
    os::unix::fs::MetadataExt,
    path::PathBuf,
    time::SystemTime,
};

const CUT_OFF: &str = "its end was not recorded: the terminal's proxy was killed, or the power or the disk failed";
/// A note that is replaced while it is read is read again, this many times at most.
const ATTEMPTS: usize = 3;

fn folder_of_notes(folder: &LogFolder) -> PathBuf {
    folder.path.join("open")
}

/// A note of ours. Dropping it leaves the file, as cut off.
pub struct OwnNote {
    file: File,
    path: PathBuf,
}

impl OwnNote {
    /// Takes the place of any earlier note of this entry.
    pub fn write(folder: &LogFolder, entry: &Entry) -> io::Result<Self> {
        let notes = folder_of_notes(folder);
        registry::make_private(&notes)?;
        // A send's id is its sender's choice.
        let name = entry.id.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let (new, path) = (notes.join(format!("{name}.new")), notes.join(format!("{name}.json")));
        let mut file = registry::private_file().truncate(true).open(&new)?;
        let _ = file.try_lock();
        let written = file.write_all(&serde_json::to_vec(entry)?).and_then(|()| fs::rename(&new, &path));
        written.inspect_err(|_| drop(fs::remove_file(&new)))?;
        Ok(Self { file, path })
    }

    /// Makes it outlive a power cut.
    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_data()?;
        self.path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
    }

    pub fn remove(self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Anyone's note.
pub struct Note {
    pub path: PathBuf,
    pub written: SystemTime,
    /// Its entry is running or cut off.
    pub line: Line,
}

impl Note {
    pub fn all(folder: &LogFolder) -> io::Result<Vec<Self>> {
        let read = |path: PathBuf| (0..ATTEMPTS).find_map(|_| Self::read(path.clone()));
        Ok(files_in(&folder_of_notes(folder), "json")?.into_iter().filter_map(read).collect())
    }

    fn read(path: PathBuf) -> Option<Self> {
        let mut file = File::open(&path).ok()?;
        let is_running = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock | TryLockError::Error(_)));
        // Its proxy also lets go of a note that it has replaced or removed.
        let found = fs::metadata(&path).ok().filter(|now| file.metadata().is_ok_and(|own| own.ino() == now.ino()))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let mut line = Line::parse(&bytes);
        match &mut line {
            Line::Entry(entry) if is_running => {
                let so_far = entry.began().and_then(|began| began.elapsed().ok()).unwrap_or_default();
                entry.seconds = so_far.as_millis() as f64 / 1000.0;
            }
            Line::Entry(entry) => {
                entry.outcome = EntryOutcome::CutOff;
                entry.reason = Some(CUT_OFF.into());
            }
            _ => {}
        }
        Some(Self { path, written: found.modified().ok()?, line })
    }
}

/// The files of notes that were being written. Some are left by a proxy that died at that moment.
pub fn unfinished_notes(folder: &LogFolder) -> io::Result<Vec<PathBuf>> {
    files_in(&folder_of_notes(folder), "new")
}
