//! The log's files: their limits, many writers, and disks that fail.

use crate::support::*;
use nix::{sys::stat::Mode, unistd::mkfifo};
use serde_json::{Value, json};
use std::{
    fs,
    os::unix::fs::{DirBuilderExt, PermissionsExt, symlink},
    thread,
    time::{Duration, SystemTime},
};

const CONFIG: &str = ".config/nexus/config.toml";
const LATER: &str = "{\"version\": 2, \"time\": 5, \"text\": {\"parts\": []}}\n";

fn make_folder(world: &World) {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(world.path(LOG_FOLDER)).unwrap();
}

fn plant(world: &World, segment: u32, lines: &str) {
    make_folder(world);
    world.write(&format!("{LOG_FOLDER}/{segment:08}.jsonl"), lines);
}

fn line(text: &str, hours_ago: u64) -> String {
    let time = humantime::format_rfc3339_millis(SystemTime::now() - Duration::from_secs(hours_ago * 3600)).to_string();
    format!(
        "{}\n",
        json!({"version": 1, "id": text, "type": "turn", "time": time, "name": "old", "text": text, "outcome": "done"})
    )
}

fn texts(world: &World, args: &[&str]) -> Value {
    column(&world.log(args), "text")
}

/// Has `t` run a command, and waits for its entry.
fn run(world: &World, command: &str) {
    world.send(&["--to", "t", "--wait", command]).exits(0);
    world.logged(json!({"text": command, "outcome": "done"}));
}

#[test]
fn the_log_of_version_1_is_read() {
    let mut world = World::new();
    world.env.push(("TZ".into(), "EST5".into()));
    world.write(CONFIG, "[log]\nkeep = '1000y'\n");
    make_folder(&world);
    world.run("cp", &["-r", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/log-1/."), LOG_FOLDER]).exits(0);
    let all = world.log(&[]);
    assert_eq!(column(&all, "type"), json!(["turn", "turn", "dropped", "command", "close", "turn"]));
    assert_eq!(column(&all, "outcome"), json!(["done", "closed", "error", "error", "error", "cut_off"]));
    assert_has(&all[0]["dialogs"][0], json!({"answer": "approve", "by": "cli"}));
    let began = humantime::parse_rfc3339(all[0]["time"].as_str().unwrap()).unwrap();
    let local = humantime::format_rfc3339_seconds(began - Duration::from_secs(5 * 3600)).to_string();
    let heading = format!("## api, {} {}: done\n", &local[..10], &local[11..19]);
    assert!(world.nexus(&["log", "--full"]).out.starts_with(&heading));
    let of = |args: &[&str]| column(&world.log(args), "id");
    let ids = |places: &[usize]| places.iter().map(|&at| all[at]["id"].clone()).collect::<Value>();
    assert_eq!(of(&["server", "w*"]), ids(&[4, 5]));
    assert_eq!(of(&["--outcome", "error", "--type", "command,close"]), ids(&[3, 4]));
    assert_eq!(of(&["--grep", "(?i)GIZMO PROCEED"]), ids(&[0, 5]));
    assert_eq!(of(&["api", "-n", "2"]), ids(&[2, 3]));
}

#[test]
fn the_last_twenty_are_shown_unless_a_time_or_json_is_asked_for() {
    let world = World::new();
    plant(&world, 1, &(0..30).rev().map(|hours| line(&format!("turn-{hours}"), hours)).collect::<String>());
    let rows = |args: &[&str]| world.nexus(&[&["log"], args].concat()).exits(0).out.lines().count() - 1;
    assert_eq!([rows(&[]), rows(&["--since", "1530m"]), rows(&["-n", "3"]), world.log(&[]).len()], [20, 26, 3, 30]);
    assert!(world.nexus(&["log"]).out.ends_with("turn-0\n"));
    for bad in [["--since", "lunch"], ["--type", "reply"], ["--grep", "("], ["--clear", "--since=1h"]] {
        world.nexus(&[&["log"], &bad[..]].concat()).exits(2);
    }
}

#[test]
fn no_control_character_reaches_the_reader() {
    let world = World::new();
    let nasty = "a\x1b]0;title\x07\u{9b}2J\u{202e}\r\x7fz";
    let mut entry: Value = serde_json::from_str(&line(nasty, 0)).unwrap();
    for field in ["name", "program", "cwd", "by", "output", "reason"] {
        entry[field] = nasty.into();
    }
    entry["dialogs"] = json!([{"text": nasty, "answer": "deny", "by": nasty}]);
    plant(&world, 1, &format!("{entry}\n"));
    for args in [&["log"][..], &["log", "--full"], &["log", "--json"], &["read", "a*", "--last"]] {
        let Ran { out, err, .. } = world.nexus(args).exits(0);
        assert!(
            out.contains("title") && !(out + &err).contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}')
        );
    }
    assert_eq!(texts(&world, &[]), json!([nasty]));
}

#[test]
fn a_torn_line_costs_itself_alone_and_a_later_version_is_never_removed() {
    let world = World::new();
    plant(&world, 1, &format!("{}not json\n{LATER}{}{}", line("first", 2), line("second", 1), &line("torn", 0)[..40]));
    let _term = world.open("t", "bash");
    run(&world, "true");
    assert_eq!(texts(&world, &[]), json!(["first", "second", "true"]));
    let notes = world.nexus(&["log"]).exits(0).err;
    assert!(notes.contains("1 entry of a later version") && notes.contains("2 damaged lines"), "{notes}");
    let cleared = world.nexus(&["log", "--clear"]).exits(0);
    assert!(cleared.out == "removed 3 entries\n" && cleared.err.contains("kept 1 of a later version"), "{cleared:?}");
    assert_eq!(world.stored(), LATER);
}

#[test]
fn a_note_whose_entry_was_written_before_the_crash_adds_nothing() {
    let world = World::new();
    let ended = line("once", 0);
    make_folder(&world);
    world.write(&format!("{LOG_FOLDER}/open/once.json"), &ended.replace("done", "running"));
    plant(&world, 1, &ended);
    assert_eq!((column(&world.log(&[]), "outcome"), world.stored()), (json!(["done"]), ended));
}

#[test]
fn a_writer_alone_keeps_the_limits_on_age_and_size() {
    let world = World::new();
    world.write(CONFIG, "[log]\nkeep = '10h'\nmax_size = '40kB'\n");
    plant(&world, 1, &(line("ancient", 100) + LATER));
    plant(&world, 2, &(line("stale", 12) + &line("fresh", 1)));
    let _term = world.open("t", "bash");
    world.send(&["--to", "t", "--wait", "true"]).exits(0);
    until_equal(|| ["ancient", "stale", "fresh"].map(|word| world.stored().contains(word)), [false, false, true]);

    for number in 0..40 {
        world.send(&["--to", "t", "--wait", &format!("seq 500 # {number}.")]).exits(0);
    }
    until("the last is written and the oldest have gone", || {
        let stored = world.stored();
        (stored.contains("# 39.") && stored.len() <= 40_000).then_some(()).ok_or(stored.len().to_string())
    });
    world.logged(json!({"text": "seq 500 # 39.", "outcome": "done"}));
    let kept = world.log(&[]).len();
    assert_eq!(texts(&world, &[]), (40 - kept..40).map(|number| format!("seq 500 # {number}.")).collect::<Value>());
    assert!(kept >= 8 && world.stored().contains(LATER), "{kept}");
}

#[test]
fn fifty_writers_lose_nothing_while_others_are_cleared() {
    let world = World::new();
    // Segments are small, so that the writers also race to start new ones.
    world.write(CONFIG, "[log]\nmax_size = '800kB'\n");
    let names: Vec<_> =
        (0..50).map(|number| format!("{}{number}", if number < 40 { "kept" } else { "gone" })).collect();
    let _terms: Vec<_> = names.iter().map(|name| world.start(name, "bash")).collect();
    names.iter().for_each(|name| drop(world.ready(name)));
    thread::scope(|scope| {
        let sender = scope.spawn(|| {
            for round in 0..4 {
                world.send(&["--all", "--queue", "--wait", &format!("seq 300 # {round}")]).exits(0);
            }
        });
        while !sender.is_finished() {
            world.nexus(&["log", "--clear", "gone*"]);
        }
    });
    until_equal(|| world.log(&["kept*", "--outcome", "done"]).len(), 160);
    until_equal(|| world.log(&["--outcome", "running"]).len(), 0);
    for name in &names[..40] {
        assert_eq!(texts(&world, &[name]), (0..4).map(|round| format!("seq 300 # {round}")).collect::<Value>());
    }
    world.nexus(&["log", "--clear", "gone*"]);
    assert_eq!(world.nexus(&["log", "-n", "1000"]).err, "");
    assert!(!world.stored().contains("\"gone"));
    let open_to_others = world.run("find", &[LOG_FOLDER, "-perm", "/077"]).exits(0).out;
    assert_eq!(open_to_others, "");

    assert_eq!(world.nexus(&["log", "--clear"]).exits(0).out, "removed 160 entries\n");
    world.send(&["--all", "--queue", "--wait", "true"]).exits(0);
    until_equal(|| world.log(&["--outcome", "done"]).len(), 50);
}

#[test]
fn a_full_disk_costs_entries_and_says_so_and_can_be_cleared() {
    let world = World::new();
    let disk = Enclosure::new(&world, "mkdir -p .local/state; mount -t tmpfs -o size=256k,mode=700 none .local/state");
    let term = disk.open("t");
    let log_says = |words: &str| {
        until(&format!("the log says {words:?}"), || {
            Some(disk.run("nexus log 2>&1").exits(0).out).filter(|said| !said.contains(words)).map_or(Ok(()), Err)
        });
    };
    disk.run("nexus-send --to t --wait 'echo before'").exits(0);
    log_says("→ before");
    disk.run("cat /dev/zero > .local/state/filler");
    assert!(disk.run("nexus-send --to t --wait 'seq 3000'").exits(0).out.ends_with("3000\n"));
    log_says("1 entry was lost from t");
    log_says("No space left");
    assert!(
        disk.run("nexus doctor")
            .exits(1)
            .out
            .lines()
            .any(|line| line.starts_with("✗ log") && line.contains("No space"))
    );
    term.has_working_shell();

    disk.run("rm .local/state/filler; nexus-send --to t --queue --wait 'echo after'").exits(0);
    log_says("→ after");
    log_says("→ before");
    disk.run("cat /dev/zero > .local/state/filler; nexus log --clear").exits(0);
    assert_eq!(disk.run("nexus log --json").out, "[]\n");
}

#[test]
fn a_write_that_blocks_holds_up_neither_the_start_nor_keys_nor_sends_nor_the_exit() {
    let world = World::new();
    make_folder(&world);
    // Opening this blocks for ever, as on a mount that hangs.
    let lock = format!("{LOG_FOLDER}/append.lock");
    mkfifo(&world.path(&lock), Mode::S_IRWXU).unwrap();
    let mut term = world.open("t", "bash");
    for _ in 0..3 {
        assert_eq!(world.send(&["--to", "t", "--wait", "echo fine"]).exits(0).out, "fine\n");
    }
    term.has_working_shell();
    term.types("exit 3\r");
    assert_eq!(term.exit_status().code(), Some(3));
    thread::scope(|scope| {
        scope.spawn(|| assert!(world.nexus(&["log"]).exits(1).err.contains("does not answer")));
        assert!(world.nexus(&["doctor"]).exits(1).out.contains("the state folder does not answer"));
    });
    world.remove(&lock);
    assert!(world.nexus(&["log"]).exits(0).err.contains("4 entries were lost from t"));
    assert!(world.nexus(&["doctor"]).out.contains("4 entries were lost from t"));
}

#[test]
fn a_folder_that_others_could_read_is_not_written_to() {
    let world = World::new();
    make_folder(&world);
    fs::set_permissions(world.path(LOG_FOLDER), fs::Permissions::from_mode(0o755)).unwrap();
    let _term = world.open("t", "bash");
    world.send(&["--to", "t", "--wait", "true"]).exits(0);
    until_equal(|| world.nexus(&["log"]).exits(0).err.contains("1 entry was lost"), true);
    assert!(world.nexus(&["doctor"]).exits(1).out.contains("chmod 700") && world.stored().is_empty());

    fs::remove_dir_all(world.path(LOG_FOLDER)).unwrap();
    run(&world, "echo mended");
}

#[test]
fn the_logs_of_other_machines_are_merged_and_an_older_one_is_named() {
    let (here, far, old) = (World::new(), World::new(), World::new());
    far.write(".cargo/bin/none", "");
    symlink(env!("CARGO_BIN_EXE_nexus"), far.path(".cargo/bin/nexus")).unwrap();
    // A release without the log reads this call as it reads any that it does not know.
    old.write(
        ".cargo/bin/nexus",
        &format!("#!/bin/sh\nsed -u 's/\"log\":/\"unheard_of\":/' | '{}' \"$@\"\n", env!("CARGO_BIN_EXE_nexus")),
    );
    old.run("chmod", &["+x", ".cargo/bin/nexus"]).exits(0);
    let sshds = [Sshd::start(&far, "/bin/bash"), Sshd::start(&old, "/bin/bash")];
    here.write("ssh_config", &format!("Host far\n{}Host old\n{}", sshds[0].settings, sshds[1].settings));
    here.write(CONFIG, "[remote]\nssh = ['ssh', '-F', 'ssh_config']\ntimeout = '80s'\n");
    plant(&here, 1, &(line("one", 4) + &line("three", 2)));
    plant(&far, 1, &(line("two", 3) + &line("four", 1)));

    let merged = here.nexus(&["log", "--host", "local,far,old", "-n", "3", "--json"]).exits(3);
    assert_eq!(column(merged.json().as_array().unwrap(), "text"), json!(["two", "three", "four"]));
    assert!(merged.err.contains("old: its nexus is too old"), "{merged:?}");
    assert!(here.nexus(&["log", "--host", "far", "far:old"]).exits(0).out.contains("  far:old  "));
    assert_eq!(here.nexus(&["log", "--host", "far", "--clear"]).exits(0).out, "far: removed 2 entries\n");
    assert_eq!((far.log(&[]).len(), here.log(&[]).len()), (0, 2));
}
