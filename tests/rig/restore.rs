//! Real agents come back on their own conversations.

use super::support::{rig::Agent, *};
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use std::fs;

fn world_that_keeps_homes() -> World {
    let mut world = rig::world();
    world.env.push(("AGENT_RIG_KEEP_HOME".into(), world.path("homes").display().to_string()));
    world
}

fn conversation_of(world: &World, name: &str) -> Value {
    until(&format!("the conversation of {name} is known"), || {
        let id = world.state(name)["conversation"].clone();
        if id.is_string() { Ok(id) } else { Err(world.nexus(&["read", name]).out) }
    })
}

fn ask(world: &World, name: &str, text: &str) {
    world.ready(name);
    world.send(&["--to", name, "--wait", text]).exits(0);
}

/// Two in one folder, of which the second has left its first conversation by `new`.
fn check_two_come_back(program: &str, new: &str) {
    let world = world_that_keeps_homes();
    let first = Agent::open(&world, "a", program);
    // Gemini CLI would spoil the file of a conversation that is still empty when a second one starts.
    ask(&world, "a", "apples");
    let opened = [first, Agent::open(&world, "b", program)];
    ask(&world, "b", "bananas");
    let left = conversation_of(&world, "b");
    ask(&world, "b", new);
    ask(&world, "b", "cherries");
    until("b is in another conversation", || (conversation_of(&world, "b") != left).then_some(()).ok_or(String::new()));
    let ids = ["a", "b"].map(|name| conversation_of(&world, name));
    assert_ne!(ids[0], ids[1]);
    for (name, id) in ["a", "b"].iter().zip(&ids) {
        world.until_saved(name, id.as_str().unwrap());
    }

    world.power_cut();
    drop(opened);
    fs::remove_dir_all(world.path("run")).unwrap();
    let restored = world.nexus(&["restore", "--all", "--json"]).exits(0);
    for (name, id, own, others) in
        [("a", &ids[0], "apples", ["bananas", "cherries"]), ("b", &ids[1], "cherries", ["apples", "bananas"])]
    {
        assert_has(&restored.about(name), json!({"result": "restored", "program": program, "conversation": id}));
        world.until(name, json!({"program": program, "ready": true, "conversation": id}));
        let screen = until(&format!("{name} shows its conversation"), || {
            let screen = world.nexus(&["read", name]).out;
            if screen.contains(&format!("Echo: {own}")) { Ok(screen) } else { Err(screen) }
        });
        assert!(others.iter().all(|other| !screen.contains(&format!("Echo: {other}"))), "{screen}");
        assert_eq!(Agent::running_in(&world, name).prompts(), [""; 0]);
    }
}

macro_rules! for_each_agent {
    ($($agent:ident $new:literal)*) => {$(
        #[test]
        fn $agent() {
            check_two_come_back(stringify!($agent), $new);
        }
    )*};
}

for_each_agent!(claude "/clear" codex "/clear" gemini "/clear" opencode "/new" qwen "/clear" copilot "/clear" pi "/new" cline "/clear");

#[test]
fn a_broadcast_leaves_each_its_own_conversation() {
    let world = world_that_keeps_homes();
    let opened = ["a", "b"].map(|name| Agent::open(&world, name, "codex"));
    world.send(&["--agents", "--wait", "hello"]).exits(0);
    for (_, agent) in &opened {
        assert_eq!(conversation_of(&world, &agent.name), agent.prompt_row("hello")["session"]);
    }
}

#[test]
fn options_come_back_and_the_opening_prompt_does_not() {
    let world = world_that_keeps_homes();
    let launcher = rig::launcher("claude");
    world.nexus(&["spawn", "--name", "t", "--", &launcher, "count the stars", "--permission-mode", "plan"]).exits(0);
    let id = conversation_of(&world, "t");
    world.until_saved("t", r#""was_stored":true"#);
    world.ready("t");

    // As at a shutdown.
    world.crash(Signal::SIGTERM);
    let command = format!("{launcher} --resume {} --permission-mode plan", id.as_str().unwrap());
    assert_has(&world.nexus(&["restore", "--all", "--json"]).exits(0).about("t"), json!({"command": command}));
    let screen = world.nexus(&["read", "t"]).out;
    assert!(screen.contains("count the stars") && screen.contains("plan mode"), "{screen}");
    assert_eq!(Agent::running_in(&world, "t").prompts(), [""; 0]);
}

/// pi writes its name over its arguments, so only the command line has them.
#[test]
fn an_opening_prompt_proves_the_conversation_of_an_agent_that_hides_its_arguments() {
    let world = world_that_keeps_homes();
    let _term =
        world.running("t", "pi --model mock-other --api-key SECRET 'count the stars'", json!({"kind": "agent"}));
    let id = conversation_of(&world, "t");
    let saved = world.until_saved("t", id.as_str().unwrap());
    assert!(saved.contains("mock-other") && !saved.contains("SECRET") && !saved.contains("stars"), "{saved}");
}

#[test]
fn an_agent_that_cannot_resume_starts_anew_and_the_report_says_so() {
    let world = world_that_keeps_homes();
    let _term = world.running("t", "crush --yolo", json!({"kind": "agent"}));
    world.until_saved("t", "--yolo");
    world.crash(Signal::SIGKILL);
    let report = world.nexus(&["restore", "--all", "--json"]).exits(3).about("t");
    assert_has(
        &report,
        json!({"result": "partial", "program": "crush", "conversation": null, "command": "crush --yolo"}),
    );
}
