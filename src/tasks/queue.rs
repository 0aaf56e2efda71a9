//! The queue. Each task in it holds a lock on a file whose name is its rank, so a supervisor that dies gives up its place.

use super::{
    record::Record,
    store::{await_release, hold, is_held},
};
use crate::{protocol::clock::ms, registry::make_private};
use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

const WAITING: &str = "waiting-";
const RUNNING: &str = "running-";
/// Only the first in line looks for a free place, ever more rarely. The others sleep on the lock of the one ahead.
const FIRST_LOOK: Duration = ms(2);
const LAST_LOOK: Duration = ms(200);

pub struct QueuePlace {
    folder: PathBuf,
    name: String,
    _lock: File,
}

impl QueuePlace {
    pub fn join(root: &Path, record: &Record) -> io::Result<Self> {
        let folder = root.join("queue");
        make_private(&folder)?;
        Self::take(folder, format!("{WAITING}{}-{}-{}", record.priority as u8, record.created, record.id))
    }

    /// The file gets its name only once it is locked: one that is not locked is anyone's to remove.
    fn take(folder: PathBuf, name: String) -> io::Result<Self> {
        let new = folder.join(format!("new-{name}"));
        let lock = hold(&new)?;
        fs::rename(new, folder.join(&name))?;
        Ok(Self { folder, name, _lock: lock })
    }

    fn names(&self, prefix: &str) -> io::Result<Vec<String>> {
        let all = fs::read_dir(&self.folder)?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        Ok(all.filter(|name| name.starts_with(prefix)).collect())
    }

    /// Waits for a place among the running. Keep this one until the task has started, so that the next starts later.
    pub fn await_turn(&self, id: &str, max_running: impl Fn() -> usize) -> io::Result<Self> {
        let mut pause = FIRST_LOOK;
        loop {
            if let Some(ahead) = self.names(WAITING)?.into_iter().filter(|name| *name < self.name).max() {
                await_release(&self.folder.join(&ahead));
                remove(&self.folder.join(ahead))?;
            } else if let Some(place) = self.try_to_run(id, max_running())? {
                return Ok(place);
            } else {
                thread::sleep(pause);
                pause = LAST_LOOK.min(pause * 2);
            }
        }
    }

    /// Two can think that they are first, when an urgent one has just come. So they count one at a time.
    fn try_to_run(&self, id: &str, max_running: usize) -> io::Result<Option<Self>> {
        let _counting = hold(&self.folder.join("counting"))?;
        let mut running = 0;
        for name in self.names(RUNNING)? {
            let path = self.folder.join(name);
            if is_held(&path) {
                running += 1;
            } else {
                remove(&path)?;
            }
        }
        if running >= max_running {
            return Ok(None);
        }
        Self::take(self.folder.clone(), format!("{RUNNING}{id}")).map(Some)
    }
}

impl Drop for QueuePlace {
    fn drop(&mut self) {
        let _ = remove(&self.folder.join(&self.name));
    }
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
