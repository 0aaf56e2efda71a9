//! `nexus mcp`, with the official Python client.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::{Value, json};

const INTERACT: &str = "interact_with_terminal";

fn tool_names(mcp: &Mcp, read_only: bool) -> Vec<String> {
    let tools = mcp.greeting["tools"].as_array().unwrap().iter();
    let fitting = tools
        .filter(|tool| has(&tool["annotations"], &json!({"readOnlyHint": read_only, "destructiveHint": !read_only})));
    fitting
        .filter(|tool| tool["outputSchema"]["type"] == "object")
        .map(|tool| tool["name"].as_str().unwrap().into())
        .collect()
}

fn does_the_main_job(mode: &str, version: &str) {
    let world = World::new();
    world.write("file", "first\n");
    let mut mcp = Mcp::start(&world, mode, "");
    assert_eq!(mcp.greeting["version"], version);
    assert_eq!(
        tool_names(&mcp, true),
        [
            "list_terminals",
            "read_terminal",
            "wait_for",
            "task_output",
            "list_tasks",
            "read_log",
            "wait_for_any",
            "read_diff"
        ]
    );
    assert_eq!(
        tool_names(&mcp, false),
        [
            "open_terminal",
            INTERACT,
            "broadcast",
            "run_command",
            "kill_task",
            "spawn_workers",
            "answer_dialog",
            "withdraw_text",
            "close_terminals"
        ]
    );

    assert_has(
        &mcp.call("open_terminal", json!({"name": "mine"})),
        json!({"state": "idle", "ready": true, "yours": true}),
    );
    for (text, output, code) in [("echo one; (exit 3)", "one", 3), ("echo two", "two", 0)] {
        let done = mcp.call(INTERACT, json!({"terminal": "mine", "text": text}));
        assert_has(&done, json!({"result": "submitted", "output": output, "exit_code": code, "state": "idle"}));
        assert_has(
            &mcp.call("task_output", json!({"task_id": done["send_id"]})),
            json!({"type": "send", "output": output}),
        );
        assert_has(&mcp.call("run_command", json!({"command": text})), json!({"output": output, "exit_code": code}));
    }
    mcp.call(INTERACT, json!({"terminal": "mine", "text": "vim -u NONE file", "wait": false}));
    until_equal(
        || mcp.call("read_terminal", json!({"terminal": "mine"}))["output"].as_str().unwrap().starts_with("first"),
        true,
    );
    let edited =
        mcp.call(INTERACT, json!({"terminal": "mine", "keys": "G o 'a new line' esc 100ms ':wq' enter", "wait": true}));
    assert_has(&edited, json!({"result": "typed", "outcome": "done", "state": "idle"}));
    assert_eq!(world.read("file"), "first\na new line\n");

    let start =
        |command| mcp.call("run_command", json!({"command": command, "run_in_background": true}))["task_id"].clone();
    let (server, kept) = (start("echo noise; echo listening; sleep 1000"), start("sleep 1000"));
    let peek = || mcp.call("task_output", json!({"task_id": server, "block": false, "filter": "^l"}));
    until_equal(|| peek()["output"].clone(), "listening");
    assert_has(
        &mcp.call("task_output", json!({"task_id": server, "timeout_ms": 10})),
        json!({"retrieval": "timeout", "status": "running"}),
    );
    assert_has(&mcp.call("kill_task", json!({"task_id": server})), json!({"status": "cancelled"}));
    assert_eq!(mcp.call("list_tasks", json!({}))["tasks"][0]["task_id"], kept);

    let _user = world.running("user", "rm -i file", json!({"state": "blocked"}));
    for answer in [json!({"terminal": "user", "text": "y"}), json!({"terminal": "user", "keys": "y enter"})] {
        mcp.refuses(INTERACT, answer, &["user is blocked", "Only the user"]);
    }
    assert!(world.path("file").exists() && world.explain("user")["state"] == "blocked");
    mcp.disconnect();
    until_equal(|| world.state("mine"), Value::Null);
    world.until_task(kept.as_str().unwrap(), "running");
}

#[test]
fn a_client_that_begins_with_initialize() {
    does_the_main_job("legacy", "2025-11-25");
}

#[test]
fn a_client_of_the_newest_revision() {
    does_the_main_job("auto", "2026-07-28");
}

#[test]
fn the_users_terminals_are_guarded() {
    let world = World::new();
    world.write("file", "");
    let (_idle, _muted) = (world.open("idle", "bash"), world.open("muted", "bash"));
    let _busy = world.running("busy", "cat > typed", json!({"program": "cat"}));
    world.nexus(&["mute", "--to", "muted"]).exits(0);
    let (theirs, mcp) = (world.task(&[], "sleep 1000"), Mcp::start(&world, "auto", ""));
    assert_eq!(mcp.call("list_terminals", json!({}))["own_terminal"], "client");
    for (tool, arguments, words) in [
        (INTERACT, json!({"terminal": "busy", "keys": "ctrl+c"}), &["busy is running", "wait_for"][..]),
        (INTERACT, json!({"terminal": "busy", "text": "x", "on_busy": "force"}), &["running", "--allow-force"]),
        (INTERACT, json!({"terminal": "busy", "text": "x", "on_busy": "interrupt"}), &["--allow-force"]),
        (INTERACT, json!({"terminal": "muted", "text": "touch no"}), &["muted by the user"]),
        (INTERACT, json!({"terminal": "client", "text": "x", "on_busy": "queue"}), &["that you are running in"]),
        (
            "broadcast",
            json!({"to": ["muted", "client"], "text": "touch no"}),
            &["muted by the user", "that you are running in"],
        ),
        ("kill_task", json!({"task_id": theirs}), &["started by the user"]),
        (INTERACT, json!({"terminal": "nobody", "text": "x"}), &["list_terminals"]),
        (INTERACT, json!({"terminal": "idle"}), &["text or keys"]),
        (INTERACT, json!({"terminal": "idle", "keys": "entr"}), &["keys:", "enter"]),
        (INTERACT, json!({"terminal": "idle", "txt": "x"}), &["unknown field `txt`"]),
        ("run_command", json!({"command": "true", "timeout_ms": 600_001}), &["at most", "background"]),
        ("wait_for", json!({"terminal": "idle", "until": "asleep"}), &["the states are"]),
        ("open_terminal", json!({"command": "no-such-program"}), &["run_command"]),
    ] {
        mcp.refuses(tool, arguments, words);
    }
    let sly = mcp.call(INTERACT, json!({"terminal": "idle", "keys": "'rm -i file' enter y enter", "interval_ms": 0}));
    assert_eq!(sly["result"], "unconfirmed");
    world.until("idle", json!({"state": "blocked"}));
    world.nexus(&["answer", "idle", "deny"]).exits(0);
    world.ready("idle");

    mcp.call("open_terminal", json!({"name": "mine", "command": "zsh"}));
    let results = mcp.call("broadcast", json!({"text": "echo $((6 * 7))", "wait": true}))["results"].clone();
    let rows: Vec<_> = results
        .as_array()
        .unwrap()
        .iter()
        .map(|row| format!("{} {} {}", row["name"], row["result"], row["output"]).replace('"', ""))
        .collect();
    assert_eq!(rows, ["busy skipped null", "idle submitted 42", "mine submitted 42"]);
    assert!(!world.send(&["--all", "--dry-run", "x"]).out.contains("mine"));
    assert!(world.path("file").exists() && !world.path("no").exists() && world.read("typed").is_empty());
    assert_eq!(mcp.call("kill_task", json!({"task_id": "mine"}))["status"], "closed");
}

#[test]
fn the_options_widen_and_narrow_what_it_may_do() {
    let world = World::new();
    world.write("file", "");
    let (_user, _agent) = (world.running("user", "rm -i file", json!({"state": "blocked"})), world.agent("agent", ""));
    let mcp = Mcp::start(&world, "auto", "--allow-force");
    mcp.call(INTERACT, json!({"terminal": "user", "text": "y"}));
    until_equal(|| world.path("file").exists(), false);
    mcp.refuses(INTERACT, json!({"terminal": "client", "keys": "ctrl+c"}), &["that you are running in"]);
    let asked = mcp.call(INTERACT, json!({"terminal": "agent", "text": "use a tool"}));
    assert!(asked["outcome"] == "blocked" && asked["screen"].as_str().unwrap().contains("Shall the gizmo"), "{asked}");
    mcp.refuses(
        INTERACT,
        json!({"terminal": "agent", "text": "yet another prompt"}),
        &["agent is blocked", "answer it with keys"],
    );
    assert_eq!(world.read("ran"), "");

    world.write("file", "");
    world.ready("user");
    let both = json!({"terminal": "user", "text": "rm -i file", "submit": true, "keys": "y enter", "on_busy": "skip"});
    assert!(mcp.call(INTERACT, both)["detail"].as_str().unwrap().contains("the keys were not typed"));
    world.until("user", json!({"state": "blocked"}));
    mcp.refuses(INTERACT, json!({"terminal": "user", "keys": "y enter", "on_busy": "skip"}), &["user is blocked"]);
    assert!(world.path("file").exists());

    let world = World::new();
    let mcp = Mcp::start(&world, "legacy", "--read-only");
    assert_eq!((tool_names(&mcp, true).len(), tool_names(&mcp, false).len()), (8, 0));
    mcp.refuses("run_command", json!({"command": "touch no"}), &["protocol", "--read-only"]);
}

#[test]
fn long_calls_report_progress_hold_nothing_up_and_can_be_cancelled() {
    let world = World::new();
    let mut mcp = Mcp::start(&world, "auto", "");
    let long = |file: &str| mcp.begin("run_command", json!({"command": format!("echo $$ > {file}; sleep 1000")}));
    let (cancelled, _abandoned) = (long("cancelled"), long("abandoned"));
    mcp.reports_progress(cancelled);
    let flood = mcp.call("run_command", json!({"command": "seq 100000"}));
    let output = flood["output"].as_str().unwrap();
    assert!(
        flood["truncated"] == true
            && output.len() < 31_000
            && output.starts_with("1\n")
            && output.ends_with("\n100000")
    );
    assert_eq!(mcp.call("task_output", json!({"task_id": flood["task_id"], "filter": "^50000$"}))["output"], "50000");
    let pids = ["cancelled", "abandoned"].map(|file| world.pid_in(file));
    mcp.cancel(cancelled);
    until_equal(|| is_alive(&pids[0]), false);
    assert_has(
        &mcp.call("run_command", json!({"command": "sleep 1000", "timeout_ms": 2000})),
        json!({"status": "timed_out"}),
    );

    let asks = mcp.call("run_command", json!({"command": "read -p 'Name? ' x; echo hi $x"}));
    assert!(asks["status"] == "running" && asks["note"].as_str().unwrap().contains("Name?"), "{asks}");
    mcp.call(INTERACT, json!({"terminal": asks["task_id"], "text": "you"}));
    assert_eq!(mcp.call("task_output", json!({"task_id": asks["task_id"]}))["output"], "Name? you\nhi you");
    mcp.disconnect();
    until_equal(|| is_alive(&pids[1]), false);
}

#[test]
fn its_terminals_close_even_if_the_server_is_killed() {
    let world = World::new();
    let mcp = Mcp::start(&world, "auto", "");
    mcp.call("open_terminal", json!({"name": "mine", "command": "echo $$ > pid; echo up; exec sleep 1000"}));
    assert_has(
        &mcp.call("wait_for", json!({"terminal": "mine", "match": "^up"})),
        json!({"outcome": "done", "match": "up"}),
    );
    mcp.call("open_terminal", json!({"name": "brief"}));
    let waiting = mcp.begin("wait_for", json!({"terminal": "brief", "match": "never", "timeout_ms": 80_000}));
    mcp.reports_progress(waiting);
    mcp.call("kill_task", json!({"task_id": "brief"}));
    assert_has(&mcp.result(waiting), json!({"outcome": "closed", "state": "closed", "ready": false}));
    let client = world.state("client")["program_pid"].to_string();
    signal(&world.run("pgrep", &["-P", &client, "nexus"]).exits(0).json(), Signal::SIGKILL);
    until_equal(|| (world.state("mine"), is_alive(&world.pid_in("pid"))), (Value::Null, false));
}

#[test]
fn every_wait_is_capped_and_the_work_goes_on() {
    let world = World::new();
    let _user = world.open("user", "bash");
    let _other = world.open("other", "bash");
    let mut mcp = Mcp::start(&world, "auto", "--max-wait 2s");
    let tools = mcp.greeting["tools"].as_array().unwrap();
    assert_eq!(tools.iter().filter(|tool| tool["description"].as_str().unwrap().contains("at most 2s")).count(), 7);

    let slow = "until [ -e go ]; do sleep 0.05; done; echo finished";
    let started = mcp.call("run_command", json!({"command": slow, "timeout_ms": 600_000}));
    assert!(started["exit_code"].is_null() && started["note"].as_str().unwrap().contains("task_output"), "{started}");
    let collect = |id: &Value| mcp.call("task_output", json!({"task_id": id, "timeout_ms": 600_000}));
    assert_eq!(collect(&started["task_id"])["retrieval"], "timeout");
    let sent = mcp.call(INTERACT, json!({"terminal": "user", "text": slow, "timeout_ms": 600_000}));
    assert_eq!(sent["outcome"], "timeout");
    assert_eq!(mcp.call("wait_for", json!({"terminal": "user", "timeout_ms": 600_000}))["outcome"], "timeout");
    let all = mcp.call("broadcast", json!({"to": ["other"], "text": slow, "wait": true, "timeout_ms": 600_000}));
    assert_eq!(all["results"][0]["outcome"], "timeout");
    world.write("go", "");
    for id in [&started["task_id"], &sent["send_id"]] {
        until_equal(|| collect(id)["output"].clone(), "finished");
    }

    world.ready("user");
    mcp.refuses(INTERACT, json!({"terminal": "user", "keys": "a 25s b"}), &["it goes on", "do not repeat it"]);
    mcp.call("run_command", json!({"command": "echo $$ > pid; sleep 1000"}));
    let pid = world.pid_in("pid");
    mcp.disconnect();
    until_equal(|| is_alive(&pid), false);
}

#[test]
fn a_whole_number_may_be_written_with_a_fraction() {
    let world = World::new();
    let mcp = Mcp::start(&world, "auto", "");
    assert_eq!(mcp.call("run_command", json!({"command": "echo hi", "timeout_ms": 80_000.0}))["output"], "hi");
    mcp.call("open_terminal", json!({"name": "mine", "cols": 90.0, "rows": 2e1}));
    assert_eq!(mcp.call(INTERACT, json!({"terminal": "mine", "text": "stty size"}))["output"], "20 90");
    for bad in [1.5, -1.0, 1e30] {
        mcp.refuses("read_terminal", json!({"terminal": "mine", "lines": bad}), &["bad arguments"]);
    }
}
