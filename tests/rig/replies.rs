//! Replies from the real CLIs' conversation files.

use crate::support::{rig::Agent, *};
use serde_json::json;

/// Each CLI draws the numbers of a list or of code in its own way. So the screen's end cannot show that the file has the
/// whole reply, and the profile's `end` has to.
const MARKDOWN: &str = "Do **these**:\n\n1. one\n1. two\n\n```\na\nb\n```";

#[test]
fn a_reply_is_the_models_own_markdown() {
    for program in ["claude", "codex", "qwen", "pi"] {
        let world = rig::world();
        let (_term, _agent) = Agent::open(&world, "t", program);
        let prompt = format!("go {}", rig::script(&format!("[say {}]", json!(MARKDOWN))));
        // A CLI may make its file only after its first turn.
        for prompt in ["hello", &prompt] {
            world.ready("t");
            world.send(&["--to", "t", "--wait", prompt]).exits(0);
        }
        world.logged(json!({"text": prompt, "outcome": "done", "output": MARKDOWN, "truncated": false}));
    }
}
