//! A shell in the foreground: by its marks if it has hooks, else by the prompt learned from it.

mod command;
mod learned;

use super::{
    evidence::{Evidence, Finding, Question},
    line::{Looks, PromptLine},
    question,
    timing::{HOOKS_OVERDUE, KEYS_AHEAD_DRAWN, PROMPT_SILENCE, UNMARKED_PROMPT_SILENCE},
    typing::Typing,
};
use crate::{
    hooks::{Mark, Prompt, Quirk, Step},
    input::Input,
    protocol::state::State,
    screen::{Position, Screen},
};
use command::CommandText;
use learned::LearnedPrompt;

#[derive(Clone, Copy, Debug, PartialEq)]
enum ShellPhase {
    /// No mark has come; hooks may be on their way.
    Starting,
    /// Between a command's end and the prompt.
    Done,
    Prompt(Prompt),
    Command,
}

/// What the marks have said, whichever shell sent them.
#[derive(Clone, Debug, Default)]
pub struct MarkTally {
    /// How many commands have begun or ended.
    pub boundaries: u64,
    /// The latest mark is that of a continuation prompt.
    pub continuing: bool,
    /// The row on which the last command ended.
    pub prompt_row: Option<u64>,
    /// Those of the present prompt.
    pub quirks: Vec<Quirk>,
    /// The last command as the shell itself gave it, if it does.
    pub reported: Option<String>,
}

pub struct ShellState {
    /// The shell that sent the latest mark, or that will send the first.
    pid: i32,
    phase: ShellPhase,
    expects_hooks: bool,
    /// A command has started, so the next end mark carries its status. An empty line's carries an old one.
    awaits_status: bool,
    /// The prompt was marked again after Enter, with no command's mark before that.
    is_reprompted: bool,
    /// Enter was pressed, here or ahead of this prompt, and the shell may not have got to it yet.
    has_enter_to_read: bool,
    line: PromptLine,
    /// The arguments of the last shell seen in the foreground. A subshell has its parent's.
    argv: Vec<String>,
    learned: Option<LearnedPrompt>,
    command: CommandText,
    pub tally: MarkTally,
    pub hooked: bool,
    pub last_exit: Option<i32>,
    pub cwd: String,
}

impl ShellState {
    pub fn new(pid: i32, expects_hooks: bool) -> Self {
        Self {
            pid,
            phase: ShellPhase::Starting,
            expects_hooks,
            awaits_status: false,
            is_reprompted: false,
            has_enter_to_read: false,
            line: PromptLine::default(),
            argv: Vec::new(),
            learned: None,
            command: CommandText::default(),
            tally: MarkTally::default(),
            hooked: false,
            last_exit: None,
            cwd: String::new(),
        }
    }

    /// Whether the marks say that a shell is at a prompt.
    pub fn is_prompting(&self) -> bool {
        matches!(self.phase, ShellPhase::Prompt(_))
    }

    pub fn in_command(&self) -> bool {
        self.phase == ShellPhase::Command
    }

    pub fn pid(&self) -> i32 {
        self.pid
    }

    /// Whether the next line break may be the unmarked start of a command.
    pub fn may_start_unmarked(&self) -> bool {
        self.has_enter_to_read && self.is_prompting() && self.tally.quirks.contains(&Quirk::NoStartMark)
    }

    /// Whether the cursor has gone below a line that holds something to run.
    pub fn has_taken_line(&self, screen: &Screen) -> bool {
        let Some(start) = self.line.start().filter(|_| screen.row(screen.cursor().1).is_blank()) else { return false };
        let line = screen.transcript(start, screen.position()).text;
        let is_whole = line.trim_end().lines().count() >= self.command.entered_lines();
        self.tally.continuing || is_whole && !(line.trim().is_empty() || line.trim_start().starts_with('#'))
    }

    /// A key has reached the terminal, whatever is in its foreground.
    pub fn key(&mut self, input: Input) {
        match input {
            Input::Enter | Input::LineFeed => self.has_enter_to_read = true,
            Input::Interrupt => self.has_enter_to_read = false,
            _ => {}
        }
    }

    /// The current or last command.
    pub fn command(&self) -> Option<&str> {
        self.command.last.as_deref()
    }

    /// The marks that bring a new detector to this phase.
    pub fn marks(&self) -> Vec<Mark> {
        let done = Step::Done { status: self.last_exit.unwrap_or(0), cwd: self.cwd.clone() };
        let steps = match self.phase {
            ShellPhase::Starting => vec![],
            ShellPhase::Done => vec![done],
            ShellPhase::Prompt(prompt) => {
                let quirks = self.tally.quirks.iter().copied().map(Step::Quirk);
                [done].into_iter().chain(quirks).chain([Step::Prompt(prompt)]).collect()
            }
            ShellPhase::Command => vec![done, Step::Command(self.command.last.clone())],
        };
        steps.into_iter().map(|step| Mark { pid: self.pid, step }).collect()
    }

    pub fn last_mark(&self) -> Option<String> {
        let what = match self.phase {
            ShellPhase::Starting => return None,
            ShellPhase::Done => "D (command ended)",
            ShellPhase::Prompt(Prompt::More) => "B (continuation prompt)",
            ShellPhase::Prompt(_) => "B (prompt)",
            ShellPhase::Command => "C (command started)",
        };
        Some(format!("{what} from pid {}", self.pid))
    }

    /// Enter was pressed at this shell's prompt, on a line that is `typed` if that is known.
    pub fn enter(&mut self, typed: Option<String>) {
        self.is_reprompted = false;
        self.tally.reported = None;
        if self.is_prompting() {
            self.command.entered(typed);
        } else {
            self.command.entered_unmarked(typed);
        }
    }

    pub fn mark(&mut self, mark: Mark, screen: &Screen, typing: &mut Typing) {
        self.pid = mark.pid;
        self.tally.continuing = mark.step == Step::Prompt(Prompt::More);
        match mark.step {
            Step::Done { status, cwd } => self.command_ended(status, cwd, screen, typing),
            Step::Prompt(prompt) => self.prompt_drawn(prompt, screen, typing),
            Step::Command(text) => self.command_started(text, screen),
            Step::Quirk(quirk) if self.tally.quirks.contains(&quirk) => {}
            Step::Quirk(quirk) => self.tally.quirks.push(quirk),
        }
    }

    fn command_ended(&mut self, status: i32, cwd: String, screen: &Screen, typing: &mut Typing) {
        if self.awaits_status {
            self.awaits_status = false;
            self.last_exit = Some(status);
        }
        self.cwd = cwd;
        self.hooked = true;
        self.tally.boundaries += 1;
        self.tally.prompt_row = Some(screen.position().row);
        self.tally.quirks.clear();
        self.command.forget_lines();
        self.line.unplace();
        typing.prompt_came();
        self.phase = ShellPhase::Done;
    }

    fn prompt_drawn(&mut self, prompt: Prompt, screen: &Screen, typing: &mut Typing) {
        self.is_reprompted = self.is_prompting() && prompt == Prompt::Primary && typing.awaits_prompt();
        // Ctrl-L and a resize repeat this mark with text on the line, so only a first one starts afresh.
        if !self.is_prompting() || !self.hooked {
            self.hooked = self.phase == ShellPhase::Done;
            typing.prompt_came();
            if !self.hooked {
                typing.expect_keys_ahead();
            }
        }
        match prompt {
            Prompt::Primary => self.line.place(screen),
            Prompt::More => {
                self.command.keep_line(screen, self.line.start(), Position::start_of(screen.position().row));
                self.line.place(screen);
            }
            _ => self.line.unplace(),
        }
        self.phase = ShellPhase::Prompt(prompt);
    }

    fn command_started(&mut self, text: Option<String>, screen: &Screen) {
        self.tally.reported.clone_from(&text);
        if text.is_some() {
            self.command.started(text);
        } else if !self.in_command() {
            // A paste of several commands gives this mark for each, and the first stands for all.
            self.command.keep_line(screen, self.line.start(), screen.position());
            self.command.started(None);
        }
        self.awaits_status = true;
        self.tally.boundaries += 1;
        self.phase = ShellPhase::Command;
    }

    /// Notices that another shell is in the foreground: a nested one, or one that replaced this by `exec`.
    fn follow(&mut self, seen: &Evidence) {
        let Some(leader) = seen.probe.processes.first().filter(|leader| leader.argv != self.argv) else { return };
        let is_first = self.argv.is_empty();
        self.argv.clone_from(&leader.argv);
        if is_first {
            return;
        }
        self.learned = None;
        let has_own_marks = self.is_prompting() && self.pid == seen.probe.group || self.phase == ShellPhase::Done;
        if !has_own_marks {
            self.do_without_hooks();
            self.line = PromptLine::default();
        }
    }

    fn do_without_hooks(&mut self) {
        self.phase = ShellPhase::Starting;
        self.expects_hooks = false;
        self.hooked = false;
        self.tally.quirks.clear();
    }

    /// `cwd` may be part of the prompt.
    pub fn judge(&mut self, seen: &mut Evidence, cwd: &str) -> Finding {
        self.follow(seen);
        if self.pid != seen.probe.group {
            return self.judge_by_looks(seen, cwd);
        }
        match self.standing_prompt(seen) {
            Some(Prompt::More) => Finding::draft(State::Idle, "at a continuation prompt"),
            Some(Prompt::Filled) => Finding::draft(State::Idle, "text was put on the line"),
            Some(Prompt::Read) => asked_by_read(seen),
            Some(_) => {
                self.notice_rejected_line(seen);
                if let Some(finding) = self.question_about_line(seen) {
                    return finding;
                }
                let finding = self.line.judge_resettable(seen);
                if !finding.draft {
                    self.has_enter_to_read = false;
                    self.learned = Some(LearnedPrompt::new(&seen.screen.before_cursor(), cwd, seen.probe.canonical));
                }
                finding
            }
            None if matches!(self.phase, ShellPhase::Done | ShellPhase::Prompt(_)) && !seen.typing.awaits_prompt() => {
                question::find(seen, false).unwrap_or(Finding::new(State::Running, "the prompt is coming").soon())
            }
            None => self.judge_by_looks(seen, cwd),
        }
    }

    /// When history expansion fails, bash prints a new prompt and runs no hook. A mere redrawing of the old prompt would
    /// have the line after it.
    fn notice_rejected_line(&mut self, seen: &mut Evidence) {
        let may_be_rejected = self.is_reprompted && seen.typing.awaits_prompt() && self.line.is_empty(seen.screen);
        if may_be_rejected && seen.silent(KEYS_AHEAD_DRAWN) && seen.probe.may_be_reading() && !seen.probe.unread {
            self.is_reprompted = false;
            self.tally.boundaries += 1;
            self.command.forget_lines();
            seen.typing.prompt_came();
        }
    }

    /// A shell may ask before it runs a line, as zsh does when it offers to correct a word.
    fn question_about_line(&self, seen: &mut Evidence) -> Option<Finding> {
        let has_left_line =
            seen.typing.awaits_prompt() && !seen.typing.is_touched() && !self.line.has_cursor(seen.screen);
        if has_left_line && !seen.probe.unread && question::asks(&seen.screen.before_cursor()) {
            question::find(seen, false)
        } else {
            None
        }
    }

    /// The prompt that the marks announce, once the shell reads at it.
    fn standing_prompt(&mut self, seen: &mut Evidence) -> Option<Prompt> {
        let (screen, probe) = (seen.screen, seen.probe);
        let edits_line = !probe.canonical;
        match self.phase {
            ShellPhase::Prompt(Prompt::Coming) => {
                let is_drawn = self.line.start().is_some()
                    || edits_line && (screen.cursor().0 > 0 || seen.silent(UNMARKED_PROMPT_SILENCE));
                is_drawn.then_some(Prompt::Primary)
            }
            ShellPhase::Prompt(prompt) => {
                // With line editing off, a shell reads its commands in canonical mode.
                let reads = edits_line || seen.silent(UNMARKED_PROMPT_SILENCE) && probe.reading == Some(true);
                reads.then_some(prompt)
            }
            ShellPhase::Done => {
                let reads = edits_line
                    && screen.modes().bracketed_paste
                    && seen.silent(UNMARKED_PROMPT_SILENCE)
                    && probe.may_be_reading();
                if !reads {
                    return None;
                }
                // Another hook rewrote the prompt after ours had marked it.
                self.phase = ShellPhase::Prompt(Prompt::Coming);
                seen.typing.prompt_came();
                Some(Prompt::Primary)
            }
            ShellPhase::Starting | ShellPhase::Command => None,
        }
    }

    fn judge_by_looks(&mut self, seen: &mut Evidence, cwd: &str) -> Finding {
        let (screen, probe) = (seen.screen, seen.probe);
        let is_unmarked = self.phase == ShellPhase::Starting;
        let is_alone = probe.processes.len() <= 1;
        let may_be_prompting = is_alone && !seen.hides_typing();
        let before = screen.before_cursor();
        let shown = LearnedPrompt::new(&before, cwd, probe.canonical);
        if self.learned.is_none() && is_unmarked && may_be_prompting && self.is_at_first_prompt(&before, seen) {
            self.learned = Some(shown.clone());
        }
        if is_unmarked && self.has_keys_before_prompt(&before, cwd, seen) {
            return Finding::draft(State::Idle, "text is typed on the line");
        }
        let looks = match &self.learned {
            Some(learned) if *learned == shown => Looks::Primary,
            Some(_) if is_unmarked && before.starts_with("> ") && !question::is_bare_answer_prompt(screen, &before) => {
                Looks::Continuation
            }
            _ => Looks::Question,
        };
        // During a marked command, only a new drawing of the prompt shows that the hooks are gone.
        if may_be_prompting
            && (is_unmarked || looks == Looks::Primary)
            && let Some(finding) = self.line.recognise(State::Idle, PROMPT_SILENCE, looks, seen)
        {
            self.do_without_hooks();
            return finding;
        }

        let is_starting = is_unmarked && self.learned.is_none();
        let reads_itself = is_alone && probe.reading == Some(true) && !is_starting;
        match question::find(seen, false) {
            Some(finding) if looks != Looks::Primary || seen.hides_typing() => finding,
            _ if reads_itself && looks != Looks::Primary && seen.silent(PROMPT_SILENCE) => asked_by_read(seen),
            _ if is_starting => Finding::new(State::Running, "starting"),
            _ => Finding { soon: looks == Looks::Primary, ..Finding::new(State::Running, "running a command") },
        }
    }

    /// Keys typed ahead in canonical mode were echoed before the prompt, and are still in the kernel's line.
    fn has_keys_before_prompt(&self, before: &str, cwd: &str, seen: &Evidence) -> bool {
        let (Some(learned), Some(typed)) = (&self.learned, seen.typing.line()) else { return false };
        seen.probe.canonical
            && !typed.is_empty()
            && before.strip_prefix(&typed).is_some_and(|prompt| learned.looks_like(prompt, cwd))
    }

    /// Whether the shell is at its first prompt, and not at a `read` in a start-up file.
    fn is_at_first_prompt(&self, before: &str, seen: &mut Evidence) -> bool {
        let has_line_editor = !seen.probe.canonical && seen.screen.modes().bracketed_paste;
        // Themes put an arrow or an icon anywhere in the prompt, as in `➜  ~ `.
        let is_themed = has_line_editor && before.chars().any(|c| !c.is_ascii() && !c.is_alphanumeric());
        let ends_like_one = before.trim_end().ends_with(['$', '#', '%', '>', '❯']);
        let looks_like_one = (ends_like_one || is_themed) && !question::asks(before);
        let has_settled = if self.expects_hooks {
            has_line_editor && seen.silent(HOOKS_OVERDUE)
        } else {
            seen.silent(PROMPT_SILENCE)
        };
        looks_like_one && has_settled && seen.probe.may_be_reading() && !seen.typing.has_chars()
    }
}

fn asked_by_read(seen: &Evidence) -> Finding {
    let text = seen.screen.before_cursor().trim().to_string();
    // Nothing tells a silent `read -s` from a plain one, so all are kept out of recordings.
    Finding::blocked("a `read` is waiting for an answer", Question { text, secret: true, ..Question::default() })
}
