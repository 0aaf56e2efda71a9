//! One task for three agents, from start to finish, by keys in the panel.

use crate::support::{rig::Agent, *};
use serde_json::json;

const NAMES: [&str; 3] = ["fix-1", "fix-2", "fix-3"];
const PROMPT: &str = "Fix it. [tool cp a.txt fixed.txt]";
const REASON: &str = "Leave that file alone.";

/// `nexus top` in a pane of 80x24.
struct Panel<'a>(Tmux<'a>);

impl Panel<'_> {
    fn keys(&self, keys: &[&str]) {
        self.0.run(&[&["send-keys", "-t", "%0"], keys].concat());
    }

    /// Waits until the screen has all of these, and returns it.
    #[track_caller]
    fn shows(&self, texts: &[&str]) -> String {
        until(&format!("the panel shows {texts:?}"), || {
            let screen = self.0.run(&["capture-pane", "-p", "-t", "%0"]);
            if texts.iter().all(|text| screen.contains(text)) { Ok(screen) } else { Err(screen) }
        })
    }

    /// Reads the next dialog to its end. Returns its terminal's name and all that was shown.
    fn read_dialog(&self) -> (&'static str, String) {
        let mut seen = self.shows(&["y approve", "tab skip"]);
        let name = NAMES.into_iter().find(|name| seen.contains(&format!("╭ {name} ·"))).unwrap();
        until("its end is shown", || {
            self.keys(&["Space"]);
            let screen = self.shows(&[]);
            seen += &screen;
            if screen.contains(" more ╯") { Err(screen) } else { Ok(()) }
        });
        (name, seen)
    }
}

#[test]
fn start_unblock_compare_and_close() {
    let mut world = rig::world();
    world.env.push(("AGENT_RIG_UNTRUSTED".into(), "1".into()));
    let repo = Repo::new(&world, "my api");
    let panel = Panel(Tmux::start(&world, &["-x", "80", "-y", "24", "cd 'my api' && nexus top"]));
    panel.shows(&["No other terminal is open"]);
    let (claude, codex) = (rig::launcher("claude"), rig::launcher("codex"));
    panel.keys(&["o", &claude, "Tab", "fix", "Tab", "2", "Tab", "Tab", "Space", "Tab", "Tab", "Tab", PROMPT, "Enter"]);
    panel.shows(&["Started fix-1, fix-2"]);
    // The form still has the prompt. This one goes to a tmux window.
    panel.keys(&["o", "C-u", &codex, "Tab", "-3", "Tab", "C-u", "Tab", "Tab", "Tab", "Tab", "Space", "Enter"]);
    panel.shows(&["Started fix-3", "3 blocked"]);
    let agents = NAMES.map(|name| Agent::running_in(&world, name));
    assert!(agents.iter().all(|agent| agent.prompts().is_empty()));

    panel.keys(&["b"]);
    let mut asked = Vec::new();
    for _ in 0..6 {
        let (name, seen) = panel.read_dialog();
        let is_tool = seen.contains("cp a.txt fixed.txt");
        assert!(is_tool || seen.contains("trust"), "{seen}");
        asked.push((name, is_tool));
        // A second press must answer nothing.
        panel.keys(if is_tool && name == "fix-2" { &["r", REASON, "Enter", "y"] } else { &["y", "y"] });
        until("that dialog is off the screen", || {
            let screen = panel.shows(&[]);
            let is_same = screen.contains(&format!("╭ {name} ·")) && screen.contains("y approve");
            if is_same && screen.contains("cp a.txt") == is_tool { Err(screen) } else { Ok(()) }
        });
    }
    asked.sort();
    assert_eq!(asked, NAMES.map(|name| [(name, false), (name, true)]).concat());
    panel.shows(&["No dialog is open", "✓ approved", "✓ denied"]);
    until(&format!("the model has had {REASON:?}"), || {
        let log = json!(agents[1].log()).to_string();
        if log.contains(REASON) { Ok(()) } else { Err(log) }
    });
    world.nexus(&["wait", "fix-*", "--timeout", "80s"]).exits(0);
    until_equal(|| panel.shows(&["3 at rest"]).matches("+2 -0").count(), 2);

    panel.keys(&["q", "/", "fix-1", "Enter", "/", "C-u", "Enter", "d"]);
    panel.shows(&["Diff of fix-1", "+++ b/fixed.txt"]);
    panel.keys(&["Tab"]);
    panel.shows(&["Diff of fix-2", "Nothing differs"]);
    panel.keys(&["Tab"]);
    panel.shows(&["Diff of fix-3", "+++ b/fixed.txt"]);

    panel.keys(&["q", "a", "x"]);
    panel.shows(&["Close 3 terminals?"]);
    // A key that comes before the question can have been read is turned down.
    until("the question is answered", || {
        panel.keys(&["w"]);
        let screen = panel.shows(&[]);
        if screen.contains("Close 3 terminals?") { Err(screen) } else { Ok(()) }
    });
    panel.shows(&["fix-1 closed: kept", "my api/fix-1", "fix-3 closed: kept", "my api/fix-3", "fix-2 closed: removed"]);
    assert_eq!(NAMES.map(|name| repo.worktree(name).join("fixed.txt").exists()), [true, false, true]);
    assert!(!repo.worktree("fix-2").exists() && world.states().is_empty());
    assert_eq!(repo.branches(), ["fix-1", "fix-3", "main"]);
}
