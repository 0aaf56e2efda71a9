//! What the shells' hooks report, and what is known without them.

use crate::support::*;
use serde_json::json;

#[test]
fn each_command_its_folder_and_its_status_are_known() {
    for shell in SHELLS {
        let world = World::new();
        let folder = world.path("a;b%41\x07\x1b]\nc");
        std::fs::create_dir(&folder).unwrap();
        let term = world.open("t", shell);
        let first = "cd ~/a*c; echo 'é;%41'; sh -c 'exit 7'";
        term.types(&format!("{first}\r"));
        world.until(
            "t",
            json!({"command": first, "last_exit": 7, "cwd": folder, "ready": true, "hooked": true, "shell": shell}),
        );
        term.types("true\r");
        world.until("t", json!({"command": "true", "last_exit": 0, "ready": true}));
        term.types("\x1b[A\x1b[A\r");
        world.until("t", json!({"command": first, "last_exit": 7, "ready": true}));
        // fish has no key that quotes a control character.
        if shell != "fish" {
            term.types("echo '\x16\x07\x16\x1b' >/dev/null\r");
            world.until("t", json!({"command": "echo '\x07\x1b' >/dev/null", "ready": true}));
            term.types("echo 'one\r");
            world.until("t", json!({"reason": format!("{shell}: at a continuation prompt")}));
            term.types("two'\r");
            world.until("t", json!({"command": "echo 'one\ntwo'", "ready": true}));
        }
        assert!(!String::from_utf8_lossy(&term.bytes()).contains("nexus="), "a private mark reached the terminal");
    }
}

#[test]
fn a_command_with_a_leading_space_is_not_published() {
    for shell in SHELLS {
        let world = World::new();
        let term = world.open("t", shell);
        term.types("true\r");
        world.until("t", json!({"command": "true", "ready": true}));
        term.types(" sh -c 'read line; exit 7' hunter2\r");
        world.until("t", json!({"kind": "program", "command": null}));
        let while_running = world.nexus(&["ls", "--json"]).out;
        term.types("\r");
        world.until("t", json!({"last_exit": 7, "ready": true, "command": null}));
        let afterwards = world.nexus(&["ls", "--json"]).out + &world.nexus(&["history", "--json"]).exits(0).out;
        assert!(!while_running.contains("hunter2") && !afterwards.contains("hunter2"), "{while_running}{afterwards}");
    }
}

#[test]
fn a_shell_that_is_still_starting_is_not_idle() {
    for shell in SHELLS {
        let world = World::new();
        world.run("mkfifo", &["gate"]).exits(0);
        world.append(&World::rc_file(shell), "printf 'looks like a prompt$ '\ncat gate\n");
        let term = world.start("t", shell);
        term.shows("prompt$ ");
        world.until("t", json!({"state": "running"}));
        world.send(&["--to", "t", "touch x"]).exits(1);
        world.write("gate", "\n");
        world.ready("t");
    }
}

#[test]
fn marks_in_a_file_are_not_a_prompt() {
    let world = World::new();
    world.write("marks", "\x1b]133;D;0\x07\x1b]133;A\x07bash$ \x1b]133;B\x07");
    let term = world.running("t", "cat marks -", json!({"program": "cat"}));
    term.receives(world.read("marks").as_bytes());
    let sent = world.send(&["--to", "t", "--json", "touch x"]).exits(1);
    assert_ne!(sent.about("t")["state"], "idle");
}

#[test]
fn the_hooks_live_beside_the_users_own() {
    // The first three do to the shell what starship, bash-preexec and powerlevel10k's instant prompt do.
    let setups = [
        ("bash", "theme() { echo $? >> seen; PS1='new$ '; PS0=; }; PROMPT_COMMAND=theme"),
        (
            "bash",
            "__bp_interactive_mode() { :; }; note() { echo $? >> seen; }; PROMPT_COMMAND=(note __bp_interactive_mode)",
        ),
        (
            "zsh",
            "exec 7>&1 >early; print -n 'instant> ' >&7; done_() { echo $? >> seen; exec >&7 }; precmd_functions+=(done_)",
        ),
        ("bash", "set -u -o vi; shopt -u promptvars; export PROMPT_COMMAND='echo $? >> seen;'"),
        (
            "zsh",
            "setopt nounset ksh_arrays; precmd() { echo $? >> seen }; zle-line-init() { return 1 }; zle -N zle-line-init",
        ),
        (
            "fish",
            "function note --on-event fish_prompt; echo $status >> seen; end; function fish_right_prompt; date; end",
        ),
    ];
    for (shell, setup) in setups {
        let world = World::new();
        world.append(&World::rc_file(shell), &format!("{setup}\n"));
        let _term = world.open("t", shell);
        let sent = world.send(&["--to", "t", "--wait", "--json", "sh -c 'echo out; exit 3'"]).exits(5);
        assert_has(&sent.about("t"), json!({"output": "out", "exit_code": 3}));
        assert_has(&world.state("t"), json!({"hooked": true, "command": "sh -c 'echo out; exit 3'"}));
        assert_eq!([world.read("seen"), world.read("early")], ["0\n3\n", ""], "{setup}");
    }
}

#[test]
fn a_shell_without_hooks_is_idle_only_at_its_own_prompt() {
    let world = World::new();
    let term = world.open("t", "dash");
    assert_has(&world.state("t"), json!({"state": "idle", "kind": "shell", "hooked": false}));
    assert_eq!(world.send(&["--to", "t", "--wait", "echo one; echo two"]).exits(0).out, "one\ntwo\n");
    for (keys, state) in [
        ("printf 'name> '; read x\r", json!({"state": "blocked"})),
        ("echo 'open\r", json!({"draft": true, "state": "idle"})),
    ] {
        term.types(keys);
        term.shows(keys.trim());
        world.until("t", state);
        world.send(&["--to", "t", "touch x"]).exits(1);
        term.types("\x03");
        world.ready("t");
    }
}

#[test]
fn lost_hooks_show_and_the_shell_stays_usable() {
    let losses = [
        ("bash", "exec bash"),
        ("bash", "zsh"),
        ("zsh", "exec zsh"),
        ("bash", "unset PROMPT_COMMAND"),
        ("bash", "unset PROMPT_COMMAND; PS1='bash$ '"),
        ("zsh", "precmd_functions=()"),
    ];
    for (shell, loss) in losses {
        let world = World::new();
        let term = world.open("t", shell);
        term.types(&format!("{loss}\r"));
        world.until("t", json!({"hooked": false, "state": "idle", "ready": true}));
        assert_eq!(world.send(&["--to", "t", "--wait", "echo still here"]).exits(0).out, "still here\n", "{loss}");
    }
}

#[test]
fn the_init_line_wraps_once_and_gives_later_shells_their_hooks() {
    let world = World::new();
    SHELLS.iter().for_each(|shell| world.add_init_line(shell));
    for (number, shell) in SHELLS.iter().enumerate() {
        let (name, term) = ((number + 1).to_string(), Term::spawn(world.command(shell, &[])));
        world.until(&name, json!({"shell": shell, "hooked": true, "ready": true, "pid": term.pid()}));
        for (status, next) in ["exec zsh", "exec bash", "fish", "bash"].iter().enumerate() {
            world.send(&["--to", &name, "--wait", next]).exits(0);
            let sent = world.send(&["--to", &name, "--wait", "--json", &format!("sh -c 'exit {status}'")]);
            assert_has(&sent.about(&name), json!({"exit_code": status}));
            assert_has(&world.state(&name), json!({"hooked": true, "program": next.trim_start_matches("exec ")}));
        }
        assert_eq!(world.nexus(&["ls", "--json"]).json().as_array().unwrap().len(), 1);
    }
}

#[test]
fn the_init_line_leaves_commands_alone_and_outlives_nexus() {
    for shell in SHELLS {
        let (world, rc) = (World::new(), World::rc_file(shell));
        world.add_init_line(shell);
        Term::spawn(world.command(shell, &["-i", "-c", "echo \"ran-$NEXUS_ID-\""])).shows("ran--");
        world.write(&rc, &world.read(&rc).replace(NEXUS_SHELL, "/gone/nexus-shell"));
        let term = Term::spawn(world.command(shell, &[]));
        term.has_working_shell();
        assert!(!term.screen().contains("nexus") && world.states().is_empty(), "{}", term.screen());
    }
}
