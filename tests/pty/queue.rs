//! Held text: when it pauses, how a person steers it, and what those who wait for it are told.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use std::{
    fs::{self, File},
    os::unix::process::ExitStatusExt,
    process::Child,
};

/// A command that runs until the file `go` exists, and exits with the code in it.
const WORK: &str = "sh -c 'until test -s go; do sleep 0.02; done; exit $(cat go; rm go)'";

/// A shell called `t` that is busy with [`WORK`].
fn working(world: &World) -> Term {
    world.running("t", WORK, json!({"kind": "program"}))
}

/// The fake agent, called `t`, in a turn that lasts while the file `busy` exists.
fn thinking(world: &World, prompt: &str) -> Term {
    let term = world.agent("t", "");
    world.write("busy", "");
    world.send(&["--to", "t", prompt]).exits(0);
    term
}

/// Has `t` hold a text, and returns its `send_id`.
#[track_caller]
fn hold(world: &World, option: &str, text: &str) -> String {
    let sent = world.send(&["--to", "t", option, "--json", text]).exits(0).about("t");
    assert_has(&sent, json!({"result": "queued"}));
    sent["send_id"].as_str().unwrap().into()
}

fn listing(world: &World) -> Vec<Value> {
    world.nexus(&["queue", "--to", "t", "--json"]).exits(0).json().as_array().unwrap().clone()
}

/// Waits until `t` is ready with its queue paused, and returns the cause.
#[track_caller]
fn paused_while_ready(world: &World) -> String {
    until("the queue is paused in a ready terminal", || {
        let state = world.state("t");
        state["queue_paused"].as_str().filter(|_| state["ready"] == true).map(Into::into).ok_or(state.to_string())
    })
}

fn resume(world: &World) {
    world.nexus(&["queue", "--to", "t", "--resume"]).exits(0);
}

/// Starts a command whose standard error goes to the file `told`.
fn start(world: &World, program: &str, args: &[&str]) -> Child {
    world.command(program, args).stderr(File::create(world.path("told")).unwrap()).spawn().unwrap()
}

#[track_caller]
fn is_told(world: &World, words: &str) {
    until(&format!("standard error has {words:?}"), || {
        Some(world.read("told")).filter(|told| !told.contains(words)).map_or(Ok(()), Err)
    });
}

#[track_caller]
fn assert_says(text: &str, words: &[&str]) {
    assert!(words.iter().all(|word| text.contains(word)), "expected {words:?} in {text:?}");
}

#[test]
fn an_interrupted_command_pauses_what_was_held_and_nothing_later() {
    for_each_shell(|shell| {
        let world = World::new();
        let term = world.open("t", shell);
        term.types("sleep 1000\r");
        world.until("t", json!({"program": "sleep"}));
        hold(&world, "--queue", "echo held >> ran");
        term.types("\x03");
        assert_says(&paused_while_ready(&world), &["interrupted"]);
        world.send(&["--to", "t", "--queue", "--wait", "echo later >> ran"]).exits(0);
        assert_eq!(world.read("ran"), "later\n");
        resume(&world);
        until_equal(|| world.read("ran"), "later\nheld\n");
        world.until("t", json!({"queued": 0, "queue_paused": null}));
    });
}

#[test]
fn an_agents_held_text_pauses_after_an_interrupt_or_a_denial_and_raises_the_alert() {
    let world = World::new();
    world.write(
        ".config/nexus/config.toml",
        "[alerts]\nblocked_after = '10ms'\ncommand = 'echo \"$NEXUS_MESSAGE\" >> told'",
    );
    let term = thinking(&world, "work");
    hold(&world, "--queue", "commit and push");
    term.types("\x03");
    world.until("t", json!({"draft": true, "state": "waiting"}));
    term.types("\x03");
    assert_says(&paused_while_ready(&world), &["interrupted"]);
    world.nexus(&["queue", "--to", "t", "--clear"]).exits(0);

    world.send(&["--to", "t", "work with a tool"]).exits(0);
    hold(&world, "--queue", "commit and push");
    world.remove("busy");
    world.until("t", json!({"state": "blocked"}));
    world.write("told", "");
    world.nexus(&["answer", "t", "deny"]).exits(0);
    assert_says(&paused_while_ready(&world), &["denied"]);
    is_told(&world, "its queue is paused");
    assert_eq!(world.prompts(), ["work", "work with a tool"]);
    resume(&world);
    until_equal(|| world.prompts(), ["work", "work with a tool", "commit and push"]);
}

#[test]
fn a_send_that_interrupts_pauses_nothing() {
    let world = World::new();
    let _term = world.running("t", "sleep 1000", json!({"program": "sleep"}));
    hold(&world, "--after-success", "echo held >> ran");
    world.send(&["--to", "t", "--interrupt", "echo urgent >> ran"]).exits(0);
    until_equal(|| world.read("ran"), "urgent\nheld\n");
}

#[test]
fn only_after_success_stops_at_a_failure() {
    let world = World::new();
    let _term = working(&world);
    hold(&world, "--queue", "echo plain >> ran");
    hold(&world, "--after-success", "echo good >> ran; false");
    let last = hold(&world, "--after-success", "echo last >> ran");
    assert_says(&world.nexus(&["queue"]).out, &["held, after success"]);
    world.write("go", "1");
    assert_says(&paused_while_ready(&world), &["failed"]);
    assert_eq!(world.read("ran"), "plain\ngood\n");
    assert_has(&listing(&world)[0], json!({"send_id": last, "after_success": true}));

    let world = World::new();
    let _term = thinking(&world, "work, and fail");
    hold(&world, "--after-success", "commit and push");
    world.remove("busy");
    assert_says(&paused_while_ready(&world), &["failed"]);
    assert_eq!(world.prompts(), ["work, and fail"]);
}

#[test]
fn a_suspended_agent_keeps_its_turn_and_its_held_text() {
    let world = World::new();
    let term = world.agent("t", "");
    world.write("busy", "");
    let waiter = start(&world, "nexus-send", &["--to", "t", "--wait", "work"]);
    world.until("t", json!({"state": "thinking"}));
    hold(&world, "--queue", "touch leaked");
    term.types("\x1a");
    assert_says(&paused_while_ready(&world), &["suspended"]);
    assert_has(&world.state("t"), json!({"kind": "shell", "queued": 1, "dropped": 0}));
    term.types("fg\r");
    world.until("t", json!({"kind": "agent", "queue_paused": null}));
    world.remove("busy");
    assert_says(&Ran::wait_for(waiter).exits(0).out, &["reply of 4 bytes"]);
    until_equal(|| world.prompts(), ["work", "touch leaked"]);
    assert!(!world.path("leaked").exists());
}

#[test]
fn a_suspended_command_pauses_what_was_to_follow_it() {
    let world = World::new();
    let term = world.running("t", "sleep 1000", json!({"program": "sleep"}));
    hold(&world, "--queue", "touch ran");
    term.types("\x1a");
    paused_while_ready(&world);
    assert!(!world.path("ran").exists());
}

#[test]
fn the_question_queues_after_success_or_says_that_an_old_proxy_cannot() {
    let world = World::new();
    let _term = world.running("t", "sleep 1000", json!({"program": "sleep"}));
    let choose_queue = |text: &str| {
        let sender = Term::spawn(world.command("nexus-send", &["--to", "t", text]));
        sender.shows("[q]ueue");
        sender.types("q\r");
        sender.shows("queued");
        sender.screen()
    };
    choose_queue("true");
    assert_has(&listing(&world)[0], json!({"after_success": true}));

    // An old proxy publishes no revision.
    let mut state = world.until("t", json!({"queued": 1}));
    state.as_object_mut().unwrap().remove("revision");
    fs::write(world.fifo("t").with_file_name("state.json"), state.to_string()).unwrap();
    let refused = world.send(&["--to", "t", "--after-success", "true"]).exits(1);
    assert_says(&refused.out, &["failed", "older nexus", "use --queue"]);
    assert_says(&choose_queue("true"), &["A plain queue"]);
    assert_has(&listing(&world)[1], json!({"after_success": false}));
}

#[test]
fn a_queue_is_paused_reordered_and_resumed_and_every_view_shows_it() {
    let world = World::new();
    let _term = working(&world);
    let watch = Lines::start(&world, &["watch"]);
    let ids = ["one", "two"].map(|word| hold(&world, "--queue", &format!("echo {word} >> ran")));
    let paused = world.nexus(&["queue", "--pause"]).exits(0);
    assert_says(&paused.err, &["nexus queue --to t --resume"]);
    world.write("go", "0");
    let cause = paused_while_ready(&world);
    assert_says(&paused.out, &[&format!("paused: {cause}")]);
    assert_says(&world.nexus(&["ls"]).out, &[&format!("queue paused ({cause}), 2 queued")]);
    assert_eq!(world.nexus(&["status"]).out, "🟢1 paused:1\n");
    assert_has(&world.nexus(&["status", "--json"]).json(), json!({"queue_paused": 1, "dropped": 0}));
    watch.prints("queue paused");

    assert_eq!(world.nexus(&["queue", "--front", &ids[1], "--json"]).exits(0).json()[0]["send_id"], ids[1]);
    assert_eq!(world.read("ran"), "");
    resume(&world);
    until_equal(|| world.read("ran"), "two\none\n");
    for option in ["--front", "--edit", "--cancel"] {
        assert_says(&world.nexus(&["queue", option, &ids[0]]).exits(1).err, &["is not being held"]);
    }
    world.nexus(&["queue", "--pause", "--resume"]).exits(2);
}

#[test]
fn jump_goes_to_a_paused_queue_before_an_unseen_result() {
    let world = World::new();
    let tmux = Tmux::start(&world, &["nexus-shell --name done"]);
    tmux.run(&["new-window", "-d", "nexus-shell --name t"]);
    for (name, command) in [("done", "true"), ("t", "sleep 1000")] {
        world.ready(name);
        world.send(&["--to", name, command]).exits(0);
    }
    world.until("t", json!({"program": "sleep"}));
    hold(&world, "--queue", "true");
    world.nexus(&["queue", "--pause"]).exits(0);
    until_equal(|| world.state("t")["queue_paused"].is_string(), true);
    assert_says(&world.nexus(&["jump"]).exits(0).err, &["t: queue paused", "nexus queue --to t"]);
    assert_eq!(tmux.run(&["display-message", "-p", "#{pane_id}"]), "%1");
}

/// `nexus queue --edit` with this `$VISUAL`. Its temporary files go to the folder `tmp`.
fn edit(world: &World, send_id: &str, editor: &str) -> Child {
    fs::create_dir_all(world.path("tmp")).unwrap();
    let mut command = world.command("nexus", &["queue", "--edit", send_id]);
    command.env("VISUAL", editor).env("EDITOR", "false").env("TMPDIR", world.path("tmp")).spawn().unwrap()
}

/// An editor that copies the text to `opened`, and saves the file `new` in its place once that exists.
const EDITOR: &str =
    "sh -c 'ls -l \"$1\" > mode; cp \"$1\" opened; until test -e new; do sleep 0.02; done; mv new \"$1\"' sh";

fn save(world: &World, text: &str) {
    world.write("new.part", text);
    fs::rename(world.path("new.part"), world.path("new")).unwrap();
}

#[track_caller]
fn kept_text(failed: &Ran) -> String {
    let (_, path) = failed.err.trim_end().split_once("Your text is kept in ").expect(&failed.err);
    fs::read_to_string(path).unwrap()
}

#[test]
fn text_is_not_sent_while_it_is_edited() {
    let world = World::new();
    let _term = thinking(&world, "work");
    let long = "x".repeat(100_000);
    let id = hold(&world, "--queue", &long);
    hold(&world, "--queue", "behind");
    let editing = edit(&world, &id, EDITOR);
    until_equal(|| world.read("opened"), format!("{long}\n"));
    assert!(world.read("mode").starts_with("-rw-------"));
    world.remove("busy");
    paused_while_ready(&world);
    assert_eq!(world.prompts(), ["work"]);
    save(&world, &format!("\u{feff}first\r\n{long}\r\n"));
    Ran::wait_for(editing).exits(0);
    until_equal(|| world.prompts(), ["work".into(), format!("first\n{long}"), "behind".into()]);
    assert_eq!(fs::read_dir(world.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_failed_edit_loses_neither_the_held_text_nor_the_new_one() {
    let world = World::new();
    let mut term = working(&world);
    let id = hold(&world, "--queue", "echo old");
    let fails = |editor: &str, words: &str| {
        let failed = Ran::wait_for(edit(&world, &id, editor)).exits(1);
        assert_says(&failed.err, &[words, "stays as it was, paused"]);
        let held = &listing(&world)[0];
        assert!(held["text"] == "echo old" && held["paused"].is_string(), "{held}");
        failed
    };
    fails("no-such-editor", "$VISUAL or $EDITOR");
    fails("cp /dev/null", "the text is empty");
    assert_eq!(fs::read_dir(world.path("tmp")).unwrap().count(), 0);
    assert_eq!(kept_text(&fails("sh -c 'echo half > \"$0\"; exit 1'", "failed")), "half\n");
    assert_eq!(kept_text(&fails("printf 'a\\033b' >", "0x1b")), "a\x1bb");

    let editing = edit(&world, &id, EDITOR);
    until_equal(|| world.read("opened"), "echo old\n");
    term.hang_up();
    until_equal(|| world.state("t"), Value::Null);
    save(&world, "echo new\n");
    let failed = Ran::wait_for(editing).exits(1);
    assert_says(&failed.err, &["the terminal has closed"]);
    assert_eq!(kept_text(&failed), "echo new\n");
}

#[test]
fn text_that_cannot_be_typed_is_refused_at_once_or_stays_listed() {
    let world = World::new();
    let term = world.open("t", "dash");
    term.types("sleep 1000\r");
    world.until("t", json!({"program": "sleep"}));
    assert_says(
        &world.send(&["--to", "t", "--queue", "echo a\necho b"]).exits(1).out,
        &["failed", "one line at a time"],
    );

    let world = World::new();
    world.write(".inputrc", "set enable-bracketed-paste off\n");
    let _term = working(&world);
    let id = hold(&world, "--queue", "echo a\necho b");
    world.write("go", "0");
    world.until("t", json!({"queued": 0, "dropped": 1}));
    assert_says(&world.nexus(&["queue"]).out, &[&id, "bracketed paste"]);
    assert_says(&world.nexus(&["ls"]).out, &["1 dropped"]);
    assert_says(&world.nexus(&["status"]).out, &["dropped:1"]);
    Lines::start(&world, &["watch"]).prints("1 dropped");
    assert_says(&world.nexus(&["queue", "--cancel", &id]).exits(0).out, &[&id]);
    world.until("t", json!({"dropped": 0}));
}

#[test]
fn a_held_send_is_remembered_however_many_follow() {
    let world = World::new();
    let _term = working(&world);
    let id = hold(&world, "--queue", "echo at last");
    for _ in 0..260 {
        world.send(&["--to", "t", "true"]).exits(1);
    }
    world.write("go", "0");
    assert_eq!(world.output(&id).exits(0).json()["output"], "at last");
}

#[test]
fn text_is_held_behind_a_long_key_sequence() {
    let world = World::new();
    let term = world.open("t", "bash");
    let keys = start(&world, "nexus-send", &["--to", "t", "--keys", "'# begun' enter 60s x"]);
    term.shows("# begun");
    hold(&world, "--queue", "true");
    term.types("\x03");
    Ran::wait_for(keys).exits(4);
}

#[test]
fn a_wait_that_ends_early_says_that_the_text_is_still_held() {
    let world = World::new();
    let _term = working(&world);
    let args = ["--to", "t", "--queue", "--wait", "echo late"];
    let advice =
        |index: usize| format!("`nexus queue --cancel {}`", listing(&world)[index]["send_id"].as_str().unwrap());
    let timed_out = world.send(&[&args[..], &["--timeout", "50ms"]].concat()).exits(124);
    assert_says(&timed_out.err, &["still held", &advice(0)]);

    let mut sender = Term::spawn(world.command("nexus-send", &args));
    world.until("t", json!({"queued": 2}));
    sender.types("\x03");
    assert_eq!(sender.exit_status().signal(), Some(Signal::SIGINT as i32));
    sender.receives(advice(1).as_bytes());

    let id = listing(&world)[0]["send_id"].as_str().unwrap().to_string();
    assert_says(&world.nexus(&["output", &id, "--timeout", "50ms"]).exits(124).err, &["still held", &advice(0)]);
    world.nexus(&["queue", "--pause"]).exits(0);
    let mut collector = Term::spawn(world.command("nexus", &["output", &id]));
    collector.shows("is paused");
    collector.types("\x03");
    assert!(!collector.exit_status().success());
    collector.receives(advice(0).as_bytes());
}

#[test]
fn a_waiter_is_told_of_a_pause_and_waits_on() {
    let world = World::new();
    let _term = working(&world);
    let waiter = start(&world, "nexus-send", &["--to", "t", "--after-success", "--wait", "echo at last"]);
    world.until("t", json!({"queued": 1}));
    world.write("go", "1");
    is_told(&world, &format!("is paused ({})", paused_while_ready(&world)));
    is_told(&world, "nexus queue --to t --resume");
    resume(&world);
    assert_eq!(Ran::wait_for(waiter).exits(0).out, "at last\n");
    is_told(&world, "goes on");
}

#[test]
fn an_explicit_policy_holds_for_keys() {
    let world = World::new();
    world.write("file", "");
    let _term = world.running("t", "rm -i file", json!({"state": "blocked"}));
    for options in [&["--on-busy", "skip"][..], &["--on-busy", "ask"], &["--on-busy", "skip", "--dry-run"]] {
        let sent = world.send(&[options, &["--to", "t", "--json", "--keys", "y enter"]].concat()).exits(1);
        assert_has(&sent.about("t"), json!({"result": "skipped"}));
    }
    assert!(world.path("file").exists());

    let sender = Term::spawn(world.command("nexus-send", &["--to", "t", "--on-busy", "ask", "--keys", "y"]));
    sender.shows("[f]orce");
    sender.types("f\r");
    sender.shows("typed");
    world.send(&["--to", "t", "--keys", "enter"]).exits(0);
    until_equal(|| world.path("file").exists(), false);
}

#[test]
fn the_advice_to_quote_keeps_the_options_of_the_text() {
    let world = World::new();
    for (args, advice) in [
        (&["--all", "git", "push", "--force"][..], "quote it ('git push --force')"),
        (&["--to", "git", "git", "push", "--force", "origin"], "quote it ('git push --force origin')"),
        (&["git", "push", "--force", "--all"], "quote it, with any option that is part of it"),
    ] {
        assert_says(&world.send(args).exits(2).err, &[advice]);
        assert_says(&world.nexus(&[&["send"], args].concat()).exits(2).err, &[advice]);
    }
}

#[test]
fn output_that_a_bug_lost_is_not_blamed_on_the_disk() {
    let mut world = World::new();
    world.env.push(("NEXUS_PANIC_ON".into(), "boom".into()));
    let id = world.task(&[], "echo boom");
    assert_has(&world.output(&id).json(), json!({"reason": "completed; a bug in nexus lost some of its output"}));
}
