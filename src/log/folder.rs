//! The log's folder, its segments and its locks.

use crate::{
    config,
    protocol::clock::ms,
    registry::{self, NotPrivate},
    sys,
};
use std::{
    fs::{self, File, TryLockError},
    io,
    os::unix::fs::{FileExt, MetadataExt},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

pub const STATE_VARIABLE: &str = "NEXUS_STATE_DIR";
/// A holder of the lock needs far less. One that has it for longer is stopped, and must not stop the others.
const APPEND_PATIENCE: Duration = ms(2000);
const LOCK_PAUSE: Duration = ms(2);
/// A segment is at most this large, so that taking an entry out of one is quick.
const MAX_SEGMENT: u64 = 4 << 20;
/// The log's size is divided among at least this many, since the oldest goes as a whole.
const LEAST_SEGMENTS: u64 = 8;

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error("there is no home folder; set {STATE_VARIABLE}")]
    Nowhere,
    #[error("{} {}", folder.display(), flaw.advice(STATE_VARIABLE))]
    NotPrivate { folder: PathBuf, flaw: NotPrivate },
    #[error("{}: {error}; mend that, or set {STATE_VARIABLE} to another folder", folder.display())]
    Unusable { folder: PathBuf, error: io::Error },
}

impl LogError {
    pub fn in_folder(folder: &Path, error: io::Error) -> Self {
        let folder = folder.to_owned();
        match NotPrivate::in_error(&error) {
            Some(flaw) => Self::NotPrivate { folder, flaw },
            None => Self::Unusable { folder, error },
        }
    }
}

#[derive(Clone)]
pub struct LogFolder {
    pub path: PathBuf,
}

/// A file of entries. Sorting puts the oldest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Segment {
    /// 0 for a file that someone else has named. Nothing is appended to that.
    pub number: u64,
    pub path: PathBuf,
}

/// It is given back when this is dropped, even if a child that is just starting shares the descriptor.
pub struct HeldLock(File);

impl Drop for HeldLock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

impl LogFolder {
    pub fn find() -> Result<Self, LogError> {
        Ok(Self::in_state_folder(&config::state_folder().ok_or(LogError::Nowhere)?))
    }

    pub fn in_state_folder(state: &Path) -> Self {
        Self { path: state.join("log") }
    }

    pub fn about(&self, error: io::Error) -> LogError {
        LogError::in_folder(&self.path, error)
    }

    pub fn make(&self) -> io::Result<()> {
        make_own_folder(&self.path)
    }

    pub fn exists(&self) -> bool {
        fs::symlink_metadata(&self.path).is_ok()
    }

    /// Does what a writer would, with a file that is removed again.
    pub fn check_writable(&self) -> io::Result<()> {
        self.make()?;
        drop(self.lock_for_append()?);
        let trial = self.path.join(format!("trial-{}", std::process::id()));
        let written = registry::private_file().open(&trial).and_then(|file| file.write_all_at(b"\n", 0));
        let _ = fs::remove_file(&trial);
        written
    }

    /// The oldest first.
    pub fn segments(&self) -> io::Result<Vec<Segment>> {
        let mut segments = Vec::new();
        for path in files_in(&self.path, "jsonl")? {
            let number = path.file_stem().and_then(|stem| stem.to_str()?.parse::<u32>().ok());
            segments.push(Segment { number: number.unwrap_or(0).into(), path });
        }
        segments.sort();
        Ok(segments)
    }

    pub fn size(&self) -> io::Result<u64> {
        Ok(self.segments()?.iter().map(Segment::size).sum())
    }

    /// Opens the segment that follows `newest`. The caller has the lock for appending.
    pub fn start_segment(&self, newest: Option<&Segment>) -> io::Result<File> {
        let number = newest.map_or(0, |newest| newest.number) + 1;
        open_for_append(&self.path.join(format!("{number:08}.jsonl")))
    }

    /// `None` if it cannot be had. An append is whole without it, except on a network file system.
    pub fn lock_for_append(&self) -> io::Result<Option<HeldLock>> {
        self.lock("append.lock", APPEND_PATIENCE)
    }

    /// `None` if someone else still has it after `patience`.
    pub fn lock_for_rewrite(&self, patience: Duration) -> io::Result<Option<HeldLock>> {
        self.lock("rewrite.lock", patience)
    }

    fn lock(&self, name: &str, patience: Duration) -> io::Result<Option<HeldLock>> {
        let file = registry::private_file().open(self.path.join(name))?;
        let deadline = Instant::now() + patience;
        // A file system that has no locks is used without.
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            if Instant::now() >= deadline {
                return Ok(None);
            }
            thread::sleep(LOCK_PAUSE);
        }
        Ok(Some(HeldLock(file)))
    }
}

impl Segment {
    pub fn size(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |found| found.len())
    }

    /// `None` if it has been removed since it was listed.
    pub fn open(&self) -> io::Result<Option<File>> {
        match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some),
        }
    }
}

/// Makes a folder in the state folder if it is missing, and checks that it is ours alone.
pub fn make_own_folder(folder: &Path) -> io::Result<()> {
    // Under `sudo -E` the variable may name the user's folder, and what root made there would lock them out.
    if sys::uid() == 0
        && let Some(nearest) = folder.ancestors().find_map(|path| fs::metadata(path).ok())
        && nearest.uid() != 0
    {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, NotPrivate::OtherOwner));
    }
    registry::make_private(folder)
}

pub fn segment_limit(settings: &config::Log) -> u64 {
    MAX_SEGMENT.min(settings.max_size / LEAST_SEGMENTS)
}

pub fn open_for_append(path: &Path) -> io::Result<File> {
    registry::private_file().read(true).append(true).open(path)
}

/// The regular files with this extension; none if there is no such folder.
pub fn files_in(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let listing = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing?,
    };
    let files = listing.flatten().filter(|found| found.file_type().is_ok_and(|kind| kind.is_file()));
    Ok(files.map(|found| found.path()).filter(|path| path.extension().is_some_and(|own| own == extension)).collect())
}
