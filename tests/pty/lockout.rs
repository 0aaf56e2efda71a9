//! Whatever is wrong, the user gets a working shell and at most one line about it.

use crate::support::*;
use serde_json::json;

#[track_caller]
fn check(world: &World, script: &str, warning: &str) -> Term {
    let term = Term::spawn_with(world.command("sh", &["-c", script]), 400, 30, "");
    term.shows(warning);
    term.has_working_shell();
    assert_eq!(
        term.screen().lines().filter(|line| line.contains("nexus: ")).count(),
        usize::from(!warning.is_empty()),
        "{}",
        term.screen()
    );
    term
}

#[test]
fn a_broken_config_and_profiles() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "[shell]\ncommand = 5\n");
    world.write(".config/nexus/profiles/bad.toml", "[[[");
    let _term = check(&world, "exec nexus-shell", "config.toml, line 2");
    world.ready("1");
}

#[test]
fn a_runtime_folder_that_cannot_be_used_or_no_pty() {
    for (setup, warning) in [
        ("export NEXUS_RUNTIME_DIR=/proc/nexus", "/proc/nexus"),
        ("mkdir -m 777 run", "open to other users"),
        ("mkdir -m 700 real; ln -s real run", "symbolic link"),
        // To the proxy these two are a full disk and a system with no free PTY.
        ("ulimit -f 0", "File too large"),
        ("ulimit -Sn 4", "cannot open a PTY"),
    ] {
        for rc_line in ["init", "exec nexus-shell\n"] {
            let world = World::new();
            if rc_line == "init" {
                world.add_init_line("bash")
            } else {
                world.write(".bashrc", rc_line)
            }
            check(&world, &format!("{setup}; exec nexus-shell"), warning);
        }
    }
}

#[test]
fn a_missing_shell_and_a_shell_that_is_nexus() {
    let world = World::new();
    check(&world, "exec nexus-shell --shell /no/such", "cannot run the shell /no/such");
    world.write("bad", "#!/no/interpreter\n");
    check(&world, "chmod +x bad; exec nexus-shell --shell ./bad", "cannot start");
    let term = check(&world, &format!("ln -s {NEXUS_SHELL} alias; SHELL=$PWD/alias exec nexus-shell"), "");
    term.types("basename $SHELL | tr a-z A-Z\r");
    term.shows("SH\n");
}

#[test]
fn an_unguarded_exec_in_an_rc_file() {
    for shell in ["bash", "zsh", "fish", "dash"] {
        let world = World::new();
        world.append(&World::rc_file(shell), "exec nexus-shell\n");
        let _term = check(&world, &format!("ENV=~/.dashrc SHELL=/usr/bin/{shell} exec {shell}"), "nexus init");
        world.ready("1");
        assert_eq!(world.states().len(), 1);
    }
}

#[test]
fn a_panic_leaves_a_relay_that_is_never_ready() {
    let mut world = World::new();
    world.env.push(("NEXUS_PANIC_ON".into(), "boom".into()));
    let mut term = world.open("t", "bash");
    term.types("echo bo''om\r");
    world.until("t", json!({"state": "running", "kind": "program"}));
    term.has_working_shell();
    assert!(world.send(&["--to", "t", "--force", "touch x"]).exits(1).out.contains("only relays"));
    term.types("exit 3\r");
    assert_eq!((term.exit_status().code(), term.flags()), (Some(3), term.first_flags.clone()));
    assert!(!String::from_utf8_lossy(&term.bytes()).contains("nexus") && world.states().is_empty());
}
