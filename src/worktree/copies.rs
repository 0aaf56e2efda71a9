//! The files of `worktree.copy`, which git would not bring into a new worktree.

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeSet,
    fs,
    os::unix::fs::symlink,
    path::{Component, Path, PathBuf},
    time::SystemTime,
};

/// Each is named to git on a command line.
const MOST_FILES: usize = 1000;

/// A copied file, as it was when the worktree was handed over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Copy {
    /// From the top of the worktree.
    pub path: String,
    size: u64,
    modified: SystemTime,
}

impl Copy {
    pub fn of(path: &str, worktree: &Path) -> Option<Self> {
        let found = fs::symlink_metadata(worktree.join(path)).ok()?;
        Some(Self { path: path.into(), size: found.len(), modified: found.modified().ok()? })
    }

    pub fn is_untouched(&self, worktree: &Path) -> bool {
        Self::of(&self.path, worktree).as_ref() == Some(self)
    }
}

/// The files that the patterns name in a checkout, from its top. A folder stands for all that is in it.
pub fn find(patterns: &[String], checkout: &Path) -> Result<BTreeSet<String>> {
    let mut pending = Vec::new();
    for pattern in patterns {
        if !Path::new(pattern).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            bail!("worktree.copy: `{pattern}` leaves the repository; write a path from its top, such as `.env`");
        }
        let whole = format!("{}/{pattern}", glob::Pattern::escape(&checkout.to_string_lossy()));
        let matches = glob::glob(&whole).with_context(|| format!("worktree.copy: `{pattern}` is not a valid glob"))?;
        pending.extend(matches.flatten());
    }
    let mut files = BTreeSet::new();
    while let Some(path) = pending.pop() {
        let Ok(relative) = path.strip_prefix(checkout).map(|rest| rest.components().collect::<PathBuf>()) else {
            continue;
        };
        // A pattern such as `.*` also matches these.
        let is_dot = path.as_os_str().as_encoded_bytes().ends_with(b"/.");
        if is_dot || relative.components().any(|part| part == Component::ParentDir || part.as_os_str() == ".git") {
            continue;
        }
        let cannot_read = || format!("worktree.copy: cannot read {}", path.display());
        let kind = fs::symlink_metadata(&path).with_context(cannot_read)?.file_type();
        if kind.is_dir() {
            pending.extend(fs::read_dir(&path).with_context(cannot_read)?.flatten().map(|entry| entry.path()));
        } else if kind.is_file() || kind.is_symlink() {
            let name = relative.to_str().with_context(|| format!("worktree.copy: {} is not UTF-8", path.display()))?;
            files.insert(name.to_string());
        }
        if files.len() > MOST_FILES {
            bail!("worktree.copy names more than {MOST_FILES} files; let worktree.setup copy or build them");
        }
    }
    Ok(files)
}

/// Returns whether it was copied. A file that the worktree has from git stays as it is.
pub fn copy(file: &str, checkout: &Path, worktree: &Path) -> Result<bool> {
    let (from, to) = (checkout.join(file), worktree.join(file));
    // A link that git has checked out may lead out of the worktree.
    let behind_link = to.ancestors().take_while(|path| *path != worktree).any(Path::is_symlink);
    if behind_link || to.exists() {
        return Ok(false);
    }
    let copied = fs::create_dir_all(to.parent().unwrap_or(worktree)).and_then(|()| {
        if from.is_symlink() { symlink(fs::read_link(&from)?, &to) } else { fs::copy(&from, &to).map(drop) }
    });
    copied.with_context(|| format!("worktree.copy: cannot copy {}", from.display()))?;
    Ok(true)
}
