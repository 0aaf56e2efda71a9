//! `nexus run`, `output`, `tasks`, `kill`, `pause` and `resume`.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use std::{
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
};

#[test]
fn a_task_gets_exactly_its_arguments_folder_and_environment() {
    let mut world = World::new();
    world.write("sub/none", "");
    world.env.extend([("TOKEN".into(), "not-for-the-disk".into()), ("PAGER".into(), "less".into())]);
    let script =
        r#"printf '%s|' "$@" > args; echo "${#TOKEN} ${PWD##*/}"; test -t 0 && seq 100 | $PAGER | tail -1; exit 3"#;
    let mut command = world.command("nexus", &["run", "--", "sh", "-c", script, "-", "a b", "", "$x;*", "--json"]);
    let ran =
        Ran::wait_for(command.arg(OsStr::from_bytes(b"\xff")).current_dir(world.path("sub")).spawn().unwrap()).exits(0);
    let id = ran.out.strip_suffix('\n').unwrap();
    assert!(ran.err.contains("time limit 1h"), "{ran:?}");
    let wanted = json!({"id": id, "type": "task", "retrieval": "success", "status": "failed", "exit_code": 3, "output": "16 sub\n100", "truncated": false});
    assert_has(&world.output(id).exits(5).json(), wanted);
    assert_eq!(fs::read(world.path("sub/args")).unwrap(), b"a b||$x;*|--json|\xff|");
    world.run("grep", &["-r", "not-for-the-disk", "."]).exits(1);
    for path in
        fs::read_dir(world.task_folder(id)).unwrap().map(|entry| entry.unwrap().path()).chain([world.task_folder(id)])
    {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    world.nexus(&["spawn", "--name", id]).exits(2);
    assert!(world.nexus(&["run", "--", "ls | wc"]).exits(1).err.contains("sh -c 'ls | wc'"));
}

#[test]
fn a_pager_started_by_name_prints_everything_and_ends() {
    let world = World::new();
    let numbers: Vec<_> = (1..=300).map(|n| n.to_string()).collect();
    for script in ["seq 300 | less", "seq 300 > file; less file", "seq 300 | more"] {
        assert_eq!(world.output(&world.task(&[], script)).exits(0).json()["output"], numbers.join("\n"), "{script}");
    }
}

#[test]
fn a_task_holds_nothing_of_its_caller_and_outlives_it() {
    let world = World::new();
    let term = world.open("t", "bash");
    term.types("(trap '' INT; nexus run --name job -- sh -c 'grep SigIgn /proc/$$/status; until [ -e go ]; do sleep 0.05; done' 3>&1 | cat); exit\r");
    until_equal(|| world.state("t"), Value::Null);
    world.until("job", json!({"state": "running", "windowless": true}));
    // As at a logout.
    until("the folder is removed", || fs::remove_dir_all(world.path("run")).map_err(|error| error.to_string()));
    world.write("go", "");
    // The C library may leave signals of its own ignored, from 32 on.
    let ignored = world.output("job").exits(0).json()["output"].to_string();
    assert!(ignored.ends_with("0000000\""), "{ignored}");
}

#[test]
fn a_question_blocks_a_task_and_can_be_answered() {
    let world = World::new();
    let (id, _term) =
        (world.task(&["--name", "asks"], "printf 'Go on? [y/n] '; read x; echo \"got $x\""), world.open("t", "bash"));
    world.until("asks", json!({"state": "blocked", "task": id}));
    assert!(world.nexus(&["tasks"]).out.contains("blocked: Go on?"));
    assert_has(
        &world.nexus(&["output", &id, "--no-block", "--json"]).exits(5).json(),
        json!({"retrieval": "not_ready", "status": "running", "outcome": "blocked"}),
    );
    assert_eq!(world.send(&["--all", "--force", "--json", "true"]).exits(0).json().as_array().unwrap().len(), 1);
    world.nexus(&["answer", &id, "approve"]).exits(0);
    assert_eq!(world.output(&id).exits(0).json()["output"], "Go on? [y/n] y\ngot y");
}

#[test]
fn output_waits_follows_filters_and_remembers() {
    let world = World::new();
    let step = |file: &str| format!("until [ -e {file} ]; do sleep 0.02; done");
    let id = world.task(
        &[],
        &format!(r"printf '\033[31mone\033[0m\n10%%'; {}; printf '\r100%%\ntwo\n'; {}; seq 200", step("a"), step("b")),
    );
    let (follow, mut waiting) =
        (Lines::start(&world, &["output", &id, "--follow"]), Lines::start(&world, &["output", &id]));
    let pieces = Lines::start(&world, &["output", &id, "--follow", "--json"]);
    pieces.until(json!({"retrieval": "not_ready", "status": "running", "output": "one"}));
    let peek = |more: &[&str]| world.nexus(&[&["output", &id, "--no-block"], more].concat()).exits(124).out;
    until_equal(|| peek(&[]), "one\n10%\n");
    assert_eq!(peek(&["--new"]), "");
    signal(&waiting.child.id().into(), Signal::SIGTERM);
    waiting.child.wait().unwrap();
    let late = world.nexus(&["output", &id, "--timeout", "50ms", "--json"]).exits(124).json();
    assert_has(&late, json!({"retrieval": "timeout", "status": "running", "exit_code": null, "output": "one\n10%"}));
    world.write("a", "");
    follow.prints("two\n");
    assert_eq!([peek(&["--new"]), peek(&["--filter", "^t|%"])], ["100%\ntwo\n", "100%\ntwo\n"]);
    world.write("b", "");
    let numbers: String = (1..=200).map(|n| format!("{n}\n")).collect();
    assert_eq!(world.nexus(&["output", &id, "--new", "--timeout", "80s"]).exits(0).out, numbers);
    until_equal(|| follow.text(), format!("one\n100%\ntwo\n{numbers}"));
    pieces.until(json!({"retrieval": "success", "status": "completed", "exit_code": 0}));
    let joined = pieces
        .objects()
        .iter()
        .flat_map(|piece| piece["output"].as_str().unwrap().lines().map(|line| format!("{line}\n")).collect::<Vec<_>>())
        .collect::<String>();
    assert_eq!(joined, follow.text());
    world.nexus(&["output", &id, "--filter", "("]).exits(2);
}

#[test]
fn ctrl_c_ends_the_wait_and_a_send_is_collected_like_a_task() {
    let world = World::new();
    let (term, id) = (world.open("t", "bash"), world.task(&[], "echo waiting; sleep 1000"));
    term.types(&format!("nexus output -f {id}\r"));
    term.shows("waiting");
    term.types("\x03");
    world.until("t", json!({"ready": true, "last_exit": 130}));
    assert_eq!(world.record(&id)["status"], "running");

    let sent = world
        .send(&["--to", "t", "--json", "seq 2; until [ -e go ]; do sleep 0.02; done; seq 3 4"])
        .exits(0)
        .about("t");
    let send_id = sent["send_id"].as_str().unwrap();
    let follow = Lines::start(&world, &["output", send_id, "--follow", "--filter", "[14]"]);
    until_equal(|| world.nexus(&["output", send_id, "--no-block"]).out, "1\n2\n");
    follow.prints("1\n");
    world.write("go", "");
    until_equal(|| follow.text(), "1\n4\n");
    assert_eq!(world.nexus(&["output", send_id, "--new"]).exits(0).out, "3\n4\n");
    assert_has(&world.output(send_id).json(), json!({"type": "send", "status": "completed", "output": "1\n2\n3\n4"}));
}

#[test]
fn the_queue_goes_by_priority_then_by_arrival_and_after_success() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "tasks.max_running = 1");
    let first = world.task(&[], "until [ -e go ]; do sleep 0.02; done");
    world.until_task(&first, "running");
    let add = |name: &str, args: &[&str]| world.task(args, &format!("echo {name} >> order; [ {name} != bad ]"));
    let ids = [("low", "low"), ("one", "normal"), ("dropped", "high"), ("bad", "normal"), ("high", "high")]
        .map(|(name, priority)| add(name, &["--priority", priority]));
    let (last, never) = (add("last", &["--after", &ids[0], "--priority", "high"]), add("never", &["--after", &ids[3]]));
    assert!(world.nexus(&["pause", &ids[2]]).exits(1).err.contains("has not started"));
    world.nexus(&["kill", &ids[2]]).exits(0);
    world.nexus(&["tasks", "wait", "--timeout", "10ms"]).exits(124);
    world.write("go", "");
    world.nexus(&["tasks", "wait"]).exits(5);
    world.nexus(&["tasks", "wait", &last, &first]).exits(0);
    assert_eq!(world.read("order"), "high\none\nbad\nlow\nlast\n");
    assert_has(
        &world.record(&never),
        json!({"status": "cancelled", "reason": format!("it was to run after {}, which ended as failed", ids[3])}),
    );

    let running = world.task(&[], "sleep 1000");
    assert_eq!(world.nexus(&["tasks", "clean"]).exits(0).out, "Removed 8 finished tasks\n");
    assert_eq!(world.nexus(&["tasks", "--json"]).json()[0]["id"], running);
    assert!(world.nexus(&["run", "--after", &first, "--", "true"]).exits(1).err.contains("there is no task"));
}

#[test]
fn kill_ends_every_descendant_and_gives_each_its_grace() {
    let world = World::new();
    world.write("three", "trap '' TERM HUP; (setsid sh -c 'echo $$ > escaped; exec sleep 1000' &); echo $$ > deep; while :; do sleep 1; done");
    world.write("two", "trap '' TERM HUP; sh three; true");
    world.write("tidy", "trap 'sleep 0.3; echo tidied; exit' TERM; echo $$ > tidier; while :; do sleep 0.05; done");
    let id = world.task(&[], "nexus run --name inner -- sleep 1000 >/dev/null 2>&1; sh tidy & sh two; true");
    let pids = ["deep", "escaped", "tidier"].map(|file| world.pid_in(file));
    assert!(world.nexus(&["kill", &id]).exits(0).out.contains("sh two"));
    assert!(!pids.iter().any(is_alive));
    let ended = world.output(&id).exits(5).json();
    assert!(ended["status"] == "cancelled" && ended["output"].as_str().unwrap().ends_with("tidied"), "{ended}");
    assert_eq!(world.record("inner")["status"], "running");
    assert!(world.nexus(&["kill", &id]).exits(1).err.contains("has finished already (cancelled)"));
    assert!(world.nexus(&["kill", "t-00000000"]).exits(1).err.contains("there is no task"));
}

#[test]
fn the_time_limit_stops_with_a_pause_and_can_be_extended() {
    let world = World::new();
    let (short, endless) =
        (world.task(&["--timeout", "100ms"], "sleep 1000"), world.task(&["--timeout", "none"], "sleep 1000"));
    assert_has(&world.output(&short).exits(5).json(), json!({"status": "timed_out", "exit_code": 143}));
    assert!(world.nexus(&["tasks", "extend", &endless, "1m"]).exits(1).err.contains("has no time limit"));

    let id = world.task(&["--name", "p"], "sh -c 'echo $$ > pid; exec sleep 1000'; true");
    let (pid, state) = (world.pid_in("pid").to_string(), |pid: &str| world.run("ps", &["-o", "state=", "-p", pid]).out);
    world.until_task(&id, "running");
    let paused = world.nexus(&["pause", "p", "--json"]).exits(0).json()[0].clone();
    until_equal(|| state(&pid), "T\n");
    world.until("p", json!({"paused": true}));
    assert_eq!(world.nexus(&["tasks", "extend", &id, "30m", "--json"]).exits(0).json()[0]["timeout_ms"], 90 * 60_000);
    let resumed = world.nexus(&["resume", &id, "--json"]).exits(0).json()[0].clone();
    assert_eq!(
        (&paused["status"], &resumed["status"], &resumed["ran_ms"]),
        (&json!("paused"), &json!("running"), &paused["ran_ms"])
    );
    until_equal(|| state(&pid), "S\n");
    world.nexus(&["pause", &id]).exits(0);
    world.nexus(&["kill", &id, &endless]).exits(0);
}

#[test]
fn stored_tasks_of_each_format_open_and_expire() {
    let world = World::new();
    let (fixtures, root) = (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/state-1/."), ".local/state/nexus");
    world.write(&format!("{root}/none"), "");
    let restore = |year: &str| {
        world.run("cp", &["-r", fixtures, root]).exits(0);
        let script =
            format!("chmod -R u+w,go= . && sed -i 's/\"ended\":\"[0-9]*/\"ended\":\"{year}/' tasks/*/record.json");
        world.run("sh", &["-c", &format!("cd {root} && {script}")]).exits(0);
    };
    restore("2999");
    let tasks = world.nexus(&["tasks", "--json"]).exits(0);
    for (name, status, output) in [
        ("done", "completed", "one\ntwo"),
        ("bad", "failed", "oops"),
        ("late", "timed_out", ""),
        ("orphan", "failed", "so far"),
    ] {
        assert_has(
            &world.output(tasks.about(name)["id"].as_str().unwrap()).json(),
            json!({"status": status, "output": output}),
        );
    }
    assert_eq!(world.nexus(&["output", "done", "--new"]).out, "");
    let (_term, panel) = (world.open("t", "bash"), Term::spawn(world.command("nexus", &["top"])));
    panel.shows("bash$");
    panel.types("s\x1b[A");
    panel.shows("Run the tests.");

    restore("2020");
    assert_eq!(world.nexus(&["tasks", "--json"]).json().as_array().unwrap().len(), 1, "only the orphan has just ended");
    assert!(!world.task_folder(tasks.about("done")["id"].as_str().unwrap()).exists());
}
