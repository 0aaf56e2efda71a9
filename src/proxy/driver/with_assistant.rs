//! Lends the session to the assistant, if the terminal has one.

use super::SessionDriver;
use crate::{
    protocol::clock::Time,
    proxy::{assistant::AssistantLink, relay::Relay},
};

impl SessionDriver {
    pub fn has_assistant(&self) -> bool {
        self.assistant.is_some()
    }

    pub fn is_chat_prefix(&self, keys: &[u8]) -> bool {
        self.assistant.as_ref().is_some_and(|assistant| assistant.is_prefix(keys))
    }

    /// Changes the user's keys to what the shell is to get.
    pub fn intercept(&mut self, keys: &mut Vec<u8>, relay: &mut Relay, now: Time) {
        if let (Some(assistant), Some(session)) = (&mut self.assistant, &mut self.session) {
            assistant.intercept(keys, session, relay, now);
        }
    }

    pub(super) fn new_assistant(&self) -> Option<AssistantLink> {
        let program = self.assistant_program.clone()?;
        Some(AssistantLink::new(self.settings.config.assistant.clone()?, program))
    }

    /// Changed settings get a new assistant, but do not end a chat.
    fn renew_assistant(&mut self, relay: &mut Relay) {
        let in_use = self.assistant.as_ref().map(|assistant| &assistant.settings);
        let is_chatting = self.assistant.as_ref().is_some_and(AssistantLink::is_chatting);
        if in_use != self.settings.config.assistant.as_ref() && !is_chatting {
            self.close_assistant(relay);
            self.assistant = self.new_assistant();
        }
    }

    pub fn assist(&mut self, relay: &mut Relay, now: Time) {
        self.renew_assistant(relay);
        if let (Some(assistant), Some(session)) = (&mut self.assistant, &self.session) {
            assistant.advance(self.publisher.terminal.muted, session, relay, now);
        }
    }

    /// Takes the window back from a chat that has ended, and returns whether one had. It needs no session.
    pub fn close_ended_chat(&mut self, relay: &mut Relay) -> bool {
        match (&mut self.assistant, &mut relay.window) {
            (Some(assistant), Some(window)) => assistant.close_ended_chat(window),
            _ => false,
        }
    }

    pub fn chat_ended(&mut self, now: Time) {
        if let Some(session) = &mut self.session {
            session.set_lent(false, now);
        }
    }

    pub fn close_assistant(&mut self, relay: &mut Relay) {
        if let (Some(assistant), Some(window)) = (self.assistant.take(), &mut relay.window) {
            assistant.close(window);
        }
    }
}
