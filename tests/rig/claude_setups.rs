//! Claude Code as people configure it.

use crate::support::{
    rig::{Agent, Setup},
    *,
};
use serde_json::{Value, json};
use std::process::{Child, Stdio};

const ESC: &str = "\x1b";
const UP: &str = "\x1b[A";
const DOWN: &str = "\x1b[B";
const LEFT: &str = "\x1b[D";

fn open_sized<'a>(world: &'a World, setup: &Setup, cols: u16, rows: u16) -> (Term, Agent<'a>) {
    let term = world.open("t", "bash");
    term.resize(cols, rows);
    (term, Agent::start_with(world, "t", setup))
}

/// The text reaches the main conversation once and whole, and the wait ends with its reply.
#[track_caller]
fn assert_answers(world: &World, agent: &Agent, text: &str) {
    world.ready("t");
    let sent = world.send(&["--to", "t", "--wait", "--json", text]).exits(0).about("t");
    assert_has(&sent, json!({"result": "submitted", "outcome": "done", "output": format!("Echo: {text}")}));
    assert_has(&agent.prompt_row(text), json!({"subagent": false}));
    assert_eq!(agent.prompts().iter().filter(|prompt| *prompt == text).count(), 1);
}

/// It comes to this state, and takes no text in it.
#[track_caller]
fn assert_refuses(world: &World, state: Value) {
    world.until("t", state);
    assert_has(&world.send(&["--to", "t", "--json", "astray"]).exits(1).about("t"), json!({"result": "skipped"}));
}

fn start_waiting(world: &World, prompt: &str) -> Child {
    world.ready("t");
    let mut command = world.command("nexus-send", &["--to", "t", "--wait", "--through-dialogs", "--json", prompt]);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Returns what it has said on standard error, where it names each dialog.
#[track_caller]
fn assert_ends_with(waiter: Child, reply: &str) -> String {
    let ran = Ran::wait_for(waiter).exits(0);
    assert!(ran.about("t")["output"].as_str().unwrap().ends_with(reply), "{ran:?}");
    ran.err
}

/// Directives for a tool that runs until the file `go` exists.
fn held_up_by_tool() -> String {
    rig::script(
        r#"[call Bash {"command": "touch begun; until [ -e go ]; do sleep 0.1; done; rm go begun"}] [say Over.]"#,
    )
}

fn await_tool(world: &World) {
    until_equal(|| world.path("begun").exists(), true);
}

fn allowing_tools() -> Value {
    json!({"permissions": {"allow": ["Bash"]}})
}

fn in_other_conversation() -> Value {
    json!({"ready": false, "reason": "claude: the input box leads to another conversation"})
}

#[test]
fn a_sub_agents_view_is_not_ready() {
    let world = rig::world();
    let (term, _agent) = open_sized(&world, &Setup::new("claude"), 80, 24);
    let sub_agent =
        r#"[call Agent {"description": "Look", "subagent_type": "general-purpose", "prompt": "[stall 60]"}]"#;
    world.send(&["--to", "t", &rig::script(&format!("{sub_agent} [say At work.]"))]).exits(0);
    term.shows("↓ to manage");
    term.shows("At work.");
    term.types(DOWN);
    term.shows("❯ ● main");
    assert_refuses(&world, json!({"state": "thinking", "draft": true}));
    term.types(DOWN);
    term.shows("x to stop");
    term.types("\r");
    term.shows("Message @");
    term.types(ESC);
    assert_refuses(&world, in_other_conversation());
}

#[test]
fn the_list_of_sessions_is_not_ready() {
    let world = rig::world();
    let (term, agent) = open_sized(&world, &Setup::new("claude"), 80, 24);
    assert_answers(&world, &agent, "first");
    term.shows("← for agents");
    term.types(LEFT);
    assert_refuses(&world, in_other_conversation());
}

#[test]
fn looking_is_not_a_question() {
    let world = rig::world();
    world.write("editor", "echo editing; read line\n");
    let setup = Setup::new("claude")
        .settings(allowing_tools())
        .env("EDITOR", &format!("sh {}", world.path("editor").display()));
    let (term, agent) = open_sized(&world, &setup, 80, 24);
    assert_answers(&world, &agent, "first");
    let at_rest = json!({"state": "waiting", "draft": true});

    term.types(UP);
    assert_refuses(&world, at_rest.clone());
    term.types(DOWN);
    world.ready("t");
    for (open, shown, close) in
        [("\x0f", "Showing detailed", "\x0f"), ("\x12", "earch", "\x03"), ("\x07", "editing", "\r")]
    {
        term.types(open);
        term.shows(shown);
        assert_refuses(&world, at_rest.clone());
        term.types(close);
        world.ready("t");
    }

    // Esc closes the view, and interrupts nothing.
    let waiter = start_waiting(&world, &held_up_by_tool());
    await_tool(&world);
    term.types("\x0f");
    term.shows("Showing detailed");
    assert_refuses(&world, json!({"state": "thinking", "draft": true}));
    term.types(ESC);
    world.until("t", json!({"state": "thinking", "draft": false}));
    world.write("go", "");
    assert_eq!(assert_ends_with(waiter, "Over."), "");
}

#[test]
fn a_suspended_agent_gets_its_held_text_when_it_is_back() {
    let world = rig::world();
    let (term, agent) = Agent::open_with(&world, "t", &Setup::new("claude").settings(allowing_tools()));
    let waiter = start_waiting(&world, &held_up_by_tool());
    await_tool(&world);
    world.send(&["--to", "t", "--queue", "afterwards"]).exits(0);
    term.types("\x1a");
    world.until("t", json!({"kind": "shell", "ready": true, "queued": 1, "queue_paused": "claude is suspended"}));
    term.types("fg\r");
    world.until("t", json!({"kind": "agent", "queue_paused": null}));
    world.write("go", "");
    assert_ends_with(waiter, "Over.");
    assert_has(&agent.prompt_row("afterwards"), json!({"prompts_before": 1}));
}

#[test]
fn with_no_title_a_wait_outlasts_a_sub_agent_and_a_stashed_draft_survives() {
    let world = rig::world();
    let setup = Setup::new("claude").settings(allowing_tools()).env("CLAUDE_CODE_DISABLE_TERMINAL_TITLE", "1");
    let (term, agent) = open_sized(&world, &setup, 80, 24);
    assert_ends_with(start_waiting(&world, "[script subagent]"), "The sub-agent has finished.");

    // A shell in the background may be a server that never ends, so it holds nothing up.
    let server = r#"[call Bash {"command": "sleep 600", "run_in_background": true}] [say Serving.]"#;
    assert_ends_with(start_waiting(&world, &rig::script(server)), "Serving.");

    world.ready("t");
    term.types("half a thought");
    term.shows("half a thought");
    term.types("\x13");
    assert_answers(&world, &agent, "meanwhile");
    assert_refuses(&world, json!({"state": "waiting", "draft": true}));
    assert!(term.cursor_line().contains("half a thought"), "{}", term.screen());
}

#[test]
fn vim_mode_a_light_theme_a_tall_status_line_and_every_hook_at_40_columns() {
    let world = rig::world();
    let hook = json!([{"hooks": [{"type": "command", "command": r#"sleep 0.5; echo '{"systemMessage": "noted"}'"#}]}]);
    let events =
        ["SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Notification", "Stop"];
    let hooks: serde_json::Map<_, _> = events.iter().map(|event| (event.to_string(), hook.clone())).collect();
    let setup = Setup::new("claude")
        .settings(json!({"hooks": hooks, "statusLine": {"type": "command", "command": "~/status"}}))
        .file("status", "#!/bin/sh\nprintf 'main 3 files\\n> 12%% used\\nthird\\nfourth\\nfifth\\n'\n")
        .file(".claude.json", json!({"editorMode": "vim", "theme": "light-ansi"}));
    let (term, agent) = open_sized(&world, &setup, 40, 30);
    term.shows("fifth");
    assert_answers(&world, &agent, "in insert mode");

    world.send(&["--to", "t", "slow [stall 60]"]).exits(0);
    agent.has_had(2);
    assert_eq!(world.send(&["--to", "t", "--interrupt", "--wait", "instead"]).exits(0).out, "Echo: instead\n");

    world.send(&["--to", "t", "--keys", "esc"]).exits(0);
    assert_answers(&world, &agent, "dd in normal mode");

    let waiter = start_waiting(&world, "[tool touch approved] [say Over.]");
    assert_refuses(&world, json!({"state": "blocked"}));
    world.nexus(&["answer", "t", "approve"]).exits(0);
    assert_ends_with(waiter, "Over.");
    assert!(world.path("approved").exists());
}

#[test]
fn a_long_name_and_a_binary_as_nix_names_it() {
    let world = rig::world();
    let name = "a-very-long-name-".repeat(3);
    let setup = Setup::new("claude").binary_name(".claude-unwrapped").args(&["--name", &name[..48]]);
    let (_term, agent) = open_sized(&world, &setup, 47, 24);
    assert_answers(&world, &agent, "hello");
}

/// With nothing to keep, it removes the worktree and asks nothing.
#[test]
fn leaving_a_worktree_is_no_dialog() {
    let world = rig::world();
    let commit = "git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m x";
    world.run("sh", &["-c", commit]).exits(0);
    let (_term, _agent) = Agent::open_with(&world, "t", &Setup::new("claude").args(&["--worktree", "w"]));
    assert_has(&world.send(&["--to", "t", "--wait", "--json", "/exit"]).about("t"), json!({"outcome": "closed"}));
}

#[test]
fn modes_questions_and_commands() {
    let world = rig::world();
    let setup = Setup::new("claude").args(&["--permission-mode", "acceptEdits"]).env("CLAUDE_CODE_FORK_SUBAGENT", "0");
    let (term, agent) = Agent::open_with(&world, "t", &setup);
    term.shows("accept edits on");
    assert_eq!(assert_ends_with(start_waiting(&world, "[script foreground-subagent]"), "has finished."), "");

    for (script, question, reply) in [("question", "Which colour?", "answer."), ("plan", "plan", "is approved.")] {
        let waiter = start_waiting(&world, &format!("[script {script}]"));
        assert_refuses(&world, json!({"state": "blocked"}));
        assert!(world.explain("t")["dialog"]["text"].as_str().unwrap().contains(question), "{}", term.screen());
        term.types("\r");
        assert_ends_with(waiter, reply);
    }

    for command in ["/plan", "/compact", "/clear"] {
        world.send(&["--to", "t", "--wait", command]).exits(0);
        assert_answers(&world, &agent, &format!("after {}", &command[1..]));
    }
    assert_has(&agent.prompt_row("after clear"), json!({"prompts_before": 0}));
}
