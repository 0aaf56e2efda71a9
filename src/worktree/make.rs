//! Making worktrees.

use super::{
    copies::{self, Copy},
    git::{self, Git},
    record::{Record, VERSION, Worktree},
};
use crate::config::{self, Worktrees};
use anyhow::{Context, Result, bail};
use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs::{self, File},
    path::{Path, PathBuf},
};

/// How much of what a failed set-up command printed is shown.
const SHOWN_LINES: usize = 30;

/// The checkout that worktrees are made from, and how.
pub struct Origin {
    git: Git,
    /// The user's folder, from the top of the checkout.
    subfolder: PathBuf,
    /// The folder for this repository's worktrees.
    home: PathBuf,
    base: String,
    base_branch: Option<String>,
    to_copy: BTreeSet<String>,
    setup: Option<String>,
}

pub struct NewWorktree {
    pub worktree: Worktree,
    /// The place in it that matches the user's folder.
    pub cwd: PathBuf,
}

impl Origin {
    /// `folder` has its links resolved. Without `base`, worktrees start at what is checked out there.
    pub fn find(folder: &Path, base: Option<&str>, settings: &Worktrees) -> Result<Self> {
        let git = Git::around(folder)?;
        let Some(commit) = git.commit(base.unwrap_or("HEAD")) else {
            match base {
                Some(base) => {
                    bail!("`{base}` is no commit in {}; `git branch --all` lists branches", git.folder().display())
                }
                None => bail!("{} has no commit to start a worktree from; make one first", git.folder().display()),
            }
        };
        let full_name =
            git.text(["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", base.unwrap_or("HEAD")]);
        let main = main_checkout(git.folder());
        let all = settings.folder(&main).context("there is no home folder; set worktree.folder in the config")?;
        let furnishing = settings.furnishing(&main);
        Ok(Self {
            subfolder: folder.strip_prefix(git.folder()).unwrap_or(Path::new("")).into(),
            home: all.join(main.file_name().unwrap_or(OsStr::new("repository"))),
            base: commit,
            base_branch: full_name.ok().filter(|name| name.starts_with("refs/")),
            to_copy: copies::find(furnishing.copy, git.folder())?,
            setup: furnishing.setup.map(Into::into),
            git,
        })
    }

    /// What a person may wrongly expect the worktrees to have.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        let checkout = config::tilde(&self.git.folder().to_string_lossy());
        if self.git.bytes(["status", "--porcelain", "--untracked-files=no"]).is_ok_and(|listed| !listed.is_empty()) {
            caveats.push(format!("the uncommitted changes in {checkout} stay there; worktrees start from a commit"));
        }
        if self.setup.is_none() && self.git.folder().join(".gitmodules").exists() {
            let remedy = "set worktree.setup to \"git submodule update --init --recursive\"";
            caveats.push(format!("git leaves submodules empty in a worktree; to fill them, {remedy}"));
        }
        caveats
    }

    pub fn has_setup(&self) -> bool {
        self.setup.is_some()
    }

    /// The short names of the repository's branches.
    pub fn branches(&self) -> Result<BTreeSet<String>> {
        let listed = self.git.text(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])?;
        Ok(listed.lines().map(Into::into).collect())
    }

    /// Whether git would take a name for a branch. For `NAME-1` it says the same as for `NAME-2`.
    pub fn check_branch_name(&self, name: &str) -> Result<()> {
        if self.git.bytes(["check-ref-format", "--branch", name]).is_err() {
            bail!("git does not take `{name}` as a branch's name; choose another --name");
        }
        Ok(())
    }

    /// Makes one on a new branch of this name. After an error, nothing of it is left.
    pub fn make(&self, name: &str) -> Result<NewWorktree> {
        // By itself, so that a branch is ours to delete only if this has made it.
        self.git.bytes(["branch", "--no-track", "--", name, &self.base])?;
        let path = self.claim_folder(name).inspect_err(|_| self.undo(name, None))?;
        let worktree = self.check_out(name, &path).inspect_err(|_| self.undo(name, Some(&path)))?;
        let cwd = Some(path.join(&self.subfolder)).filter(|cwd| cwd.is_dir()).unwrap_or(path);
        Ok(NewWorktree { worktree, cwd })
    }

    /// Removes one that no program has been started in.
    pub fn take_back(&self, worktree: &Worktree) {
        self.undo(worktree.name(), Some(&worktree.path));
    }

    fn undo(&self, name: &str, path: Option<&Path>) {
        if let Some(path) = path {
            let _ = self.git.command(["worktree", "remove", "--force", "--force"]).arg(path).output();
            let _ = fs::remove_dir(path);
        }
        let _ = self.git.bytes(["branch", "-D", "--", name]);
        let _ = fs::remove_dir(&self.home);
    }

    /// Makes an empty folder. Another repository of the same name may have the obvious one.
    fn claim_folder(&self, name: &str) -> Result<PathBuf> {
        let cannot = || format!("cannot make a worktree in {}; set worktree.folder in the config", self.home.display());
        fs::create_dir_all(&self.home).with_context(cannot)?;
        let home = self.home.canonicalize().with_context(cannot)?;
        let stem = name.replace('/', "-");
        let mut path = home.join(&stem);
        let mut number = 1;
        while let Err(error) = fs::create_dir(&path) {
            if error.kind() != std::io::ErrorKind::AlreadyExists {
                return Err(error).with_context(cannot);
            }
            number += 1;
            path = home.join(format!("{stem}.{number}"));
        }
        Ok(path)
    }

    fn check_out(&self, name: &str, path: &Path) -> Result<Worktree> {
        self.git.bytes([OsStr::new("worktree"), "add".as_ref(), "--quiet".as_ref(), path.as_ref(), name.as_ref()])?;
        let admin = crate::git::own_folder(path).context("git has made no worktree")?;
        let record = Record {
            version: VERSION,
            name: name.into(),
            base: self.base.clone(),
            base_branch: self.base_branch.clone(),
            copies: Vec::new(),
        };
        let mut worktree = Worktree { path: path.into(), admin: admin.canonicalize()?, record };
        worktree.save()?;
        self.hide_from_enclosing_checkout()?;

        let mut copied = Vec::new();
        for file in &self.to_copy {
            if copies::copy(file, self.git.folder(), path)? {
                copied.push(file);
            }
        }
        self.set_up(&worktree)?;
        if !copied.is_empty() {
            worktree.record.copies = copied.into_iter().filter_map(|file| Copy::of(file, path)).collect();
            worktree.save()?;
        }
        Ok(worktree)
    }

    /// The worktrees may lie in a checkout: by the user's setting, or because the home folder is one.
    fn hide_from_enclosing_checkout(&self) -> Result<()> {
        let Some(all) = self.home.parent() else { return Ok(()) };
        let file = self.home.join(".gitignore");
        if crate::git::head_file(&all.canonicalize()?).is_some() && !file.exists() {
            fs::write(&file, "*\n").with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(())
    }

    fn set_up(&self, worktree: &Worktree) -> Result<()> {
        let Some(line) = &self.setup else { return Ok(()) };
        // A file, since a pipe would stay open for as long as a server that the command has started.
        let log = worktree.admin.join("nexus-setup.log");
        let file = File::create(&log)?;
        let mut command = git::in_folder("/bin/sh", &worktree.path);
        command.args(["-c", line]).env("NEXUS_CHECKOUT", self.git.folder()).env("NEXUS_BRANCH", worktree.name());
        let status = command.stdout(file.try_clone()?).stderr(file).status().context("cannot run worktree.setup")?;
        if status.success() {
            return Ok(());
        }
        let printed = fs::read(&log)?;
        let printed = String::from_utf8_lossy(&printed);
        let lines: Vec<_> = printed.lines().collect();
        let last = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
        bail!("worktree.setup failed for {} ({status}): {line}\n{last}", worktree.name())
    }
}

/// The checkout that the others are worktrees of. That of a submodule, or beside a bare repository, stands for itself.
fn main_checkout(top: &Path) -> PathBuf {
    let shared = crate::git::shared_folder(top).filter(|shared| shared.ends_with(".git"));
    shared.as_deref().and_then(Path::parent).unwrap_or(top).into()
}
