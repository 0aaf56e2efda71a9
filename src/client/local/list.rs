//! Listing this machine's terminals, with what only their own machine can say of them.

use crate::{
    client::{
        call::{Alias, AliasSource, Answer, Detail, Folders, ListQuery},
        restore,
    },
    git,
    protocol::{clock::ms, state::Terminal, text::file_name},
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
    let closed_names = if query.detail == Detail::Aliases { closed_names() } else { None };
    for Registration { terminal, json, .. } in entries {
        let branch = branches.get(&terminal.cwd).cloned();
        let aliases = closed_names.as_ref().map(|closed| aliases(&terminal, branch.as_deref(), closed));
        let inside = is_inside(Path::new(&terminal.cwd));
        tell(Answer::Listed { json, inside, branch, aliases: aliases.unwrap_or_default() });
    }
    Ok(())
}

/// A test for whether a terminal's directory is in the folders.
fn folder_test(folders: &Folders) -> Result<impl Fn(&Path) -> bool> {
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

/// The names in `nexus ls --closed`. `None` if the disk hangs, and then no alias is known to be safe.
fn closed_names() -> Option<HashSet<String>> {
    let closed = super::log::patiently(restore::closed)?.map(|survey| survey.closed).unwrap_or_default();
    Some(closed.into_iter().filter(|closed| closed.is_from_here()).map(|closed| closed.saved.name).collect())
}

fn aliases(terminal: &Terminal, branch: Option<&str>, closed_names: &HashSet<String>) -> Vec<Alias> {
    if terminal.given_name().is_some() {
        return Vec::new();
    }
    let mut aliases = Vec::new();
    for (source, word) in [(AliasSource::Folder, Some(file_name(&terminal.cwd))), (AliasSource::Branch, branch)] {
        // A number always means the terminal that has it, or had it.
        if let Some(word) = word.filter(|word| !word.bytes().all(|byte| byte.is_ascii_digit())) {
            aliases.push(Alias { word: word.into(), source, was_a_name: closed_names.contains(word) });
        }
    }
    aliases
}
