//! The choices in each CLI's permission dialog: by number, a denial with its reason, and "don't ask again".

use crate::support::{rig::Agent, *};
use serde_json::{Value, json};

const REASON: &str = "Leave that file alone.";

macro_rules! for_each_agent {
    ($($agent:ident: $no:literal, $always:expr;)*) => {$(
        #[test]
        fn $agent() {
            check_choices(stringify!($agent), $no, $always);
        }
    )*};
}

// How the label of the choice that denies starts, and that of the one that approves for good.
for_each_agent! {
    claude: "No", Some("Yes, and");
    codex: "No", Some("Yes, and");
    gemini: "No", Some("Allow for this session");
    opencode: "Reject", Some("Allow always");
    aider: "No", None;
    qwen: "No", Some("Always allow");
    crush: "Deny", Some("Allow for Session");
    copilot: "No", Some("Yes, and");
    pi: "No", None;
    cline: "Deny", None;
}

fn check_choices(program: &str, no: &str, always: Option<&str>) {
    let world = rig::world();
    let (_term, agent) = Agent::open(&world, "t", program);
    let answer = |dialog: &Value, words: &[&str]| {
        world.nexus(&[&["answer", "t", "--json", "--expect", dialog["id"].as_str().unwrap()], words].concat())
    };

    let dialog = ask(&world, "refused");
    let labels = dialog["choices"].as_array().unwrap();
    let index = labels.iter().position(|label| label.as_str().unwrap().starts_with(no));
    let number = index.unwrap_or_else(|| panic!("{dialog:#}")) + 1;
    assert_has(&answer(&dialog, &[&number.to_string()]).exits(0).json(), json!({"answer": "denied"}));
    agent.redraw_if_stale();

    let denied = answer(&ask(&world, "refused"), &["deny", "--message", REASON]).exits(0).json();
    agent.redraw_if_stale();
    world.nexus(&["output", denied["message"]["send_id"].as_str().unwrap(), "--timeout", "80s"]).exits(0);
    // The model may get it together with the tool's result.
    assert!(agent.log().iter().any(|row| row["text"].as_str().is_some_and(|text| text.contains(REASON))));
    assert!(!world.path("refused").exists());

    let dialog = ask(&world, "made");
    let Some(always) = always else {
        answer(&dialog, &["always"]).exits(1);
        assert_has(&answer(&dialog, &["1"]).exits(0).json(), json!({"answer": "approved"}));
        return until_equal(|| world.path("made").exists(), true);
    };
    let approved = answer(&dialog, &["always"]).exits(0).json();
    assert!(approved["answer"] == "approved" && approved["choice"].as_str().unwrap().starts_with(always), "{approved}");
    until_equal(|| world.path("made").exists(), true);
    world.ready_now("t");
    world.remove("made");
    world.send(&["--to", "t", "--wait", "again [tool mkfifo made]"]).exits(0);
    assert!(world.path("made").exists());
}

/// Has the model make this file with a tool, and returns the dialog that asks about it. Claude Code offers no
/// lasting approval of `touch`.
#[track_caller]
fn ask(world: &World, file: &str) -> Value {
    world.ready_now("t");
    world.send(&["--to", "t", "--wait", &format!("go [tool mkfifo {file}]")]).exits(5);
    world.nexus(&["dialogs", "--json"]).exits(0).about("t")["dialog"].clone()
}
