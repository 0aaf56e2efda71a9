//! What this version has added, used on terminals and files of the last release.

use crate::{
    installation::{Installation, Version},
    support::*,
};
use serde_json::json;

#[test]
fn what_an_older_proxy_cannot_do_is_refused_with_that_cause() {
    let machine = Installation::of(Version::Released);
    let term = machine.open("t", "bash");
    term.types("cat > typed\r");
    machine.until("t", json!({"program": "cat"}));
    machine.replace_with(Version::Current);

    machine.send(&["--to", "t", "--queue", "echo held"]).exits(0);
    let commands: [&[&str]; 3] =
        [&["keep", "t"], &["queue", "--to", "t", "--pause"], &["send", "--to", "t", "--after-success", "touch ran"]];
    for command in commands {
        let ran = machine.nexus(command).exits(1);
        assert!(ran.out.contains("older nexus") || ran.err.contains("older nexus"), "{command:?}: {ran:?}");
    }
    machine.attach(&["t"]).shows("older nexus");
    assert!(machine.nexus(&["doctor"]).exits(0).out.contains("t runs an older nexus"));

    term.types("\x04");
    term.shows("\nheld");
    assert_eq!(machine.reply("t", "expr 6 + 36"), "42\n");
    assert!(machine.read("typed").is_empty() && !machine.path("ran").exists());
}

#[test]
fn an_older_terminal_is_closed_only_at_rest() {
    let machine = Installation::of(Version::Released);
    let (mut idle, busy) = (machine.open("idle", "bash"), machine.open("busy", "bash"));
    busy.types("sleep 600\r");
    machine.until("busy", json!({"program": "sleep"}));
    machine.replace_with(Version::Current);

    let closed = machine.nexus(&["close", "--all", "--json"]).exits(3);
    assert_has(&closed.about("busy"), json!({"result": "skipped"}));
    idle.exit_status();
    assert_eq!(machine.states().len(), 1);
}

#[test]
fn setup_beside_an_older_rc_line_wraps_a_terminal_once() {
    for_each_shell(|shell| {
        let (machine, rc) = (Installation::of(Version::Released), World::rc_file(shell));
        let before = machine.nexus(&["init", shell]).exits(0).out + &machine.read(&rc);
        machine.write(&rc, &before);
        machine.replace_with(Version::Current);

        assert!(machine.nexus(&["setup", shell, "--yes"]).exits(0).out.contains("an older line"));
        let _term = Term::spawn(machine.command(shell, &[]));
        machine.until("1", json!({"ready": true, "hooked": true}));
        assert_eq!(machine.reply("1", "expr 6 + 36"), "42\n");
        assert_eq!(machine.states().len(), 1);
        machine.nexus(&["setup", "--undo"]).exits(0);
        assert_eq!(machine.read(&rc), before);
    });
}
