//! How Claude Code's turns really end, and what follows from that for held text.

use crate::support::{
    rig::{Agent, Setup},
    *,
};
use serde_json::json;

const REFUSING_HOOK: &str = "if grep -q forbidden; then sleep 0.3; echo no way >&2; exit 2; fi";

fn with_refusing_hook() -> Setup {
    let hooks = json!({"UserPromptSubmit": [{"hooks": [{"type": "command", "command": REFUSING_HOOK}]}]});
    Setup::new("claude").settings(json!({"hooks": hooks}))
}

#[track_caller]
fn assert_ends(world: &World, prompt: &str, outcome: &str, words: &str) {
    let code = if outcome == "done" { 0 } else { 5 };
    let sent = world.send(&["--to", "t", "--wait", "--json", prompt]).exits(code).about("t");
    assert_has(&sent, json!({"result": "submitted", "outcome": outcome, "truncated": false}));
    assert!(sent["output"].as_str().unwrap().contains(words), "{sent}");
    world.ready("t");
}

fn hold(world: &World, option: &str, text: &str) {
    assert_has(&world.send(&["--to", "t", option, "--json", text]).exits(0).about("t"), json!({"result": "queued"}));
}

#[track_caller]
fn assert_pauses(world: &World, cause: &str) {
    world.until("t", json!({"ready": true, "queued": 1, "queue_paused": cause}));
    world.nexus(&["queue", "--to", "t", "--clear"]).exits(0);
}

#[test]
fn each_kind_of_failure_ends_as_an_error_and_nothing_else_does() {
    let world = rig::world();
    let skill = "---\nname: demo\ndescription: A demo\n---\nDo the demo.\n";
    let setup = with_refusing_hook().subscription().env("CLAUDE_CODE_MAX_RETRIES", "2");
    let (_term, _agent) = Agent::open_with(&world, "t", &setup.file(".claude/skills/demo/SKILL.md", skill));
    for (prompt, outcome, words) in [
        ("[say API Error: 500 means trouble]", "done", "API Error: 500 means trouble"),
        ("[script skill]", "done", "I will load the skill.\n\nThe skill is loaded."),
        ("retried [error 500 x1]", "done", "Echo: retried"),
        ("[error 500 always]", "error", "500"),
        ("[error 429 always]", "error", "limiting requests"),
        ("[say Half of it.] [error 529 always midstream]", "error", "529"),
        (r#"[error 400 always {"message": "Your credit balance is too low"}]"#, "error", "balance"),
        ("/nosuch", "error", "Unknown command"),
        ("/nosuch", "error", "Unknown command"),
        ("this is forbidden", "error", "no way"),
        ("still here", "done", "Echo: still here"),
    ] {
        assert_ends(&world, prompt, outcome, words);
    }
    // It reports that it is blocked until someone logs in.
    let sent = world.send(&["--to", "t", "--wait", "--json", "[script lapsed-login]"]).exits(5).about("t");
    assert_has(&sent, json!({"outcome": "blocked"}));
    assert!(sent["output"].as_str().unwrap().contains("/login"), "{sent}");
}

#[test]
fn the_conversation_file_decides_where_the_screen_cannot() {
    let world = rig::world();
    let setup = Setup::new("claude").settings(json!({"showTurnDuration": false}));
    let (_term, _agent) = Agent::open_with(&world, "t", &setup);
    assert_ends(&world, "[say API Error: 500 means trouble]", "done", "API Error: 500 means trouble");
    let after_a_tool = r#"[say Wait.] [tool true] [error 400 always {"message": "Your credit balance is too low"}]"#;
    assert_ends(&world, after_a_tool, "error", "balance");
}

#[test]
fn a_refused_prompt_is_cleared_if_it_was_sent_and_kept_if_it_was_typed() {
    let world = rig::world();
    let (term, agent) = Agent::open_with(&world, "t", &with_refusing_hook());
    world.send(&["--to", "t", "first [stall 2]"]).exits(0);
    hold(&world, "--queue", &format!("forbidden{}", "\nand long".repeat(40)));
    hold(&world, "--queue", "last");
    agent.prompt_row("last");
    assert_eq!(agent.prompts(), ["first [stall 2]", "last"]);

    world.ready("t");
    term.types("my forbidden words");
    term.shows("my forbidden words");
    term.types("\r");
    term.shows("Original prompt: my forbidden words");
    world.until("t", json!({"state": "waiting", "draft": true, "unseen": true}));
    world.send(&["--to", "t", "more"]).exits(1);
    assert!(term.cursor_line().contains("my forbidden words"), "{}", term.screen());
}

#[test]
fn a_usage_limit_calls_for_a_person_and_keeps_held_text() {
    let world = rig::world();
    let (term, agent) = Agent::open_with(&world, "t", &Setup::new("claude").subscription());
    let sent = world.send(&["--to", "t", "--wait", "--json", "[script usage-limit]"]).exits(5).about("t");
    assert_has(&sent, json!({"outcome": "blocked"}));
    let state = world.until("t", json!({"state": "blocked"}));
    assert!(state["dialog"]["text"].as_str().unwrap().contains("Usage limit reached"), "{state}");
    hold(&world, "--after-success", "next");
    term.types("\x1b");
    world.until("t", json!({"ready": true, "queued": 1}));
    assert!(world.state("t")["queue_paused"].is_string());
    assert_eq!(agent.prompts(), ["[script usage-limit]"]);
}

#[test]
fn held_text_pauses_after_a_turn_that_was_stopped_denied_or_failed() {
    let world = rig::world();
    let (term, agent) = Agent::open(&world, "t", "claude");
    world.send(&["--to", "t", "[hang 60]"]).exits(0);
    hold(&world, "--queue", "commit and push");
    term.shows("is that fine?");
    term.types("\x1b");
    assert_pauses(&world, "the work before it was interrupted");

    // Up goes round to the last choice, which is no.
    world.send(&["--to", "t", "--wait", "[tool touch denied]"]).exits(5);
    hold(&world, "--queue", "commit and push");
    term.types("\x1b[A");
    until("the pointer is on no", || {
        let screen = term.screen();
        screen.lines().any(|line| line.contains('❯') && line.ends_with(". No")).then_some(()).ok_or(screen)
    });
    term.types("\r");
    assert_pauses(&world, "the work before it was interrupted");

    world.send(&["--to", "t", "[stall 2] [tool true] [error 400 always]"]).exits(0);
    hold(&world, "--after-success", "commit and push");
    assert_pauses(&world, "the work before it failed");
    assert!(!agent.prompts().contains(&"commit and push".into()) && !world.path("denied").exists());
}
