//! Replies from a conversation file that is behind the screen. The tests write the file for the fake agent.

use crate::support::*;
use serde_json::{Value, json};
use std::time::SystemTime;

const FILE_RULES: &str = r#"
[reply.file]
glob = ["{HOME}/talk.jsonl"]
owner = ["{HOME}/owner.json"]
owner_field = "/id"
role = "/role"
content = "/text"
time = "/time"
end = { "/event" = "over" }
"#;
/// What the fake agent draws in answer to "hello".
const ON_SCREEN: &str = "reply of 5 bytes";

fn agent_with_file(world: &World) -> Term {
    world.write(".config/nexus/profiles/gizmo.toml", &(include_str!("../fake/profile.toml").to_string() + FILE_RULES));
    world.write("owner.json", r#"{"id": "talk"}"#);
    world.write("talk.jsonl", "");
    world.running("t", "fake agent", json!({"kind": "agent", "ready": true}))
}

fn write_message(world: &World, role: &str, text: &str) {
    let time = humantime::format_rfc3339_nanos(SystemTime::now()).to_string();
    world.append("talk.jsonl", &format!("{}\n", json!({"role": role, "text": text, "time": time})));
}

fn write_end(world: &World) {
    world.append("talk.jsonl", "{\"event\": \"over\"}\n");
}

fn write_turn(world: &World, reply: &str) {
    write_message(world, "user", "hello");
    write_message(world, "assistant", reply);
    write_end(world);
}

/// Returns the send's id.
fn say_hello(world: &World) -> String {
    world.ready("t");
    world.send(&["--to", "t", "--json", "hello"]).exits(0).about("t")["send_id"].as_str().unwrap().into()
}

fn output(world: &World, send_id: &str) -> Value {
    world.nexus(&["output", send_id, "--json"]).exits(0).json()["output"].clone()
}

#[test]
fn a_part_of_a_turn_is_not_taken_for_the_reply() {
    let world = World::new();
    let _term = agent_with_file(&world);
    let send = say_hello(&world);
    write_message(&world, "user", "hello");
    write_message(&world, "assistant", "reply of");
    assert_eq!(output(&world, &send), ON_SCREEN);

    // The link's address is not drawn, so only the last line of the file shows that nothing more will come.
    write_message(&world, "assistant", "[5 bytes](notes.md)");
    write_end(&world);
    assert_eq!(output(&world, &send), "reply of\n\n[5 bytes](notes.md)");
}

#[test]
fn a_repeated_prompt_has_its_own_reply_each_time() {
    let world = World::new();
    let _term = agent_with_file(&world);
    let (first_reply, second_reply) = (format!("First.\n{ON_SCREEN}"), format!("Second.\n{ON_SCREEN}"));
    let first = say_hello(&world);
    write_turn(&world, &first_reply);
    assert_eq!(output(&world, &first), first_reply);

    let second = say_hello(&world);
    assert_eq!(output(&world, &second), ON_SCREEN);
    write_turn(&world, &second_reply);
    assert_eq!(output(&world, &second), second_reply);
    assert_eq!(output(&world, &first), first_reply);
}

#[test]
fn a_turn_is_logged_if_its_terminal_closes_before_the_file_has_it() {
    let world = World::new();
    let mut term = agent_with_file(&world);
    say_hello(&world);
    write_message(&world, "user", "hello");
    world.until("t", json!({"ready": true, "unseen": true}));
    term.hang_up();
    term.exit_status();
    assert_has(&world.log(&["--type", "turn"])[0], json!({"outcome": "done", "output": ON_SCREEN}));
}
