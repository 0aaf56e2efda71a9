//! What can be asked of a machine, and how this machine answers. Calls cross ssh as JSON, so they only ever grow.

use super::{
    goal::{Goal, Limit, Reached, TurnWait},
    local::{
        conversation,
        link::{self, TerminalClosed},
        log, send, wait, watch,
    },
    log::{Cleared, LogQuery, LogUpdate},
    report::{SendReport, WaitNotice},
    stop::Stop,
};
use crate::{
    git,
    protocol::{
        state::Terminal,
        wire::{Query, Reply, Request},
    },
    registry::{self, Registration},
};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    Ping,
    List(Folders),
    Watch,
    Ask {
        id: String,
        query: Query,
    },
    Pictures {
        id: String,
    },
    /// Answered with a report, and with `wait` with a second one.
    Send {
        id: String,
        request: Request,
        wait: Option<Limit>,
    },
    /// A call of its own, since an older far end would pass over a new field of `Send`, and stop at the first dialog.
    SendThroughDialogs {
        id: String,
        request: Request,
        limit: Limit,
    },
    /// Answered with the whole text. The edit lasts as long as the call.
    EditHeld {
        id: String,
        send_id: String,
    },
    Wait {
        id: String,
        goal: Goal,
        limit: Limit,
    },
    Log(LogQuery),
    ClearLog {
        targets: Vec<String>,
    },
}

impl Call {
    pub fn send(id: String, request: Request, wait: Option<TurnWait>) -> Self {
        match wait {
            Some(TurnWait { limit, through_dialogs: true }) => Self::SendThroughDialogs { id, request, limit },
            _ => Self::Send { id, request, wait: wait.map(|wait| wait.limit) },
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// A terminal's `state.json`, and whether it is in the folders that were asked about.
    Listed {
        json: String,
        inside: bool,
    },
    Change(Box<TerminalChange>),
    /// All that was open when the watch began has been told of.
    UpToDate,
    Reply(Reply),
    Report(SendReport),
    Notice(WaitNotice),
    Reached(Box<Reached>),
    Log(LogUpdate),
    Cleared(Cleared),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TerminalChange {
    pub event: ChangeKind,
    pub terminal: Terminal,
    pub branch: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ChangeKind {
    /// It was open when the watch began.
    Present,
    Opened,
    Closed,
    #[serde(other)]
    Changed,
}

/// `--cwd` and `--repo`, which only the terminals' own machine can judge.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Folders {
    pub cwd: Option<PathBuf>,
    pub repo: Option<PathBuf>,
}

impl Folders {
    /// A test for whether a terminal's directory is in them.
    fn test(&self) -> Result<impl Fn(&Path) -> bool> {
        let under = self.cwd.as_deref().map(real_folder).transpose()?;
        let repository = self.repo.as_deref().map(repository_of).transpose()?;
        Ok(move |cwd: &Path| {
            let is_under = |under: &PathBuf| cwd.canonicalize().is_ok_and(|cwd| cwd.starts_with(under));
            let is_in = |wanted: &PathBuf| repository_of(cwd).is_ok_and(|found| found == *wanted);
            under.as_ref().is_none_or(is_under) && repository.as_ref().is_none_or(is_in)
        })
    }
}

fn real_folder(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot find the folder {}", path.display()))
}

fn repository_of(path: &Path) -> Result<PathBuf> {
    git::shared_folder(&real_folder(path)?)
        .with_context(|| format!("{} is not in a git repository; use --cwd for a plain folder", path.display()))
}

/// An error from a send means that nothing was typed.
pub fn carry_out(call: Call, stop: &Stop, tell: &mut dyn FnMut(Answer)) -> Result<()> {
    match call {
        Call::Ping => {}
        Call::List(folders) => {
            let inside = folders.test()?;
            for Registration { terminal, json, .. } in registry::list()? {
                tell(Answer::Listed { json, inside: inside(Path::new(&terminal.cwd)) });
            }
        }
        Call::Watch => watch::watch(|change| match change {
            Some(change) => tell(Answer::Change(change.into())),
            None => tell(Answer::UpToDate),
        })?,
        Call::Ask { id, query } => {
            let reply = match link::ask(&find(&id)?, &query)? {
                Reply::Turn(turn) => Reply::Turn(conversation::complete(turn)),
                other => other,
            };
            tell(Answer::Reply(reply));
        }
        Call::Pictures { id } => stream(&find(&id)?, &Query::Pictures, stop, tell)?,
        Call::EditHeld { id, send_id } => stream(&find(&id)?, &Query::EditHeld { send_id }, stop, tell)?,
        Call::Send { id, request, wait } => {
            send::send(&find(&id)?, &request, wait.map(TurnWait::up_to_a_dialog), stop, tell);
        }
        Call::SendThroughDialogs { id, request, limit } => {
            send::send(&find(&id)?, &request, Some(TurnWait { limit, through_dialogs: true }), stop, tell);
        }
        Call::Wait { id, goal, limit } => {
            let reached = wait::wait(&find(&id)?, &goal, limit.deadline(), stop);
            tell(Answer::Reached(reached.into()));
        }
        Call::Log(query) => log::read(&query, stop, &mut |update| tell(Answer::Log(update)))?,
        Call::ClearLog { targets } => tell(Answer::Cleared(log::clear(&targets)?)),
    }
    Ok(())
}

/// Passes on each reply to a query, until the stop or until the terminal closes.
fn stream(entry: &Registration, query: &Query, stop: &Stop, tell: &mut dyn FnMut(Answer)) -> Result<()> {
    let mut link = link::connect(entry, query)?;
    link.close_at(stop);
    tell(Answer::Reply(link.expect(entry)?));
    while let Ok(reply) = link.next(None) {
        tell(Answer::Reply(reply));
    }
    Ok(())
}

fn find(id: &str) -> Result<Registration, TerminalClosed> {
    registry::find(id).ok_or(TerminalClosed)
}
