//! The tool that answers a dialog. A client may use it only where it could force the dialog's keys.

use super::{
    access::{Server, check_not_only_read, find},
    terminals::Summary,
    tool::{Nature, Tool},
};
use crate::client::{
    answer::{Answer, AnswerRequest},
    own,
    stop::Stop,
};
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Word {
    Approve,
    Always,
    Deny,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AnswerDialog {
    /// A name or id from list_terminals
    terminal: String,
    /// The dialog_id that came with the question that you have read. No other is answered
    dialog_id: String,
    /// "approve" is for this once. "always" also turns the question off, perhaps for the user's later work too
    answer: Option<Word>,
    /// In place of `answer`: the number of one of its dialog_choices, counted from 1
    choice: Option<usize>,
    /// With a denial: why, or what to do instead. The agent gets it as its next prompt
    message: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct AnsweredDialog {
    /// approved, denied or answered; or unconfirmed (look before you answer again)
    result: String,
    /// The choice that was made, and what became of the message
    detail: String,
    /// That of the message, for task_output
    send_id: Option<String>,
    #[serde(flatten)]
    terminal: Summary,
}

impl Tool for AnswerDialog {
    const NAME: &str = "answer_dialog";
    const NATURE: Nature = Nature::Acts;
    const DESCRIPTION: &str = "Answer the question that a terminal of your own is blocked on, such as a worker's request to \
        run a tool. This is safer than keys, since only the dialog that you have read gets the answer. If `dialog` ends in \
        \"…\", read the whole with read_terminal first. Approve only what the user would let you do yourself.";
    type Output = AnsweredDialog;

    fn call(self, server: &Server, _: &Stop) -> Result<AnsweredDialog> {
        let answer = match (self.answer, self.choice) {
            (Some(Word::Approve), None) => Answer::Approve,
            (Some(Word::Always), None) => Answer::Always,
            (Some(Word::Deny), None) => Answer::Deny,
            (None, Some(number)) => Answer::Choice(number),
            _ => bail!("give either answer or choice"),
        };
        let peer = find(&self.terminal)?.fresh()?;
        let terminal = &peer.terminal;
        let name = &terminal.name;
        check_not_only_read(terminal, own::test()(terminal), "answer its dialog")?;
        if !server.may_force(terminal) {
            bail!(
                "{name} is the user's terminal, where only they answer unless they start this server with --allow-force; \
                 tell them, and then use wait_for"
            );
        }
        let message = self.message.filter(|message| !message.is_empty());
        let report =
            peer.answer(&AnswerRequest { answer, dialog_id: self.dialog_id, message, author: server.sender() });
        if report.send.typed_nothing() {
            bail!("Nothing was typed in {name}: {}. read_terminal shows what it asks now.", report.details());
        }
        Ok(AnsweredDialog {
            result: report.word(),
            detail: report.details(),
            send_id: report.message.and_then(|message| message.send_id),
            terminal: Summary::now(&peer, server),
        })
    }
}
