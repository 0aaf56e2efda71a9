//! The real AI CLIs, against the rig's scripted model. This must run inside the rig's `offline`.

use super::{Term, World, signal, until};
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use std::{
    cell::Cell,
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    thread,
};
use tempfile::{Builder, TempDir};

pub const AGENTS: [&str; 10] =
    ["claude", "codex", "gemini", "opencode", "aider", "qwen", "crush", "copilot", "pi", "cline"];

thread_local! {
    /// How many rows the model's log had when this test began. Rows go by process id, and a long run reuses ids.
    static EARLIER_ROWS: Cell<usize> = const { Cell::new(0) };
}

fn variable(name: &str) -> String {
    env::var(name).expect("run this inside the rig: rig/offline cargo test --test rig")
}

pub fn world() -> World {
    let bin = variable("AGENT_RIG_BIN");
    let log = fs::read(variable("AGENT_RIG_LOG")).unwrap_or_default();
    EARLIER_ROWS.set(log.iter().filter(|&&byte| byte == b'\n').count());
    let mut world = World::new();
    world.env.extend(env::vars().filter(|(name, _)| name.starts_with("AGENT_RIG_")));
    world.env.push(("COLORTERM".into(), "truecolor".into()));
    // A login shell resets PATH, and `claude` must be the rig's launcher.
    for file in [".bashrc", ".bash_profile"] {
        world.append(file, &format!("PATH={bin}:$PATH\n"));
    }
    world.write("notes.txt", "");
    world.run("git", &["init", "-q"]).exits(0);
    world
}

pub fn launcher(agent: &str) -> String {
    format!("{}/{agent}", variable("AGENT_RIG_BIN"))
}

/// Saves directives for the model, and returns the short one that stands for them in a prompt.
pub fn script(directives: &str) -> String {
    let file = Builder::new().prefix("").rand_bytes(4).tempfile_in(variable("AGENT_RIG_SCRIPTS")).unwrap();
    let (_, path) = file.keep().unwrap();
    fs::write(&path, directives).unwrap();
    format!("[script {}]", path.file_name().unwrap().display())
}

/// How to start a CLI: the rig's defaults, and what a test adds to them. It writes a set-up folder; see rig/README.md.
pub struct Setup {
    program: String,
    args: Vec<String>,
    /// The rig removes it at the end, so a CLI that is still starting never misses it.
    folder: PathBuf,
    launch: Value,
}

impl Setup {
    pub fn new(program: &str) -> Self {
        let folder = TempDir::with_prefix_in("setup-", variable("AGENT_RIG_RUN")).unwrap().keep();
        fs::create_dir(folder.join("home")).unwrap();
        Self { program: program.into(), args: Vec::new(), folder, launch: json!({}) }
    }

    /// Merged over the CLI's main settings file, in that file's format: TOML for Codex, YAML for aider, or else JSON.
    pub fn settings(self, text: impl ToString) -> Self {
        let path = match self.program.as_str() {
            "claude" => ".claude/settings.json",
            "codex" => ".codex/config.toml",
            "gemini" => ".gemini/settings.json",
            "opencode" => ".config/opencode/opencode.json",
            "aider" => ".aider.conf.yml",
            "qwen" => ".qwen/settings.json",
            "crush" => ".config/crush/crush.json",
            "copilot" => ".copilot/config.json",
            "pi" => ".pi/agent/settings.json",
            "cline" => ".cline/data/settings/global-settings.json",
            other => panic!("{other} is not one of {AGENTS:?}"),
        };
        self.file(path, text)
    }

    /// A file in the CLI's HOME, executable if it starts with `#!`. One that the rig writes too, such as `.claude.json`,
    /// is merged over the rig's.
    pub fn file(self, path: &str, text: impl ToString) -> Self {
        assert!(Path::new(path).is_relative(), "{path} must be a path from HOME");
        let (path, text) = (self.folder.join("home").join(path), text.to_string());
        assert!(!path.exists(), "{} is set twice; give all of it at once", path.display());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &text).unwrap();
        if text.starts_with("#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.launch["env"][name] = value.into();
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.launch["env"][name] = Value::Null;
        self
    }

    /// Claude Code with a subscription in place of an API key. Only then does it know of usage limits.
    pub fn subscription(self) -> Self {
        self.without_env("ANTHROPIC_API_KEY").env("CLAUDE_CODE_OAUTH_TOKEN", "fake-token-for-the-mock")
    }

    /// Runs the CLI's binary under this file name.
    pub fn binary_name(mut self, name: &str) -> Self {
        self.launch["name"] = name.into();
        self
    }

    pub fn args(mut self, args: &[&str]) -> Self {
        self.args.extend(args.iter().map(|arg| arg.to_string()));
        self
    }

    /// The words that start it, as `nexus spawn --` takes them.
    pub fn argv(&self) -> Vec<String> {
        fs::write(self.folder.join("launch.json"), self.launch.to_string()).unwrap();
        let start = ["env".into(), format!("AGENT_RIG_SETUP={}", self.folder.display()), launcher(&self.program)];
        [&start[..], &self.args].concat()
    }

    /// The line that starts it in a shell.
    pub fn command_line(&self) -> String {
        let quoted: Vec<_> = self.argv().iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
        quoted.join(" ")
    }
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
        Self::run(world, name, program, program)
    }

    pub fn start_with(world: &'a World, name: &str, setup: &Setup) -> Self {
        Self::run(world, name, &setup.program, &setup.command_line())
    }

    /// Opens a wrapped bash, and starts it there.
    pub fn open(world: &'a World, name: &str, program: &str) -> (Term, Self) {
        (world.open(name, "bash"), Self::start(world, name, program))
    }

    pub fn open_with(world: &'a World, name: &str, setup: &Setup) -> (Term, Self) {
        (world.open(name, "bash"), Self::start_with(world, name, setup))
    }

    /// The agent that something else has started in this terminal.
    pub fn running_in(world: &'a World, name: &str) -> Self {
        let state = world.until(name, json!({"kind": "agent"}));
        Self { world, name: name.into(), launch: state["program_pid"].to_string() }
    }

    fn run(world: &'a World, name: &str, program: &str, command_line: &str) -> Self {
        world.ready(name);
        world.send(&["--to", name, command_line]).exits(0);
        let state = world.until(name, json!({"kind": "agent", "program": program, "state": "waiting", "ready": true}));
        Self { world, name: name.into(), launch: state["program_pid"].to_string() }
    }

    /// Its rows in the model's log, without side requests such as for titles.
    pub fn log(&self) -> Vec<Value> {
        let log = fs::read_to_string(variable("AGENT_RIG_LOG")).unwrap();
        let rows = log.lines().skip(EARLIER_ROWS.get()).filter_map(|line| serde_json::from_str::<Value>(line).ok());
        rows.filter(|row| row["launch"] == self.launch && row["kind"] != "side").collect()
    }

    /// The log's row for each prompt that the model has had from it, those of its sub-agents included.
    pub fn prompt_rows(&self) -> Vec<Value> {
        self.log().into_iter().filter(|row| row["event"] == "start" && row["kind"] == "prompt").collect()
    }

    /// The text of each of those prompts.
    pub fn prompts(&self) -> Vec<String> {
        self.prompt_rows().iter().map(|row| row["text"].as_str().unwrap().trim().into()).collect()
    }

    /// Waits for the row of a prompt. Its `subagent`, `session` and `prompts_before` tell where the prompt went.
    #[track_caller]
    pub fn prompt_row(&self, text: &str) -> Value {
        until(&format!("the model has had {text:?}"), || {
            let row = self.prompt_rows().into_iter().rfind(|row| row["text"].as_str().unwrap().trim() == text);
            row.ok_or_else(|| format!("it has had {:?}", self.prompts()))
        })
    }

    /// Crush can leave its signs of work on the screen after a denial, until something makes it draw again.
    #[track_caller]
    pub fn redraw_if_stale(&self) {
        until("Crush has drawn the end of its turn", || {
            let now = self.world.explain(&self.name);
            if now["program"] != "crush" || now["ready"] == true {
                return Ok(());
            }
            if now["quiet_ms"].as_u64() > Some(3000) {
                signal(&now["program_pid"], Signal::SIGWINCH);
            }
            Err(now.to_string())
        });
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
