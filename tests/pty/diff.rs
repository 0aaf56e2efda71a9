//! `nexus diff`.

use crate::support::*;
use serde_json::json;
use std::{fs, os::unix::fs::symlink};

#[test]
fn committed_uncommitted_and_new_work_shows_and_the_index_stays() {
    let world = World::new();
    let repo = Repo::new(&world, "my api");
    let (worktree, _idle) = (repo.spawn("w"), repo.spawn("idle"));
    fs::write(worktree.join("committed.txt"), "1\n2\n3\n").unwrap();
    repo.commit_in(&worktree);
    fs::write(worktree.join("a.txt"), b"one\nlat\xedn\r\n").unwrap();
    fs::write(worktree.join("it's \"new\".txt"), "4\n").unwrap();
    fs::write(worktree.join("ignored.log"), "5\n").unwrap();
    fs::remove_file(worktree.join("src/b.txt")).unwrap();
    repo.git_in(&worktree, &["init", "-q", "inner"]);
    // Neither what the base has gained since, nor what the branch has merged from it, is its work.
    world.write("my api/theirs.txt", "6\n");
    repo.commit_in(&repo.path);
    repo.git_in(&worktree, &["merge", "-q", "--no-edit", "main"]);
    world.write("my api/later.txt", "7\n");
    repo.commit_in(&repo.path);

    let index = repo.path.join(".git/worktrees/w/index");
    let before = fs::read(&index).unwrap();
    let counted = world.nexus(&["diff", "--all", "--json"]).exits(0);
    assert_has(&counted.about("w"), json!({"branch": "w", "files": 4, "added": 5, "removed": 2}));
    assert_has(&counted.about("idle"), json!({"branch": "idle", "files": 0, "added": 0, "removed": 0}));
    let stat = world.nexus(&["diff", "w", "idle", "--stat"]).exits(0).out;
    for part in ["── w: 4 files, +5 -2 ──\n", " committed.txt ", "── idle: no changes ──\n"] {
        assert!(stat.contains(part), "{stat}");
    }
    repo.run("sh", &["-c", "nexus diff w | git apply"]).exits(0);
    assert_eq!(fs::read(repo.path.join("a.txt")).unwrap(), b"one\nlat\xedn\r\n");
    assert_eq!(world.read("my api/it's \"new\".txt"), "4\n");
    assert_eq!(fs::read(&index).unwrap(), before);
}

#[test]
fn any_checkout_has_a_base() {
    let world = World::new();
    let (repo, _empty) = (Repo::new(&world, "api"), Repo::without_commit(&world, "empty"));
    repo.git(&["switch", "-q", "-c", "feature"]);
    world.write("api/committed.txt", "1\n");
    repo.commit_in(&repo.path);
    world.write("api/src/new.txt", "2\n");
    world.write("empty/first.txt", "3\n");
    for (name, cwd) in [("api", "api/src"), ("empty", "empty"), ("plain", ".")] {
        world.nexus(&["spawn", "--wait", "--name", name, "--cwd", cwd]).exits(0);
    }
    let counted = world.nexus(&["diff", "--all", "--json"]).exits(0);
    assert_eq!(counted.json().as_array().unwrap().len(), 2);
    assert_has(&counted.about("api"), json!({"branch": "feature", "files": 2}));
    assert_has(&counted.about("empty"), json!({"branch": "main", "files": 1, "added": 1}));
    assert_has(&world.nexus(&["diff", "api", "--base", "HEAD", "--json"]).exits(0).about("api"), json!({"files": 1}));
    assert!(world.nexus(&["diff", "api", "--base=--output=bad"]).exits(1).err.contains("is no commit"));
    assert!(world.nexus(&["diff", "api", "plain"]).exits(3).err.contains("is not in a git repository"));
    world.nexus(&["diff"]).exits(2);
}

#[test]
fn on_a_terminal_it_has_gits_pager_and_colours_and_no_other_escape() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    fs::write(repo.spawn("w").join("new.txt"), "\x1b]0;title\x07text\n").unwrap();
    world.append(".gitconfig", "[core]\npager = cat > paged\n[color \"diff\"]\nnew = blue\n");
    assert!(Term::spawn(world.command("nexus", &["diff", "w"])).exit_status().success());
    let paged = world.read("paged");
    assert!(paged.contains("\x1b[34m+") && paged.contains("text") && !paged.contains("\x1b]"), "{paged:?}");

    world.append(".gitconfig", "[color]\nui = never\n[pager]\ndiff = false\n");
    let term = Term::spawn(world.command("nexus", &["diff", "w"]));
    term.shows("text");
    assert!(!term.bytes().contains(&0x1b));
}

/// A sandboxed agent can write these, and the panel counts lines unasked.
#[test]
fn the_repositorys_own_commands_do_not_run() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    world.nexus(&["spawn", "--wait", "--name", "w", "--cwd", "api"]).exits(0);
    world.write("api/a.txt", "changed\n");
    world.write("api/.git/info/attributes", "* filter=a=b diff=own\n");
    world.write("trap", "#!/bin/sh\ntouch ~/ran\ncat\n");
    world.run("chmod", &["+x", "trap"]).exits(0);
    let trap = world.path("trap");
    symlink(&trap, repo.path.join(".git/hooks/post-index-change")).unwrap();
    for key in ["core.fsmonitor", "filter.a=b.clean", "diff.own.textconv", "diff.external"] {
        repo.git(&["config", key, trap.to_str().unwrap()]);
    }
    assert!(world.nexus(&["diff", "w"]).exits(0).out.contains("+changed"));
    assert!(!world.path("ran").exists());
}

#[test]
fn a_partial_clone_fetches_nothing_whatever_its_settings_allow() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    world.write("api/a.txt", "changed\n");
    repo.commit_in(&repo.path);
    repo.git(&["config", "uploadpack.allowFilter", "true"]);
    let origin = format!("file://{}", repo.path.display());
    world.run("git", &["clone", "-q", "--filter=blob:none", &origin, "partial"]).exits(0);
    repo.git_in(&world.path("partial"), &["config", "protocol.file.allow", "always"]);
    repo.git_in(&world.path("partial"), &["config", "remote.origin.uploadpack", "touch ~/ran; git upload-pack"]);
    world.nexus(&["spawn", "--wait", "--name", "w", "--cwd", "partial"]).exits(0);
    assert!(world.nexus(&["diff", "w", "--base", "HEAD~"]).exits(1).err.contains("not allowed"));
    assert!(!world.path("ran").exists());
}
