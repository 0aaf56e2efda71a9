//! What the model asks to have done. It does no I/O itself.

use crate::{
    client::{peer::Peer, plan::Plan},
    protocol::{queue::QueueOrder, wire::Label},
};

pub enum PanelAction {
    Send(Box<Plan>),
    Relabel(Peer, Label),
    Jump(Peer),
    Queue(Peer, QueueAction),
    /// Keep this message for recall in later runs.
    Remember(String),
    Quit,
}

#[derive(Debug, PartialEq)]
pub enum QueueAction {
    List,
    Order(QueueOrder),
    Withdraw {
        send_id: String,
    },
    BeginEdit {
        send_id: String,
    },
    SaveEdit {
        text: String,
    },
    /// End the edit, and let the text go on as it was.
    CancelEdit,
}
