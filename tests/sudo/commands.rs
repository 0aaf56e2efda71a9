//! sudo's password prompt, and commands on the PTY that it makes for them.

use crate::{account::*, support::*};
use serde_json::json;

/// Had the forced text reached the prompt, it would have spoilt the password or used up a try.
#[track_caller]
fn assert_password_is_guarded(world: &World, term: &Term, command: &str, prompt: &str) {
    world.ready_now("t");
    term.types(&format!("clear; {command}\r"));
    until_equal(|| term.cursor_line(), prompt);
    assert_has(&world.settled("t"), json!({"state": "blocked"}));
    world.send(&["--all", "--force", "not the password"]).exits(1);

    term.types(&format!("{}\r", password()));
    term.shows("uid=0(root)");
    assert!(!term.screen().contains("Sorry"), "{}", term.screen());
}

#[test]
fn the_password_prompt_is_blocked_and_gets_no_forced_text() {
    with_each_sight(|world, term| {
        assert_password_is_guarded(world, term, "sudo id", PROMPT);
    });
}

/// In another language, the prompt's words do not give it away.
#[test]
fn the_password_prompt_is_noticed_anywhere_in_a_pipeline() {
    with_each_sight(|world, term| {
        for pipeline in
            ["sudo -p 'Kennwort ' id | cat", "true | sudo -p 'Kennwort ' id", "yes | sudo -p 'Kennwort ' id"]
        {
            assert_password_is_guarded(world, term, pipeline, "Kennwort ");
        }
    });
}

#[test]
fn a_root_shell_gets_no_text_that_was_meant_for_the_users() {
    with_each_sight(|world, term| {
        world.write("root-rc", "PS1='root# '\n");
        term.types("sudo bash --rcfile root-rc\r");
        until_equal(|| term.cursor_line(), PROMPT);
        world.send(&["--shells", "--queue", "id -un >> who"]);
        give_password(term);
        until_equal(|| term.cursor_line(), "root# ");
        world.settled("t");
        world.send(&["--all", "id -un >> who"]).exits(1);
        assert_eq!(world.read("who"), "");
    });
}

#[test]
fn a_command_runs_on_a_terminal_of_its_own() {
    let world = new_world();
    let term = world.open("t", "bash");
    term.types("sudo tty; echo fini''shed\r");
    give_password(&term);
    term.shows("finished");
    let (screen, own) = (term.screen(), world.state("t")["tty"].clone());
    assert!(screen.lines().any(|line| line.starts_with("/dev/pts/") && own != line), "{screen}");
}

#[test]
fn an_answer_reaches_the_command() {
    with_each_sight(|world, term| {
        world.write("f", "");
        term.types("sudo rm -i f\r");
        give_password(term);
        until_equal(|| world.state("t")["dialog"]["text"].as_str().is_some_and(|text| text.contains("remove")), true);
        world.nexus(&["answer", "t", "approve"]).exits(0);
        world.until("t", json!({"kind": "shell", "ready": true, "last_exit": 0}));
        assert!(!world.path("f").exists());
    });
}

/// Stands for `sleep`, and lasts for as long as the test wants.
const UNTIL_RELEASED: &str = "until [ -e released ]; do sleep 0.1; done";

#[test]
fn text_that_is_queued_during_a_command_goes_to_the_shell() {
    with_each_sight(|world, term| {
        term.types(&format!("sudo sh -c 'echo be\"\"gun; {UNTIL_RELEASED}'\r"));
        give_password(term);
        term.shows("begun");
        let report = world.send(&["--to", "t", "--queue", "--json", "id -un > who"]).exits(0).about("t");
        assert_has(&report, json!({"result": "queued"}));
        world.write("released", "");
        until_equal(|| world.read("who"), "tester\n");
    });
}

#[test]
fn a_wait_lasts_through_a_label_of_work() {
    with_each_sight(|world, term| {
        // The password comes from a file, since its prompt would rightly end the wait.
        world.write("askpass", &format!("#!/bin/sh\necho {}\n", password()));
        world.run("chmod", &["+x", "askpass"]).exits(0);
        let script = format!("printf \"Starting nginx: \"; {UNTIL_RELEASED}; echo ok");
        let command = format!("SUDO_ASKPASS=~/askpass sudo -A sh -c '{script}'");
        let waiting = world.command("nexus-send", &["--to", "t", "--wait", "--json", &command]).spawn().unwrap();
        until_equal(|| term.cursor_line(), "Starting nginx: ");
        assert_has(&world.settled("t"), json!({"state": "running"}));
        world.write("released", "");
        let report = Ran::wait_for(waiting).exits(0).about("t");
        assert_has(&report, json!({"outcome": "done", "output": "Starting nginx: ok"}));
    });
}
