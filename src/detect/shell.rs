//! A shell in the foreground: by its marks if it has hooks, else by the prompt learned from it.

use super::{
    evidence::{Evidence, Finding, Question},
    line::{Line, Looks},
    question,
    typing::Typing,
};
use crate::{
    hooks::{Mark, Prompt, Step},
    protocol::{clock::ms, state::State, text::file_name},
    screen::{Position, Screen},
};
use std::time::Duration;

/// How long a prompt whose end is not marked must stand before it counts.
const UNMARKED: Duration = ms(150);
/// How long a shell that should have hooks must look like it is at a prompt before they count as lost.
const HOOKS_OVERDUE: Duration = ms(1000);
const MAX_COMMAND: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    /// No mark has come; hooks may be on their way.
    Starting,
    /// Between a command's end and the prompt.
    Done,
    Prompt(Prompt),
    Command,
}

/// A prompt with its folder taken out, and the mode that it was read in.
#[derive(Debug, PartialEq)]
struct Learned {
    shape: String,
    canonical: bool,
}

pub struct Shell {
    /// The shell that sent the latest mark, or that will send the first.
    pid: i32,
    phase: Phase,
    expects_hooks: bool,
    awaits_status: bool,
    line: Line,
    /// The arguments of the last shell seen in the foreground, and its prompt. A subshell has its parent's.
    argv: Vec<String>,
    learned: Option<Learned>,
    /// The command so far, when it spans continuation prompts.
    entered: String,
    /// The line that Enter was last pressed on, if the keys spell it out.
    typed: Option<String>,
    pub hooked: bool,
    pub command: Option<String>,
    pub last_exit: Option<i32>,
    pub cwd: String,
}

impl Shell {
    pub fn new(pid: i32, expects_hooks: bool) -> Self {
        Self {
            pid,
            phase: Phase::Starting,
            expects_hooks,
            awaits_status: false,
            line: Line::default(),
            argv: Vec::new(),
            learned: None,
            entered: String::new(),
            typed: None,
            hooked: false,
            command: None,
            last_exit: None,
            cwd: String::new(),
        }
    }

    /// The shell that its marks say is at a prompt.
    pub fn prompting(&self) -> Option<i32> {
        matches!(self.phase, Phase::Prompt(_)).then_some(self.pid)
    }

    pub fn in_command(&self) -> bool {
        self.phase == Phase::Command
    }

    /// The marks that bring a new detector to this phase.
    pub fn marks(&self) -> Vec<Mark> {
        let done = Step::Done { status: self.last_exit.unwrap_or(0), cwd: self.cwd.clone() };
        let steps = match self.phase {
            Phase::Starting => vec![],
            Phase::Done => vec![done],
            Phase::Prompt(prompt) => vec![done, Step::Prompt(prompt)],
            Phase::Command => vec![done, Step::Command(self.command.clone())],
        };
        steps.into_iter().map(|step| Mark { pid: self.pid, step }).collect()
    }

    pub fn last_mark(&self) -> Option<String> {
        let what = match self.phase {
            Phase::Starting => return None,
            Phase::Done => "D (command ended)",
            Phase::Prompt(Prompt::More) => "B (continuation prompt)",
            Phase::Prompt(_) => "B (prompt)",
            Phase::Command => "C (command started)",
        };
        Some(format!("{what} from pid {}", self.pid))
    }

    /// Enter was pressed at this shell's prompt, on a line that is `typed` if that is known.
    pub fn enter(&mut self, typed: Option<String>) {
        if self.prompting().is_none() {
            self.command = typed.filter(|line| !line.trim().is_empty()).or(self.command.take());
        } else {
            self.typed = self.typed.take().or(typed);
        }
    }

    pub fn mark(&mut self, mark: Mark, screen: &Screen, typing: &mut Typing) {
        let before = self.phase;
        self.pid = mark.pid;
        self.phase = match mark.step {
            Step::Done { status, cwd } => {
                if std::mem::take(&mut self.awaits_status) {
                    self.last_exit = Some(status);
                }
                (self.cwd, self.hooked, typing.entered) = (cwd, true, false);
                (self.entered, self.typed) = (String::new(), None);
                self.line.unplace();
                Phase::Done
            }
            Step::Prompt(prompt) => {
                // Ctrl-L and a resize repeat B with text on the line, so only a first B starts afresh.
                if !matches!(before, Phase::Prompt(_)) || !self.hooked {
                    self.hooked = before == Phase::Done;
                    (typing.entered, typing.ahead) = (false, typing.ahead || !self.hooked);
                }
                match prompt {
                    Prompt::Primary => self.line.place(screen),
                    Prompt::More => {
                        self.keep_line(screen, Position::start_of(screen.position().row));
                        self.line.place(screen);
                    }
                    _ => self.line.unplace(),
                }
                Phase::Prompt(prompt)
            }
            Step::Command(line) => {
                self.awaits_status = true;
                // A paste of several commands gives a C for each.
                if line.is_some() || before != Phase::Command {
                    if line.is_none() {
                        self.keep_line(screen, screen.position());
                    }
                    let line = line.unwrap_or(std::mem::take(&mut self.entered));
                    self.command = Some(line.trim_end().chars().take(MAX_COMMAND).collect());
                }
                Phase::Command
            }
        };
    }

    /// Adds the line just entered to the command: as it was typed, or as it is shown if it was recalled or edited.
    fn keep_line(&mut self, screen: &Screen, end: Position) {
        let shown = || self.line.start().filter(|&start| start < end).map(|start| screen.transcript(start, end).text);
        if let Some(line) = self.typed.take().or_else(shown).filter(|_| self.entered.len() < MAX_COMMAND) {
            self.entered.extend([&line, "\n"]);
        }
    }

    /// Notices that another shell is in the foreground: a nested one, or one that replaced this by `exec`.
    fn follow(&mut self, seen: &Evidence) {
        let Some(leader) = seen.probe.processes.first() else { return };
        if self.argv != leader.argv && !std::mem::replace(&mut self.argv, leader.argv.clone()).is_empty() {
            self.learned = None;
            if self.prompting() != Some(seen.probe.group) && self.phase != Phase::Done {
                (self.phase, self.expects_hooks, self.line) = (Phase::Starting, false, Line::default());
            }
        }
    }

    pub fn judge(&mut self, seen: &mut Evidence, cwd: &str) -> Finding {
        self.follow(seen);
        let (screen, probe) = (seen.screen, seen.probe);
        let editing = !probe.canonical && screen.cursor().0 > 0;
        let prompt = match self.phase {
            _ if self.pid != probe.group => None,
            Phase::Prompt(Prompt::Coming)
                if self.line.start().is_some() || editing || !probe.canonical && seen.silent(UNMARKED) =>
            {
                Some(Prompt::Primary)
            }
            Phase::Prompt(Prompt::Coming) => None,
            // With line editing off, a shell reads its commands in canonical mode.
            Phase::Prompt(prompt) if !probe.canonical || seen.silent(UNMARKED) && probe.reading == Some(true) => {
                Some(prompt)
            }
            // Another hook rewrote the prompt after ours had marked it.
            Phase::Done
                if !probe.canonical
                    && screen.modes().bracketed_paste
                    && seen.silent(UNMARKED)
                    && probe.may_be_reading() =>
            {
                (self.phase, seen.typing.entered) = (Phase::Prompt(Prompt::Coming), false);
                Some(Prompt::Primary)
            }
            _ => None,
        };
        match prompt {
            Some(Prompt::More) => Finding::draft(State::Idle, "at a continuation prompt"),
            Some(Prompt::Filled) => Finding::draft(State::Idle, "text was put on the line"),
            Some(Prompt::Read) => reading(seen),
            Some(_) => {
                let finding = self.line.judge(State::Idle, seen);
                if !finding.draft {
                    self.learned =
                        Some(Learned { shape: shape(&screen.before_cursor(), cwd), canonical: probe.canonical });
                }
                finding
            }
            None if self.pid == probe.group
                && matches!(self.phase, Phase::Done | Phase::Prompt(_))
                && !seen.typing.entered =>
            {
                question::find(seen, false).unwrap_or(Finding::new(State::Running, "the prompt is coming").soon())
            }
            None => self.without_marks(seen, cwd),
        }
    }

    fn without_marks(&mut self, seen: &mut Evidence, cwd: &str) -> Finding {
        let (screen, probe) = (seen.screen, seen.probe);
        let starting = self.phase == Phase::Starting;
        let alone = probe.processes.len() <= 1;
        let before = screen.before_cursor();
        let here = Learned { shape: shape(&before, cwd), canonical: probe.canonical };
        let secret = probe.canonical && !probe.echo;
        if self.learned.is_none() && starting && alone && !secret && self.may_learn(&before, seen) {
            self.learned = Some(Learned { shape: here.shape.clone(), ..here });
        }
        // Keys typed ahead were echoed before the prompt, and are still in the kernel's line.
        let typed = seen.typing.line().filter(|line| probe.canonical && !line.is_empty());
        let rest = typed.and_then(|typed| Some(shape(before.strip_prefix(&typed)?, cwd)));
        if starting && rest.is_some() && rest.as_ref() == self.learned.as_ref().map(|learned| &learned.shape) {
            return Finding::draft(State::Idle, "text is typed on the line");
        }
        let looks = match &self.learned {
            Some(learned) if *learned == here => Looks::Primary,
            Some(_) if starting && before.starts_with("> ") && !question::is_bare_answer_prompt(screen, &before) => {
                Looks::Continuation
            }
            _ => Looks::Question,
        };
        // During a marked command the old prompt is no evidence until it has been drawn anew.
        let trusted = alone && !secret && (starting || looks == Looks::Primary);
        if trusted && let Some(finding) = self.line.recognise(State::Idle, question::QUIET, looks, seen) {
            (self.hooked, self.phase, self.expects_hooks) = (false, Phase::Starting, false);
            return finding;
        }
        let reads = alone && probe.reading == Some(true) && (!starting || self.learned.is_some());
        match question::find(seen, false) {
            Some(finding) if looks != Looks::Primary || secret => finding,
            _ if reads && looks != Looks::Primary && seen.silent(question::QUIET) => reading(seen),
            _ if starting && self.learned.is_none() => Finding::new(State::Running, "starting"),
            _ => Finding { soon: looks == Looks::Primary, ..Finding::new(State::Running, "running a command") },
        }
    }

    /// Whether the shell is at its first prompt, and not at a `read` in a start-up file.
    fn may_learn(&self, before: &str, seen: &mut Evidence) -> bool {
        let ends_like_one = before.trim_end().ends_with(['$', '#', '%', '>', '❯']) && !question::asks(before);
        let settled = match self.expects_hooks {
            true => !seen.probe.canonical && seen.screen.modes().bracketed_paste && seen.silent(HOOKS_OVERDUE),
            false => seen.silent(question::QUIET),
        };
        ends_like_one && settled && seen.probe.may_be_reading() && seen.typing.chars == 0
    }
}

fn reading(seen: &Evidence) -> Finding {
    let text = seen.screen.before_cursor().trim().to_string();
    // Nothing tells a silent `read -s` from a plain one, so all are kept out of recordings.
    Finding::blocked("a `read` is waiting for an answer", Question { text, secret: true, ..Question::default() })
}

/// A prompt without the parts that change from one command to the next: its numbers, and the folder in any spelling.
fn shape(prompt: &str, cwd: &str) -> String {
    let is_folder = |word: &str| word.starts_with('~') || !word.is_empty() && word == file_name(cwd);
    let is_gap = |c: char| c.is_whitespace() || ":$#%>❯[]()".contains(c);
    let prompt = if cwd.len() > 1 { prompt.replace(cwd, "/") } else { prompt.into() };
    let words = prompt.split_inclusive(is_gap).map(|piece| {
        let word = piece.trim_end_matches(is_gap);
        if word == "/" || is_folder(word) { &piece[word.len()..] } else { piece }
    });
    words.flat_map(str::chars).filter(|c| !c.is_ascii_digit()).collect()
}

#[cfg(test)]
mod tests {
    use super::shape;

    #[test]
    fn a_prompt_keeps_its_shape_in_another_folder() {
        let first = shape("me@box:~$ ", "/home/me2");
        assert_eq!(shape("me@box:~/src/app$ ", "/home/me2/src/app"), first);
        assert_eq!(shape("me@box:/tmp$ ", "/tmp"), first);
        assert_ne!(shape("Name$ ", "/tmp"), first);
        assert_eq!(shape("me@box:~$ ", "/home/me"), first);
    }
}
