//! One terminal's queue in the panel: what is known of it, and what each key does to it.

use super::{
    action::{Job, PanelAction, QueueAction},
    editor::Editor,
    keys::{is_bare_enter, plain_code},
    mode::Mode,
    model::PanelModel,
};
use crate::{
    client::peer::Peer,
    protocol::{queue::QueueOrder, state::Terminal, wire::Held},
};
use ratatui::crossterm::event::{KeyCode, KeyEvent};
use std::mem;

pub struct QueueView {
    /// As it was when the rows were last asked for.
    pub peer: Peer,
    /// `None` until the first answer.
    pub rows: Option<Vec<Held>>,
    /// The selection stays with its text when the queue moves.
    selected: Option<String>,
    pub phase: QueuePhase,
}

pub enum QueuePhase {
    Listing,
    /// Withdrawn text is gone for good, so it takes a second key.
    Withdrawing {
        send_id: String,
    },
    /// The whole text is on its way. Keys that are typed ahead are meant for it, and must not steer the queue.
    Fetching,
    /// It lasts until the proxy has taken the new text, so that a refusal loses nothing.
    Editing(Box<Editor>),
}

/// What came of a [`QueueAction`].
pub enum QueueAnswer {
    Rows(Vec<Held>),
    TextToEdit(String),
    Saved(Vec<Held>),
    Problem(String),
}

impl QueueView {
    pub fn position(&self) -> Option<usize> {
        self.rows.as_ref()?.iter().position(|held| Some(&held.send_id) == self.selected.as_ref())
    }

    /// Selects the row at this place, or the last.
    fn select(&mut self, position: usize) {
        let rows = self.rows.as_deref().unwrap_or_default();
        self.selected = rows.get(position).or(rows.last()).map(|held| held.send_id.clone());
    }

    pub fn move_by(&mut self, rows: isize) {
        if let (QueuePhase::Listing, Some(position)) = (&self.phase, self.position()) {
            self.select(position.saturating_add_signed(rows));
        }
    }

    fn show(&mut self, rows: Vec<Held>) {
        let before = self.position().unwrap_or(0);
        self.rows = Some(rows);
        if self.position().is_none() {
            self.select(before);
            if matches!(self.phase, QueuePhase::Withdrawing { .. }) {
                self.phase = QueuePhase::Listing;
            }
        }
    }

    pub fn paste(&mut self, text: &str) {
        if let QueuePhase::Editing(editor) = &mut self.phase {
            editor.insert(text);
        }
    }

    fn press(&mut self, key: KeyEvent) -> Option<QueueAction> {
        let code = plain_code(key);
        match (mem::replace(&mut self.phase, QueuePhase::Listing), code) {
            (QueuePhase::Listing, _) => self.press_in_list(code),
            (QueuePhase::Withdrawing { send_id }, KeyCode::Char('x')) => Some(QueueAction::Withdraw { send_id }),
            (QueuePhase::Withdrawing { .. }, _) => None,
            (QueuePhase::Fetching | QueuePhase::Editing(_), KeyCode::Esc) => Some(QueueAction::CancelEdit),
            (QueuePhase::Fetching, _) => {
                self.phase = QueuePhase::Fetching;
                None
            }
            (QueuePhase::Editing(mut editor), _) => {
                let is_enter = is_bare_enter(key);
                let action = is_enter.then(|| QueueAction::SaveEdit { text: editor.text() });
                if !is_enter {
                    editor.compose(key, &[], &[]);
                }
                self.phase = QueuePhase::Editing(editor);
                action
            }
        }
    }

    fn press_in_list(&mut self, code: KeyCode) -> Option<QueueAction> {
        match code {
            KeyCode::Up | KeyCode::Char('k') => self.move_by(-1),
            KeyCode::Down | KeyCode::Char('j') => self.move_by(1),
            KeyCode::Char('p') => return Some(QueueAction::Order(QueueOrder::Pause)),
            KeyCode::Char('r') => return Some(QueueAction::Order(QueueOrder::Resume)),
            KeyCode::Char('f') => {
                return Some(QueueAction::Order(QueueOrder::Front { send_id: self.selected.clone()? }));
            }
            KeyCode::Char('x') => self.phase = QueuePhase::Withdrawing { send_id: self.selected.clone()? },
            KeyCode::Char('e') => {
                let send_id = self.selected.clone()?;
                self.phase = QueuePhase::Fetching;
                return Some(QueueAction::BeginEdit { send_id });
            }
            _ => {}
        }
        None
    }
}

impl PanelModel {
    pub fn open_queue(&mut self, peer: Peer) -> Vec<PanelAction> {
        let view = QueueView { peer: peer.clone(), rows: None, selected: None, phase: QueuePhase::Listing };
        self.mode = Mode::Queue(view.into());
        vec![Job::Queue(peer, QueueAction::List).into()]
    }

    pub fn steer_queue(&mut self, mut view: Box<QueueView>, key: KeyEvent) -> Vec<PanelAction> {
        if matches!(view.phase, QueuePhase::Listing) && matches!(key.code, KeyCode::Esc | KeyCode::Char('q' | 'u')) {
            return Vec::new();
        }
        let action = view.press(key).map(|action| Job::Queue(view.peer.clone(), action).into());
        self.mode = Mode::Queue(view);
        action.into_iter().collect()
    }

    /// Asks for the rows again if what the terminal publishes shows that they have changed.
    pub fn refresh_queue(&mut self) -> Option<Job> {
        let Mode::Queue(view) = &mut self.mode else { return None };
        let Some(row) = self.rows.iter().find(|row| *row.id() == view.peer.terminal.id) else {
            self.notice = Some(format!("{} has gone, and its queue with it", view.peer.label()));
            // What was being written is offered as the next message.
            if let QueuePhase::Editing(editor) = &view.phase {
                self.notice = Some(format!("{} has gone; s has the text that you were editing", view.peer.label()));
                let text = editor.text();
                self.add_to_unsent(&text);
            }
            self.mode = Mode::Browse;
            return None;
        };
        let signs = |terminal: &Terminal| (terminal.queued, terminal.dropped, terminal.queue_paused.clone());
        if signs(&row.peer.terminal) == signs(&view.peer.terminal) {
            return None;
        }
        view.peer = row.peer.clone();
        Some(Job::Queue(row.peer.clone(), QueueAction::List))
    }

    pub fn hear_of_queue(&mut self, id: &str, answer: QueueAnswer) {
        if let QueueAnswer::Problem(problem) = &answer {
            self.notice = Some(problem.clone());
        }
        let Mode::Queue(view) = &mut self.mode else { return };
        if view.peer.terminal.id != id {
            return;
        }
        match (answer, &view.phase) {
            (QueueAnswer::Rows(rows), _) => view.show(rows),
            (QueueAnswer::Saved(rows), _) => {
                view.phase = QueuePhase::Listing;
                view.show(rows);
            }
            (QueueAnswer::TextToEdit(text), QueuePhase::Fetching) => {
                view.phase = QueuePhase::Editing(Editor::new(&text).into());
            }
            (QueueAnswer::Problem(_), QueuePhase::Fetching) => view.phase = QueuePhase::Listing,
            (QueueAnswer::TextToEdit(_) | QueueAnswer::Problem(_), _) => {}
        }
    }
}
