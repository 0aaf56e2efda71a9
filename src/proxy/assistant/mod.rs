//! The proxy's side of the assistant: which keys are not for the shell. It needs a window, and a model in the config.

pub mod chat;
pub mod ghost;
mod program;

pub(super) use program::AssistantProgram;

use super::relay::{Relay, Window};
use crate::{
    config,
    protocol::clock::{Time, ms},
    session::Session,
};
use chat::Chat;
use ghost::Ghost;
use std::os::fd::BorrowedFd;

pub struct AssistantLink {
    program: AssistantProgram,
    pub settings: config::Assistant,
    chat: Option<Chat>,
    ghost: Option<Ghost>,
}

impl AssistantLink {
    pub fn new(settings: config::Assistant, program: AssistantProgram) -> Self {
        let ghost = settings.completion.then(Ghost::default);
        Self { program, settings, chat: None, ghost }
    }

    pub fn is_chatting(&self) -> bool {
        self.chat.is_some()
    }

    /// The prefix counts only when it comes by itself: with more in one piece, it is a paste.
    pub fn is_prefix(&self, keys: &[u8]) -> bool {
        !keys.is_empty() && keys == self.settings.prefix.0.as_bytes()
    }

    pub fn due(&self) -> Option<Time> {
        self.ghost.as_ref()?.due()
    }

    /// The pipe that suggestions come from.
    pub fn answers(&self) -> Option<BorrowedFd<'_>> {
        self.ghost.as_ref()?.answers()
    }

    /// Changes the user's keys to what the shell is to get.
    pub fn intercept(&mut self, keys: &mut Vec<u8>, session: &mut Session, relay: &mut Relay, now: Time) {
        if let (Some(ghost), Some(window)) = (&mut self.ghost, &mut relay.window)
            && let Some(accepted) = ghost.keys_pressed(keys, window, now)
        {
            *keys = session.as_typed(&accepted).into();
        } else if self.is_prefix(keys)
            && session.may_open_chat(ms(self.settings.intercept_gap_ms), now)
            && let Some(window) = relay.window_at_rest()
        {
            self.chat = Chat::open(&self.program, session, window, now);
            if self.chat.is_some() {
                keys.clear();
            }
        }
    }

    pub fn advance(&mut self, muted: bool, session: &Session, relay: &mut Relay, now: Time) {
        let Some(ghost) = &mut self.ghost else { return };
        ghost.receive();
        if muted || self.chat.is_some() {
            ghost.forget();
        }
        ghost.advance(&self.program, session, relay, now);
    }

    /// Returns whether a chat had ended.
    pub fn close_ended_chat(&mut self, window: &mut Window) -> bool {
        let Some(chat) = self.chat.take_if(Chat::has_ended) else { return false };
        window.resume_raw_mode();
        chat.close(window);
        true
    }

    pub fn close(mut self, window: &mut Window) {
        if let Some(chat) = self.chat.take() {
            chat.close(window);
        }
        self.stop_suggesting(window);
    }

    pub fn stop_suggesting(&mut self, window: &mut Window) {
        if let Some(mut ghost) = self.ghost.take() {
            ghost.stop();
        }
        window.wipe_overlay();
    }
}
