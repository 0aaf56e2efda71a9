//! What the keys typed so far say about the line, whatever the screen shows.

use crate::{
    input::Input,
    protocol::{
        clock::{Clock, Time, ms},
        probe::Probe,
    },
};
use std::time::Duration;

/// How long typed characters may stay off the screen before they count as hot keys.
const HOT_KEY: Duration = ms(2000);
/// How long to wait for the effect of a key that may have none.
const NO_EFFECT: Duration = ms(400);
const MAX_LINE: usize = 16 << 10;
const CTRL_V: &[u8] = b"\x16";

#[derive(Debug, Default)]
pub struct Typing {
    last_key: Option<Time>,
    /// Output has come since the last key.
    pub answered: bool,
    /// Characters typed and not erased.
    pub chars: usize,
    /// They were seen on the screen, and no key since could have removed them.
    drawn: bool,
    /// A key may have left the editor in a mode that does not show.
    pub opaque: bool,
    /// A key was pressed on the current line.
    pub touched: bool,
    /// Enter was pressed, and no new prompt has come.
    pub entered: bool,
    /// Keys were pressed before the prompt came, and may still arrive on its line.
    pub ahead: bool,
    /// The terminal answered a query; a shell takes an answer that it did not ask for as text.
    pub replied: bool,
    /// The bytes of the line, as long as `edited` is false.
    line: Vec<u8>,
    edited: bool,
    quoting: bool,
}

impl Typing {
    pub fn key(&mut self, input: Input, bytes: &[u8], now: Time, at_prompt: bool) {
        self.replied |= input == Input::Reply;
        if !input.is_key() {
            return;
        }
        self.ahead |= self.entered || !at_prompt;
        (self.last_key, self.answered, self.touched) = (Some(now), false, true);
        let quoted = std::mem::replace(&mut self.quoting, bytes == CTRL_V) && input != Input::Interrupt;
        match if quoted { Input::Text } else { input } {
            Input::Text => {
                self.chars += bytes.iter().filter(|&&byte| !is_continuation(byte)).count();
                self.edited |= self.line.len() + bytes.len() > MAX_LINE;
                self.line.extend(bytes.iter().take(MAX_LINE - self.line.len()));
            }
            Input::Backspace => {
                (self.chars, self.drawn) = (self.chars.saturating_sub(1), false);
                while self.line.pop().is_some_and(is_continuation) {}
            }
            Input::Enter | Input::LineFeed => {
                self.drop_line();
                (self.entered, self.replied) = (true, false);
            }
            Input::Interrupt => {
                self.drop_line();
                (self.entered, self.ahead, self.replied) = (false, true, false);
            }
            Input::EncodedChar => (self.chars, self.edited) = (self.chars + 1, true),
            Input::Erase => (self.chars, self.drawn, self.edited) = (0, false, true),
            // Up and Down can swap the line for another, so what was drawn may rightly go.
            Input::Move | Input::Tab | Input::Click => (self.drawn, self.edited) = (false, true),
            Input::Escape | Input::Other => {
                (self.chars, self.drawn, self.opaque) = (0, false, true);
                self.edited |= !self.quoting;
            }
            _ => {}
        }
    }

    /// Forgets the current line's keys: they were taken.
    pub fn drop_line(&mut self) {
        self.line.clear();
        (self.chars, self.drawn, self.opaque, self.touched, self.edited) = (0, false, false, false, false);
    }

    /// The line has been shown to be empty.
    pub fn settle(&mut self) {
        *self = Self::default();
    }

    pub fn saw_draft(&mut self) {
        self.drawn = self.chars > 0;
    }

    /// The exact text of the line, if it was only typed or pasted.
    pub fn line(&self) -> Option<String> {
        (!self.edited).then(|| String::from_utf8_lossy(&self.line).replace('\r', "\n"))
    }

    /// Whether every key has had its effect, so that an empty line on the screen can be believed.
    pub fn accounted_for(&self, probe: &Probe, clock: &mut Clock, settle: Duration) -> bool {
        let Some(last_key) = self.last_key else { return !probe.unread };
        let waited = match self.chars {
            0 => clock.passed(last_key, if self.answered { settle } else { NO_EFFECT }),
            // In canonical mode the kernel holds them, wherever the cursor has gone since.
            _ => !self.drawn && !probe.canonical && self.answered && clock.passed(last_key, HOT_KEY),
        };
        waited && !probe.unread
    }
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}
