//! `nexus spawn` with a count, a prompt or tmux.

use crate::support::*;
use serde_json::json;

const TRICKY: &str = "--help $(touch bad) 'a' \"b\" #{pane_id};";

fn world_with_agent() -> World {
    let world = World::new();
    world.write(".config/nexus/profiles/gizmo.toml", include_str!("../fake/profile.toml"));
    world
}

#[test]
fn a_count_names_them_and_a_taken_name_starts_none() {
    let world = World::new();
    let spawned = world.nexus(&["spawn", "--name", "w", "--count", "2", "--tag", "team", "--json"]).exits(0);
    assert_has(&spawned.about("w-2"), json!({"tags": ["team"], "windowless": true}));
    world.nexus(&["close", "w-1", "--force"]).exits(0);
    assert!(world.nexus(&["spawn", "--name", "w", "--count", "3"]).exits(1).err.contains("`w-2` already"));
    assert_eq!(world.states().len(), 1);
    for count in ["0", "201", "many"] {
        world.nexus(&["spawn", "--count", count]).exits(2);
    }
}

#[test]
fn each_gets_the_prompt_once_and_as_text() {
    let world = world_with_agent();
    let spawned = world.nexus(&["spawn", "--count", "2", "--wait", "--prompt", TRICKY, "fake", "agent"]).exits(0);
    assert_eq!(spawned.out, "fake-1\nfake-2\n");
    assert_eq!(world.prompts().iter().map(|prompt| prompt.trim_end()).collect::<Vec<_>>(), [TRICKY, TRICKY]);
    assert!(!world.path("bad").exists());
}

#[test]
fn a_prompt_file_is_read_as_people_save_it() {
    let world = world_with_agent();
    world.write("task.md", "\u{feff}first\r\nsecond\r\n");
    world.nexus(&["spawn", "--wait", "--prompt-file", "task.md", "fake", "agent"]).exits(0);
    assert_eq!(world.prompts(), ["first\nsecond"]);
    assert!(world.nexus(&["spawn", "--prompt-file", "absent.md", "fake", "agent"]).exits(1).err.contains("absent.md"));
    world.nexus(&["spawn", "--prompt-file", "/dev/zero", "fake", "agent"]).exits(2);
    world.nexus(&["spawn", "--prompt", "", "fake", "agent"]).exits(2);
    assert_eq!(world.states().len(), 1);
}

#[test]
fn a_prompt_waits_through_a_question_at_the_start() {
    let world = world_with_agent();
    let wrapper = "read -p 'Trust this folder? [y/N] ' answer; echo $answer > answer; exec fake agent";
    let spawned = world.nexus(&["spawn", "--name", "w", "--prompt", "hello", "bash", "-c", wrapper]).exits(0);
    assert!(spawned.err.contains("w: holds the prompt"), "{spawned:?}");
    world.until("w", json!({"state": "blocked", "queued": 1}));
    world.nexus(&["answer", "w", "approve"]).exits(0);
    until_equal(|| world.prompts(), ["hello"]);
    assert_eq!(world.read("answer"), "y\n");
}

#[test]
fn in_tmux_a_program_gets_its_words_as_they_are() {
    let world = world_with_agent();
    let tmux = Tmux::start(&world, &["-s", "other", "sleep 600"]);
    world.write("#{host} x;/none", "");
    let script = "printf '%s\\n' \"$@\" > words; exec fake agent";
    let words = [TRICKY, ";", "kill-server", "a\\;", ""];
    let options = ["spawn", "--tmux", "--name", "w", "--cwd", "#{host} x;", "--wait", "--prompt", "hello"];
    let spawned = world.nexus(&[&options[..], &["--", "sh", "-c", script, "sh"], &words].concat()).exits(0);
    assert!(spawned.err.contains("tmux attach -t nexus"), "{spawned:?}");
    assert_eq!(world.read("#{host} x;/words"), words.join("\n") + "\n");
    assert_eq!(world.read("#{host} x;/prompts"), "\"hello\"\n");
    let state = world.until("w", json!({"windowless": false, "kind": "agent", "ready": true}));

    // There is no shell to continue it.
    let pane = state["tmux_pane"].as_str().unwrap();
    tmux.run(&["send-keys", "-t", pane, "C-z"]);
    world.send(&["--to", "w", "--queue", "--wait", "again"]).exits(0);
    world.nexus(&["close", "w"]).exits(0);
    until_equal(|| tmux.run(&["list-sessions", "-F", "#{session_name}"]), "other");

    let failed = world.nexus(&["spawn", "--tmux", "--prompt", "x", "sh", "-c", "echo no such model; exit 2"]).exits(1);
    assert!(failed.err.ends_with("with status 2:\n  no such model\n"), "{failed:?}");
}

#[test]
fn with_no_tmux_nothing_is_made() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    let mut command = world.command(env!("CARGO_BIN_EXE_nexus"), &["spawn", "--tmux", "--worktree", "--cwd", "api"]);
    assert!(Ran::wait_for(command.env("PATH", "/nowhere").spawn().unwrap()).exits(1).err.contains("cannot run tmux"));
    repo.assert_has_no_worktree();
}

#[test]
fn attach_shows_it_at_once() {
    let world = world_with_agent();
    assert!(world.nexus(&["spawn", "--attach"]).exits(1).err.contains("nothing was started"));
    let term = Term::spawn(world.command("nexus", &["spawn", "--attach", "--prompt", "hello", "fake", "agent"]));
    term.shows("reply of 5 bytes");
    term.types("typed\r");
    until_equal(|| world.prompts(), ["hello", "typed"]);
}
