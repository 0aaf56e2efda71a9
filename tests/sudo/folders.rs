//! Whose folders nexus makes and reads when there are two users.

use crate::{account::*, support::*};

#[test]
fn a_root_shell_with_the_users_environment_makes_nothing_in_the_users_home() {
    let world = checked(World::with_default_runtime_folder());
    world.append(".bashrc", "unset HISTFILE; PS1='\\u> '\n");
    world.add_init_line("bash");
    let term = Term::spawn(world.command("bash", &[]));
    until_equal(|| term.cursor_line(), "tester> ");
    term.types("sudo -E -s\r");
    give_password(&term);
    until_equal(|| term.cursor_line(), "root> ");

    term.types("nexus output $(nexus run -- echo task) && nexus ls\r");
    term.shows("this terminal");
    term.types("exit\r");
    until_equal(|| term.cursor_line(), "tester> ");
    assert_eq!(world.run("find", &[".", "!", "-user", "tester"]).exits(0).out, "");
}

#[test]
fn a_runtime_folder_that_cannot_be_read_hides_no_other() {
    let world = checked(World::with_default_runtime_folder());
    // This is what `sudo -E -s` left behind with an older nexus.
    as_root(&world, "mkdir -p .local/state; mkdir -m 700 .local/state/nexus").exits(0);
    let term = world.start("readable", "bash");
    until_equal(|| term.cursor_line(), "bash$ ");
    until_equal(|| world.nexus(&["ls"]).exits(0).out.contains("readable"), true);
    assert_eq!(world.send(&["--to", "readable", "--queue", "--wait", "echo here"]).exits(0).out, "here\n");
    let report = world.nexus(&["doctor"]).exits(1).out;
    assert!(report.lines().any(|line| line.starts_with('✗') && line.contains(".local/state/nexus")), "{report}");
}

#[test]
fn another_user_can_neither_read_nor_send() {
    let world = new_world();
    world.run("chmod", &["755", "."]).exits(0);
    let _term = Term::spawn(world.command("sh", &["-c", "umask 0; exec nexus-shell --name t"]));
    world.ready("t");
    let attempts =
        format!("cat {0}/state.json || echo touch x > {0}/input", world.fifo("t").parent().unwrap().display());
    let ran = as_root(&world, &format!("setpriv --reuid 65534 --regid 65534 --clear-groups sh -c '{attempts}'"));
    assert_eq!(ran.err.matches("Permission denied").count(), 2, "{ran:?}");
}
