//! A real agent whose ssh connection is lost in the middle of a turn.

use crate::support::{rig::Agent, *};
use serde_json::json;

/// The model streams two a second. With its own lines between them, they fill more than a screen.
const PARAGRAPHS: usize = 12;

/// It draws inline, so its reply is in the terminal's scrollback.
#[test]
fn codex_finishes_its_turn_and_takes_held_text_with_no_window() {
    let world = rig::world();
    let _sshd = Sshd::for_logins(&world);
    let first = Term::spawn(world.command("ssh", &["-F", "ssh_config", "box"]));
    let agent = Agent::start_with(&world, "1", &rig::Setup::new("codex").args(&["--no-alt-screen"]));
    let paragraphs: Vec<_> = (1..=PARAGRAPHS).map(|number| format!("part {number} of it")).collect();
    let prompt = rig::script(&format!("[stream 6] [say {}]", paragraphs.join("|")));
    world.send(&["--to", "1", &prompt]).exits(0);
    agent.has_had(1);
    world.nexus(&["keep", "1"]).exits(0);
    assert_has(&world.send(&["--to", "1", "--queue", "--json", "held"]).about("1"), json!({"result": "queued"}));
    drop(first);
    world.until("1", json!({"windowless": true}));
    agent.has_had(2);
    world.until("1", json!({"ready": true, "queued": 0}));

    let tmux = Tmux::start(&world, &["-x", "100", "-y", "30", "nexus attach --host box"]);
    until_equal(|| tmux.run(&["capture-pane", "-p"]).contains("Echo: held"), true);
    let history = tmux.run(&["capture-pane", "-p", "-S", "-"]);
    let shown: Vec<_> = history.lines().filter_map(|line| Some(&line[line.find("part ")?..])).collect();
    assert_eq!(shown, paragraphs, "{history}");
}
