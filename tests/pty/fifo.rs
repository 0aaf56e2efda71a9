//! The input FIFO, written to by other programs.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::json;
use std::{collections::HashSet, fs, io::Write};

#[test]
fn a_plain_line_is_a_gated_send() {
    let world = World::new();
    let _term = world.open("a", "bash");
    fs::write(world.fifo("a"), "touch x; cat > f\n").unwrap();
    world.until("a", json!({"program": "cat"}));
    assert!(world.path("x").exists());

    fs::write(world.fifo("a"), "touch y\n").unwrap();
    world.send(&["--to", "a", "--keys", "'end' enter ctrl+d"]).exits(0);
    world.ready("a");
    assert!(world.read("f") == "end\n" && !world.path("y").exists());
}

#[test]
fn fragments_and_garbage_type_nothing() {
    let world = World::new();
    let term = world.open("a", "bash");
    let garbage: Vec<u8> = (0..200_000u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    let half_a_frame = b"\x1e{\"version\":1,\"send_id\":\"s-";
    let no_ticket = b"\x1e{\"version\":1,\"send_id\":\"s-1\",\"deadline_ms\":99999999999999}\n";
    for bytes in [&b"touch frag"[..], &garbage, half_a_frame, no_ticket] {
        fs::write(world.fifo("a"), bytes).unwrap();
        // An answer from the proxy shows that it has read what was written before.
        world.explain("a");
    }
    let mut slow = fs::OpenOptions::new().write(true).open(world.fifo("a")).unwrap();
    slow.write_all(b"echo do not ").unwrap();
    world.explain("a");
    slow.write_all(b"touch tail\n").unwrap();
    drop(slow);
    assert_has(&world.explain("a"), json!({"ready": true, "last_sender": null}));

    fs::write(world.fifo("a"), "echo whole\n").unwrap();
    until_equal(|| term.screen(), "bash$ echo whole\nwhole\nbash$ ");
}

#[test]
fn a_request_whose_sender_died_expires() {
    let world = World::new();
    let _term = world.open("a", "bash");
    let request = json!({"payload": {"type": "text", "text": "touch x", "enter": true}});
    let ticket = world.fifo("a").with_file_name("request-s-1");
    fs::write(&ticket, request.to_string()).unwrap();
    fs::write(world.fifo("a"), "\x1e{\"version\":1,\"send_id\":\"s-1\",\"deadline_ms\":5}\n").unwrap();
    until_equal(|| ticket.exists(), false);
    assert_has(&world.explain("a"), json!({"ready": true, "last_sender": null}));
}

/// Runs a line of sh for which the runtime folder is mounted read-only. Like every sandbox that needs no root, this
/// is in a user namespace. It keeps our `/proc`, so it is weaker than those of the agents.
fn confined(world: &World, script: &str) -> Ran {
    let script = format!("mount --bind -o ro run run && echo confined && {{ {script}; }}");
    let ran = world.run("unshare", &["--user", "--map-root-user", "--mount", "sh", "-c", &script]);
    assert!(ran.out.starts_with("confined\n"), "this test needs user namespaces: {}", ran.err);
    ran
}

/// A line of sh that writes a command to every pipe of the terminal, and to each that its proxy has open.
fn write_everywhere(world: &World, name: &str) -> String {
    let folder = world.fifo(name).with_file_name("").display().to_string();
    let pid = &world.state(name)["pid"];
    format!(
        "for f in {folder}/input {folder}/frames {folder}/*/* /proc/{pid}/fd/* /proc/{pid}/root{folder}/input; \
         do [ -p $f ] && echo 'touch escaped' > $f; done"
    )
}

fn logging() -> World {
    let mut world = World::new();
    world.env.push(("NEXUS_LOG".into(), world.path("log").display().to_string()));
    world
}

#[track_caller]
fn logs(world: &World, text: &str) {
    until(&format!("the log has {text:?}"), || {
        let log = world.read("log");
        if log.contains(text) { Ok(()) } else { Err(log) }
    });
}

#[test]
fn a_confined_command_types_nothing() {
    let world = logging();
    let _term = world.open("a", "bash");
    confined(&world, &write_everywhere(&world, "a"));
    assert_has(&world.explain("a"), json!({"ready": true, "last_sender": null}));
    logs(&world, "plain line dropped: it came through a FIFO that a sandboxed command can write to");

    let refused = confined(&world, &format!("echo 'touch escaped' > {}", world.fifo("a").display()));
    assert!(refused.code != 0 && refused.err.contains("Permission denied"), "{refused:?}");
    let refused = confined(&world, "nexus-send --to a 'touch escaped'");
    assert!(refused.code != 0 && (refused.out + &refused.err).contains("Read-only file system"));
    assert!(confined(&world, "nexus read a").exits(0).out.contains("bash$"));
    assert_has(&world.explain("a"), json!({"ready": true, "last_sender": null}));
}

#[test]
fn a_confined_line_does_not_pass_beside_anothers_write() {
    let world = World::new();
    let term = world.open("a", "bash");
    let proxy = &world.state("a")["pid"];
    // The proxy is stopped, so that it finds both writes at once.
    signal(proxy, Signal::SIGSTOP);
    confined(&world, &write_everywhere(&world, "a"));
    fs::write(world.fifo("a"), "echo plain\n").unwrap();
    signal(proxy, Signal::SIGCONT);
    until_equal(|| term.screen(), "bash$ echo plain\nplain\nbash$ ");
    world.ready_now("a");

    signal(proxy, Signal::SIGSTOP);
    confined(&world, &write_everywhere(&world, "a"));
    post_on_input(&world, "a", "echo framed");
    signal(proxy, Signal::SIGCONT);
    term.shows("framed\nbash$ ");
    assert_eq!(world.send(&["--to", "a", "--queue", "--wait", "echo last"]).exits(0).out, "last\n");
    assert!(!term.screen().contains("escaped"), "{}", term.screen());
}

/// Sends as a nexus-send does that knows of no pipe but `input`.
fn post_on_input(world: &World, name: &str, text: &str) {
    let request = json!({"payload": {"type": "text", "text": text, "enter": true}, "for_shell": true});
    fs::write(world.fifo(name).with_file_name("request-s-1"), request.to_string()).unwrap();
    fs::write(world.fifo(name), "\x1e{\"version\":1,\"send_id\":\"s-1\",\"deadline_ms\":99999999999999}\n").unwrap();
}

#[test]
fn plain_lines_that_come_at_once_are_all_sends() {
    let world = logging();
    let _term = world.open("a", "bash");
    let script = format!("for n in 1 2 3 4 5 6 7 8; do echo \"touch $n\" > {} & done; wait", world.fifo("a").display());
    world.run("sh", &["-c", &script]).exits(0);
    // The gate may skip one that finds the shell busy with another.
    let sends = || {
        let log = world.read("log");
        let ids = log.lines().filter_map(|line| line.split_once(" send ")?.1.split(' ').next());
        ids.collect::<HashSet<_>>().len()
    };
    until_equal(sends, 8);
    until_equal(|| (1..=8).any(|n| world.path(&n.to_string()).exists()), true);
}

#[test]
fn a_setting_turns_plain_lines_off() {
    let world = logging();
    world.write(".config/nexus/config.toml", "[send]\nplain_lines = false\n");
    let term = world.open("a", "bash");
    // The setting outlasts the folder.
    until("the folder is gone", || fs::remove_dir_all(world.path("run")).map_err(|error| error.to_string()));
    world.ready("a");
    fs::write(world.fifo("a"), "echo plain\n").unwrap();
    assert_has(&world.explain("a"), json!({"ready": true, "last_sender": null}));
    logs(&world, "plain line dropped: send.plain_lines is off");
    post_on_input(&world, "a", "echo framed");
    until_equal(|| term.screen(), "bash$ echo framed\nframed\nbash$ ");
    assert_eq!(world.send(&["--to", "a", "--queue", "--wait", "echo sent"]).exits(0).out, "sent\n");
}

#[test]
fn a_dead_terminals_input_leads_to_no_file_of_the_next_process_with_its_pid() {
    let world = World::new();
    let (dead, _next) = (world.open("dead", "bash"), world.open("next", "bash"));
    let (input, dead_pid) = (world.fifo("dead"), dead.pid());
    drop(dead);
    let target = fs::read_link(&input).unwrap().display().to_string();
    let reused = target.replace(&format!("/proc/{dead_pid}/"), &format!("/proc/{}/", world.state("next")["pid"]));
    assert!(reused != target && fs::write(reused, "touch x\n").is_err());
}
