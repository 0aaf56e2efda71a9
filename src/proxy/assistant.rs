//! The proxy's side of the assistant: which keys are not for the shell. It exists only when a model is configured.

use super::{chat::Chat, ghost::Ghost, real_shell::locate, relay::Relay};
use crate::{
    config,
    hooks::var,
    protocol::{
        clock::{Time, ms},
        state::Terminal,
    },
    session::Session,
    sys,
};
use std::{env, os::fd::BorrowedFd, path::PathBuf, process::Command, time::Duration};

/// How to start the `nexus` that does the assistant's work.
pub struct Helper {
    program: PathBuf,
    terminal: String,
    paths: Vec<(&'static str, PathBuf)>,
}

impl Helper {
    pub fn command(&self, name: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(name).env(var::ID, &self.terminal).envs(self.paths.iter().cloned());
        sys::signals::end_with_us(&mut command);
        command
    }
}

pub struct Assistant {
    helper: Helper,
    prefix: String,
    gap: Duration,
    chat: Option<Chat>,
    ghost: Option<Ghost>,
}

impl Assistant {
    /// `None` on a terminal that cannot move its cursor.
    pub fn new(settings: &config::Assistant, terminal: &Terminal) -> Option<Self> {
        let beside = env::current_exe().ok().map(|own| own.with_file_name("nexus")).filter(|path| path.is_file());
        let program = beside.or_else(|| locate("nexus")).unwrap_or("nexus".into());
        let is_capable = env::var("TERM").is_ok_and(|term| !["dumb", "emacs", "cons25"].contains(&term.as_str()));
        is_capable.then(|| Self {
            helper: Helper { program, terminal: terminal.id.clone(), paths: config::own_paths() },
            prefix: settings.prefix.0.clone(),
            gap: ms(settings.intercept_gap_ms),
            chat: None,
            ghost: settings.completion.then(Ghost::default),
        })
    }

    /// The prefix counts only when it comes by itself: with more in one piece, it is a paste.
    pub fn is_prefix(&self, keys: &[u8]) -> bool {
        !keys.is_empty() && keys == self.prefix.as_bytes()
    }

    pub fn due(&self) -> Option<Time> {
        self.ghost.as_ref()?.due()
    }

    pub fn answers(&self) -> Option<BorrowedFd<'_>> {
        self.ghost.as_ref()?.answers()
    }

    /// Changes the user's keys to what the shell is to get.
    pub fn intercept(&mut self, keys: &mut Vec<u8>, session: &mut Session, relay: &mut Relay, now: Time) {
        if let Some(text) = self.ghost.as_mut().and_then(|ghost| ghost.keys(keys, relay, now)) {
            *keys = session.as_typed(&text).into();
        } else if self.is_prefix(keys) && session.may_open_chat(self.gap, now) && relay.is_at_rest() {
            self.chat = Chat::open(&self.helper, session, relay, now);
            keys.retain(|_| self.chat.is_none());
        }
    }

    pub fn advance(&mut self, muted: bool, session: &Session, relay: &mut Relay, now: Time) {
        if let Some(ghost) = &mut self.ghost {
            ghost.receive();
            if muted || self.chat.is_some() {
                ghost.forget();
            }
            ghost.advance(&self.helper, session, relay, now);
        }
    }

    /// A chat that is over, for the caller to close once the terminal is raw again.
    pub fn take_ended_chat(&mut self) -> Option<Chat> {
        self.chat.take_if(Chat::has_ended)
    }

    pub fn close(&mut self, relay: &mut Relay) {
        self.chat.take().into_iter().for_each(|chat| chat.close(relay));
        self.stop_suggesting(relay);
    }

    pub fn stop_suggesting(&mut self, relay: &mut Relay) {
        self.ghost.take().iter_mut().for_each(Ghost::stop);
        relay.wipe();
    }
}
