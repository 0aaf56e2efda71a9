//! Listing this machine's terminals, with what only their own machine can say of them.

use crate::{
    client::{
        call::{Alias, AliasSource, Answer, Detail, Folders, ListQuery},
        restore, tasks,
    },
    git,
    protocol::{
        clock::ms,
        state::{Kind, Terminal},
        text::file_name,
    },
    registry::{self, Registration},
};
use anyhow::{Context, Result};
use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

/// A folder that has not told its branch after this long is on a disk that hangs, and is listed without one.
const BRANCH_PATIENCE: Duration = ms(1000);

pub fn list(query: &ListQuery, tell: &mut dyn FnMut(Answer)) -> Result<()> {
    let is_inside = folder_test(&query.folders)?;
    let entries = registry::list()?;
    let branches = if query.detail == Detail::Plain { HashMap::new() } else { branches_by_folder(&entries) };
    let stored = if query.detail == Detail::Aliases { stored_names() } else { None };
    for Registration { terminal, json, .. } in entries {
        let branch = branches.get(&terminal.cwd).cloned();
        let aliases = stored.as_ref().map(|stored| aliases(&terminal, branch.as_deref(), stored));
        let inside = is_inside(Path::new(&terminal.cwd));
        tell(Answer::Listed { json, inside, branch, aliases: aliases.unwrap_or_default() });
    }
    Ok(())
}

/// A test for whether a terminal's directory is in the folders.
pub fn folder_test(folders: &Folders) -> Result<impl Fn(&Path) -> bool> {
    let under = folders.cwd.as_deref().map(real_folder).transpose()?;
    let repository = folders.repo.as_deref().map(repository_of).transpose()?;
    Ok(move |cwd: &Path| {
        let is_under = |under: &PathBuf| cwd.canonicalize().is_ok_and(|cwd| cwd.starts_with(under));
        let is_in = |wanted: &PathBuf| repository_of(cwd).is_ok_and(|found| found == *wanted);
        under.as_ref().is_none_or(is_under) && repository.as_ref().is_none_or(is_in)
    })
}

fn real_folder(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot find the folder {}", path.display()))
}

fn repository_of(path: &Path) -> Result<PathBuf> {
    git::shared_folder(&real_folder(path)?)
        .with_context(|| format!("{} is not in a git repository; use --cwd for a plain folder", path.display()))
}

/// Each folder is read by a thread of its own, so that one that hangs costs no other its branch.
fn branches_by_folder(entries: &[Registration]) -> HashMap<String, String> {
    let (sender, found) = mpsc::channel();
    let folders: HashSet<_> = entries.iter().map(|entry| entry.terminal.cwd.clone()).collect();
    for folder in folders {
        let sender = sender.clone();
        thread::spawn(move || {
            if let Some(branch) = git::branch(Path::new(&folder)) {
                let _ = sender.send((folder, branch));
            }
        });
    }
    drop(sender);
    let deadline = Instant::now() + BRANCH_PATIENCE;
    let mut branches = HashMap::new();
    while let Ok((folder, branch)) = found.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        branches.insert(folder, branch);
    }
    branches
}

/// Names that no open terminal need have, and that a word may yet be meant for.
struct StoredNames {
    /// Those in `nexus ls --closed`.
    closed: HashSet<String>,
    /// A task has a terminal only while it runs.
    tasks: HashSet<String>,
}

/// `None` if the disk hangs, and then no alias is known to be safe.
fn stored_names() -> Option<StoredNames> {
    super::log::patiently(|| {
        let closed = restore::closed().map(|survey| survey.closed).unwrap_or_default();
        let closed = closed.into_iter().filter(|closed| closed.is_from_here()).map(|closed| closed.saved.name);
        let tasks = tasks::list().unwrap_or_default().into_iter().filter_map(|task| task.record().name.clone());
        StoredNames { closed: closed.collect(), tasks: tasks.collect() }
    })
}

fn aliases(terminal: &Terminal, branch: Option<&str>, stored: &StoredNames) -> Vec<Alias> {
    // What is typed into ssh or tmux does not arrive in the folder where that was started.
    if terminal.given_name().is_some() || terminal.status.kind == Kind::Remote {
        return Vec::new();
    }
    // A number always means the terminal that has it, or had it.
    let is_free = |word: &&str| !word.bytes().all(|byte| byte.is_ascii_digit()) && !stored.tasks.contains(*word);
    let mut aliases = Vec::new();
    for (source, word) in [(AliasSource::Folder, Some(file_name(&terminal.cwd))), (AliasSource::Branch, branch)] {
        if let Some(word) = word.filter(is_free) {
            aliases.push(Alias { word: word.into(), source, was_a_name: stored.closed.contains(word) });
        }
    }
    aliases
}
