//! Answering a dialog, for every front end.

use super::{catalog, payload, peer::Peer, report::SendReport, stop::Stop};
use crate::protocol::{
    log::DialogAnswer,
    state::{Dialog, Kind, Status},
    wire::{Author, Delivery, OnBusy, Payload, Request},
};
use serde::Serialize;
use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    /// This once.
    Approve,
    /// The program's narrowest way to approve and not ask again.
    Always,
    Deny,
    /// Counted from 1.
    Choice(usize),
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("an answer is approve, always, deny, or the number of a choice, counted from 1")]
pub struct NotAnAnswer;

impl FromStr for Answer {
    type Err = NotAnAnswer;

    fn from_str(word: &str) -> Result<Self, NotAnAnswer> {
        match word.to_ascii_lowercase().as_str() {
            "approve" => Ok(Self::Approve),
            "always" => Ok(Self::Always),
            "deny" => Ok(Self::Deny),
            number => number.parse().ok().filter(|&number| number > 0).map(Self::Choice).ok_or(NotAnAnswer),
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Approve => f.write_str("approve"),
            Self::Always => f.write_str("always"),
            Self::Deny => f.write_str("deny"),
            Self::Choice(number) => write!(f, "{number}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct AnswerRequest {
    pub answer: Answer,
    /// The id of the dialog that was read. No other is answered.
    pub dialog_id: String,
    /// Why it is denied. The agent gets this as its next prompt.
    pub message: Option<String>,
    pub author: Author,
}

/// What an answer has done to its dialog.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Answered {
    Approved,
    Denied,
    /// A choice that is neither yes nor no.
    Answered,
}

impl From<DialogAnswer> for Answered {
    fn from(meaning: DialogAnswer) -> Self {
        match meaning {
            DialogAnswer::Approve => Self::Approved,
            DialogAnswer::Deny => Self::Denied,
            DialogAnswer::Other => Self::Answered,
        }
    }
}

/// The object of `nexus answer --json`.
#[derive(Clone, Debug, Serialize)]
pub struct AnswerReport {
    /// Its result is `submitted` if the dialog has taken the answer.
    #[serde(flatten)]
    pub send: SendReport,
    /// `None` unless the dialog has taken the answer.
    pub answer: Option<Answered>,
    /// The label of the choice that `always` or a number has made.
    pub choice: Option<String>,
    /// What became of the message. `None` if there was none, or the denial was not seen to be taken.
    pub message: Option<SendReport>,
}

impl AnswerReport {
    /// `approved`, `denied` or `answered`; or else the result, such as `skipped`.
    pub fn word(&self) -> String {
        self.answer.map_or(self.send.receipt.result.name().into(), |answered| answered.to_string())
    }

    /// What follows that word for people: the choice and the message's fate, or why it was not answered. It can be
    /// empty, and can hold text from the screen.
    pub fn details(&self) -> String {
        if self.answer.is_none() {
            return self.send.receipt.reason.to_string();
        }
        let parts: Vec<_> = self.choice.clone().into_iter().chain(self.fate_of_message()).collect();
        parts.join("; ")
    }

    pub fn fate_of_message(&self) -> Option<String> {
        let receipt = &self.message.as_ref()?.receipt;
        Some(match receipt.result {
            Delivery::Submitted => format!("the message was {}", receipt.reason),
            Delivery::Queued => format!("the message is queued as the next prompt ({})", receipt.reason),
            Delivery::Unconfirmed => format!("the message is unconfirmed: {}", receipt.reason),
            _ => format!("the message was not sent: {}", receipt.reason),
        })
    }

    /// The result of the answer, and that of the message if one went out.
    pub fn results(&self) -> Vec<Delivery> {
        [&self.send].into_iter().chain(&self.message).map(|report| report.receipt.result).collect()
    }

    /// Whether the dialog is answered, and any message taken or queued.
    pub fn succeeded(&self) -> bool {
        self.results().into_iter().all(Delivery::succeeded)
    }
}

/// One line for people, such as `approved: Allow for this session`.
impl fmt::Display for AnswerReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.details().as_str() {
            "" => f.write_str(&self.word()),
            details => write!(f, "{}: {details}", self.word()),
        }
    }
}

/// Why nothing is typed.
#[derive(Debug, PartialEq, thiserror::Error)]
enum Refusal {
    #[error("this terminal runs an older nexus, which only approves and denies; use those, or open a new terminal")]
    OlderProxy,
    #[error("no dialog is open ({state})")]
    NoDialog { state: String },
    #[error("the dialog has changed since it was read; look at it again")]
    DialogChanged,
    #[error("this dialog offers no way to approve and not ask again; approve it once, or see `nexus dialogs`")]
    NoAlways,
    #[error("the choices of this dialog are not known; answer it there, or with nexus-send --keys")]
    ChoicesUnknown,
    #[error("this dialog has no choice {number}; its choices are 1 to {count}")]
    NoSuchChoice { number: usize, count: usize },
    #[error("a message goes only with a denial")]
    MessageWithoutDenial,
    #[error("{program} is not an agent, so a message could be run as a command; deny without one")]
    MessageWithoutAgent { program: String },
    #[error("the message cannot be sent: {0}")]
    BadMessage(payload::BadText),
}

/// An answer that has passed every check that a client can make.
struct Prepared {
    payload: Payload,
    answered: Answered,
    choice: Option<String>,
    message: Option<Request>,
}

impl Peer {
    /// Answers the dialog that was read, and then sends any message. It returns when the dialog has closed and the
    /// message is taken or queued, which can take a few seconds.
    pub fn answer(&self, request: &AnswerRequest) -> AnswerReport {
        let unanswered = |send| AnswerReport { send, answer: None, choice: None, message: None };
        // A choice is looked up in the dialog that was read, which may be newer than our listing.
        let is_listed = self.terminal.status.dialog.as_ref().is_some_and(|dialog| dialog.id == request.dialog_id);
        let peer = match if is_listed { Ok(self.clone()) } else { self.fresh() } {
            Ok(peer) => peer,
            Err(error) => return unanswered(SendReport::new(&self.terminal, Delivery::Failed, error.to_string())),
        };
        let Prepared { payload, answered, choice, message } = match peer.prepare_answer(request) {
            Ok(prepared) => prepared,
            Err(refusal) => return unanswered(SendReport::new(&peer.terminal, Delivery::Skipped, refusal.to_string())),
        };
        let deliver = |request: &Request| peer.send(request, None, &Stop::default(), &|_| {});
        let send = deliver(&Request { alone: true, ..Request::new(payload, request.author.clone()) });
        if !send.receipt.result.succeeded() {
            return unanswered(send);
        }
        AnswerReport { send, answer: Some(answered), choice, message: message.as_ref().map(deliver) }
    }

    fn prepare_answer(&self, request: &AnswerRequest) -> Result<Prepared, Refusal> {
        let status = &self.terminal.status;
        let is_plain = matches!(request.answer, Answer::Approve | Answer::Deny) && request.message.is_none();
        if !is_plain && !self.terminal.takes_any_answer() {
            return Err(Refusal::OlderProxy);
        }
        let dialog = status.dialog.as_ref().ok_or_else(|| Refusal::NoDialog { state: status.reason.clone() })?;
        if dialog.id != request.dialog_id {
            return Err(Refusal::DialogChanged);
        }
        let mut prepared = match request.answer {
            Answer::Approve => Prepared::yes_or_no(dialog, true),
            Answer::Deny => Prepared::yes_or_no(dialog, false),
            Answer::Always => Prepared::choice(dialog, dialog.always.ok_or(Refusal::NoAlways)?)?,
            Answer::Choice(number) => Prepared::choice(dialog, number)?,
        };
        let Some(message) = &request.message else { return Ok(prepared) };
        if prepared.answered != Answered::Denied {
            return Err(Refusal::MessageWithoutDenial);
        }
        if !holds_agent(status) {
            return Err(Refusal::MessageWithoutAgent { program: status.program.clone() });
        }
        let text = payload::text(message.as_bytes(), true, true).map_err(Refusal::BadMessage)?;
        prepared.message = Some(Request {
            on_busy: OnBusy::AfterDenial,
            alone: true,
            chosen: Some(status.into()),
            ..Request::new(text, request.author.clone())
        });
        Ok(prepared)
    }
}

/// Behind a relay, an agent is known by its profile's name. The message is tied to that name, so no shell gets it.
fn holds_agent(status: &Status) -> bool {
    match status.kind {
        Kind::Remote => catalog().by_name(&status.program).is_some_and(|profile| profile.is_agent()),
        kind => kind == Kind::Agent,
    }
}

impl Prepared {
    fn yes_or_no(dialog: &Dialog, approve: bool) -> Self {
        Self {
            payload: Payload::Answer { approve, dialog: dialog.id.clone() },
            answered: if approve { Answered::Approved } else { Answered::Denied },
            choice: None,
            message: None,
        }
    }

    fn choice(dialog: &Dialog, number: usize) -> Result<Self, Refusal> {
        let label = match (dialog.label(number), dialog.choices.len()) {
            (Some(label), _) => label,
            (None, 0) => return Err(Refusal::ChoicesUnknown),
            (None, count) => return Err(Refusal::NoSuchChoice { number, count }),
        };
        Ok(Self {
            payload: Payload::Choose { number, dialog: dialog.id.clone() },
            answered: dialog.meaning_of_choice(number).into(),
            choice: Some(label.into()),
            message: None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::state::Terminal;

    fn refusal(revision: u32, answer: Answer, message: Option<&str>) -> Option<Refusal> {
        let dialog = Dialog { id: "d1".into(), choices: vec!["Yes".into(), "No".into()], ..Dialog::default() };
        let status = Status { kind: Kind::Agent, dialog: Some(dialog), ..Status::default() };
        let peer = Peer::here(Terminal { revision, status, ..Terminal::default() });
        let message = message.map(String::from);
        peer.prepare_answer(&AnswerRequest { answer, dialog_id: "d1".into(), message, author: Author::default() }).err()
    }

    #[test]
    fn an_older_proxy_gets_only_what_it_can_read() {
        assert_eq!([Answer::Approve, Answer::Deny].map(|answer| refusal(4, answer, None)), [None, None]);
        for (answer, message) in [(Answer::Always, None), (Answer::Choice(1), None), (Answer::Deny, Some("why"))] {
            assert_eq!(refusal(4, answer, message), Some(Refusal::OlderProxy));
        }
        assert_eq!(refusal(5, Answer::Deny, Some("why")), None);
    }
}
