//! `nexus dialogs`, and the answers beyond approve and deny.

use crate::support::*;
use serde_json::{Value, json};
use std::{fs, os::unix::fs::symlink};

const DOWN: &str = "\x1b[B";

/// Sends a prompt to the terminal `t`, and returns the id of the dialog that it brings.
#[track_caller]
fn ask(world: &World, prompt: &str) -> String {
    world.ready_now("t");
    world.send(&["--to", "t", "--wait", prompt]).exits(5);
    dialog_id(world)
}

fn dialog_id(world: &World) -> String {
    world.explain("t")["dialog"]["id"].as_str().unwrap().into()
}

fn answer(world: &World, words: &[&str]) -> Ran {
    world.nexus(&[&["answer", "t"], words].concat())
}

fn names(rows: &Ran) -> Value {
    column(rows.json().as_array().unwrap(), "name")
}

#[test]
fn open_dialogs_are_listed_with_their_choices_the_oldest_first() {
    let world = World::new();
    assert_eq!(world.nexus(&["dialogs", "--json"]).exits(0).json(), json!([]));
    let _idle = world.open("idle", "bash");
    let none = world.nexus(&["dialogs"]).exits(0);
    assert_eq!((none.out.as_str(), none.err.as_str()), ("", "No dialog is open.\n"));

    let _agent = world.agent("t", "");
    let id = ask(&world, "pick");
    let _question = world.running("a", "read -p 'Go on? [y/N] '", json!({"state": "blocked"}));
    let _password = world.running("b", "read -sp 'Password: '", json!({"state": "blocked"}));
    let all = world.nexus(&["dialogs", "--json"]).exits(0);
    assert_eq!(names(&all), json!(["t", "a", "b"]));
    let choices = ["Yes", "Yes, and don't ask again", "No"];
    assert_has(&all.about("t")["dialog"], json!({"id": id, "choices": choices, "always": 2, "yes_no": true}));
    assert_has(&all.about("a")["dialog"], json!({"choices": ["Yes", "No"], "always": null, "yes_no": true}));
    assert_has(&all.about("b")["dialog"], json!({"choices": [], "yes_no": false}));

    assert_eq!(names(&world.nexus(&["dialogs", "--agents", "--json"]).exits(0)), json!(["t"]));
    assert_eq!(names(&world.nexus(&["dialogs", "a,idle", "--json"]).exits(0)), json!(["a"]));
    world.nexus(&["dialogs", "nobody"]).exits(1);
    let shown = world.nexus(&["dialogs"]).exits(0).out;
    let listing = "  │ Run the gizmo?\n  1. Yes\n  2. Yes, and don't ask again  [always]\n  3. No\n";
    assert!(shown.contains(listing) && shown.contains("nexus attach b"), "{shown}");

    let offered = shown.lines().find(|line| line.starts_with("  nexus answer t ")).unwrap();
    assert!(world.run("sh", &["-c", offered]).exits(0).out.starts_with("Approved in t:\n  Run the gizmo?\n"));
    assert_eq!(world.read("chosen"), "1");
}

#[test]
fn each_answer_makes_its_choice_and_is_reported_and_logged_as_what_it_means() {
    let world = World::new();
    let _term = world.agent("t", "");
    for (prompt, word, answered, choice, logged) in [
        ("pick a", "approve", "approved", None, "approve"),
        ("pick b", "Always", "approved", Some("Yes, and don't ask again"), "approve"),
        ("pick c", "3", "denied", Some("No"), "deny"),
        ("colour d", "1", "answered", Some("Red"), "other"),
        ("colour e", "2", "answered", Some("No colour"), "other"),
    ] {
        let id = ask(&world, prompt);
        let report = answer(&world, &[word, "--expect", &id, "--json"]).exits(0).json();
        assert_has(&report, json!({"name": "t", "result": "submitted", "answer": answered, "choice": choice}));
        let entry = world.logged(json!({"text": prompt, "outcome": "done"}));
        assert_has(&entry["dialogs"][0], json!({"answer": logged, "by": "cli"}));
    }
    assert_eq!(world.read("chosen"), "12312");
}

#[test]
fn a_choice_is_found_wherever_the_user_has_left_the_pointer() {
    let world = World::new();
    let term = world.agent("t", "");
    let id = ask(&world, "pick");
    term.types(&DOWN.repeat(2));
    term.shows("❯ 3. No");
    answer(&world, &["approve", "--expect", &id]).exits(0);
    assert_eq!(world.read("chosen"), "1");
}

#[test]
fn an_answer_never_lands_on_the_next_dialog() {
    let world = World::new();
    let term = world.agent("t", "");
    let first = ask(&world, "pick twice");
    term.types("\r");
    until_equal(|| world.read("chosen"), "1");
    world.settled("t");
    for words in [&["always"][..], &["2"], &["approve"], &["deny", "--message", "why"]] {
        let refused = answer(&world, &[words, &["--expect", &first]].concat()).exits(1);
        assert!(refused.err.contains("the dialog has changed"), "{refused:?}");
    }
    answer(&world, &["2", "--expect", &dialog_id(&world)]).exits(0);
    world.settled("t");
    assert_eq!((world.read("chosen"), world.prompts()), ("12".into(), vec!["pick twice".into()]));
}

#[test]
fn enter_is_not_pressed_unless_the_pointer_has_followed() {
    let world = World::new();
    let _term = world.agent("t", "");
    // The pointer is on that choice already. But no rule knows this list, so it could be mere text.
    ask(&world, "colour stuck");
    let report = answer(&world, &["1", "--json"]).exits(1).json();
    assert_has(&report, json!({"result": "failed", "answer": null, "choice": null}));
    assert!(report["reason"].as_str().unwrap().contains("nothing was chosen"), "{report}");
    assert_eq!(world.read("chosen"), "");
}

#[test]
fn what_a_dialog_does_not_offer_is_refused_with_the_remedy() {
    let world = World::new();
    let _term = world.agent("t", "");
    let refuses = |words: &[&str], code, cause| {
        let refused = answer(&world, words).exits(code);
        assert!(refused.err.contains(cause), "{words:?}: {refused:?}");
    };
    ask(&world, "pick");
    refuses(&["4"], 1, "its choices are 1 to 3");
    refuses(&["2", "--message", "why"], 1, "only with a denial");
    refuses(&["approve", "--message", "why"], 2, "only with a denial");
    refuses(&["deny", "--message", "a\x1bb"], 2, "control character");
    refuses(&["deny", "--message", ""], 2, "empty");
    refuses(&["0"], 2, "counted from 1");
    refuses(&["yes"], 2, "approve, always, deny");
    refuses(&[], 2, "approve, always, deny");
    answer(&world, &["deny"]).exits(0);
    ask(&world, "tool");
    refuses(&["always"], 1, "approve it once");
    refuses(&["1"], 1, "--keys");
    assert_eq!([world.read("chosen"), world.read("ran"), world.read("denied")], ["3", "", ""]);
}

#[test]
fn the_reason_for_a_denial_goes_first_and_held_text_stays_paused() {
    let world = World::new();
    let _term = world.agent("t", "");
    ask(&world, "pick");
    world.send(&["--to", "t", "--queue", "commit and push"]).exits(0);
    let report = answer(&world, &["deny", "--message", "--not that one", "--json"]).exits(0).json();
    assert_has(&report, json!({"result": "submitted", "answer": "denied"}));
    world.nexus(&["output", report["message"]["send_id"].as_str().unwrap()]).exits(0);
    assert_eq!(world.prompts(), ["pick", "--not that one"]);
    let state = world.settled("t");
    assert!(state["queued"] == 1 && state["queue_paused"].is_string(), "{state:#}");
}

#[test]
fn a_reason_waits_through_a_further_dialog_and_its_denial() {
    let world = World::new();
    let _term = world.agent("t", "");
    ask(&world, "pick twice");
    let denied = answer(&world, &["3", "--message", "first reason"]).exits(0).out;
    assert!(denied.starts_with("Denied in t:") && denied.contains("queued as the next prompt"), "{denied}");
    answer(&world, &["deny", "--message", "second reason"]).exits(0);
    until_equal(|| world.prompts(), ["pick twice", "first reason", "second reason"]);
    assert_eq!(world.read("chosen"), "33");
}

#[test]
fn a_reason_never_reaches_a_shell() {
    let world = World::new();
    let _term = world.running("t", "read -p 'Go on? [y/N] '; echo $REPLY > reply", json!({"state": "blocked"}));
    let refused = answer(&world, &["deny", "--message", "touch ran"]).exits(1);
    assert!(refused.err.contains("not an agent"), "{refused:?}");
    assert!(answer(&world, &["2"]).exits(0).out.starts_with("Denied in t:"));
    until_equal(|| world.read("reply"), "n\n");
    world.settled("t");
    assert!(!world.path("ran").exists());
}

#[test]
fn options_choose_the_terminal_if_they_leave_only_one() {
    let world = World::new();
    let question = "read -p 'Go on? [y/N] '";
    let _terms = ["a", "b"].map(|name| world.running(name, question, json!({"state": "blocked"})));
    assert!(world.nexus(&["answer", "--all", "approve"]).exits(1).err.contains("name one of a, b"));
    world.nexus(&["answer", "--to", "a", "deny"]).exits(0);
    world.ready("a");
    assert!(world.nexus(&["answer", "--state", "blocked", "approve"]).exits(0).out.starts_with("Approved in b:"));
}

#[test]
fn an_older_proxy_is_not_asked_for_what_it_cannot_do() {
    let world = World::new();
    let _term = world.agent("t", "");
    ask(&world, "pick");
    world.settled("t");
    let mut older = world.state("t");
    older["revision"] = 4.into();
    fs::write(world.fifo("t").with_file_name("state.json"), older.to_string()).unwrap();
    for words in [&["always"][..], &["2"], &["deny", "--message", "why"]] {
        assert!(answer(&world, words).exits(1).err.contains("an older nexus"), "{words:?}");
    }
    assert_eq!(world.read("chosen"), "");
}

#[test]
fn dialogs_on_another_machine_are_listed_and_answered() {
    let (world, here) = (World::new(), World::new());
    world.write(".cargo/bin/none", "");
    symlink(env!("CARGO_BIN_EXE_nexus"), world.path(".cargo/bin/nexus")).unwrap();
    let sshd = Sshd::start(&world, "/bin/bash");
    here.write("ssh_config", &format!("Host far\n{}", sshd.settings));
    here.write(".config/nexus/config.toml", "[remote]\nssh = ['ssh', '-F', 'ssh_config']\ntimeout = '80s'\n");
    let _term = world.agent("t", "");
    let id = ask(&world, "pick twice");

    let listed = here.nexus(&["dialogs", "--host", "far"]).exits(0).out;
    assert!(listed.contains(&format!("nexus answer t --host far --expect {id} ")), "{listed}");
    let approved = answer(&here, &["--host", "far", "--expect", &id, "always"]).exits(0).out;
    assert!(approved.starts_with("Approved in far:t:"), "{approved}");
    answer(&here, &["--host", "far", "--expect", &id, "deny"]).exits(1);
    answer(&here, &["--host", "far", "deny", "--message", "it's $HOME again"]).exits(0);
    until_equal(|| world.prompts(), ["pick twice", "it's $HOME again"]);
    assert_eq!(world.read("chosen"), "23");
}

#[test]
fn an_answer_reaches_an_agent_that_ignores_keys_while_its_dialog_is_new() {
    let world = World::new();
    let _term = world.agent("t", "");
    world.send(&["--to", "t", "pick twice, wary"]).exits(0);
    world.until("t", json!({"state": "blocked"}));
    answer(&world, &["approve"]).exits(0);
    answer(&world, &["deny"]).exits(0);
    assert_eq!(world.read("chosen"), "13");
}
