//! Collecting the output of a task or of an earlier send, in one way for both.

use super::{conversation, link, send, stop::Stop, wait::Match};
use crate::{
    protocol::{
        clock::ms,
        state::State,
        wire::{Delivery, Outcome, Query, Reason, Receipt, TurnReport},
    },
    registry::{self, Registration},
    tasks::{
        self,
        record::Status,
        store::{self, Task},
        unread::Bookmark,
    },
};
use anyhow::{Context, Result};
use serde::Serialize;
use std::{
    fs,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

const FIRST_LOOK: Duration = ms(2);
const LAST_LOOK: Duration = ms(100);

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Retrieval {
    /// It has ended.
    Success,
    Timeout,
    NotReady,
}

impl Retrieval {
    pub fn name(self) -> &'static str {
        ["success", "timeout", "not_ready"][self as usize]
    }
}

/// The object of `nexus output --json`.
#[derive(Debug, Serialize)]
pub struct Collected {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub retrieval: Retrieval,
    pub status: Status,
    /// How a send's turn ended; `blocked` also for a task.
    pub outcome: Option<Outcome>,
    pub exit_code: Option<i32>,
    pub output: String,
    pub truncated: bool,
    /// What a person should know beyond the output.
    pub reason: Option<String>,
    #[serde(skip)]
    pub unconfirmed: bool,
    #[serde(skip)]
    pub lines: usize,
}

enum Source {
    Task(Box<Task>),
    Send { entry: Box<Registration>, id: String, waited: Option<(Receipt, TurnReport)> },
}

pub struct Reader {
    source: Source,
    bookmark: Bookmark,
    pub filter: Option<Match>,
    timed_out: bool,
}

/// Waits until `is_over`, the deadline or the stop. Returns whether it is over.
pub fn poll(deadline: Option<Instant>, stop: &Stop, mut is_over: impl FnMut() -> Result<bool>) -> Result<bool> {
    let mut pause = FIRST_LOOK;
    while !is_over()? {
        let left = deadline.map_or(pause, |deadline| deadline.saturating_duration_since(Instant::now()));
        if left.is_zero() || stop.has_come() {
            return Ok(false);
        }
        thread::sleep(pause.min(left));
        pause = LAST_LOOK.min(pause * 2);
    }
    Ok(true)
}

/// The question that a task is stuck on.
pub fn question(task: &Task) -> Option<String> {
    let status = registry::find(task.record.terminal.as_ref().filter(|_| !task.record.has_ended())?)?.terminal.status;
    (status.state == State::Blocked).then(|| status.dialog.map_or(status.reason, |dialog| dialog.text))
}

impl Reader {
    /// `word` is a task's id or name, or a `send_id`.
    pub fn open(word: &str) -> Result<Self> {
        let source = match send::terminal_of(word) {
            None => Source::Task(store::get(word)?.into()),
            Some(terminal) => {
                let entry = registry::list()?.into_iter().find(|entry| entry.terminal.id.starts_with(terminal));
                let entry = entry
                    .with_context(|| format!("the terminal that {word} went to has closed, and its output with it"))?;
                Source::Send { entry: entry.into(), id: word.into(), waited: None }
            }
        };
        Ok(Self { source, bookmark: Bookmark::default(), filter: None, timed_out: false })
    }

    fn bookmark_file(&self) -> PathBuf {
        match &self.source {
            Source::Task(task) => task.folder.join("bookmark.json"),
            Source::Send { entry, id, .. } => entry.folder.join(format!("bookmark-{}", id.replace('/', ""))),
        }
    }

    /// Goes on from where the last reader stopped.
    pub fn skip_what_was_read(&mut self) {
        self.bookmark =
            fs::read(self.bookmark_file()).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    }

    /// If this cannot be saved, the next reader gets some lines again, and loses none.
    pub fn mark_as_read(&self) {
        let _ = serde_json::to_vec(&self.bookmark).map(|json| registry::replace_private(&self.bookmark_file(), &json));
    }

    /// A send's wait also ends at a dialog, since the turn is then someone else's to continue.
    pub fn await_end(&mut self, deadline: Option<Instant>, stop: &Stop) -> Result<()> {
        match &mut self.source {
            Source::Task(task) => self.timed_out = !poll(deadline, stop, || Ok(task.reload()?.record.has_ended()))?,
            Source::Send { entry, id, waited } => {
                let (mut receipt, turn) = peek(entry, id)?;
                if receipt.result == Delivery::Queued || turn.is_some_and(|turn| turn.outcome.is_none()) {
                    let mut link = link::connect(entry, &Query::Follow { send_id: id.clone(), turn: true })?;
                    link.close_at(stop);
                    let turn = send::await_turn(entry, id, &mut link, &mut receipt, deadline);
                    self.timed_out = turn.outcome == Some(Outcome::Timeout);
                    *waited = Some((receipt, turn));
                }
            }
        }
        Ok(())
    }

    /// What is new since the last call. `whole_lines` holds back a last line that may still change.
    pub fn read(&mut self, whole_lines: bool) -> Result<Collected> {
        let (mut collected, mut lines) = match &mut self.source {
            Source::Task(task) => of_task(&task.reload()?, &mut self.bookmark, whole_lines),
            Source::Send { entry, id, waited } => {
                let (receipt, turn) =
                    waited.take().map_or_else(|| peek(entry, id), |(receipt, turn)| Ok((receipt, Some(turn))))?;
                of_send(id, &receipt, turn, &mut self.bookmark, whole_lines)
            }
        };
        if self.timed_out && collected.retrieval == Retrieval::NotReady {
            collected.retrieval = Retrieval::Timeout;
        }
        lines.retain(|line| self.filter.as_ref().is_none_or(|filter| filter.0.is_match(line)));
        (collected.output, collected.lines) = (lines.join("\n"), lines.len());
        Ok(collected)
    }
}

fn peek(entry: &Registration, id: &str) -> Result<(Receipt, Option<TurnReport>)> {
    let (receipt, turn) = send::peek(entry, id)?;
    let pending =
        Receipt { result: Delivery::Queued, state: entry.terminal.status.state, reason: "it is being typed".into() };
    Ok((receipt.unwrap_or(pending), turn))
}

fn of_task(task: &Task, bookmark: &mut Bookmark, whole_lines: bool) -> (Collected, Vec<String>) {
    let (record, question) = (&task.record, question(task));
    let (lines, cut) = tasks::read_log(&task.folder, bookmark, whole_lines && question.is_none());
    let reason = match &question {
        Some(question) => Some(format!("blocked: it asks \"{question}\"")),
        None if record.lost_bytes > 0 => Some(format!(
            "{}; {} bytes of output could not be written: is the disk full?",
            record.outcome(),
            record.lost_bytes
        )),
        None if !record.has_ended() => Some(format!("still {}", record.status.name())),
        None => (record.status != Status::Completed).then(|| record.outcome()),
    };
    let collected = Collected {
        id: record.id.clone(),
        kind: "task",
        retrieval: if record.has_ended() { Retrieval::Success } else { Retrieval::NotReady },
        status: record.status,
        outcome: question.map(|_| Outcome::Blocked),
        exit_code: record.exit_code,
        output: String::new(),
        lines: 0,
        truncated: cut || record.lost_bytes > 0,
        reason,
        unconfirmed: false,
    };
    (collected, lines)
}

fn of_send(
    id: &str,
    receipt: &Receipt,
    turn: Option<TurnReport>,
    bookmark: &mut Bookmark,
    whole_lines: bool,
) -> (Collected, Vec<String>) {
    let started = turn.is_some();
    let turn = conversation::complete(turn.unwrap_or_default());
    let (status, reason) = assess(receipt, &turn, started);
    let has_ended = !matches!(status, Status::Pending | Status::Running);
    let mut lines: Vec<_> = turn.output.lines().collect();
    lines.pop_if(|_| whole_lines && !has_ended && turn.outcome != Some(Outcome::Blocked));
    if turn.truncated && turn.outcome != Some(Outcome::Timeout) {
        bookmark.realign(&lines);
    }
    let collected = Collected {
        id: id.into(),
        kind: "send",
        retrieval: if has_ended { Retrieval::Success } else { Retrieval::NotReady },
        status,
        outcome: turn.outcome,
        exit_code: turn.exit_code,
        output: String::new(),
        lines: 0,
        truncated: turn.truncated,
        reason: reason.or(turn.truncated.then(|| "the start of the output is missing".into())),
        unconfirmed: receipt.result == Delivery::Unconfirmed,
    };
    (collected, bookmark.advance("", &lines).into_iter().map(String::from).collect())
}

fn assess(receipt: &Receipt, turn: &TurnReport, started: bool) -> (Status, Option<String>) {
    let unfinished = if receipt.result == Delivery::Queued { Status::Pending } else { Status::Running };
    let (status, reason) = match turn.outcome {
        _ if !receipt.result.succeeded() => {
            let status = if receipt.reason == Reason::Cancelled { Status::Cancelled } else { Status::Failed };
            (status, format!("{}: {}", receipt.result.name(), receipt.reason))
        }
        Some(Outcome::Done) => return (Status::Completed, None),
        Some(Outcome::Error) => (
            Status::Failed,
            turn.exit_code.map_or("the turn ended in an error".into(), |code| format!("exit code {code}")),
        ),
        Some(Outcome::Interrupted) => (Status::Cancelled, "it was interrupted".into()),
        Some(Outcome::Closed) => (Status::Failed, "the program has gone".into()),
        Some(Outcome::Blocked) => (Status::Running, "blocked: it needs an answer first".into()),
        None if receipt.result == Delivery::Typed && !started => {
            (Status::Completed, "keys start no turn; see `nexus read`".into())
        }
        Some(Outcome::Timeout) | None => (unfinished, format!("still {}", unfinished.name())),
    };
    (status, Some(reason))
}
