//! The question before terminals are closed.

use super::{
    action::{Job, PanelAction},
    mode::Mode,
    model::PanelModel,
    timing::READING_TIME,
};
use crate::client::{close::CloseOrder, peer::Peer};
use ratatui::crossterm::event::KeyCode;
use std::time::SystemTime;

pub struct CloseQuestion {
    /// As they were chosen, wherever the selection goes.
    pub peers: Vec<Peer>,
    pub is_forced: bool,
    /// When it was opened, or last changed. A yes that follows at once may be part of a word.
    asked_at: SystemTime,
}

impl PanelModel {
    pub fn ask_to_close(&mut self) {
        let peers = self.targets().into_iter().map(|target| target.peer).collect();
        self.mode = Mode::Close(CloseQuestion { peers, is_forced: false, asked_at: self.now });
    }

    /// Any key but those of the question is a no.
    pub fn settle_close(&mut self, mut question: CloseQuestion, code: KeyCode) -> Vec<PanelAction> {
        match code {
            KeyCode::Char('F') => {
                question.is_forced = !question.is_forced;
                question.asked_at = self.now;
            }
            KeyCode::Char('y' | 'w') if self.left_of(READING_TIME, Some(question.asked_at)).is_some() => {
                self.notice = Some("Read the question, and press the key again".into());
            }
            KeyCode::Char(key @ ('y' | 'w')) => {
                self.closings_under_way += 1;
                let order = CloseOrder { remove_worktree: key == 'w', force: question.is_forced };
                return vec![Job::Close(question.peers, order).into()];
            }
            _ => return Vec::new(),
        }
        self.mode = Mode::Close(question);
        Vec::new()
    }
}
