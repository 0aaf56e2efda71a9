//! The programs are replaced under running terminals, so one version's clients meet the other's proxies.

use crate::{
    installation::{Installation, Version, in_both_directions},
    support::*,
};
use serde_json::json;

#[test]
fn the_rc_line_and_its_open_terminals_work_on() {
    in_both_directions(|machine, next| {
        let mut terms = Vec::new();
        let mut open = |shell: &str| {
            let term = Term::spawn(machine.command(shell, &[]));
            let name = (terms.len() + 1).to_string();
            machine.until(&name, json!({"pid": term.pid(), "ready": true, "hooked": true}));
            terms.push(term);
        };
        for shell in SHELLS {
            let rc = World::rc_file(shell);
            machine.write(&rc, &(machine.nexus(&["init", shell]).exits(0).out + &machine.read(&rc)));
            open(shell);
        }
        machine.replace_with(next);
        for shell in SHELLS {
            open(shell);
        }

        let sent = machine.send(&["--all", "--wait", "--json", "sh -c 'echo once; exit 7'"]).exits(5);
        for name in ["1", "2", "3", "4", "5", "6"] {
            assert_has(&sent.about(name), json!({"result": "submitted", "output": "once", "exit_code": 7}));
        }
        // A shell that starts only now, in a terminal from before, is not wrapped again and gets its hooks.
        machine.reply("1", "exec zsh");
        machine.until("1", json!({"program": "zsh", "hooked": true, "ready": true}));
        assert_eq!(machine.nexus(&["ls", "--json"]).exits(0).json().as_array().unwrap().len(), 6);
        assert!(machine.reply("2", "nexus ls").contains("this terminal"));
    });
}

#[test]
fn a_busy_terminal_gets_no_byte_and_keeps_its_held_text() {
    in_both_directions(|machine, next| {
        let term = machine.open("t", "bash");
        term.types("cat > typed\r");
        machine.until("t", json!({"program": "cat"}));
        let hold = |text| {
            let sent = machine.send(&["--to", "t", "--queue", "--json", text]).exits(0).about("t");
            sent["send_id"].as_str().unwrap().to_string()
        };
        let (first, unwanted) = (hold("echo first | tee -a ran"), hold("echo unwanted >> ran"));
        machine.replace_with(next);

        assert_has(&machine.send(&["--all", "--json", "no"]).exits(1).about("t"), json!({"result": "skipped"}));
        assert!(machine.nexus(&["queue"]).exits(0).out.contains("echo first"));
        machine.nexus(&["queue", "--cancel", &unwanted]).exits(0);
        let second = hold("echo second >> ran");
        machine.send(&["--to", "t", "--keys", "ctrl+d"]).exits(0);
        machine.nexus(&["output", &second, "--timeout", "80s"]).exits(0);
        assert_eq!(machine.nexus(&["output", &first]).exits(0).out, "first\n");
        assert_eq!([machine.read("ran"), machine.read("typed")], ["first\nsecond\n", ""]);
    });
}

#[test]
fn a_terminal_is_read_labelled_and_waited_for() {
    in_both_directions(|machine, next| {
        let _term = machine.open("t", "bash");
        machine.reply("t", "expr 6 + 36");
        machine.replace_with(next);

        assert_eq!(machine.nexus(&["read", "t", "--last"]).exits(0).out, "42\n");
        machine.nexus(&["wait", "t", "--match", "42", "--timeout", "80s"]).exits(0);
        assert_has(&machine.nexus(&["explain", "t", "--json"]).exits(0).json(), json!({"state": "idle"}));
        assert!(machine.nexus(&["history", "--json"]).exits(0).out.contains("expr 6 + 36"));
        assert!(machine.nexus(&["status"]).exits(0).out.contains('1'));
        machine.nexus(&["tag", "work", "--to", "t"]).exits(0);
        machine.nexus(&["name", "api", "--to", "@work"]).exits(0);
        machine.nexus(&["mute", "--to", "api"]).exits(0);
        machine.until("api", json!({"tags": ["work"], "muted": true}));
    });
}

#[test]
fn an_agents_dialog_gets_no_text_and_is_answered() {
    in_both_directions(|machine, next| {
        let _term = machine.agent("t");
        machine.send(&["--agents", "--wait", "use a tool"]).exits(5);
        machine.replace_with(next);

        let forced = machine.send(&["--agents", "--force", "--json", "y"]).exits(1);
        assert_has(&forced.about("t"), json!({"result": "skipped", "state": "blocked"}));
        let dialog = machine.nexus(&["ls", "--json"]).about("t")["dialog"].clone();
        machine.nexus(&["answer", "t", "approve", "--expect", "another"]).exits(1);
        assert_eq!(machine.read("ran"), "");
        machine.nexus(&["answer", "t", "approve", "--expect", dialog["id"].as_str().unwrap()]).exits(0);
        machine.reply("t", "go on");
        assert_eq!(machine.read("ran"), ".");
        assert_eq!(machine.prompts(), ["use a tool", "go on"]);
    });
}

#[test]
fn tasks_and_windowless_terminals_go_on() {
    in_both_directions(|machine, next| {
        let run = |options: &[&str], script| {
            machine.nexus(&[&["run"], options, &["--", "sh", "-c", script]].concat()).exits(0).out.trim().to_string()
        };
        let running = run(&[], "until test -e go; do sleep 0.05; done; echo running");
        let pending = run(&["--after", &running], "echo pending");
        let doomed = run(&[], "sleep 600");
        machine.nexus(&["spawn", "--name", "w", "--wait"]).exits(0);
        machine.replace_with(next);

        let later = run(&["--after", &pending], "echo later");
        machine.write("go", "");
        for (id, output) in [(running, "running\n"), (pending, "pending\n"), (later, "later\n")] {
            assert_eq!(machine.nexus(&["output", &id, "--timeout", "80s"]).exits(0).out, output);
        }
        machine.nexus(&["kill", &doomed]).exits(0);
        machine.until_task(&doomed, "cancelled");

        let mut viewer = machine.attach(&["w"]);
        viewer.shows("bash$");
        viewer.has_working_shell();
        machine.nexus(&["kill", "w"]).exits(0);
        viewer.exit_status();
    });
}

#[test]
fn the_chat_opens_with_the_other_versions_program() {
    in_both_directions(|machine, next| {
        let _model = Model::start(machine, "openai", "intercept_gap_ms = 0");
        let term = machine.open("t", "bash");
        machine.replace_with(next);

        machine.ready_now("t");
        term.types(":");
        until_equal(|| term.cursor_line(), "❯ ");
        term.types("why\r");
        term.shows("You said «why»");
        until_equal(|| term.cursor_line(), "❯ ");
        term.types("\x1b");
        assert_eq!(machine.reply("t", "expr 6 + 36"), "42\n");
    });
}

#[test]
fn a_host_has_the_other_version() {
    in_both_directions(|far, next| {
        let (sshd, here) = (Sshd::start(far, "/bin/bash"), Installation::of(next));
        let _term = far.open("api", "bash");
        here.write("ssh_config", &format!("Host box\n{}", sshd.settings));
        let nexus = far.path("bin/nexus").display().to_string();
        let remote = format!("[remote]\nssh = ['ssh', '-F', 'ssh_config']\nnexus = '{nexus}'\ntimeout = '80s'\n");
        here.write(".config/nexus/config.toml", &remote);

        let listed = here.nexus(&["ls", "--host", "box", "--json"]).exits(0);
        assert_has(&listed.about("api"), json!({"host": "box", "ready": true}));
        assert_eq!(here.send(&["--host", "box", "--all", "--wait", "expr 6 + 36"]).exits(0).out, "42\n");
    });
}

/// Only from this version: the last release's panel cannot find its program after that.
#[test]
fn a_panel_that_is_open_still_attaches() {
    let machine = Installation::of(Version::Current);
    machine.nexus(&["spawn", "--name", "worker", "--wait"]).exits(0);
    let panel = Term::spawn(machine.command("nexus", &["top"]));
    panel.shows("worker");
    machine.replace_with(Version::Current);

    panel.types("\r");
    until_equal(|| panel.cursor_line(), "bash$ ");
    panel.has_working_shell();
}
