//! What gets into the log, and how it is read.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use std::fs;

/// Types keys, and presses Enter once the box shows them.
fn submit(world: &World, term: &Term, keys: &str, shown: &str) {
    world.ready_now("t");
    term.types(keys);
    term.shows(shown);
    term.types("\r");
}

#[test]
fn turns_have_their_prompt_author_reply_and_outcome() {
    let world = World::new();
    let term = world.agent("t", "");
    submit(&world, &term, "hellp\x7fo", "» hello");
    let typed = world.logged(json!({"text": "hello", "outcome": "done"}));
    let state = world.until("t", json!({"ready": true, "unseen": true}));
    assert_has(
        &typed,
        json!({"version": 1, "type": "turn", "terminal": state["id"], "name": "t", "host": state["host"], "program": "gizmo",
               "cwd": world.home, "by": "user", "exit_code": null, "output": "reply of 5 bytes", "truncated": false,
               "dialogs": []}),
    );
    assert_has(
        &state["last_turn"],
        json!({"id": typed["id"], "text": "hello", "output": typed["output"], "outcome": "done"}),
    );
    assert!(world.nexus(&["ls"]).out.contains("done: reply of 5 bytes"));

    let long = format!("{}\nand a second line", "a long line ".repeat(10));
    submit(&world, &term, &format!("see \x1b[200~{long}\x1b[201~"), "[pasted]");
    world.logged(json!({"text": format!("see {long}"), "outcome": "done"}));

    let _desk = world.open("desk", "bash");
    world.ready_now("t");
    world.send(&["--to", "desk", "--wait", "nexus-send --to t --wait fail"]).exits(5);
    world.logged(json!({"text": "fail", "by": "cli:desk", "outcome": "error", "output": "error: the model is down"}));
    world.logged(json!({"type": "command", "name": "desk", "by": "cli", "exit_code": 5, "outcome": "error"}));

    fs::write(world.fifo("t"), "from a pipe\n").unwrap();
    world.logged(json!({"text": "from a pipe", "by": "fifo", "outcome": "done"}));
    world.ready_now("t");
    world.send(&["--to", "t", "--keys", "'by keys' 200ms enter"]).exits(0);
    world.logged(json!({"text": "by keys", "by": "cli", "outcome": "done"}));
    assert_eq!(world.log(&["t"]).len(), 5);
}

#[test]
fn an_enter_that_only_breaks_the_line_is_no_turn() {
    let world = World::new();
    let term = world.agent("t", "burst");
    submit(&world, &term, "\x1b[200~one\x1b[201~", "» one");
    world.until("t", json!({"state": "waiting", "draft": true}));
    term.types("two");
    term.shows("  two");
    world.settled("t");
    term.types("\r");
    world.logged(json!({"text": "one\ntwo", "outcome": "done"}));
    assert_eq!((world.log(&[]).len(), world.prompts()), (1, vec!["one\ntwo".to_string()]));
}

#[test]
fn dialogs_say_who_answered_what() {
    let world = World::new();
    let term = world.agent("t", "");
    let answers: [(&dyn Fn(), _, _); 4] = [
        (&|| term.types("y"), "approve", "user"),
        (&|| term.types("n"), "deny", "user"),
        (&|| drop(world.nexus(&["answer", "t", "approve"]).exits(0)), "approve", "cli"),
        (&|| drop(world.send(&["--to", "t", "--keys", "n"]).exits(0)), "deny", "cli"),
    ];
    for (answer, word, by) in answers {
        world.ready_now("t");
        let id = world.send(&["--to", "t", "--wait", "--json", "tool"]).exits(5).about("t")["send_id"].clone();
        answer();
        let dialog = json!({"text": "Shall the gizmo proceed\n(y) aye   (n) nay", "answer": word, "by": by});
        world.logged(json!({"id": id, "outcome": "done", "dialogs": [dialog]}));
    }
    assert!(world.nexus(&["log"]).out.contains("tool [1 denied] → "));
    assert!(world.nexus(&["log", "--full"]).out.contains("**Dialog, approved by user:**\n\n```text\nShall the gizmo"));
}

#[test]
fn a_question_that_is_asked_twice_has_both_answers() {
    let world = World::new();
    let term = world.open("t", "bash");
    let command = "for n in 1 2; do read -p 'Go on? [y/N] '; touch asked$n; done";
    world.send(&["--to", "t", "--wait", command]).exits(5);
    term.types("n\x7fyes\r");
    until_equal(|| world.path("asked1").exists(), true);
    world.settled("t");
    term.types("\r");
    let entry = world.logged(json!({"text": command, "outcome": "done", "truncated": false}));
    assert_eq!(column(entry["dialogs"].as_array().unwrap(), "answer"), json!(["approve", "deny"]));
}

#[test]
fn a_turn_whose_proxy_is_killed_is_cut_off_once_with_its_dialog() {
    let world = World::new();
    let _term = world.agent("t", "");
    let id = world.send(&["--to", "t", "--wait", "--json", "tool"]).exits(5).about("t")["send_id"].clone();
    let dialogs = json!([{"text": "Shall the gizmo proceed\n(y) aye   (n) nay", "answer": null, "by": null}]);
    world.logged(json!({"id": id, "outcome": "running", "dialogs": dialogs}));
    signal(&world.state("t")["pid"], Signal::SIGKILL);
    world.logged(json!({"id": id, "text": "tool", "outcome": "cut_off", "dialogs": dialogs}));
    assert_eq!((world.log(&[]).len(), world.stored().lines().count()), (1, 1));
    assert!(world.nexus(&["output", id.as_str().unwrap()]).exits(5).err.contains("its end was not recorded"));
}

#[test]
fn output_and_the_last_reply_outlive_their_terminal() {
    let world = World::new();
    let mut term = world.open("t", "bash");
    let sent = world.send(&["--to", "t", "--wait", "--json", "echo kept; (exit 3)"]).exits(5).about("t");
    term.types("exit 7\r");
    term.exit_status();
    let collected = world.nexus(&["output", sent["send_id"].as_str().unwrap(), "--json"]).exits(5).json();
    assert_has(&collected, json!({"output": "kept", "exit_code": 3, "outcome": "error", "retrieval": "success"}));
    assert_eq!(world.nexus(&["read", "t", "--last"]).exits(0).out, "kept\n");
    assert_has(&world.log(&["t"])[1], json!({"type": "close", "exit_code": 7, "outcome": "closed", "output": null}));
    assert!(world.nexus(&["output", "s-00000000-00000000"]).exits(1).err.contains("the log does not have that send"));
}

#[test]
fn several_last_replies_are_read_at_once_and_then_count_as_seen() {
    let world = World::new();
    let _terms = [world.agent("a", ""), world.agent("b", "")];
    world.send(&["--agents", "--template", "hi {name}"]).exits(0);
    for name in ["a", "b"] {
        world.until(name, json!({"unseen": true}));
    }
    let printed = world.nexus(&["read", "b", "a", "--last"]).exits(0).out;
    assert_eq!(printed, "── b ──\nreply of 4 bytes\n\n── a ──\nreply of 4 bytes\n");
    assert_eq!(column(&world.states(), "unseen"), json!([false, false]));
    assert_has(&world.nexus(&["read", "*", "--last", "--json"]).about("b"), json!({"outcome": "done"}));
    world.send(&["--to", "a", "--wait", "again"]).exits(0);
    assert_has(&world.state("a"), json!({"unseen": false}));
}

#[test]
fn a_spawned_program_leaves_its_status_and_last_screen() {
    let world = World::new();
    world.nexus(&["spawn", "--name", "dies", "--", "sh", "-c", "echo starting; echo no such model >&2; exit 4"]);
    world.logged(json!({"type": "close", "name": "dies", "program": "sh", "outcome": "error", "exit_code": 4,
                        "output": "starting\nno such model"}));
    world.nexus(&["spawn", "--name", "killed", "--", "sleep", "1000"]).exits(0);
    world.nexus(&["kill", "killed"]).exits(0);
    assert_has(&world.log(&["killed"])[0], json!({"text": "sleep 1000", "outcome": "closed"}));
}

#[test]
fn held_text_that_never_went_is_kept_unless_it_is_private_or_withdrawn() {
    let world = World::new();
    let _term = world.agent("t", "");
    world.write("busy", "");
    world.send(&["--to", "t", "work and quit"]).exits(0);
    let hold = |args: &[&str]| {
        world.send(&[&["--to", "t", "--queue", "--json"], args].concat()).exits(0).about("t")["send_id"].clone()
    };
    hold(&["secret withdrawn"]);
    world.nexus(&["queue", "--to", "t", "--clear"]).exits(0);
    let ids = [hold(&["then this"]), hold(&[" secret spaced"]), hold(&["--keys", "'secret keys'"])];
    world.remove("busy");
    world.logged(json!({"text": "work and quit", "outcome": "closed"}));
    world.logged(json!({"id": ids[2]}));
    let dropped = world.log(&["--type", "dropped"]);
    assert_eq!((column(&dropped, "id"), column(&dropped, "text")), (json!(ids), json!(["then this", null, null])));
    assert!(dropped[0]["reason"].as_str().unwrap().contains("has exited") && !world.stored().contains("secret"));
}

#[test]
fn typed_commands_are_kept_only_on_request_and_never_with_output_or_a_leading_space() {
    for_each_shell(|shell| {
        let world = World::new();
        let term = world.open("t", shell);
        let run = |line: &str| {
            term.types(&format!("{line}; echo >> ran\r"));
            until_equal(|| world.path("ran").exists(), true);
            world.remove("ran");
            world.ready_now("t");
        };
        run("echo secret before");
        assert_has(&world.state("t")["last_turn"], json!({"exit_code": 0, "output": null}));
        world.write(".config/nexus/config.toml", "[log]\ntyped_commands = true\n");
        world.explain("t");
        run(" echo secret spaced");
        assert_has(&world.state("t"), json!({"last_turn": null}));
        world.send(&["--to", "t", "--wait", " echo secret sent"]).exits(0);
        run("printf sec%s ret");
        world.logged(json!({"text": "printf sec%s ret; echo >> ran", "by": "user", "output": null, "exit_code": 0}));
        assert!(world.log(&[]).len() == 1 && !world.stored().contains("secret"), "{}", world.stored());
    });
}

#[test]
fn nothing_that_is_given_to_a_password_prompt_is_stored() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "[log]\ntyped_commands = true\n");
    world.write("hidden", "read -rs -p 'Password: ' word; echo \"it was $word\"");
    world.write("echoed", "read -r -p 'API key: ' word; read -r -p \"Use $word? \" reply");
    let term = world.open("t", "bash");
    let force = |args: &[&str]| drop(world.send(&[&["--to", "t", "--force"], args].concat()).exits(0));
    let answers: [&dyn Fn(); 3] =
        [&|| term.types("hunter2\r"), &|| force(&["hunter2"]), &|| force(&["--keys", "'hunter2' enter"])];
    for command in ["bash hidden", "bash echoed", "script -qc 'bash hidden' /dev/null"] {
        for answer in answers {
            let id = world.send(&["--to", "t", "--wait", "--json", command]).exits(5).about("t")["send_id"].clone();
            answer();
            if command == "bash echoed" {
                until_equal(|| world.explain("t")["dialog"]["text"].clone(), "Use hunter2?");
                term.types("y\r");
            }
            let entry = world.logged(json!({"id": id, "outcome": "done", "text": command, "output": null}));
            assert_has(&entry["dialogs"][0], json!({"text": "(a password prompt)", "answer": "other"}));
            world.ready_now("t");
        }
    }
    // Text that is held at the prompt goes to the shell afterwards.
    world.send(&["--to", "t", "--wait", "bash hidden"]).exits(5);
    world.send(&["--to", "t", "--queue", "touch hunter2"]).exits(0);
    term.types("\r");
    until_equal(|| world.path("hunter2").exists(), true);

    world.nexus(&["spawn", "--name", "s", "--", "bash", "hidden"]).exits(0);
    world.until("s", json!({"state": "blocked"}));
    world.send(&["--to", "s", "--force", "hunter2"]).exits(0);
    world.logged(json!({"name": "s", "type": "close", "outcome": "done", "output": null}));
    world.ready_now("t");
    world.send(&["--to", "t", "--wait", "true"]).exits(0);
    world.logged(json!({"text": "true", "outcome": "done"}));
    assert!(!world.stored().contains("hunter2"), "{}", world.stored());
}

#[test]
fn a_prompt_for_an_agent_at_work_is_an_entry_unless_a_tool_asks_for_a_password_in_the_box() {
    let world = World::new();
    let term = world.agent("t", "");
    world.write("busy", "");
    world.send(&["--to", "t", "work"]).exits(0);
    term.types("more work");
    term.shows("» more work");
    world.explain("t");
    term.types("\r");
    term.shows("you: more work");
    // The tool prints where the caret is.
    fs::write(world.state("t")["tty"].as_str().unwrap(), "Password: ").unwrap();
    term.shows("» Password:");
    world.explain("t");
    term.types("hunter2\r");
    term.shows("you: hunter2");
    world.remove("busy");
    world.logged(json!({"text": "more work", "by": "user", "outcome": "done", "output": null}));
    assert!(world.log(&[]).len() == 2 && !world.stored().contains("hunter2"), "{}", world.stored());
}

#[test]
fn turning_it_off_applies_at_once_and_outlasts_a_mistake_in_the_file() {
    let world = World::new();
    let mut first = world.open("t", "bash");
    world.write(".config/nexus/config.toml", "[log]\nenabled = false\n");
    world.send(&["--to", "t", "--wait", "true"]).exits(0);
    world.append(".config/nexus/config.toml", "[title]\nformat = \n");
    let mut second = world.open("u", "bash");
    for term in [&mut first, &mut second] {
        term.types("exit\r");
        term.exit_status();
    }
    assert!(world.nexus(&["log"]).exits(0).err.contains("turned off"));
    assert!(!world.path(LOG_FOLDER).exists());
}

#[test]
fn follow_prints_each_entry_once_also_across_a_clear() {
    let world = World::new();
    let _term = world.open("t", "bash");
    let run = |command| world.send(&["--to", "t", "--wait", command]).exits(0);
    run("echo 1");
    world.logged(json!({"output": "1"}));
    let follower = Lines::start(&world, &["log", "t", "--follow", "--json", "--grep", r"^\d$"]);
    follower.until(json!({"output": "1"}));
    run("echo other");
    run("echo 2");
    follower.until(json!({"output": "2"}));
    world.nexus(&["log", "--clear"]).exits(0);
    run("echo 3");
    follower.until(json!({"output": "3"}));
    assert_eq!(column(&follower.objects(), "output"), json!(["1", "2", "3"]));
}

#[test]
fn an_mcp_client_is_named_as_the_author_and_reads_a_muted_terminal() {
    let world = World::new();
    let _term = world.agent("t", "");
    let mcp = Mcp::start(&world, "auto", "");
    mcp.call("interact_with_terminal", json!({"terminal": "t", "text": "hello"}));
    world.logged(json!({"by": "mcp:client", "outcome": "done"}));
    // A model has read the reply, and no person.
    assert_has(&world.state("t"), json!({"unseen": true}));
    world.nexus(&["mute", "--to", "t"]).exits(0);
    let read = mcp.call("read_log", json!({"terminal": "t", "type": "turn", "since": "1h"}));
    assert_has(&read["entries"][0], json!({"text": "hello", "output": "reply of 5 bytes", "by": "mcp:client"}));
    mcp.refuses("read_log", json!({"outcome": "fine"}), &["outcome", "fine"]);
}

#[test]
fn the_panel_shows_the_last_turn_and_the_log() {
    let world = World::new();
    let _term = world.agent("t", "");
    world.send(&["--to", "t", "--wait", "please fail"]).exits(5);
    let panel = Term::spawn_with(world.command(env!("CARGO_BIN_EXE_nexus"), &["top"]), 120, 30, "");
    panel.shows("error: error: the model is down");
    panel.types("l");
    panel.shows("> please fail");
    panel.types("sfrom here\r");
    panel.shows("> from here");
    world.logged(json!({"text": "from here", "by": "panel"}));
}

#[test]
fn a_request_of_an_older_client_has_an_author_too() {
    let world = World::new();
    let _term = world.open("t", "bash");
    let folder = world.fifo("t").with_file_name("");
    let request: Value =
        json!({"payload": {"type": "text", "text": "true", "enter": true}, "sender": "an MCP client, through pid 1"});
    fs::write(folder.join("request-old"), request.to_string()).unwrap();
    fs::write(folder.join("frames"), nexus_shell::protocol::fifo::Frame::new("old", u64::MAX).encode()).unwrap();
    world.logged(json!({"id": "old", "by": "mcp", "outcome": "done"}));
}
