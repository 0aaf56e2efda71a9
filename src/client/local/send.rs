//! Sending one request to one terminal, and hearing what became of it.

use super::{
    conversation,
    follow::Follower,
    link::{self, Frozen, Link, PATIENCE, Silence, TerminalClosed},
};
use crate::{
    client::{call::Answer, goal::TurnWait, report::SendReport, stop::Stop},
    protocol::{
        fifo::Frame,
        state::{SHORT_ID, Terminal},
        wire::{Delivery, Query, Receipt, Reply, Request, TurnReport},
    },
    registry::{Registration, Ticket},
    sys,
};
use std::{
    io,
    path::PathBuf,
    time::{Duration, Instant},
};
use uuid::Uuid;

/// A proxy does not start a request that is older. A sender withdraws it after [`PATIENCE`], unless it dies first.
const REQUEST_LIFETIME: Duration = PATIENCE.saturating_mul(2);

/// It names its terminal, so that the reply can be collected by it alone.
fn new_send_id(terminal: &Terminal) -> String {
    format!("s-{}-{}", terminal.short_id(), &Uuid::new_v4().simple().to_string()[..SHORT_ID])
}

/// The start of the id of the terminal that a send went to.
pub fn terminal_of(send_id: &str) -> Option<&str> {
    Some(send_id.strip_prefix("s-")?.split_once('-')?.0).filter(|id| id.len() == SHORT_ID)
}

/// Why a proxy gave no receipt.
#[derive(Debug, thiserror::Error)]
enum NoReceipt {
    #[error("{}", TerminalClosed)]
    Closed,
    #[error("{0}")]
    Frozen(Frozen),
    #[error("cannot write to {}: {cause}", folder.display())]
    CannotWrite { folder: PathBuf, cause: io::Error },
    #[error("the terminal closed after it took the request")]
    ClosedAfterClaim,
    #[error("it took the request, and then {0}")]
    FrozenAfterClaim(Frozen),
}

impl NoReceipt {
    fn from_io(cause: io::Error, entry: &Registration) -> Self {
        match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused => Self::Closed,
            // Its FIFO is full.
            io::ErrorKind::WouldBlock => Self::Frozen(Frozen::of(entry)),
            _ => Self::CannotWrite { folder: entry.folder.clone(), cause },
        }
    }

    /// A request that the proxy has not claimed was not typed, and never will be.
    fn result(&self) -> Delivery {
        match self {
            Self::Closed | Self::Frozen(_) | Self::CannotWrite { .. } => Delivery::Failed,
            Self::ClosedAfterClaim | Self::FrozenAfterClaim(_) => Delivery::Unconfirmed,
        }
    }
}

/// A request that its proxy has answered, with the link on which more will be told.
struct Acknowledged {
    receipt: Receipt,
    link: Link,
    /// A command can end before its receipt is out.
    early_turn: Option<TurnReport>,
}

/// Sends, and tells of the receipt. With `wait`, it tells once more when what was sent has ended, going through the
/// queue if the text is held.
pub fn send(
    entry: &Registration,
    request: &Request,
    wait: Option<TurnWait>,
    stop: &Stop,
    tell: &mut dyn FnMut(Answer),
) {
    let deadline = wait.and_then(|wait| wait.limit.deadline());
    let send_id = new_send_id(&entry.terminal);
    let posted = post(entry, &send_id, request, wait.is_some());
    let mut report = match &posted {
        Ok(Acknowledged { receipt, .. }) => {
            SendReport { receipt: receipt.clone(), ..SendReport::new(&entry.terminal, receipt.result, "") }
        }
        Err(cause) => SendReport::new(&entry.terminal, cause.result(), cause.to_string()),
    };
    report.send_id = Some(send_id.clone());
    tell(Answer::Report(report.clone()));
    let Some(TurnWait { through_dialogs, .. }) = wait else { return };
    let turn = match posted {
        Ok(Acknowledged { receipt, mut link, early_turn }) if receipt.result.succeeded() => {
            link.close_at(stop);
            let follower = Follower {
                entry,
                send_id: &send_id,
                deadline,
                through_dialogs,
                receipt: &mut report.receipt,
                notify: &mut |notice| tell(Answer::Notice(notice)),
            };
            follower.await_turn(&mut link, early_turn)
        }
        _ => TurnReport::default(),
    };
    report.waited = Some(conversation::complete(turn).into());
    tell(Answer::Report(report));
}

/// Hands the request to the proxy, and waits for its receipt. `follow` asks to hear of the end of what it starts.
fn post(entry: &Registration, send_id: &str, request: &Request, follow: bool) -> Result<Acknowledged, NoReceipt> {
    let failed = |cause| NoReceipt::from_io(cause, entry);
    let frame = Frame::new(send_id, sys::epoch_ms() + REQUEST_LIFETIME.as_millis() as u64);
    // The link comes first, so that no reply is missed.
    let mut link = Link::open(entry, &Query::Follow { send_id: send_id.into(), turn: follow }).map_err(failed)?;
    let ticket = Ticket::post(&entry.folder, &frame, request).map_err(failed)?;
    let mut early_turn = None;
    loop {
        match link.next(Some(Instant::now() + PATIENCE)) {
            Ok(Reply::Receipt(receipt)) => return Ok(Acknowledged { receipt, link, early_turn }),
            Ok(Reply::Turn(turn)) => early_turn = Some(turn),
            Ok(_) => {}
            Err(Silence::TimedOut) if ticket.withdraw() => return Err(NoReceipt::Frozen(Frozen::of(entry))),
            Err(Silence::Closed) if ticket.withdraw() => return Err(NoReceipt::Closed),
            // It has the request. For as long as it answers, it will come to an end.
            Err(Silence::TimedOut) if is_working_on(entry, send_id) => {}
            Err(Silence::TimedOut) => return Err(NoReceipt::FrozenAfterClaim(Frozen::of(entry))),
            Err(Silence::Closed) => return Err(NoReceipt::ClosedAfterClaim),
        }
    }
}

fn is_working_on(entry: &Registration, send_id: &str) -> bool {
    link::ask(entry, &Query::Peek { send_id: send_id.into() }).is_ok()
}
