//! Replies from the real CLIs' conversation files.

use crate::support::{rig::Agent, *};
use serde_json::json;

/// A link's definition is not drawn, so the screen's end cannot show that the file has the whole reply.
const MARKDOWN: &str = "Read **the** [notes][1] first.\n\nThen decide.\n\n[1]: notes.txt";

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
