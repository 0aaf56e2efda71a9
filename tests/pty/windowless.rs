//! `nexus spawn` and `attach`.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

#[test]
fn each_shell_works_with_no_window_and_outlives_its_starter() {
    let world = World::new();
    world.write("sub/none", "");
    for shell in SHELLS {
        let mut starter = Term::spawn(world.command(
            "nexus",
            &["spawn", "--name", shell, "--tag", "x", "--size", "77x21", "--cwd", "sub", "--wait", "--", shell],
        ));
        assert!(starter.exit_status().success());
        starter.hang_up();
        assert_has(&world.state(shell), json!({"ready": true, "hooked": true, "windowless": true, "tags": ["x"]}));
        assert_eq!(world.send(&["--to", shell, "--wait", "stty size; basename $PWD"]).exits(0).out, "21 77\nsub\n");
    }
    world.send(&["--to", "bash", "--wait", "nohup sleep 1000 & echo $! > ../pid"]).exits(0);
    assert_eq!(world.nexus(&["kill", "@x"]).exits(0).out.lines().count(), 3);
    assert!(world.states().is_empty() && !is_alive(&world.pid_in("pid")));
}

#[test]
fn it_answers_queries_and_reports_what_goes_wrong() {
    let world = World::new();
    world.nexus(&["spawn", "--name", "q", "--", "fake", "keys", "ab\\e[6n\\e[c"]).exits(0);
    until_equal(|| world.read("bytes"), "\x1b[1;3R\x1b[?62;22c");
    world.nexus(&["wait", "q", "--match", "^ab"]).exits(0);
    assert_has(
        &world.nexus(&["spawn", "--wait", "--json", "--", "sh", "-c", "printf 'Sure? '; read x"]).exits(5).json(),
        json!({"state": "blocked", "name": "1"}),
    );
    world.nexus(&["spawn", "--wait", "--timeout", "50ms", "sleep", "1000"]).exits(124);
    let _term = world.open("window", "bash");
    for (args, code, cause) in [
        (&["spawn", "--name", "q"][..], 1, "named `q` already"),
        (&["spawn", "--size", "0x5"], 2, "2 to 1000"),
        (&["spawn", "--cwd", "none"], 1, "there is no folder"),
        (&["spawn", "--", "no-such"], 1, "no program `no-such`"),
        (&["kill", "window"], 1, "has a window"),
        (&["kill", "nobody"], 1, "no task or terminal"),
        (&["attach", "q"], 1, "needs a terminal"),
    ] {
        assert!(world.nexus(args).exits(code).err.contains(cause), "{args:?}");
    }
}

#[test]
fn attach_shows_it_takes_keys_and_gives_the_terminal_back() {
    let world = World::new();
    world.write("file", "contents\n");
    world.nexus(&["spawn", "--name", "w", "--size", "60x20", "--wait"]).exits(0);
    world.send(&["--to", "w", "vim -u NONE file"]).exits(0);
    world.until("w", json!({"program": "vim"}));
    let mut viewer = Term::spawn(world.command("nexus", &["attach", "w"]));
    viewer.shows("contents");
    viewer.types("Amore\x1b");
    viewer.shows("contentsmore");
    viewer.types("\x1d");
    assert!(viewer.exit_status().success());
    viewer.shows("bash$ vim -u NONE file\n[detached from w]");
    assert_eq!(viewer.flags(), viewer.first_flags);

    let mut viewer = Term::spawn(world.command("nexus", &["attach", "w", "--detach-key", "f12"]));
    viewer.shows("contentsmore");
    viewer.types("\x1b:wq\r");
    world.ready("w");
    let size = || world.send(&["--to", "w", "--queue", "--wait", "stty size"]).out;
    assert_eq!((world.read("file"), size()), ("contentsmore\n".into(), "30 100\n".into()));
    viewer.resize(90, 25);
    until_equal(size, "25 90\n");
    viewer.hang_up();
    viewer.exit_status();
    until_equal(size, "20 60\n");

    let mut viewer = Term::spawn(world.command("nexus", &["attach", "w"]));
    viewer.shows("20 60");
    viewer.types("exit\r");
    assert!(viewer.exit_status().success());
    viewer.shows("[w has closed]");
    assert_eq!(world.state("w"), Value::Null);
}

#[test]
fn a_frozen_viewer_holds_nothing_up_and_catches_up() {
    let world = World::new();
    world.nexus(&["spawn", "--name", "w", "--wait"]).exits(0);
    let viewer = Term::spawn(world.command("nexus", &["attach", "w"]));
    viewer.shows("bash$");
    signal(&viewer.pid().into(), Signal::SIGSTOP);
    world.send(&["--to", "w", "--queue", "--wait", "-q", "seq 400000"]).exits(0);
    signal(&viewer.pid().into(), Signal::SIGCONT);
    viewer.shows("400000\nbash$");
}

#[test]
fn attach_answers_a_tasks_question() {
    let world = World::new();
    let id = world.task(&["--name", "asks"], "printf 'Name? '; read x; echo \"hi $x\"");
    world.until("asks", json!({"state": "blocked"}));
    let mut viewer = Term::spawn(world.command("nexus", &["attach", &id]));
    viewer.shows("Name?");
    viewer.types("you\r");
    assert!(viewer.exit_status().success());
    viewer.shows("hi you\n[asks has closed]");
    assert_eq!(world.output(&id).exits(0).json()["output"], "Name? you\nhi you");
}

/// How much input a proxy keeps for a program that does not read.
const BACKLOG: usize = 4 << 20;

/// At least `size` bytes of numbered lines, which are comments to a shell.
fn comments(size: usize) -> String {
    (0..size.div_ceil(100)).map(|number| format!("#{number:098}\r")).collect()
}

/// A viewer of a windowless bash, in which `script` runs and has printed `started`.
fn viewer_of(world: &World, script: &str) -> Term {
    world.write("script", script);
    world.nexus(&["spawn", "--name", "w", "--wait"]).exits(0);
    world.send(&["--to", "w", "sh script"]).exits(0);
    let viewer = Term::spawn(world.command("nexus", &["attach", "w"]));
    viewer.shows("started");
    viewer
}

/// Types in a thread of its own, since keys that wait hold it up.
struct Typist {
    typed: Arc<AtomicUsize>,
    thread: thread::JoinHandle<Term>,
}

impl Typist {
    fn start(term: Term, keys: String) -> Self {
        let typed = Arc::new(AtomicUsize::new(0));
        let count = Arc::clone(&typed);
        let thread = thread::spawn(move || {
            for piece in keys.as_bytes().chunks(4096) {
                term.write(piece);
                count.fetch_add(piece.len(), Ordering::Relaxed);
            }
            term
        });
        Self { typed, thread }
    }

    fn typed(&self) -> usize {
        self.typed.load(Ordering::Relaxed)
    }

    #[track_caller]
    fn finish(self) -> Term {
        until_equal(|| self.thread.is_finished(), true);
        self.thread.join().unwrap()
    }
}

#[test]
fn a_viewers_keys_wait_while_the_backlog_is_full() {
    let world = World::new();
    let keys = comments(BACKLOG + (1 << 20));
    let wait = "stty raw -echo; echo started; until [ -e go ]; do sleep 0.05; done";
    let viewer = viewer_of(&world, &format!("{wait}; head -c {} > got; touch done", keys.len()));
    let typist = Typist::start(viewer, format!("{keys}\x1d"));
    let stopped_at = until("the typing has stopped", || {
        let before = typist.typed();
        world.explain("w");
        if before > BACKLOG && before == typist.typed() { Ok(before) } else { Err(before.to_string()) }
    });
    assert!(stopped_at < keys.len(), "all the keys were taken, with no bound");
    world.write("go", "");
    assert!(typist.finish().exit_status().success());
    until_equal(|| world.path("done").exists(), true);
    assert!(world.read("got") == keys);
}

#[test]
fn a_viewers_ctrl_c_overtakes_keys_that_wait() {
    // Behind the first amount it is seen at once. Behind the second, only once keys are dropped.
    for (beyond_backlog, is_told) in [(32 << 10, false), (1 << 20, true)] {
        let world = World::new();
        let viewer = viewer_of(&world, "stty -echo; echo started; sleep 1000");
        let viewer = Typist::start(viewer, comments(BACKLOG + beyond_backlog) + "\x03").finish();
        viewer.shows("\nbash$ ");
        viewer.has_working_shell();
        assert_eq!(viewer.screen().contains("dropped until you press Ctrl-C"), is_told);
        assert!(!viewer.screen().contains("#0"), "{}", viewer.screen());
    }
}
