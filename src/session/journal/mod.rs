//! Makes the log's entries out of turns, keys and sends, and decides what of them may be stored.

mod dialog;
mod draft;
mod keys;
mod open_entry;

pub use keys::Hand;

use crate::{
    deliver::DroppedText,
    detect::{
        Verdict,
        turn::{EndCause, TurnEnd, TurnId},
    },
    protocol::{
        clock::{Clock, Time, ms},
        log::{BY_USER, ENTRY_VERSION, Entry, EntryKind, EntryOutcome, LastTurn, timestamp},
        wire::{ReplySource, TurnReport},
    },
    screen::Screen,
};
use dialog::OpenDialog;
use draft::Draft;
use open_entry::{Keeping, OpenEntry, seconds};
use std::time::SystemTime;

const MAX_DIALOGS: usize = 500;
const WITHHELD: &str = "the output is left out, since it may show a secret or what was typed there";

/// What the log is told. An entry lacks the terminal's id and name, which the session does not know.
#[derive(Debug, PartialEq)]
pub enum LogNews {
    /// It has begun, or has a new dialog or answer.
    UnderWay(Entry),
    Ended(Entry, Option<ReplySource>),
    /// What was under way with this id is not to be kept.
    Retracted(String),
}

/// The terminal at the moment of an event.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub verdict: &'a Verdict,
    pub screen: &'a Screen,
    pub cwd: &'a str,
    pub now: Time,
    pub epoch_ms: u64,
}

impl Scene<'_> {
    fn shows_box(&self) -> bool {
        self.verdict.agent().is_some() && self.verdict.input.is_some()
    }

    fn new_entry(&self, id: String, kind: EntryKind) -> Entry {
        Entry {
            version: ENTRY_VERSION,
            id,
            kind,
            time: timestamp(SystemTime::UNIX_EPOCH + ms(self.epoch_ms)),
            program: self.verdict.status.program.clone(),
            cwd: self.cwd.into(),
            outcome: EntryOutcome::Running,
            ..Entry::default()
        }
    }
}

/// Text that starts a turn, or joins one.
struct Prompt {
    id: String,
    by: Option<String>,
    text: Option<String>,
    is_private: bool,
}

#[derive(Default)]
pub struct Journal {
    /// What the ids of entries that are no sends start with.
    pub id_prefix: String,
    pub keeps_typed_commands: bool,
    pub last_turn: Option<Box<LastTurn>>,
    count: u32,
    /// A turn has one for each text that was given to it. The dialog belongs to the last.
    open: Vec<OpenEntry>,
    dialog: Option<OpenDialog>,
    draft: Draft,
    /// Enter was pressed on this and started no turn, as when a sender's keys did that.
    awaited_prompt: Option<Prompt>,
    last_enter_by: Option<String>,
    screen_is_private: bool,
    news: Vec<LogNews>,
}

impl Journal {
    pub fn take_news(&mut self) -> Vec<LogNews> {
        std::mem::take(&mut self.news)
    }

    fn next_id(&mut self) -> String {
        self.count += 1;
        format!("{}{:08x}", self.id_prefix, self.count)
    }

    /// The text in an agent's box; `None` if none is shown.
    pub fn prompt(&self, at: Scene) -> Option<String> {
        let in_box = at.verdict.input.as_deref().filter(|_| at.shows_box())?;
        Some(self.draft.text(in_box, at.screen.cols()))
    }

    fn submission(&mut self, by: &str, text: String, is_private: bool) -> Prompt {
        Prompt { id: self.next_id(), by: Some(by.into()), text: Some(text).filter(|text| !text.is_empty()), is_private }
    }

    /// Enter is about to be pressed on text that belongs to this turn.
    pub fn submit(&mut self, turn: TurnId, text: &str, hand: Hand, at: Scene) {
        let is_unseen = at.verdict.input.as_deref().is_none_or(|input| input.trim().is_empty());
        let prompt = match hand {
            _ if self.draft.met_password_prompt && !at.verdict.status.state.at_input() => {
                return self.withhold_output();
            }
            // Keys that the box has not shown may have gone to a tool that the agent runs.
            Hand::User if is_unseen && !at.verdict.status.state.at_input() => return,
            // It starts no turn, and there is none to join. Its own comes once the agent is seen at work.
            Hand::User if !at.verdict.status.state.at_input() && self.open.iter().all(|open| open.turn != turn) => {
                return self.await_prompt(hand, at);
            }
            // Without a shell's mark, nothing says that a typed line is a command and no secret.
            Hand::User if at.verdict.agent().is_none() => return self.last_turn = None,
            Hand::User => self.submission(BY_USER, text.into(), self.draft.is_private()),
            // Text that is forced on anything else is some program's input.
            Hand::Send(_) if !at.verdict.status.state.at_input() && !at.shows_box() => return,
            Hand::Send(typist) => {
                // A block in a REPL takes a second Enter.
                if let Some(open) = self.open.iter_mut().find(|open| open.entry.id == typist.send_id) {
                    return open.turn = turn;
                }
                let (id, by) = (typist.send_id.clone(), Some(typist.by.clone()));
                Prompt { id, by, text: Some(text.into()), is_private: typist.is_private }
            }
        };
        let kind = if at.verdict.agent().is_some() { EntryKind::Turn } else { EntryKind::Command };
        self.begin(turn, prompt, kind, Keeping::Whole, at);
    }

    /// An agent has gone to work with no Enter that started a turn.
    pub fn unprompted_turn(&mut self, turn: TurnId, at: Scene) {
        // Text that is still in the box has not started it.
        let prompt = match self.awaited_prompt.take().filter(|_| !at.verdict.status.draft) {
            Some(prompt) => prompt,
            None => Prompt { id: self.next_id(), by: None, text: None, is_private: false },
        };
        self.begin(turn, prompt, EntryKind::Turn, Keeping::Whole, at);
    }

    /// An agent works on a prompt from its command line. That is as private as the command, and has the same author.
    pub fn first_prompt(&mut self, turn: TurnId, text: &str, at: Scene) {
        let command = self.open.iter().rfind(|open| open.entry.kind == EntryKind::Command);
        let by = command.and_then(|open| open.entry.by.clone());
        let is_private = text.starts_with(' ') || command.is_some_and(|open| open.keeping == Keeping::Nothing);
        let prompt = Prompt { id: self.next_id(), by, text: Some(text.into()), is_private };
        self.begin(turn, prompt, EntryKind::Turn, Keeping::Whole, at);
    }

    /// A shell has marked the start of this command. `started` is its turn, unless a send has started one for it.
    pub fn command_started(&mut self, started: Option<TurnId>, command: &str, at: Scene) {
        let is_private = command.is_empty() || command.starts_with(char::is_whitespace);
        if let Some(turn) = started {
            let by = self.last_enter_by.clone().unwrap_or(BY_USER.into());
            let prompt = self.submission(&by, command.into(), is_private);
            self.begin(turn, prompt, EntryKind::Command, Keeping::TextOnly, at);
        } else if let Some(open) = self.open.last_mut().filter(|_| command.starts_with(char::is_whitespace)) {
            // The sent text went onto a line that began with a space.
            open.keeping = Keeping::Nothing;
        }
    }

    pub fn command_ended(&mut self) {
        if let Some(open) = self.open.last_mut().filter(|open| open.entry.kind == EntryKind::Command) {
            open.has_end_mark = true;
        }
    }

    fn begin(&mut self, turn: TurnId, prompt: Prompt, kind: EntryKind, keeping: Keeping, at: Scene) {
        self.close_dialog();
        self.awaited_prompt = None;
        self.screen_is_private |= prompt.is_private;
        self.open.push(OpenEntry {
            turn,
            entry: Entry { by: prompt.by, text: prompt.text, ..at.new_entry(prompt.id, kind) },
            began: at.now,
            keeping: if prompt.is_private { Keeping::Nothing } else { keeping },
            noted: None,
            output_is_private: false,
            has_end_mark: false,
            is_unconfirmed: false,
            has_worked: false,
            was_edited_on: false,
        });
    }

    /// A send's Enter was not seen to be taken.
    pub fn doubt(&mut self, send_id: &str, reason: String) {
        if let Some(open) = self.open.iter_mut().find(|open| open.entry.id == send_id) {
            open.is_unconfirmed = true;
            open.entry.reason = Some(reason);
        }
    }

    /// Follows a judgement, before the turns do. `latest` is the turn under way, or else the last one.
    pub fn follow(&mut self, latest: Option<TurnId>, at: Scene) {
        let verdict = at.verdict;
        let seen = OpenDialog::in_verdict(verdict);
        if verdict.status.ready || seen.is_some() {
            self.draft = Draft::default();
        }
        if verdict.status.ready {
            self.awaited_prompt = None;
        }
        // After `fg`, an earlier turn is the one under way again.
        self.open.sort_by_key(|open| Some(open.turn) == latest);
        if let Some(open) = self.open.last_mut() {
            open.has_worked |= !verdict.status.state.at_input();
        }
        match (seen, &mut self.dialog) {
            (None, _) => self.close_dialog(),
            (Some(seen), Some(dialog)) => {
                if let Some(next) = dialog.follow(seen) {
                    self.close_dialog();
                    self.open_dialog(Some(next));
                }
            }
            (seen, None) => self.open_dialog(seen),
        }
    }

    fn open_dialog(&mut self, dialog: Option<OpenDialog>) {
        self.dialog = dialog.filter(|_| self.open.last().is_some_and(|open| open.keeping == Keeping::Whole));
        if let Some(dialog) = &mut self.dialog
            && self.open.last().is_some_and(|open| open.output_is_private)
        {
            dialog.withhold_text();
        }
    }

    /// The dialog has stood for long enough to be announced.
    pub fn dialog_has_lasted(&mut self) {
        if let Some(dialog) = &mut self.dialog {
            dialog.has_lasted = true;
        }
    }

    fn close_dialog(&mut self) {
        if let (Some(dialog), Some(open)) = (self.dialog.take(), self.open.last_mut())
            && let Some(record) = dialog.record()
        {
            if open.entry.dialogs.len() < MAX_DIALOGS {
                open.entry.dialogs.push(record.clone());
            } else {
                open.entry.truncated = true;
            }
        }
    }

    fn is_stored(&self, open: &OpenEntry) -> bool {
        open.keeping == Keeping::Whole || open.keeping == Keeping::TextOnly && self.keeps_typed_commands
    }

    /// Tells the log of what is under way, so that it outlives this process.
    pub fn note_progress(&mut self, clock: &mut Clock) {
        for index in 0..self.open.len() {
            let open = &self.open[index];
            if !self.is_stored(open) || !open.is_worth_noting(clock) {
                continue;
            }
            let shown = self.dialog.as_ref().filter(|_| index + 1 == self.open.len()).and_then(OpenDialog::record);
            let dialogs = || open.entry.dialogs.iter().chain(shown);
            if open.noted.as_ref().is_some_and(|noted| noted.iter().eq(dialogs())) {
                continue;
            }
            let dialogs: Vec<_> = dialogs().cloned().collect();
            let seconds = seconds(clock.now - open.began);
            self.news.push(LogNews::UnderWay(Entry { dialogs: dialogs.clone(), seconds, ..open.entry.clone() }));
            self.open[index].noted = Some(dialogs);
        }
    }

    /// Whether the end of this turn needs its output.
    pub fn wants_output(&self, turn: TurnId) -> bool {
        self.open.iter().any(|open| open.turn == turn && open.keeping == Keeping::Whole && !open.output_is_private)
    }

    pub fn end(&mut self, end: &TurnEnd, report: Option<&TurnReport>, at: Scene) {
        if self.open.last().is_some_and(|open| open.turn == end.turn) {
            self.close_dialog();
        }
        let ended: Vec<_> = self.open.extract_if(.., |open| open.turn == end.turn).collect();
        for mut open in ended {
            let report = report.filter(|_| open.keeping == Keeping::Whole && !open.output_is_private);
            open.conclude(end, report, at);
            let is_real = !open.was_never_submitted(end);
            if is_real && end.cause != EndCause::ProgramStarted {
                self.last_turn = (open.keeping != Keeping::Nothing).then(|| LastTurn::of(&open.entry).into());
            }
            if is_real && self.is_stored(&open) {
                self.news.push(LogNews::Ended(open.entry, report.and_then(|report| report.source.clone())));
            } else if open.noted.is_some() {
                self.news.push(LogNews::Retracted(open.entry.id));
            }
        }
    }

    pub fn dropped(&mut self, dropped: DroppedText, at: Scene) {
        let entry = at.new_entry(dropped.send_id, EntryKind::Dropped);
        let entry = Entry {
            program: dropped.program.unwrap_or(entry.program.clone()),
            by: Some(dropped.by),
            text: dropped.text,
            outcome: EntryOutcome::Error,
            reason: Some(dropped.reason),
            ..entry
        };
        self.news.push(LogNews::Ended(entry, None));
    }

    /// The entry for the terminal's closing, but for how it ended. `with_screen` is for a spawned program.
    pub fn closing(&mut self, with_screen: bool, at: Scene) -> Entry {
        let mut entry = at.new_entry(self.next_id(), EntryKind::Close);
        if with_screen && self.screen_is_private {
            entry.truncated = true;
            entry.reason = Some(WITHHELD.into());
        } else if with_screen {
            entry.output = Some(at.screen.text().trim_matches('\n').into());
        }
        entry
    }
}
