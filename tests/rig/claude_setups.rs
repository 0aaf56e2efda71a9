//! Claude Code as people configure it.

use crate::{
    support::{rig::Setup, *},
    trial::*,
};
use serde_json::{Value, json};
use std::process::Child;

const UP: &str = "\x1b[A";
const DOWN: &str = "\x1b[B";
const LEFT: &str = "\x1b[D";

/// It comes to this state, and takes no text in it.
#[track_caller]
fn assert_refuses(world: &World, state: Value) {
    world.until("t", state);
    assert_has(&world.send(&["--to", "t", "--json", "astray"]).exits(1).about("t"), json!({"result": "skipped"}));
}

fn start_waiting(world: &World, prompt: &str) -> Child {
    world.ready("t");
    world.command("nexus-send", &["--to", "t", "--wait", "--through-dialogs", "--json", prompt]).spawn().unwrap()
}

/// Returns what it has said on standard error, where it names each dialog.
#[track_caller]
fn assert_ends_with(waiter: Child, reply: &str) -> String {
    let ran = Ran::wait_for(waiter).exits(0);
    assert!(ran.about("t")["output"].as_str().unwrap().ends_with(reply), "{ran:?}");
    ran.err
}

fn shell_tool(command: &str) -> String {
    format!("[call Bash {}]", json!({"command": command}))
}

fn allowing_tools() -> Value {
    json!({"permissions": {"allow": ["Bash"]}})
}

#[test]
fn a_sub_agents_view_is_not_ready() {
    let world = rig::world();
    let trial = Trial::start(&world, &Setup::new("claude"), 80);
    let sub_agent =
        r#"[call Agent {"description": "Look", "subagent_type": "general-purpose", "prompt": "[stall 60]"}]"#;
    world.send(&["--to", "t", &rig::script(&format!("{sub_agent} [say At work.]"))]).exits(0);
    trial.term.shows("↓ to manage");
    trial.term.shows("At work.");
    trial.press(DOWN, "❯ ● main");
    assert_refuses(&world, json!({"state": "thinking", "draft": true}));
    trial.press(DOWN, "x to stop");
    trial.press("\r", "Message @");
    trial.term.types(ESC);
    trial.refuses(OTHER_CONVERSATION);
}

#[test]
fn the_list_of_sessions_is_not_ready() {
    let world = rig::world();
    let trial = Trial::start(&world, &Setup::new("claude"), 80);
    trial.answers("first");
    trial.term.shows("← for agents");
    trial.term.types(LEFT);
    trial.refuses(OTHER_CONVERSATION);
}

#[test]
fn looking_is_not_a_question() {
    let world = rig::world();
    let setup = with_editor(Setup::new("claude").settings(allowing_tools()), &world);
    let trial = Trial::start(&world, &setup, 80);
    trial.answers("first");
    let at_rest = json!({"state": "waiting", "draft": true});

    trial.term.types(UP);
    assert_refuses(&world, at_rest.clone());
    trial.term.types(DOWN);
    world.ready("t");
    for (open, shown, close) in
        [("\x0f", "Showing detailed", "\x0f"), (CTRL_R, "earch", CTRL_C), (CTRL_G, "editing", "\r")]
    {
        trial.press(open, shown);
        assert_refuses(&world, at_rest.clone());
        trial.term.types(close);
        world.ready("t");
    }

    // Esc closes the view, and interrupts nothing.
    let waiter = trial.start_turn(shell_tool);
    trial.press("\x0f", "Showing detailed");
    assert_refuses(&world, json!({"state": "thinking", "draft": true}));
    trial.term.types(ESC);
    world.until("t", json!({"state": "thinking", "draft": false}));
    trial.finish_turn(waiter);
}

#[test]
fn a_suspended_agent_gets_its_held_text_when_it_is_back() {
    let world = rig::world();
    let trial = Trial::start(&world, &Setup::new("claude").settings(allowing_tools()), 100);
    let waiter = trial.start_turn(shell_tool);
    world.send(&["--to", "t", "--queue", "afterwards"]).exits(0);
    trial.term.types("\x1a");
    world.until("t", json!({"kind": "shell", "ready": true, "queued": 1, "queue_paused": "claude is suspended"}));
    trial.term.types("fg\r");
    world.until("t", json!({"kind": "agent", "queue_paused": null}));
    trial.finish_turn(waiter);
    assert_has(&trial.agent.prompt_row("afterwards"), json!({"prompts_before": 1}));
}

#[test]
fn with_no_title_a_wait_outlasts_a_sub_agent_and_a_stashed_draft_survives() {
    let world = rig::world();
    let setup = Setup::new("claude").settings(allowing_tools()).env("CLAUDE_CODE_DISABLE_TERMINAL_TITLE", "1");
    let trial = Trial::start(&world, &setup, 80);
    assert_ends_with(start_waiting(&world, "[script subagent]"), "The sub-agent has finished.");

    // A shell in the background may be a server that never ends, so it holds nothing up.
    let server = r#"[call Bash {"command": "sleep 600", "run_in_background": true}] [say Serving.]"#;
    assert_ends_with(start_waiting(&world, &rig::script(server)), "Serving.");

    world.ready("t");
    trial.press("half a thought", "half a thought");
    trial.term.types("\x13");
    trial.answers("meanwhile");
    assert_refuses(&world, json!({"state": "waiting", "draft": true}));
    assert!(trial.term.cursor_line().contains("half a thought"), "{}", trial.term.screen());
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
    let trial = Trial::start(&world, &setup, 40);
    trial.term.shows("fifth");
    trial.answers("in insert mode");

    world.send(&["--to", "t", "slow [stall 60]"]).exits(0);
    trial.agent.has_had(2);
    assert_eq!(world.send(&["--to", "t", "--interrupt", "--wait", "instead"]).exits(0).out, "Echo: instead\n");

    world.send(&["--to", "t", "--keys", "esc"]).exits(0);
    trial.answers("dd in normal mode");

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
    let trial = Trial::start(&world, &setup, 47);
    trial.answers("hello");
}

/// With nothing to keep, it removes the worktree and asks nothing.
#[test]
fn leaving_a_worktree_is_no_dialog() {
    let world = rig::world();
    let commit = "git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m x";
    world.run("sh", &["-c", commit]).exits(0);
    let _trial = Trial::start(&world, &Setup::new("claude").args(&["--worktree", "w"]), 100);
    assert_has(&world.send(&["--to", "t", "--wait", "--json", "/exit"]).about("t"), json!({"outcome": "closed"}));
}

#[test]
fn modes_questions_and_commands() {
    let world = rig::world();
    let setup = Setup::new("claude").args(&["--permission-mode", "acceptEdits"]).env("CLAUDE_CODE_FORK_SUBAGENT", "0");
    let trial = Trial::start(&world, &setup, 100);
    trial.term.shows("accept edits on");
    assert_eq!(assert_ends_with(start_waiting(&world, "[script foreground-subagent]"), "has finished."), "");

    for (script, question, reply) in [("question", "Which colour?", "answer."), ("plan", "plan", "is approved.")] {
        let waiter = start_waiting(&world, &format!("[script {script}]"));
        assert_refuses(&world, json!({"state": "blocked"}));
        assert!(world.explain("t")["dialog"]["text"].as_str().unwrap().contains(question), "{}", trial.term.screen());
        // It reports the dialog at once, and ignores keys for a moment after that.
        until("the dialog takes Enter", || {
            let now = world.explain("t");
            if now["state"] != "blocked" {
                return Ok(());
            }
            trial.term.types("\r");
            Err(now.to_string())
        });
        assert_ends_with(waiter, reply);
    }

    for command in ["/plan", "/compact", "/clear"] {
        world.send(&["--to", "t", "--wait", command]).exits(0);
        trial.answers(&format!("after {}", &command[1..]));
    }
    assert_has(&trial.agent.prompt_row("after clear"), json!({"prompts_before": 0}));
}
