//! `nexus close`.

use crate::support::*;
use serde_json::{Value, json};
use std::{
    fs,
    io::{BufRead, BufReader, Write},
    os::unix::net::UnixStream,
};

#[test]
fn a_terminal_with_a_window_closes_on_purpose_even_if_it_is_kept() {
    let world = World::new();
    let mut term = world.open("w", "bash");
    world.nexus(&["keep", "w"]).exits(0);
    let shell = world.state("w")["shell_pid"].clone();
    assert_eq!(world.nexus(&["close", "w"]).exits(0).out, "✓ w  closed\n");
    term.exit_status();
    until_equal(|| is_alive(&shell), false);
    assert!(world.nexus(&["ls", "--closed"]).exits(0).out.contains("closed on purpose"));
}

#[test]
fn a_busy_terminal_is_skipped_unless_forced() {
    let world = World::new();
    let _running = world.running("running", "sleep 600", json!({"program": "sleep"}));
    let draft = world.open("draft", "bash");
    draft.types("half a line");
    world.until("draft", json!({"draft": true}));
    let suspended = world.running("suspended", "cat", json!({"program": "cat"}));
    suspended.types("\x1a");
    world.until("suspended", json!({"kind": "shell", "ready": true}));
    let _agent = world.agent("agent", "");

    let closed = world.nexus(&["close", "--all", "--json"]).exits(3);
    assert_has(&closed.about("agent"), json!({"result": "closed", "worktree": null}));
    for name in ["running", "draft", "suspended"] {
        assert_has(&closed.about(name), json!({"result": "skipped"}));
    }
    assert_eq!(world.states().len(), 3);
    world.nexus(&["close", "--all", "--force"]).exits(0);
    assert!(world.states().is_empty());
}

#[test]
fn it_never_closes_the_terminal_that_it_runs_in() {
    let world = World::new();
    let term = world.open("own", "bash");
    term.types("nexus close own --force\r");
    term.shows("use `exit`");
    term.has_working_shell();
}

/// A sandboxed command may reach the socket, but cannot write a pass.
#[test]
fn the_socket_alone_closes_no_window() {
    let world = World::new();
    let term = world.open("w", "bash");
    let mut socket = UnixStream::connect(world.fifo("w").with_file_name("control")).unwrap();
    writeln!(socket, "{}", json!({"op": "end", "force": true, "pass": null})).unwrap();
    let reply = BufReader::new(socket).lines().next().unwrap().unwrap();
    assert!(reply.contains("write access"), "{reply}");
    term.has_working_shell();
}

#[test]
fn a_worktree_goes_only_if_it_holds_no_work() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    let names = ["clean", "merged", "untracked", "edited", "unmerged", "detached", "switched"];
    let [clean, merged, untracked, edited, unmerged, detached, switched] = names.map(|name| repo.spawn(name));
    fs::write(clean.join("build.log"), "").unwrap();
    fs::write(untracked.join("new.txt"), "").unwrap();
    fs::write(edited.join("a.txt"), "").unwrap();
    repo.git_in(&detached, &["switch", "-q", "--detach"]);
    repo.git_in(&switched, &["switch", "-q", "-c", "its-own"]);
    for worktree in [&merged, &unmerged, &detached, &switched] {
        fs::write(worktree.join("work.txt"), worktree.to_str().unwrap()).unwrap();
        repo.commit_in(worktree);
    }
    repo.git(&["merge", "-q", "merged"]);
    repo.git(&["config", "status.showUntrackedFiles", "no"]);

    let closed = world.nexus(&["close", "--all", "--remove-worktree", "--json"]).exits(0);
    for name in names {
        let is_kept = !["clean", "merged"].contains(&name);
        assert_eq!(closed.about(name)["worktree"]["result"], if is_kept { "kept" } else { "removed" }, "{closed:?}");
        assert_eq!((repo.worktree(name).exists(), repo.branches().contains(&name.into())), (is_kept, is_kept));
    }
    assert_eq!(closed.about("unmerged")["worktree"]["reason"], "it has 1 unmerged commit");

    // Their terminals have gone, and they still answer to their names.
    assert!(repo.nexus(&["diff", "untracked"]).exits(0).out.contains("new.txt"));
    repo.nexus(&["close", "untracked", "--remove-worktree"]).exits(1);
    let forced =
        repo.nexus(&["close", "un*", "edited", "--except", "untracked", "--remove-worktree", "--force"]).exits(0);
    assert!(forced.out.contains("with 1 unmerged commit; it was at "), "{forced:?}");
    assert_eq!(repo.branches(), ["detached", "its-own", "main", "switched", "untracked"]);
}

#[test]
fn of_two_with_the_same_commits_one_stays() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    let (first, second) = (repo.spawn("first"), repo.spawn("second"));
    fs::write(first.join("work.txt"), "").unwrap();
    repo.commit_in(&first);
    repo.git_in(&second, &["merge", "-q", "first"]);
    world.nexus(&["close", "--all", "--remove-worktree"]).exits(0);
    assert_ne!(first.exists(), second.exists());
    assert_eq!(repo.branches().len(), 2);
}

#[test]
fn force_removes_no_worktree_that_is_anothers_or_in_use() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    repo.git(&["worktree", "add", "-q", "../by-hand"]);
    let (shared, locked, outer) = (repo.spawn("shared"), repo.spawn("locked"), repo.spawn("outer"));
    repo.git(&["worktree", "lock", locked.to_str().unwrap()]);
    repo.git_in(&outer, &["worktree", "add", "-q", "inner.log"]);
    world.run("cp", &["-a", shared.to_str().unwrap(), "copy"]).exits(0);
    for (name, cwd) in [("by-hand", "by-hand"), ("main", "api"), ("copy", "copy"), ("guest", shared.to_str().unwrap())]
    {
        world.nexus(&["spawn", "--wait", "--name", name, "--cwd", cwd]).exits(0);
    }
    let closed =
        world.nexus(&["close", "--all", "--except", "guest", "--remove-worktree", "--force", "--json"]).exits(3);
    for name in ["by-hand", "main", "copy"] {
        assert_eq!(closed.about(name)["worktree"], Value::Null);
    }
    assert_eq!(closed.about("shared")["worktree"]["reason"], "the terminal guest is in it");
    assert_eq!(closed.about("locked")["worktree"]["result"], "failed");
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 6);
    assert!(world.path("copy/a.txt").exists() && outer.join("inner.log/a.txt").exists());
}

#[test]
fn diff_and_close_reach_another_machine() {
    let (there, here) = (World::new(), World::new());
    let repo = Repo::new(&there, "api");
    let sshd = Sshd::start(&there, "/bin/bash");
    here.write("ssh_config", &format!("Host box\n{}", sshd.settings));
    let nexus = env!("CARGO_BIN_EXE_nexus");
    here.write(
        ".config/nexus/config.toml",
        &format!("[remote]\nssh = ['ssh', '-F', 'ssh_config']\nnexus = '{nexus}'\ntimeout = '80s'\n"),
    );
    fs::write(repo.spawn("busy").join("new.txt"), "far away\n").unwrap();
    repo.spawn("clean");
    assert!(here.nexus(&["diff", "--host", "box", "busy"]).exits(0).out.ends_with("+far away\n"));
    here.nexus(&["close", "--host", "box", "--all", "--remove-worktree"]).exits(0);
    assert_eq!((repo.branches(), there.states()), (vec!["busy".into(), "main".into()], vec![]));
}
