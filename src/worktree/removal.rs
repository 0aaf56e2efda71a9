//! Removing a worktree that nexus made, unless that would lose work.

use super::{counted, git::Git, record::Worktree};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{ffi::OsStr, fs, path::Path};

/// What became of a worktree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Removal {
    pub path: String,
    pub branch: String,
    pub result: RemovalResult,
    /// Why it was kept; or what was removed with it, or is left of it. It may be empty.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RemovalResult {
    Removed,
    /// It was to be removed, and git could not.
    Failed,
    #[serde(other)]
    Kept,
}

impl Worktree {
    pub fn kept(&self, reason: impl Into<String>) -> Removal {
        self.report(RemovalResult::Kept, reason.into())
    }

    fn report(&self, result: RemovalResult, reason: String) -> Removal {
        Removal { path: self.path.to_string_lossy().into(), branch: self.name().into(), result, reason }
    }

    /// Removes it and its branch. Without `force`, it stays unless git proves that it holds no work.
    pub fn remove(&self, force: bool) -> Removal {
        if let Some(inner) = self.worktree_inside() {
            return self.kept(format!("another worktree is inside it, {inner}"));
        }
        let work = self.work().unwrap_or_else(|error| Some(format!("work that cannot be checked ({error:#})")));
        let lost = match work {
            Some(work) if !force => return self.kept(format!("it has {work}")),
            Some(work) => {
                let head = Git::at(&self.path).text(["rev-parse", "--short", "HEAD"]);
                Some(format!("with {work}{}", head.map(|head| format!("; it was at {head}")).unwrap_or_default()))
            }
            None => None,
        };
        // git's own check would refuse every worktree with a submodule or a copied file. A locked one it still refuses.
        if let Err(error) =
            self.in_repository(&["worktree".as_ref(), "remove".as_ref(), "--force".as_ref(), self.path.as_ref()])
        {
            return self.report(RemovalResult::Failed, format!("{error:#}"));
        }
        if let Some(home) = self.path.parent() {
            let _ = fs::remove_dir(home);
        }
        let remarks: Vec<_> = lost.into_iter().chain(self.delete_branch()).collect();
        self.report(RemovalResult::Removed, remarks.join("; "))
    }

    /// Returns why the branch stays, if it does.
    fn delete_branch(&self) -> Option<String> {
        let full_name = self.full_branch_name();
        self.in_repository(&["show-ref", "--verify", &full_name].map(OsStr::new)).ok()?;
        let error = self.in_repository(&["branch", "-D", "--", self.name()].map(OsStr::new)).err()?;
        Some(format!("its branch stays ({error:#})"))
    }

    fn full_branch_name(&self) -> String {
        format!("refs/heads/{}", self.name())
    }

    /// Runs git where it still can once the worktree has gone.
    fn in_repository(&self, arguments: &[&OsStr]) -> Result<String> {
        Git::at(self.repository()).text([OsStr::new("--git-dir=.")].iter().chain(arguments))
    }

    /// Some agents make worktrees of their own, in a folder that git ignores.
    fn worktree_inside(&self) -> Option<String> {
        let listed = self.in_repository(&["worktree", "list", "--porcelain"].map(OsStr::new)).ok()?;
        let is_inside = |path: &Path| path.starts_with(&self.path) && path != self.path && path.exists();
        listed
            .lines()
            .filter_map(|line| line.strip_prefix("worktree "))
            .find(|path| is_inside(path.as_ref()))
            .map(Into::into)
    }

    /// What would be lost with it, in words that follow "it has".
    fn work(&self) -> Result<Option<String>> {
        let git = Git::at(&self.path);
        let mut found = Vec::new();
        let status = ["status", "--porcelain", "--untracked-files=all", "--ignore-submodules=none", "--", "."];
        let changed = git.text(status.map(String::from).into_iter().chain(self.pathspecs()))?.lines().count();
        if changed > 0 {
            found.push(counted(changed, "uncommitted file"));
        } else if let Some(file) = self.edited_copy() {
            found.push(format!("changes to its copy of {file}"));
        }
        let unmerged = self.unmerged_commits(&git)?;
        if unmerged > 0 {
            found.push(counted(unmerged, "unmerged commit"));
        }
        // A submodule's repository lies in git's folder for the worktree, and goes with it.
        let own_commits = "git rev-list --max-count=1 --all --not --remotes --tags";
        if self.admin.join("modules").exists()
            && !git.text(["submodule", "foreach", "--quiet", "--recursive", own_commits])?.is_empty()
        {
            found.push("commits in a submodule that were not pushed".into());
        }
        Ok(Some(found.join(" and ")).filter(|words| !words.is_empty()))
    }

    /// The commits of its branch, and of what it has checked out, that are neither in its base nor on another branch.
    fn unmerged_commits(&self, git: &Git) -> Result<usize> {
        let mut own = vec![self.full_branch_name()];
        own.extend(git.branch());
        let mut arguments = ["rev-list", "--count", "--ignore-missing", "HEAD"].map(String::from).to_vec();
        arguments.extend([self.full_branch_name(), "--not".into(), self.record.base.clone()]);
        arguments.extend(self.record.base_branch.clone().filter(|base| !own.contains(base)));
        arguments.extend(own.iter().map(|name| format!("--exclude={}", name.trim_start_matches("refs/heads/"))));
        arguments.extend(["--branches".into(), "--".into()]);
        Ok(git.text(arguments)?.parse()?)
    }
}
