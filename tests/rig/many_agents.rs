//! One task for three agents, from start to finish, by the command line.

use crate::support::{rig::Agent, *};
use serde_json::json;

const NAMES: [&str; 3] = ["fix-1", "fix-2", "fix-3"];

#[test]
fn start_unblock_compare_and_close() {
    let mut world = rig::world();
    world.env.push(("AGENT_RIG_UNTRUSTED".into(), "1".into()));
    let repo = Repo::new(&world, "my api");
    let prompt = "Fix it. [tool cp a.txt fixed.txt]";
    let start = |options: &[&str], agent: &str| {
        let common = ["spawn", "--worktree", "--prompt", prompt];
        repo.nexus(&[&common[..], options, &["--", &rig::launcher(agent)]].concat()).exits(0).out
    };
    assert_eq!(start(&["--name", "fix", "--count", "2"], "claude"), "fix-1\nfix-2\n");
    assert_eq!(start(&["--name", "fix-3"], "codex"), "fix-3\n");
    let agents = NAMES.map(|name| Agent::running_in(&world, name));

    let dialog_with = |name: &str, words: &str| {
        until(&format!("{name} asks about {words}"), || {
            let open = world.nexus(&["dialogs", "--json"]);
            let rows = open.json();
            let is_it =
                |row: &&serde_json::Value| row["name"] == name && row["dialog"]["text"].to_string().contains(words);
            let id = rows
                .as_array()
                .unwrap()
                .iter()
                .find(is_it)
                .map(|row| row["dialog"]["id"].as_str().unwrap().to_string());
            id.ok_or(open.out)
        })
    };
    for (name, agent) in NAMES.into_iter().zip(&agents) {
        let trust = dialog_with(name, "trust");
        assert!(agent.prompts().is_empty());
        world.nexus(&["answer", name, "approve", "--expect", &trust]).exits(0);
    }
    let reason = "Leave that file alone.";
    for (name, answer) in NAMES.into_iter().zip([&["approve"][..], &["deny", "--message", reason], &["approve"]]) {
        let tool = dialog_with(name, "cp a.txt fixed.txt");
        world.nexus(&[&["answer", name, "--expect", &tool], answer].concat()).exits(0);
    }
    until(&format!("the model has had {reason:?}"), || {
        let log = json!(agents[1].log()).to_string();
        if log.contains(reason) { Ok(()) } else { Err(log) }
    });
    for name in ["fix-1", "fix-3"] {
        until_equal(|| repo.worktree(name).join("fixed.txt").exists(), true);
    }
    world.nexus(&["wait", "fix-*", "--timeout", "80s"]).exits(0);
    for agent in &agents {
        assert_eq!(agent.prompts().iter().filter(|text| *text == prompt).count(), 1);
    }

    let compared = world.nexus(&["diff", "--agents", "--json"]).exits(0);
    for (name, added) in NAMES.into_iter().zip([2, 0, 2]) {
        assert_has(&compared.about(name), json!({"branch": name, "added": added, "removed": 0}));
    }
    let closed = world.nexus(&["close", "fix-*", "--remove-worktree"]).exits(0).out;
    for name in ["fix-1", "fix-3"] {
        assert!(closed.contains(&format!("worktrees/my api/{name}: it has 1 uncommitted file")), "{closed}");
        assert!(repo.worktree(name).join("fixed.txt").exists());
    }
    assert!(!repo.worktree("fix-2").exists() && world.states().is_empty());
    assert_eq!(repo.branches(), ["fix-1", "fix-3", "main"]);
}
