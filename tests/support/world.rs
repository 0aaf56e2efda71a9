use super::{NEXUS_SHELL, Term, deadline, has, signal, until};
use nix::{
    sys::signal::{Signal, kill, killpg},
    unistd::Pid,
};
use serde_json::{Value, json};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    sync::mpsc,
    thread,
};
use tempfile::TempDir;

pub struct World {
    _folder: TempDir,
    pub home: PathBuf,
    pub env: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
    }
}

impl Ran {
    /// Collects a program's output, and ends it if it hangs.
    pub fn wait_for(child: Child) -> Self {
        let (pid, (sender, receiver)) = (child.id(), mpsc::channel());
        thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
        let overdue = |_| {
            signal(&pid.into(), Signal::SIGKILL);
            receiver.recv().unwrap()
        };
        receiver.recv_timeout(deadline()).unwrap_or_else(overdue).into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }

    /// The element of a JSON array that is about this terminal.
    #[track_caller]
    pub fn about(&self, name: &str) -> Value {
        let found = self.json().as_array().unwrap().iter().find(|row| row["name"] == name).cloned();
        found.unwrap_or_else(|| panic!("nothing about {name} in {self:?}"))
    }
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let bin = Path::new(NEXUS_SHELL).parent().unwrap();
        let path = format!("{0}:{0}/examples:/usr/bin:/bin:{1}", bin.display(), env::var("PATH").unwrap());
        let at = |name: &str| home.join(name).display().to_string();
        let env = [
            ("HOME", home.display().to_string()),
            ("NEXUS_RUNTIME_DIR", at("run")),
            ("XDG_CONFIG_HOME", at(".config")),
            ("TMUX_TMPDIR", home.display().to_string()),
            ("PATH", path),
            ("SHELL", "/bin/bash".into()),
            ("TERM", "xterm-256color".into()),
            ("LANG", "C.UTF-8".into()),
        ];
        let mut world = Self { _folder: folder, env: env.map(|(name, value)| (name.into(), value)).into(), home };
        world.env.extend(env::vars().filter(|(name, _)| name == "NEXUS_EVIDENCE"));
        world.write(".bashrc", "PS1='bash$ '\n");
        world.write(".zshrc", "PS1='zsh%% '\n");
        world.write(".zshenv", "skip_global_compinit=1\n");
        world.write(".config/fish/config.fish", "set fish_greeting\nfunction fish_prompt; echo 'fish> '; end\n");
        // Without these, fish starts a long job that reads every man page.
        world.write(".local/share/fish/generated_completions/none", "");
        world.write(".cache/fish/generated_completions/none", "");
        world
    }

    /// For use where `/run` is the test's own. [`Self::states`] finds nothing in such a world.
    pub fn with_default_runtime_folder() -> Self {
        let mut world = Self::new();
        world.env.retain(|(name, _)| name != "NEXUS_RUNTIME_DIR");
        world
    }

    /// Proxies that start from now on get only the evidence that macOS gives.
    pub fn imitate_macos(&mut self) {
        self.env.push(("NEXUS_EVIDENCE".into(), "macos".into()));
    }

    /// The rc file of a shell, from the home folder.
    pub fn rc_file(shell: &str) -> String {
        if shell == "fish" { ".config/fish/config.fish".into() } else { format!(".{shell}rc") }
    }

    /// Follows the set-up in the README.
    pub fn add_init_line(&self, shell: &str) {
        let rc = Self::rc_file(shell);
        self.write(&rc, &(self.nexus(&["init", shell]).exits(0).out + &self.read(&rc)));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn append(&self, name: &str, text: &str) {
        self.write(name, &(self.read(name) + text));
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    /// A file's text; empty if there is none.
    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into()
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(self.env.iter().cloned()).current_dir(&self.home);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, program: &str, args: &[&str]) -> Ran {
        let child = self.command(program, args).spawn();
        Ran::wait_for(child.unwrap_or_else(|error| panic!("cannot run {program}: {error}; run scripts/test")))
    }

    pub fn nexus(&self, args: &[&str]) -> Ran {
        self.run(env!("CARGO_BIN_EXE_nexus"), args)
    }

    pub fn send(&self, args: &[&str]) -> Ran {
        self.run(env!("CARGO_BIN_EXE_nexus-send"), args)
    }

    /// A wrapped shell, which may still be starting.
    pub fn start(&self, name: &str, shell: &str) -> Term {
        Term::spawn(self.command(NEXUS_SHELL, &["--name", name, "--shell", shell]))
    }

    /// `nexus attach` on a terminal of its own.
    pub fn attach(&self, args: &[&str]) -> Term {
        Term::spawn(self.command("nexus", &[&["attach"], args].concat()))
    }

    /// A wrapped shell at its prompt.
    #[track_caller]
    pub fn open(&self, name: &str, shell: &str) -> Term {
        let term = self.start(name, shell);
        self.ready(name);
        term
    }

    /// A wrapped bash that has run `command` and reached this state.
    #[track_caller]
    pub fn running(&self, name: &str, command: &str, state: Value) -> Term {
        let term = self.open(name, "bash");
        term.types(&format!("{command}\r"));
        self.until(name, json!({"command": command}));
        self.until(name, state);
        term
    }

    /// The fake agent, waiting, with its profile installed.
    #[track_caller]
    pub fn agent(&self, name: &str, quirk: &str) -> Term {
        self.write(".config/nexus/profiles/gizmo.toml", include_str!("../fake/profile.toml"));
        self.running(name, format!("fake agent {quirk}").trim(), json!({"kind": "agent", "ready": true}))
    }

    /// The prompts that the fake agent has taken.
    pub fn prompts(&self) -> Vec<String> {
        self.read("prompts").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Every published state, read from the files.
    pub fn states(&self) -> Vec<Value> {
        let Some((_, root)) = self.env.iter().rfind(|(name, _)| name == "NEXUS_RUNTIME_DIR") else { return Vec::new() };
        let files =
            fs::read_dir(root).into_iter().flatten().flatten().map(|folder| fs::read(folder.path().join("state.json")));
        files.flatten().map(|json| serde_json::from_slice(&json).unwrap()).collect()
    }

    pub fn state(&self, name: &str) -> Value {
        self.states().into_iter().find(|state| state["name"] == name).unwrap_or_default()
    }

    /// Waits until a terminal's state has these fields.
    #[track_caller]
    pub fn until(&self, name: &str, wanted: Value) -> Value {
        let found = std::panic::catch_unwind(|| {
            until(&format!("{name} is {wanted}"), || {
                Some(self.state(name)).filter(|state| has(state, &wanted)).ok_or(String::new())
            })
        });
        let show = |command| self.nexus(&[command, name]).out;
        let Ok(state) = found else {
            panic!("{name} is not {wanted}: {}\n{}{}", self.state(name), show("explain"), show("read"))
        };
        state
    }

    #[track_caller]
    pub fn ready(&self, name: &str) -> Value {
        self.until(name, json!({"ready": true}))
    }

    /// Unlike [`Self::ready`], this is not satisfied by a state from before keys that the proxy has had.
    #[track_caller]
    pub fn ready_now(&self, name: &str) {
        until(&format!("{name} is ready"), || {
            Some(self.explain(name)).filter(|now| now["ready"] != true).map_or(Ok(()), |now| Err(now.to_string()))
        });
    }

    /// The state as the proxy judges it now.
    #[track_caller]
    pub fn explain(&self, name: &str) -> Value {
        self.nexus(&["explain", name, "--json"]).exits(0).json()
    }

    /// The state once the terminal has been quiet for longer than the proxy waits for any proof.
    #[track_caller]
    pub fn settled(&self, name: &str) -> Value {
        until(&format!("{name} is quiet"), || {
            let now = self.explain(name);
            if now["quiet_ms"].as_u64() > Some(700) { Ok(now) } else { Err(now.to_string()) }
        })
    }

    pub fn fifo(&self, name: &str) -> PathBuf {
        self.path("run").join(self.state(name)["id"].as_str().unwrap()).join("input")
    }
}

impl Drop for World {
    /// A relay such as `script` outlives the hang-up that ends everything else.
    fn drop(&mut self) {
        self.end_windowless();
        // One that is kept may not have noticed yet that its window has gone.
        for state in self.states().iter().filter(|state| state["keep"] == true) {
            let _ = kill(Pid::from_raw(state["pid"].as_i64().unwrap() as i32), Signal::SIGTERM);
        }
        for state in self.states().iter().filter(|state| state["kind"] == "remote") {
            let _ = killpg(Pid::from_raw(state["program_pid"].as_i64().unwrap() as i32), Signal::SIGKILL);
        }
    }
}
