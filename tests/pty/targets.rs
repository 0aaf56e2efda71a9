//! Targets, which every command spells alike; folders and branches as names; and what `ls` and `status` make of them.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::{Value, json};

const SERVER: &str = "python3 -m http.server --bind 127.0.0.1 0";

#[track_caller]
fn run(world: &World, line: &str) -> Ran {
    world.nexus(&line.split(' ').collect::<Vec<_>>())
}

/// The names in a command's JSON array, sorted and each once.
#[track_caller]
fn names(world: &World, line: &str) -> String {
    let rows = run(world, &format!("{line} --json")).exits(0).json();
    let mut names: Vec<_> = rows.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    names.dedup();
    names.join(" ")
}

/// A shell that has only this number.
fn unnamed(world: &World, number: &str, folder: &str) -> Term {
    std::fs::create_dir_all(world.path(folder)).unwrap();
    let mut command = world.command(NEXUS_SHELL, &[]);
    command.current_dir(world.path(folder));
    let term = Term::spawn(command);
    world.ready(number);
    term
}

/// An agent, a shell in a repository with the tag `team`, and a busy shell.
fn three_terminals(world: &World) -> [Term; 3] {
    Repo::new(world, "repo");
    let terms = [
        world.agent("bot", ""),
        world.running("api", "cd repo/src", json!({"ready": true, "cwd": world.path("repo/src")})),
        world.running("web", "sleep 100", json!({"program": "sleep"})),
    ];
    run(world, "tag team --to api").exits(0);
    terms
}

#[test]
fn every_command_that_takes_terminals_has_every_option() {
    let world = World::new();
    let everywhere = "ls watch status wait read queue log history jump attach keep name tag mute unmute diff close send dialogs answer";
    let only_here = "explain record kill";
    let options = "--to --all --agents --shells --kind --program --state --cwd --repo --except --host";
    for command in everywhere.split(' ').chain(only_here.split(' ')) {
        let help = world.nexus(&[command, "--help"]).exits(0).out;
        for option in options.split(' ') {
            let is_listed = help.lines().any(|line| line.split_whitespace().next() == Some(option));
            assert_eq!(is_listed, option != "--host" || !only_here.contains(command), "{command} {option}");
        }
    }
    for line in ["explain a --host box", "record a file --host box", "kill a --host box"] {
        assert!(run(&world, line).exits(2).err.contains("run it on that machine"));
    }
    for command in ["wait", "read", "explain", "kill", "close", "diff", "restore"] {
        assert!(run(&world, command).exits(2).err.contains("say which terminals"), "{command}");
    }
}

#[test]
fn commands_that_look_choose_the_same_terminals() {
    let world = World::new();
    let _terms = three_terminals(&world);
    for (targets, wanted) in [
        ("api web", "api web"),
        ("api --to bot", "api bot"),
        ("@team,w*", "api web"),
        ("--all", "api bot web"),
        ("--agents", "bot"),
        ("--agents api", "api bot"),
        ("--shells", "api web"),
        ("--kind agent,program", "bot web"),
        ("--program sleep", "web"),
        ("--state ready", "api bot"),
        ("--shells --state idle,waiting", "api"),
        ("--cwd repo", "api"),
        ("--repo repo", "api"),
        ("--all --except @team", "bot web"),
    ] {
        for command in ["ls", "read", "history", "wait --until idle,waiting,running", "send --dry-run --force x"] {
            // The bare word of a send is its text.
            let has_bare_words = targets.starts_with(|c| c != '-') || targets == "--agents api";
            if !(command.starts_with("send") && has_bare_words) {
                let line = format!("{command} {targets}");
                assert_eq!(names(&world, &line), wanted, "{line}");
            }
        }
    }
    assert_eq!(run(&world, "status --agents").exits(0).out, "🟢1\n");
    assert_eq!(run(&world, "explain --agents --json").exits(0).json()["name"], "bot");
    assert!(run(&world, "explain --shells").exits(1).err.contains("name one of api, web"));
    assert!(run(&world, "read api --json").exits(0).json().is_object());

    // A listing may be empty, but a word must name something.
    assert_eq!(names(&world, "ls --state blocked"), "");
    assert!(run(&world, "ls apo").exits(1).err.contains("did you mean `api`?"));
    assert!(run(&world, "wait --state blocked").exits(1).err.contains("--until"));
    run(&world, "ls --state sleepy").exits(2);
}

#[test]
fn a_wait_for_agents_leaves_out_muted_ones_unless_a_word_finds_them() {
    let world = World::new();
    let _terms = [world.agent("one", ""), world.agent("two", "")];
    run(&world, "mute two").exits(0);
    assert_eq!(names(&world, "wait --agents"), "one");
    assert_eq!(names(&world, "wait *"), "one two");
    assert_eq!(names(&world, "ls --agents"), "one two");
    run(&world, "unmute --agents").exits(0);
    assert_eq!(names(&world, "wait --agents"), "one two");
}

#[test]
fn options_leave_this_terminal_out_of_a_wait_and_not_out_of_a_setting() {
    let world = World::new();
    let _terms = [world.open("own", "bash"), world.open("other", "bash")];
    let inside = |line| world.send(&["--to", "own", "--wait", line]).exits(0).out;
    let waited: Value = serde_json::from_str(&inside("nexus wait --all --json")).unwrap();
    assert_eq!((&waited[0]["name"], &waited[1]), (&json!("other"), &Value::Null));
    inside("nexus tag here --cwd .");
    assert_eq!(names(&world, "ls @here"), "other own");
    inside("nexus mute");
    assert_eq!([&world.state("own")["muted"], &world.state("other")["muted"]], [true, false]);
}

#[test]
fn the_queue_takes_names_and_options() {
    let world = World::new();
    let _terms = ["one", "two"].map(|name| world.running(name, "sleep 100", json!({"program": "sleep"})));
    world.send(&["--to", "one,two", "--queue", "echo later"]).exits(0);
    assert_eq!(names(&world, "queue one"), "one");
    assert_eq!(names(&world, "queue --to two"), "two");
    assert_eq!(names(&world, "queue --agents"), "");
    run(&world, "queue --clear --agents").exits(1);
    run(&world, "queue --clear three").exits(1);
    assert_eq!(names(&world, "queue"), "one two");
    assert_eq!(names(&world, "queue --clear --except two"), "one");
    assert_eq!(names(&world, "queue --all"), "two");
}

#[test]
fn options_that_choose_no_terminal_clear_nothing_of_the_log() {
    let world = World::new();
    let _terms = [world.open("one", "bash"), world.open("two", "zsh")];
    world.send(&["--all", "--wait", "true"]).exits(0);
    until_equal(|| names(&world, "log --all"), "one two");
    assert_eq!(names(&world, "log --program zsh"), "two");
    assert_eq!(names(&world, "log --agents"), "");
    run(&world, "log --clear --agents").exits(0);
    run(&world, "log --clear one --all").exits(2);
    assert_eq!(names(&world, "log"), "one two");
    run(&world, "log --clear --program zsh").exits(0);
    assert_eq!(names(&world, "log"), "one");
}

#[test]
fn a_watch_follows_terminals_into_a_state_and_out_of_it() {
    let world = World::new();
    let (term, _other) = (world.open("t", "bash"), world.open("other", "bash"));
    let watch = Lines::start(&world, &["watch", "--json", "--state", "blocked"]);
    term.types("read -s x\r");
    watch.until(json!({"name": "t", "state": "blocked"}));
    term.types("\r");
    until("the change is printed", || {
        watch.objects().last().filter(|line| line["state"] != "blocked").map(drop).ok_or_else(|| watch.text())
    });
    assert!(watch.objects().iter().all(|line| line["name"] == "t"), "{}", watch.text());
    run(&world, "watch nobody").exits(1);
}

#[test]
fn kill_with_options_spares_windows_and_tasks() {
    let world = World::new();
    let _window = world.open("window", "bash");
    run(&world, "spawn --wait --name hidden").exits(0);
    let task = world.task(&["--name", "job"], "sleep 100");
    world.until_task(&task, "running");
    assert_eq!(names(&world, "kill --all"), "hidden");
    assert!(run(&world, "kill --all").exits(1).err.contains("nexus close"));
    assert!(run(&world, "kill window").exits(1).err.contains("has a window"));
    assert_eq!(world.record(&task)["status"], "running");
    assert_eq!(names(&world, "kill --to job"), "job");
}

#[test]
fn closed_terminals_are_chosen_by_what_is_stored() {
    let world = World::new();
    let _terms = [world.agent("bot", ""), world.open("api", "bash"), world.open("web", "bash")];
    world.until_saved("bot", "gizmo");
    world.until_saved("api", "api");
    world.until_saved("web", "web");
    world.power_cut();
    assert_eq!(names(&world, "ls --closed --agents"), "bot");
    assert_eq!(names(&world, "ls --closed w*"), "web");
    assert_eq!(names(&world, "restore --dry-run --shells --except web"), "api");
    run(&world, "restore --forget --all --except wob").exits(1);
    run(&world, "restore --all --state idle").exits(2);
    run(&world, "restore --forget --agents").exits(0);
    assert_eq!(names(&world, "ls --closed"), "api web");
}

#[test]
fn the_commands_that_gained_a_host_reach_another_machine() {
    let there = World::new();
    let sshd = Sshd::start(&there, "/bin/bash");
    let here = World::new();
    here.write("ssh_config", &format!("Host box\n{}", sshd.settings));
    let nexus = env!("CARGO_BIN_EXE_nexus");
    let remote = format!("[remote]\nssh = ['ssh', '-F', 'ssh_config']\nnexus = '{nexus}'\ntimeout = '80s'\n");
    here.write(".config/nexus/config.toml", &remote);
    Repo::new(&there, "repo");
    let term = unnamed(&there, "1", "repo");
    term.types("sleep 100\r");
    there.until("1", json!({"program": "sleep"}));

    assert_has(&run(&here, "ls --host box repo --json").exits(0).json()[0], json!({"name": "1", "branch": "main"}));
    run(&here, "name far --host box --to box:main").exits(0);
    run(&here, "tag team --host box --all").exits(0);
    there.until("far", json!({"tags": ["team"]}));
    here.send(&["--host", "box", "--to", "far", "--queue", "echo later"]).exits(0);
    assert_has(&run(&here, "queue --host box --clear --json").exits(0).json()[0], json!({"text": "echo later"}));
    assert_has(&run(&here, "history --host box --json").exits(0).json()[0], json!({"host": "box", "name": "far"}));
    assert_eq!(run(&here, "status --host box").exits(0).out, "🟡1\n");
}

#[test]
fn an_unnamed_terminal_answers_to_its_folder_and_its_branch() {
    let world = World::new();
    Repo::new(&world, "api").git(&["checkout", "-qb", "fix/login"]);
    let _terms = [unnamed(&world, "1", "api"), unnamed(&world, "2", "web")];
    let sent = world.send(&["--to", "web", "--wait", "pwd"]).exits(0);
    assert!(sent.out.ends_with("/web\n") && sent.err.contains("`web` is the folder of terminal 2"), "{sent:?}");
    assert_eq!(names(&world, "wait fix/login"), "1");
    assert_eq!(names(&world, "ls --all --except api"), "2");
    until_equal(|| names(&world, "log web"), "2");
    // Only the whole word counts.
    run(&world, "ls ap*").exits(1);

    run(&world, "name server --to web").exits(0);
    assert!(world.send(&["--to", "web", "pwd"]).exits(1).err.contains("no terminal is named `web`"));
    run(&world, "name api --to server").exits(0);
    assert_eq!(names(&world, "ls api"), "api");
}

#[test]
fn a_folder_that_could_mean_something_else_gets_no_send() {
    let world = World::new();
    let refuses = |word, cause| {
        let said = world.send(&["--to", word, "touch ~/ran"]).exits(1).err;
        assert!(said.contains(cause), "{word}: {said}");
    };
    let _twins = [unnamed(&world, "1", "a/twin"), unnamed(&world, "2", "b/twin")];
    refuses("twin", "is ambiguous");

    let _in_numbered = unnamed(&world, "3", "77");
    refuses("77", "no terminal is named");

    let mut named = world.open("was", "bash");
    world.until_saved("was", "was");
    named.types("exit\r");
    named.exit_status();
    let _in_was = unnamed(&world, "4", "was");
    refuses("was", "the terminal named `was` has closed");

    let task = world.task(&["--name", "build"], "true");
    world.until_task(&task, "completed");
    until_equal(|| world.state("build"), Value::Null);
    let _in_build = unnamed(&world, "5", "build");
    refuses("build", "no terminal is named");

    let _muted = unnamed(&world, "6", "quiet");
    run(&world, "mute quiet").exits(0);
    refuses("quiet", "muted");

    let relay = unnamed(&world, "7", "elsewhere");
    relay.types("script -q /dev/null\r");
    world.until("7", json!({"kind": "remote", "ready": true}));
    refuses("elsewhere", "no terminal is named");
    assert!(!world.path("ran").exists());
}

#[test]
fn a_folder_does_not_name_a_terminal_exactly_enough_to_type_into_its_dialog() {
    let world = World::new();
    let term = unnamed(&world, "1", "api");
    term.types("read -s x\r");
    world.until("1", json!({"state": "blocked"}));
    for options in [&["--keys", "y enter"], &["--force", "y"]] {
        let sent = world.send(&[&["--to", "api", "--json"], &options[..]].concat()).exits(1);
        assert_eq!(sent.about("1")["result"], "skipped");
    }
}

#[test]
fn ls_shows_branches_once_there_is_one() {
    let world = World::new();
    let _plain = world.open("plain", "bash");
    assert!(!run(&world, "ls").exits(0).out.contains("BRANCH"));
    Repo::new(&world, "api").git(&["checkout", "-qb", "fix/login"]);
    let _in_repo = unnamed(&world, "1", "api");
    let table = run(&world, "ls").exits(0).out;
    assert!(table.contains("BRANCH") && table.contains("fix/login"), "{table}");
    let listed = run(&world, "ls --json").exits(0);
    assert_eq!([&listed.about("1")["branch"], &listed.about("plain")["branch"]], [&json!("fix/login"), &Value::Null]);
}

#[test]
fn status_counts_neither_a_server_nor_a_muted_terminal_as_work() {
    let world = World::new();
    let _work = world.running("work", "sleep 100", json!({"program": "sleep"}));
    let _muted = world.running("muted", "sleep 100", json!({"program": "sleep"}));
    let _asks = world.running("asks", "read -s x", json!({"state": "blocked"}));
    run(&world, "mute muted asks").exits(0);
    let direct = world.running("direct", SERVER, json!({"state": "running"}));
    // `timeout` takes a process group of its own, as a task runner gives one to each server.
    let below = world.running(
        "below",
        &format!("sh -c 'timeout 300 {SERVER} & echo $! > pid; wait'"),
        json!({"state": "running"}),
    );
    direct.shows("Serving HTTP");
    below.shows("Serving HTTP");
    until_equal(|| run(&world, "status").exits(0).out, "🟡1 🔴1\n");
    assert_has(&run(&world, "status --json").json(), json!({"yellow": 1, "background": 3, "red": 1}));
    signal(&world.pid_in("pid"), Signal::SIGTERM);
}

#[test]
fn status_counts_an_attached_terminal_once() {
    let world = World::new();
    let _asks = world.running("asks", "read -s x", json!({"state": "blocked"}));
    let _viewer = world.running("viewer", "nexus attach asks", json!({"kind": "remote", "state": "blocked"}));
    assert_eq!(run(&world, "status").exits(0).out, "🔴1\n");
    assert_eq!(run(&world, "status viewer").exits(0).out, "🔴1\n");
}
