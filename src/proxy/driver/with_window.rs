//! Keeping a terminal, and what changes when its window goes.

use super::SessionDriver;
use crate::{
    config::KeepPolicy,
    protocol::{
        clock::Time,
        state::{Kind, Terminal},
        wire::{Delivery, Payload, Receipt, Reply, Request},
    },
    proxy::{control::Interest, relay::Relay},
    screen::Screen,
    session::Session,
};
use nix::{errno::Errno, sys::signal::kill, unistd::Pid};

impl SessionDriver {
    pub fn is_kept(&self) -> bool {
        self.keeping.is_kept(self.settings.config.shell.keep)
    }

    /// Whether keeping it depends on an agent that may have started since the last judgement.
    pub fn may_hold_unseen_agent(&self) -> bool {
        self.settings.config.shell.keep == KeepPolicy::Agents
    }

    /// Whether a panic has taken the session.
    pub fn only_relays(&self) -> bool {
        self.session.is_none()
    }

    /// Call this before the terminal is published.
    pub(super) fn follow_keeping(&mut self) {
        if let Some(session) = &self.session {
            let is_alive = |pid| kill(Pid::from_raw(pid), None) != Err(Errno::ESRCH);
            self.keeping.follow(&session.verdict().status, is_alive);
        }
        self.publisher.terminal.keep = self.is_kept();
    }

    /// Whether it was kept only for an agent that has exited, and nobody is attached.
    pub fn has_served(&self) -> bool {
        let has_served = |session: &Session| self.keeping.has_served(&session.verdict().status);
        self.session.as_ref().is_some_and(has_served) && !self.clients.has_viewers()
    }

    /// Ends what only a window has. The relay must still have it.
    pub fn leave_window(&mut self, relay: &mut Relay, now: Time) {
        self.keeping.outlive_window(self.settings.config.shell.keep);
        self.publisher.terminal.windowless = true;
        self.publisher.terminal.parent = None;
        self.publisher.files.may_move = true;
        self.close_assistant(relay);
        self.assistant_program = None;
        self.chat_ended(now);
        if let Some(mut titles) = self.publisher.titles.take() {
            relay.write_to_window(titles.restore().as_bytes());
        }
        self.configure_status_reports();
        self.set_window_present(false, relay, now);
        self.publish(now);
    }

    pub fn set_window_present(&mut self, is_present: bool, relay: &mut Relay, now: Time) {
        if let Some(session) = &mut self.session {
            let effects = session.set_window_present(is_present, now);
            self.carry_out(effects, relay, now);
        }
    }

    /// The screen, if it has had all output and that ends between sequences.
    pub fn screen_at_rest(&self) -> Option<&Screen> {
        self.session.as_ref().filter(|session| session.output_is_at_rest()).map(Session::screen)
    }

    /// Whether a send must be skipped, since its sender saw the shown terminal's state. Held here, its text would go to
    /// our own shell after the detach. Keys go on, to whatever is shown.
    pub(super) fn skips_for_shown_terminal(&mut self, send_id: &str, request: &mut Request) -> bool {
        let Terminal { status, attached_to, .. } = &self.publisher.terminal;
        let Some(session) = self.session.as_ref().filter(|_| attached_to.is_some() && status.kind == Kind::Remote)
        else {
            return false;
        };
        if matches!(request.payload, Payload::Keys { .. }) {
            if request.chosen == Some(status.into()) {
                request.chosen = Some((&session.verdict().status).into());
            }
            return false;
        }
        let receipt = Receipt { result: Delivery::Skipped, state: status.state, reason: status.reason.clone().into() };
        self.clients.tell_followers(send_id, &Reply::Receipt(receipt));
        true
    }

    /// The newest client that tells of a shown terminal counts.
    pub(super) fn follow_shown_terminal(&mut self, now: Time) {
        let shown = self.clients.all.iter().rev().find_map(|client| match &client.interest {
            Interest::Showing(terminal) => Some(&**terminal),
            _ => None,
        });
        if let Some(session) = &mut self.session {
            session.set_shown_terminal(shown, now);
        }
    }
}
