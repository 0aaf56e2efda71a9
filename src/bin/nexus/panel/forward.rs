//! Forwarding a terminal's last reply to agents. Once they are chosen it is a message like any other.

use super::{
    action::{Job, PanelAction},
    mode::{Form, Mode, Purpose},
    model::PanelModel,
};
use crate::{
    client::{peer::Peer, select::Target},
    protocol::{
        state::Kind,
        wire::{Outcome, TurnReport},
    },
};
use ratatui::crossterm::event::KeyCode;

pub struct Forwarding {
    pub source: Peer,
    /// `None` until it has been read.
    reply: Option<TurnReport>,
    /// Empty while the user is choosing.
    pub recipients: Vec<Target>,
}

impl PanelModel {
    /// The marked rows get it. With none, the user chooses one.
    pub fn begin_forward(&mut self, source: Peer) -> Vec<PanelAction> {
        let mut recipients = self.marked_targets();
        recipients.retain(|target| target.peer.terminal.id != source.terminal.id);
        self.notice = recipients.iter().find_map(|target| objection_to(&target.peer));
        if self.notice.is_some() {
            return Vec::new();
        }
        self.mode = Mode::Forward(Forwarding { source: source.clone(), reply: None, recipients }.into());
        vec![Job::FetchReply(source).into()]
    }

    pub fn choose_recipient(&mut self, mut forwarding: Box<Forwarding>, code: KeyCode) {
        match code {
            KeyCode::Esc => return,
            // Keys that are typed ahead are meant for the text.
            _ if !forwarding.recipients.is_empty() => {}
            KeyCode::Enter => match self.current().map(|row| row.peer.clone()) {
                Some(peer) if peer.terminal.id == forwarding.source.terminal.id => {
                    self.notice = Some("That is where the reply is from; move to the agent that is to get it".into());
                }
                Some(peer) => match objection_to(&peer) {
                    Some(objection) => self.notice = Some(objection),
                    None => forwarding.recipients.push(Target::named(peer)),
                },
                None => {}
            },
            _ => drop(self.navigate(code)),
        }
        self.go_on_forwarding(forwarding);
    }

    pub fn hear_reply(&mut self, id: &str, reply: Result<TurnReport, String>) {
        if !matches!(&self.mode, Mode::Forward(forwarding) if forwarding.source.terminal.id == id) {
            return;
        }
        let Mode::Forward(mut forwarding) = self.leave_mode() else { return };
        let name = forwarding.source.label();
        match reply {
            Err(problem) => self.notice = Some(problem),
            Ok(reply) if reply.output.trim().is_empty() => {
                self.notice = Some(format!("{name} has no reply to forward"))
            }
            Ok(reply) => {
                forwarding.reply = Some(reply);
                self.go_on_forwarding(forwarding);
            }
        }
    }

    /// Opens the form once both the reply and its recipients are known.
    fn go_on_forwarding(&mut self, forwarding: Box<Forwarding>) {
        let Some(reply) = forwarding.reply.as_ref().filter(|_| !forwarding.recipients.is_empty()) else {
            self.mode = Mode::Forward(forwarding);
            return;
        };
        let name = forwarding.source.label();
        if matches!(reply.outcome, None | Some(Outcome::Blocked)) {
            self.notice = Some(format!("{name} has not finished: this is what it has said so far"));
        } else if reply.truncated {
            self.notice = Some("The start of this reply is no longer kept".into());
        }
        // With this line first, no reply can be taken for a slash command or a shell escape.
        let text = format!("From {name}:\n\n{}", reply.output.trim_end());
        self.mode = Mode::Edit(Form::new(Purpose::Forward, &text, forwarding.recipients).into());
    }
}

/// A shell or a REPL would run a reply, line by line.
fn objection_to(peer: &Peer) -> Option<String> {
    let is_agent = peer.terminal.status.kind == Kind::Agent;
    (!is_agent).then(|| format!("{} holds no agent, and a reply is forwarded only to agents", peer.label()))
}
