//! The terminals that can be restored, on disk. Each proxy writes its own, and `nexus restore` reads them.
//!
//! ```text
//! terminals/ID.json      a terminal, replaced whole at each change
//! terminals/ID.lock      locked for as long as its proxy lives
//! terminals/restoring    locked by the one `nexus restore` that is at work
//! ```

use crate::{
    config,
    log::{self, LogError},
    protocol::saved::{CloseCause, SavedTerminal, VERSION},
    registry, sys,
};
use serde::Deserialize;
use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

const DAY: u64 = 86_400;
pub const KEPT_FOR: Duration = Duration::from_secs(7 * DAY);
/// For a file whose terminal may be open on another machine, and for one that cannot be read.
const DOUBTFUL_KEPT_FOR: Duration = Duration::from_secs(90 * DAY);

pub struct SavedFolder {
    path: PathBuf,
}

pub struct ClosedTerminal {
    pub saved: SavedTerminal,
    pub cause: CloseCause,
    /// For one that could not note its end, this is when it was first missed.
    pub time: SystemTime,
}

#[derive(Default)]
pub struct Survey {
    /// The latest first.
    pub closed: Vec<ClosedTerminal>,
    /// The files that were skipped, and why.
    pub problems: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
enum Unreadable {
    #[error("a later nexus wrote it; upgrade this one to restore it")]
    LaterVersion,
    #[error("it is damaged ({0}); remove it")]
    Damaged(String),
    #[error("{0}")]
    Io(#[from] io::Error),
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl SavedFolder {
    pub fn find() -> Result<Self, LogError> {
        Ok(Self { path: config::state_folder().ok_or(LogError::Nowhere)?.join("terminals") })
    }

    pub fn about(&self, error: io::Error) -> LogError {
        LogError::in_folder(&self.path, error)
    }

    pub fn exists(&self) -> bool {
        fs::symlink_metadata(&self.path).is_ok()
    }

    fn file(&self, id: &str, extension: &str) -> PathBuf {
        self.path.join(format!("{id}.{extension}"))
    }

    /// Shows that this terminal is open, for as long as `lock` is kept. It is taken anew if its file has gone.
    pub fn hold(&self, id: &str, lock: &mut Option<File>) -> io::Result<()> {
        log::make_own_folder(&self.path)?;
        let path = self.file(id, "lock");
        if lock.is_none() || !path.exists() {
            // A file system that has no locks is used without.
            let _ = lock.insert(registry::private_file().open(path)?).lock();
        }
        Ok(())
    }

    /// Whatever happens meanwhile, a power cut included, the old file or the new one is there whole.
    pub fn write(&self, saved: &SavedTerminal) -> io::Result<()> {
        let new = self.file(&saved.id, "new");
        let mut file = registry::private_file().truncate(true).open(&new)?;
        let written = file.write_all(&serde_json::to_vec(saved)?).and_then(|()| file.sync_data());
        written
            .and_then(|()| fs::rename(&new, self.file(&saved.id, "json")))
            .inspect_err(|_| drop(fs::remove_file(&new)))?;
        self.sync();
        Ok(())
    }

    /// Keeps the time of a closed terminal's file, which may be all that tells when it ended.
    pub fn supersede(&self, saved: &SavedTerminal) -> io::Result<()> {
        let path = self.file(&saved.id, "json");
        let time = fs::metadata(&path)?.modified()?;
        self.write(&SavedTerminal { superseded: true, ..saved.clone() })?;
        File::open(path)?.set_modified(time)
    }

    pub fn remove(&self, id: &str) -> io::Result<()> {
        let removed = fs::remove_file(self.file(id, "json"));
        for extension in ["new", "lock"] {
            let _ = fs::remove_file(self.file(id, extension));
        }
        self.sync();
        removed.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }

    fn sync(&self) {
        let _ = File::open(&self.path).and_then(|folder| folder.sync_all());
    }

    /// Keeps other restores out until the file is dropped. `on_wait` is called if one is at work.
    pub fn lock_for_restore(&self, on_wait: impl FnOnce()) -> io::Result<File> {
        registry::check_private(&self.path)?;
        let file = registry::private_file().open(self.path.join("restoring"))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            on_wait();
            file.lock()?;
        }
        Ok(file)
    }

    /// The terminals that have closed. Those that are too old are removed on the way.
    pub fn survey(&self) -> io::Result<Survey> {
        let mut survey = Survey::default();
        if !self.exists() {
            return Ok(survey);
        }
        registry::check_private(&self.path)?;
        for path in log::files_in(&self.path, "json")? {
            let id = path.file_stem().unwrap_or_default().to_string_lossy();
            if self.is_open(&id) {
                continue;
            }
            match self.read_closed(&id, &path) {
                Ok(closed) => survey.closed.extend(closed),
                Err(Unreadable::Io(error)) if error.kind() == io::ErrorKind::NotFound => {}
                Err(Unreadable::Damaged(_)) if is_older(&path, DOUBTFUL_KEPT_FOR) => drop(self.remove(&id)),
                Err(problem) => survey.problems.push(format!("{} is skipped: {problem}", path.display())),
            }
        }
        self.remove_leftovers()?;
        survey.closed.sort_by_key(|closed| std::cmp::Reverse(closed.time));
        Ok(survey)
    }

    /// What is left of a terminal that died during its first write.
    fn remove_leftovers(&self) -> io::Result<()> {
        for path in log::files_in(&self.path, "lock")? {
            let id = path.file_stem().unwrap_or_default().to_string_lossy();
            if !self.file(&id, "json").exists() && is_older(&path, KEPT_FOR) && !self.is_open(&id) {
                let _ = self.remove(&id);
            }
        }
        Ok(())
    }

    /// The lock also tells of a terminal whose runtime folder has been removed.
    fn is_open(&self, id: &str) -> bool {
        let Ok(lock) = File::open(self.file(id, "lock")) else { return registry::find(id).is_some() };
        match lock.try_lock_shared() {
            Ok(()) => false,
            Err(TryLockError::WouldBlock) => true,
            Err(TryLockError::Error(_)) => registry::find(id).is_some(),
        }
    }

    /// `None` if it closed too long ago.
    fn read_closed(&self, id: &str, path: &Path) -> Result<Option<ClosedTerminal>, Unreadable> {
        let saved = parse(&fs::read(path)?, id)?;
        let is_doubtful = saved.end.is_none() && saved.host != sys::hostname();
        // A terminal may have been unchanged for weeks when it dies, so its days count from when it is first missed.
        let lock = self.file(id, "lock");
        if !is_doubtful && lock.exists() {
            let _ = File::open(path)?.set_modified(SystemTime::now()).and_then(|()| fs::remove_file(lock));
        }
        let noted = saved.end.as_ref().and_then(|end| humantime::parse_rfc3339(&end.time).ok());
        let time = noted.map_or_else(|| fs::metadata(path)?.modified(), Ok)?;
        let age = time.elapsed().unwrap_or_default();
        if age > if is_doubtful { DOUBTFUL_KEPT_FOR } else { KEPT_FOR } {
            self.remove(id)?;
        }
        let cause = saved.end.as_ref().map_or(CloseCause::Died, |end| end.cause);
        Ok((age <= KEPT_FOR).then_some(ClosedTerminal { saved, cause, time }))
    }
}

fn parse(bytes: &[u8], id: &str) -> Result<SavedTerminal, Unreadable> {
    let damaged = |error: serde_json::Error| Unreadable::Damaged(error.to_string());
    if serde_json::from_slice::<Versioned>(bytes).map_err(damaged)?.version > VERSION {
        return Err(Unreadable::LaterVersion);
    }
    let saved: SavedTerminal = serde_json::from_slice(bytes).map_err(damaged)?;
    if saved.id != id {
        return Err(Unreadable::Damaged("its name is not the id in it".into()));
    }
    Ok(saved)
}

fn is_older(path: &Path, limit: Duration) -> bool {
    fs::metadata(path).and_then(|found| found.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|age| age > limit))
}
