//! `nexus keep`: terminals that outlive their window.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::{Value, json};

fn kept(world: &World, name: &str, shell: &str) -> Term {
    let term = Term::spawn(world.command(NEXUS_SHELL, &["--name", name, "--shell", shell, "--keep"]));
    world.until(name, json!({"ready": true, "keep": true}));
    term
}

fn is_gone(world: &World, name: &str) {
    until_equal(|| world.state(name), Value::Null);
}

#[test]
fn no_shell_sees_a_hang_up_or_runs_a_half_typed_line() {
    for_each_shell(|shell| {
        let world = World::new();
        let mut term = kept(&world, "t", shell);
        term.types("touch half");
        world.until("t", json!({"draft": true}));
        term.hang_up();
        let state = world.until("t", json!({"windowless": true, "keep": true, "draft": true}));
        signal(&state["pid"], Signal::SIGHUP);
        assert!(world.nexus(&["ls"]).out.contains("kept, no window"));
        assert!(world.nexus(&["doctor"]).out.contains("with no window; `nexus attach t`"));
        assert!(world.nexus(&["keep", "t", "--off"]).exits(1).err.contains("`nexus kill` ends it"));

        let viewer = world.attach(&["t"]);
        viewer.shows("touch half");
        viewer.types("-whole\r");
        until_equal(|| world.path("half-whole").exists(), true);
        assert!(!world.path("half").exists());
        world.nexus(&["kill", "t"]).exits(0);
        until_equal(|| is_alive(&state["shell_pid"]), false);
    });
}

#[test]
fn a_paste_that_was_cut_off_is_closed_and_not_run() {
    let world = World::new();
    let mut term = kept(&world, "t", "bash");
    term.types("\x1b[200~touch cut\rtouch of");
    world.until("t", json!({"ready": false}));
    term.hang_up();
    world.until("t", json!({"windowless": true}));
    let viewer = world.attach(&["t"]);
    viewer.shows("touch of");
    viewer.types("\x03");
    world.ready("t");
    viewer.has_working_shell();
    assert!(!world.path("cut").exists());
}

#[test]
fn queries_are_answered_at_the_old_size_once_the_window_has_gone() {
    let world = World::new();
    let mut term = world.open("t", "bash");
    term.types("nexus keep\r");
    term.shows("t is kept");
    term.hang_up();
    world.until("t", json!({"windowless": true, "ready": true}));
    assert_eq!(world.send(&["--to", "t", "--wait", "stty size"]).exits(0).out, "30 100\n");
    world.send(&["--to", "t", r"fake keys '\e[c'"]).exits(0);
    until_equal(|| world.read("bytes"), "\x1b[?62;22c");
}

#[test]
fn the_users_word_overrules_the_setting() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "[shell]\nkeep = 'always'\n");
    let mut terms = ["stays", "goes"].map(|name| world.open(name, "bash"));
    assert_eq!(world.nexus(&["keep", "goes", "--off"]).exits(0).out, "goes ends with its window\n");
    assert!(world.nexus(&["keep"]).exits(1).err.contains("not a nexus terminal"));
    terms.iter_mut().for_each(Term::hang_up);
    is_gone(&world, "goes");
    let state = world.until("stays", json!({"windowless": true}));
    world.write(".config/nexus/config.toml", "");
    assert_has(&world.explain("stays"), json!({"keep": true}));
    signal(&state["pid"], Signal::SIGTERM);
    is_gone(&world, "stays");
}

#[test]
fn one_that_is_kept_for_its_agent_ends_after_that_and_its_last_viewer() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "[shell]\nkeep = 'agents'\n");
    let mut terms = [world.open("shell", "bash"), world.agent("alone", ""), world.agent("viewed", "")];
    terms.iter_mut().for_each(Term::hang_up);
    is_gone(&world, "shell");
    let [alone, viewed] = ["alone", "viewed"].map(|name| world.until(name, json!({"windowless": true, "keep": true})));

    // A stopped agent is still work.
    signal(&alone["program_pid"], Signal::SIGSTOP);
    world.until("alone", json!({"kind": "shell", "state": "idle"}));
    world.send(&["--to", "alone", "--force", "fg"]).exits(0);
    world.until("alone", json!({"kind": "agent"}));
    signal(&alone["program_pid"], Signal::SIGKILL);
    is_gone(&world, "alone");

    let viewer = world.attach(&["viewed"]);
    viewer.receives(b"\x1b[?2004h");
    signal(&viewed["program_pid"], Signal::SIGKILL);
    world.until("viewed", json!({"kind": "shell", "state": "idle"}));
    viewer.has_working_shell();
    viewer.types("\x1d");
    is_gone(&world, "viewed");
}

#[test]
fn it_outlives_a_tmux_pane_a_tmux_server_and_an_outer_proxy() {
    let world = World::new();
    let tmux = Tmux::start(&world, &["nexus-shell --keep --name server"]);
    tmux.run(&["new-window", "nexus-shell --keep --name pane"]);
    let mut outer = world.open("outer", "bash");
    outer.types("nexus-shell --keep --name nested\r");
    for name in ["server", "pane", "nested"] {
        world.ready(name);
    }
    tmux.run(&["kill-pane", "-t", world.state("pane")["tmux_pane"].as_str().unwrap()]);
    drop(tmux);
    outer.hang_up();
    is_gone(&world, "outer");
    for name in ["server", "pane", "nested"] {
        world.until(name, json!({"windowless": true, "tmux_pane": null, "parent": null}));
        assert_eq!(world.send(&["--to", name, "--wait", "echo here"]).exits(0).out, "here\n");
    }
}

#[test]
fn a_window_that_takes_no_output_is_left_behind_and_catches_up() {
    let world = World::new();
    let term = kept(&world, "t", "bash");
    term.set_flowing(false);
    world.send(&["--to", "t", "--queue", "--wait", "-q", "seq 50000"]).exits(0);
    term.set_flowing(true);
    term.shows("50000\nbash$");
    term.types("fake keys '\\e[c\\e[6n'\r");
    until_equal(|| world.read("bytes").ends_with('R'), true);
    assert_eq!(world.read("bytes").matches('c').count(), 1);
}

#[test]
fn it_moves_when_the_last_logout_takes_the_runtime_folder() {
    let world = World::with_default_runtime_folder();
    let machine = Enclosure::new(&world, "mount -t tmpfs none /run; mkdir -p /run/user/0");
    let mut term = machine.open("t");
    machine.run("nexus keep t").exits(0);
    term.hang_up();
    machine.until("t", json!({"windowless": true}));
    machine.run("rm -r /run/user/0").exits(0);
    machine.until("t", json!({"ready": true}));
    machine.run("test ! -e /run/user/0 && mkdir /run/user/0").exits(0);
    assert_eq!(machine.run("nexus-send --to t --wait 'echo here'").exits(0).out, "here\n");
    machine.run("nexus kill t").exits(0);
}
