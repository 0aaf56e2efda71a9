//! What the model asks to have done. It does no I/O itself.

use crate::{
    client::{peer::Peer, plan::Plan},
    protocol::wire::Label,
};

pub enum PanelAction {
    Send(Box<Plan>),
    Relabel(Peer, Label),
    Jump(Peer),
    /// Keep this message for recall in later runs.
    Remember(String),
    Quit,
}
