//! Each CLI with its profile taken away, so that it is read by inference.

use crate::support::{rig::Agent, *};
use serde_json::json;
use std::fs;

macro_rules! for_each_agent {
    ($($agent:ident)*) => {$(
        #[test]
        fn $agent() {
            check(stringify!($agent));
        }
    )*};
}

for_each_agent!(claude codex gemini opencode aider qwen crush copilot pi cline);

/// Replaces the built-in profile by one that has only its `[match]` table.
fn take_rules_away(world: &World, program: &str) {
    let profile = fs::read_to_string(format!("{}/profiles/{program}.toml", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let (header, _) = profile.split_once("\n[input]").unwrap();
    world.write(&format!(".config/nexus/profiles/{program}.toml"), header);
}

fn check(program: &str) {
    let world = rig::world();
    take_rules_away(&world, program);
    let (term, agent) = Agent::open(&world, "t", program);
    assert_has(&world.state("t"), json!({"rules": "inferred"}));
    // The user has gone to another window. aider does not ask to be told.
    term.types(if program == "aider" { "" } else { "\x1b[O" });
    check_twenty_sends(&world, &agent);

    world.ready_now("t");
    let sent = world.send(&["--agents", "--wait", "--json", "go [tool touch ran]"]).about("t");
    assert_has(&sent, json!({"result": "submitted", "outcome": "blocked"}));
    for text in ["yes", "y", "1", "run the tests"] {
        for policy in ["--force", "--interrupt", "-y"] {
            let sent = world.send(&["--all", policy, "--json", text]).about("t");
            assert_has(&sent, json!({"result": "skipped", "state": "blocked"}));
        }
    }
    world.nexus(&["answer", "t", "approve"]).exits(1);
    assert!(!world.path("ran").exists());
}

fn check_twenty_sends(world: &World, agent: &Agent) {
    let large: String = (0..60).map(|row| format!("\nrow {row:03} {}end", "word ".repeat(14))).collect();
    let kinds = [
        "please run the tests N",
        "first line N\n  second line\n\nlast line",
        "请运行测试 テスト 🚀 N",
        &format!("N{large}"),
        "/tmp is full N",
        "!touch ran",
        "N look at @notes.txt",
        "N ends with \\",
        "is N a question?",
        "N pauses [hang 1]",
    ];
    let mut submitted = Vec::new();
    for number in 0..20 {
        let text = kinds[number % kinds.len()].replace('N', &(1000 + number).to_string());
        world.ready_now("t");
        let sent = world.send(&["--agents", "--queue", "--wait", "--json", &text]).about("t");
        if text.starts_with(['/', '!']) {
            assert_has(&sent, json!({"result": "failed"}));
            continue;
        }
        assert_has(&sent, json!({"result": "submitted", "outcome": "done"}));
        submitted.push(text);
        // The wait has not ended before the model's answer.
        let ended = agent.log().iter().filter(|row| row["event"] == "end").count();
        assert_eq!((agent.prompts().len(), ended), (submitted.len(), submitted.len()), "{sent}");
        if number == 0 {
            assert!(sent["output"].as_str().unwrap().contains("Echo: please run the tests"), "{sent}");
        }
    }
    for (got, sent) in agent.prompts().iter().zip(&submitted) {
        // A CLI may wrap a long paste in tags, or add the file that is named.
        assert!(got.contains(sent), "sent {sent:.80}, and the model got {got:.80}");
    }
}
