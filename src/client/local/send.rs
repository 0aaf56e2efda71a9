//! Sending one request to one terminal, and hearing what became of it.

use super::{
    conversation,
    link::{self, Frozen, Link, LinkError, PATIENCE, Silence, TerminalClosed},
};
use crate::{
    client::{goal::Limit, report::SendReport, stop::Stop},
    protocol::{
        fifo::Frame,
        state::{SHORT_ID, Terminal},
        wire::{Delivery, Outcome, Query, Receipt, Reply, Request, TurnReport},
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
    wait: Option<Limit>,
    stop: &Stop,
    mut tell: impl FnMut(SendReport),
) {
    let deadline = wait.and_then(Limit::deadline);
    let send_id = new_send_id(&entry.terminal);
    let posted = post(entry, &send_id, request, wait.is_some());
    let mut report = match &posted {
        Ok(Acknowledged { receipt, .. }) => {
            SendReport { receipt: receipt.clone(), ..SendReport::new(&entry.terminal, receipt.result, "") }
        }
        Err(cause) => SendReport::new(&entry.terminal, cause.result(), cause.to_string()),
    };
    report.send_id = Some(send_id.clone());
    tell(report.clone());
    if wait.is_none() {
        return;
    }
    let turn = match posted {
        Ok(Acknowledged { receipt, mut link, early_turn }) if receipt.result.succeeded() => {
            link.close_at(stop);
            early_turn.unwrap_or_else(|| await_turn(entry, &send_id, &mut link, &mut report.receipt, deadline))
        }
        _ => TurnReport::default(),
    };
    report.waited = Some(conversation::complete(turn).into());
    tell(report);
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

/// What a proxy knows of a send at this moment.
pub struct SendSnapshot {
    pub receipt: Receipt,
    /// `None` if it has started nothing.
    pub turn: Option<TurnReport>,
}

pub fn peek(entry: &Registration, send_id: &str) -> Result<SendSnapshot, LinkError> {
    let mut link = link::connect(entry, &Query::Peek { send_id: send_id.into() })?;
    let receipt = match link.expect(entry)? {
        Reply::Receipt(receipt) => receipt,
        _ => {
            Receipt { result: Delivery::Queued, state: entry.terminal.status.state, reason: "it is being typed".into() }
        }
    };
    let turn = match link.expect(entry) {
        Ok(Reply::Turn(turn)) => Some(turn),
        _ => None,
    };
    Ok(SendSnapshot { receipt, turn })
}

/// Follows a send to its turn's end. The turn has no outcome if the text was never submitted; `receipt` says why.
pub fn await_turn(
    entry: &Registration,
    send_id: &str,
    link: &mut Link,
    receipt: &mut Receipt,
    deadline: Option<Instant>,
) -> TurnReport {
    loop {
        match link.next(deadline) {
            Ok(Reply::Turn(turn)) => {
                // A quick command's end can overtake the receipt of text that was held.
                if receipt.result == Delivery::Queued {
                    receipt.result = Delivery::Submitted;
                    receipt.reason = "taken from the queue".into();
                }
                return turn;
            }
            Ok(Reply::Receipt(later)) => {
                *receipt = later;
                if !receipt.result.succeeded() {
                    return TurnReport::default();
                }
            }
            Ok(_) => {}
            Err(Silence::Closed) => {
                return TurnReport { outcome: Some(Outcome::Closed), truncated: true, ..TurnReport::default() };
            }
            Err(Silence::TimedOut) => {
                let so_far = peek(entry, send_id).ok().and_then(|known| known.turn).unwrap_or_default();
                let ended = so_far.outcome.is_some();
                return TurnReport {
                    outcome: so_far.outcome.or(Some(Outcome::Timeout)),
                    truncated: so_far.truncated || !ended,
                    ..so_far
                };
            }
        }
    }
}
