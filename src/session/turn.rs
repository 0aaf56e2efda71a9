//! The current or last command or agent's turn: where its output is, and how it ended.

use crate::{
    deliver::text::slash_word,
    detect::{Profile, Verdict, reply},
    protocol::{
        clock::{Clock, Time, ms},
        state::{Kind, State},
        text::{gist, offset_of_column, tail},
        wire::{self, Outcome, ReplySource},
    },
    screen::{Position, Screen},
};
use std::{rc::Rc, time::Duration};

/// A dialog that goes by itself within this time ends no wait.
const BLOCKED_FOR: Duration = ms(200);
/// A program can drop its sign of work before it draws its last words. Ready allows for that; a draft must stand this long.
const BACK_FOR: Duration = ms(200);
/// How much of the history above an agent's box is searched for the prompt.
const LOOK_BACK: u64 = 200;
const SIGINT_STATUS: i32 = 130;

struct Conversation {
    profile: Rc<Profile>,
    prompt: String,
    /// The transcript when the prompt was submitted, and when the box was last seen.
    before: String,
    shown: String,
    error_count: u64,
    source: ReplySource,
}

pub struct Turn {
    /// The sends that wait for it.
    pub send_ids: Vec<String>,
    kind: Kind,
    pid: i32,
    start: Position,
    end: Option<Position>,
    conversation: Option<Conversation>,
    /// It began on the alternate screen, which keeps no history.
    on_alt_screen: bool,
    /// A mark has shown where the output starts.
    marked: bool,
    /// The terminal has been seen away from its input.
    left: bool,
    back_since: Option<Time>,
    pub interrupted: bool,
    blocked_since: Option<Time>,
    pub exit_code: Option<i32>,
    pub outcome: Option<Outcome>,
}

impl Turn {
    /// Enter is about to be pressed on `text`.
    pub fn begin(text: &str, verdict: &Verdict, screen: &Screen, pids: Vec<i32>, epoch_ms: u64) -> Self {
        let mut start = Position::start_of(screen.position().row + 1);
        let conversation = verdict.agent().map(|profile| {
            let top = screen.position_of(0).row;
            start.row = if screen.modes().alt_screen { top } else { top.saturating_sub(LOOK_BACK) };
            let before = transcript(start, verdict, screen).unwrap_or_default();
            let source = ReplySource {
                profile: profile.name.clone(),
                pids,
                prompt: tail(&gist(text), 200).into(),
                at_ms: epoch_ms,
            };
            let error_count = screen.reports().error_count;
            Conversation {
                profile: profile.clone(),
                prompt: text.into(),
                shown: before.clone(),
                before,
                error_count,
                source,
            }
        });
        Self {
            send_ids: Vec::new(),
            kind: verdict.status.kind,
            pid: verdict.status.program_pid,
            start,
            end: None,
            conversation,
            on_alt_screen: screen.modes().alt_screen,
            marked: false,
            left: false,
            back_since: None,
            interrupted: false,
            blocked_since: None,
            exit_code: None,
            outcome: None,
        }
    }

    /// A shell's command that nobody was seen to enter.
    pub fn of_shell(screen: &Screen) -> Self {
        Self::begin("", &Verdict::default(), screen, Vec::new(), 0)
    }

    /// The program that a terminal was started with, from its first line.
    pub fn of_program(screen: &Screen) -> Self {
        Self { start: Position::default(), ..Self::of_shell(screen) }
    }

    /// Whether it belongs to a shell and has not reached its end mark.
    pub fn awaits_marks(&self) -> bool {
        self.kind == Kind::Shell && self.end.is_none()
    }

    /// Whether it belongs to a shell that has reported no exit status for it.
    pub fn awaits_status(&self) -> bool {
        self.kind == Kind::Shell && self.exit_code.is_none()
    }

    pub fn command_started(&mut self, screen: &Screen) {
        if !std::mem::replace(&mut self.marked, true) {
            self.start = screen.position();
        }
    }

    pub fn command_ended(&mut self, status: i32, screen: &Screen) {
        let end = end_of_output(screen);
        // With no start mark nothing ran: the line was a comment, or a syntax error that printed its message.
        self.exit_code = Some(if self.marked || end > self.start { status } else { 0 });
        self.end = Some(end);
    }

    /// Follows a judgement. Returns an outcome to announce; `Blocked` does not end the turn. Until a
    /// delivery has `settled`, a draft may be its own text.
    pub fn follow(&mut self, verdict: &Verdict, screen: &Screen, settled: bool, clock: &mut Clock) -> Option<Outcome> {
        let status = &verdict.status;
        if self.outcome.is_some() {
            return None;
        }
        if self.kind != Kind::Shell && status.program_pid != self.pid {
            return Some(self.finish(Some(Outcome::Closed), screen));
        }
        let at_input = status.state.at_input();
        self.back_since = (at_input && self.left && settled).then(|| self.back_since.unwrap_or(clock.now));
        let is_back = self.back_since.is_some_and(|since| clock.passed(since, BACK_FOR));
        if at_input && (status.ready || is_back || self.end.is_some()) {
            self.look(verdict, screen);
            self.end = self.end.or(Some(screen.position_of(screen.line_start())));
            return Some(self.finish(None, screen));
        }
        self.left |= !at_input && !verdict.soon;
        self.blocked_since =
            (status.state == State::Blocked && !status.draft).then(|| self.blocked_since.unwrap_or(clock.now));
        self.blocked_since.filter(|&since| clock.passed(since, BLOCKED_FOR)).map(|_| Outcome::Blocked)
    }

    /// Takes in an agent's screen as it is now.
    pub fn look(&mut self, verdict: &Verdict, screen: &Screen) {
        if let Some(conversation) = self.conversation.as_mut().filter(|_| self.outcome.is_none()) {
            let whole = || screen.transcript(self.start, Position::END).text;
            conversation.shown = transcript(self.start, verdict, screen).unwrap_or_else(whole);
        }
    }

    /// Ends it. Without a given outcome, the exit status or the agent's screen decides.
    pub fn finish(&mut self, outcome: Option<Outcome>, screen: &Screen) -> Outcome {
        self.end = self.end.or(Some(screen.position()));
        let failed = |c: &Conversation| c.error_count != screen.reports().error_count || c.reply().failed;
        *self.outcome.insert(outcome.unwrap_or(match self.exit_code {
            Some(0) => Outcome::Done,
            Some(SIGINT_STATUS) => Outcome::Interrupted,
            Some(_) => Outcome::Error,
            None if self.interrupted => Outcome::Interrupted,
            None if self.conversation.as_ref().is_some_and(failed) => Outcome::Error,
            None => Outcome::Done,
        }))
    }

    /// Its output so far. For a command, that can be limited to the rows from `from` on.
    pub fn report(&self, screen: &Screen, from: Position) -> wire::TurnReport {
        let (output, truncated, source) = match &self.conversation {
            Some(conversation) => {
                let reply = conversation.reply();
                let is_prompt = !conversation.source.prompt.is_empty()
                    && (slash_word(&conversation.prompt).is_none() || !reply.whole && !reply.text.is_empty());
                let in_files = conversation.profile.reply.file.is_some() && self.kind == Kind::Agent && is_prompt;
                let truncated = !reply.whole && !reply.text.is_empty();
                (reply.text, truncated, in_files.then(|| conversation.source.clone()))
            }
            None => {
                let excerpt = screen.transcript(self.start.max(from), self.end.unwrap_or(Position::END));
                (excerpt.text, excerpt.truncated || self.on_alt_screen, None)
            }
        };
        wire::TurnReport { outcome: self.outcome, output, truncated, exit_code: self.exit_code, source }
    }
}

impl Conversation {
    fn reply(&self) -> reply::ScreenReply {
        reply::extract(&self.profile.reply, &self.prompt, &self.before, &self.shown)
    }
}

/// Where a command's output ends, when its end mark comes.
pub fn end_of_output(screen: &Screen) -> Position {
    let (mut end, y) = (screen.position(), screen.cursor().1);
    // After output with no final newline, zsh has by now printed an inverse `%` and filled the row.
    if y > 0 && end.col == 0 && screen.row(y - 1).wrapped {
        let cells = screen.row(y - 1).cells();
        let sign = cells.iter().rposition(|cell| !cell.is_blank()).filter(|&x| cells[x].style.inverse());
        end = sign.map_or(end, |col| Position { col, row: end.row - 1 });
    }
    end
}

/// What stands above the input box, without a side panel.
fn transcript(start: Position, verdict: &Verdict, screen: &Screen) -> Option<String> {
    let (rows, columns) = verdict.transcript?;
    if !screen.modes().alt_screen {
        return Some(screen.transcript(start, screen.position_of(rows)).text);
    }
    let rows = screen.rows_text(0..rows.min(screen.height()));
    Some(rows.lines().map(|row| row[..offset_of_column(row, columns)].trim_end()).collect::<Vec<_>>().join("\n"))
}
