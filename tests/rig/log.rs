//! What the log has of each real CLI's turns, after its proxy was killed.

use crate::support::{rig::Agent, *};
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use std::{thread, time::Duration};

/// Each row has the keys with which a person approves a command. All ten CLIs have a dialog for that; pi has one only
/// through the extension that the rig gives it.
macro_rules! table {
    ($($agent:ident: $approve:literal,)*) => {$(
        #[test]
        fn $agent() {
            check(stringify!($agent), $approve);
        }
    )*};
}

table! {
    claude: "\r",
    codex: "\r",
    gemini: "\r",
    opencode: "\r",
    aider: "y\r",
    qwen: "\r",
    crush: "a",
    copilot: "\r",
    pi: "\r",
    cline: "y",
}

/// Codex takes an Enter right after text for a line break, and Claude Code ignores a key in a dialog's first moment. Nothing
/// shows when that is over.
const PERSONS_PAUSE: Duration = Duration::from_secs(1);
const TYPED: &str = "typed by hand";
const SENT: &str = "sent from afar";
const TWO_TOOLS: &str = "[tool touch approved] [tool touch denied]";
/// aider has no tools. It asks about each block of shell in one reply.
const TWO_BLOCKS: &str = r#"[say "```bash\ntouch approved\n```\n\n```bash\ntouch denied\n```"]"#;
const INTERRUPTED: &str = "slow [stall 80]";
const FAILED: &str = "bad [error 400 x9]";
const CUT_OFF: &str = "last [stall 80]";

fn check(program: &str, approve: &str) {
    let world = rig::world();
    let (term, agent) = Agent::open(&world, "t", program);
    let send = |args: &[&str]| {
        world.ready_now("t");
        assert_has(&world.send(&[&["--to", "t", "--json"], args].concat()).about("t"), json!({"result": "submitted"}));
    };
    send(&["--wait", SENT]);

    // The first word is put in afterwards, so the keys alone do not spell the prompt.
    world.ready_now("t");
    for (keys, before_caret) in [("by hand", "by hand"), ("\x01", ""), ("typed ", "typed")] {
        term.types(keys);
        until(&format!("{before_caret:?} is before the caret"), || {
            let line = world.explain("t")["cursor_line"].as_str().unwrap().to_string();
            (line.trim_matches(|c: char| !c.is_alphabetic()) == before_caret).then_some(()).ok_or(line)
        });
    }
    thread::sleep(PERSONS_PAUSE);
    term.types("\r");
    world.logged(json!({"by": "user", "outcome": "done"}));

    let with_dialogs = rig::script(if program == "aider" { TWO_BLOCKS } else { TWO_TOOLS });
    send(&[&with_dialogs]);
    await_dialog(&world, "touch approved");
    thread::sleep(PERSONS_PAUSE);
    term.types(approve);
    until_equal(|| world.path("approved").exists(), true);
    await_dialog(&world, "touch denied");
    world.nexus(&["answer", "t", "deny"]).exits(0);
    agent.redraw_if_stale();

    send(&[INTERRUPTED]);
    // After a denial, the model may get the prompt together with the tool's result.
    until_equal(
        || agent.log().iter().any(|row| row["text"].as_str().is_some_and(|text| text.contains(INTERRUPTED))),
        true,
    );
    world.send(&["--to", "t", "--interrupt", "--wait", FAILED]).exits(5);
    send(&[CUT_OFF]);
    world.logged(json!({"text": CUT_OFF}));
    signal(&world.state("t")["pid"], Signal::SIGKILL);
    world.logged(json!({"text": CUT_OFF, "outcome": "cut_off"}));
    assert_turns(&world.log(&["--type", "turn"]), &with_dialogs);
}

#[test]
fn a_prompt_in_the_command_line_is_a_turn() {
    for program in ["claude", "codex"] {
        let world = rig::world();
        let term = world.open("t", "bash");
        term.types(&format!("{program} 'first [stall 2]'\r"));
        let turn = world.logged(json!({"text": "first [stall 2]", "outcome": "done"}));
        assert_has(&turn, json!({"type": "turn", "program": program, "by": "user", "output": "Echo: first"}));
        assert_eq!((world.ready("t")["last_turn"]["id"].clone(), world.log(&[]).len()), (turn["id"].clone(), 1));
    }
}

#[track_caller]
fn await_dialog(world: &World, words: &str) {
    until(&format!("a dialog asks about {words}"), || {
        let now = world.explain("t");
        let is_shown = now["dialog"]["text"].as_str().is_some_and(|text| text.contains(words));
        is_shown.then_some(()).ok_or(now.to_string())
    });
}

fn assert_turns(turns: &[Value], asking_prompt: &str) {
    let all = format!("{:#}", Value::from(turns));
    assert_eq!(column(turns, "text"), json!([SENT, TYPED, asking_prompt, INTERRUPTED, FAILED, CUT_OFF]), "{all}");
    assert_eq!(column(turns, "by"), json!(["cli", "user", "cli", "cli", "cli", "cli"]));
    let [sent, typed, with_dialogs, interrupted, failed, _] = turns else { unreachable!() };
    for (turn, prompt) in [(sent, SENT), (typed, TYPED)] {
        // aider's screen can hold a reply twice, on two rows or on one that wraps.
        let (output, reply) = (turn["output"].as_str().unwrap(), format!("Echo: {prompt}"));
        assert!(output.starts_with(&reply) && output.replace(&reply, "").trim().is_empty(), "{turn:#}");
        assert_has(turn, json!({"outcome": "done", "dialogs": []}));
    }
    let dialogs = with_dialogs["dialogs"].as_array().unwrap();
    assert_eq!(
        (column(dialogs, "answer"), column(dialogs, "by")),
        (json!(["approve", "deny"]), json!(["user", "cli"])),
        "{all}"
    );
    for (dialog, words) in dialogs.iter().zip(["touch approved", "touch denied"]) {
        assert!(dialog["text"].as_str().unwrap().contains(words), "{dialog}");
    }
    // Some CLIs end the turn at a denial, and others tell the model and go on.
    assert!(with_dialogs["outcome"] == "done" || with_dialogs["outcome"] == "interrupted", "{with_dialogs:#}");
    assert_has(interrupted, json!({"outcome": "interrupted"}));
    assert_has(failed, json!({"outcome": "error"}));
    assert!(!failed["output"].as_str().unwrap().is_empty(), "{failed:#}");
}
