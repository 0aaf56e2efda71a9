//! What can be asked of a machine, and how this machine answers. Calls cross ssh as JSON, so they only ever grow.

use super::{
    checkout::{CheckoutNews, CheckoutOrder},
    goal::{Goal, Limit, Reached, TurnWait},
    local::{
        checkout, conversation, end,
        link::{self, TerminalClosed},
        list, log, send, wait, watch,
    },
    log::{Cleared, LogQuery, LogUpdate},
    report::{SendReport, WaitNotice},
    stop::Stop,
};
use crate::{
    protocol::{
        state::Terminal,
        wire::{Query, Reply, Request},
    },
    registry::{self, Registration},
};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    Ping,
    List(ListQuery),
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
    /// Answered with `Busy`, or not at all once the terminal has gone.
    End {
        id: String,
        force: bool,
    },
    Checkout {
        folder: PathBuf,
        order: CheckoutOrder,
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
        #[serde(default, skip_serializing_if = "Option::is_none")]
        branch: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        aliases: Vec<Alias>,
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
    Busy(String),
    Checkout(CheckoutNews),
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListQuery {
    #[serde(flatten)]
    pub folders: Folders,
    /// An older far end passes over this, and lists plainly.
    #[serde(default)]
    pub detail: Detail,
}

/// What a list says beyond each terminal's own state. It costs a look at the disk, so it is asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    Branches,
    /// The branches too.
    Aliases,
    #[default]
    #[serde(other)]
    Plain,
}

/// A word that a terminal with no given name answers to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alias {
    pub word: String,
    pub source: AliasSource,
    /// A terminal that has closed lately had this name, and a script may still mean that one.
    pub was_a_name: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AliasSource {
    Folder,
    Branch,
}

/// An error from a send means that nothing was typed.
pub fn carry_out(call: Call, stop: &Stop, tell: &mut dyn FnMut(Answer)) -> Result<()> {
    match call {
        Call::Ping => {}
        Call::List(query) => list::list(&query, tell)?,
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
        Call::End { id, force } => {
            if let Some(work) = end::end(&find(&id)?, force)? {
                tell(Answer::Busy(work));
            }
        }
        Call::Checkout { folder, order } => {
            checkout::carry_out(&folder, order, stop, |news| tell(Answer::Checkout(news)))?
        }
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
