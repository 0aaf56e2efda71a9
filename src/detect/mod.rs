//! Evidence and profiles in; a state and its reason out. Pure.
//!
//! `foreground` says whose rules apply. `shell`, `program` and `agent` judge by them. `turn` follows the verdicts
//! through the life of a command or an agent's turn.

mod agent;
mod catalog;
mod choices;
mod evidence;
mod foreground;
mod infer;
pub mod learn;
mod line;
mod names;
mod profile;
mod program;
mod question;
mod relay;
mod reply_rules;
mod resume_rules;
mod shell;
mod timing;
pub mod turn;
mod typing;
mod verdict;

pub use catalog::{Catalog, Source};
pub use choices::{Choices, Layout};
pub use foreground::Root;
pub use profile::{Keys, Profile};
pub use question::asks_for_secret;
pub use reply_rules::ReplyFile;
pub use resume_rules::{MessageRules, ResumeRules};
pub use shell::MarkTally;
pub use verdict::Verdict;

use crate::{
    hooks::Mark,
    input::Input,
    protocol::{
        clock::{Clock, Time},
        probe::Probe,
        state::{Dialog, State, Status},
        text::gist,
    },
    screen::Screen,
};
use evidence::{Activity, Evidence, Finding, KEYS_UNDER_WAY};
pub use evidence::{Advice, Question};
use foreground::{Foreground, Rules};
use shell::ShellState;
use std::hash::{DefaultHasher, Hash, Hasher};
use timing::PROMPT_SILENCE;
use typing::Typing;

pub struct Detector {
    catalog: Catalog,
    /// The user's terminal is lent to the assistant's chat.
    pub lent: bool,
    foreground: Foreground,
    shell: ShellState,
    typing: Typing,
    activity: Activity,
    /// Whether the last probe found a job with the terminal in raw mode, which takes keys as they come.
    raw_job: bool,
    /// The last key was pressed while there was such a job.
    keys_went_to_job: bool,
    dialog: DialogUse,
    verdict: Verdict,
}

/// What sets one dialog apart from the next, even if both show the same text.
#[derive(Default)]
struct DialogUse {
    /// It counts each opening and closing, and each key that may have answered or changed it.
    changes: u64,
    touched: bool,
}

impl Detector {
    pub fn new(root: Root, catalog: Catalog) -> Self {
        let status =
            Status { program: root.name.clone(), reason: format!("{}: starting", root.name), ..Status::default() };
        Self {
            catalog,
            lent: false,
            shell: ShellState::new(root.pid, root.expects_hooks),
            foreground: Foreground::new(root),
            typing: Typing::default(),
            activity: Activity::default(),
            raw_job: false,
            keys_went_to_job: false,
            dialog: DialogUse::default(),
            verdict: Verdict { status, ..Verdict::default() },
        }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The next judgement goes by these rules, also for a program that is running already.
    pub fn set_catalog(&mut self, catalog: Catalog) {
        self.foreground.change_rules(&catalog);
        self.catalog = catalog;
    }

    pub fn root(&self) -> &Root {
        &self.foreground.root
    }

    /// The latest judgement.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    pub fn shell(&self) -> &ShellState {
        &self.shell
    }

    pub fn output_at(&self) -> Time {
        self.activity.output_at
    }

    /// Whether the screen shows other terminals, as it does under tmux.
    pub fn shows_other_terminals(&self) -> bool {
        self.foreground.program.as_ref().is_some_and(|program| matches!(program.rules, Rules::Multiplexer))
    }

    /// Whether knowing who reads the terminal could change the next judgement. That is the costly part of a probe.
    pub fn wants_readers(&self, now: Time) -> bool {
        let typing = &self.typing;
        let has_open_keys =
            typing.typed_ahead() || typing.awaits_prompt() || typing.is_touched() && !typing.has_chars();
        let at_marked_prompt = self.shell.is_prompting() && !has_open_keys && self.verdict.status.state == State::Idle;
        let at_input_box = self.verdict.transcript.is_some() && self.raw_job;
        // No rule asks before the output has paused.
        let has_paused = now >= self.activity.output_at + PROMPT_SILENCE / 2;
        has_paused && !at_marked_prompt && !at_input_box
    }

    /// The exact text of the current line, if it was only typed or pasted.
    pub fn typed_line(&self) -> Option<String> {
        self.typing.line().filter(|line| !line.is_empty())
    }

    pub fn output(&mut self, now: Time) {
        self.activity.output_at = now;
        self.typing.output_came();
    }

    pub fn mark(&mut self, mark: Mark, screen: &Screen) {
        self.shell.mark(mark, screen, &mut self.typing);
    }

    /// Takes in input that has reached the program.
    pub fn input(&mut self, mut input: Input, bytes: &[u8], now: Time) {
        self.note_use_of_dialog(input);
        self.shell.key(input);
        if let Input::Focus(focused) = input {
            self.activity.unfocused = !focused;
        }
        if let Some(agent) = self.foreground.agent_mut() {
            agent.key(input, bytes, self.typing.has_chars(), now);
            if input == Input::LineFeed {
                input = Input::Text;
            }
        }
        let state = self.verdict.status.state;
        let has_program = self.foreground.program.is_some();
        let at_shell = self.shell.is_prompting() || !has_program && state == State::Idle;
        if input.is_key() {
            self.distrust_verdict();
            self.keys_went_to_job = self.raw_job && !at_shell;
            if at_shell {
                self.foreground.agent_exited = false;
            }
        }
        if at_shell && matches!(input, Input::Enter | Input::LineFeed) {
            let is_whole_line = !self.typing.typed_ahead() && !self.typing.awaits_prompt();
            self.shell.enter(if is_whole_line { self.typing.line() } else { None });
        }
        self.typing.key(input, bytes, now, at_shell || has_program && state.at_input());
    }

    /// No judgement has seen the latest key, so what was ready is a draft until one has.
    fn distrust_verdict(&mut self) {
        let status = &mut self.verdict.status;
        if status.ready {
            status.ready = false;
            status.draft = true;
        }
    }

    fn note_use_of_dialog(&mut self, input: Input) {
        let Some(question) = self.verdict.question.as_ref().filter(|_| input.is_key() || input == Input::Hover) else {
            return;
        };
        self.dialog.touched = true;
        // An answer looks for the highlight itself.
        let moves_highlight = input == Input::Move && question.choices.highlight.is_some();
        // The id is published, and must not tell how long a password is.
        if input.is_key() && !question.secret && !moves_highlight {
            self.dialog.changes += 1;
        }
    }

    /// `cwd` is the foreground program's folder, which may be part of a prompt. `in_transit` is whether input has
    /// begun that has not reached the program whole.
    pub fn judge(&mut self, screen: &Screen, probe: &Probe, cwd: &str, in_transit: bool, clock: &mut Clock) {
        self.activity.see(screen, clock.now);
        let mut seen = Evidence { screen, probe, activity: &self.activity, typing: &mut self.typing, clock };
        let mut finding = match &mut self.foreground.program {
            _ if probe.processes.is_empty() => Finding::new(State::Running, "changing programs").soon(),
            Some(program) => program::judge(&mut program.rules, &mut seen, &self.catalog),
            None => self.shell.judge(&mut seen, cwd),
        };
        if self.lent {
            finding = Finding::draft(finding.state, "the assistant's chat is open");
        } else if in_transit && finding.state.at_input() && !finding.draft {
            finding = Finding { draft: true, reason: KEYS_UNDER_WAY, ..finding }.soon();
        }
        self.conclude(finding, probe, clock.now);
    }

    /// Call this before each judgement. Returns whether another process group has the terminal.
    pub fn follow_foreground(&mut self, probe: &Probe, screen: &Screen) -> bool {
        if probe.processes.is_empty() {
            return false;
        }
        let group_before = self.foreground.group;
        if self.foreground.follow(probe, screen.reports().app(), &self.catalog) && self.keys_went_to_job {
            // The job probably took them, but only the screen can say that none was left over.
            self.keys_went_to_job = false;
            self.typing.forget_line();
            self.typing.touch();
        }
        self.raw_job = self.foreground.program.is_some() && !probe.canonical;
        self.foreground.group != group_before
    }

    fn conclude(&mut self, finding: Finding, probe: &Probe, now: Time) {
        if finding.question.is_some() != self.verdict.question.is_some() {
            self.dialog = DialogUse { changes: self.dialog.changes + 1, touched: false };
        }
        let name = self.foreground.name();
        let status = Status {
            state: finding.state,
            kind: self.foreground.kind(),
            program: name.into(),
            program_pid: self.foreground.group,
            ready: finding.state.at_input() && !finding.draft,
            draft: finding.draft,
            reason: format!("{name}: {}", finding.reason),
            dialog: finding.question.as_ref().map(|question| self.dialog.publish(question, probe.group)),
            hooked: self.shell.hooked,
            agent_exited: self.foreground.shell_is_left_by_agent(),
            rules: self.foreground.profile().map(|profile| profile.source),
            rules_outdated: finding.advice == Some(Advice::ProfileOutdated),
        };
        let is_same_dialog = dialog_id(&status) == dialog_id(&self.verdict.status);
        self.verdict = Verdict {
            status,
            profile: self.foreground.profile().cloned(),
            input: finding.input,
            transcript: finding.transcript,
            question: finding.question,
            dialog_touched: self.dialog.touched,
            dialog_since: if is_same_dialog { self.verdict.dialog_since } else { now },
            soon: finding.soon,
            needs_reset: finding.needs_reset,
            advice: finding.advice,
        };
    }
}

fn dialog_id(status: &Status) -> Option<&str> {
    status.dialog.as_ref().map(|dialog| dialog.id.as_str())
}

impl DialogUse {
    fn publish(&self, question: &Question, group: i32) -> Dialog {
        let mut hasher = DefaultHasher::new();
        (group, self.changes, gist(question.fixed_text.as_ref().unwrap_or(&question.text))).hash(&mut hasher);
        Dialog {
            id: format!("{:08x}", hasher.finish() as u32),
            text: question.text.clone(),
            choices: question.choices.labels(),
            always: question.choices.always.map(|index| index + 1),
            yes_no: question.deny.is_some() && !question.secret,
        }
    }
}
