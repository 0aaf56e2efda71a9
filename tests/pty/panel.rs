//! `nexus top`, in real tmux.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::json;

/// Waits for a line of the panel with all these words.
#[track_caller]
fn has_line(tmux: &Tmux, words: &[&str]) {
    until(&format!("a line has {words:?}"), || {
        let screen = tmux.run(&["capture-pane", "-p", "-t", "%0"]);
        if screen.lines().any(|line| words.iter().all(|word| line.contains(word))) { Ok(()) } else { Err(screen) }
    });
}

#[test]
fn a_broadcast_from_the_panel_and_the_terminal_after_it() {
    let world = World::new();
    world.run("git", &["init", "-q", "-b", "trunk"]).exits(0);
    let (_agent, _shell, busy) = (world.agent("agent", ""), world.open("日本語", "zsh"), world.open("busy", "bash"));
    let tmux = Tmux::start(&world, &["-x", "80", "-y", "24", "nexus-shell --name own"]);
    let keys = |keys: &[&str]| drop(tmux.run(&[&["send-keys", "-t", "%0"], keys].concat()));
    world.ready("own");
    tmux.types("%0", "stty -g > before; nexus top; stty -g > after");
    has_line(&tmux, &["idle", "busy", "bash", "trunk"]);
    has_line(&tmux, &["3 at rest"]);
    busy.types("cat > typed\r");
    has_line(&tmux, &["running", "busy", "cat"]);

    keys(&["a", "s", "echo one >> sent", "C-j", "echo two >> sent"]);
    has_line(&tmux, &["Message to 3 terminals"]);
    keys(&["Enter"]);
    has_line(&tmux, &["1 of 3 not ready"]);
    has_line(&tmux, &["This goes to shells (日本語)"]);
    keys(&["s"]);
    [["agent", "✓ submitted"], ["日本語", "✓ submitted"], ["busy", "- skipped"]]
        .iter()
        .for_each(|words| has_line(&tmux, words));
    until_equal(|| world.read("sent"), "one\ntwo\n");
    assert_eq!(
        (world.prompts(), world.read("typed")),
        (vec!["echo one >> sent\necho two >> sent".into()], String::new())
    );

    keys(&["q"]);
    until_equal(|| world.read("after"), world.read("before"));
    tmux.until("%0", "#{alternate_on} #{cursor_flag}", "0 1");
    world.ready("own");
    tmux.types("%0", "nexus top");
    has_line(&tmux, &["running", "busy"]);
    keys(&["s", "Up"]);
    has_line(&tmux, &["│echo two >> sent"]);
}

#[test]
fn the_panel_answers_renames_mutes_and_jumps() {
    let world = World::new();
    let _agent = world.agent("agent", "");
    let tmux = Tmux::start(&world, &["-x", "80", "-y", "24", "nexus top --popup"]);
    let keys = |keys: &[&str]| drop(tmux.run(&[&["send-keys", "-t", "%0"], keys].concat()));
    has_line(&tmux, &["❯", "waiting", "agent"]);
    for (key, file, word) in [("n", "denied", "✓ denied"), ("y", "ran", "✓ approved")] {
        world.ready("agent");
        world.send(&["--to", "agent", "use a tool"]).exits(0);
        has_line(&tmux, &["Shall the gizmo proceed"]);
        // A key that comes too soon after the dialog is turned down.
        until("the dialog is answered", || {
            keys(&[key]);
            Some(world.read(file)).filter(String::is_empty).map_or(Ok(()), Err)
        });
        has_line(&tmux, &["waiting", "agent", word]);
    }
    assert_eq!([world.read("denied"), world.read("ran")], [".", "."]);

    tmux.run(&["new-window", "-d", "nexus-shell --name far"]);
    has_line(&tmux, &["idle", "far"]);
    keys(&["/", "bash", "Enter", "r", "C-u", "agent", "Enter"]);
    has_line(&tmux, &["named `agent` already"]);
    keys(&["2", "Enter", "m", "t", "'echo typed' enter", "Enter"]);
    world.until("agent2", json!({"muted": true, "command": "echo typed"}));
    keys(&["Enter"]);
    until_equal(|| tmux.run(&["list-panes", "-a", "-F", "#{pane_id}"]), "%1");
}

#[test]
fn a_busy_terminal_is_forced_queued_for_or_interrupted() {
    let world = World::new();
    let busy = world.running("busy", "cat > typed", json!({"program": "cat"}));
    let panel = Term::spawn(world.command("nexus", &["top"]));
    let send = |message: &str, choice: &str, result: &str| {
        panel.types(&format!("s{message}\r"));
        panel.shows("1 of 1 not ready");
        panel.types(choice);
        panel.shows(result);
    };
    panel.shows("running");
    send("forced", "f", "✓ typed");
    until_equal(|| world.read("typed"), "forced\n");
    send("echo one >> ran\x1b\recho two >> ran", "i", "✓ submitted");
    until_equal(|| world.read("ran"), "one\ntwo\n");

    world.send(&["--to", "busy", "--queue", "head -1"]).exits(0);
    until_equal(|| panel.screen().lines().any(|line| line.contains("● running") && line.contains("head")), true);
    send("echo three >> ran", "q", "… queued");
    busy.types("\r");
    until_equal(|| world.read("ran"), "one\ntwo\nthree\n");
    assert_eq!(world.read("typed"), "forced\n");
}

#[test]
fn the_panel_needs_a_terminal_and_gives_it_back_on_a_signal() {
    let world = World::new();
    assert!(world.nexus(&["top"]).exits(1).err.contains("nexus watch"));
    let mut panel = Term::spawn(world.command("nexus", &["top"]));
    panel.shows("No other terminal is open");
    signal(&panel.pid().into(), Signal::SIGTERM);
    assert!(panel.exit_status().success());
    assert_eq!(panel.flags(), panel.first_flags);
    panel.receives(b"\x1b[?1049l");
}

#[test]
fn the_terminal_is_left_clean_by_a_suspend_an_attach_and_a_panic() {
    let world = World::new();
    let _other = world.open("other", "bash");
    let term = Term::spawn(world.command("sh", &["-i"]));
    let (modes, flags) = (term.modes(), term.flags());
    let is_clean = || {
        until_equal(|| term.modes(), modes.clone());
        until_equal(|| term.flags(), flags.clone());
    };
    term.types("NEXUS_PANIC_ON=boom nexus top\r");
    term.shows("1 at rest");
    let with_mouse = term.modes();
    assert!(with_mouse.contains("?1000h"), "{with_mouse}");

    term.types("\x1a");
    term.shows("Stopped");
    is_clean();
    term.types("fg\r");
    term.shows("1 at rest");
    assert_eq!(term.modes(), with_mouse);

    term.types("A");
    until_equal(|| term.screen().trim().to_string(), "bash$");
    assert!(!term.modes().contains("?1000h"));
    term.types("\x1d");
    term.shows("1 at rest");
    assert_eq!(term.modes(), with_mouse);

    term.types("M");
    until_equal(|| term.modes().contains("?1000h"), false);
    term.types("M\x1b[200~boom\x1b[201~");
    term.shows("NEXUS_PANIC_ON was pasted");
    is_clean();
}

#[test]
fn the_mouse_selects_and_scrolls() {
    let world = World::new();
    let _terms = ["a", "b"].map(|name| world.open(name, "bash"));
    let last = world.open("c", "bash");
    last.types("clear; seq 101 120\r");
    last.shows("120");
    world.ready("c");
    let panel = Term::spawn_with(world.command("nexus", &["top"]), 80, 24, "");
    let row_of = |name| panel.screen().lines().position(|line| line.contains(&format!("  {name}  "))).unwrap() + 1;
    panel.shows("3 at rest");
    panel.shows(" · ");
    for name in ["b", "c"] {
        panel.types(&format!("\x1b[<0;30;{0}M\x1b[<0;30;{0}m", row_of(name)));
        panel.shows(&format!(" {name} · "));
    }
    panel.shows("120");
    assert!(!panel.screen().contains("101"));
    panel.types(&"\x1b[<64;30;15M".repeat(3));
    panel.shows("101");
    panel.types("g\x1b[<65;30;3M");
    until_equal(|| panel.screen().lines().position(|line| line.starts_with('❯')), Some(3));
}

#[test]
fn the_panel_steers_a_queue() {
    let world = World::new();
    let (_idle, _busy) =
        (world.open("a", "bash"), world.running("busy", "sh -c 'read x; exit 1'", json!({"program": "sh"})));
    let tmux = Tmux::start(&world, &["-x", "80", "-y", "24", "nexus top"]);
    let keys = |keys: &[&str]| drop(tmux.run(&[&["send-keys", "-t", "%0"], keys].concat()));
    has_line(&tmux, &["running", "busy"]);
    keys(&["/", "busy", "Enter", "s", "echo one >> ran", "Enter"]);
    has_line(&tmux, &["1 of 1 not ready"]);
    keys(&["q"]);
    has_line(&tmux, &["… queued"]);
    for text in ["echo two >> ran", "echo never >> ran"] {
        world.send(&["--to", "busy", "--after-success", text]).exits(0);
    }
    world.send(&["--to", "busy", "--keys", "enter"]).exits(0);
    has_line(&tmux, &["idle", "busy", "queue paused"]);
    has_line(&tmux, &["1 queue paused"]);

    keys(&["u"]);
    has_line(&tmux, &["❯ paused", "echo one"]);
    keys(&["j", "f", "e"]);
    has_line(&tmux, &["Held text for busy"]);
    keys(&["C-u", "Enter"]);
    has_line(&tmux, &["the text is empty"]);
    keys(&["echo 二 >> ran", "Enter"]);
    has_line(&tmux, &["❯ paused", "echo 二"]);
    keys(&["j", "j", "x", "x"]);
    world.until("busy", json!({"queued": 2}));
    assert_eq!(world.read("ran"), "");
    keys(&["r"]);
    until_equal(|| world.read("ran"), "二\none\n");
    has_line(&tmux, &["Nothing is held"]);

    world.send(&["--to", "busy", "--queue", "sleep 1000"]).exits(0);
    world.until("busy", json!({"program": "sleep"}));
    world.send(&["--to", "busy", "--queue", "echo later"]).exits(0);
    has_line(&tmux, &["❯ held", "echo later"]);
    keys(&["e"]);
    has_line(&tmux, &["Held text for busy"]);
    keys(&[" and more", "Escape"]);
    has_line(&tmux, &["❯ held", "echo later"]);
    keys(&["p"]);
    has_line(&tmux, &["❯ paused", "echo later"]);
    assert_eq!(world.nexus(&["queue", "--json"]).about("busy")["text"], "echo later");
}
