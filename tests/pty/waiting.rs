//! `--wait`, `nexus wait`, `read` and `output`.

use crate::support::*;
use serde_json::json;
use std::fs::File;

#[test]
fn wait_gives_this_commands_output_and_status() {
    for shell in SHELLS {
        let world = World::new();
        let _term = world.open("t", shell);
        let run = |command: &str| world.send(&["--to", "t", "--wait", "--json", command]).about("t");
        let numbers = (1..=3000).map(|n| n.to_string()).collect::<Vec<_>>().join("\n");
        assert_has(&run("seq 3000"), json!({"outcome": "done", "exit_code": 0, "output": numbers, "truncated": false}));
        assert_has(&run(r"printf '10%%\r\033[31m100%%\033[m no newline'"), json!({"output": "100% no newline"}));
        assert_has(&run("clear; printf '%0250d\\n' 0"), json!({"output": "0".repeat(250)}));
        assert_has(&run("sh -c 'echo bad >&2; exit 9'"), json!({"outcome": "error", "exit_code": 9, "output": "bad"}));
        assert_has(&run("seq 400000"), json!({"truncated": true}));
        assert_has(&run("exit"), json!({"result": "submitted", "outcome": "closed"}));
    }
}

#[test]
fn several_outputs_are_grouped_and_a_terminal_sees_progress() {
    let world = World::new();
    let (_terms, own) = ([world.open("a", "bash"), world.open("b", "zsh")], world.open("own", "bash"));
    assert_eq!(
        world.send(&["--to", "a,b", "--wait", "--template", "echo I am {name}"]).exits(0).out,
        "── a ──\nI am a\n\n── b ──\nI am b\n"
    );
    own.types("nexus-send --all --wait 'until test -e go; do sleep 0.05; done'; echo exit $?\r");
    own.shows("s  submitted");
    world.write("go", "");
    own.shows("exit 0");
}

#[test]
fn a_wait_ends_with_the_reason_and_output_collects_the_rest() {
    let world = World::new();
    let term = world.open("t", "bash");
    let sent = world.send(&["--to", "t", "--wait", "--json", "read -p 'Go on? ' x; echo said $x"]).exits(5).about("t");
    assert_has(&sent, json!({"outcome": "blocked", "output": "Go on?"}));
    let id = sent["send_id"].as_str().unwrap();
    assert_has(
        &world.nexus(&["output", id, "--json"]).exits(5).json(),
        json!({"retrieval": "not_ready", "status": "running"}),
    );
    world.nexus(&["answer", "t", "approve"]).exits(0);
    let collected = world.nexus(&["output", id, "--json"]).exits(0).json();
    assert_has(
        &collected,
        json!({"id": id, "retrieval": "success", "status": "completed", "exit_code": 0, "output": "Go on? y\nsaid y"}),
    );

    let sent = world.send(&["--to", "t", "--wait", "--json", "--timeout", "50ms", "sleep 100"]).exits(124).about("t");
    world.until("t", json!({"program": "sleep"}));
    term.types("\x03");
    assert_has(
        &world.nexus(&["output", sent["send_id"].as_str().unwrap(), "--json"]).exits(5).json(),
        json!({"outcome": "interrupted"}),
    );
}

#[test]
fn an_agents_reply_comes_without_its_box_and_an_error_is_not_done() {
    let world = World::new();
    let _term = world.agent("t", "");
    let ask = |prompt: &str| world.send(&["--to", "t", "--wait", "--json", prompt]).about("t");
    assert_has(
        &ask("hello"),
        json!({"outcome": "done", "output": "reply of 5 bytes", "exit_code": null, "truncated": false}),
    );
    assert_has(&ask("please fail"), json!({"outcome": "error"}));
    assert_has(&ask("hello"), json!({"outcome": "done", "output": "reply of 5 bytes"}));
    assert_eq!(world.nexus(&["read", "t", "--last"]).out, "reply of 5 bytes\n");
    assert_has(&ask("quit"), json!({"outcome": "closed"}));
}

#[test]
fn nexus_wait_follows_states_and_only_current_output() {
    let world = World::new();
    let (term, _idle) = (world.open("t", "bash"), world.open("idle", "bash"));
    world.send(&["--to", "t", "--wait", "echo listening on 1"]).exits(0);
    world.send(&["--to", "t", "until test -e go; do sleep 0.05; done; echo listening on 2; rm -i go"]).exits(0);
    world.nexus(&["wait", "t", "--until", "RUNNING_PROGRAM,thinking"]).exits(0);
    world.nexus(&["wait", "t", "idle", "--timeout", "50ms"]).exits(124);
    assert_eq!(world.nexus(&["wait", "t", "idle", "--any", "--json"]).exits(0).json()[0]["name"], "idle");

    let waiter = world.command("nexus", &["wait", "t", "--match", r"^listening on \d", "--json"]).spawn().unwrap();
    world.write("go", "");
    assert_has(&Ran::wait_for(waiter).exits(0).about("t"), json!({"match": "listening on 2"}));
    assert!(world.nexus(&["wait", "t"]).exits(5).err.contains("blocked"));
    term.types("n\r");
    world.nexus(&["wait", "t"]).exits(0);
}

#[test]
fn read_gives_the_screen_recent_lines_or_the_last_output() {
    let world = World::new();
    let _term = world.running("t", "seq 100", json!({"ready": true, "last_exit": 0}));
    let read = |args: &[&str]| world.nexus(&[&["read", "t"], args].concat()).exits(0).out;
    assert!(read(&[]).starts_with("72\n") && read(&[]).ends_with("100\nbash$\n"));
    assert!(read(&["--lines", "51"]).starts_with("51\n"));
    assert_eq!(read(&["--last"]).lines().count(), 100);
}

#[test]
fn a_wait_goes_through_dialogs_here_and_on_another_host() {
    let world = World::new();
    let term = world.open("t", "bash");
    world.write(".config/nexus/config.toml", "[remote]\nssh = ['sh', '-c', 'exec nexus bridge']\ntimeout = '80s'");
    for host in ["local", "far"] {
        let line = "read -p 'First? ' a; read -p 'Second? ' b; echo said $a$b";
        let mut command =
            world.command("nexus-send", &["--host", host, "--to", "t", "--wait", "--through-dialogs", "--json", line]);
        let waiter = command.stderr(File::create(world.path("told")).unwrap()).spawn().unwrap();
        for (question, answer) in [("First?", "1\r"), ("Second?", "2\r")] {
            until_equal(|| world.read("told").contains(question), true);
            term.types(answer);
        }
        let output = "First? 1\nSecond? 2\nsaid 12";
        assert_has(&Ran::wait_for(waiter).exits(0).about("t"), json!({"outcome": "done", "output": output}));
        world.ready("t");
    }

    let _agent = world.agent("agent", "");
    let waiter = world.command("nexus-send", &["--to", "agent", "--wait", "--through-dialogs", "a tool"]).spawn();
    world.until("agent", json!({"state": "blocked"}));
    world.nexus(&["answer", "agent", "approve"]).exits(0);
    assert!(Ran::wait_for(waiter.unwrap()).exits(0).out.contains("reply of 0 bytes"));

    let unanswered = ["--to", "t", "--wait", "--through-dialogs", "--timeout", "2s", "--json", "read -p 'Third? ' c"];
    assert_has(&world.send(&unanswered).exits(124).about("t"), json!({"outcome": "timeout"}));
    let mut command = world.command("nexus-send", &["--to", "t", "--queue", "--wait", "--through-dialogs", "echo $c"]);
    let behind_it = command.stderr(File::create(world.path("told")).unwrap()).spawn().unwrap();
    until_equal(|| world.read("told").contains("Third?"), true);
    term.types("3\r");
    assert_eq!(Ran::wait_for(behind_it).exits(0).out, "3\n");
    world.send(&["--to", "t", "--through-dialogs", "true"]).exits(2);
}
