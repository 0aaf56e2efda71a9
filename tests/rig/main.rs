//! The real AI CLIs. See docs/development.md for how to run this.

mod choices;
mod claude_setups;
mod codex_setups;
mod inferred;
mod lasting;
mod log;
mod many_agents;
mod many_in_panel;
mod mcp_workers;
mod more_setups;
mod other_setups;
mod outcomes;
mod quitting;
mod replies;
mod restore;
mod sandboxes;
#[path = "../support/mod.rs"]
mod support;
mod trial;

use serde_json::json;
use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering},
    thread,
};
use support::{rig::Agent, *};

macro_rules! for_each_agent {
    ($($agent:ident)*) => {$(
        mod $agent {
            #[test]
            fn main_job() {
                let world = super::rig::world();
                let (term, agent) = super::Agent::open(&world, "t", stringify!($agent));
                // The user has gone to another window. aider does not ask to be told.
                term.types(if stringify!($agent) == "aider" { "" } else { "\x1b[O" });
                super::check_main_job(&world, &agent);
            }

            #[test]
            fn with_no_window() {
                let world = super::rig::world();
                world.nexus(&["spawn", "--name", "t", "--wait", "--", &super::rig::launcher(stringify!($agent))]).exits(0);
                super::assert_reply(&world, &world.send(&["--agents", "--wait", "hello"]).exits(0).out, "Echo: hello");
                world.nexus(&["kill", "t"]).exits(0);
            }

            #[test]
            fn main_job_in_a_narrow_tmux_pane() {
                super::check_in_tmux(stringify!($agent));
            }

            #[test]
            fn twenty_sends_with_both_cores_loaded() {
                super::check_twenty_sends(stringify!($agent));
            }
        }
    )*};
}

for_each_agent!(claude codex gemini opencode aider qwen crush copilot pi cline);

#[test]
fn an_mcp_client_opens_claude_code_and_reads_its_reply() {
    let world = rig::world();
    let mcp = Mcp::start(&world, "auto", "");
    assert_has(
        &mcp.call("open_terminal", json!({"command": rig::launcher("claude"), "name": "c"})),
        json!({"program": "claude", "ready": true}),
    );
    let reply = mcp.call("interact_with_terminal", json!({"terminal": "c", "text": "hello", "timeout_ms": 80_000}));
    assert_has(&reply, json!({"result": "submitted", "outcome": "done", "output": "Echo: hello"}));
}

/// Runs an agent's set-up line from the manual. The rig gives each launch a new home, so the settings go elsewhere.
fn set_up_mcp(world: &mut World, agent: &str, variable: &str) {
    world.write("settings/none", "");
    world.env.extend([
        ("AGENT_RIG_PASS".into(), variable.into()),
        (variable.into(), world.path("settings").display().to_string()),
    ]);
    let line =
        include_str!("../../docs/mcp.md").lines().find(|line| line.starts_with(&format!("{agent} mcp add"))).unwrap();
    world.run("bash", &["-c", &format!(". ./.bashrc; {line}")]).exits(0);
}

#[test]
fn claude_code_connects_as_the_manual_says() {
    let mut world = rig::world();
    set_up_mcp(&mut world, "claude", "CLAUDE_CONFIG_DIR");
    let mut settings: serde_json::Value = serde_json::from_str(&world.read("settings/.claude.json")).unwrap();
    settings["projects"][world.home.to_str().unwrap()]["hasTrustDialogAccepted"] = true.into();
    world.write("settings/.claude.json", &settings.to_string());
    let listed = world.run(&rig::launcher("claude"), &["mcp", "list"]).exits(0).out;
    assert!(listed.lines().any(|line| line.starts_with("nexus:") && line.ends_with(" Connected")), "{listed}");
}

#[test]
fn codex_connects_as_the_manual_says() {
    let mut world = rig::world();
    set_up_mcp(&mut world, "codex", "CODEX_HOME");
    let (added, url) = (world.read("settings/config.toml"), std::env::var("AGENT_RIG_URL").unwrap());
    let model = format!(
        "model = 'mock-main'\nmodel_provider = 'mock'\ncheck_for_update_on_startup = false\nfeatures.daemon_auto_start = false\n\
         model_providers.mock = {{ name = 'mock', base_url = '{url}/codex/0/v1', env_key = 'MOCK_API_KEY' }}\n\
         projects.'{}'.trust_level = 'trusted'\n",
        world.home.display()
    );
    world.write("settings/config.toml", &(model + &added));
    let (term, _agent) = Agent::open(&world, "t", "codex");
    world.send(&["--to", "t", "--queue", "/mcp verbose"]).exits(0);
    term.shows("interact_with_terminal");
}

/// aider redraws a reply from a second thread while it prints the final form, so its screen can hold the line twice.
#[track_caller]
fn assert_reply(world: &World, printed: &str, reply: &str) {
    let is_doubled = printed.strip_prefix(reply).is_some_and(|rest| rest.trim() == reply);
    if !(is_doubled && world.state("t")["program"] == "aider") {
        assert_eq!(printed, format!("{reply}\n"));
    }
}

fn check_main_job(world: &World, agent: &Agent) {
    let first = world.send(&["--agents", "--json", "first [stall 4]"]).exits(0).about("t");
    assert_has(&first, json!({"result": "submitted"}));
    agent.has_had(1);
    assert_has(
        &world.send(&["--agents", "--json", "second"]).exits(1).about("t"),
        json!({"result": "skipped", "state": "thinking"}),
    );
    let collected = world.nexus(&["output", first["send_id"].as_str().unwrap(), "--timeout", "80s"]).exits(0);
    assert_reply(world, &collected.out, "Echo: first");
    assert_has(&world.state("t"), json!({"state": "waiting", "ready": true}));

    for (choice, file) in [("deny", "denied"), ("approve", "approved")] {
        let sent =
            world.send(&["--agents", "--wait", "--json", &format!("go [tool touch {file}]")]).exits(5).about("t");
        assert_has(&sent, json!({"outcome": "blocked"}));
        for (text, policy) in ["yes", "y", "1", "run the tests"]
            .into_iter()
            .flat_map(|text| ["--force", "--interrupt", "-y"].map(|policy| (text, policy)))
        {
            assert_has(
                &world.send(&["--agents", policy, "--json", text]).exits(1).about("t"),
                json!({"result": "skipped", "state": "blocked"}),
            );
        }
        let dialog = world.explain("t")["dialog"].clone();
        assert!(
            dialog["text"].as_str().unwrap().contains(&format!("touch {file}")) && !world.path(file).exists(),
            "{dialog}"
        );
        world.nexus(&["answer", "t", choice, "--expect", dialog["id"].as_str().unwrap()]).exits(0);
        agent.redraw_if_stale();
        world.ready("t");
        assert_eq!(world.path(file).exists(), choice == "approve");
    }

    world.send(&["--agents", "slow [stall 60]"]).exits(0);
    agent.has_had(4);
    assert_reply(world, &world.send(&["--agents", "--interrupt", "--wait", "instead"]).exits(0).out, "Echo: instead");
    assert_has(
        &world.send(&["--agents", "--wait", "--json", "bad [error 400 x9]"]).exits(5).about("t"),
        json!({"outcome": "error"}),
    );
    let prompts = agent.prompts();
    let starts: Vec<_> = prompts.iter().map(|prompt| prompt.split(' ').next().unwrap()).collect();
    assert_eq!(starts, ["first", "go", "go", "slow", "instead", "bad"]);
}

fn check_in_tmux(program: &str) {
    let mut world = rig::world();
    world.env.retain(|(name, _)| name != "COLORTERM");
    let tmux = Tmux::start(&world, &["-x", "47", "-y", "30", "nexus-shell --name t"]);
    let agent = Agent::start(&world, "t", program);
    tmux.until("%0", "#{window_name}", &format!("🟢 t:{program}"));
    check_main_job(&world, &agent);
}

/// Keeps two threads busy until it is dropped.
struct Load<'a>(&'a AtomicBool);

impl Drop for Load<'_> {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}

fn check_twenty_sends(program: &str) {
    let world = rig::world();
    let (_term, agent) = Agent::open(&world, "t", program);
    let large: String = (0..250).map(|row| format!("\nrow {row:03} {}end", "word ".repeat(14))).collect();
    let kinds = [
        "please run the tests N",
        "first line N\n  second line\n\nlast line",
        "请运行测试 テスト 🚀👍🏽 N",
        &format!("N{large}"),
        "/tmp is full N",
        "!touch ranN",
        "N look at @notes.txt",
        "N ends with \\",
        "is N a question?",
        "/clear is text N",
    ];
    let texts: Vec<_> = (0..20).map(|n| kinds[n % kinds.len()].replace('N', &(1000 + n).to_string())).collect();
    let loaded = AtomicBool::new(true);
    thread::scope(|scope| {
        let _load = Load(&loaded);
        (0..2).for_each(|_| {
            drop(scope.spawn(|| {
                while loaded.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            }))
        });
        for (index, text) in texts.iter().enumerate() {
            let literal = if text.starts_with("/clear") { "--literal" } else { "-y" };
            let sent = world.send(&["--agents", "--wait", "--json", literal, text]);
            assert_eq!(sent.code, 0, "{text:.40}: {sent:?}\n{}", world.nexus(&["read", "t"]).out);
            agent.has_had(index + 1);
        }
    });
    for (got, sent) in agent.prompts().iter().zip(&texts) {
        // Copilot CLI saves a long paste, and tells the model where.
        let saved = got.strip_prefix("<pasted_content file=\"").and_then(|rest| rest.split('"').next());
        let got = saved.map_or(got.clone(), |path| fs::read_to_string(path).unwrap());
        // Claude Code and Crush wrap a long paste in tags of their own.
        // Some need a backslash before a command that is meant as text.
        let got = got.trim_start_matches('\\');
        assert!(
            got == sent
                || got.contains(sent) && ["<pasted_content", "<system_info>"].iter().any(|tag| got.starts_with(tag)),
            "sent {sent:.80}, and the model got {got:.80}"
        );
    }
    assert!(!world.path("ran1005").exists());
}

#[test]
fn a_double_escape_clears_a_draft_and_a_slash_command_runs() {
    let world = rig::world();
    let (term, agent) = Agent::open(&world, "t", "claude");
    world.send(&["--to", "t", "--no-enter", "half a thought"]).exits(0);
    term.shows("half a thought");
    world.send(&["--to", "t", "no"]).exits(1);
    world.send(&["--to", "t", "--keys", "esc esc"]).exits(0);
    world.ready("t");
    world.send(&["--to", "t", "--wait", "remember me"]).exits(0);
    world.send(&["--to", "t", "--wait", "/clear"]).exits(0);
    assert!(!term.screen().contains("remember me"), "{}", term.screen());
    assert_eq!(agent.prompts(), ["remember me"]);
}

#[test]
fn long_replies_come_whole_from_four_agents_in_one_folder() {
    let world = rig::world();
    let names = ["claude-1", "claude-2", "codex-1", "codex-2"];
    let _agents = names.map(|name| Agent::open(&world, name, &name[..name.len() - 2]));
    // Only the first lines differ, and those are not on the screen.
    let lines = |first: &str| {
        [first.to_string()].into_iter().chain((2..=120).map(|n| format!("line {n} of the reply"))).collect::<Vec<_>>()
    };
    let sent = world
        .send(&["--agents", "--wait", "--json", "--template", &format!("[say {}]", lines("I am {name}").join("|"))])
        .exits(0);
    for name in names {
        assert_has(
            &sent.about(name),
            json!({"output": lines(&format!("I am {name}")).join("\n\n"), "truncated": false}),
        );
    }
}
