//! What each key means for the log: a part of a prompt, the answer to a dialog, or something that may be a secret.

use super::{Draft, Journal, OpenDialog, Scene};
use crate::{
    deliver::{Errand, Typist},
    input::Input,
    protocol::log::{BY_USER, DialogAnswer},
};

/// Who has pressed a key.
#[derive(Clone, Copy)]
pub enum Hand<'a> {
    User,
    Send(&'a Typist),
}

impl Hand<'_> {
    fn name(&self) -> &str {
        match self {
            Self::User => BY_USER,
            Self::Send(typist) => &typist.by,
        }
    }
}

impl Journal {
    /// A key has reached the program. `is_secret` tells whether a password is being asked for.
    pub fn key(&mut self, input: Input, bytes: &[u8], hand: Hand, is_secret: impl FnOnce() -> bool, at: Scene) {
        if !input.is_key() {
            return;
        }
        let is_text = matches!(input, Input::Text | Input::EncodedChar);
        if at.shows_box() {
            // After its first key, the words before the caret are the draft's own.
            self.draft.met_password_prompt |= is_text && !self.draft.has_text() && is_secret();
            self.key_in_box(input, bytes, hand, at);
        } else if is_text && Self::may_be_secret(hand, is_secret, at) {
            self.withhold_output();
        }
        if input == Input::Enter {
            self.last_enter_by = Some(hand.name().into());
        }
        self.key_in_dialog(input, bytes, hand, at);
    }

    fn key_in_box(&mut self, input: Input, bytes: &[u8], hand: Hand, at: Scene) {
        if let (Hand::User, Some(open)) = (hand, self.open.last_mut())
            && at.verdict.status.state.at_input()
            && input != Input::Enter
        {
            open.was_edited_on = true;
        }
        match (input, hand) {
            (Input::Enter, Hand::Send(Typist { errand: Errand::Keys, .. })) => {
                self.await_prompt(hand, at);
                self.draft = Draft::default();
            }
            // Any key that we do not know may be bound to submit.
            (Input::Tab | Input::Other, _) if at.verdict.status.state.at_input() => {
                self.await_prompt(hand, at);
                self.draft.key(input, bytes);
            }
            (Input::Enter | Input::Interrupt, _) => self.draft = Draft::default(),
            _ => self.draft.key(input, bytes),
        }
    }

    /// The text in the box is that of the agent's next turn, if that starts by no Enter of a person or a sent text.
    pub(super) fn await_prompt(&mut self, hand: Hand, at: Scene) {
        let text = self.prompt(at).unwrap_or_default();
        self.awaited_prompt = Some(self.submission(hand.name(), text, self.draft.is_private()));
    }

    /// Behind a relay, or with its echo on, a password prompt can look like any other. So outside an agent, all text
    /// counts as a secret but a line that is sent to a known prompt, and the answer to a question of yes or no.
    fn may_be_secret(hand: Hand, is_secret: impl FnOnce() -> bool, at: Scene) -> bool {
        let verdict = at.verdict;
        if verdict.agent().is_some() {
            return is_secret();
        }
        let is_yes_or_no =
            verdict.question.as_ref().is_some_and(|question| question.deny.is_some() && !question.secret);
        let is_sent_line = matches!(hand, Hand::Send(Typist { errand: Errand::Text, is_private: false, .. }));
        !(is_yes_or_no || is_sent_line && verdict.status.state.at_input())
    }

    /// The screen may now show what must not be stored.
    pub fn withhold_output(&mut self) {
        self.screen_is_private = true;
        for open in self.open.iter_mut().filter(|open| !open.has_end_mark) {
            open.output_is_private = true;
        }
    }

    fn key_in_dialog(&mut self, input: Input, bytes: &[u8], hand: Hand, at: Scene) {
        if self.dialog.as_ref().is_some_and(|dialog| dialog.is_repeated(at.now)) {
            self.close_dialog();
            self.open_dialog(OpenDialog::in_verdict(at.verdict));
        }
        let Some(dialog) = &mut self.dialog else { return };
        let meant = match hand {
            // Arrows only lead to the answer.
            _ if input == Input::Move => None,
            Hand::Send(Typist { errand: Errand::Choose, .. }) => {
                at.verdict.meaning_of_key(input, bytes, at.screen.modes())
            }
            Hand::Send(Typist { errand: Errand::Approve, .. }) => Some(DialogAnswer::Approve),
            Hand::Send(Typist { errand: Errand::Deny, .. }) => Some(DialogAnswer::Deny),
            _ => None,
        };
        dialog.key(input, bytes, hand.name(), meant, at);
    }
}
