//! Who is in the foreground, and whose rules apply.

use super::{
    agent::Agent,
    catalog::Catalog,
    line::PromptLine,
    names::{Names, command_name, relayed_command},
    profile::{Profile, Role},
    relay::Relayed,
};
use crate::protocol::{
    probe::{Probe, Process},
    state::Kind,
};
use std::{rc::Rc, slice};

/// The shell that the terminal was started with.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Root {
    pub pid: i32,
    pub name: String,
    pub expects_hooks: bool,
}

pub struct Foreground {
    pub root: Root,
    /// The process group as it was last identified.
    pub group: i32,
    members: Vec<Process>,
    /// What that group has called itself in a status report.
    reporter: Option<String>,
    /// The last shell that was in the foreground.
    shell_name: String,
    /// `None` while a shell is.
    pub program: Option<Program>,
    /// An agent has left the shell, and nobody has used the shell since. Later commands of the same line may have run.
    pub agent_exited: bool,
}

/// Anything in the foreground that is not a shell.
pub struct Program {
    identity: Identity,
    pub rules: Rules,
}

/// How a program is read.
pub enum Rules {
    Agent(Agent),
    /// By the prompt in its profile.
    Repl(Rc<Profile>, PromptLine),
    /// It relays one terminal, as ssh does, so only the screen says what is behind it.
    Relay(Relayed),
    /// It relays several terminals, as tmux does. Each of those has its own proxy.
    Multiplexer,
    /// Its profile says that it is never ready, whatever its prompt looks like.
    NeverReady,
    /// It has no profile. `prompted` is whether it has been seen at a plain prompt.
    Unknown {
        line: PromptLine,
        prompted: bool,
    },
}

#[derive(Debug)]
struct Identity {
    name: String,
    profile: Option<Rc<Profile>>,
    /// It is a relay that was given a command with no profile.
    runs_command: bool,
}

impl Identity {
    fn role(&self) -> Option<Role> {
        self.profile.as_ref().map(|profile| profile.kind)
    }

    fn is_ordinary(&self) -> bool {
        self.runs_command || matches!(self.role(), None | Some(Role::Program))
    }
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.role() == other.role()
    }
}

impl Foreground {
    pub fn new(root: Root) -> Self {
        Self {
            shell_name: root.name.clone(),
            root,
            group: 0,
            members: Vec::new(),
            reporter: None,
            program: None,
            agent_exited: false,
        }
    }

    pub fn name(&self) -> &str {
        self.program.as_ref().map_or(&self.shell_name, Program::name)
    }

    pub fn kind(&self) -> Kind {
        self.program.as_ref().map_or(Kind::Shell, Program::kind)
    }

    pub fn profile(&self) -> Option<&Rc<Profile>> {
        let program = self.program.as_ref()?;
        program.agent().map(|agent| &agent.profile).or(program.identity.profile.as_ref())
    }

    /// Whether text that was meant for an agent could end up in the shell that it has left.
    pub fn shell_is_left_by_agent(&self) -> bool {
        self.agent_exited && matches!(self.kind(), Kind::Shell | Kind::Program)
    }

    /// The agent that gets the keys, here or behind a relay.
    pub fn agent_mut(&mut self) -> Option<&mut Agent> {
        self.program.as_mut()?.agent_mut()
    }

    /// Takes in what the kernel says, and the `app` of a status report. Returns whether another program has the terminal.
    pub fn follow(&mut self, probe: &Probe, app: Option<&str>, catalog: &Catalog) -> bool {
        let (group, members) = match relay_among(&probe.ancestors, catalog) {
            Some(relay) => (relay.pid, slice::from_ref(relay)),
            None => (probe.group, &probe.processes[..]),
        };
        let Some(leader) = members.first() else { return false };
        let has_new_report = app.is_some() && app != self.reporter.as_deref();
        if group == self.group && members == self.members && !has_new_report {
            return false;
        }
        if has_new_report || group != self.group {
            self.reporter = app.map(String::from);
        }
        let identity = self.identify_program(members, catalog);
        let current = self.program.as_ref().map(|program| &program.identity);
        let has_changed = group != self.group || identity.as_ref() != current;
        self.group = group;
        self.members = members.to_vec();
        if has_changed {
            self.agent_exited |= self.kind() == Kind::Agent;
            self.program = identity.map(Program::new);
        }
        if self.program.is_none() {
            self.shell_name = command_name(leader).into();
        }
        has_changed
    }

    /// Identifies the present program again. It starts afresh only if its own rules have changed.
    pub fn change_rules(&mut self, catalog: &Catalog) {
        let Some(program) = &mut self.program else { return };
        let identity = identify(&self.members, self.reporter.as_deref(), catalog);
        let digest = |profile: Option<&Rc<Profile>>| profile.map(|profile| profile.digest);
        if identity.role() == Some(Role::Shell) {
            self.program = None;
        } else if identity != program.identity
            || digest(identity.profile.as_ref()) != digest(program.identity.profile.as_ref())
        {
            program.take_rules_of(identity);
        } else if let Some(agent) = program.agent_mut()
            && let Some(profile) = catalog.by_name(&agent.profile.name)
        {
            // Behind a relay, the agent's profile is another than the program's.
            agent.profile = profile;
        }
    }

    /// `None` if this group is a shell.
    fn identify_program(&self, members: &[Process], catalog: &Catalog) -> Option<Identity> {
        // The first shell needs no profile, so that a plain prompt costs no parsing.
        let leader = members.first()?;
        if leader.pid == self.root.pid && command_name(leader) == self.root.name {
            return None;
        }
        Some(identify(members, self.reporter.as_deref(), catalog))
            .filter(|identity| identity.role() != Some(Role::Shell))
    }
}

/// A relay that makes no terminal of its own, such as su, gives the foreground away. It still stands for all behind it.
fn relay_among<'a>(ancestors: &'a [Process], catalog: &Catalog) -> Option<&'a Process> {
    ancestors.iter().rfind(|&process| identify(slice::from_ref(process), None, catalog).role() == Some(Role::Remote))
}

/// The first member that has a profile decides, so that a wrapper is looked through and an agent's tool is not.
fn identify(members: &[Process], reporter: Option<&str>, catalog: &Catalog) -> Identity {
    for (index, process) in members.iter().enumerate().filter(|(_, process)| !process.piped) {
        let names = Names::of(process, catalog);
        let found = catalog.find(|header| match header.kind {
            Role::Interpreter => false,
            // A script's subshells carry its arguments, but `make` and the like run plain shells.
            Role::Shell if index > 0 => false,
            _ => names.fit(&header.matcher, reporter),
        });
        if let Some(profile) = found {
            let name = if matches!(profile.kind, Role::Agent | Role::Repl) { &profile.name } else { names.shown };
            let runs_command = profile.kind == Role::Remote
                && relayed_command(process, &profile.matcher).is_some_and(|argv| {
                    identify(&[Process { argv, ..Process::default() }], None, catalog).is_ordinary()
                });
            return Identity { name: name.into(), profile: Some(profile), runs_command };
        }
    }
    let name = members.first().map_or("", |leader| Names::of(leader, catalog).shown);
    Identity { name: name.into(), profile: None, runs_command: false }
}

impl Program {
    fn new(identity: Identity) -> Self {
        let line = PromptLine::default();
        let rules = match identity.profile.clone() {
            None => Rules::Unknown { line, prompted: false },
            Some(profile) => match profile.kind {
                Role::Agent => Rules::Agent(Agent::new(profile)),
                Role::Repl => Rules::Repl(profile, line),
                Role::Remote if profile.input.is_some() => {
                    Rules::Relay(Relayed { profile, agent: None, line, runs_command: identity.runs_command })
                }
                Role::Remote => Rules::Multiplexer,
                Role::Shell | Role::Interpreter | Role::Program => Rules::NeverReady,
            },
        };
        Self { identity, rules }
    }

    /// An agent keeps what is remembered of its work, or a silent turn would pass for an empty box.
    fn take_rules_of(&mut self, identity: Identity) {
        match (&mut self.rules, &identity.profile) {
            (Rules::Agent(agent), Some(profile)) if profile.kind == Role::Agent => {
                agent.profile = profile.clone();
                self.identity = identity;
            }
            _ => *self = Self::new(identity),
        }
    }

    fn agent_mut(&mut self) -> Option<&mut Agent> {
        match &mut self.rules {
            Rules::Agent(agent) => Some(agent),
            Rules::Relay(relayed) => relayed.agent.as_mut(),
            _ => None,
        }
    }

    fn kind(&self) -> Kind {
        match self.rules {
            Rules::Agent(_) => Kind::Agent,
            Rules::Repl(..) | Rules::Unknown { prompted: true, .. } => Kind::Repl,
            Rules::Relay(Relayed { runs_command: true, .. }) => Kind::Program,
            Rules::Relay(_) | Rules::Multiplexer => Kind::Remote,
            Rules::NeverReady | Rules::Unknown { prompted: false, .. } => Kind::Program,
        }
    }

    fn name(&self) -> &str {
        self.agent().map_or(&self.identity.name, |agent| &agent.profile.name)
    }

    fn agent(&self) -> Option<&Agent> {
        match &self.rules {
            Rules::Agent(agent) => Some(agent),
            Rules::Relay(relayed) => relayed.agent.as_ref(),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each member of the group is written as `exe: arguments`.
    fn identify(group: &[&str]) -> (String, Option<Role>) {
        let process = |text: &&str| {
            let (exe, argv) = text.split_once(": ").unwrap();
            Process {
                exe: exe.into(),
                argv: argv.split(' ').map(|arg| arg.replace('_', " ")).collect(),
                ..Process::default()
            }
        };
        let identity = super::identify(&group.iter().map(process).collect::<Vec<_>>(), None, &Catalog::new(&[]));
        (identity.name.clone(), identity.role())
    }

    #[test]
    fn an_agent_is_found_however_it_was_started() {
        for (group, name) in [
            (&["/bin/node: node --max-old-space-size=9 /x/bin/gemini"][..], "gemini"),
            (
                &["/bin/node: npm_exec_@openai/codex", "/bin/dash: sh -c codex", "/bin/node: node /x/.bin/codex"],
                "codex",
            ),
            (&["/bin/bash: bash /home/me/bin/ai", "/x/claude.exe: claude", "/bin/python3: python3"], "claude"),
            (&["/home/me/.local/share/claude/versions/2.1.3: cc --continue"], "claude"),
            (&["/bin/node: node /x/node-modules/@anthropic-ai/claude-code/cli.js"], "claude"),
            (&["/bin/python3.11: python3 -m aider"], "aider"),
        ] {
            assert_eq!(identify(group), (name.into(), Some(Role::Agent)), "{group:?}");
        }
    }

    /// On macOS, `python3` starts the framework's `Python` in its place.
    #[test]
    fn the_framework_python_is_a_repl() {
        let python = "/Python.app/Contents/MacOS/Python";
        assert_eq!(identify(&[&format!("{python}: {python}")]), ("python".into(), Some(Role::Repl)));
    }

    #[test]
    fn sudo_is_a_session_only_for_a_shell_or_another_program_with_a_prompt() {
        for (line, runs_command) in [
            ("sudo sleep 2", true),
            ("sudo -Eu root LANG=C make install", true),
            ("sudo sh -c true", true),
            ("sudo sudo ls", true),
            ("su - web -c ls", true),
            ("sudo -s", false),
            ("sudo -iu web", false),
            ("sudo bash", false),
            ("sudo su -", false),
            ("sudo -u postgres psql", false),
            ("su - web", false),
            ("ssh -c aes128-ctr host", false),
        ] {
            let process = Process { argv: line.split(' ').map(Into::into).collect(), ..Process::default() };
            let identity = super::identify(&[process], None, &Catalog::new(&[]));
            assert_eq!((identity.role(), identity.runs_command), (Some(Role::Remote), runs_command), "{line}");
        }
    }

    #[test]
    fn a_name_that_ordinary_programs_share_needs_a_path_a_script_or_a_report() {
        for (process, name) in [
            ("/x/node-modules/@ampcode/cli/bin/amp.exe: amp", "amp"),
            ("/bin/node: node /usr/bin/cn", "continue"),
            ("/opt/homebrew/Cellar/block-goose-cli/1/bin/goose: goose", "goose"),
            ("/bin/auggie: auggie", "auggie"),
        ] {
            assert_eq!(identify(&[process]), (name.into(), Some(Role::Agent)));
        }
        for name in ["goose", "amp", "pi", "copilot", "agent", "forge"] {
            assert_eq!(identify(&[&format!("/usr/bin/{name}: {name}")]), (name.into(), None));
            let process = [Process { argv: vec![name.into()], ..Process::default() }];
            let role = |app| super::identify(&process, Some(app), &Catalog::new(&[])).role();
            assert_eq!((role(name), role("other")), (Some(Role::Agent), None), "{name}");
        }
    }

    #[test]
    fn look_alikes_have_no_profile() {
        for (process, name) in [
            ("/bin/vim: vim claude", "vim"),
            ("/x/claude.exe: claude -p hi", "claude"),
            ("/bin/python3: python3 server.py", "server.py"),
            ("/bin/python3: python3 -c input()", "python3"),
            ("/bin/node: npm_run_dev", "npm"),
            ("/bin/node: npm", "npm"),
            ("/bin/docker: docker build .", "docker"),
            ("/bin/bash: bash build.sh", "build.sh"),
        ] {
            assert_eq!(identify(&[process]), (name.into(), None));
        }
    }
}
