//! One terminal in the list.

use crate::{
    client::{
        answer::{AnswerReport, Answered},
        checkout::Changes,
        peer::Peer,
    },
    protocol::{
        state::{Dialog, Light, Need, Urgency},
        text::{cells, printable},
        wire::{Delivery, Receipt},
    },
};
use std::mem;

#[derive(Clone, Copy, PartialEq)]
pub enum RowMark {
    /// By itself, which counts as naming it.
    Singly,
    /// With the others, which counts as `--all`.
    WithAll,
}

pub enum SendProgress {
    OnItsWay,
    Done(Receipt),
    Answered(Answered),
}

pub struct TerminalRow {
    pub peer: Peer,
    pub texts: RowTexts,
    pub mark: Option<RowMark>,
    pub sent: Option<SendProgress>,
    /// The dialog that an answer is on its way to. The answer's keys give it a new id before it closes, so no dialog of
    /// this terminal counts as open meanwhile.
    pub answering: Option<Dialog>,
    /// `None` outside a repository, and until they have been counted.
    pub changes: Option<Changes>,
    /// Its checkout may have changed since it was last counted.
    needs_count: bool,
}

/// Made when the terminal changes, since a frame needs those of every row.
pub struct RowTexts {
    pub name: MeasuredText,
    pub program: MeasuredText,
    pub folder: MeasuredText,
    pub branch: MeasuredText,
    /// All that the filter looks at, in lower case.
    searched: String,
}

pub struct MeasuredText {
    pub text: String,
    pub cells: usize,
}

impl MeasuredText {
    fn new(text: &str) -> Self {
        let text = printable(text);
        Self { cells: cells(&text), text }
    }
}

impl RowTexts {
    fn new(peer: &Peer, branch: &str) -> Self {
        let status = &peer.terminal.status;
        let notes: String = peer.terminal.notes().iter().map(ToString::to_string).collect();
        let label = peer.label();
        let folder = peer.folder();
        let words = [&label, status.state.name(), status.kind.name(), &status.program, &folder, branch, &notes];
        Self {
            name: MeasuredText::new(&label),
            program: MeasuredText::new(&status.program),
            folder: MeasuredText::new(&folder),
            branch: MeasuredText::new(branch),
            searched: words.join(" ").to_lowercase(),
        }
    }
}

/// The order of the rows: by each of these in turn.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct RowRank {
    need: Need,
    since: Option<String>,
    host: Option<String>,
    /// Terminals that are named by a number come first, in that order.
    number: u64,
    name: String,
}

impl TerminalRow {
    pub fn new(peer: Peer, branch: Option<&str>) -> Self {
        let texts = RowTexts::new(&peer, branch.unwrap_or(""));
        Self { peer, texts, mark: None, sent: None, answering: None, changes: None, needs_count: true }
    }

    pub fn update(&mut self, peer: Peer, branch: Option<&str>) {
        let is_emptied = self.peer.terminal.queued > 0 && peer.terminal.queued == 0;
        if self.has_just_queued() && (is_emptied || peer.terminal.queue_paused.is_some()) {
            self.sent = None;
        }
        let (before, now) = (&self.peer.terminal, &peer.terminal);
        // Beside a new dialog, the word for the last one would be taken for its own.
        if matches!(self.sent, Some(SendProgress::Answered(_)))
            && is_another(now.status.dialog.as_ref(), before.status.dialog.as_ref())
        {
            self.sent = None;
        }
        let has_moved = before.cwd != now.cwd;
        // Work that begins has changed nothing yet, and is counted when it ends or asks.
        let has_stopped = now.status.state.light() != Light::Yellow
            && (before.since != now.since
                || before.status.state != now.status.state
                || before.last_turn != now.last_turn);
        self.needs_count |= has_moved || has_stopped;
        if has_moved {
            self.changes = None;
        }
        // Another name for the same machine may have told of it; the row keeps its own.
        self.peer = Peer::new(&self.peer.machine, peer.terminal);
        self.texts = RowTexts::new(&self.peer, branch.unwrap_or(""));
    }

    pub fn id(&self) -> &String {
        &self.peer.terminal.id
    }

    pub fn is_in_repository(&self) -> bool {
        !self.texts.branch.text.is_empty()
    }

    pub fn has_changes(&self) -> bool {
        self.changes.as_ref().is_some_and(|changes| changes.files > 0)
    }

    /// Whether its lines are to be counted now. It says so once for each cause.
    pub fn take_need_for_count(&mut self) -> bool {
        if !self.is_in_repository() {
            self.changes = None;
            return false;
        }
        mem::take(&mut self.needs_count)
    }

    pub fn dialog(&self) -> Option<&Dialog> {
        self.peer.terminal.status.dialog.as_ref()
    }

    pub fn unanswered_dialog(&self) -> Option<&Dialog> {
        self.dialog().filter(|_| self.answering.is_none())
    }

    /// This may come a moment before the news that the dialog has closed.
    pub fn end_answer(&mut self, report: AnswerReport) {
        let dialog = self.answering.take();
        self.sent = match report.answer {
            Some(_) if is_another(self.dialog(), dialog.as_ref()) => None,
            Some(answered) => Some(SendProgress::Answered(answered)),
            None => Some(SendProgress::Done(report.send.receipt)),
        };
    }

    pub fn has_just_queued(&self) -> bool {
        matches!(&self.sent, Some(SendProgress::Done(receipt)) if receipt.result == Delivery::Queued)
    }

    pub fn rank(&self) -> RowRank {
        let terminal = &self.peer.terminal;
        let Urgency { need, since } = terminal.urgency();
        RowRank {
            need,
            // Every command leaves a shell unseen, which would keep those rows changing places.
            since: (need < Need::ReadOutput).then(|| since.into()),
            host: self.peer.machine.host().map(Into::into),
            number: terminal.name.parse().unwrap_or(u64::MAX),
            name: terminal.name.clone(),
        }
    }

    /// The words are in lower case.
    pub fn fits(&self, words: &[&str]) -> bool {
        words.iter().all(|word| self.texts.searched.contains(word))
    }
}

/// Whether a dialog is open that asks something else than the earlier one.
fn is_another(present: Option<&Dialog>, earlier: Option<&Dialog>) -> bool {
    present.is_some_and(|present| {
        earlier.is_none_or(|earlier| earlier.lines_without_choices() != present.lines_without_choices())
    })
}
