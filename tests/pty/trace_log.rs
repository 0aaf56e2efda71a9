//! `NEXUS_LOG`.

use crate::support::*;
use nix::{sys::stat::Mode, unistd::mkfifo};
use std::{fs::File, io::Write, os::unix::fs::OpenOptionsExt};

fn logging_to(path: &str) -> World {
    let mut world = World::new();
    world.env.push(("NEXUS_LOG".into(), path.into()));
    world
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
