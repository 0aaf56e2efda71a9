//! Evidence and profiles in; a state and its reason out. Pure.

mod agent;
mod catalog;
mod evidence;
mod input_box;
mod line;
mod profile;
mod program;
mod question;
pub mod reply;
mod shell;
mod typing;

pub use catalog::{Catalog, Source};
pub use evidence::Question;
pub use profile::{Keys, Profile, ReplyFile, Role};
pub use question::asks_for_secret;

use crate::{
    config::Pattern,
    hooks::Mark,
    input::Input,
    protocol::{
        clock::{Clock, Time},
        probe::{Probe, Process},
        state::{Dialog, Kind, State, Status},
        text::gist,
    },
    screen::Screen,
};
use catalog::command_name;
use evidence::{Activity, Evidence, Finding};
use program::Program;
use shell::Shell;
use std::{
    hash::{DefaultHasher, Hash, Hasher},
    rc::Rc,
};
use typing::Typing;

/// The shell that the terminal was started with.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Root {
    pub pid: i32,
    pub name: String,
    pub expects_hooks: bool,
}

/// The published status, and what delivery needs to know beyond it.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub status: Status,
    pub profile: Option<Rc<Profile>>,
    /// The text in the input, if the caret is in it.
    pub input: Option<String>,
    /// The rows and columns above an agent's input box.
    pub transcript: Option<(usize, usize)>,
    pub question: Option<Question>,
    /// Someone has pressed a key or moved the mouse in the present dialog.
    pub dialog_touched: bool,
    /// Not ready only for want of a moment's proof.
    pub soon: bool,
}

impl Verdict {
    /// The profile of the agent in the foreground, here or behind a relay.
    pub fn agent(&self) -> Option<&Rc<Profile>> {
        self.profile.as_ref().filter(|profile| profile.kind == Role::Agent)
    }
}

pub struct Detector {
    root: Root,
    pub catalog: Catalog,
    /// The user's terminal is lent to the assistant's chat.
    pub lent: bool,
    cli_prompts: Vec<Pattern>,
    typing: Typing,
    activity: Activity,
    title: String,
    shell: Shell,
    /// The foreground group as it was last identified. `program` is `None` while it is a shell.
    group: (i32, Vec<Process>),
    shell_name: String,
    program: Option<Program>,
    /// Whether the last probe found a job with the terminal in raw mode, which takes keys as they come.
    raw_job: bool,
    keys_went_to_job: bool,
    agent_exited: bool,
    dialog_count: u64,
    dialog_touched: bool,
    verdict: Verdict,
}

impl Detector {
    pub fn new(root: Root, catalog: Catalog, cli_prompts: Vec<Pattern>) -> Self {
        let status =
            Status { program: root.name.clone(), reason: format!("{}: starting", root.name), ..Status::default() };
        Self {
            shell: Shell::new(root.pid, root.expects_hooks),
            shell_name: root.name.clone(),
            root,
            catalog,
            lent: false,
            cli_prompts,
            typing: Typing::default(),
            activity: Activity::default(),
            title: String::new(),
            group: Default::default(),
            program: None,
            raw_job: false,
            keys_went_to_job: false,
            agent_exited: false,
            dialog_count: 0,
            dialog_touched: false,
            verdict: Verdict { status, ..Verdict::default() },
        }
    }

    pub fn root(&self) -> &Root {
        &self.root
    }

    /// The latest judgement.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    pub fn shell(&self) -> &Shell {
        &self.shell
    }

    pub fn output_at(&self) -> Time {
        self.activity.output_at
    }

    /// Whether knowing who reads the terminal could change the next judgement. That is the costly part of a probe.
    pub fn wants_readers(&self, now: Time) -> bool {
        let at_marked_prompt =
            self.shell.prompting().is_some() && !self.typing.ahead && self.verdict.status.state == State::Idle;
        // No rule asks before the output has paused.
        !at_marked_prompt && self.verdict.transcript.is_none() && now >= self.activity.output_at + question::QUIET / 2
    }

    /// The exact text of the current line, if it was only typed or pasted.
    pub fn typed_line(&self) -> Option<String> {
        self.typing.line().filter(|line| !line.is_empty())
    }

    pub fn output(&mut self, now: Time) {
        (self.activity.output_at, self.typing.answered) = (now, true);
    }

    pub fn mark(&mut self, mark: Mark, screen: &Screen) {
        self.shell.mark(mark, screen, &mut self.typing);
    }

    pub fn input(&mut self, input: Input, bytes: &[u8], now: Time) {
        let status = &mut self.verdict.status;
        if status.state == State::Blocked && (input.is_key() || input == Input::Hover) {
            self.dialog_touched = true;
            self.dialog_count += u64::from(input.is_key() && !self.verdict.question.as_ref().is_some_and(|q| q.secret));
        }
        if let Input::Focus(focused) = input {
            self.activity.unfocused = !focused;
        }
        let mut input = input;
        if let Some(agent) = self.program.as_mut().and_then(|program| program.agent.as_mut()) {
            agent.key(input, self.typing.chars > 0);
            input = if input == Input::LineFeed { Input::Text } else { input };
        }
        let at_shell = self.shell.prompting().is_some() || self.program.is_none() && status.state == State::Idle;
        if input.is_key() {
            // No judgement has seen this key yet.
            (status.draft, status.ready) = (status.draft || status.ready, false);
            self.keys_went_to_job = self.raw_job && !at_shell;
            self.agent_exited &= !at_shell;
        }
        if at_shell && matches!(input, Input::Enter | Input::LineFeed) {
            self.shell.enter(self.typing.line().filter(|_| !self.typing.ahead && !self.typing.entered));
        }
        let at_prompt = at_shell || self.program.is_some() && status.state.at_input();
        self.typing.key(input, bytes, now, at_prompt);
    }

    /// `cwd` is the foreground program's folder, which may be part of a prompt. `in_transit` is whether input has
    /// begun that has not reached the program whole.
    pub fn judge(
        &mut self,
        screen: &Screen,
        probe: &Probe,
        cwd: &str,
        in_transit: bool,
        clock: &mut Clock,
    ) -> &Verdict {
        self.watch(screen, clock.now);
        self.follow(probe);
        let mut seen = Evidence { screen, probe, activity: &self.activity, typing: &mut self.typing, clock };
        let finding = match &mut self.program {
            _ if probe.processes.is_empty() => Finding::new(State::Running, "changing programs").soon(),
            Some(program) => program.judge(&mut seen, &self.catalog, &self.cli_prompts),
            None => self.shell.judge(&mut seen, cwd),
        };
        let finding = if self.lent { Finding::draft(finding.state, "the assistant's chat is open") } else { finding };
        let unsure = in_transit && finding.state.at_input() && !finding.draft;
        self.conclude(
            if unsure { Finding { draft: true, reason: "keys are on their way", ..finding }.soon() } else { finding },
            probe,
        );
        &self.verdict
    }

    fn watch(&mut self, screen: &Screen, now: Time) {
        let activity = &mut self.activity;
        activity.motion.see(screen.fingerprint(0), activity.output_at);
        if self.title != screen.reports().title {
            (self.title, activity.title_at) = (screen.reports().title.clone(), now);
        }
    }

    /// Notices a change of program.
    fn follow(&mut self, probe: &Probe) {
        // A relay that makes no terminal of its own gives the foreground away, and still stands for all behind it.
        let relay = probe.ancestors.chunks(1).rfind(|one| self.catalog.identify(one).role() == Some(Role::Remote));
        let (group, processes) = relay.map_or((probe.group, &probe.processes[..]), |relay| (relay[0].pid, relay));
        let Some(leader) = processes.first() else { return };
        if (self.group.0, &self.group.1[..]) != (group, processes) {
            let same_group = std::mem::replace(&mut self.group, (group, processes.to_vec())).0 == group;
            let name = command_name(leader);
            // The first shell needs no profile, so that a plain prompt costs no parsing.
            let is_root = leader.pid == self.root.pid && name == self.root.name;
            let identity =
                (!is_root).then(|| self.catalog.identify(processes)).filter(|it| it.role() != Some(Role::Shell));
            let current = self.program.as_ref().map(|program| &program.identity);
            if !same_group
                || current.map(|it| (&it.name, it.role())) != identity.as_ref().map(|it| (&it.name, it.role()))
            {
                let was_agent = self.program.as_ref().is_some_and(|program| program.kind() == Kind::Agent);
                self.agent_exited = identity.is_none() && (was_agent || self.agent_exited);
                if std::mem::take(&mut self.keys_went_to_job) {
                    // The job probably took them, but only the screen can say that none was left over.
                    self.typing.drop_line();
                    self.typing.touched = true;
                }
                self.program = identity.map(Program::new);
            }
            if self.program.is_none() {
                self.shell_name = name.into();
            }
        }
        self.raw_job = self.program.is_some() && !probe.canonical;
    }

    fn conclude(&mut self, finding: Finding, probe: &Probe) {
        let program = self.program.as_ref();
        let name = program.map_or(self.shell_name.as_str(), Program::name);
        if finding.question.is_some() != self.verdict.question.is_some() {
            (self.dialog_count, self.dialog_touched) = (self.dialog_count + 1, false);
        }
        let dialog = finding.question.as_ref().map(|question| {
            let mut hasher = DefaultHasher::new();
            (probe.group, self.dialog_count, gist(&question.text)).hash(&mut hasher);
            Dialog { id: format!("{:08x}", hasher.finish() as u32), text: question.text.clone() }
        });
        let status = Status {
            state: finding.state,
            kind: program.map_or(Kind::Shell, Program::kind),
            program: name.into(),
            program_pid: self.group.0,
            ready: finding.state.at_input() && !finding.draft,
            draft: finding.draft,
            reason: format!("{name}: {}", finding.reason),
            dialog,
            hooked: self.shell.hooked,
            agent_exited: self.agent_exited,
        };
        self.verdict = Verdict {
            status,
            profile: program.and_then(Program::profile).cloned(),
            input: finding.input,
            transcript: finding.transcript,
            question: finding.question,
            dialog_touched: self.dialog_touched,
            soon: finding.soon,
        };
    }
}
