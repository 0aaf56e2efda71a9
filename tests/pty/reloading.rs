//! Changes to the config and the profiles, in terminals that are open.

use crate::support::*;
use serde_json::json;
use std::{fs, os::unix::fs::symlink};

const CONFIG: &str = ".config/nexus/config.toml";
const PROFILE: &str = ".config/nexus/profiles/gizmo.toml";
const KNOWS_PROMPT: &str = "[detect]\ncli_prompts = ['^go on ~ $']\n";

/// A program that waits at a prompt which only [`KNOWS_PROMPT`] makes ready.
fn at_unknown_prompt(world: &World) -> Term {
    world.write("tool.py", "while True:\n    print('got', input('go on ~ '))\n");
    let term = world.running("t", "python3 tool.py", json!({"kind": "program"}));
    term.shows("go on ~");
    assert_has(&world.explain("t"), json!({"ready": false}));
    term
}

/// Only the published state is looked at, so nothing but the change itself tells the proxy.
#[track_caller]
fn becomes(world: &World, ready: bool) {
    world.until("t", json!({"ready": ready}));
}

fn problems(world: &World) -> String {
    world.explain("t")["problems"].to_string()
}

#[test]
fn the_state_follows_a_file_that_is_made_replaced_edited_and_removed() {
    let world = World::new();
    fs::remove_dir_all(world.path(".config")).unwrap();
    let _term = at_unknown_prompt(&world);
    world.write(CONFIG, KNOWS_PROMPT);
    becomes(&world, true);
    world.write("new", "");
    fs::rename(world.path("new"), world.path(CONFIG)).unwrap();
    becomes(&world, false);
    world.write(CONFIG, KNOWS_PROMPT);
    becomes(&world, true);
    fs::remove_dir_all(world.path(".config/nexus")).unwrap();
    becomes(&world, false);
}

#[test]
fn the_state_follows_the_target_of_a_link_and_the_link_itself() {
    let world = World::new();
    world.write("dotfiles/nexus.toml", "");
    fs::create_dir(world.path(".config/nexus")).unwrap();
    symlink("../../dotfiles/nexus.toml", world.path(CONFIG)).unwrap();
    let _term = at_unknown_prompt(&world);
    world.write("dotfiles/nexus.toml", KNOWS_PROMPT);
    becomes(&world, true);
    world.write("other/nexus.toml", "");
    world.run("ln", &["-sf", "../../other/nexus.toml", CONFIG]).exits(0);
    becomes(&world, false);
}

#[test]
fn a_change_is_in_force_for_the_very_next_request() {
    let world = World::new();
    let _term = world.open("t", "bash");
    for (round, allowed) in [false, true, false, true].into_iter().enumerate() {
        world.write(CONFIG, &format!("send.plain_lines = {allowed}"));
        fs::write(world.fifo("t"), format!("echo {round} >> ran\n")).unwrap();
        world.send(&["--to", "t", "--queue", "--wait", "true"]).exits(0);
    }
    assert_eq!(world.read("ran"), "1\n3\n");
}

#[test]
fn a_broken_config_leaves_the_last_good_one_in_force() {
    let world = World::new();
    world.write(CONFIG, KNOWS_PROMPT);
    world.write("tool.py", "input('go on ~ ')");
    let _term = world.running("t", "python3 tool.py", json!({"program": "tool.py", "ready": true}));
    world.append(CONFIG, "[title\n");
    assert!(problems(&world).contains("config.toml, line 3") && problems(&world).contains("keeps the version"));
    assert_has(&world.explain("t"), json!({"ready": true}));
    assert!(world.nexus(&["doctor"]).exits(1).out.contains("keep their last good settings"));
    world.write(CONFIG, "");
    assert_has(&world.explain("t"), json!({"ready": false, "problems": []}));
}

#[test]
fn a_profile_reaches_a_running_program_and_outlasts_a_typo() {
    let world = World::new();
    let _term = world.running("t", "fake agent", json!({"kind": "program", "program": "fake"}));
    world.write(PROFILE, include_str!("../fake/profile.toml"));
    world.until("t", json!({"kind": "agent", "ready": true}));
    for typo in ["[[[", "\n]"] {
        world.append(PROFILE, typo);
        assert!(problems(&world).contains("gizmo.toml, line"));
    }
    world.send(&["--to", "t", "hello"]).exits(0);
    until_equal(|| world.prompts(), ["hello"]);
    world.remove(PROFILE);
    world.until("t", json!({"kind": "program", "ready": false}));
}

#[test]
fn alerts_and_the_assistant_can_be_turned_on_and_off() {
    let world = World::new();
    let term = world.open("t", "bash");
    let _model = Model::start(&world, "openai", "intercept_gap_ms = 0");
    world.ready_now("t");
    term.types(":");
    until_equal(|| term.cursor_line(), "❯ ");

    world.write(CONFIG, "[alerts]\ncommand = 'touch ~/called'\nblocked_after = '0s'\n");
    assert_has(&world.explain("t"), json!({"ready": false}));
    term.types("hi\r");
    term.shows("You said «hi»");
    until_equal(|| term.cursor_line(), "❯ ");
    term.types("\x1b");
    world.ready("t");
    world.ready_now("t");
    term.types(":");
    until_equal(|| term.cursor_line(), "bash$ :");
    term.types("; read -s x\r");
    until_equal(|| world.path("called").exists(), true);
}

#[test]
fn a_disk_that_hangs_holds_up_neither_keys_nor_sends() {
    let mut world = World::new();
    world.write(CONFIG, "");
    let term = at_unknown_prompt(&world);
    // While a lease is held, opening the file hangs.
    let hold = "import fcntl, signal, sys, time\n\
        signal.signal(signal.SIGIO, lambda *_: print('awaited', flush=True))\n\
        file = open(sys.argv[1], 'w')\n\
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)\n\
        file.write(sys.argv[2]); file.flush()\n\
        input()";
    let holder = until("the lease is held and awaited", || {
        let mut holder = Term::spawn(world.command("python3", &["-c", hold, CONFIG, KNOWS_PROMPT]));
        // A lease is refused while the proxy has the file open.
        until("the holder speaks", || Some(holder.screen()).filter(|text| !text.is_empty()).ok_or(String::new()));
        if holder.screen().contains("awaited") { Ok(holder) } else { Err(holder.exit_status().to_string()) }
    });
    world.env.push(("NEXUS_CONFIG".into(), "/dev/null".into()));

    term.types("typed\r");
    term.shows("got typed");
    world.send(&["--to", "t", "--keys", "'sent' enter"]).exits(0);
    term.shows("got sent");
    assert_has(&world.explain("t"), json!({"ready": false}));
    assert!(world.nexus(&["doctor"]).exits(1).out.contains("t: the disk with its config does not answer"));
    drop(holder);
    becomes(&world, true);
}

#[test]
fn doctor_names_a_state_folder_of_another_user() {
    let mut world = World::new();
    let mut folder = "/usr".into();
    if nix::unistd::geteuid().is_root() {
        folder = world.path("state");
        fs::create_dir(&folder).unwrap();
        std::os::unix::fs::chown(&folder, Some(4321), None).unwrap();
    }
    world.env.push(("NEXUS_STATE_DIR".into(), folder.display().to_string()));
    let said = world.nexus(&["doctor"]).exits(1).out;
    assert!(said.contains(&format!("{} belongs to another user", folder.display())), "{said}");
    assert!(said.contains("sudo chown -R"), "{said}");
}
