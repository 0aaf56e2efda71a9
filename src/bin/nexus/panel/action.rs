//! What the model asks to have done. It does no I/O itself.

use crate::{
    client::{answer::AnswerRequest, close::CloseOrder, peer::Peer, plan::Plan, start::Launch},
    protocol::{queue::QueueOrder, wire::Label},
};

pub enum PanelAction {
    Run(Job),
    Attach(Peer),
    Suspend,
    SetMouse(bool),
    Quit,
}

/// Work that goes on while the panel draws.
pub enum Job {
    Send(Box<Plan>),
    Answer(Peer, AnswerRequest),
    Relabel(Peer, Label),
    Jump(Peer),
    Queue(Peer, QueueAction),
    FetchReply(Peer),
    FetchDiff(Peer),
    /// Count the lines that its checkout has added and removed.
    Count(Peer),
    Start(Box<Launch>),
    Close(Vec<Peer>, CloseOrder),
    /// Keep this message for recall in later runs.
    Remember(String),
}

impl From<Job> for PanelAction {
    fn from(job: Job) -> Self {
        Self::Run(job)
    }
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
