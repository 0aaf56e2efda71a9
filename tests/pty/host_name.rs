//! The runtime folder where it is named after the host: that name changes, and a home may be shared.

use crate::support::*;
use serde_json::json;

const STATE: &str = ".local/state/nexus";

/// Like a Mac, this machine has no `/run/user`.
fn laptop(world: &World) -> Enclosure<'_> {
    Enclosure::new(world, "mount -t tmpfs none /run; hostname home")
}

#[test]
fn terminals_stay_within_reach_when_the_name_changes() {
    let world = World::with_default_runtime_folder();
    let laptop = laptop(&world);
    let _early = laptop.open("early");
    let watch = Term::spawn(laptop.command("exec nexus watch"));
    watch.shows("early");

    laptop.run("hostname cafe").exits(0);
    assert_eq!(laptop.run("nexus-send --to early --wait 'echo here'").exits(0).out, "here\n");
    let _late = laptop.open("late");
    watch.shows("late");
    laptop.run("nexus name early --to late").exits(1);

    laptop.run("hostname home").exits(0);
    assert_eq!(laptop.run("nexus-send --all --wait 'echo here'").exits(0).out.matches("here\n").count(), 2);
    // An older nexus looks only under the present name.
    for (host, name) in [("home", "early"), ("cafe", "late")] {
        assert_eq!(laptop.run(&format!("cat {STATE}/run-{host}/*/state.json")).json()["name"], name);
    }
}

#[test]
fn another_machines_terminal_is_neither_listed_nor_removed() {
    let world = World::with_default_runtime_folder();
    let laptop = laptop(&world);
    let _term = laptop.open("t");
    // A copy of a FIFO has no reader, which is how one looks from another machine.
    laptop.run(&format!("cp -a {STATE}/run-home {STATE}/run-far")).exits(0);
    let files = || laptop.run(&format!("find {STATE}/run-far")).out;
    let before = files();

    assert_eq!(laptop.run("nexus ls --json").json().as_array().unwrap().len(), 1);
    laptop.run("nexus-send --all --wait true").exits(0);
    laptop.until("t", json!({"last_exit": 0}));
    assert_eq!(files(), before);
}

#[test]
fn a_container_that_shares_the_home_does_not_get_the_machines_terminals() {
    let world = World::with_default_runtime_folder();
    let laptop = laptop(&world);
    let _term = laptop.open("t");
    let listed = laptop.run("unshare --uts --mount sh -c 'hostname box; mount -t tmpfs none /proc; nexus ls --json'");
    assert_eq!(listed.exits(0).json(), json!([]));
}
