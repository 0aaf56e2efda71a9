//! The tasks' folders. A task is alive for as long as its supervisor holds the lock in its folder.

use super::{
    order::Order,
    record::{Record, TaskStatus, VERSION},
};
use crate::{
    config,
    protocol::state::is_task_id,
    registry::{self, NotPrivate, private_file},
    sys,
};
use anyhow::{Context, Result, anyhow, bail};
use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io::{self, BufRead, BufReader, Write},
    os::unix::{
        fs::DirBuilderExt,
        net::{UnixListener, UnixStream},
    },
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

const RECORD: &str = "record.json";
const SPARE: &str = "record.spare";
const LOCK: &str = "lock";
const CONTROL: &str = "control";
/// How long a task stays listed after its end.
const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);
/// How long a supervisor has to answer an order.
const PATIENCE: Duration = Duration::from_secs(10);
/// How much a record can grow by: times, a reason and an exit code.
const GROWTH: usize = 2048;

pub fn root() -> Result<PathBuf> {
    let root = config::state_folder().context("there is no home folder; set NEXUS_STATE_DIR")?.join("tasks");
    let problem = match registry::check_private(&root) {
        Ok(()) => return Ok(root),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(root),
        Err(error) => match NotPrivate::in_error(&error) {
            Some(flaw) => flaw.advice("NEXUS_STATE_DIR"),
            None => error.to_string(),
        },
    };
    bail!("cannot use {}: {problem}", root.display())
}

/// Makes the file if need be, and waits for its lock. That is held until the file is dropped.
pub(super) fn hold(path: &Path) -> io::Result<File> {
    let file = private_file().open(path)?;
    file.lock()?;
    Ok(file)
}

/// Whether a process holds this file's lock. Only its owner takes it exclusively.
pub fn is_held(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Waits until no process holds this file's lock, or the file is gone.
pub fn await_release(path: &Path) {
    loop {
        match File::open(path).and_then(|file| file.lock_shared()) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => return,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Task {
    pub folder: PathBuf,
    pub record: Record,
}

impl Task {
    fn load(folder: PathBuf) -> Option<Self> {
        let read = || serde_json::from_slice::<Record>(&fs::read(folder.join(RECORD)).ok()?).ok();
        let mut record = read()?;
        if !record.has_ended() && record.version <= VERSION && !is_held(&folder.join(LOCK)) {
            // It may have ended in good order since the first reading.
            record = read()?;
            if !record.has_ended() {
                let reason = "its supervisor died, as by a kill or a restart".into();
                record.end(TaskStatus::Failed, Some(reason), SystemTime::now());
                let _ = registry::replace_private(&folder.join(RECORD), &serde_json::to_vec(&record).ok()?);
            }
        }
        Some(Self { folder, record })
    }

    pub fn reload(&self) -> Result<Self> {
        Self::load(self.folder.clone()).with_context(|| format!("the record of {} has been removed", self.record.id))
    }

    pub fn await_end(&self) {
        await_release(&self.folder.join(LOCK));
    }

    /// Returns the record as the order left it.
    pub fn order(&self, order: &Order) -> Result<Record> {
        let answer = self.ask(order);
        let Record { id, pid, .. } = &self.record;
        let now = self.reload()?.record;
        match answer {
            Ok(Ok(record)) => Ok(record),
            _ if now.has_ended() => bail!("{id} has finished already ({})", now.outcome()),
            Ok(Err(problem)) => bail!("{id} {problem}"),
            Err(_) => bail!(
                "the supervisor of {id} does not answer; if it is on this machine and stopped, run kill -CONT {pid}"
            ),
        }
    }

    /// The inner error is the supervisor's refusal.
    fn ask(&self, order: &Order) -> Result<Result<Record, String>> {
        let mut stream = sys::with_short_path(&self.folder, CONTROL, |path| UnixStream::connect(path))?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.write_all((serde_json::to_string(order)? + "\n").as_bytes())?;
        let mut line = String::new();
        BufReader::new(stream).read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

fn folders() -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(root()?).into_iter().flatten().flatten();
    Ok(entries.filter(|entry| entry.file_name().to_str().is_some_and(is_task_id)).map(|entry| entry.path()).collect())
}

/// Every task, the oldest first. Those that have expired are removed on the way.
pub fn list() -> Result<Vec<Task>> {
    let now = SystemTime::now();
    let mut tasks = Vec::new();
    for folder in folders()? {
        let is_old = || fs::metadata(&folder).and_then(|found| found.modified()).is_ok_and(|at| at + KEPT_FOR < now);
        match Task::load(folder.clone()) {
            Some(task) => tasks.push(task),
            None if !folder.join(RECORD).exists() && is_old() => drop(fs::remove_dir_all(&folder)),
            None => {}
        }
    }
    tasks.sort_by(|a, b| a.record.created.cmp(&b.record.created));
    remove_ended(&mut tasks, KEPT_FOR);
    Ok(tasks)
}

/// Removes and returns those that ended at least this long ago, and that no other task still waits for.
pub fn remove_ended(tasks: &mut Vec<Task>, age: Duration) -> Vec<Task> {
    let waiting = tasks.iter().filter(|task| task.record.status == TaskStatus::Pending);
    let needed: Vec<_> = waiting.flat_map(|task| task.record.after.clone()).collect();
    let now = SystemTime::now();
    let remove = |task: &mut Task| {
        let is_due = task.record.has_ended() && task.record.ended_ago(now).unwrap_or_default() >= age;
        if !is_due || needed.contains(&task.record.id) {
            return false;
        }
        fs::remove_dir_all(&task.folder).is_ok() || !task.folder.exists()
    };
    tasks.extract_if(.., remove).collect()
}

/// The task with this id; or with this name, and then the one that has not finished, or else the newest.
pub fn find(word: &str) -> Result<Option<Task>> {
    if is_task_id(word) {
        let task = Task::load(root()?.join(word));
        return Ok(task.filter(|task| task.record.ended_ago(SystemTime::now()).is_none_or(|age| age < KEPT_FOR)));
    }
    let mut named: Vec<_> = list()?.into_iter().filter(|task| task.record.name.as_deref() == Some(word)).collect();
    named.sort_by_key(|task| !task.record.has_ended());
    let unfinished: Vec<_> =
        named.iter().filter(|task| !task.record.has_ended()).map(|task| &*task.record.id).collect();
    if unfinished.len() > 1 {
        bail!(
            "`{word}` is ambiguous: {} tasks have that name; use one of the ids {}",
            unfinished.len(),
            unfinished.join(", ")
        );
    }
    Ok(named.pop())
}

pub fn get(word: &str) -> Result<Task> {
    find(word)?
        .ok_or_else(|| anyhow!("there is no task `{word}`; `nexus tasks` lists them, until 24 hours after they end"))
}

/// A task's folder, as its supervisor holds it.
pub struct LockedFolder {
    pub path: PathBuf,
    _lock: File,
}

impl LockedFolder {
    pub fn create(root: &Path, id: &str) -> io::Result<Self> {
        registry::make_private(root)?;
        let path = root.join(id);
        DirBuilder::new().mode(0o700).create(&path)?;
        let lock = hold(&path.join(LOCK)).inspect_err(|_| drop(fs::remove_dir_all(&path)))?;
        Ok(Self { path, _lock: lock })
    }

    pub fn listen(&self) -> io::Result<UnixListener> {
        sys::with_short_path(&self.path, CONTROL, |path| UnixListener::bind(path))
    }

    /// The record is written over a spare file, so that its end can be told on a disk that has filled up meanwhile.
    pub fn save(&self, record: &Record) -> io::Result<()> {
        let spare = self.path.join(SPARE);
        let mut json = serde_json::to_vec(record)?;
        json.push(b'\n');
        let mut file = private_file().open(&spare)?;
        file.write_all(&json)?;
        file.set_len(json.len() as u64)?;
        if record.has_ended() {
            file.sync_data()?;
        }
        sys::replace_file(&spare, &self.path.join(RECORD))?;
        if record.has_ended() {
            return fs::remove_file(self.path.join(CONTROL));
        }
        private_file().open(&spare)?.write_all(&vec![b' '; json.len() + GROWTH])
    }
}
