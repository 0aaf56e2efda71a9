//! What the keys are for at the moment: the list, a form or a question.

use super::{
    close::CloseQuestion,
    dialogs::{DialogPhase, DialogView},
    diff::DiffView,
    editor::Editor,
    forward::Forwarding,
    queue::{QueuePhase, QueueView},
    start::StartForm,
};
use crate::{
    client::{peer::Peer, plan::Plan, select::Target},
    protocol::state::Dialog,
};

pub enum Mode {
    Browse,
    Help {
        /// How many lines it is scrolled by, in a small window.
        top: usize,
    },
    Edit(Box<Form>),
    /// A question before a send. Cancelling goes back to the form.
    Confirm {
        plans: Vec<Plan>,
        warnings: Vec<String>,
        form: Box<Form>,
    },
    Queue(Box<QueueView>),
    Dialogs(DialogView),
    Forward(Box<Forwarding>),
    Diff(Box<DiffView>),
    Start(Box<StartForm>),
    Close(CloseQuestion),
    /// A dialog that the preview could not show whole.
    Approve {
        peer: Box<Peer>,
        dialog: Dialog,
    },
}

impl Mode {
    /// Whether the keys go to a text.
    pub fn is_writing(&self) -> bool {
        match self {
            Self::Edit(_) | Self::Start(_) => true,
            Self::Queue(view) => matches!(view.phase, QueuePhase::Editing(_)),
            Self::Dialogs(Some(shown)) => matches!(shown.phase, DialogPhase::GivingReason(_)),
            _ => false,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Filter,
    Message,
    /// A message that starts as another terminal's reply.
    Forward,
    Keys,
    Name,
    Tags,
}

impl Purpose {
    pub fn has_lines(self) -> bool {
        matches!(self, Self::Message | Self::Forward)
    }
}

pub struct Form {
    pub purpose: Purpose,
    pub editor: Editor,
    /// As they were when the form opened: text written for an agent is not for what follows it.
    pub targets: Vec<Target>,
    first_text: String,
}

impl Form {
    pub fn new(purpose: Purpose, text: &str, targets: Vec<Target>) -> Self {
        let editor = Editor::new(text);
        Self { purpose, first_text: editor.text(), editor, targets }
    }

    pub fn is_edited(&self) -> bool {
        self.editor.text() != self.first_text
    }
}
