//! The one record of a send, from the moment that the proxy has it.

use super::{ending::Ending, hold::Hold, job::Job};
use crate::{
    detect::turn::TurnId,
    protocol::{
        clock::Time,
        text::shorten,
        wire::{Delivery, Held, OnBusy, Payload, Reason, Receipt, Request, TurnReport},
    },
};

/// How many columns of a held text are listed.
const LISTED_COLUMNS: usize = 200;

pub struct SendRecord {
    pub id: String,
    pub state: SendState,
    /// What its sender was last told.
    pub receipt: Option<Receipt>,
    /// The turn that it started, once that has ended. A quick command can end before its receipt is out.
    pub report: Option<TurnReport>,
    /// It came while a password was asked for, so it may be that password even if it is typed later.
    pub met_password_prompt: bool,
}

/// The send whose keys reach the program.
pub struct Typist {
    pub send_id: String,
    pub by: String,
    pub errand: Errand,
    /// Its text must not be stored.
    pub is_private: bool,
}

#[derive(Clone, Copy)]
pub enum Errand {
    Text,
    Keys,
    Approve,
    Deny,
    Choose,
}

/// Held text that will never be submitted.
pub struct DroppedText {
    pub send_id: String,
    pub by: String,
    /// What it was meant for.
    pub program: Option<String>,
    /// `None` for keys, and for text that must not be stored.
    pub text: Option<String>,
    pub reason: String,
}

/// A send passes through these in order, and may leave out any but the first and the last.
pub enum SendState {
    /// The gate has not seen it yet.
    Accepted { request: Request, since: Time },
    /// It is in the queue, until the gate lets it pass and nothing pauses it.
    Held(Hold),
    /// It is being typed. At most one send is.
    Typing(Box<Job>),
    /// The program has it, and its turn goes on.
    Taken(TurnId),
    /// Nothing more will happen to it. Held text that was dropped stays in the queue's listing.
    Ended { listed: Option<Held> },
}

impl SendState {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Accepted { .. } => "accepted",
            Self::Held(_) => "held",
            Self::Typing(_) => "typing",
            Self::Taken(_) => "taken",
            Self::Ended { .. } => "ended",
        }
    }
}

impl SendRecord {
    /// The request, for as long as none of it has been typed.
    pub fn waiting_request(&self) -> Option<&Request> {
        match &self.state {
            SendState::Accepted { request, .. } | SendState::Held(Hold { request, .. }) => Some(request),
            _ => None,
        }
    }

    pub fn hold(&self) -> Option<&Hold> {
        match &self.state {
            SendState::Held(hold) => Some(hold),
            _ => None,
        }
    }

    /// Whether the last that its sender heard is that it is in the queue.
    pub fn was_held(&self) -> bool {
        self.receipt.as_ref().is_some_and(|receipt| receipt.result == Delivery::Queued)
    }

    pub fn job(&self) -> Option<&Job> {
        match &self.state {
            SendState::Typing(job) => Some(job),
            _ => None,
        }
    }

    /// The turn under way that its Enter has started or joined.
    pub fn turn(&self) -> Option<TurnId> {
        match &self.state {
            SendState::Typing(job) => job.turn(),
            SendState::Taken(turn) => Some(*turn),
            _ => None,
        }
    }

    /// Its row in `nexus queue`, if it has one.
    pub fn listing(&self) -> Option<Held> {
        match &self.state {
            SendState::Held(hold) => {
                Some(Held { paused: hold.cause().map(|cause| cause.to_string()), ..self.row(&hold.request) })
            }
            SendState::Ended { listed } => listed.clone(),
            _ => None,
        }
    }

    /// The row that it will have once it has ended in this way.
    pub fn listing_as_dropped(&self, ending: &Ending) -> Option<Held> {
        let request = self.waiting_request().or(self.job().map(Job::request))?;
        Some(Held { dropped: Some(ending.to_string()), ..self.row(request) })
    }

    pub fn as_typist(&self, request: &Request) -> Typist {
        let errand = match request.payload {
            Payload::Text { .. } => Errand::Text,
            Payload::Keys { .. } => Errand::Keys,
            Payload::Answer { approve: true, .. } => Errand::Approve,
            Payload::Answer { approve: false, .. } => Errand::Deny,
            Payload::Choose { .. } => Errand::Choose,
        };
        Typist { send_id: self.id.clone(), by: request.origin(), errand, is_private: self.is_private(request) }
    }

    /// `None` unless it was held, and ends before its Enter. Whoever withdraws a text does not want it kept.
    pub fn as_dropped(&self, receipt: &Receipt) -> Option<DroppedText> {
        let is_lost = self.was_held() && !receipt.result.succeeded() && receipt.reason != Reason::Cancelled;
        let request = self.waiting_request().or(self.job().map(Job::request))?;
        if !is_lost || self.turn().is_some() {
            return None;
        }
        let may_be_stored = matches!(request.payload, Payload::Text { .. }) && !self.is_private(request);
        Some(DroppedText {
            send_id: self.id.clone(),
            by: request.origin(),
            program: request.chosen.as_ref().map(|chosen| chosen.program.clone()),
            text: may_be_stored.then(|| request.payload.summary().into()),
            reason: receipt.reason.to_string(),
        })
    }

    /// As in a shell's history, a leading space keeps text out of the log.
    pub fn is_private(&self, request: &Request) -> bool {
        self.met_password_prompt || request.payload.summary().starts_with([' ', '\t'])
    }

    fn row(&self, request: &Request) -> Held {
        Held {
            send_id: self.id.clone(),
            text: shorten(request.payload.summary(), LISTED_COLUMNS),
            sender: request.sender.clone(),
            dropped: None,
            paused: None,
            after_success: request.on_busy == OnBusy::AfterSuccess,
        }
    }
}
