//! The panel's view of open dialogs.

use crate::support::*;
use serde_json::json;

/// The hint that is there only while an answer would be taken.
const ARMED: &str = "y approve";

fn ask(world: &World, name: &str) {
    world.send(&["--to", name, "use a tool"]).exits(0);
    world.until(name, json!({"state": "blocked"}));
}

#[track_caller]
fn is_armed_for(panel: &Term, name: &str) {
    until(&format!("the dialog of {name} takes answers"), || {
        let screen = panel.screen();
        (screen.contains(&format!("╭ {name} ·")) && screen.contains(ARMED)).then_some(()).ok_or(screen)
    });
}

#[test]
fn a_burst_of_keys_answers_one_dialog_and_a_reason_reaches_the_agent() {
    let world = World::new();
    let _agents = ["one", "two"].map(|name| world.agent(name, ""));
    ask(&world, "one");
    ask(&world, "two");
    let panel = Term::spawn(world.command("nexus", &["top"]));
    panel.shows("2 blocked");
    panel.types("b");
    is_armed_for(&panel, "one");
    panel.shows("Shall the gizmo proceed");
    panel.types("yyyy\x1b[200~y\x1b[201~yn1");
    panel.shows("✓ approved");
    is_armed_for(&panel, "two");
    assert_eq!([world.read("ran"), world.read("denied")], [".", ""]);

    panel.types("rnay, not yet\r");
    panel.shows("✓ denied");
    panel.shows("No dialog is open");
    assert_eq!([world.read("ran"), world.read("denied")], [".", "."]);
    until_equal(|| world.prompts().pop(), Some("nay, not yet".to_string()));
}

#[test]
fn a_dialog_that_is_answered_elsewhere_passes_no_key_to_the_next() {
    let world = World::new();
    let (one, _two) = (world.agent("one", ""), world.agent("two", ""));
    ask(&world, "one");
    ask(&world, "two");
    let panel = Term::spawn(world.command("nexus", &["top"]));
    panel.shows("2 blocked");
    panel.types("b");
    is_armed_for(&panel, "one");
    one.types("n");
    panel.shows("This dialog has gone");
    panel.types("y\t");
    is_armed_for(&panel, "two");
    assert_eq!(world.read("ran"), "");
}

#[test]
fn a_number_and_always_make_their_choices() {
    let world = World::new();
    let _agent = world.agent("one", "");
    let panel = Term::spawn(world.command("nexus", &["top"]));
    panel.shows("1 at rest");
    panel.types("b");
    for (key, chosen, word) in [("3", "3", "✓ denied"), ("a", "32", "✓ approved")] {
        world.ready("one");
        world.send(&["--to", "one", "pick"]).exits(0);
        is_armed_for(&panel, "one");
        panel.shows("2  Yes, and don't ask again [always]");
        panel.types(key);
        panel.shows(word);
        assert_eq!(world.read("chosen"), chosen);
    }
}
