//! Agents quit at two presses of Ctrl-C in a row. No series of sends may come to that.

use crate::support::{
    rig::{Agent, Setup},
    *,
};
use serde_json::json;

/// These are the agents in which Ctrl-C interrupts, or clears the prompt that an interrupt has put back.
macro_rules! survive_interrupts {
    ($($agent:ident)*) => {$(
        #[test]
        fn $agent() {
            check_interrupts(stringify!($agent));
        }
    )*};
}

survive_interrupts!(aider claude copilot gemini qwen);

fn check_interrupts(program: &str) {
    let world = rig::world();
    let (_term, agent) = Agent::open(&world, "t", program);
    for text in ["one [stall 80]", "two [stall 80]"] {
        world.send(&["--to", "t", "--interrupt", text]).exits(0);
        agent.prompt_row(text);
    }
    let reply = world.send(&["--to", "t", "--interrupt", "--wait", "three"]).exits(0).out;
    if program == "aider" {
        // Its screen can hold a reply twice.
        assert!(reply.contains("Echo: three"), "{reply}");
    } else {
        assert_eq!(reply, "Echo: three\n");
    }
}

#[test]
fn claude_survives_refused_prompts_in_a_row() {
    let world = rig::world();
    let hook = json!([{"hooks": [{"type": "command", "command": "if grep -q forbidden; then exit 2; fi"}]}]);
    let setup = Setup::new("claude").settings(json!({"hooks": {"UserPromptSubmit": hook}}));
    let (_term, agent) = Agent::open_with(&world, "t", &setup);
    for text in ["first [stall 2]", "forbidden one", "forbidden two", "forbidden three", "last"] {
        world.send(&["--to", "t", "--queue", text]).exits(0);
    }
    agent.prompt_row("last");
    assert_eq!(agent.prompts(), ["first [stall 2]", "last"]);
}
