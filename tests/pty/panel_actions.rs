//! What the panel does to terminals.

use crate::support::*;
use serde_json::json;
use std::{fs, os::unix::fs::PermissionsExt, path::Path};

const CLEAR_FIELD: &str = "\x15";

fn panel(world: &World) -> Term {
    Term::spawn_with(world.command("nexus", &["top"]), 100, 30, "")
}

#[track_caller]
fn has_line(panel: &Term, words: &[&str]) {
    until(&format!("a line has {words:?}"), || {
        let screen = panel.screen();
        screen.lines().any(|line| words.iter().all(|word| line.contains(word))).then_some(()).ok_or(screen)
    });
}

/// Presses a key of the question before a close until it is taken, which it is not at once.
#[track_caller]
fn confirm(panel: &Term, key: &str) {
    until("the question is answered", || {
        let screen = panel.screen();
        if !screen.contains("╭ Close ") {
            return Ok(());
        }
        panel.types(key);
        Err(screen)
    });
}

#[test]
fn worktrees_are_started_compared_and_closed() {
    let world = World::new();
    Repo::new(&world, "my repo");
    let panel = panel(&world);
    panel.shows("No other terminal is open");
    panel.types("obash\tfix\t2\t~/my repo\t \t\t\ttest $(git branch --show-current) = fix-2 || seq 60 > a.txt\r");
    has_line(&panel, &["fix-1", "+60 -2"]);
    world.until("fix-2", json!({"ready": true, "last_exit": 0}));
    let folders = ["fix-1", "fix-2"].map(|name| world.ready(name)["cwd"].as_str().unwrap().to_string());

    panel.types("/fix-1\r\x1b[Hd");
    has_line(&panel, &["Diff of fix-1", "1 file +60 -2"]);
    panel.shows("-two");
    panel.types("G");
    panel.shows("\n+60");
    panel.types(&format!("q/{CLEAR_FIELD}\rd\t"));
    panel.shows("Diff of fix-2");
    panel.shows("Nothing differs");

    panel.types("qax");
    panel.shows("Close 2 terminals?");
    confirm(&panel, "w");
    has_line(&panel, &["fix-1 closed: kept"]);
    has_line(&panel, &["fix-2 closed: removed its worktree"]);
    assert_eq!(folders.map(|folder| Path::new(&folder).exists()), [true, false]);
    panel.types("q");
    until_equal(|| panel.modes().ends_with("false false") && panel.screen().contains("fix-1 closed: kept"), true);
}

#[test]
fn a_failed_start_keeps_its_form_and_the_next_opens_in_tmux() {
    let world = World::new();
    let tmux = Tmux::start(&world, &["-x", "80", "-y", "24", "nexus top"]);
    let shows = |text| until_equal(|| tmux.run(&["capture-pane", "-p", "-t", "%0"]).contains(text), true);
    let keys = |keys: &[&str]| drop(tmux.run(&[&["send-keys", "-t", "%0"], keys].concat()));
    shows("No other terminal is open");
    keys(&["o", "no-such-program", "Tab", "near", "BTab", "BTab", "BTab", "Space", "Enter"]);
    shows("Not started: there is no program `no-such-program`");
    keys(&["o", "C-u", "sh -c 'echo \"$0\" > word; exec bash' '$HOME; x'", "Enter"]);
    world.until("near", json!({"tmux_pane": "%1"}));
    until_equal(|| world.read("word"), "$HOME; x\n");
}

#[test]
fn a_busy_terminal_is_closed_only_by_force() {
    let world = World::new();
    let mut busy = world.running("busy", "sleep 1000", json!({"program": "sleep"}));
    let panel = panel(&world);
    panel.shows("running");
    panel.types("x");
    panel.shows("busy, so it stays");
    confirm(&panel, "y");
    panel.shows("busy skipped");
    panel.types("xF");
    panel.shows("Forced");
    confirm(&panel, "y");
    panel.shows("busy closed");
    busy.exit_status();
}

#[test]
fn tags_are_added_and_taken_away() {
    let world = World::new();
    let _terms = ["a", "b"].map(|name| world.open(name, "bash"));
    world.nexus(&["tag", "--to", "a,b", "old"]).exits(0);
    world.nexus(&["tag", "--to", "a", "own"]).exits(0);
    let panel = panel(&world);
    panel.shows("2 at rest");
    panel.shows("@own");
    panel.types(&format!("a@{CLEAR_FIELD}-bad\r"));
    panel.shows("`-bad`: use 1 to 64");
    panel.types(&format!("{CLEAR_FIELD}@new\r"));
    world.until("a", json!({"tags": ["own", "new"]}));
    world.until("b", json!({"tags": ["new"]}));
}

#[test]
fn a_reply_is_edited_and_forwarded_to_an_agent_and_to_no_shell() {
    let world = World::new();
    let _terms = (world.agent("author", ""), world.open("bash", "bash"), world.agent("critic", ""));
    world.send(&["--to", "author", "--wait", "hello"]).exits(0);
    let panel = panel(&world);
    has_line(&panel, &["❯", "author"]);
    panel.shows("3 at rest");
    panel.types(&format!("/author\r/{CLEAR_FIELD}\rf"));
    panel.shows("Forward the reply of author");
    let click = |name: &str| {
        let row = until(&format!("{name} has a row"), || {
            let screen = panel.screen();
            screen.lines().position(|line| line.split_whitespace().nth(3) == Some(name)).ok_or(screen)
        });
        panel.types(&format!("\x1b[<0;30;{}M\r", row + 1));
    };
    click("bash");
    panel.shows("bash holds no agent");
    click("critic");
    panel.shows("Forward to critic");
    panel.types(". Right?\r");
    has_line(&panel, &["critic", "✓ submitted"]);
    assert_eq!(world.prompts(), ["hello", "From author:\n\nreply of 5 bytes. Right?"]);
}

#[test]
fn terminals_in_one_checkout_share_a_count() {
    let mut world = World::new();
    Repo::new(&world, "my repo");
    world.write("my repo/new", "1\n2\n3\n");
    let terms = [("a", "my repo"), ("b", "my repo/src")].map(|(name, folder)| {
        let term = world.open(name, "bash");
        world.send(&["--to", name, "--wait", &format!("cd '{folder}'")]).exits(0);
        world.settled(name);
        term
    });
    // Only the panel gets this git, which keeps a list of its calls.
    world.write("bin/git", "#!/bin/sh\necho \"$*\" >> \"$HOME/calls\"\nPATH=${PATH#*:} exec git \"$@\"\n");
    fs::set_permissions(world.path("bin/git"), fs::Permissions::from_mode(0o755)).unwrap();
    world.env.push(("PATH".into(), format!("{}:{}", world.path("bin").display(), path_of(&world))));
    let panel = panel(&world);
    until_equal(|| panel.screen().matches("+3 -0").count(), 2);
    assert_eq!(world.read("calls").matches("--numstat").count(), 1, "{}", world.read("calls"));

    terms[1].types("rm ../a.txt\r");
    until_equal(|| panel.screen().matches("+3 -2").count(), 2);
}

fn path_of(world: &World) -> &str {
    &world.env.iter().find(|(name, _)| name == "PATH").unwrap().1
}
