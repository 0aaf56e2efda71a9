//! Every way out, and the runtime folder.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::json;
use std::{
    fs,
    os::unix::{fs::MetadataExt, process::ExitStatusExt},
};

#[test]
fn every_way_out_leaves_nothing_behind() {
    for way in ["exit", "shell killed", "background job", "hang-up", "SIGTERM", "SIGHUP", "SIGKILL"] {
        let world = World::new();
        let mut term = world.open("t", "bash");
        let state = world.state("t");
        match way {
            "exit" => term.types("seq 3000; exit 7\r"),
            "shell killed" => signal(&state["shell_pid"], Signal::SIGKILL),
            "background job" => {
                term.types("(trap '' HUP; while test -e .bashrc; do sleep 0.1; done) & disown; exit 7\r")
            }
            "hang-up" => term.hang_up(),
            name => signal(&state["pid"], name.parse().unwrap()),
        }
        let status = term.exit_status();
        match way {
            "exit" | "background job" => assert_eq!(status.code(), Some(7)),
            "shell killed" => assert_eq!(status.signal(), Some(9)),
            _ => assert!(status.signal().is_some(), "{way}: {status}"),
        }
        if way == "exit" {
            term.shows("2999\n3000");
        }
        if !["hang-up", "SIGKILL"].contains(&way) {
            assert_eq!(term.flags(), term.first_flags, "{way}");
        }
        until_equal(|| is_alive(&state["shell_pid"]), false);
        assert_eq!((world.nexus(&["ls", "--json"]).json(), world.states().len()), (json!([]), 0), "{way}");
    }
}

#[test]
fn a_dead_proxy_is_not_listed_when_its_pid_is_in_use() {
    let world = World::new();
    let term = world.open("t", "bash");
    let (file, mut state) = (world.fifo("t").with_file_name("state.json"), world.state("t"));
    drop(term);
    state["pid"] = std::process::id().into();
    fs::write(file, state.to_string()).unwrap();
    assert_eq!(world.nexus(&["ls", "--json"]).json(), json!([]));
}

#[test]
fn a_deleted_runtime_folder_comes_back() {
    let world = World::new();
    let _first = Term::spawn(world.command(NEXUS_SHELL, &[]));
    let id = world.ready("1")["id"].clone();
    until("the folder is gone", || fs::remove_dir_all(world.path("run")).map_err(|error| error.to_string()));
    world.until("1", json!({"id": id, "ready": true}));
    assert_eq!(world.send(&["--to", "1", "--wait", "echo back"]).exits(0).out, "back\n");
    let _second = Term::spawn(world.command(NEXUS_SHELL, &[]));
    world.ready("2");
}

#[test]
fn a_runtime_folder_that_could_not_be_rebuilt_at_first_comes_back_later() {
    let mut world = World::new();
    world.env.push(("NEXUS_RUNTIME_DIR".into(), world.path("login/run").display().to_string()));
    world.env.push(("NEXUS_LOG".into(), world.path("log").display().to_string()));
    let _term = world.open("t", "bash");
    let id = world.state("t")["id"].as_str().unwrap().to_string();
    // As after a logout, the folder above is gone too and cannot be made.
    fs::rename(world.path("login"), world.path("gone")).unwrap();
    world.write("login", "");
    fs::remove_dir_all(world.path("gone")).unwrap();
    until("the first attempt has failed", || {
        Some(()).filter(|()| world.read("log").contains("unpublished")).ok_or(world.read("log"))
    });
    world.remove("login");
    until_equal(|| world.nexus(&["ls", "--json"]).json()[0]["id"].clone(), json!(id));
}

#[test]
fn a_full_runtime_folder_still_shows_the_true_state() {
    let world = World::new();
    let script = "mkdir run; mount -t tmpfs -o size=256k,mode=700 none run; exec nexus-shell --name t";
    let term = Term::spawn(world.command("unshare", &["--user", "--map-root-user", "--mount", "sh", "-c", script]));
    term.shows("bash$");
    // Only this terminal sees that file system, so it reports on itself.
    let await_state = |state| format!("until nexus ls --json | grep -q '{state}'; do sleep 0.05; done");
    term.types(&format!("cat /dev/zero > run/filler; {}; echo tr''ue\r", await_state("filler")));
    term.shows("No space left");
    term.types(&format!("cd /usr; {}; echo sti''ll\r", await_state(r#""cwd": *"/usr""#)));
    term.shows("still");
}

#[test]
fn ls_removes_what_a_killed_proxy_has_left_of_its_folder() {
    let world = World::new();
    let _term = world.open("t", "bash");
    let folders = ["00000000-0000-4000-8000-000000000001", "00000000-0000-4000-8000-000000000002", "other"];
    for (folder, age) in folders.iter().zip(["1 hour ago", "1 hour", "1 hour ago"]) {
        world.write(&format!("run/{folder}/bash.sh"), "");
        world.run("touch", &["-d", age, &format!("run/{folder}")]).exits(0);
    }
    world.nexus(&["ls"]).exits(0);
    assert_eq!(folders.map(|folder| world.path("run").join(folder).exists()), [false, true, true]);
}

#[test]
fn a_deep_runtime_folder_works() {
    let mut world = World::new();
    world.env.push(("NEXUS_RUNTIME_DIR".into(), world.path(&"deep $folder/".repeat(20)).display().to_string()));
    let _terms = SHELLS.map(|shell| world.open(shell, shell));
    assert_eq!(world.send(&["--all", "--wait", "echo hi"]).exits(0).out.matches("hi\n").count(), 3);
}

#[test]
fn the_runtime_folder_is_private_whatever_the_umask() {
    let world = World::new();
    world.run("chmod", &["755", "."]).exits(0);
    let _term = Term::spawn(world.command("sh", &["-c", "umask 0; exec nexus-shell --name t"]));
    world.ready("t");
    let (fifo, folder) = (world.fifo("t"), world.fifo("t").parent().unwrap().to_owned());
    for path in [&world.path("run"), &folder, &fifo, &folder.join("state.json")] {
        assert_eq!(fs::metadata(path).unwrap().mode() & 0o077, 0, "{path:?}");
    }
}
