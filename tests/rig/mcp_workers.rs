//! Real agents as an MCP client's workers, and as readers of `nexus skill`.

use crate::support::{
    rig::{Agent, Setup},
    *,
};
use serde_json::json;

#[test]
fn a_client_takes_two_agents_from_start_to_finish() {
    let mut world = rig::world();
    world.env.push(("AGENT_RIG_UNTRUSTED".into(), "1".into()));
    let repo = Repo::new(&world, "api");
    let mcp = Mcp::start(&world, "auto", "");
    let mut working = vec!["claude", "codex"];
    for name in &working {
        let prompt = "Fix it. [tool cp a.txt fixed.txt]";
        let job =
            json!({"command": rig::launcher(name), "name": name, "worktree": true, "cwd": "api", "prompt": prompt});
        mcp.call("spawn_workers", job);
    }

    let mut answers = Vec::new();
    while !working.is_empty() {
        let waited = mcp.call("wait_for_any", json!({"terminals": working, "timeout_ms": 80_000}));
        let first = &waited["first"];
        if waited["outcome"] == "done" {
            assert!(first["name"] == "codex" || waited["output"] == "Echo: Leave it.", "{waited}");
            working.retain(|name| first["name"] != *name);
            continue;
        }
        assert_eq!(waited["outcome"], "blocked", "{waited}");
        let mut answer = json!({"terminal": first["name"], "dialog_id": first["dialog_id"], "answer": "approve"});
        if first["name"] == "claude" && first["dialog"].as_str().unwrap().contains("cp a.txt") {
            answer["answer"] = "deny".into();
            answer["message"] = "Leave it.".into();
        }
        answers.push(mcp.call("answer_dialog", answer)["result"].as_str().unwrap().to_string());
    }
    answers.sort();
    assert_eq!(answers, ["approved", "approved", "approved", "denied"]);

    let both = ["claude", "codex"];
    let diffs = mcp.call("read_diff", json!({"terminals": both}))["diffs"].clone();
    assert_eq!((&diffs[0]["added"], &diffs[1]["added"]), (&json!(0), &json!(2)), "{diffs}");
    mcp.call("close_terminals", json!({"terminals": both, "remove_worktree": true}));
    assert_eq!((repo.branches(), world.states().len()), (vec!["codex".into(), "main".into()], 1));
}

#[test]
fn claude_code_and_codex_find_the_skill() {
    let world = rig::world();
    let skill = world.nexus(&["skill"]).exits(0).out;
    for (agent, folder, start_of_name) in [("claude", ".claude", "/nexu"), ("codex", ".agents", "$nexu")] {
        let setup = Setup::new(agent).file(&format!("{folder}/skills/nexus/SKILL.md"), &skill);
        let (term, _agent) = Agent::open_with(&world, agent, &setup);
        term.types(start_of_name);
        term.shows("Read and drive");
    }
}
