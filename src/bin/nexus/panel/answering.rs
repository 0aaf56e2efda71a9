//! Answering a dialog from the list, and what becomes of an answer from anywhere in the panel.

use super::{
    action::{Job, PanelAction},
    mode::Mode,
    model::PanelModel,
    row::SendProgress,
    timing::{READING_TIME, REPEAT_GAP},
};
use crate::{
    client::{
        answer::{Answer, AnswerReport, AnswerRequest},
        peer::Peer,
    },
    protocol::state::Dialog,
};
use ratatui::crossterm::event::KeyCode;
use std::time::SystemTime;

/// The latest press of a key that has answered a dialog or a question, and may still be held down.
#[derive(Clone, Copy)]
pub struct AnswerKey {
    answer: Answer,
    pressed: SystemTime,
}

impl PanelModel {
    /// Only the dialog that the user has had before their eyes is answered.
    pub fn answer_preview(&mut self, peer: Peer, answer: Answer) -> Vec<PanelAction> {
        if self.may_be_held(answer) {
            return Vec::new();
        }
        let Some(dialog) = peer.terminal.status.dialog.clone() else {
            self.notice = Some(format!("{} has no dialog open", peer.label()));
            return Vec::new();
        };
        if self.shows_turns {
            self.set_shows_turns(false);
            self.notice = Some("That dialog was hidden by the log: read it, and press the key again".into());
            return Vec::new();
        }
        let shown = self.preview.as_ref().filter(|preview| {
            preview.picture.as_ref().is_ok_and(|picture| picture.dialog.as_ref() == Some(&dialog.id))
                && self.left_of(READING_TIME, Some(preview.since)).is_none()
        });
        let Some(preview) = shown else {
            self.notice = Some("That dialog has only just appeared: read it, and press the key again".into());
            return Vec::new();
        };
        if answer == Answer::Approve && !preview.shows_whole_dialog {
            self.last_answer_key = Some(AnswerKey { answer, pressed: self.now });
            self.mode = Mode::Approve { peer: peer.into(), dialog };
            return Vec::new();
        }
        self.answer(peer, &dialog, answer, None)
    }

    /// The second `y`, for a dialog whose text has now been shown in a box.
    pub fn approve_again(&mut self, peer: Box<Peer>, dialog: Dialog) -> Vec<PanelAction> {
        if self.may_be_held(Answer::Approve) {
            self.mode = Mode::Approve { peer, dialog };
            return Vec::new();
        }
        self.answer(*peer, &dialog, Answer::Approve, None)
    }

    /// A yes or no to the panel's own question brings the list back, where the same key answers a dialog.
    pub fn keep_repeats_from_dialogs(&mut self, code: KeyCode) {
        let answer = match code {
            KeyCode::Char('y') => Answer::Approve,
            KeyCode::Char('n') => Answer::Deny,
            _ => return,
        };
        self.last_answer_key = Some(AnswerKey { answer, pressed: self.now });
    }

    /// Whether this press follows the last answer's so closely that it may be the same key, held or bouncing.
    fn may_be_held(&mut self, answer: Answer) -> bool {
        let last = self.last_answer_key.filter(|last| last.answer == answer);
        if self.left_of(REPEAT_GAP, last.map(|last| last.pressed)).is_none() {
            return false;
        }
        self.last_answer_key = Some(AnswerKey { answer, pressed: self.now });
        self.notice = Some("That may be the same press as the last: wait a second, and press the key again".into());
        true
    }

    pub fn answer(&mut self, peer: Peer, dialog: &Dialog, answer: Answer, message: Option<String>) -> Vec<PanelAction> {
        self.last_answer_key = Some(AnswerKey { answer, pressed: self.now });
        if let Some(row) = self.row_mut(&peer.terminal.id) {
            row.sent = Some(SendProgress::OnItsWay);
            row.answering = Some(dialog.clone());
        }
        let request = AnswerRequest { answer, dialog_id: dialog.id.clone(), message, author: self.sender.clone() };
        vec![Job::Answer(peer, request).into()]
    }

    pub fn hear_of_answer(&mut self, request: AnswerRequest, report: AnswerReport) {
        // The user may be at the next dialog by now, so the row's word is not enough.
        if !report.succeeded() {
            let mut notice = format!("{}: {report}", report.send.name);
            if let Some(message) = &request.message {
                self.add_to_unsent(message);
                notice += "; s has your reason";
            }
            self.notice = Some(notice);
        }
        if let Some(row) = self.row_mut(&report.send.id) {
            row.end_answer(report);
        }
    }
}
