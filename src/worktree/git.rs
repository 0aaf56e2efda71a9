//! Running git.

use anyhow::{Context, Result, anyhow, bail};
use std::{
    ffi::{OsStr, OsString},
    io,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

/// git sets these for its hooks and aliases. They would point every command at the caller's repository and index.
const ABOUT_ONE_REPOSITORY: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"];

#[derive(Debug, thiserror::Error)]
#[error("{} is not in a git repository", .0.display())]
pub struct NoRepository(pub PathBuf);

/// git in one folder.
#[derive(Clone)]
pub struct Git {
    folder: PathBuf,
    settings: Vec<(String, &'static str)>,
    index: Option<PathBuf>,
    may_fetch: bool,
}

impl Git {
    pub fn at(folder: &Path) -> Self {
        // It would start a daemon for each worktree, or a program that the repository names.
        let settings = vec![("core.fsmonitor".into(), "false")];
        Self { folder: folder.into(), settings, index: None, may_fetch: true }
    }

    /// git at the top of the checkout that `folder` is in.
    pub fn around(folder: &Path) -> Result<Self> {
        if !folder.is_dir() {
            bail!("there is no folder {}", folder.display());
        }
        if crate::git::head_file(folder).is_none() {
            return Err(NoRepository(folder.into()).into());
        }
        Ok(Self::at(&Self::at(folder).path(["rev-parse", "--show-toplevel"])?))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Runs none of the commands that the repository's own settings name. A sandboxed agent may have written those.
    pub fn without_own_commands(mut self) -> Result<Self> {
        let listed = self.bytes(["config", "--list", "--show-scope", "--name-only", "-z"])?;
        let listed = String::from_utf8(listed).context("the repository's config has a name that is not UTF-8")?;
        let fields: Vec<_> = listed.split('\0').collect();
        for setting in fields.chunks_exact(2).filter(|setting| matches!(setting[0], "local" | "worktree")) {
            if let Some((filter, _)) = setting[1].rsplit_once('.').filter(|(name, _)| name.starts_with("filter.")) {
                let off = [("clean", ""), ("process", ""), ("required", "false")];
                self.settings.extend(off.map(|(key, value)| (format!("{filter}.{key}"), value)));
            }
        }
        self.settings.push(("core.hooksPath".into(), "/dev/null"));
        // A partial clone fetches what it lacks, by a command that its settings choose.
        Ok(Self { may_fetch: false, ..self })
    }

    /// Uses this file in place of the checkout's index.
    pub fn with_index(mut self, index: PathBuf) -> Self {
        self.settings.push(("core.splitIndex".into(), "false"));
        Self { index: Some(index), ..self }
    }

    pub fn command(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = in_folder("git", &self.folder);
        // Not `-c KEY=VALUE`, since a filter's name may hold `=`.
        for (number, (key, value)) in self.settings.iter().enumerate() {
            let variable = format!("NEXUS_GIT_SETTING_{number}");
            command.arg(format!("--config-env={key}={variable}")).env(variable, value);
        }
        command.env("GIT_OPTIONAL_LOCKS", "0").envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index)));
        if !self.may_fetch {
            // Not `protocol.allow`, which a setting for one protocol outranks.
            command.env("GIT_ALLOW_PROTOCOL", "");
        }
        command.args(arguments);
        command
    }

    pub fn bytes(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Vec<u8>> {
        let output = self.command(arguments).output().map_err(cannot_run)?;
        check(&output)?;
        Ok(output.stdout)
    }

    pub fn text(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).trim_end().into())
    }

    pub fn path(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<PathBuf> {
        let mut line = self.bytes(arguments)?;
        line.pop();
        Ok(self.folder.join(OsString::from_vec(line)))
    }

    /// The id of the commit that a user's word names, if it names one.
    pub fn commit(&self, word: &str) -> Option<String> {
        self.text(["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{word}^{{commit}}")]).ok()
    }

    /// The full name of the branch that is checked out.
    pub fn branch(&self) -> Option<String> {
        self.text(["symbolic-ref", "--quiet", "HEAD"]).ok()
    }
}

/// A program that is to find its repository by its folder.
pub fn in_folder(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env("PWD", folder).stdin(Stdio::null());
    for name in ABOUT_ONE_REPOSITORY {
        command.env_remove(name);
    }
    command
}

pub fn cannot_run(error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::NotFound => anyhow!("there is no git on PATH; install git 2.31 or later"),
        _ => anyhow!("cannot run git: {error}"),
    }
}

/// The error is what git said.
pub fn check(output: &Output) -> Result<()> {
    if output.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    if said.starts_with("unknown option: --config-env") {
        bail!("this git is too old; install git 2.31 or later");
    }
    match said.trim() {
        "" => bail!("git ended with {}", output.status),
        said => bail!("git: {}", said.replace("fatal: ", "")),
    }
}

/// Whether the user's git would colour a diff, on a terminal or away from one.
pub fn colours_diffs(on_terminal: bool) -> bool {
    let answer = Git::at(Path::new(".")).text(["config", "--get-colorbool", "color.diff", &on_terminal.to_string()]);
    answer.is_ok_and(|answer| answer == "true")
}

/// The line of shell that the user's git would show a diff with.
pub fn pager() -> Option<String> {
    let git = Git::at(Path::new("."));
    let line = match git.text(["config", "--type=bool-or-str", "pager.diff"]).as_deref() {
        Ok("false") => return None,
        Ok(own) if own != "true" && std::env::var_os("GIT_PAGER").is_none() => own.into(),
        _ => git.text(["var", "GIT_PAGER"]).ok()?,
    };
    Some(line).filter(|line| !line.is_empty() && line != "cat")
}
