//! `nexus learn`.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::json;

const PROFILE: &str = ".config/nexus/profiles/fake.toml";

#[test]
fn a_terminal_teaches_a_profile_that_is_in_force_at_once() {
    for habit in ["own-caret", "odd-prompt"] {
        let world = World::new();
        let term = world.running("t", &format!("fake stranger {habit}"), json!({"program": "fake"}));
        term.shows("Say something");
        let printed = world.nexus(&["learn", "t", "--print"]).exits(0).out;
        assert!(!world.path(PROFILE).exists() && printed.lines().count() < 30, "{printed}");

        let said = world.nexus(&["learn", "t"]).exits(0).out;
        assert!(said.contains("Wrote ~/.config/nexus/profiles/fake.toml") && said.contains("its dialogs"), "{said}");
        assert_eq!((world.read(PROFILE), world.read("bytes")), (printed, String::new()));
        world.until("t", json!({"kind": "agent", "rules": "user", "ready": true}));
        assert!(world.send(&["--to", "t", "--queue", "--wait", "hello"]).exits(0).out.starts_with("That was 5 bytes."));
        world.nexus(&["doctor"]).exits(0);
    }
}

#[test]
fn an_agent_whose_box_is_not_found_says_what_to_do() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "[detect]\nagents = ['fake']\n");
    let _term = world.running("t", "fake stranger odd-prompt", json!({"kind": "agent", "state": "running"}));
    assert!(world.explain("t")["hint"].as_str().unwrap().contains("nexus learn"));
}

#[test]
fn a_shell_a_draft_and_a_dialog_teach_nothing() {
    let world = World::new();
    let term = world.open("t", "bash");
    assert!(world.nexus(&["learn", "t"]).exits(1).err.contains("holds a shell"));
    term.types("fake stranger\r");
    term.shows("Say something");
    for (keys, shown) in [("use a tool", "❯ use a tool"), ("\r", "1. Yes")] {
        term.types(keys);
        term.shows(shown);
        assert!(world.nexus(&["learn", "t"]).exits(1).err.contains("no empty input"));
    }
    assert!(world.nexus(&["learn", "t", "--program", "../x"]).exits(1).err.contains("cannot name a profile"));
    assert!(!world.path(".config/nexus/profiles").exists());
}

#[test]
fn a_restyled_agent_is_pointed_out_and_keeps_its_other_rules() {
    let world = World::new();
    let _term =
        world.running("t", "(exec -a gemini fake stranger)", json!({"program": "gemini", "rules_outdated": true}));
    assert!(world.explain("t")["hint"].as_str().unwrap().contains("restyled"));
    assert!(world.nexus(&["doctor"]).exits(1).out.contains("nexus learn t"));
    world.write(".config/nexus/profiles/gemini.toml", "# mine, and broken\n");
    assert!(world.nexus(&["learn", "t"]).exits(0).out.contains("gemini.toml.old1"));
    assert_eq!(world.read(".config/nexus/profiles/gemini.toml.old1"), "# mine, and broken\n");
    assert!(world.read(".config/nexus/profiles/gemini.toml").contains("inherit = true"));
    world.until("t", json!({"program": "gemini", "rules": "user", "rules_outdated": false, "ready": true}));
}

#[test]
fn an_agent_behind_a_relay_can_be_learned() {
    let world = World::new();
    let term = world.running("t", "script -qc 'fake stranger odd-prompt' /dev/null", json!({"kind": "remote"}));
    term.shows("Say something");
    assert!(world.nexus(&["learn", "t"]).exits(1).err.contains("--program"));
    world.nexus(&["learn", "t", "--program", "far"]).exits(0);
    world.until("t", json!({"kind": "remote", "program": "far", "ready": true}));
    world.send(&["--to", "t", "--wait", "hello"]).exits(0);
    assert_eq!(world.prompts(), ["hello"]);
}

#[test]
fn a_recording_teaches_the_keys_of_a_dialog() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "[detect]\nagents = ['fake']\n");
    let term = world.running("t", "fake stranger", json!({"kind": "agent", "ready": true}));
    let recorder = world.command("nexus", &["record", "t", "t.cast"]).spawn().unwrap();
    until_equal(|| world.read("t.cast").contains("\"k\""), true);
    // A replay sees the agent afresh, and gives it time to start.
    let quiet = world.explain("t")["quiet_ms"].as_u64().unwrap();
    until_equal(|| world.explain("t")["quiet_ms"].as_u64() > Some(quiet + 2000), true);
    for answer in ["y", "n"] {
        world.send(&["--to", "t", "--wait", "use a tool"]).exits(5);
        term.types(answer);
        world.ready("t");
    }
    signal(&recorder.id().into(), Signal::SIGINT);
    Ran::wait_for(recorder).exits(0);

    world.nexus(&["learn", "--from", "t.cast", "--program", "fake"]).exits(0);
    world.ready_now("t");
    for (answer, file) in [("approve", "ran"), ("deny", "denied")] {
        world.send(&["--to", "t", "--queue", "--wait", "use a tool"]).exits(5);
        world.nexus(&["answer", "t", answer]).exits(0);
        until_equal(|| world.read(file), "..");
    }
    world.write("empty.cast", "{\"version\": 2, \"width\": 80, \"height\": 24}\n");
    assert!(world.nexus(&["learn", "--from", "empty.cast", "--program", "x"]).exits(1).err.contains("no empty input"));
}
