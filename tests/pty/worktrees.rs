//! `nexus spawn --worktree`.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::json;
use std::{
    fs,
    os::unix::{fs::symlink, process::ExitStatusExt},
};

const CONFIG: &str = ".config/nexus/config.toml";

#[test]
fn each_gets_a_worktree_and_a_branch_whatever_the_path_holds() {
    let world = World::new();
    let repo = Repo::new(&world, "-it's a \"$(touch bad)\" [repo]");
    let spawned = repo.nexus(&["spawn", "--name", "fix", "--count", "2", "--worktree", "--cwd", "src"]).exits(0);
    assert_eq!((spawned.out.as_str(), spawned.err.as_str()), ("fix-1\nfix-2\n", ""));
    for name in ["fix-1", "fix-2"] {
        world.until(name, json!({"ready": true, "cwd": repo.worktree(name).join("src")}));
        assert_eq!(repo.git_in(&repo.worktree(name), &["branch", "--show-current"]), name);
    }
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    repo.nexus(&["close", "fix-*", "--remove-worktree"]).exits(0);
    repo.assert_has_no_worktree();
    assert_eq!(repo.branches(), ["main"]);
}

#[test]
fn with_no_name_each_takes_a_free_one() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    repo.git(&["branch", "bash-1"]);
    assert_eq!(repo.nexus(&["spawn", "--worktree", "--count", "2", "bash"]).exits(0).out, "bash-2\nbash-3\n");
    assert_eq!(repo.nexus(&["spawn", "--worktree"]).exits(0).out, "work-1\n");
}

#[test]
fn a_base_is_a_commit_and_never_an_option() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    repo.git(&["tag", "old"]);
    world.write("api/later.txt", "");
    repo.commit_in(&repo.path);
    repo.nexus(&["spawn", "--worktree", "--name", "feature/x", "--base", "old"]).exits(0);
    assert!(repo.worktree("feature-x/a.txt").exists() && !repo.worktree("feature-x/later.txt").exists());
    for base in ["--base=nowhere", "--base=--output=bad", "--base=$(touch bad)", "--base=HEAD:a.txt"] {
        assert!(repo.nexus(&["spawn", "--worktree", base]).exits(1).err.contains("is no commit"), "{base}");
    }
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    assert_eq!(repo.branches(), ["feature/x", "main"]);
}

#[test]
fn what_cannot_be_done_is_refused_before_anything_is_made() {
    let world = World::new();
    let refusal = |ran: Ran, words: &str| assert!(ran.code == 1 && ran.err.contains(words), "{ran:?}");
    refusal(world.nexus(&["spawn", "--worktree"]), "is not in a git repository");
    let empty = Repo::without_commit(&world, "empty");
    refusal(empty.nexus(&["spawn", "--worktree"]), "has no commit");

    let repo = Repo::new(&world, "api");
    repo.git(&["branch", "fix-2"]);
    repo.git(&["branch", "deep-2/below"]);
    let spawn = |name: &str| repo.nexus(&["spawn", "--worktree", "--count", "3", "--name", name]);
    refusal(spawn("fix"), "there is a branch `fix-2` already");
    refusal(spawn("a..b"), "as a branch's name");
    // Only git finds this one, once the first worktree is there.
    refusal(spawn("deep"), "deep-2/below");
    refusal(repo.nexus(&["spawn", "--worktree", "no-such-program"]), "there is no program");
    repo.nexus(&["spawn", "--worktree", "--name=-D"]).exits(2);
    let mut without_git = world.command(env!("CARGO_BIN_EXE_nexus"), &["spawn", "--worktree", "--cwd", "api"]);
    refusal(Ran::wait_for(without_git.env("PATH", "/nowhere").spawn().unwrap()), "install git");

    repo.assert_has_no_worktree();
    assert_eq!(repo.branches(), ["deep-2/below", "fix-2", "main"]);
    assert!(world.states().is_empty());
}

#[test]
fn a_dirty_checkout_is_named_and_left_alone() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    world.write("api/a.txt", "unsaved thoughts\n");
    let spawned = repo.nexus(&["spawn", "--worktree", "--name", "w"]).exits(0);
    assert!(spawned.err.contains("the uncommitted changes in ~/api stay there"), "{spawned:?}");
    assert_eq!(fs::read_to_string(repo.worktree("w/a.txt")).unwrap(), "one\ntwo\n");
    assert_eq!(world.read("api/a.txt"), "unsaved thoughts\n");
}

#[test]
fn files_are_copied_and_the_setup_runs_and_neither_counts_as_work() {
    let world = World::new();
    let repo = Repo::new(&world, "my api");
    for file in [".env", "keys/one two.log", "a.txt"] {
        world.write(&format!("my api/{file}"), "secret\n");
    }
    let own = "copy = ['.*', 'keys', 'a.txt', 'absent']\r\nsetup = '''\r\necho \"$NEXUS_BRANCH $NEXUS_CHECKOUT\" > built.log\r\n'''\r\n";
    world.write(CONFIG, &format!("\u{feff}[worktree]\r\nsetup = 'false'\r\n[worktree.repos.\"~/my api\"]\r\n{own}"));
    let worktree = repo.spawn("w");
    let read = |file: &str| fs::read_to_string(worktree.join(file)).unwrap();
    assert_eq!([read(".env"), read("keys/one two.log"), read("a.txt")], ["secret\n", "secret\n", "one\ntwo\n"]);
    assert_eq!(read("built.log"), format!("w {}\n", repo.path.display()));
    assert_has(&repo.nexus(&["diff", "w", "--json"]).exits(0).about("w"), json!({"files": 0}));

    fs::write(repo.spawn("edited").join("keys/one two.log"), "a new key\n").unwrap();
    let closed = repo.nexus(&["close", "w", "edited", "--remove-worktree"]).exits(0).out;
    assert!(!worktree.exists() && closed.contains("changes to its copy of keys/one two.log"), "{closed}");

    world.write(CONFIG, "[worktree]\ncopy = ['../.bashrc']\n");
    assert!(repo.nexus(&["spawn", "--worktree"]).exits(1).err.contains("leaves the repository"));
}

#[test]
fn a_failed_setup_takes_all_back_and_shows_what_it_printed() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    world.write(CONFIG, "[worktree]\nsetup = 'touch half; [ $NEXUS_BRANCH = w-1 ] || { echo no disk >&2; exit 9; }'\n");
    let failed = repo.nexus(&["spawn", "--worktree", "--name", "w", "--count", "3"]).exits(1);
    assert!(
        failed.err.contains("worktree.setup failed for w-2") && failed.err.ends_with("\n  no disk\n"),
        "{failed:?}"
    );
    repo.assert_has_no_worktree();
    assert_eq!((repo.branches(), world.states()), (vec!["main".into()], vec![]));
}

#[test]
fn an_interrupted_start_leaves_nothing() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    world.write(
        CONFIG,
        "[worktree]\nsetup = '[ $NEXUS_BRANCH = w-1 ] || { touch ~/began; while :; do sleep 1; done; }'\n",
    );
    let mut term = Term::spawn(world.command("nexus", &["spawn", "--worktree", "--cwd=api", "--name=w", "--count=2"]));
    term.shows("setting up w-2");
    until_equal(|| world.path("began").exists(), true);
    term.types("\x03");
    assert_eq!(term.exit_status().signal(), Some(Signal::SIGINT as i32));
    repo.assert_has_no_worktree();
    assert_eq!(repo.branches(), ["main"]);
}

#[test]
fn a_program_that_fails_at_once_leaves_only_its_work() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    let failed =
        repo.nexus(&["spawn", "--worktree", "--name", "w", "sh", "-c", "echo unknown option; exit 7"]).exits(1);
    assert_eq!(failed.err, "nexus: w: the program ended at once, with status 7:\n  unknown option\n");
    repo.assert_has_no_worktree();
    assert_eq!(repo.branches(), ["main"]);

    let failed = repo.nexus(&["spawn", "--worktree", "--name", "w", "sh", "-c", "touch result; exit 1"]).exits(1);
    assert!(failed.err.contains("it has 1 uncommitted file") && repo.worktree("w/result").exists(), "{failed:?}");
}

#[test]
fn worktrees_inside_the_checkout_do_not_dirty_it() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    world.write(CONFIG, "[worktree]\nfolder = '.trees'\n");
    repo.nexus(&["spawn", "--worktree", "--name", "w"]).exits(0);
    assert!(repo.path.join(".trees/api/w/a.txt").exists());
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn two_repositories_of_one_name_and_a_linked_folder() {
    let world = World::new();
    let (first, second) = (Repo::new(&world, "one/api"), Repo::new(&world, "two/api"));
    fs::create_dir_all(world.path("disk")).unwrap();
    symlink(world.path("disk"), world.path(".local/share/nexus")).unwrap();
    first.spawn("w");
    first.nexus(&["close", "w"]).exits(0);
    second.spawn("w");
    second.nexus(&["close", "w", "--remove-worktree"]).exits(0);
    assert_eq!((first.branches().len(), second.branches().len()), (2, 1));
    assert!(first.worktree("w/a.txt").exists());
}

#[test]
fn submodules_are_named_and_their_commits_are_work() {
    let world = World::new();
    let (repo, library) = (Repo::new(&world, "api"), Repo::new(&world, "library"));
    repo.git(&["submodule", "add", "-q", library.path.to_str().unwrap(), "lib"]);
    repo.commit_in(&repo.path);
    assert!(repo.nexus(&["spawn", "--worktree", "--name", "empty"]).exits(0).err.contains("leaves submodules empty"));

    world.write(CONFIG, "[worktree]\nsetup = 'git submodule update --init --recursive'\n");
    let [clean, dirty, aside] = ["clean", "dirty", "aside"].map(|name| repo.spawn(name).join("lib"));
    assert!(clean.join("a.txt").exists());
    fs::write(dirty.join("new.txt"), "").unwrap();
    repo.git_in(&aside, &["switch", "-q", "-c", "idea"]);
    repo.git_in(&aside, &["commit", "-q", "--allow-empty", "-m", "idea"]);
    repo.git_in(&aside, &["switch", "-q", "--detach", "HEAD~"]);

    world.ready("empty");
    let closed = repo.nexus(&["close", "--all", "--remove-worktree", "--json"]).exits(0);
    let results = ["empty", "clean", "dirty", "aside"].map(|name| closed.about(name)["worktree"]["result"].clone());
    assert_eq!(results, ["removed", "removed", "kept", "kept"], "{closed:?}");
    assert!(repo.path.join("lib/a.txt").exists());
}
