//! The `[worktree]` table.

use super::home;
use serde::Deserialize;
use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Worktrees {
    folder: Option<PathBuf>,
    copy: Vec<String>,
    setup: Option<String>,
    /// By the folder of a repository's main checkout.
    repos: BTreeMap<PathBuf, ForRepository>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct ForRepository {
    copy: Option<Vec<String>>,
    setup: Option<String>,
}

/// What a new worktree of one repository gets.
#[derive(Debug, PartialEq)]
pub struct Furnishing<'a> {
    pub copy: &'a [String],
    pub setup: Option<&'a str>,
}

impl Worktrees {
    /// The folder that holds those of all repositories. A relative one starts at the main checkout.
    pub fn folder(&self, checkout: &Path) -> Option<PathBuf> {
        if let Some(folder) = &self.folder {
            return Some(checkout.join(without_tilde(folder)));
        }
        // Also on macOS, where the native folder has a space that many builds cannot bear.
        let named = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        Some(named.or_else(|| Some(home()?.join(".local/share")))?.join("nexus/worktrees"))
    }

    /// `checkout` has its links resolved.
    pub fn furnishing(&self, checkout: &Path) -> Furnishing<'_> {
        let is_it = |folder: &Path| without_tilde(folder).canonicalize().is_ok_and(|folder| folder == checkout);
        let own = self.repos.iter().find(|(folder, _)| is_it(folder)).map(|(_, own)| own);
        Furnishing {
            copy: own.and_then(|own| own.copy.as_deref()).unwrap_or(&self.copy),
            setup: own.and_then(|own| own.setup.as_deref()).or(self.setup.as_deref()).filter(|line| !line.is_empty()),
        }
    }
}

fn without_tilde(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), home()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
