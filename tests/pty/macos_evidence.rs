//! What is made of a terminal when the system does not say who reads it, as on macOS.

use crate::support::*;
use serde_json::json;

/// Types a command, and returns its state once `shown` has stood at the cursor.
#[track_caller]
fn judge(shell: &str, command: &str, shown: &str) -> serde_json::Value {
    let mut world = World::new();
    world.imitate_macos();
    let term = world.open("t", shell);
    term.types(&format!("{command}\r"));
    until_equal(|| term.cursor_line(), shown);
    world.settled("t")
}

#[test]
fn what_only_looks_like_a_prompt_is_not_ready() {
    for command in ["printf '> '; sleep 99", "sh -c \"printf '> '; sleep 99\""] {
        assert_has(&judge("bash", command, "> "), json!({"state": "running", "ready": false}));
    }
}

#[test]
fn a_label_of_work_is_not_a_question() {
    let label = "Running migrations: ";
    for work in ["sleep 99", "x=$(sleep 99)"] {
        assert_has(&judge("bash", &format!("printf '{label}'; {work}"), label), json!({"state": "running"}));
    }
}

#[test]
fn a_shell_that_sleeps_with_no_child_is_in_its_read() {
    for (shell, command) in [
        ("bash", "read -p 'Name ' x"),
        ("bash", "read -n1 -p 'Name ' x"),
        ("zsh", "read 'x?Name '"),
        ("bash", "sh -c 'printf \"Name \"; read x'"),
    ] {
        assert_has(&judge(shell, command, "Name "), json!({"state": "blocked"}));
    }
}

#[test]
fn a_shell_that_waits_for_something_else_is_running() {
    for command in ["sh -c 'printf \"Wait \"; sleep 99 & wait'", "sleep 99 | sh -c 'printf \"Wait \"; read x'"] {
        assert_has(&judge("bash", command, "Wait "), json!({"state": "running"}));
    }
}

#[test]
fn a_line_that_is_worded_as_a_question_is_one() {
    for question in ["Name: ", "Go on? "] {
        assert_has(&judge("bash", &format!("fake prompt '{question}'"), question), json!({"state": "blocked"}));
    }
}

#[test]
fn a_shell_that_is_still_computing_what_a_key_does_is_not_ready() {
    // It also ends with the test's folder.
    let spin = ": > begun; until [[ -e go || ! -e begun ]]; do :; done";
    for work in [spin.to_string(), format!("({spin})"), format!("x=$({spin})")] {
        let mut world = World::new();
        world.imitate_macos();
        world.append(".bashrc", &format!("slow() {{ {work}; COMPREPLY=(old); }}; complete -E -F slow\n"));
        let term = world.open("t", "bash");
        term.types("\t");
        until_equal(|| world.path("begun").exists(), true);
        assert_has(&world.settled("t"), json!({"ready": false}));
        world.send(&["--to", "t", "touch glued"]).exits(1);
        world.write("go", "");
        term.shows("old");
    }
}
