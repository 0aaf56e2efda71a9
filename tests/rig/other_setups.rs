//! Gemini CLI, opencode and aider as people configure them.

use crate::{
    support::{rig::Setup, *},
    trial::*,
};
use serde_json::json;

const CTRL_B: &str = "\x02";
const FOCUS_IN: &str = "\x1b[I";
const FOCUS_OUT: &str = "\x1b[O";

fn shell_tool(command: &str) -> String {
    format!("[call bash {}]", json!({"command": command, "description": "Wait"}))
}

#[test]
fn gemini_for_a_screen_reader_at_40_columns() {
    let world = rig::world();
    let gemini = Trial::start(&world, &Setup::new("gemini").args(&["--screen-reader"]), 40);
    assert_has(&gemini.answers("first"), json!({"output": "Echo: first"}));
    gemini.ends("[error 400 always]", "error", "Scripted failure");
    gemini.can_be_interrupted();

    // A line of the reply looks like the prompt of plan mode.
    let question = json!({"questions": [{"question": "Which colour?", "header": "Colour", "type": "text"}]});
    gemini.asks(&rig::script(&format!("[say Look.|Plan mode is off.] [call ask_user {question}]")), "Which colour?");
    gemini.term.types(ESC);
    gemini.asks("[tool touch x]", "Allow once");
    gemini.term.types(ESC);

    gemini.is_ready();
    gemini.looks_at("half", "text is typed in the input box", "\x15");
    gemini.looks_at("!", OTHER_MODE, ESC);
    gemini.press(SHIFT_TAB, "Accepting edits");
    gemini.answers("with edits accepted");
    gemini.press(SHIFT_TAB, "Plan mode  ");
    // It offers no shell tool in this mode, so the scripted model takes the prompt for a request for a title.
    gemini.ends("plan it", "done", "Demo session");
}

#[test]
fn gemini_in_vim_mode_with_a_theme_and_hooks() {
    let world = rig::world();
    let hook = |command| json!([{"hooks": [{"type": "command", "command": command}]}]);
    let settings = json!({
        "general": {"vimMode": true},
        "ui": {"theme": "ANSI Light"},
        "hooks": {
            "BeforeAgent": hook("if grep -q secret; then echo No secrets >&2; exit 2; fi"),
            "AfterAgent": hook("test -e stopped || sleep 1; touch stopped"),
        },
    });
    let gemini = Trial::start(&world, &Setup::new("gemini").settings(settings), 80);
    assert_has(&gemini.answers("first"), json!({"output": "Echo: first"}));
    assert!(world.path("stopped").exists());
    gemini.ends("a secret", "error", "No secrets");
    gemini.term.shows("[INSERT]");
    gemini.can_be_interrupted();
    gemini.term.shows("[NORMAL]");
    gemini.answers("dd is text");
}

#[test]
fn gemini_with_every_tool_approved() {
    let world = rig::world();
    // It goes on reading the terminal beside its editor, and can hang if the editor gets to a key first.
    let until_saved = "until test -e saved; do sleep 0.1; done";
    let gemini =
        Trial::start(&world, &with_editor_until(until_saved, Setup::new("gemini").args(&["--yolo"]), &world), 80);
    let task = r#"[call complete_task {"result": {"response": "ok"}}]"#;
    gemini.ends(&call("invoke_agent", json!({"agent_name": "generalist", "prompt": task})), "done", "Called.");
    gemini.looks_at(CTRL_R, OTHER_MODE, ESC);
    gemini.term.types(CTRL_G);
    gemini.refuses(EDITOR);
    world.write("saved", "");
    gemini.is_back_at_box();
    gemini.press("\x1a", "again to suspend");
    gemini.suspend_and_resume();

    gemini.ends(&call("run_shell_command", json!({"command": "cat", "is_background": true})), "done", "Called.");
    gemini.term.types(CTRL_B);
    gemini.refuses(VIEW);
    // Without the focus no caret shows that the keys go to the shell.
    gemini.term.types(FOCUS_OUT);
    gemini.refuses(VIEW);
    gemini.term.types(&format!("{FOCUS_IN}{CTRL_B}"));

    gemini.ends("[error 401 always]", "error", "Scripted failure");
    gemini.ends("[say Half.] [error 500 x1 midstream]", "done", "Half.");
    gemini.ends(r#"[error 429 x1 {"message": "Please retry in 1s"}] [say At last.]"#, "done", "At last.");
    gemini.runs("/compress");
    gemini.runs("/clear");
    gemini.answers("/nosuch");
    let quota = json!({"details": [{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "PerDay"}]}]});
    gemini.asks(&rig::script(&format!("[error 429 always {quota}]")), "Usage limit reached");
}

#[test]
fn opencode_with_a_theme_and_every_tool_approved() {
    let world = rig::world();
    let setup = Setup::new("opencode")
        .settings(json!({"permission": {"bash": "allow"}}))
        .file(".config/opencode/tui.json", json!({"theme": "gruvbox"}));
    let opencode = Trial::start(&world, &with_editor(setup, &world), 80);
    let task = json!({"description": "Look", "subagent_type": "general", "prompt": "[say I looked.]"});
    opencode.ends(&call("task", task), "done", "Called.");
    let look_around = || {
        // Ctrl-X leads to the sub-agent's session, the list of sessions, the timeline and the editor.
        opencode.looks_at("\x18\x1b[B", VIEW, "\x1b[A");
        opencode.looks_at("\x18l", VIEW, ESC);
        opencode.looks_at("\x18g", VIEW, ESC);
        opencode.looks_at("\x18e", EDITOR, "\r");
    };
    look_around();
    let waiter = opencode.start_turn(shell_tool);
    look_around();
    opencode.suspend_and_resume();
    opencode.finish_turn(waiter);

    opencode.term.resize(40, 24);
    for status in [400, 401] {
        opencode.ends(&format!("[error {status} always]"), "error", "Scripted failure");
    }
    opencode.ends("[error 429 x1] [say At last.]", "done", "At last.");
    opencode.ends("[say Half.] [error 500 x1 midstream]", "done", "Half.");
    opencode.looks_at("\x18\x1b[B", VIEW, "\x1b[A");
    let options = json!([{"label": "Red", "description": "Warm"}]);
    let question = json!({"questions": [{"question": "Which colour?", "header": "Colour", "options": options}]});
    opencode.asks(&call("question", question), "Which colour?");
    opencode.term.types(ESC);
    opencode.is_ready();
    opencode.press("\t", "Plan ·");
    opencode.ends("[say Planned.]", "done", "Planned.");
    opencode.runs("/compact");
    opencode.runs("/clear");
    opencode.answers("anew");
    assert_has(&opencode.agent.prompt_row("anew"), json!({"prompts_before": 0}));
    opencode.runs("/sessions");
    opencode.looks_at("", VIEW, ESC);
    opencode.ends("/nosuch", "done", "Echo: /nosuch");
}

#[test]
fn aider_in_vim_mode_at_40_columns() {
    let world = rig::world();
    let setup = Setup::new("aider").settings("vim: true\nlight-mode: true");
    let aider = Trial::start(&world, &with_editor(setup, &world), 40);
    aider.can_be_interrupted();
    aider.looks_at("/editor\r", EDITOR, "\r");
    aider.is_ready();
    aider.looks_at(CTRL_R, VIEW, CTRL_C);
    aider.is_ready();
    aider.suspend_and_resume();
    aider.is_ready();
    aider.term.types(ESC);
    aider.answers("dd is text");

    for status in [400, 401] {
        aider.ends(&format!("[error {status} always]"), "error", "Scripted failure");
    }
    aider.ends("[error 429 x1] [say At last.]", "done", "At last.");
    aider.ends("[say Half.] [error 500 x1 midstream]", "done", "Half.");
    aider.ends("/nosuch", "error", "Invalid command");
    aider.runs("/clear");
    aider.runs("/ask");
    aider.answers("in ask mode");
}
