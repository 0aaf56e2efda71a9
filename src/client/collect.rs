//! Collecting the output of a task or of an earlier send, in one way for both.

use super::{
    goal::Match,
    local::{
        conversation,
        follow::{self, Follower, SendSnapshot},
        link, send,
    },
    log::LogQuery,
    machine::Machine,
    peer::Peer,
    report::WaitNotice,
    stop::{Stop, poll},
    tasks::{self, TaskHandle, TaskStatus},
};
use crate::{
    protocol::{
        log::{Entry, EntryKind, EntryOutcome},
        state::State,
        wire::{Delivery, Held, Outcome, Query, Reason, Receipt, TurnReport},
    },
    registry::{self, Registration},
    tasks::{read_log, unread::Bookmark},
};
use anyhow::{Context, Result};
use serde::Serialize;
use std::{fs, path::PathBuf, time::Instant};
use strum::IntoStaticStr;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Retrieval {
    /// It has ended.
    Success,
    Timeout,
    NotReady,
}

/// What started the work whose output is collected.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WorkKind {
    Task,
    Send,
}

/// The object of `nexus output --json`.
#[derive(Debug, Serialize)]
pub struct Collected {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: WorkKind,
    pub retrieval: Retrieval,
    pub status: TaskStatus,
    /// How a send's turn ended; `blocked` also for a task.
    pub outcome: Option<Outcome>,
    pub exit_code: Option<i32>,
    pub output: String,
    pub truncated: bool,
    /// What a person should know beyond the output.
    pub reason: Option<String>,
    #[serde(skip)]
    pub unconfirmed: bool,
    /// A send's row in the queue, while its text is held.
    #[serde(skip)]
    pub held: Option<Held>,
    /// How many lines `output` has. It is empty both for none and for one blank line.
    #[serde(skip)]
    pub lines: usize,
}

enum OutputOrigin {
    Task(Box<TaskHandle>),
    Send {
        entry: Box<Registration>,
        id: String,
        /// What the last wait ended with, until it is read.
        awaited: Option<SendSnapshot>,
    },
    /// A send whose terminal has closed, or no longer remembers it.
    Logged(Box<Entry>),
}

pub struct Reader {
    origin: OutputOrigin,
    bookmark: Bookmark,
    pub filter: Option<Match>,
    timed_out: bool,
}

impl Reader {
    /// `word` is a task's id or name, or a `send_id`.
    pub fn open(word: &str) -> Result<Self> {
        let origin = match send::terminal_of(word) {
            None => OutputOrigin::Task(tasks::get(word)?.into()),
            Some(terminal) => {
                let entry = registry::list()?.into_iter().find(|entry| entry.terminal.id.starts_with(terminal));
                match entry {
                    Some(entry) => OutputOrigin::Send { entry: entry.into(), id: word.into(), awaited: None },
                    None => logged(word)?.with_context(|| {
                        format!("the terminal that {word} went to has closed, and the log does not have that send")
                    })?,
                }
            }
        };
        Ok(Self { origin, bookmark: Bookmark::default(), filter: None, timed_out: false })
    }

    /// The terminal that a send went to; `None` for a task, and if it has closed.
    pub fn terminal(&self) -> Option<Peer> {
        match &self.origin {
            OutputOrigin::Task(_) | OutputOrigin::Logged(_) => None,
            OutputOrigin::Send { entry, .. } => Some(Peer::here(entry.terminal.clone())),
        }
    }

    fn bookmark_file(&self) -> Option<PathBuf> {
        match &self.origin {
            OutputOrigin::Task(task) => Some(task.0.folder.join("bookmark.json")),
            OutputOrigin::Send { entry, id, .. } => {
                Some(entry.folder.join(format!("bookmark-{}", id.replace('/', ""))))
            }
            OutputOrigin::Logged(_) => None,
        }
    }

    /// Goes on from where the last reader stopped.
    pub fn skip_what_was_read(&mut self) {
        let json = self.bookmark_file().and_then(|file| fs::read(file).ok()).unwrap_or_default();
        self.bookmark = serde_json::from_slice(&json).unwrap_or_default();
    }

    /// If this cannot be saved, the next reader gets some lines again, and loses none.
    pub fn mark_as_read(&self) {
        if let (Some(file), Ok(json)) = (self.bookmark_file(), serde_json::to_vec(&self.bookmark)) {
            let _ = registry::replace_private(&file, &json);
        }
    }

    /// A send's wait also ends at a dialog, since the turn is then someone else's to continue.
    pub fn await_end(
        &mut self,
        deadline: Option<Instant>,
        stop: &Stop,
        notify: &mut dyn FnMut(WaitNotice),
    ) -> Result<()> {
        match &mut self.origin {
            OutputOrigin::Task(task) => self.timed_out = !poll(deadline, stop, || Ok(task.fresh()?.has_ended()))?,
            OutputOrigin::Send { entry, id, awaited } => {
                let SendSnapshot { mut receipt, turn } = match follow::peek(entry, id) {
                    Ok(snapshot) => snapshot,
                    Err(error) if error.is_frozen() => return Err(error.into()),
                    // Reading finds it in the log, or tells what is wrong.
                    Err(_) => return Ok(()),
                };
                if receipt.result == Delivery::Queued || turn.is_some_and(|turn| turn.outcome.is_none()) {
                    let mut link = link::connect(entry, &Query::Follow { send_id: id.clone(), turn: true })?;
                    link.close_at(stop);
                    let follower = Follower {
                        entry,
                        send_id: id,
                        deadline,
                        through_dialogs: false,
                        receipt: &mut receipt,
                        notify,
                    };
                    let turn = follower.await_turn(&mut link, None);
                    self.timed_out = turn.outcome == Some(Outcome::Timeout);
                    *awaited = Some(SendSnapshot { receipt, turn: Some(turn) });
                }
            }
            OutputOrigin::Logged(_) => {}
        }
        Ok(())
    }

    /// What is new since the last call. `whole_lines` holds back a last line that may still change.
    pub fn read(&mut self, whole_lines: bool) -> Result<Collected> {
        let (mut collected, mut lines) = match &mut self.origin {
            OutputOrigin::Task(task) => of_task(&task.fresh()?, &mut self.bookmark, whole_lines),
            OutputOrigin::Send { entry, id, awaited } => {
                let snapshot = match awaited.take().map_or_else(|| follow::peek(entry, id), Ok) {
                    Ok(snapshot) => snapshot,
                    Err(error) if error.is_frozen() => return Err(error.into()),
                    Err(error) => {
                        self.origin = logged(id)?.ok_or(error)?;
                        return self.read(whole_lines);
                    }
                };
                let held = if snapshot.receipt.result == Delivery::Queued { follow::held(entry, id) } else { None };
                of_send(id, snapshot, held, &mut self.bookmark, whole_lines)
            }
            OutputOrigin::Logged(entry) => of_entry(entry, &mut self.bookmark),
        };
        if self.timed_out && collected.retrieval == Retrieval::NotReady {
            collected.retrieval = Retrieval::Timeout;
        }
        if let Some(filter) = &self.filter {
            lines.retain(|line| filter.is_in(line));
        }
        collected.output = lines.join("\n");
        collected.lines = lines.len();
        Ok(collected)
    }
}

/// All but the output, and beside it the lines that are new.
fn of_task(task: &TaskHandle, bookmark: &mut Bookmark, whole_lines: bool) -> (Collected, Vec<String>) {
    let record = task.record();
    let question = task.question();
    let (lines, cut) = read_log(&task.0.folder, bookmark, whole_lines && question.is_none());
    let loss = record.loss();
    let reason = match (&question, &loss) {
        (Some(question), _) => Some(format!("blocked: it asks \"{question}\"")),
        (None, Some(loss)) => Some(format!("{}; {loss}", record.outcome())),
        _ if !record.has_ended() => Some(format!("still {}", record.status.name())),
        _ if record.status == TaskStatus::Completed => None,
        _ => Some(record.outcome()),
    };
    let collected = Collected {
        id: record.id.clone(),
        kind: WorkKind::Task,
        retrieval: if record.has_ended() { Retrieval::Success } else { Retrieval::NotReady },
        status: record.status,
        outcome: question.map(|_| Outcome::Blocked),
        exit_code: record.exit_code,
        output: String::new(),
        lines: 0,
        truncated: cut || loss.is_some(),
        reason,
        held: None,
        unconfirmed: false,
    };
    (collected, lines)
}

/// Like [`of_task`].
fn of_send(
    id: &str,
    SendSnapshot { receipt, turn }: SendSnapshot,
    held: Option<Held>,
    bookmark: &mut Bookmark,
    whole_lines: bool,
) -> (Collected, Vec<String>) {
    let started = turn.is_some();
    let turn = conversation::complete(turn.unwrap_or_default());
    let (status, reason) = match &held {
        Some(Held { paused: Some(cause), .. }) => {
            (TaskStatus::Pending, Some(format!("still held, and paused ({cause})")))
        }
        Some(_) => (TaskStatus::Pending, Some("still held, and not typed yet".into())),
        None => assess(&receipt, &turn, started),
    };
    let has_ended = !matches!(status, TaskStatus::Pending | TaskStatus::Running);
    let mut lines: Vec<_> = turn.output.lines().collect();
    if whole_lines && !has_ended && turn.outcome != Some(Outcome::Blocked) {
        lines.pop();
    }
    if turn.truncated && turn.outcome != Some(Outcome::Timeout) {
        bookmark.realign(&lines);
    }
    let collected = Collected {
        id: id.into(),
        kind: WorkKind::Send,
        retrieval: if has_ended { Retrieval::Success } else { Retrieval::NotReady },
        status,
        outcome: turn.outcome,
        exit_code: turn.exit_code,
        output: String::new(),
        lines: 0,
        truncated: turn.truncated,
        reason: reason.or(turn.truncated.then(|| "the start of the output is missing".into())),
        unconfirmed: receipt.result == Delivery::Unconfirmed,
        held,
    };
    (collected, bookmark.advance("", &lines).into_iter().map(String::from).collect())
}

fn logged(send_id: &str) -> Result<Option<OutputOrigin>> {
    let entry = Machine::default().last_entry(LogQuery { id: Some(send_id.into()), ..LogQuery::default() })?;
    Ok(entry.map(|entry| OutputOrigin::Logged(entry.into())))
}

/// Like [`of_task`].
fn of_entry(entry: &Entry, bookmark: &mut Bookmark) -> (Collected, Vec<String>) {
    let result = match (entry.kind, entry.outcome) {
        (EntryKind::Dropped, _) => Delivery::Failed,
        (_, EntryOutcome::Unconfirmed) => Delivery::Unconfirmed,
        _ => Delivery::Submitted,
    };
    let receipt = Receipt { result, state: State::Unknown, reason: entry.reason.clone().unwrap_or_default().into() };
    let turn = result.succeeded().then(|| entry.report());
    let (mut collected, lines) = of_send(&entry.id, SendSnapshot { receipt, turn }, None, bookmark, false);
    if result.succeeded() && entry.reason.is_some() {
        collected.reason.clone_from(&entry.reason);
    }
    (collected, lines)
}

/// A send's status in a task's terms, with the reason for it.
fn assess(receipt: &Receipt, turn: &TurnReport, started: bool) -> (TaskStatus, Option<String>) {
    let unfinished = if receipt.result == Delivery::Queued { TaskStatus::Pending } else { TaskStatus::Running };
    let (status, reason) = match turn.outcome {
        _ if !receipt.result.succeeded() => {
            let status = if receipt.reason == Reason::Cancelled { TaskStatus::Cancelled } else { TaskStatus::Failed };
            (status, format!("{}: {}", receipt.result.name(), receipt.reason))
        }
        Some(Outcome::Done) => return (TaskStatus::Completed, None),
        Some(Outcome::Error) => (
            TaskStatus::Failed,
            turn.exit_code.map_or("the turn ended in an error".into(), |code| format!("exit code {code}")),
        ),
        Some(Outcome::Interrupted) => (TaskStatus::Cancelled, "it was interrupted".into()),
        Some(Outcome::Closed) => (TaskStatus::Failed, "the program has gone".into()),
        Some(Outcome::Blocked) => (TaskStatus::Running, "blocked: it needs an answer first".into()),
        None if receipt.result == Delivery::Typed && !started => {
            (TaskStatus::Completed, "keys start no turn; see `nexus read`".into())
        }
        Some(Outcome::Timeout) | None => (unfinished, format!("still {}", unfinished.name())),
    };
    (status, Some(reason))
}
