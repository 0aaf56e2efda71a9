//! What the keys are for at the moment: the list, a form or a question.

use super::{editor::Editor, queue::QueueView};
use crate::{
    client::{peer::Peer, plan::Plan, select::Target},
    protocol::state::Dialog,
};

pub enum Mode {
    Browse,
    Help,
    Edit(Box<Form>),
    /// A question before a send. Cancelling goes back to the form.
    Confirm {
        plans: Vec<Plan>,
        warnings: Vec<String>,
        form: Box<Form>,
    },
    Queue(Box<QueueView>),
    /// A dialog that the preview could not show whole.
    Approve {
        peer: Box<Peer>,
        dialog: Dialog,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Filter,
    Message,
    Keys,
    Name,
}

pub struct Form {
    pub purpose: Purpose,
    pub editor: Editor,
    /// As they were when the form opened: text written for an agent is not for what follows it.
    pub targets: Vec<Target>,
}
