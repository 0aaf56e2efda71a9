//! The work in a checkout against its base, committed or not.

use super::{
    counted,
    git::{self, Git},
    record::Worktree,
};
use crate::registry::make_private;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::{
    env,
    fs::{self, File},
    io::{self, Read},
    ops::ControlFlow,
    path::{Path, PathBuf},
    process::Stdio,
    thread,
};
use uuid::Uuid;

/// The branches that other work is compared with, if the checkout is not a worktree that nexus made.
const TRUNKS: [&str; 3] = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    /// `None` for a detached commit.
    pub branch: Option<String>,
    pub files: usize,
    /// Lines. A binary file has none.
    pub added: u64,
    pub removed: u64,
    /// The commit that it was compared with.
    pub base: String,
    /// The top of the checkout.
    pub path: String,
}

impl Changes {
    /// Such as `2 files, +10 -3`.
    pub fn summary(&self) -> String {
        match self.files {
            0 => "no changes".into(),
            files => format!("{}, +{} -{}", counted(files, "file"), self.added, self.removed),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DiffStyle {
    /// A line for each file, this many columns wide, in place of the patch.
    pub stat: Option<usize>,
    pub colour: bool,
}

/// A checkout as it is now, and what it is compared with.
pub struct Comparison {
    git: Git,
    base: String,
    pathspecs: Vec<String>,
    _index: ScratchFolder,
}

impl Comparison {
    /// With a `base`, the work is what has happened since the checkout's history left that.
    pub fn of(folder: &Path, base: Option<&str>) -> Result<Self> {
        let worktree = Worktree::around(folder);
        let git = Git::around(worktree.as_ref().map_or(folder, |worktree| &worktree.path))?.without_own_commands()?;
        let base = match base {
            Some(word) => {
                let commit = git.commit(word).with_context(|| format!("`{word}` is no commit there"))?;
                fork_point(&git, &[commit]).with_context(|| format!("its history never meets that of `{word}`"))?
            }
            None => usual_base(&git, worktree.as_ref())?,
        };
        // New files show in a diff only if an index lists them, so a copy of the index gets them.
        let scratch = ScratchFolder::new().context("cannot make a temporary folder; check $TMPDIR")?;
        let index = scratch.0.join("index");
        copy_index(&git.path(["rev-parse", "--git-path", "index"])?, &index).context("cannot copy git's index")?;
        let git = git.with_index(index);
        list_new_files(&git)?;
        let pathspecs = worktree.map(|worktree| worktree.pathspecs()).unwrap_or_default();
        Ok(Self { git, base, pathspecs, _index: scratch })
    }

    pub fn changes(&self) -> Result<Changes> {
        let mut changes = Changes {
            branch: self.git.branch().map(|name| name.trim_start_matches("refs/heads/").into()),
            base: self.base.clone(),
            path: self.git.folder().to_string_lossy().into(),
            ..Changes::default()
        };
        for line in self.git.text(self.diff_arguments(&["--numstat", "--color=never"]))?.lines() {
            let mut counts = line.split('\t').map(|count| count.parse().unwrap_or(0));
            changes.files += 1;
            changes.added += counts.next().unwrap_or(0);
            changes.removed += counts.next().unwrap_or(0);
        }
        Ok(changes)
    }

    /// Passes on git's output piece by piece, until `take` has had enough.
    pub fn diff(&self, style: DiffStyle, mut take: impl FnMut(&[u8]) -> ControlFlow<()>) -> Result<()> {
        let form = style.stat.map_or("--patch".into(), |columns| format!("--stat={columns}"));
        let colour = if style.colour { "--color=always" } else { "--color=never" };
        let mut command = self.git.command(self.diff_arguments(&[&form, colour]));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(git::cannot_run)?;
        let mut patch = child.stdout.take().context("git has no output")?;
        // git may warn of each file, and would stop once that pipe is full.
        let ended = thread::spawn(|| child.wait_with_output());
        let mut buffer = vec![0; 64 << 10];
        loop {
            match patch.read(&mut buffer)? {
                0 => break,
                count if take(&buffer[..count]).is_break() => return Ok(()),
                _ => {}
            }
        }
        git::check(&ended.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
    }

    fn diff_arguments<'a>(&'a self, options: &[&'a str]) -> Vec<&'a str> {
        // To look inside a submodule, git would run with the settings of that.
        let mut arguments =
            vec!["diff", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short"];
        arguments.extend(options);
        arguments.extend([&self.base, "--", "."]);
        arguments.extend(self.pathspecs.iter().map(String::as_str));
        arguments
    }
}

/// The latest commit that the checkout shares with any of these. So what it has merged in is not taken for its work.
fn fork_point(git: &Git, commits: &[String]) -> Option<String> {
    git.text(["merge-base", "--", "HEAD"].into_iter().chain(commits.iter().map(String::as_str))).ok()
}

fn usual_base(git: &Git, worktree: Option<&Worktree>) -> Result<String> {
    let bases: Vec<_> = match worktree {
        Some(Worktree { record, .. }) => {
            record.base_branch.iter().chain([&record.base]).filter_map(|name| git.commit(name)).collect()
        }
        None => {
            let listed = git.text(["for-each-ref", "--format=%(objectname)"].into_iter().chain(TRUNKS))?;
            listed.lines().map(Into::into).collect()
        }
    };
    match fork_point(git, &bases).or_else(|| git.commit("HEAD")) {
        Some(commit) => Ok(commit),
        // Before the first commit, all is new.
        None => git.text(["hash-object", "-t", "tree", "--stdin"]),
    }
}

/// git trusts a file's time only if it is before the index's own, so the copy keeps that.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let mut original = match File::open(from) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        opened => opened?,
    };
    let mut copy = File::create(to)?;
    io::copy(&mut original, &mut copy)?;
    copy.set_modified(original.metadata()?.modified()?)
}

/// Status 1 means that some could not be added, such as a repository inside this one that has no commit.
fn list_new_files(git: &Git) -> Result<()> {
    let output =
        git.command(["add", "--intent-to-add", "--ignore-errors", "--", "."]).output().map_err(git::cannot_run)?;
    if output.status.code() == Some(1) { Ok(()) } else { git::check(&output) }
}

/// Removed when dropped.
struct ScratchFolder(PathBuf);

impl ScratchFolder {
    fn new() -> Result<Self> {
        let folder = env::temp_dir().join(format!("nexus-diff-{}", Uuid::new_v4()));
        make_private(&folder)?;
        Ok(Self(folder))
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
