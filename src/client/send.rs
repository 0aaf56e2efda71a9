//! Sending one request to one terminal, and hearing what became of it.

use super::{
    conversation,
    link::{self, Link, PATIENCE, Silence},
    stop::Stop,
};
use crate::{
    deliver::text::{normalise, slash_of},
    protocol::{
        fifo::Frame,
        state::{SHORT_ID, Terminal},
        wire::{Delivery, Outcome, Payload, Query, Receipt, Reply, Request, Slash, TurnReport},
    },
    registry::{Registration, Ticket},
    sys,
};
use serde::{Deserialize, Serialize};
use std::{io, path::Path, time::Instant};
use uuid::Uuid;

/// One element of `--json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub id: String,
    pub name: String,
    pub host: String,
    /// `None` if no request was made.
    pub send_id: Option<String>,
    #[serde(flatten)]
    pub receipt: Receipt,
    #[serde(flatten)]
    pub waited: Option<Waited>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Waited {
    pub outcome: Option<Outcome>,
    pub output: String,
    pub truncated: bool,
    pub exit_code: Option<i32>,
}

impl From<TurnReport> for Waited {
    fn from(turn: TurnReport) -> Self {
        let TurnReport { outcome, output, truncated, exit_code, .. } = conversation::complete(turn);
        Self { outcome, output, truncated, exit_code }
    }
}

impl Report {
    pub fn new(terminal: &Terminal, result: Delivery, reason: String) -> Self {
        let receipt = Receipt { result, state: terminal.status.state, reason: reason.into() };
        Self {
            id: terminal.id.clone(),
            name: terminal.name.clone(),
            host: terminal.host.clone(),
            send_id: None,
            receipt,
            waited: None,
        }
    }
}

/// What a person or a model wrote, made safe to send. With `literal`, a leading `/word` is never a command.
pub fn text_payload(bytes: &[u8], enter: bool, literal: bool) -> Result<Payload, String> {
    let text = normalise(bytes)?;
    let slash = if literal { Slash::Literal } else { slash_of(&text, |word| Path::new(word).is_dir()) };
    Ok(Payload::Text { text, enter, slash })
}

/// It names its terminal, so that the reply can be collected by it alone.
fn new_send_id(terminal: &Terminal) -> String {
    format!("s-{}-{}", terminal.short_id(), &Uuid::new_v4().simple().to_string()[..SHORT_ID])
}

/// The start of the id of the terminal that a send went to.
pub fn terminal_of(send_id: &str) -> Option<&str> {
    Some(send_id.strip_prefix("s-")?.split_once('-')?.0).filter(|id| id.len() == SHORT_ID)
}

/// Who we are, for `nexus explain` and `nexus queue`.
pub fn sender(own: Option<&Terminal>) -> String {
    let parent =
        sys::process(std::os::unix::process::parent_id() as i32).and_then(|parent| parent.argv.into_iter().next());
    let place = own.map_or(String::new(), |terminal| format!(" in terminal {}", terminal.name));
    let now = humantime::format_rfc3339_seconds(std::time::SystemTime::now());
    format!("pid {}, run by {}{place}, at {now}", std::process::id(), parent.as_deref().unwrap_or("an unknown program"))
}

/// A send whose receipt has come.
pub struct Sent<'a> {
    entry: &'a Registration,
    link: Option<Link>,
    /// A command can end before its receipt is out.
    turn: Option<TurnReport>,
    pub report: Report,
}

/// `follow` asks to hear of the end of what the request starts; see [`Sent::wait`].
pub fn send<'a>(entry: &'a Registration, request: &Request, follow: bool) -> Sent<'a> {
    let send_id = new_send_id(&entry.terminal);
    let report =
        Report { send_id: Some(send_id.clone()), ..Report::new(&entry.terminal, Delivery::Failed, String::new()) };
    let mut sent = Sent { entry, link: None, turn: None, report };
    if let Err(error) = sent.deliver(send_id, request, follow) {
        sent.report.receipt.reason = match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused => "the terminal has closed".into(),
            io::ErrorKind::WouldBlock => link::frozen(entry).into(),
            _ => format!("cannot write to {}: {error}", entry.folder.display()).into(),
        };
    }
    sent
}

impl Sent<'_> {
    /// An error means that nothing was typed, and that nothing will be.
    fn deliver(&mut self, send_id: String, request: &Request, follow: bool) -> io::Result<()> {
        // The frame's deadline is for a sender that dies before it can withdraw.
        let frame = Frame::new(&send_id, sys::epoch_ms() + 2 * PATIENCE.as_millis() as u64);
        let link = self.link.insert(Link::open(self.entry, &Query::Follow { send_id, turn: follow })?);
        let ticket = Ticket::post(&self.entry.folder, &frame, request)?;
        let reason = loop {
            match link.next(Some(Instant::now() + PATIENCE)) {
                Ok(Reply::Receipt(receipt)) => {
                    self.report.receipt = receipt;
                    return Ok(());
                }
                Ok(Reply::Turn(turn)) => self.turn = Some(turn),
                Ok(_) => {}
                Err(Silence::TimedOut) if ticket.withdraw() => return Err(io::ErrorKind::WouldBlock.into()),
                Err(Silence::Closed) if ticket.withdraw() => return Err(io::ErrorKind::NotFound.into()),
                // It has the request. For as long as it answers, it will come to an end.
                Err(Silence::TimedOut) if is_working_on(self.entry, &frame.send_id) => {}
                Err(Silence::TimedOut) => break format!("it took the request, and then {}", link::frozen(self.entry)),
                Err(Silence::Closed) => break "the terminal closed after it took the request".into(),
            }
        };
        (self.report.receipt.result, self.report.receipt.reason) = (Delivery::Unconfirmed, reason.into());
        Ok(())
    }

    /// Waits for the end of what was sent, through the queue if it is held.
    pub fn wait(&mut self, deadline: Option<Instant>, stop: &Stop) {
        self.link.iter().for_each(|link| link.close_at(stop));
        let turn = match (&mut self.link, &self.report.send_id) {
            (Some(link), Some(send_id)) if self.report.receipt.result.succeeded() => self
                .turn
                .take()
                .unwrap_or_else(|| await_turn(self.entry, send_id, link, &mut self.report.receipt, deadline)),
            _ => TurnReport::default(),
        };
        self.report.waited = Some(turn.into());
    }
}

fn is_working_on(entry: &Registration, send_id: &str) -> bool {
    link::ask(entry, &Query::Peek { send_id: send_id.into() }).is_ok()
}

/// A send's receipt, unless it is still being typed, and its output so far.
pub fn peek(entry: &Registration, send_id: &str) -> anyhow::Result<(Option<Receipt>, Option<TurnReport>)> {
    let mut link = link::connect(entry, &Query::Peek { send_id: send_id.into() })?;
    let receipt = if let Reply::Receipt(receipt) = link.expect(entry)? { Some(receipt) } else { None };
    Ok((receipt, if let Ok(Reply::Turn(turn)) = link.expect(entry) { Some(turn) } else { None }))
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
                    (receipt.result, receipt.reason) = (Delivery::Submitted, "taken from the queue".into());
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
                let so_far = peek(entry, send_id).ok().and_then(|known| known.1).unwrap_or_default();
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
