//! The state of ordinary programs, REPLs and half-typed lines.

use crate::support::*;
use serde_json::{Value, json};
use std::{
    io::{Read, Write},
    net::TcpListener,
    thread,
    time::Instant,
};

/// Keys to type, text that they put on the screen, and the state that follows: `KIND STATE`, or `KIND draft`.
type Step<'a> = (&'a str, &'a str, &'a str);

fn expected(words: &str) -> Value {
    match words.split_once(' ').unwrap() {
        (kind, "draft") => json!({"kind": kind, "draft": true, "ready": false}),
        (kind, state) => json!({"kind": kind, "state": state, "ready": state == "idle" || state == "waiting"}),
    }
}

fn play(shell: &str, steps: &[Step]) {
    let world = World::new();
    world.write("file", "contents\n");
    let term = world.open("t", shell);
    for &(keys, shown, state) in steps {
        let state = expected(state);
        let typed = Instant::now();
        term.types(keys);
        term.shows(shown);
        // A fresh judgement, well after any time that the proxy waits for proof.
        until(&format!("{keys:?} gives {state}"), || {
            let since_keys = typed.elapsed().as_millis() as u64;
            let now = world.explain("t");
            let settled = now["ready"] == true || now["quiet_ms"].as_u64().min(Some(since_keys)) > Some(450);
            if settled && has(&now, &state) { Ok(()) } else { Err(format!("{now:#}\n{}", term.screen())) }
        });
    }
}

fn play_all(cases: &[(&str, &[Step])]) {
    for some in cases.chunks(4) {
        thread::scope(|scope| some.iter().for_each(|(shell, steps)| drop(scope.spawn(|| play(shell, steps)))));
    }
}

/// su makes no terminal of its own, so its shell and that shell's jobs take the foreground of ours.
#[test]
fn a_shell_behind_su_is_remote_and_left_out_of_all() {
    for shell in ["bash --norc", "dash"] {
        let world = World::new();
        world.write("su", &format!("PS1='root# ' {shell}; exit\n"));
        let term = world.open("t", "bash");
        term.types("sh su\r");
        term.shows("root#");
        world.until("t", json!({"kind": "remote", "program": "su", "ready": true}));
        world.send(&["--all", "touch no"]).exits(1);
        assert_eq!(world.send(&["--to", "t", "--wait", "sh -c 'sleep 0.3; echo out'"]).exits(0).out, "out\n");
        term.types("exit\r");
        world.until("t", json!({"kind": "shell", "ready": true}));
        assert!(!world.path("no").exists());
    }
}

#[test]
fn an_answer_behind_a_relay_gets_enter_only_if_the_question_waits_for_it() {
    let world = World::new();
    world.write("file", "");
    world
        .write("asks", "rm -i file; read -n1 -p 'One key? ' key; echo; read -p 'Last? ' last; echo $key,$last > got\n");
    let term = world.running("t", "script -qc 'bash asks' /dev/null", json!({"kind": "remote"}));
    for (question, choice) in [("remove", "approve"), ("One key?", "approve"), ("Last?", "deny")] {
        term.shows(question);
        world.until("t", json!({"state": "blocked"}));
        until_equal(|| world.state("t")["dialog"]["text"].as_str().is_some_and(|text| text.contains(question)), true);
        world.nexus(&["answer", "t", choice]).exits(0);
    }
    until_equal(|| world.read("got"), "y,n\n");
    assert!(!world.path("file").exists());
}

#[test]
fn ordinary_programs() {
    let relayed = |command: &str| format!("script -qc \"{command}\" /dev/null\r");
    play_all(&[
        ("bash", &[("sleep 100 | cat\r", "", "program running"), ("\x1a", "Stopped", "shell idle")]),
        ("bash", &[("true | sleep 100\r", "", "program running")]),
        ("bash", &[("printf 'Build%s' ing...; sleep 100\r", "Building...", "program running")]),
        ("bash", &[("x=$(sleep 100)\r", "", "shell running")]),
        ("bash", &[("cat\r", "", "program running"), ("some words", "words", "program running")]),
        ("bash", &[("rm -i file\r", "remove", "program blocked"), ("n\r", "", "shell idle")]),
        ("zsh", &[("vared -c x\r", "", "shell blocked")]),
        ("fish", &[("read -s x\r", "read>", "shell blocked")]),
        ("bash", &[("ssh-keygen -t ed25519 -f key\r", "passphrase", "program blocked")]),
        ("bash", &[("fake keys 'Pass''word: '\r", "Password:", "program blocked"), ("abc", "***", "program blocked")]),
        ("bash", &[("fake keys 'press h for hel''p\\n'\r", "help", "program running")]),
        ("bash", &[("fake keys '? Pick one\\n❯ r''ed\\n  blue'\r", "red", "program blocked")]),
        ("bash", &[("fake prompt 'Overwrite i''t?\\n> '\r", "it?", "program blocked")]),
        ("bash", &[("fake prompt '1) r''ed\\n2) blue\\n> '\r", "red", "program blocked")]),
        ("bash", &[("fake keys '──────────\\n> \\e7\\n───e''nd────\\e8'\r", "end", "program running")]),
        ("bash", &[("vim -u NONE file\r", "contents", "program running"), (":q\r", "", "shell idle")]),
        ("fish", &[("less file\r", "(END)", "program running"), ("q", "", "shell idle")]),
        ("bash", &[("less -X file\r", "(END)", "program running")]),
        ("bash", &[("fzf < file\r", "1/1", "program running")]),
        ("bash", &[("fzf --height 5 < file\r", "1/1", "program running")]),
        ("bash", &[("fzf --height 5 --no-mouse --reverse < file\r", "1/1", "program running")]),
        (
            "bash",
            &[
                (&relayed("PS1='me@fa''r:~$ ' bash --norc"), "me@far", "remote idle"),
                ("sleep 100\r", "", "remote running"),
            ],
        ),
        ("bash", &[(&relayed("ssh-keygen -t ed25519 -f key"), "passphrase", "remote blocked")]),
        ("bash", &[(&relayed("rm -i file"), "remove", "remote blocked")]),
    ]);
}

#[test]
fn readers_that_only_linux_shows() {
    play_all(&[
        ("bash", &[("read -e -p 'code''x> '\r", "codex> ", "shell blocked")]),
        ("zsh", &[("read -q\r", "", "shell blocked")]),
        ("bash", &[("read -sn1\r", "", "shell blocked")]),
        ("bash", &[("sh -c 'printf \"to%s> \" ol; read x'\r", "tool> ", "repl waiting"), ("hm", "hm", "repl draft")]),
    ]);
}

#[test]
fn a_report_counts_for_a_program_with_no_profile_and_goes_with_it() {
    let reporting = |state: &str, prompt: &str| {
        format!(r#"sh -c 'printf "\033]7501;state={state}\007%s> " {prompt}; read x'{}"#, '\r')
    };
    play_all(&[
        ("bash", &[(&reporting("blocked", "tool"), "tool> ", "repl blocked")]),
        ("bash", &[(&reporting("working", "tool"), "tool> ", "repl thinking")]),
        ("bash", &[(&reporting("idle", "tool"), "tool> ", "repl waiting")]),
        // dash has no hooks, so no mark says that the program has gone.
        (
            "dash",
            &[
                (&reporting("working", "tool"), "tool> ", "repl thinking"),
                ("\x03", "", "shell idle"),
                ("fake prompt 'nex''t> '\r", "next> ", "repl waiting"),
            ],
        ),
    ]);
}

#[test]
fn lines_that_look_empty_and_lines_that_are() {
    let typed_and_erased: &[Step] = &[
        ("abc", "abc", "shell draft"),
        ("\x7f\x7f\x7f", "", "shell idle"),
        ("two words", "words", "shell draft"),
        ("\x15\x0c", "", "shell idle"),
    ];
    // The `x` shows that Ctrl-L is over. fish runs `clear` for it, and Ctrl-C would stop that and leave the line.
    let cursor_at_start: &[Step] = &[
        ("echo abc\x01", "abc", "shell draft"),
        ("\x0c", "abc", "shell draft"),
        ("x\x01", "xecho abc", "shell draft"),
        ("\x03", "", "shell idle"),
    ];
    let typed_ahead: &[Step] =
        &[("sleep 0.3\r", "", "shell idle"), ("sleep 0.3\rahead", "ahead", "shell draft"), ("\x15", "", "shell idle")];
    let recalled: &[Step] =
        &[("echo $HOME\r", "/", "shell idle"), ("\x1b[A", "", "shell draft"), ("\x1b[B", "", "shell idle")];
    let mut cases: Vec<_> = SHELLS
        .iter()
        .flat_map(|&shell| [typed_and_erased, cursor_at_start, typed_ahead, recalled].map(|steps| (shell, steps)))
        .collect();
    cases.extend::<[(&str, &[Step]); 5]>([
        ("bash", &[("\x12", "search", "shell draft"), ("\x03", "", "shell idle")]),
        ("zsh", &[("\x12", "search", "shell draft")]),
        ("zsh", &[("print -z waiting\r", "% waiting", "shell draft")]),
        ("zsh", &[("RPROMPT=ri''ght\r", "right", "shell idle"), ("a\x7f", "", "shell idle")]),
        ("dash", &[("sleep 0.3\rahead", "ahead", "shell draft")]),
    ]);
    play_all(&cases);
}

/// Says just enough of PostgreSQL's protocol for psql to show its prompt.
fn pretend_postgres() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        assert!(stream.read(&mut [0; 1024]).unwrap() > 0);
        stream.write_all(b"R\0\0\0\x08\0\0\0\0S\0\0\0\x18server_version\x0015.0\0Z\0\0\0\x05I").unwrap();
        let _ = stream.read_to_end(&mut Vec::new());
    });
    port
}

#[test]
fn repls() {
    let psql = format!(
        "psql -X 'host=127.0.0.1 port={} dbname=db user=u sslmode=disable gssencmode=disable'\r",
        pretend_postgres()
    );
    play_all(&[
        (
            "bash",
            &[
                ("python3\r", ">>> ", "repl waiting"),
                ("1 + 1\x01", "1 + 1", "repl draft"),
                ("\x0b", "", "repl waiting"),
                ("\x12", "search", "repl draft"),
                ("\x03", "Interrupt", "repl waiting"),
                ("if True:\r", "... ", "repl draft"),
                ("\x03", "", "repl waiting"),
                ("input('na' 'me ')\r", "name", "repl blocked"),
                ("me\r", "'me'", "repl waiting"),
                ("import time; time.sleep(100)\r", "", "repl thinking"),
            ],
        ),
        (
            "bash",
            &[
                ("ipython3\r", "In [1]", "repl waiting"),
                ("6 * 7\r", "42", "repl waiting"),
                ("if True:\r", "...:", "repl draft"),
            ],
        ),
        (
            "bash",
            &[
                ("node\r", "> ", "repl waiting"),
                ("[\r", "", "repl draft"),
                ("]\r", "[]", "repl waiting"),
                ("await new Promise(() => {})\r", "", "repl thinking"),
            ],
        ),
        (
            "bash",
            &[
                ("sqlite3\r", "sqlite> ", "repl waiting"),
                ("select 6 * 7\r", "...>", "repl draft"),
                (";\r", "42", "repl waiting"),
            ],
        ),
        ("bash", &[(&psql, "db=> ", "repl waiting"), ("select\r", "db-> ", "repl draft")]),
        ("bash", &[("gdb -q -nx\r", "(gdb) ", "repl waiting"), ("define mine\r", "\n>", "repl draft")]),
    ]);
}

#[test]
fn an_agent_is_recognised_behind_a_relay_and_left_out_of_all() {
    let world = World::new();
    world.write(".config/nexus/profiles/gizmo.toml", include_str!("../fake/profile.toml"));
    let _term = world.running(
        "t",
        "script -qc 'fake agent' /dev/null",
        json!({"kind": "remote", "program": "gizmo", "ready": true}),
    );
    world.send(&["--all", "no"]).exits(1);
    world.send(&["--kind", "remote", "use a tool"]).exits(0);
    world.until("t", json!({"state": "blocked"}));
    assert_eq!(world.prompts(), ["use a tool"]);
}

#[test]
fn a_profile_is_picked_up_at_the_next_command() {
    let world = World::new();
    let term = world.running("t", "fake agent", json!({"program": "fake", "reason": "fake: a full-screen program"}));
    assert!(world.explain("t")["hint"].as_str().unwrap().contains("nexus learn"));
    term.types("quit\r");
    world.ready("t");

    let from_windows = format!("\u{feff}{}", include_str!("../fake/profile.toml").replace('\n', "\r\n"));
    world.write(".config/nexus/profiles/gizmo.toml", &from_windows);
    world.write(".config/nexus/profiles/broken.toml", "version = 1\nkind = \"robot\"\n");
    term.types("fake agent\r");
    world.until("t", json!({"program": "gizmo", "state": "waiting", "ready": true}));
    assert!(world.explain("t")["problems"][0].as_str().unwrap().contains("broken.toml, line 2"));
}

#[test]
fn the_config_adds_prompts() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "[detect]\ncli_prompts = ['^mytool: $']\n");
    let _term = world.running("t", "fake prompt 'mytool: '", json!({"kind": "repl", "ready": true}));
    assert_eq!(world.send(&["--to", "t", "--wait", " is it  exact? "]).exits(0).out, "got 15\n");
    assert_eq!(world.read("lines"), " is it  exact? \n");
}

#[test]
fn an_agent_is_not_ready_between_a_submit_and_its_turn() {
    let world = World::new();
    let _term = world.agent("t", "");
    world.write("busy", "");
    world.send(&["--to", "t", "/late"]).exits(0);
    world.until("t", json!({"state": "thinking", "reason": "gizmo: submitted; the turn has not been seen yet"}));
    // Like `/clear`, this shows no turn at all, and the profile's quiet time ends the wait.
    world.ready("t");
}
