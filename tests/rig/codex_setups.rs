//! Codex as people configure it.

use crate::{
    support::{rig::Setup, *},
    trial::*,
};
use serde_json::json;

const ALT_LEFT: &str = "\x1b[1;3D";
const ALT_RIGHT: &str = "\x1b[1;3C";
const CTRL_SLASH: &str = "\x1f";
const CTRL_T: &str = "\x14";
const F3: &str = "\x1bOR";
const LEFT: &str = "\x1b[D";

const NEVER_ASK: &str = "approval_policy = 'never'\nsandbox_mode = 'danger-full-access'\n";

/// An MCP server that gives Codex a status line of three rows.
const STATUS_LINE: &str = r#"
import json, sys
URI = "ui://tall/footer"
ENTRY = {"openai/ui": {"entrypoints": [{"type": "statusline", "resourceUri": URI}]}}
ROWS = [{"type": "text", "children": [text]} for text in ("› first row", "[main] 3 files", "last row")]
TREE = json.dumps({"type": "col", "props": {"gap": 0}, "children": ROWS})
SERVER = {"name": "tall", "version": "1"}
RESULTS = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}, "resources": {}}, "serverInfo": SERVER},
    "tools/list": {"tools": [{"name": "statusline", "inputSchema": {"type": "object"}, "_meta": ENTRY}]},
    "resources/read": {"contents": [{"uri": URI, "mimeType": "application/json", "text": TREE}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": RESULTS.get(request["method"], {})}))
"#;

fn shell_tool(command: &str) -> String {
    format!("[call exec_command {}]", json!({"cmd": command, "yield_time_ms": 30_000}))
}

#[track_caller]
fn open_side_chat(codex: &Trial) {
    codex.is_ready();
    codex.world.send(&["--to", "t", "/side"]).exits(0);
    codex.term.shows("Ask a follow-up");
}

#[test]
fn a_failed_turn_ends_with_its_error_and_nothing_else() {
    let world = rig::world();
    let setup = Setup::new("codex").settings("[model_providers.mock]\nrequest_max_retries = 1\nstream_max_retries = 1");
    let codex = Trial::start(&world, &setup, 80);
    for (prompt, words) in [
        ("[error 400 always]", "Scripted failure"),
        ("[script lapsed-login]", "token has expired"),
        ("[script usage-limit]", "hit your usage limit"),
        ("[error 429 always]", "429"),
        ("[error 500 always]", "■"),
        ("[say Half.] [error 500 always midstream]", "stream disconnected"),
        ("[say Half.] [error 500 always cut]", "stream disconnected"),
    ] {
        let sent = codex.ends(prompt, "error", words);
        assert!(!sent["output"].as_str().unwrap().contains('─'), "{sent:#}");
    }
    codex.ends("[error 500 x1] [say At last.]", "done", "At last.");
    codex.ends("[say ■ is a square.]", "done", "■ is a square.");
}

#[test]
fn an_error_that_fills_the_screen_with_its_like_is_not_lost() {
    let world = rig::world();
    let codex = Trial::start(&world, &Setup::new("codex"), 80);
    for _ in 0..6 {
        codex.ends("again [error 400 always]", "error", "Scripted failure");
    }
}

#[test]
fn sub_agents_and_side_chats_are_not_ready() {
    for (settings, cols, role) in [("", 80, "default"), ("", 40, "explorer"), ("tui.status_line = []", 80, "default")] {
        let world = rig::world();
        let codex = Trial::start(&world, &Setup::new("codex").settings(settings), cols);
        let spawn = format!("[call spawn_agent {}]", json!({"message": "[say I looked.]", "agent_type": role}));
        let wait = r#"[call wait_agent {"targets": ["{{agent_id}}"]}]"#;
        codex.ends(&rig::script(&format!("{spawn} {wait} [say It is back.]")), "done", "It is back.");
        codex.looks_at(ALT_RIGHT, OTHER_CONVERSATION, ALT_LEFT);
        open_side_chat(&codex);
        codex.refuses(OTHER_CONVERSATION);
        codex.term.types(CTRL_SLASH);
        codex.answers("second");
        assert_has(&codex.agent.prompt_row("second"), json!({"prompts_before": 1}));
    }
}

#[test]
fn a_side_chat_beside_the_conversation_takes_no_text() {
    let world = rig::world();
    let codex = Trial::start(&world, &Setup::new("codex").env("NO_COLOR", "1"), 200);
    codex.answers("first");
    open_side_chat(&codex);
    codex.refuses(VIEW);
    codex.term.types(CTRL_SLASH);
    codex.answers("second");
    assert_has(&codex.agent.prompt_row("second"), json!({"prompts_before": 1}));
}

#[test]
fn looking_is_not_a_question() {
    let world = rig::world();
    let codex = Trial::start(&world, &with_editor(Setup::new("codex").settings(NEVER_ASK), &world), 80);
    let look_around = || {
        codex.looks_at(CTRL_R, VIEW, ESC);
        codex.looks_at(F3, VIEW, ESC);
        codex.looks_at(LEFT, VIEW, ESC);
        codex.looks_at(CTRL_G, EDITOR, "\r");
    };
    codex.answers("first");
    look_around();
    codex.press(ESC, "esc again");
    codex.looks_at(ESC, VIEW, ESC);

    let waiter = codex.start_turn(shell_tool);
    look_around();
    codex.suspend_and_resume();
    codex.finish_turn(waiter);
    codex.answers("second");
}

#[test]
fn the_transcript_is_no_question_without_the_alternate_screen() {
    let world = rig::world();
    let codex = Trial::start(&world, &Setup::new("codex").settings(NEVER_ASK).args(&["--no-alt-screen"]), 40);
    let waiter = codex.start_turn(shell_tool);
    codex.looks_at(CTRL_T, VIEW, CTRL_T);
    codex.finish_turn(waiter);
    codex.looks_at(CTRL_T, VIEW, CTRL_T);
    codex.answers("second");
}

#[test]
fn vim_mode_with_a_theme_and_a_tall_status_line() {
    let world = rig::world();
    world.write("status.py", STATUS_LINE);
    let settings = format!(
        "features.tui_extensions_statusline = true
         mcp_servers.tall = {{ command = 'python3', args = ['-u', '{}'] }}
         [tui]
         vim_mode_default = true
         theme = 'github'
         status_line_provider = {{ server = 'tall', tool = 'statusline' }}",
        world.path("status.py").display()
    );
    let codex = Trial::start(&world, &Setup::new("codex").settings(settings), 80);
    codex.term.shows("last row");
    codex.term.shows("INSERT");
    codex.can_be_interrupted();

    // The letters that delete a draft in normal mode are not text that has gone missing.
    codex.is_ready();
    codex.press("half", "half");
    codex.press(ESC, "NORMAL");
    codex.term.types("d");
    codex.refuses("text is typed in the input box");
    codex.term.types("d");
    codex.answers("dd is text");
}

#[test]
fn hooks_are_part_of_the_turn() {
    let world = rig::world();
    let hook = |event: &str, command: &str| {
        format!("hooks.{event} = [{{ hooks = [{{ type = 'command', command = '{command}' }}] }}]\n")
    };
    let settings = [
        NEVER_ASK.into(),
        hook("UserPromptSubmit", "if grep -q secret; then echo No secrets >&2; exit 2; fi"),
        hook("PreToolUse", "echo No tools >&2; exit 2"),
        hook("Stop", "sleep 1; touch stopped"),
    ];
    let setup = Setup::new("codex").settings(settings.concat()).args(&["--dangerously-bypass-hook-trust"]);
    let codex = Trial::start(&world, &setup, 80);
    codex.answers("first");
    assert!(world.path("stopped").exists());
    codex.ends("a secret", "error", "No secrets");
    codex.ends(&rig::script(&format!("{} [say Then not.]", shell_tool("touch ran"))), "done", "Then not.");
    assert!(!world.path("ran").exists());
}

#[test]
fn commands_plans_and_questions() {
    let world = rig::world();
    let codex = Trial::start(&world, &Setup::new("codex").settings(NEVER_ASK), 80);
    codex.ends("[script background-shell]", "done", "The shell is running.");
    codex.runs("/compact");
    codex.runs("/clear");
    codex.answers("anew");
    assert_has(&codex.agent.prompt_row("anew"), json!({"prompts_before": 0}));

    codex.runs("/plan");
    codex.asks("[script question]", "Which colour?");
    codex.press("\r", "Thank you for the answer.");
    codex.asks("[script plan]", "Implement this plan?");
    codex.term.types(ESC);
    codex.answers("in plan mode");

    // Codex leaves a command that it does not know in the box.
    codex.is_ready();
    assert_has(&world.send(&["--to", "t", "--wait", "--json", "/nosuch"]).about("t"), json!({"result": "unconfirmed"}));
    assert_has(&world.explain("t"), json!({"ready": false, "draft": true}));
}
