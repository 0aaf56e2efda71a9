//! Where a turn's output is: a range of the terminal's rows, or an agent's reply above its input box.

use super::{
    plain_reply,
    reply::{self, ScreenReply},
};
use crate::{
    detect::{
        profile::{Profile, matches},
        verdict::Verdict,
    },
    input::slash_word,
    protocol::{
        state::Kind,
        text::{gist, offset_of_column, tail},
        wire::{ReplySource, TurnReport},
    },
    screen::{Position, Screen},
};
use std::rc::Rc;

/// How many rows of the history above an agent's screen are searched for the prompt.
const LOOK_BACK: u64 = 200;
/// How many letters and digits from the end of a prompt identify it in a conversation file.
const PROMPT_END: usize = 200;

/// Text on which Enter is about to be pressed.
#[derive(Default)]
pub struct Submission {
    pub text: String,
    /// The foreground processes and the time of day, by which an agent's conversation file is found.
    pub pids: Vec<i32>,
    pub epoch_ms: u64,
}

/// An agent's transcript at one moment, and the row from which it was read.
pub struct Transcript {
    start: Position,
    text: String,
}

impl Transcript {
    pub fn read(verdict: &Verdict, screen: &Screen) -> Self {
        let top = screen.position_of(0).row;
        let start = Position::start_of(if screen.modes().alt_screen { top } else { top.saturating_sub(LOOK_BACK) });
        Self { start, text: transcript(start, verdict, screen).unwrap_or_default() }
    }
}

/// What an agent shows of how its turn has ended.
pub struct EndSigns {
    /// It has reported an error since the prompt, or has drawn one.
    pub failed: bool,
    /// Whether it says that it was interrupted. `None` if its profile does not know how it would say so.
    pub interrupted: Option<bool>,
    /// Its reply has the mark of a turn that ran to its end.
    pub finished: bool,
}

pub enum TurnOutput {
    Rows(RowRange),
    Reply(Box<AgentReply>),
}

pub struct RowRange {
    start: Position,
    end: Option<Position>,
    /// A shell's mark has shown where it starts.
    start_is_marked: bool,
    /// It began on the alternate screen, which keeps no history.
    on_alt_screen: bool,
}

pub struct AgentReply {
    profile: Rc<Profile>,
    prompt: String,
    /// The gist of what the box showed for it.
    prompt_in_box: String,
    /// Where the search for the prompt begins.
    start: Position,
    /// The transcript when the prompt was submitted.
    before: String,
    /// The transcript when it was last looked at.
    shown: String,
    /// It has looked different since the prompt. One that is full of the same exchange ends up as it was before.
    has_changed: bool,
    /// How many errors the agent had reported before.
    error_count: u64,
    /// `None` behind a relay, or if the agent keeps no conversation file.
    source: Option<ReplySource>,
}

impl TurnOutput {
    pub fn from_first_row() -> Self {
        Self::rows_from(Position::default(), false)
    }

    pub fn below_cursor(screen: &Screen) -> Self {
        Self::rows_from(Position::start_of(screen.position().row + 1), screen.modes().alt_screen)
    }

    fn rows_from(start: Position, on_alt_screen: bool) -> Self {
        Self::Rows(RowRange { start, end: None, start_is_marked: false, on_alt_screen })
    }

    /// `when_ready` is an agent's transcript as it stood before the text was typed.
    pub fn after_submission(
        submission: Submission,
        when_ready: Option<Transcript>,
        verdict: &Verdict,
        screen: &Screen,
    ) -> Self {
        let Some(profile) = verdict.agent() else { return Self::below_cursor(screen) };
        // By now the list of commands may cover the transcript's last rows.
        let before = when_ready.filter(|_| slash_word(&submission.text).is_some());
        let before = before.unwrap_or_else(|| Transcript::read(verdict, screen));
        Self::Reply(AgentReply::new(submission, before, profile, verdict, screen).into())
    }

    /// A shell's command has started. Of several in one paste, the first counts.
    pub fn mark_start(&mut self, screen: &Screen) {
        if let Self::Rows(rows) = self
            && !rows.start_is_marked
        {
            rows.start_is_marked = true;
            rows.start = screen.position();
        }
    }

    pub fn mark_end(&mut self, screen: &Screen) {
        self.close_at(end_of_output(screen));
    }

    /// Whether a command was marked as started, or the shell has printed something about the line.
    pub fn has_begun(&self) -> bool {
        matches!(self, Self::Rows(rows) if rows.start_is_marked || rows.end > Some(rows.start))
    }

    /// Sets the end, unless a mark has already.
    pub fn close_at(&mut self, end: Position) {
        if let Self::Rows(rows) = self {
            rows.end.get_or_insert(end);
        }
    }

    /// Takes in an agent's screen as it is now.
    pub fn look(&mut self, verdict: &Verdict, screen: &Screen) {
        if let Self::Reply(reply) = self {
            let whole_screen = || screen.transcript(reply.start, Position::END).text;
            reply.shown = transcript(reply.start, verdict, screen).unwrap_or_else(whole_screen);
            reply.has_changed |= reply.shown != reply.before;
        }
    }

    /// Notes whether an agent has drawn anything. Once it has, this costs nothing.
    pub fn watch(&mut self, verdict: &Verdict, screen: &Screen) {
        if matches!(self, Self::Reply(reply) if !reply.has_changed) {
            self.look(verdict, screen);
        }
    }

    /// `None` for a command or a REPL's statement.
    pub fn end_signs(&self, screen: &Screen) -> Option<EndSigns> {
        let Self::Reply(reply) = self else { return None };
        let (on_screen, profile) = (reply.on_screen(), &reply.profile);
        Some(EndSigns {
            failed: reply.error_count != screen.reports().error_count || on_screen.failed,
            interrupted: profile.reply.interrupted.as_ref().map(|_| on_screen.interrupted),
            finished: !on_screen.text.is_empty() && matches(&profile.finished.above, &reply.shown),
        })
    }

    /// Whether the agent has put the prompt back in its box. A long one may show as a label.
    pub fn is_prompt_in_box(&self, verdict: &Verdict) -> bool {
        let (Self::Reply(reply), Some(input)) = (self, &verdict.input) else { return false };
        let input = gist(input);
        !input.is_empty() && (input == gist(&reply.prompt) || input == reply.prompt_in_box)
    }

    /// The output, with nothing said of the outcome.
    pub fn report(&self, screen: &Screen, from: Position) -> TurnReport {
        match self {
            Self::Rows(rows) => {
                let excerpt = screen.transcript(rows.start.max(from), rows.end.unwrap_or(Position::END));
                let truncated = excerpt.truncated || rows.on_alt_screen;
                TurnReport { output: excerpt.text, truncated, ..TurnReport::default() }
            }
            Self::Reply(reply) => reply.report(),
        }
    }
}

impl AgentReply {
    fn new(
        submission: Submission,
        before: Transcript,
        profile: &Rc<Profile>,
        verdict: &Verdict,
        screen: &Screen,
    ) -> Self {
        let Transcript { start, text: before } = before;
        let source = ReplySource {
            profile: profile.name.clone(),
            pids: submission.pids,
            prompt: tail(&gist(&submission.text), PROMPT_END).into(),
            at_ms: submission.epoch_ms,
        };
        let has_file = profile.reply.file.is_some() && verdict.status.kind == Kind::Agent;
        Self {
            profile: profile.clone(),
            prompt: submission.text,
            prompt_in_box: gist(verdict.input.as_deref().unwrap_or_default()),
            start,
            shown: before.clone(),
            before,
            has_changed: false,
            error_count: screen.reports().error_count,
            source: (has_file && !source.prompt.is_empty()).then_some(source),
        }
    }

    fn on_screen(&self) -> ScreenReply {
        if !self.has_changed {
            return ScreenReply::default();
        }
        if self.profile.infers_box() && self.profile.reply.echo.is_none() {
            return plain_reply::extract(&self.prompt, &self.before, &self.shown);
        }
        reply::extract(&self.profile.reply, &self.prompt, &self.before, &self.shown)
    }

    fn report(&self) -> TurnReport {
        let reply = self.on_screen();
        let truncated = !reply.whole && !reply.text.is_empty();
        // Most slash commands leave nothing in the file, so it is searched only if the screen is not enough.
        let is_worth_searching = slash_word(&self.prompt).is_none() || truncated;
        let source = if is_worth_searching { self.source.clone() } else { None };
        TurnReport { output: reply.text, truncated, source, ..TurnReport::default() }
    }
}

/// Where a command's output ends, when its end mark comes.
pub fn end_of_output(screen: &Screen) -> Position {
    let (x, y) = screen.cursor();
    // After output with no final newline, zsh has by now printed an inverse `%` and filled the row.
    if y > 0 && x == 0 && screen.row(y - 1).wrapped {
        let cells = screen.row(y - 1).cells();
        if let Some(col) = cells.iter().rposition(|cell| !cell.is_blank())
            && cells[col].style.inverse()
        {
            return screen.position_at(col, y - 1);
        }
    }
    screen.position()
}

/// What stands above the input box, without a side panel. `None` if there is no box.
fn transcript(start: Position, verdict: &Verdict, screen: &Screen) -> Option<String> {
    let area = verdict.transcript?;
    if !screen.modes().alt_screen {
        return Some(screen.transcript(start, screen.position_of(area.rows)).text);
    }
    let text = screen.rows_text(0..area.rows.min(screen.height()));
    let rows: Vec<_> = text.lines().map(|row| row[..offset_of_column(row, area.columns)].trim_end()).collect();
    Some(rows.join("\n"))
}
