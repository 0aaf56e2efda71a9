//! The input FIFO, written to by other programs.

use crate::support::*;
use serde_json::json;
use std::{fs, io::Write};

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
