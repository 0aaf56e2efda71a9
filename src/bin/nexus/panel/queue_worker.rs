//! The thread that steers queues for the panel. There is one, so that actions and answers keep their order.

use super::{action::QueueAction, queue::QueueAnswer};
use crate::{
    client::{peer::Peer, queue::HeldEdit},
    protocol::wire::Cancel,
};
use anyhow::{Context, Result};
use std::{
    sync::mpsc::{self, Sender},
    thread::{self, JoinHandle},
};

pub struct QueueWorker {
    actions: Sender<(Peer, QueueAction)>,
    thread: JoinHandle<()>,
}

impl QueueWorker {
    /// `tell` gets each answer, with its terminal's id.
    pub fn start(tell: impl Fn(String, QueueAnswer) + Send + 'static) -> Self {
        let (actions, inbox) = mpsc::channel::<(Peer, QueueAction)>();
        let thread = thread::spawn(move || {
            let mut edit = None;
            for (peer, action) in inbox {
                let answer = perform(&peer, action, &mut edit);
                tell(peer.terminal.id, answer.unwrap_or_else(|error| QueueAnswer::Problem(format!("{error:#}"))));
            }
        });
        Self { actions, thread }
    }

    pub fn order(&self, peer: Peer, action: QueueAction) {
        let _ = self.actions.send((peer, action));
    }

    /// What was ordered just before `q` is still done.
    pub fn finish(self) {
        drop(self.actions);
        let _ = self.thread.join();
    }
}

fn perform(peer: &Peer, action: QueueAction, edit: &mut Option<HeldEdit>) -> Result<QueueAnswer> {
    match action {
        QueueAction::List => {}
        QueueAction::Order(order) => return peer.manage_queue(order).map(QueueAnswer::Rows),
        QueueAction::Withdraw { send_id } => drop(peer.queue(Cancel::One(send_id))?),
        QueueAction::BeginEdit { send_id } => {
            let begun = edit.insert(HeldEdit::begin(peer, &send_id)?);
            return Ok(QueueAnswer::TextToEdit(begun.text.clone()));
        }
        QueueAction::SaveEdit { text } => {
            let rows = edit.as_ref().context("the text has been saved already")?.save(text.as_bytes())?;
            *edit = None;
            return Ok(QueueAnswer::Saved(rows));
        }
        QueueAction::CancelEdit => {
            if let Some(edit) = edit.take() {
                edit.save(edit.text.as_bytes())?;
            }
        }
    }
    peer.queue(Cancel::Nothing).map(QueueAnswer::Rows)
}
