//! The real AI CLIs, against the rig's scripted model. This must run inside the rig's `offline`.

use super::{Term, World, until};
use serde_json::{Value, json};
use std::{env, fs, thread};

pub const AGENTS: [&str; 5] = ["claude", "codex", "gemini", "opencode", "aider"];

pub fn world() -> World {
    let bin = env::var("AGENT_RIG_BIN").expect("run this inside the rig: rig/offline cargo test --test rig");
    let mut world = World::new();
    world.env.extend(env::vars().filter(|(name, _)| name.starts_with("AGENT_RIG_")));
    world.env.push(("COLORTERM".into(), "truecolor".into()));
    // A login shell resets PATH, and `claude` must be the rig's launcher.
    [".bashrc", ".bash_profile"].iter().for_each(|file| world.append(file, &format!("PATH={bin}:$PATH\n")));
    world.write("notes.txt", "");
    world.run("git", &["init", "-q"]).exits(0);
    world
}

pub fn launcher(agent: &str) -> String {
    format!("{}/{agent}", env::var("AGENT_RIG_BIN").unwrap())
}

/// An agent that has reached its input box.
pub struct Agent<'a> {
    world: &'a World,
    pub name: String,
    launch: String,
}

impl<'a> Agent<'a> {
    /// Starts it in the wrapped shell called `name`.
    pub fn start(world: &'a World, name: &str, program: &str) -> Self {
        world.ready(name);
        world.send(&["--to", name, program]).exits(0);
        let state = world.until(name, json!({"kind": "agent", "program": program, "state": "waiting", "ready": true}));
        Self { world, name: name.into(), launch: state["program_pid"].to_string() }
    }

    pub fn open(world: &'a World, name: &str, program: &str) -> (Term, Self) {
        (world.open(name, "bash"), Self::start(world, name, program))
    }

    /// The prompts that the model has had from it.
    pub fn prompts(&self) -> Vec<String> {
        let log = fs::read_to_string(env::var("AGENT_RIG_LOG").unwrap()).unwrap();
        let rows = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let own = rows.filter(|row| row["launch"] == self.launch && row["event"] == "start" && row["kind"] == "prompt");
        own.map(|row| row["text"].as_str().unwrap().trim().into()).collect()
    }

    #[track_caller]
    pub fn has_had(&self, count: usize) {
        until(&format!("the model has had {count} prompts"), || {
            (self.prompts().len() == count).then_some(()).ok_or_else(|| self.world.nexus(&["read", &self.name]).out)
        });
    }
}

impl Drop for Agent<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{} shows:\n{}", self.name, self.world.nexus(&["read", &self.name]).out);
        }
    }
}
