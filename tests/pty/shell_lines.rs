//! A shell's line when the marks say nothing: a key that draws late, a line that is rejected, and a question.

use crate::support::*;
use serde_json::json;

#[test]
fn a_key_that_is_slow_to_draw_leaves_the_shell_not_ready() {
    let world = World::new();
    // Completion takes its time, and starts no process. It also ends with the test's folder.
    let slow = "slow() { : > begun; until [[ -e go || ! -p pipe ]]; do read -t 0.05 <> pipe; done; COMPREPLY=(old); }";
    world.append(".bashrc", &format!("mkfifo pipe; {slow}; complete -E -F slow\n"));
    let term = world.open("t", "bash");
    term.types("\t");
    until_equal(|| world.path("begun").exists(), true);
    world.send(&["--to", "t", "touch glued"]).exits(1);
    assert_has(&world.settled("t"), json!({"ready": false}));
    world.write("go", "");
    term.shows("old");
    assert_has(&world.settled("t"), json!({"ready": false, "draft": true}));
}

#[test]
fn text_that_comes_after_an_idle_key_is_a_draft() {
    let world = World::new();
    // The key only arms a trap. zsh reads keys again, and fills the line when the signal comes.
    let widgets = "fill() { LBUFFER=old; zle -R }; zle -N fill; arm() { TRAPUSR1() { zle fill } }; zle -N arm";
    world.append(".zshrc", &format!("{widgets}; bindkey '^[[A' arm\n"));
    let term = world.open("t", "zsh");
    term.types("\x1b[A");
    assert_has(&world.settled("t"), json!({"ready": true}));
    signal(&world.state("t")["shell_pid"], nix::sys::signal::Signal::SIGUSR1);
    term.shows("old");
    assert_has(&world.settled("t"), json!({"ready": false, "draft": true}));
}

#[test]
fn a_line_that_history_expansion_rejects_has_failed_and_leaves_the_shell_ready() {
    let world = World::new();
    let _term = world.open("t", "bash");
    let sent = world.send(&["--to", "t", "--wait", "--json", r#"echo "done!ok""#]).exits(5).about("t");
    assert_has(&sent, json!({"result": "submitted", "outcome": "error", "output": "bash: !ok: event not found"}));
    assert_eq!(world.send(&["--to", "t", "--wait", "echo fine"]).exits(0).out, "fine\n");
}

#[test]
fn zshs_offer_to_correct_a_command_is_a_question() {
    let world = World::new();
    world.append(".zshrc", "setopt correct\n");
    let _term = world.open("t", "zsh");
    let sent = world.send(&["--to", "t", "--wait", "--json", "tuoch made"]).exits(5).about("t");
    assert_has(&sent, json!({"result": "submitted", "outcome": "blocked"}));
    assert!(world.state("t")["dialog"]["text"].as_str().unwrap().contains("correct 'tuoch' to 'touch'"));
    world.nexus(&["answer", "t", "approve"]).exits(0);
    world.until("t", json!({"ready": true, "last_exit": 0}));
    assert!(world.path("made").exists());
}

#[test]
fn a_shell_with_no_hooks_and_an_arrow_in_its_prompt_becomes_ready() {
    let world = World::new();
    world.append(".zshrc", "PS1='➜  %c '\n");
    let term = world.open("t", "bash");
    term.types("exec zsh\r");
    world.until("t", json!({"program": "zsh", "ready": true, "hooked": false}));
    assert_eq!(world.send(&["--to", "t", "--wait", "echo fine"]).exits(0).out, "fine\n");
}

#[test]
fn keys_that_leave_the_line_empty_do_not_keep_a_shell_from_sends() {
    let vi_keys = |shell: &str| if shell == "fish" { "fish_vi_key_bindings\n" } else { "set -o vi\n" };
    for_each_shell(|shell| {
        // Esc, Alt-B, a search that is cancelled, half of a Ctrl-X sequence, and Esc into vi's command mode.
        for (keys, rc) in [("\x1b", ""), ("\x1bb", ""), ("\x12\x07", ""), ("\x18", ""), ("\x1b", vi_keys(shell))] {
            // fish's search is closed by Esc, and its Ctrl-X is a whole key.
            if shell == "fish" && keys.starts_with(['\x12', '\x18']) {
                continue;
            }
            let world = World::new();
            world.append(&World::rc_file(shell), rc);
            let term = world.open("t", shell);
            term.types(keys);
            world.until(
                "t",
                json!({"reason": format!("{shell}: at an empty prompt, after a key that may have changed its mode")}),
            );
            assert_eq!(world.send(&["--to", "t", "--wait", "echo hi there"]).exits(0).out, "hi there\n", "{keys:?}");
        }
    });
}
