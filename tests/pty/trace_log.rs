//! `NEXUS_LOG`.

use crate::support::*;
use nix::{sys::stat::Mode, unistd::mkfifo};
use serde_json::json;
use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
};

fn logging_to(path: &str) -> World {
    let mut world = World::new();
    world.env.push(("NEXUS_LOG".into(), path.into()));
    world
}

/// What one terminal has logged, without the time and its id.
fn lines_of(log: &str, id: &str) -> Vec<String> {
    let mut texts = Vec::new();
    for line in log.lines() {
        let [time, short_id, text] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        assert!(humantime::parse_rfc3339(time).is_ok() && time.len() == "2026-01-05T10:00:00.120Z".len(), "{line}");
        if short_id == &id[..8] {
            texts.push(text.to_string());
        }
    }
    texts
}

#[test]
fn it_has_each_state_and_each_step_of_a_send_and_no_text() {
    let world = logging_to("trace");
    world.write("sub/none", "");
    let mut term = world.open("t", "bash");
    let id = world.state("t")["id"].as_str().unwrap().to_string();
    term.types("cd sub; echo typed-secret; sleep 1000\r");
    world.until("t", json!({"state": "running", "program": "sleep"}));
    term.types("\x03");
    world.ready("t");
    let sent =
        world.send(&["--to", "t", "--json", "nexus spawn --name inner --wait # sent-secret"]).exits(0).about("t");
    let inner = world.ready("inner")["id"].as_str().unwrap().to_string();
    world.ready_now("t");
    term.types("exit\r");
    term.exit_status();

    // A terminal that starts in another folder shares the file.
    until_equal(|| lines_of(&world.read("trace"), &inner).is_empty(), false);
    assert!(!world.path("sub/trace").exists());
    let log = world.read("trace");
    let lines = lines_of(&log, &id);
    let states: Vec<_> = lines.iter().filter(|line| line.starts_with("state ")).collect();
    let running = states.iter().position(|line| line.contains(" running ready=false")).expect(&log);
    assert!(states[running..].iter().any(|line| line.starts_with("state shell idle ready=true")), "{log}");
    let prefix = format!("send {} ", sent["send_id"].as_str().unwrap());
    let steps: Vec<_> = lines.iter().filter_map(|line| line.strip_prefix(&prefix)).collect();
    assert!(steps.len() >= 2 && steps.iter().any(|step| step.contains("submitted")), "{log}");
    assert!(!log.contains("secret"), "{log}");
    assert_eq!(fs::metadata(world.path("trace")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_file_that_cannot_be_opened_gives_one_warning_and_an_empty_name_none() {
    for (path, warnings) in [("no/such/folder", 1), ("unread-fifo", 1), ("", 0)] {
        let world = logging_to(path);
        mkfifo(&world.path("unread-fifo"), Mode::S_IRWXU).unwrap();
        let term = Term::spawn_with(world.command(NEXUS_SHELL, &["--name", "t"]), 400, 30, "");
        world.ready("t");
        term.has_working_shell();
        let screen = term.screen();
        assert_eq!(screen.matches("nexus: ").count(), warnings, "{screen}");
        assert_eq!(screen.matches("NEXUS_LOG").count(), warnings, "{screen}");
    }
}

#[test]
fn a_log_that_takes_nothing_holds_up_neither_keys_nor_the_exit() {
    let world = logging_to("fifo");
    mkfifo(&world.path("fifo"), Mode::S_IRWXU).unwrap();
    let mut full =
        File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(world.path("fifo")).unwrap();
    while full.write(b"x").is_ok() {}
    let mut term = world.open("t", "bash");
    world.send(&["--to", "t", "--wait", "true"]).exits(0);
    term.has_working_shell();
    term.types("exit 3\r");
    assert_eq!(term.exit_status().code(), Some(3));
}
