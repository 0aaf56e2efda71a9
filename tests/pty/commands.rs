//! `ls`, `name`, `tag`, `mute`, `explain`, `doctor`, `completions` and `man`.

use crate::support::*;
use serde_json::json;

#[test]
fn ls_lists_the_published_objects() {
    let world = World::new();
    assert_eq!(world.nexus(&["ls", "--json"]).exits(0).json(), json!([]));
    let term = Term::spawn(world.command(NEXUS_SHELL, &["--tag", "backend"]));
    let state = world.ready("1");
    assert_eq!(world.nexus(&["ls", "--json"]).json(), json!([state]));
    assert_has(
        &state,
        json!({"version": 1, "tags": ["backend"], "pid": term.pid(), "shell": "bash", "tmux_pane": null, "parent": null,
               "hooked": true, "state": "idle", "kind": "shell", "program": "bash", "draft": false, "muted": false,
               "cwd": world.home, "command": null, "last_exit": null, "queued": 0, "unseen": false, "dialog": null}),
    );
    let own = format!("{} {} {} {}\n", state["shell_pid"], state["tty"], state["host"], state["id"]).replace('"', "");
    assert_eq!(world.send(&["--to", "1", "--wait", "echo $$ $(tty) $(uname -n) $NEXUS_ID"]).out, own);
    assert!(world.explain("1")["last_sender"].as_str().unwrap().starts_with("pid "));
    world.send(&["--to", "1", "true"]).exits(0);
    world.until("1", json!({"unseen": true}));

    term.types("nexus-shell\r");
    world.until("2", json!({"parent": state["id"], "ready": true}));
    world.until("1", json!({"kind": "remote", "ready": false, "unseen": false}));
    term.types("exit\r");
    world.ready("1");
    term.types("exec nexus-shell\r");
    world.ready("3");
}

#[test]
fn a_terminal_is_named_tagged_and_muted_from_inside_or_outside() {
    let world = World::new();
    let (term, _other) = (world.open("t", "bash"), world.open("other", "bash"));
    term.types("nexus name api; nexus tag a @b c; nexus tag --remove a; nexus mute\r");
    world.until("api", json!({"tags": ["b", "c"], "muted": true, "ready": true}));
    assert!(world.send(&["--to", "@b", "true"]).exits(1).err.contains("api (muted)"));
    world.nexus(&["unmute", "--to", "api"]).exits(0);
    world.send(&["--to", "@b", "true"]).exits(0);

    assert!(world.nexus(&["name", "api", "--to", "other"]).exits(1).err.contains("already"));
    assert!(world.nexus(&["name", "a,b", "--to", "other"]).exits(2).err.contains("letters"));
    assert!(world.nexus(&["name", "x"]).exits(1).err.contains("--to"));
}

#[test]
fn folders_and_titles_cannot_put_escapes_in_our_output() {
    let world = World::new();
    std::fs::create_dir(world.path("x\x1b[31m\u{9b}")).unwrap();
    let _term = world.running("t", r"cd x*; exec -a $'e\e[2J' sleep 100", json!({"kind": "program"}));
    for ran in [
        world.nexus(&["ls"]),
        world.nexus(&["explain", "t"]),
        world.send(&["--all", "true"]),
        world.nexus(&["wait", "t", "--until", "running"]),
    ] {
        assert!(ran.out.contains("[2J") && !ran.out.contains(['\x1b', '\u{9b}']), "{ran:?}");
    }
}

#[test]
fn doctor_names_each_problem_and_its_remedy() {
    let world = World::new();
    assert!(world.nexus(&["doctor"]).exits(0).out.contains("nexus init bash"));
    world.add_init_line("bash");
    world.write(".profile", ". ~/.bashrc\n");
    assert!(!world.nexus(&["doctor"]).exits(0).out.contains(['!', '✗']));

    world.write(".config/nexus/config.toml", "\n[send\n");
    world.write(".config/nexus/profiles/x.toml", "version = 2\n");
    world.write(".bashrc", "exec nexus-shell\n");
    world.run("chmod", &["755", "run"]).exits(0);
    let report = world.nexus(&["doctor"]).exits(1).out;
    for expected in ["config.toml, line 2", "x.toml, line 1", "chmod 700", "without its guard"] {
        assert!(report.contains(expected), "{expected} in {report}");
    }
}

#[test]
fn init_and_doctor_say_how_a_login_bash_gets_to_the_rc_line() {
    let world = World::new();
    world.add_init_line("bash");
    assert!(world.nexus(&["doctor"]).exits(0).out.contains("~/.bash_profile too"));
    // A new .bash_profile would hide this file from bash.
    world.write(".profile", "# . ~/.bashrc\n");
    Term::spawn_with(world.command("nexus", &["init", "bash"]), 400, 30, "").shows("~/.profile too");

    let report = world.nexus(&["doctor"]).exits(0).out;
    let guard = report.split('`').find(|quoted| quoted.contains("$BASH")).unwrap();
    world.write(".profile", &format!("{guard} {}", world.nexus(&["init", "bash"]).out));
    assert_eq!(world.run("dash", &[".profile"]).exits(0).err, "");
    assert!(!world.nexus(&["doctor"]).exits(0).out.contains('!'));
    let _login = Term::spawn(world.command("bash", &["--login"]));
    world.until("1", json!({"ready": true, "hooked": true}));
}

#[test]
fn completions_load_and_man_pages_are_written() {
    let world = World::new();
    for shell in SHELLS {
        world.write("script", &world.nexus(&["completions", shell]).exits(0).out);
        world.run(shell, &["-n", "script"]).exits(0);
    }
    let listed = world.nexus(&["completions", "elvish"]).exits(0).out;
    assert!(listed.contains("require-all") && listed.contains("from-rc"));
    world.nexus(&["man", "man1"]).exits(0);
    for (page, text) in
        [("nexus", "doctor"), ("nexus-send", "queue"), ("nexus-shell", "login"), ("nexus-wait", "match")]
    {
        assert!(world.read(&format!("man1/{page}.1")).contains(text), "{page}");
    }
}
