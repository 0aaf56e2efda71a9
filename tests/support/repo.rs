use super::{Ran, World};
use std::path::{Path, PathBuf};

/// A git repository in a world. Its first commit has the files `a.txt` and `src/b.txt`, and ignores `*.log`.
pub struct Repo<'a> {
    world: &'a World,
    pub path: PathBuf,
}

impl<'a> Repo<'a> {
    pub fn new(world: &'a World, name: &str) -> Self {
        let repo = Self::without_commit(world, name);
        for (file, text) in [("a.txt", "one\ntwo\n"), ("src/b.txt", "three\n"), (".gitignore", "*.log\n")] {
            world.write(&format!("{name}/{file}"), text);
        }
        repo.commit_in(&repo.path);
        repo
    }

    pub fn without_commit(world: &'a World, name: &str) -> Self {
        world.write(
            ".gitconfig",
            "[user]\nname = test\nemail = test@example.invalid\n[protocol \"file\"]\nallow = always\n",
        );
        world.run("git", &["init", "-q", "-b", "main", "--", name]).exits(0);
        Self { world, path: world.path(name) }
    }

    /// Runs a program in the main checkout.
    pub fn run(&self, program: &str, args: &[&str]) -> Ran {
        Ran::wait_for(self.world.command(program, args).current_dir(&self.path).spawn().unwrap())
    }

    pub fn nexus(&self, args: &[&str]) -> Ran {
        self.run(env!("CARGO_BIN_EXE_nexus"), args)
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.git_in(&self.path, args)
    }

    #[track_caller]
    pub fn git_in(&self, folder: &Path, args: &[&str]) -> String {
        self.run("git", &[&["-C", folder.to_str().unwrap()], args].concat()).exits(0).out.trim_end().into()
    }

    #[track_caller]
    pub fn commit_in(&self, folder: &Path) {
        self.git_in(folder, &["add", "--all"]);
        self.git_in(folder, &["commit", "-q", "-m", "work"]);
    }

    pub fn branches(&self) -> Vec<String> {
        self.git(&["for-each-ref", "--format=%(refname:short)", "refs/heads"]).lines().map(Into::into).collect()
    }

    /// Where nexus puts the worktree of this name.
    pub fn worktree(&self, name: &str) -> PathBuf {
        self.world.path(".local/share/nexus/worktrees").join(self.path.file_name().unwrap()).join(name)
    }

    /// Opens a shell in a new worktree, and returns that.
    #[track_caller]
    pub fn spawn(&self, name: &str) -> PathBuf {
        self.nexus(&["spawn", "--worktree", "--wait", "--name", name]).exits(0);
        self.worktree(name)
    }

    #[track_caller]
    pub fn assert_has_no_worktree(&self) {
        assert_eq!(self.git(&["worktree", "list"]).lines().count(), 1);
        assert!(!self.worktree("").exists());
    }
}
