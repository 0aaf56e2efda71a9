//! No two terminals or tasks share a name.

use crate::support::*;
use nix::{sys::signal::Signal, sys::stat::Mode, unistd::mkfifo};
use serde_json::json;
use std::{fs, fs::File, thread};

const UNTIL_GO: &str = "until [ -e go ]; do sleep 0.05; done";

/// The names of all terminals, in the order of `nexus ls`.
fn names(world: &World) -> Vec<String> {
    let listed = world.nexus(&["ls", "--json"]).exits(0).json();
    listed.as_array().unwrap().iter().map(|terminal| terminal["name"].as_str().unwrap().into()).collect()
}

#[track_caller]
fn assert_taken(world: &World, name: &str) {
    for args in [&["spawn", "--name", name][..], &["run", "--name", name, "true"], &["name", name, "--to", "other"]] {
        let error = world.nexus(args).exits(1).err;
        assert!(error.contains(&format!("named `{name}` already")), "{args:?}: {error}");
    }
}

/// Stands in for a proxy from before names were locked: it has a state and `input`, and nothing else.
fn older_proxy(world: &World, name: &str) -> File {
    let mut state = world.state("other");
    state["id"] = format!("older-{name}").into();
    state["name"] = name.into();
    state["windowless"] = false.into();
    world.write(&format!("staged-{name}/state.json"), &state.to_string());
    let staged = world.path(&format!("staged-{name}"));
    mkfifo(&staged.join("input"), Mode::S_IRWXU).unwrap();
    let input = File::options().read(true).write(true).open(staged.join("input")).unwrap();
    fs::rename(staged, world.path(&format!("run/older-{name}"))).unwrap();
    input
}

#[test]
fn the_next_number_skips_those_that_were_given_as_names() {
    let world = World::new();
    let _other = world.open("other", "bash");
    world.nexus(&["spawn", "--name", "1"]).exits(0);
    let _older = older_proxy(&world, "2");
    world.nexus(&["name", "3", "--to", "other"]).exits(0);
    assert_eq!(world.nexus(&["spawn"]).exits(0).out, "4\n");
    world.nexus(&["spawn", "--name", "5"]).exits(0);
    let _term = Term::spawn(world.command(NEXUS_SHELL, &[]));
    until_equal(|| names(&world), ["1", "2", "3", "4", "5", "6"]);
}

#[test]
fn a_name_is_refused_whoever_has_it() {
    let world = World::new();
    let _terms = ["other", "window"].map(|name| world.open(name, "bash"));
    let _older = older_proxy(&world, "older");
    world.nexus(&["spawn", "--name", "spawned"]).exits(0);
    let running = world.task(&["--name", "running"], UNTIL_GO);
    world.task(&["--name", "pending", "--after", &running], "sleep 1000");
    for name in ["window", "older", "spawned", "running", "pending"] {
        assert_taken(&world, name);
    }
    assert_eq!(world.nexus(&["tasks", "--json"]).json().as_array().unwrap().len(), 2);
    world.nexus(&["name", "other", "--to", "other"]).exits(0);

    world.write("go", "");
    world.until_task("pending", "running");
    assert_eq!(names(&world), ["older", "other", "pending", "spawned", "window"]);
}

#[test]
fn an_mcp_client_is_refused_a_pending_tasks_name() {
    let world = World::new();
    let first = world.task(&[], UNTIL_GO);
    world.task(&["--name", "pending", "--after", &first], "true");
    let mcp = Mcp::start(&world, "auto", "");
    mcp.refuses("open_terminal", json!({"name": "pending"}), &["named `pending` already"]);
}

#[test]
fn a_shell_whose_name_is_taken_starts_with_a_number_after_it() {
    let world = World::new();
    let _first = world.open("api", "bash");
    let blocker = world.task(&[], UNTIL_GO);
    world.task(&["--name", "api-2", "--after", &blocker], "true");
    let second = world.start("api", "bash");
    second.shows("the name `api` is taken, so this terminal is `api-3`");
    world.ready("api-3");
    second.has_working_shell();
}

#[test]
fn a_name_is_free_as_soon_as_its_holder_has_gone() {
    let world = World::new();
    world.nexus(&["spawn", "--name", "a"]).exits(0);
    world.nexus(&["name", "b", "--to", "a"]).exits(0);
    let finished = world.task(&["--name", "a"], "true");
    world.output(&finished).exits(0);
    let blocker = world.task(&[], UNTIL_GO);
    world.task(&["--name", "a", "--after", &blocker], "true");
    world.nexus(&["kill", "a"]).exits(0);
    world.nexus(&["spawn", "--name", "a"]).exits(0);
    world.nexus(&["kill", "a"]).exits(0);

    let killed = world.nexus(&["spawn", "--name", "a", "--json"]).exits(0).json();
    signal(&killed["pid"], Signal::SIGKILL);
    until_equal(|| is_alive(&killed["pid"]), false);
    assert_eq!(world.nexus(&["spawn", "--name", "a"]).exits(0).out, "a\n");
}

#[test]
fn of_many_that_ask_for_a_name_at_once_one_gets_it() {
    let world = World::new();
    let _terms = ["x", "y"].map(|name| world.open(name, "bash"));
    let spawn = &["spawn", "--name", "same"][..];
    let run = &["run", "--name", "same", "sleep", "1000"][..];
    let asks = [spawn, run, &["name", "same", "--to", "x"], spawn, run, &["name", "same", "--to", "y"], spawn, run];
    let world = &world;
    let codes = thread::scope(|scope| {
        asks.map(|args| scope.spawn(move || world.nexus(args).code)).map(|asker| asker.join().unwrap())
    });
    assert_eq!(codes.iter().filter(|&&code| code == 0).count(), 1, "{codes:?}");

    let _shells = [(); 4].map(|()| world.start("w", "bash"));
    let shells = || names(world).into_iter().filter(|name| name.starts_with('w')).collect::<Vec<_>>();
    until_equal(shells, ["w", "w-2", "w-3", "w-4"]);
}

#[test]
fn a_pending_task_whose_name_an_older_proxy_has_taken_still_starts() {
    let world = World::new();
    let _other = world.open("other", "bash");
    let blocker = world.task(&[], UNTIL_GO);
    let id = world.task(&["--name", "job", "--after", &blocker], "sleep 1000");
    let _older = older_proxy(&world, "job");
    world.write("go", "");
    world.until("job-2", json!({"task": id}));
}
