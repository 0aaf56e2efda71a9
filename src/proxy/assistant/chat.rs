//! Lending the window to the assistant's chat, a child process. The shell's output waits meanwhile.

use super::program::AssistantProgram;
use crate::{protocol::clock::Time, proxy::relay::Window, session::Session};
use std::process::Child;

/// The hidden command of `nexus` that is the chat. It leaves the cursor at the start of a free row.
pub const COMMAND: &str = "chat";
/// Ends any sequence, style and paste mode that the chat left open, and tells the user where they are.
const CRASH_NOTICE: &str = "\x18\x1b[0m\x1b[?2004l\r\nnexus: the chat has ended; this is your shell again\r\n";

pub(super) struct Chat {
    child: Child,
    /// Output that draws the prompt again.
    prompt: String,
}

impl Chat {
    /// `None` if it cannot be started; the prompt is then as it was.
    pub fn open(program: &AssistantProgram, session: &mut Session, window: &mut Window, now: Time) -> Option<Self> {
        let (clear, prompt) = session.lend(now);
        window.write(clear.as_bytes());
        match program.command(COMMAND).spawn() {
            Ok(child) => {
                window.lend();
                Some(Self { child, prompt })
            }
            Err(error) => {
                let notice = format!("nexus: cannot start the chat: {error}; install nexus again\r\n{prompt}");
                window.write(notice.as_bytes());
                session.set_lent(false, now);
                None
            }
        }
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    pub fn close(mut self, window: &mut Window) {
        let status = self.child.kill().and_then(|()| self.child.wait());
        if status.is_ok_and(|status| status.success()) {
            window.take_back(self.prompt.as_bytes());
        } else {
            // What it had not read yet was typed for it, and not for the shell.
            window.discard_keys();
            window.take_back(format!("{CRASH_NOTICE}{}", self.prompt).as_bytes());
        }
    }
}
