//! `nexus ls --closed` and `nexus restore`.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use std::{
    fs::{self, File},
    os::unix::fs::{PermissionsExt, symlink},
    thread,
    time::{Duration, SystemTime},
};

const RESUME: &str = r#"
[resume]
command = ["fake", "agent"]
args = ["--resume", "{id}"]
options = ["--model"]
files = ["{HOME}/talks/{id}"]
owner = ["{HOME}/owners/{pid}.json"]
owner_field = "/id"
"#;

/// The fake agent, in the conversation `talk-NAME`. It is busy with a prompt, so text for it is held.
fn busy_agent(world: &World, name: &str, shell: &str, arguments: &str) -> Term {
    world.write(".config/nexus/profiles/gizmo.toml", &(include_str!("../fake/profile.toml").to_string() + RESUME));
    let term = world.open(name, shell);
    world.send(&["--to", name, format!("fake agent {arguments}").trim()]).exits(0);
    let pid = world.until(name, json!({"kind": "agent", "ready": true}))["program_pid"].clone();
    world.write(&format!("talks/talk-{name}"), "");
    world.write(&format!("owners/{pid}.json"), &json!({"id": format!("talk-{name}")}).to_string());
    world.write("busy", "");
    world.send(&["--to", name, "work"]).exits(0);
    world.until(name, json!({"conversation": format!("talk-{name}"), "state": "thinking"}));
    world.until_saved(name, "talk-");
    term
}

fn named_shell(world: &World, name: &str) -> Term {
    let term = world.open(name, "bash");
    world.until_saved(name, name);
    term
}

fn closed(world: &World) -> Ran {
    world.nexus(&["ls", "--closed", "--json"]).exits(0)
}

#[track_caller]
fn until_closed(world: &World, name: &str) -> Value {
    until(&format!("{name} is listed as closed"), || {
        let all = closed(world);
        all.json().as_array().unwrap().iter().find(|row| row["name"] == name).cloned().ok_or(all.out)
    })
}

fn open_names(world: &World) -> Vec<String> {
    let all = world.nexus(&["ls", "--json"]).json();
    all.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap().into()).collect()
}

#[test]
fn an_agent_comes_back_with_its_options_and_its_text_paused() {
    for_each_shell(|shell| {
        let world = World::new();
        let _term = busy_agent(&world, "api", shell, "'OPENING prompt' --api-key SECRET --model 'a; touch $HOME/ran'");
        let long = format!("first\n{}", "x".repeat(3000));
        for text in [&long, " PRIVATE", "second"] {
            world.send(&["--to", "api", "--queue", text]).exits(0);
        }
        world.nexus(&["tag", "--to", "api", "team"]).exits(0);
        world.nexus(&["mute", "--to", "api"]).exits(0);
        let saved = world.until_saved("api", r#""muted":true"#);
        assert!(["OPENING", "SECRET", "PRIVATE"].iter().all(|word| !saved.contains(word)), "{saved}");
        assert_eq!(closed(&world).json(), json!([]));

        world.crash(Signal::SIGKILL);
        fs::remove_dir_all(world.path("run")).unwrap();
        world.remove("busy");
        assert_has(&closed(&world).about("api"), json!({"cause": "died", "program": "gizmo", "queued": 2}));
        let command = "fake agent --resume talk-api --model 'a; touch $HOME/ran'";
        let planned = world.nexus(&["restore", "@team", "--dry-run", "--json"]).exits(0).about("api");
        assert_has(&planned, json!({"result": "would_restore", "command": command}));
        assert_eq!(open_names(&world), [""; 0]);

        let out = world.nexus(&["restore", "--all"]).exits(3).out;
        assert!(out.contains("gizmo in ~, on its conversation; 2 held texts, paused"), "{out}");
        assert!(out.contains("started without --api-key") && out.contains("1 held text(s) were private"), "{out}");
        let back = json!({"kind": "agent", "ready": true, "command": command, "shell": shell, "tags": ["team"], "muted": true});
        assert_has(&world.until("api", back), json!({"queued": 2, "queue_paused": "its terminal was restored"}));
        assert_eq!(world.prompts(), ["work"]);
        world.nexus(&["queue", "--to", "api", "--resume"]).exits(0);
        until_equal(|| world.prompts(), ["work", &long, "second"]);
        assert!(!world.path("ran").exists());
    });
}

#[test]
fn text_for_an_agent_that_did_not_start_never_reaches_the_shell() {
    let world = World::new();
    let _term = busy_agent(&world, "api", "bash", "");
    world.send(&["--to", "api", "--queue", "touch ran"]).exits(0);
    world.until_saved("api", "touch ran");
    world.crash(Signal::SIGKILL);
    world.remove("busy");
    world.remove("talks/talk-api");
    world.append(".bashrc", "alias fake='echo no licence; false'\n");

    let out = world.nexus(&["restore", "api"]).exits(3).out;
    assert!(out.contains("conversation talk-api was not found") && out.contains("did not start: no licence"), "{out}");
    world.nexus(&["queue", "--to", "api", "--resume"]);
    world.until("api", json!({"queued": 1, "queue_paused": "it is for gizmo, which must be started here first"}));
    world.send(&["--to", "api", "--wait", "command fake agent"]).exits(0);
    assert_has(&world.explain("api"), json!({"kind": "agent", "queued": 1}));
    world.nexus(&["queue", "--to", "api", "--resume"]).exits(0);
    until_equal(|| world.prompts(), ["work", "touch ran"]);
    assert!(!world.path("ran").exists());
}

#[test]
fn all_takes_accidents_and_runs_no_command_again() {
    let world = World::new();
    let exited = named_shell(&world, "exited");
    exited.types("exit\r");
    let mut window = named_shell(&world, "window");
    window.hang_up();
    let _terminated = named_shell(&world, "terminated");
    signal(&world.state("terminated")["pid"], Signal::SIGTERM);
    for name in ["killed", "server"] {
        world.nexus(&["spawn", "--name", name, "--", "sh", "-c", "echo >> runs; exec sleep 600"]).exits(0);
    }
    until_equal(|| world.read("runs"), "\n\n");
    world.nexus(&["kill", "killed"]).exits(0);
    signal(&world.state("server")["pid"], Signal::SIGHUP);
    let number = world.nexus(&["spawn", "--wait"]).exits(0).out;
    world.nexus(&["kill", number.trim()]).exits(0);

    let causes = [
        ("exited", "exited"),
        ("window", "lost_window"),
        ("terminated", "died"),
        ("killed", "closed"),
        ("server", "died"),
    ];
    for (name, cause) in causes {
        assert_eq!(until_closed(&world, name)["cause"], cause, "{name}");
    }
    assert_eq!(closed(&world).json().as_array().unwrap().len(), causes.len());
    let out = world.nexus(&["restore", "--all"]).exits(0).out;
    assert!(out.contains("is not run again"), "{out}");
    assert_eq!(open_names(&world), ["server", "terminated", "window"]);
    world.until("server", json!({"kind": "shell", "ready": true}));
    assert_eq!(world.read("runs"), "\n\n");
    world.nexus(&["restore", "exited"]).exits(0);
    world.nexus(&["restore", "--forget", "--all"]).exits(0);
    assert_eq!(closed(&world).json(), json!([]));
}

#[test]
fn an_agent_that_a_shutdown_ends_first_still_counts_and_one_that_was_quit_does_not() {
    let world = World::new();
    let mut quit = busy_agent(&world, "quit", "bash", "");
    world.remove("busy");
    world.send(&["--to", "quit", "--queue", "quit"]).exits(0);
    world.until("quit", json!({"kind": "shell"}));
    quit.hang_up();
    assert_has(&until_closed(&world, "quit"), json!({"program": "bash", "conversation": null}));

    let _term = busy_agent(&world, "api", "bash", "");
    world.send(&["--to", "api", "--queue", "next"]).exits(0);
    signal(&world.state("api")["program_pid"], Signal::SIGTERM);
    world.until("api", json!({"kind": "shell", "dropped": 1, "last_exit": 143}));
    world.crash(Signal::SIGTERM);
    assert_has(&until_closed(&world, "api"), json!({"cause": "died", "conversation": "talk-api", "queued": 1}));
}

#[test]
fn restoring_twice_or_at_once_makes_nothing_twice() {
    let world = World::new();
    for folder in ["old", "new"] {
        world.write(&format!("{folder}/file"), "");
        world.nexus(&["spawn", "--name", "api", "--cwd", folder, "--wait"]).exits(0);
        world.nexus(&["kill", "api"]).exits(0);
    }
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| world.nexus(&["restore", "api"]).exits(0));
        }
    });
    assert_has(&world.nexus(&["restore", "api", "--json"]).exits(0).about("api"), json!({"result": "open"}));
    assert_eq!(open_names(&world), ["api"]);
    world.until("api", json!({"cwd": world.path("new")}));

    let older = closed(&world).about("api");
    world.nexus(&["restore", older["id"].as_str().unwrap()]).exits(0);
    world.until("api-2", json!({"cwd": world.path("old")}));
}

#[test]
fn an_open_terminal_is_not_closed_while_its_runtime_folder_is_out_of_sight() {
    let mut world = World::new();
    let _term = named_shell(&world, "api");
    world.env.push(("NEXUS_RUNTIME_DIR".into(), world.path("other").display().to_string()));
    assert_eq!(closed(&world).json(), json!([]));
}

#[test]
fn a_folder_that_has_gone_is_waited_for_and_its_name_stays_text_in_tmux() {
    let world = World::new();
    let folder = "it's #(touch ran) $(touch ran);";
    fs::create_dir(world.path(folder)).unwrap();
    world.nexus(&["spawn", "--name", "a", "--cwd", folder, "--wait"]).exits(0);
    world.until_saved("a", "touch");
    let _term = busy_agent(&world, "b", "bash", "");
    world.crash(Signal::SIGKILL);
    fs::remove_dir(world.path(folder)).unwrap();

    let tmux = Tmux::start(&world, &["sleep 600"]);
    let first = world.nexus(&["restore", "--all", "--tmux"]).exits(3);
    assert!(first.out.contains("has gone") && first.err.contains("tmux attach -t nexus"), "{first:?}");
    fs::create_dir(world.path(folder)).unwrap();
    world.nexus(&["restore", "--all", "--tmux"]).exits(0);
    world.until("a", json!({"cwd": world.path(folder), "windowless": false}));
    assert!(world.until("b", json!({"kind": "agent"}))["tmux_pane"].is_string());
    assert_eq!(tmux.run(&["list-windows", "-t", "nexus"]).lines().count(), 2);
    assert!(!world.path("ran").exists() && !world.path(folder).join("ran").exists());
}

#[test]
fn the_files_are_private_and_have_no_text_with_the_log_off() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "[log]\nenabled = false\n");
    let _term = busy_agent(&world, "api", "bash", "");
    world.send(&["--to", "api", "--queue", "PRIVATE"]).exits(0);
    assert!(!world.until_saved("api", r#""withheld":1"#).contains("PRIVATE"));
    world.crash(Signal::SIGKILL);
    let folder = world.path(SAVED_FOLDER);
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(folder.clone()), 0o700);
    assert!(fs::read_dir(&folder).unwrap().all(|file| mode(file.unwrap().path()) == 0o600));

    fs::rename(&folder, world.path("elsewhere")).unwrap();
    symlink(world.path("elsewhere"), &folder).unwrap();
    assert!(world.nexus(&["restore", "--all"]).exits(1).err.contains("is a symbolic link"));
}

#[test]
fn seven_days_count_from_when_a_terminal_is_first_missed() {
    let world = World::new();
    let _term = named_shell(&world, "api");
    let file = world.path(&format!("{SAVED_FOLDER}/{}.json", world.state("api")["id"].as_str().unwrap()));
    let make_old =
        || File::open(&file).unwrap().set_modified(SystemTime::now() - Duration::from_secs(8 * 86_400)).unwrap();
    world.crash(Signal::SIGKILL);
    make_old();
    closed(&world).about("api");
    make_old();
    assert_eq!(closed(&world).json(), json!([]));
    assert!(!file.exists());
}

#[test]
fn files_of_version_1_of_another_machine_and_of_a_later_version() {
    let world = World::new();
    let fixture =
        include_str!("../fixtures/terminals-1/terminal.json").replace("/home/me", world.home.to_str().unwrap());
    let id = serde_json::from_str::<Value>(&fixture).unwrap()["id"].as_str().unwrap().to_string();
    world.write(&format!("{SAVED_FOLDER}/{id}.json"), &fixture);
    world.write(&format!("{SAVED_FOLDER}/later.json"), r#"{"version": 2}"#);
    world.write(&format!("{SAVED_FOLDER}/torn.json"), &fixture[..40]);
    fs::set_permissions(world.path(SAVED_FOLDER), fs::Permissions::from_mode(0o700)).unwrap();
    world.write(".config/nexus/profiles/gizmo.toml", &(include_str!("../fake/profile.toml").to_string() + RESUME));
    world.write("talks/talk-api", "");

    let listed = world.nexus(&["ls", "--closed"]).exits(0);
    assert!(listed.out.contains("old-laptop:api") && listed.out.contains("or is still open there"), "{listed:?}");
    assert!(listed.err.contains("a later nexus wrote it") && listed.err.contains("is damaged"), "{listed:?}");
    assert_eq!(world.nexus(&["restore", "--all", "--json"]).exits(0).json(), json!([]));
    world.nexus(&["restore", "api"]).exits(1);
    let report = world.nexus(&["restore", "old-laptop:api", "--json"]).exits(0).about("api");
    assert_has(&report, json!({"command": "fake agent --resume talk-api --model large", "queued": 1}));
    assert!(world.path(&format!("{SAVED_FOLDER}/later.json")).exists());
}
