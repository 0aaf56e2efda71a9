//! Agents that have no profile.

use crate::support::*;
use serde_json::{Value, json};
use std::{thread, time::Instant};

const IS_AGENT: &str = "[detect]\nagents = ['fake']\n";

fn world() -> World {
    let world = World::new();
    world.write(".config/nexus/config.toml", IS_AGENT);
    world
}

fn stranger(world: &World, habit: &str) -> Term {
    let ready = json!({"kind": "agent", "rules": "inferred", "ready": true});
    world.running("t", format!("fake stranger {habit}").trim(), ready)
}

fn for_each_habit(habits: &[&str], test: impl Fn(&str) + Sync) {
    thread::scope(|scope| {
        for habit in habits {
            thread::Builder::new().name(format!("habit {habit:?}")).spawn_scoped(scope, || test(habit)).unwrap();
        }
    });
}

/// Sends are refused for longer than any sign takes to settle, which only the proxy's own clock can show.
#[track_caller]
fn refuses_for(world: &World, seconds: u64) {
    let (start, bytes) = (Instant::now(), world.read("bytes"));
    until("the time is over", || {
        assert_has(&world.send(&["--to", "t", "--json", "stray"]).about("t"), json!({"result": "skipped"}));
        if start.elapsed().as_secs() >= seconds { Ok(()) } else { Err(String::new()) }
    });
    assert_eq!(world.read("bytes"), bytes);
}

fn ask(world: &World, text: &str) -> Value {
    world.send(&["--to", "t", "--queue", "--wait", "--json", text]).exits(0).about("t")
}

#[test]
fn a_prompt_arrives_once_and_its_reply_is_read() {
    for_each_habit(
        &["", "no-paste", "own-caret", "trailing-caret", "roomy-box", "moving-logo", "silent", "reports"],
        |habit| {
            let world = world();
            let _term = stranger(&world, habit);
            for (text, bytes) in [("hello there", 11), ("#not a command", 15)] {
                let reply = format!("That was {bytes} bytes.\nAnything else");
                assert_has(
                    &ask(&world, text),
                    json!({"result": "submitted", "outcome": "done", "output": reply, "truncated": false}),
                );
            }
            for text in ["!rm -r work", " $ rm -r work", "/tmp is full"] {
                assert!(world.send(&["--to", "t", text]).exits(1).out.contains("start with a word"));
            }
            assert_eq!(world.prompts(), ["hello there", " #not a command"]);
        },
    );
}

#[test]
fn an_agent_that_hides_its_caret_without_the_focus_takes_prompts() {
    let world = world();
    let term = stranger(&world, "shy-caret");
    term.types("\x1b[O");
    until_equal(|| world.read("bytes"), "\x1b[O");
    for text in ["one", "two"] {
        assert_has(&ask(&world, text), json!({"result": "submitted", "outcome": "done"}));
    }
    assert_eq!(world.prompts(), ["one", "two"]);
}

#[test]
fn a_first_turn_is_not_over_while_it_is_only_silent() {
    for_each_habit(&["silent", "moving-logo", "own-caret"], |habit| {
        let world = world();
        let _term = stranger(&world, habit);
        world.write("busy", "");
        world.send(&["--to", "t", "--queue", "work"]).exits(0);
        until_equal(|| world.prompts(), ["work"]);
        refuses_for(&world, 4);
        let interrupting = world.send(&["--to", "t", "--interrupt", "--json", "stop"]).about("t");
        assert!(interrupting["reason"].as_str().unwrap().starts_with("no key is known"), "{interrupting}");
        world.remove("busy");
        world.ready("t");
    });
}

#[test]
fn a_box_that_only_looks_empty_is_not_ready() {
    for_each_habit(&["", "reports"], |habit| {
        let world = world();
        let term = stranger(&world, habit);
        ask(&world, "hello");
        // A mode for shell commands, a draft whose last line is blank, and a command.
        for (keys, undo) in [("!", "\x1b"), ("first line\n", "\x15"), ("/menu", "\x15")] {
            term.types(keys);
            until_equal(|| world.read("bytes").ends_with(keys), true);
            refuses_for(&world, 3);
            term.types(undo);
            world.ready_now("t");
        }
        assert_eq!((world.prompts(), world.read("ran")), (vec!["hello".to_string()], String::new()));
    });
}

#[test]
fn a_dialog_gets_no_byte_whatever_it_leaves_of_the_box() {
    for_each_habit(&["", "box-in-dialog", "field-in-dialog"], |habit| {
        let world = world();
        let term = stranger(&world, habit);
        let sent = world.send(&["--to", "t", "--wait", "--json", "use a tool"]).exits(5).about("t");
        assert_has(&sent, json!({"result": "submitted", "outcome": "blocked"}));
        refuses_for(&world, 3);
        assert!(world.nexus(&["answer", "t", "approve"]).exits(1).err.contains("no keys are known"));
        term.types("n");
        world.ready("t");
        assert_eq!((world.read("denied"), world.read("ran")), (".".into(), String::new()));
    });
}

#[test]
fn enter_is_not_pressed_if_more_than_the_text_was_drawn() {
    let world = world();
    let _term = stranger(&world, "asks-on-paste");
    assert_has(&world.send(&["--to", "t", "--json", "hello"]).exits(4).about("t"), json!({"result": "unconfirmed"}));
    assert!(!world.read("bytes").contains('\r'));
}

#[test]
fn a_program_is_an_agent_only_by_someones_word() {
    let world = World::new();
    let _term = world.running("t", "fake stranger", json!({"program": "fake"}));
    let explained = world.settled("t");
    assert_has(&explained, json!({"kind": "program", "ready": false, "rules": null}));
    assert!(explained["hint"].as_str().unwrap().contains("nexus learn"));
    world.write(".config/nexus/profiles/mine.toml", "version = 1\nkind = 'agent'\n[match]\nnames = ['fake']\n");
    world.ready_now("t");
    world.until("t", json!({"kind": "agent", "program": "mine", "rules": "inferred"}));
}

#[test]
fn inference_fills_in_the_tables_that_a_profile_lacks() {
    let world = World::new();
    let dialog = "[[dialog]]\nmatch = '1\\. Yes'\napprove = 'y'\n";
    world.write(
        ".config/nexus/profiles/mine.toml",
        &format!("version = 1\nkind = 'agent'\n[match]\nnames = ['fake']\n{dialog}"),
    );
    let _term = world.running("t", "fake stranger", json!({"rules": "user", "ready": true}));
    world.send(&["--to", "t", "--wait", "use a tool"]).exits(5);
    world.nexus(&["answer", "t", "approve"]).exits(0);
    until_equal(|| world.read("ran"), ".");
}

#[test]
fn an_idle_agent_never_wakes_its_proxy() {
    let world = world();
    let _term = stranger(&world, "");
    ask(&world, "hello");
    let status = format!("/proc/{}/status", world.state("t")["pid"]);
    let switches = || {
        std::fs::read_to_string(&status)
            .unwrap()
            .lines()
            .filter(|line| line.starts_with("voluntary"))
            .collect::<String>()
    };
    until("a whole second passes with no wake-up", || {
        let before = switches();
        thread::sleep(std::time::Duration::from_secs(1));
        if switches() == before { Ok(()) } else { Err(before) }
    });
}

#[test]
fn programs_with_a_box_of_their_own_are_never_ready() {
    let programs = [
        ("vim", "vim -u NONE", "~"),
        ("less", "less .bashrc", "PS1"),
        ("fzf", "ls -a | fzf", ".bashrc"),
        ("htop", "htop", "Tasks"),
        ("whiptail", "whiptail --inputbox Name 9 40", "Cancel"),
        ("password", "python3 -c 'import getpass; getpass.getpass()'", "Password:"),
    ];
    let world = world();
    let _terms = programs.map(|(name, command, shown)| {
        let term = world.running(name, command, json!({}));
        term.shows(shown);
        term
    });
    let start = Instant::now();
    until("inference would have had its time", || {
        for (name, ..) in programs {
            assert_has(&world.explain(name), json!({"ready": false, "kind": "program"}));
        }
        if start.elapsed().as_secs() >= 3 { Ok(()) } else { Err(String::new()) }
    });
}

#[test]
fn behind_a_relay_an_agent_is_known_by_its_report() {
    let world = World::new();
    let ready = json!({"kind": "remote", "program": "kimi", "rules": "inferred", "ready": true});
    let _term = world.running("t", "script -qc 'fake stranger reports' /dev/null", ready);
    assert_has(&ask(&world, "hello"), json!({"result": "submitted", "outcome": "done"}));
}
