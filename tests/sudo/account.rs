//! The user that `scripts/as-user --sudo` makes.

use crate::support::*;
use serde_json::json;
use std::thread;

pub const PROMPT: &str = "[sudo] password for tester: ";

pub fn password() -> String {
    std::env::var("NEXUS_TEST_PASSWORD").expect("these tests need a user of their own; run scripts/test-sudo")
}

/// Fails before any test can reach a developer's own sudo.
pub fn checked(world: World) -> World {
    password();
    assert!(!nix::unistd::geteuid().is_root(), "these tests need an ordinary user; run scripts/test-sudo");
    world
}

pub fn new_world() -> World {
    checked(World::new())
}

#[track_caller]
pub fn give_password(term: &Term) {
    until_equal(|| term.cursor_line(), PROMPT);
    term.types(&format!("{}\r", password()));
}

/// Runs a line of sh as root, with no password.
#[track_caller]
pub fn as_root(world: &World, script: &str) -> Ran {
    world.run("sudo", &["-n", "/usr/bin/unshare", "sh", "-c", script])
}

/// How much the system shows of root's processes.
#[derive(Clone, Copy, Debug)]
enum Sight {
    Linux,
    /// Linux, with a `/proc` that shows no other user's processes.
    Hidepid,
    Macos,
}

/// Runs a test with each sight at once, in a thread of its name, on a wrapped bash called `t`.
pub fn with_each_sight(test: impl Fn(&World, &Term) + Sync) {
    let run = |sight| {
        let mut world = new_world();
        if let Sight::Macos = sight {
            world.imitate_macos();
        }
        let term = if let Sight::Hidepid = sight { open_with_hidepid(&world) } else { world.open("t", "bash") };
        test(&world, &term);
    };
    thread::scope(|scope| {
        for sight in [Sight::Linux, Sight::Hidepid, Sight::Macos] {
            thread::Builder::new().name(format!("{sight:?}")).spawn_scoped(scope, move || run(sight)).unwrap();
        }
    });
}

#[track_caller]
fn open_with_hidepid(world: &World) -> Term {
    let script = "mount -t proc -o hidepid=2 proc /proc &&
        exec setpriv --reuid tester --regid tester --clear-groups nexus-shell --name t --shell bash";
    let term = Term::spawn(world.command("sudo", &["-nE", "/usr/bin/unshare", "--mount", "sh", "-c", script]));
    world.until("t", json!({"ready": true}));
    world.send(&["--to", "t", "--wait", "test ! -e /proc/1"]).exits(0);
    term
}
