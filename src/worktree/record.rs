//! What marks a worktree as one that nexus made: a file in git's own folder for it, which goes when the worktree does.

use super::copies::Copy;
use crate::{config::read_text, git};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::{
    fs,
    path::{Path, PathBuf},
};

const FILE: &str = "nexus.json";
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    /// The terminal that it was made for, and its branch.
    pub name: String,
    /// The commit that it started at.
    pub base: String,
    /// The full name of the branch that was at that commit, if one was named or checked out.
    pub base_branch: Option<String>,
    #[serde(default)]
    pub copies: Vec<Copy>,
}

/// A worktree that nexus made.
#[derive(Clone, Debug)]
pub struct Worktree {
    pub path: PathBuf,
    /// git's folder for it, inside the repository's.
    pub(super) admin: PathBuf,
    pub(super) record: Record,
}

impl Worktree {
    /// The one that `folder` is in, also from within a submodule.
    pub fn around(folder: &Path) -> Option<Self> {
        let folder = folder.canonicalize().ok()?;
        let at = |top: &Path| Self::of(&git::own_folder(top)?).filter(|worktree| worktree.path == top);
        folder.ancestors().filter(|top| top.join(".git").is_file()).find_map(at)
    }

    /// All of the repository that `folder` is in, by name.
    pub fn all_beside(folder: &Path) -> Vec<Self> {
        let admins = git::shared_folder(folder).and_then(|shared| fs::read_dir(shared.join("worktrees")).ok());
        let mut all: Vec<_> = admins.into_iter().flatten().flatten().filter_map(|one| Self::of(&one.path())).collect();
        all.sort_by(|one, other| one.name().cmp(other.name()));
        all
    }

    /// The place is the one that git has on record. So a copy of a worktree, which links to the same folder, is not it.
    fn of(admin: &Path) -> Option<Self> {
        let record: Record = serde_json::from_str(&read_text(&admin.join(FILE)).ok()?).ok()?;
        let link = admin.join(read_text(&admin.join("gitdir")).ok()?.trim_end_matches('\n'));
        let path = link.parent()?.canonicalize().ok()?;
        Some(Self { path, admin: admin.canonicalize().ok()?, record }).filter(|one| one.record.version == VERSION)
    }

    pub fn name(&self) -> &str {
        &self.record.name
    }

    /// The folder that all worktrees of its repository share.
    pub(super) fn repository(&self) -> &Path {
        self.admin.ancestors().nth(2).unwrap_or(&self.admin)
    }

    pub(super) fn save(&self) -> Result<()> {
        let file = self.admin.join(FILE);
        fs::write(&file, serde_json::to_vec(&self.record)?).with_context(|| format!("cannot write {}", file.display()))
    }

    /// For git: all of the checkout but the files that were copied into it and have not changed. Those are no work.
    pub(super) fn pathspecs(&self) -> Vec<String> {
        let untouched = self.record.copies.iter().filter(|copy| copy.is_untouched(&self.path));
        untouched.map(|copy| format!(":(exclude,literal){}", copy.path)).collect()
    }

    /// Whether a copied file was changed. git does not say so of one that it ignores.
    pub(super) fn edited_copy(&self) -> Option<&str> {
        let is_edited = |copy: &&Copy| self.path.join(&copy.path).exists() && !copy.is_untouched(&self.path);
        self.record.copies.iter().find(is_edited).map(|copy| copy.path.as_str())
    }
}
