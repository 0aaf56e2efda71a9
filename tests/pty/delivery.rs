//! Enter really submits, and the report is true.

use crate::support::*;
use serde_json::json;
use std::thread;

#[test]
fn text_arrives_once_and_whole() {
    let world = World::new();
    let _term = world.agent("t", "");
    let large = "0123456789 ".repeat(95_000);
    for (file, prompt) in [
        ("\u{feff}one\r\n\ttwo\r\n", "one\n\ttwo"),
        ("!ls", " !ls"),
        ("/tmp is full", " /tmp is full"),
        ("/clear", "/clear "),
        (&large, &large),
    ] {
        world.write("text", file);
        world.send(&["--to", "t", "--file", "text", "--wait"]).exits(0);
        assert!(world.prompts() == [prompt], "{:.80}", file);
        world.remove("prompts");
    }
}

#[test]
fn enter_is_repeated_when_it_became_a_line_break() {
    let world = World::new();
    let _term = world.agent("t", "burst");
    world.send(&["--to", "t", "hello"]).exits(0);
    assert_eq!((world.prompts(), world.read("pasted")), (vec!["hello\n".into()], ".".into()));
}

#[test]
fn an_ignored_enter_is_unconfirmed_and_the_text_is_not_repeated() {
    let world = World::new();
    let (_deaf, _busy) = (world.agent("t", "deaf"), world.running("busy", "sleep 100", json!({"program": "sleep"})));
    let sent = world.send(&["--all", "--json", "hello"]).exits(4);
    assert_has(&sent.about("t"), json!({"result": "unconfirmed", "reason": "the text is still in the input"}));
    assert_eq!([world.read("pasted"), world.read("enters")], [".", "..."]);
}

#[test]
fn a_program_that_needs_the_focus_is_lent_it() {
    let world = World::new();
    let term = world.agent("t", "needs-focus");
    term.types("\x1b[O");
    until_equal(|| world.read("focus"), "O");
    world.send(&["--to", "t", "--wait", "hello"]).exits(0);
    term.types("unfocused again\r!");
    term.shows("» unfocused again!");
    assert_eq!([world.read("focus"), world.read("enters")], ["OIO", ".."]);
    assert_eq!(world.prompts(), ["hello"]);
}

/// Starts a send to an agent that has read the text and will not draw it until the file `busy` is removed.
fn stalled_send(world: &World) -> std::process::Child {
    world.write("busy", "");
    let sender = world.command("nexus-send", &["--to", "t", "--json", "hello"]).spawn().unwrap();
    until_equal(|| world.read("pasted"), ".");
    sender
}

#[test]
fn keys_are_held_until_a_slow_program_has_taken_the_text() {
    let world = World::new();
    let term = world.agent("t", "slow");
    let sender = stalled_send(&world);
    term.types("mine");
    world.explain("t");
    world.remove("busy");
    Ran::wait_for(sender).exits(0);
    term.shows("» mine");
    assert_eq!((world.prompts(), world.read("enters")), (vec!["hello".into()], ".".into()));
}

#[test]
fn a_viewers_keys_are_held_like_the_users() {
    let world = World::new();
    let _term = world.agent("t", "slow");
    let viewer = world.attach(&["t"]);
    viewer.shows("»");
    let sender = stalled_send(&world);
    viewer.types("mine");
    let sent = Ran::wait_for(sender).exits(4);
    assert!(sent.about("t")["reason"].as_str().unwrap().contains("someone is typing"), "{sent:?}");
    world.remove("busy");
    viewer.shows("» hellomine");
    assert_eq!(world.read("enters"), "");
}

#[test]
fn the_users_keys_win_in_the_end_and_ctrl_c_at_once() {
    for (keys, cause) in [("mine", "someone is typing"), ("\x03", "Ctrl-C")] {
        let world = World::new();
        let term = world.agent("t", "slow");
        let sender = stalled_send(&world);
        term.types(keys);
        let sent = Ran::wait_for(sender).exits(4);
        assert!(sent.about("t")["reason"].as_str().unwrap().contains(cause), "{sent:?}");
        world.remove("busy");
        term.types("!");
        term.shows(if keys == "mine" { "» hellomine!" } else { "» !" });
        assert_eq!(world.read("enters"), "");
    }
}

#[test]
fn a_dialog_between_text_and_enter_gets_no_enter() {
    let world = World::new();
    let _term = world.agent("t", "dialog-after-paste");
    let sent = world.send(&["--to", "t", "--json", "hello"]).exits(4);
    assert_has(&sent.about("t"), json!({"reason": "a dialog opened; the text was typed, but not Enter"}));
    assert_has(&world.explain("t"), json!({"state": "blocked"}));
    assert_eq!(world.read("ran"), "");
}

#[test]
fn held_text_goes_out_in_order_one_turn_at_a_time() {
    let world = World::new();
    let _term = world.agent("t", "");
    world.write("busy", "");
    let ids = ["work", "second", "never", "third"]
        .map(|text| world.send(&["--to", "t", "--queue", "--json", text]).exits(0).about("t")["send_id"].clone());
    world.until("t", json!({"queued": 3}));
    world.nexus(&["queue", "--cancel", ids[2].as_str().unwrap()]).exits(0);
    assert_eq!(world.nexus(&["queue", "--to", "t", "--json"]).json()[1]["text"], "third");
    world.remove("busy");
    assert_eq!(world.nexus(&["output", ids[3].as_str().unwrap()]).exits(0).out, "reply of 5 bytes\n");
    assert_eq!(world.nexus(&["output", ids[1].as_str().unwrap()]).exits(0).out, "reply of 6 bytes\n");
    assert_eq!(world.prompts(), ["work", "second", "third"]);
}

#[test]
fn the_shell_of_an_agent_that_has_exited_is_skipped_after_later_commands_of_the_line() {
    let world = World::new();
    world.write(".config/nexus/profiles/gizmo.toml", include_str!("../fake/profile.toml"));
    let term = world.running("t", "fake agent; fake prompt 'nex''t> '", json!({"kind": "agent", "ready": true}));
    world.send(&["--to", "t", "quit"]).exits(0);
    world.until("t", json!({"kind": "repl", "ready": true}));
    term.types("\x04");
    world.until("t", json!({"kind": "shell", "ready": true, "agent_exited": true}));
    assert!(world.send(&["--all", "touch leaked"]).exits(1).out.contains("agent has just exited"));
    assert!(!world.path("leaked").exists());
}

#[test]
fn held_text_is_dropped_visibly_when_its_agent_exits() {
    let world = World::new();
    let term = world.agent("t", "");
    world.write("busy", "");
    world.send(&["--to", "t", "work, then quit"]).exits(0);
    let id = world.send(&["--to", "t", "--queue", "--json", "touch leaked"]).exits(0).about("t")["send_id"].clone();
    world.remove("busy");
    assert!(world.nexus(&["output", id.as_str().unwrap()]).exits(1).err.contains("dropped: gizmo has exited"));
    assert!(world.nexus(&["queue", "--to", "t"]).out.contains("dropped"));

    world.until("t", json!({"state": "idle", "ready": true, "queued": 0}));
    assert!(world.send(&["--all", "touch leaked"]).exits(1).out.contains("agent has just exited"));
    term.types("true\r");
    world.until("t", json!({"command": "true", "ready": true}));
    world.send(&["--all", "--wait", "true"]).exits(0);
    assert!(!world.path("leaked").exists());
}

#[test]
fn interrupt_restarts_a_server_and_clears_a_restored_prompt() {
    let world = World::new();
    let _server = world.running("dev", "sleep 100", json!({"program": "sleep"}));
    assert!(world.send(&["--all", "--interrupt", "sleep 200"]).exits(1).out.contains("--shells"));
    world.send(&["--to", "dev", "--interrupt", "sleep 200"]).exits(0);
    world.until("dev", json!({"command": "sleep 200", "last_exit": 130}));

    let _agent = world.agent("t", "");
    world.write("busy", "");
    world.send(&["--to", "t", "work"]).exits(0);
    world.send(&["--agents", "--interrupt", "instead"]).exits(0);
    assert_eq!(world.prompts(), ["work", "instead"]);
}

#[test]
fn force_reaches_a_question_only_by_name() {
    let world = World::new();
    world.write("file", "");
    let _terms = [
        world.running("cat", "cat > f", json!({"program": "cat"})),
        world.running("rm", "rm -i file", json!({"state": "blocked"})),
    ];
    let sent = world.send(&["--all", "--force", "--json", "yes?"]).exits(3);
    assert_eq!([&sent.about("cat")["result"], &sent.about("rm")["result"]], ["typed", "skipped"]);
    until_equal(|| world.read("f"), "yes?\n");
    world.send(&["--to", "r*", "--force", "y"]).exits(1);
    assert!(world.path("file").exists());
    world.send(&["--to", "rm", "--force", "y"]).exits(0);
    until_equal(|| world.path("file").exists(), false);
}

#[test]
fn what_a_program_cannot_take_whole_is_refused() {
    let world = World::new();
    let _term = world.running("t", "fake prompt 'codex> '", json!({"kind": "repl", "ready": true}));
    assert!(world.send(&["--to", "t", "one\ntwo"]).exits(1).out.contains("no bracketed paste"));
    assert!(world.send(&["--to", "t", &"x".repeat(5000)]).exits(1).out.contains("lines of at most"));
    assert_eq!(world.send(&["--to", "t", "--wait", &"x".repeat(1000)]).exits(0).out, "got 1000\n");
}

#[test]
fn shells_take_several_lines_and_report_an_open_quote() {
    for shell in SHELLS {
        let world = World::new();
        let term = world.open("t", shell);
        assert_eq!(world.send(&["--to", "t", "--wait", "echo one\necho two"]).exits(0).out, "one\ntwo\n", "{shell}");
        world.send(&["--to", "t", "--no-enter", "--", "echo", "'left"]).exits(0);
        term.shows("echo 'left");
        term.types("\x03");
        world.ready("t");
        world.send(&["--to", "t", "echo 'open"]).exits(4);
    }
}

#[test]
fn a_repl_runs_a_block_and_reports_an_unfinished_statement() {
    let world = World::new();
    let waiting = json!({"kind": "repl", "ready": true});
    let _terms = [world.running("py", "ipython3", waiting.clone()), world.running("sql", "sqlite3", waiting)];
    assert_eq!(world.send(&["--to", "py", "--wait", "for n in (6, 7):\n    print(n)"]).exits(0).out.trim(), "6\n7");
    assert_eq!(world.send(&["--to", "sql", "--wait", "select 6 * 7;"]).exits(0).out, "42\n");
    assert!(world.send(&["--to", "sql", "select 6"]).exits(4).out.contains("waiting for more"));
}

#[test]
fn twenty_senders_and_a_typist_never_mix() {
    let world = World::new();
    let term = world.agent("t", "");
    let texts: Vec<_> = (0..20).map(|n| format!("<{n} {}>", "x".repeat(n * 500))).collect();
    let codes: Vec<_> = thread::scope(|scope| {
        let senders: Vec<_> = (texts.iter().zip(["--on-busy=skip", "--queue"].iter().cycle()))
            .map(|(text, policy)| scope.spawn(|| world.send(&["--to", "t", policy, text]).code))
            .collect();
        // The typist is paced by the deliveries, so that keys fall in the middle of them.
        for round in 1..=5 {
            until("another delivery starts", || {
                (world.read("pasted").len() >= round).then_some(()).ok_or(term.screen())
            });
            "typed\r".chars().for_each(|key| term.types(&key.to_string()));
        }
        senders.into_iter().map(|sender| sender.join().unwrap()).collect()
    });
    world.until("t", json!({"queued": 0, "ready": true}));
    let mut expected: Vec<_> =
        texts.iter().zip(&codes).filter(|sent| *sent.1 == 0).map(|sent| sent.0.as_str()).chain(["typed"; 5]).collect();
    let mut got = world.prompts();
    expected.sort();
    got.sort();
    assert!(codes.iter().all(|code| [0, 1].contains(code)) && got.len() >= 15, "{codes:?}");
    assert!(got == expected, "{:?}", got.iter().map(|text| format!("{text:.12}")).collect::<Vec<_>>());
}

#[test]
fn keys_edit_and_save_a_file_in_vim() {
    let world = World::new();
    world.write("file", "one\ntwo\nthree\n");
    let term = world.running("t", "vim -u NONE -N file", json!({"program": "vim"}));
    term.shows("three");
    world.send(&["--all", "--keys", "x"]).exits(1);
    world
        .send(&["--to", "t", "--interval", "5ms", "--keys", "down*2 A ' and 四' BSpace é esc 50ms g g d d ':wq' Enter"])
        .exits(0);
    until_equal(|| world.read("file"), "two\nthree and é\n");
}

#[test]
fn keys_are_encoded_for_the_programs_modes() {
    let world = World::new();
    let term = world.running("t", r"fake keys '\e[?1h\e[>4;2mse''t\n'", json!({"program": "fake"}));
    term.shows("set");
    world.send(&["--to", "t", "--interval", "0", "--keys", "up shift+enter f5"]).exits(0);
    until_equal(|| world.read("bytes"), "\x1bOA\x1b[27;2;13~\x1b[15~");
}

#[test]
fn answer_takes_only_the_dialog_that_was_read() {
    let world = World::new();
    let _term = world.agent("t", "");
    assert!(world.nexus(&["answer", "t", "approve"]).exits(1).err.contains("no dialog"));
    let dialog = || {
        world.send(&["--to", "t", "--wait", "use a tool"]).exits(5);
        world.state("t")["dialog"].clone()
    };
    let first = dialog();
    assert_eq!(first["text"], "Shall the gizmo proceed\n(y) aye   (n) nay");
    world.nexus(&["answer", "t", "deny", "--expect", first["id"].as_str().unwrap()]).exits(0);
    world.ready("t");
    let second = dialog();
    world.nexus(&["answer", "t", "approve", "--expect", first["id"].as_str().unwrap()]).exits(1);
    assert_eq!(world.read("ran"), "");
    world.nexus(&["answer", "t", "approve", "--expect", second["id"].as_str().unwrap()]).exits(0);
    assert_eq!([world.read("ran"), world.read("denied")], [".", "."]);

    let _rm = world.running("rm", "rm -i ran", json!({"state": "blocked"}));
    world.nexus(&["answer", "rm", "approve"]).exits(0);
    until_equal(|| world.path("ran").exists(), false);
}
