//! A runtime folder and a state folder on a file system that is really full.

use crate::support::*;
use serde_json::json;

fn small_disk<'a>(world: &'a World, folder: &str) -> Enclosure<'a> {
    Enclosure::new(world, &format!("mkdir -p {folder}; mount -t tmpfs -o size=256k,mode=700 none {folder}"))
}

#[track_caller]
fn fill(disk: &Enclosure, folder: &str) {
    assert!(disk.run(&format!("cat /dev/zero > {folder}/filler")).err.contains("No space left"));
}

#[test]
fn a_send_through_a_full_runtime_folder_fails_and_types_nothing() {
    let world = World::new();
    let disk = small_disk(&world, "run");
    let _term = disk.open("t");
    fill(&disk, "run");
    let report = disk.run("nexus-send --to t --json 'touch refused'").exits(1).about("t");
    assert!(report["result"] == "failed" && report["reason"].as_str().unwrap().contains("No space left"), "{report}");

    disk.run("rm run/filler; nexus-send --to t --wait true").exits(0);
    assert!(!world.path("refused").exists());
}

#[test]
fn a_terminal_that_opens_with_a_full_runtime_folder_has_a_shell_and_leaves_nothing() {
    let world = World::new();
    let disk = small_disk(&world, "run");
    fill(&disk, "run");
    let term = Term::spawn_with(disk.command("exec nexus-shell"), 400, 30, "");
    term.shows("No space left");
    term.has_working_shell();
    assert_eq!(disk.run("ls run").out, "filler\n");
}

#[test]
fn a_task_that_fills_the_state_folder_ends_with_a_true_record_and_the_next_is_refused() {
    let world = World::new();
    let disk = small_disk(&world, ".local/state");
    let output = |id: &str| disk.run(&format!("nexus output {} --json --timeout 80s", id.trim()));
    let earlier = disk.run("nexus run -- echo earlier").exits(0).out;
    let before = output(&earlier).exits(0).out;

    let cramped = output(&disk.run("nexus run -- sh -c 'seq 100000; exit 3'").exits(0).out).json();
    assert_has(&cramped, json!({"exit_code": 3, "truncated": true}));
    assert!(cramped["output"].as_str().unwrap().starts_with("1\n2\n"));

    fill(&disk, ".local/state");
    let refused = disk.run("nexus run -- touch ran").exits(1);
    assert!(refused.err.contains("No space left") && refused.err.contains("make room"), "{refused:?}");
    assert_eq!(output(&earlier).out, before);
    assert_eq!(disk.run("nexus tasks --json").json().as_array().unwrap().len(), 2);
    assert!(!world.path("ran").exists());
}
