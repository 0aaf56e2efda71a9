//! What we say of a terminal in a status report, and its bytes.

use crate::{
    detect::Verdict,
    protocol::{
        state::{Kind, State},
        text::printable,
        wire::Outcome,
    },
    screen::ReportedState,
};
use base64::{Engine, engine::general_purpose::STANDARD};

pub const CLEAR: &str = "\x1b]7501;state=clear\x1b\\";
/// The protocol's limit for `app`.
const MAX_APP: usize = 32;
/// Enough for a notification, and well within the protocol's 2048 bytes.
const MAX_MESSAGE_CHARS: usize = 160;

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    state: ReportedState,
    /// What a blocked program waits for.
    kind: Option<&'static str>,
    app: String,
    message: String,
}

impl Record {
    /// `unseen` is how work has ended that nobody has looked at since.
    pub fn of(verdict: &Verdict, unseen: Option<Outcome>, is_full_screen: bool) -> Self {
        let status = &verdict.status;
        let state = match (status.state, unseen) {
            (State::Blocked, _) => ReportedState::Blocked,
            (State::Idle | State::Waiting, Some(Outcome::Done)) => ReportedState::Done,
            (State::Idle | State::Waiting, Some(Outcome::Error)) => ReportedState::Error,
            (State::Idle | State::Waiting, _) => ReportedState::Idle,
            // An editor or a pager is no work whose end anyone waits for.
            (State::Running, _) if is_full_screen && status.kind != Kind::Agent => ReportedState::Idle,
            _ => ReportedState::Working,
        };
        let question = verdict.question.as_ref().filter(|_| state == ReportedState::Blocked);
        let kind = question.map(|question| match question.approve {
            _ if question.secret => "auth",
            Some(_) if status.kind == Kind::Agent => "permission",
            _ => "question",
        });
        let message = question.map(|question| one_line(&question.text)).unwrap_or_default();
        Self { state, kind, app: app_name(&status.program), message }
    }

    pub fn encode(&self) -> String {
        let fields = [("kind", self.kind.unwrap_or("")), ("app", &self.app), ("msg", &STANDARD.encode(&self.message))];
        let mut report = format!("\x1b]7501;state={}", self.state.name());
        for (key, value) in fields.iter().filter(|(_, value)| !value.is_empty()) {
            report += &format!(":{key}={value}");
        }
        report + "\x1b\\"
    }
}

/// A program can have any name, and the protocol allows few characters.
fn app_name(program: &str) -> String {
    let allowed = |c: char| if c.is_ascii_alphanumeric() || "_.+-".contains(c) { c } else { '_' };
    program.chars().map(allowed).take(MAX_APP).collect()
}

/// A terminal discards a report whose text has a control character.
fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).chars().take(MAX_MESSAGE_CHARS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_questions_cannot_break_out_of_a_report() {
        let (app, message) = (app_name("a:state=done\x07é"), one_line(" Go\n on?\x1b\\ "));
        let record = Record { state: ReportedState::Blocked, kind: Some("question"), app, message };
        let text = STANDARD.encode("Go on?�\\");
        assert_eq!(
            record.encode(),
            format!("\x1b]7501;state=blocked:kind=question:app=a_state_done__:msg={text}\x1b\\")
        );
        assert_eq!(app_name(&"x".repeat(99)).len(), MAX_APP);
    }
}
