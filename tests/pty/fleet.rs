//! `watch`, `status`, `jump` and alerts.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::json;

#[test]
fn watch_tells_of_the_present_and_then_of_each_change() {
    let world = World::new();
    let first = world.open("first", "bash");
    let (watch, plain) = (Lines::start(&world, &["watch", "--json"]), Lines::start(&world, &["watch"]));
    let mut present = watch.until(json!({"event": "present"}));
    present.as_object_mut().unwrap().remove("event");
    assert_eq!(present, world.state("first"));
    plain.prints("present  first");

    let _second = world.open("second", "zsh");
    watch.until(json!({"event": "opened", "name": "second"}));
    first.types("read -s secret\r");
    watch.until(json!({"event": "changed", "name": "first", "state": "blocked"}));
    plain.prints("🔴 blocked");
    signal(&world.state("second")["pid"], Signal::SIGKILL);
    watch.until(json!({"event": "closed", "name": "second"}));

    // The proxy may be rebuilding its folder while this removes it.
    until("the folder is removed", || std::fs::remove_dir_all(world.path("run")).map_err(|error| error.to_string()));
    world.until("first", json!({"state": "blocked"}));
    let _third = world.open("third", "bash");
    watch.until(json!({"event": "opened", "name": "third"}));
    assert_eq!(watch.objects().iter().filter(|line| line["event"] == "closed").count(), 1);
}

#[test]
fn status_counts_the_other_terminals() {
    let world = World::new();
    assert_eq!(world.nexus(&["status"]).exits(0).out, "\n");
    let (own, _idle) = (world.open("own", "bash"), world.open("idle", "bash"));
    let _asks = world.running("asks", "read -s x", json!({"state": "blocked"}));
    assert_eq!(world.nexus(&["status"]).out, "🟢2 🔴1\n");
    let _busy = world.running("busy", "sleep 100", json!({"program": "sleep"}));
    assert_has(&world.nexus(&["status", "--json"]).json(), json!({"green": 2, "yellow": 1, "red": 1, "ready": 2}));
    world.write(".config/nexus/config.toml", "title.icons = 'plain'");
    own.types("nexus status\r");
    own.shows("+1 ~1 !1");
}

#[test]
fn jump_visits_each_question_and_then_what_is_unseen() {
    let world = World::new();
    let tmux = Tmux::start(&world, &["nexus-shell --name home"]);
    for name in ["a", "b", "done"] {
        tmux.run(&["new-window", "-d", &format!("nexus-shell --name {name}")]);
        world.ready(name);
    }
    let pane = |name| world.ready(name)["tmux_pane"].as_str().unwrap().to_string();
    let (a, b, done, _) = (pane("a"), pane("b"), pane("done"), pane("home"));
    assert!(world.nexus(&["jump"]).exits(1).err.contains("no other terminal needs you"));
    world.send(&["--to", "done", "true"]).exits(0);
    world.until("done", json!({"unseen": true}));
    for name in ["b", "a"] {
        world.send(&["--to", name, "read -s x"]).exits(0);
        world.until(name, json!({"state": "blocked"}));
    }
    let jump_to = |pane: &str| {
        tmux.run(&["run-shell", "nexus jump"]);
        assert_eq!(tmux.run(&["display-message", "-p", "#{pane_id}"]), pane);
    };
    [&b, &a, &b].into_iter().for_each(|pane| jump_to(pane));
    for (name, pane) in [("a", &a), ("b", &b)] {
        tmux.types(pane, "");
        world.ready(name);
    }
    jump_to(&done);
    world.until("done", json!({"unseen": false}));
    assert!(world.nexus(&["jump", "a"]).exits(0).err.contains(&format!("attach -t {a}")));
    let _plain = world.open("plain", "bash");
    assert!(world.nexus(&["jump", "plain"]).exits(1).err.contains("not in tmux"));
}

#[test]
fn a_question_and_the_end_of_long_work_are_raised_once_each() {
    let world = World::new();
    world.write("no-alerts.toml", "");
    let mut quiet = world.command(NEXUS_SHELL, &["--name", "quiet"]);
    quiet.env("NEXUS_CONFIG", world.path("no-alerts.toml"));
    let quiet = Term::spawn(quiet);
    world.ready("quiet");
    world.write(
        ".config/nexus/config.toml",
        "[alerts]\nnotification = true\nbell = true\nblocked_after = '100ms'\nfinished_after = '1s'\n\
         command = 'echo \"$NEXUS_EVENT $NEXUS_NAME $NEXUS_OUTCOME $NEXUS_EXIT_CODE $NEXUS_COMMAND\" >> ~/alerts'\n",
    );
    let term = world.open("t", "bash");
    let command = "sleep 1; read -p 'Sure? ' x; (exit $(echo 3))";
    world.send(&["--all", command]).exits(0);
    until_equal(|| world.read("alerts"), format!("needs_you t   {command}\n"));
    term.receives(b"\x1b]9;nexus: t needs you (bash: ");
    world.until("quiet", json!({"state": "blocked"}));
    world.send(&["--to", "quiet", "--force", "--wait", "y"]);
    world.send(&["--to", "t", "--force", "y"]).exits(0);
    until_equal(|| world.read("alerts"), format!("needs_you t   {command}\nfinished t error 3 {command}\n"));
    term.receives(b"failed with exit code 3 after");
    let count = |term: &Term| memchr::memmem::find_iter(&term.bytes(), b"\x1b]9;").count();
    assert_eq!((count(&term), count(&quiet)), (2, 0));
    term.receives(b"s\x07\x07");
}

#[test]
fn a_notification_suits_the_terminal_and_passes_through_tmux() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "[alerts]\nnotification = true\nblocked_after = '10ms'\n");
    let mut rxvt = world.command(NEXUS_SHELL, &["--name", "plain"]);
    rxvt.env("TERM", "rxvt-unicode");
    let (rxvt, tmux) = (Term::spawn(rxvt), Tmux::start(&world, &["nexus-shell --name pane"]));
    tmux.run(&["set-option", "-g", "allow-passthrough", "on"]);
    let client = Term::spawn(world.command("tmux", &["attach"]));
    client.shows("bash$");
    ["plain", "pane"].iter().for_each(|name| drop(world.ready(name)));
    world.send(&["--all", "read -s x"]).exits(0);
    rxvt.receives(b"\x1b]777;notify;nexus;plain needs you (");
    client.receives(b"\x1b]9;nexus: pane needs you (");
}

#[test]
fn the_end_of_a_task_runs_the_alert_command() {
    let world = World::new();
    let command = "echo \"$NEXUS_EVENT $NEXUS_NAME $NEXUS_OUTCOME $NEXUS_EXIT_CODE\" >> ~/alerts";
    world.write(".config/nexus/config.toml", &format!("[alerts]\nfinished_after = '0s'\ncommand = '{command}'\n"));
    world.task(&["--name", "job"], "exit 3");
    until_equal(|| world.read("alerts"), "finished job error 3\n");
}
