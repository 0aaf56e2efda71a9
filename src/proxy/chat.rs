//! Lending the user's terminal to the assistant's chat, a child process. The shell's output waits meanwhile.

use super::{assistant::Helper, relay::Relay};
use crate::{protocol::clock::Time, session::Session};
use nix::sys::termios::{FlushArg, tcflush};
use std::{io, process::Child};

/// The hidden command of `nexus` that is the chat. It leaves the cursor at the start of a free row.
pub const COMMAND: &str = "chat";

pub struct Chat {
    child: Child,
    /// Output that draws the prompt again.
    prompt: String,
}

impl Chat {
    /// `None` if it cannot be started; the prompt is then as it was.
    pub fn open(helper: &Helper, session: &mut Session, relay: &mut Relay, now: Time) -> Option<Self> {
        let (clear, prompt) = session.lend(now);
        relay.write_to_user(clear.as_bytes());
        match helper.command(COMMAND).spawn() {
            Ok(child) => {
                relay.lend();
                Some(Self { child, prompt })
            }
            Err(error) => {
                relay.write_to_user(
                    format!("nexus: cannot start the chat: {error}; install nexus again\r\n{prompt}").as_bytes(),
                );
                session.set_lent(false, now);
                None
            }
        }
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    pub fn close(mut self, relay: &mut Relay) {
        let ended_well = self.child.kill().and_then(|()| self.child.wait()).is_ok_and(|status| status.success());
        if !ended_well {
            // What it had not read yet was typed for it.
            let _ = tcflush(io::stdin(), FlushArg::TCIFLUSH);
        }
        let notice = if ended_well {
            ""
        } else {
            "\x18\x1b[0m\x1b[?2004l\r\nnexus: the chat has ended; this is your shell again\r\n"
        };
        relay.take_back(format!("{notice}{}", self.prompt).as_bytes());
    }
}
