//! Choosing terminals, and reaching only the ready ones.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::json;

fn names(ran: &Ran) -> Vec<String> {
    ran.json().as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap().into()).collect()
}

#[test]
fn all_reaches_every_ready_terminal_once_and_no_other() {
    let world = World::new();
    let _shells = SHELLS.map(|shell| world.open(shell, shell));
    let _cat = world.running("cat", "cat > f", json!({"program": "cat"}));
    let _cli =
        world.running("cli", "fake prompt 'codex> '", json!({"state": "waiting", "kind": "repl", "ready": true}));

    let sent = world.send(&["--all", "--json", "echo x >> count"]).exits(3);
    for name in ["bash", "zsh", "fish", "cli"] {
        assert_has(&sent.about(name), json!({"result": "submitted"}));
        world.ready(name);
    }
    assert_has(&sent.about("cat"), json!({"result": "skipped", "state": "running"}));
    assert!(sent.about("cat")["reason"].as_str().unwrap().starts_with("cat: "));
    assert_eq!([world.read("count"), world.read("lines"), world.read("f")], ["x\nx\nx\n", "echo x >> count\n", ""]);
}

#[test]
fn unsafe_terminals_get_no_byte() {
    let world = World::new();
    world.write("precious", "");
    let mut terms = vec![
        world.open("muted", "bash"),
        world.running("secret", "read -s x", json!({"state": "blocked"})),
        world.running("rm", "rm -i precious", json!({"state": "blocked"})),
    ];
    world.nexus(&["mute", "--to", "muted"]).exits(0);
    for shell in SHELLS {
        for (kind, keys) in [("half", "echo half"), ("quote", "echo 'open\r")] {
            let term = world.open(&format!("{shell}-{kind}"), shell);
            term.types(keys);
            term.shows(keys.trim());
            terms.push(term);
        }
    }
    let (own, _other) = (world.open("own", "bash"), world.open("other", "bash"));
    // Without $NEXUS_ID or a tty, only its ancestry tells the sender where it is.
    own.types("env -u NEXUS_ID nexus-send --all --json 'yes MARK | head -1' </dev/null >report 2>&1; echo exit $?\r");
    own.shows("exit 3");

    let report = Ran { code: 3, out: world.read("report"), err: String::new() };
    for row in report.json().as_array().unwrap() {
        assert_eq!(row["result"], if row["name"] == "other" { "submitted" } else { "skipped" }, "{row}");
    }
    assert_eq!(names(&report).len(), 9, "the sender and the muted one are not targets");
    terms.iter().for_each(|term| assert!(!term.screen().contains("MARK"), "{}", term.screen()));
    terms[1].types("\recho \"read [$x]\"\r");
    terms[1].shows("read []");
    assert!(world.path("precious").exists());
}

#[test]
fn a_frozen_proxy_is_reported_delays_nobody_and_never_types() {
    let world = World::new();
    let (frozen, _live) = (world.open("frozen", "bash"), world.open("live", "bash"));
    let pid = world.state("frozen")["pid"].clone();
    signal(&pid, Signal::SIGSTOP);
    let sender = world.command("nexus-send", &["--all", "--json", "echo x >> count"]).spawn().unwrap();
    until_equal(|| world.read("count"), "x\n");
    let sent = Ran::wait_for(sender).exits(3);
    assert_has(&sent.about("frozen"), json!({"result": "failed"}));

    signal(&pid, Signal::SIGCONT);
    world.send(&["--to", "frozen", "--wait", "true"]).exits(0);
    assert!(!frozen.screen().contains("count") && world.read("count") == "x\n");
}

#[test]
fn each_mistake_gets_one_line_that_says_what_to_do() {
    let world = World::new();
    let check = |args: &[&str], code, advice: &str| {
        let ran = world.send(args).exits(code);
        assert!(ran.out.is_empty() && ran.err.lines().count() == 1 && ran.err.contains(advice), "{args:?}: {ran:?}");
    };
    check(&["--all", "ls"], 1, "run `nexus-shell`");
    let _term = world.open("backend", "bash");
    check(&["--to", "backnd", "ls"], 1, "did you mean `backend`?");
    check(&["--all", "--except", "nobody", "ls"], 1, "nexus ls");
    check(&["--agents", "ls"], 1, "nexus ls");
    check(&["--all", "git", "push", "--force"], 2, "quote it ('git push --force')");
    check(&["--all", "ls", "-la"], 2, "put it after --");
    check(&["--all", ""], 2, "--keys enter");
    check(&["ls"], 2, "--to NAME");
    check(&["--all", "a\x1b[Ab"], 2, "0x1b");
    check(&["--all", "--file", "/dev/zero"], 2, "1 MiB");
    check(&["--to", "backend", "--keys", "esc entr"], 2, "did you mean `enter`?");
    assert_has(&world.explain("backend"), json!({"last_sender": null}));
}

#[test]
fn targets_by_tag_glob_id_folder_and_repository() {
    let world = World::new();
    let git =
        "git init -q repo && cd repo && git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m x";
    world.run("sh", &["-c", &format!("{git} && git worktree add -q ../tree && mkdir sub ../repo2")]).exits(0);
    let _terms = [("api-1", "repo/sub"), ("api-2", "tree"), ("web", "repo2")].map(|(name, folder)| {
        world.running(name, &format!("cd {folder}"), json!({"ready": true, "cwd": world.path(folder)}))
    });
    let _sleeper = world.running("zz", "sleep 100", json!({"program": "sleep"}));
    world.nexus(&["tag", "front", "--to", "web,api-2"]).exits(0);

    let id = world.state("web")["id"].as_str().unwrap()[..8].to_string();
    for (args, expected) in [
        (&["--to", "api-*"][..], "api-1 api-2"),
        (&["--to", "@front,api-2"], "api-2 web"),
        (&["--to", &id], "web"),
        (&["--all", "--except", "@front"], "api-1 zz"),
        (&["--all", "--cwd", "repo"], "api-1"),
        (&["--all", "--repo", "tree"], "api-1 api-2"),
        (&["--all", "--program", "sleep"], "zz"),
        (&["--shells"], "api-1 api-2 web zz"),
        (&["--kind", "shell"], "api-1 api-2 web"),
    ] {
        assert_eq!(
            names(&world.send(&[args, &["--dry-run", "--json", "touch x"]].concat())).join(" "),
            expected,
            "{args:?}"
        );
    }
    assert_has(&world.explain("web"), json!({"last_sender": null}));
}

#[test]
fn on_a_terminal_it_asks_one_question_and_only_with_cause() {
    let world = World::new();
    let (own, _idle) = (world.open("own", "bash"), world.open("idle", "bash"));
    own.types("nexus-send --all 'echo fine'; echo first $?\r");
    own.shows("first 0");

    world.ready("idle");
    own.types("nexus-send --all 'rm -f x; touch risky'; echo second $?\r");
    own.shows("The text has `rm`");
    own.types("\r");
    own.shows("second 1");

    let busy = world.running("busy", "cat", json!({"program": "cat"}));
    own.types("nexus-send --shells 'echo x >> count'; echo third $?\r");
    own.shows("[q]ueue");
    own.types("q\r");
    own.shows("third 0");
    world.until("busy", json!({"queued": 1}));
    busy.types("\x04");
    until_equal(|| world.read("count"), "x\nx\n");

    let _agent = world.agent("agent", "");
    own.types("nexus-send --all 'touch mixed'; echo fourth $?\r");
    own.shows("and to agents (agent)");
    own.types("n\r");
    own.shows("fourth 1");
    assert!(!world.path("risky").exists() && !world.path("mixed").exists() && world.prompts().is_empty());
}

#[test]
fn require_all_sends_nothing_unless_all_are_ready() {
    let world = World::new();
    let _terms = [world.open("a", "bash"), world.running("b", "sleep 100", json!({"program": "sleep"}))];
    let sent = world.send(&["--all", "--require-all", "--json", "touch x"]).exits(1);
    assert_has(&sent.about("a"), json!({"result": "skipped", "reason": "--require-all, and b is not ready"}));
    assert_has(&world.explain("a"), json!({"last_sender": null}));
}

#[test]
fn a_template_is_quoted_for_every_shell() {
    let world = World::new();
    let folder = world.path(r"it's \ $(touch x) {name}!");
    std::fs::create_dir(&folder).unwrap();
    let _terms = SHELLS.map(|shell| {
        let mut command = world.command(NEXUS_SHELL, &["--name", shell, "--shell", shell]);
        command.current_dir(&folder);
        let term = Term::spawn(command);
        world.ready(shell);
        term
    });
    let sent = world.send(&["--all", "--template", "--wait", "--json", "printf '%s,' {index} {name} {cwd}"]).exits(0);
    for (index, shell) in ["bash", "fish", "zsh"].iter().enumerate() {
        assert_eq!(sent.about(shell)["output"], format!("{},{shell},{},", index + 1, folder.display()));
    }
}
