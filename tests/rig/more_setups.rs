//! Qwen Code, Crush, Copilot CLI, pi and Cline beyond the main job.

use crate::{
    support::{rig::Setup, *},
    trial::*,
};
use serde_json::json;

const CTRL_P: &str = "\x10";
const CTRL_U: &str = "\x15";
const BACKSPACE: &str = "\x7f";

/// pi's extensions can ask for text, in a field that is drawn as its input box is.
const PI_QUESTIONS: &str = r#"export default (pi) => pi.on("tool_call", async (call, context) => {
  if (call.toolName === "read") await context.ui[call.input.path]("Which colour?");
});"#;

fn shell_tool(command: &str) -> String {
    format!("[tool {command}]")
}

/// A reply that is longer than the screen comes whole, from the agent's conversation file.
#[track_caller]
fn assert_long_reply_is_whole(trial: &Trial) {
    let lines: Vec<_> = (1..=40).map(|n| format!("line {n}")).collect();
    let sent = trial.ends(&rig::script(&format!("[say {}]", lines.join("|"))), "done", "");
    // On a busy machine the agent can write its file long after it has drawn the reply.
    let output = || trial.world.nexus(&["output", sent["send_id"].as_str().unwrap()]).out;
    until_equal(output, lines.join("\n\n") + "\n");
}

#[test]
fn a_program_that_only_shares_an_agents_name_is_not_one() {
    let world = rig::world();
    for name in ["pi", "copilot"] {
        world.run("cp", &["/bin/sleep", name]).exits(0);
        let wanted = json!({"program": name, "kind": "program", "ready": false});
        let _term = world.running(name, &format!("./{name} 600"), wanted);
    }
}

#[test]
fn qwen_with_every_tool_approved_at_40_columns() {
    let world = rig::world();
    let qwen = Trial::start(&world, &Setup::new("qwen").args(&["--yolo"]), 40);
    qwen.finish_turn(qwen.start_turn(shell_tool));
    assert_long_reply_is_whole(&qwen);
    qwen.can_be_interrupted();
    qwen.looks_at("!", OTHER_MODE, ESC);
    // With no turn between them, two presses of Esc would open its list of turns.
    qwen.ends("[error 401 always]", "error", "401");
    qwen.looks_at(CTRL_R, OTHER_MODE, ESC);
    qwen.ends("/nosuch", "error", "Unknown command");
    let options = json!([{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cold"}]);
    let question = json!({"questions": [{"question": "Which colour?", "header": "Colour", "options": options}]});
    qwen.asks(&call("ask_user_question", question), "Which colour?");
    qwen.term.types(ESC);
    qwen.runs("/clear");
    qwen.answers("anew");
}

#[test]
fn crush_with_every_tool_approved_and_its_side_panel() {
    let world = rig::world();
    let crush = Trial::start(&world, &Setup::new("crush"), 140);
    crush.press(CTRL_P, "Commands");
    crush.press("yolo", "> yolo");
    crush.press("\r", "Yolo mode!");
    crush.term.resize(140, 30);
    assert_has(&crush.answers("first"), json!({"output": "Echo: first"}));
    crush.term.shows("Modified Files");
    crush.looks_at("\t", VIEW, "\t");
    let waiter = crush.start_turn(shell_tool);
    crush.looks_at("\t", VIEW, "\t");
    crush.finish_turn(waiter);
    crush.can_be_interrupted();

    crush.term.resize(40, 24);
    crush.ends("[error 401 always]", "error", "Scripted failure");
    crush.answers("/nosuch");
}

#[test]
fn copilot_with_every_tool_approved_at_40_columns() {
    let world = rig::world();
    let copilot = Trial::start(&world, &with_editor(Setup::new("copilot").args(&["--allow-all"]), &world), 40);
    copilot.finish_turn(copilot.start_turn(shell_tool));
    copilot.can_be_interrupted();
    copilot.looks_at("!", OTHER_MODE, BACKSPACE);
    copilot.looks_at(CTRL_R, VIEW, ESC);
    copilot.looks_at(CTRL_G, EDITOR, "\r");
    copilot.ends("[say Half.] [error 500 x1 midstream]", "done", "Half.");
    copilot.ends("/nosuch", "error", "Unknown command");
    let form = json!({"message": "Which colour?", "requestedSchema": {"properties": {"colour": {"type": "string"}}}});
    copilot.asks(&call("ask_user", form), "Which colour?");
    copilot.term.types(ESC);
    copilot.runs("/clear");
    copilot.press(SHIFT_TAB, "Plan ·");
    copilot.ends("[say Planned.]", "done", "Planned.");
}

#[test]
fn pi_with_extensions_that_ask_at_40_columns() {
    let world = rig::world();
    let setup = Setup::new("pi").file(".pi/agent/extensions/questions.js", PI_QUESTIONS);
    let pi = Trial::start(&world, &with_editor(setup, &world), 40);
    // Nothing but its colour tells its echo of a prompt from a reply.
    assert_has(&pi.ends("same [say same]", "done", "same"), json!({"output": "same"}));
    assert_long_reply_is_whole(&pi);
    pi.can_be_interrupted();
    pi.looks_at("!", "text is typed in the input box", CTRL_U);
    pi.looks_at(CTRL_G, EDITOR, "\r");
    pi.ends("[error 500 x1] [say At last.]", "done", "At last.");
    for field in ["editor", "input"] {
        pi.asks(&call("read", json!({"path": field})), "Which colour?");
        pi.term.types(ESC);
    }
    pi.runs("/new");
    pi.answers("anew");
}

#[test]
fn cline_with_every_tool_approved_and_a_long_reply() {
    let world = rig::world();
    let cline = Trial::start(&world, &Setup::new("cline").args(&["--auto-approve", "true"]), 80);
    cline.finish_turn(cline.start_turn(shell_tool));
    cline.can_be_interrupted();

    // The reply pauses with its spinner far above the box.
    cline.term.resize(80, 50);
    cline.is_ready();
    let lines: String = (1..=30).map(|n| format!("- line {n}\n")).collect();
    world.send(&["--to", "t", &rig::script(&format!("[say {}] [hang 80]", json!(lines)))]).exits(0);
    cline.term.shows("is that fine?");
    assert_has(&world.explain("t"), json!({"reason": "cline: the screen shows work"}));
    cline.term.types(ESC);

    cline.term.resize(40, 24);
    cline.ends("[error 401 always]", "error", "Scripted failure");
    cline
        .asks(&call("ask_question", json!({"question": "Which colour?", "options": ["Red", "Blue"]})), "Which colour?");
    cline.term.types(ESC);
    cline.runs("/clear");
    cline.answers("anew");
    cline.press("\t", "● Plan");
    cline.answers("in plan mode");
}
