//! What the keys typed so far say about the line, whatever the screen shows.

use super::timing::{HOT_KEY, KEY_WITHOUT_EFFECT};
use crate::{
    input::Input,
    protocol::{
        clock::{Clock, Time},
        probe::Probe,
    },
};
use std::time::Duration;

/// The text of a longer line is not kept.
const MAX_LINE: usize = 16 << 10;
const CTRL_V: &[u8] = b"\x16";

#[derive(Debug, Default)]
pub struct Typing {
    last_key: LastKey,
    line: KeyedLine,
    prompt: PromptPhase,
    /// Keys were pressed before the prompt came, and may still arrive on its line.
    typed_ahead: bool,
    /// The line has looked empty after a key. The key may yet draw something, however late.
    had_idle_key: bool,
    /// The terminal answered a query. A shell takes an answer that it did not ask for as text.
    terminal_replied: bool,
    /// The last key was Ctrl-V, which makes the next one text.
    quotes_next_key: bool,
}

#[derive(Clone, Copy, Debug, Default)]
enum LastKey {
    #[default]
    None,
    /// No output has come since it was pressed.
    Unanswered(Time),
    Answered(Time),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum PromptPhase {
    #[default]
    Standing,
    /// Enter was pressed, and the next prompt has not come.
    Awaited,
}

#[derive(Debug, Default)]
enum KeyedLine {
    #[default]
    Untouched,
    Touched(Edits),
}

/// What the keys pressed on one line have done to it.
#[derive(Debug)]
struct Edits {
    /// The bytes of the line, for as long as it was only typed or pasted.
    text: Option<Vec<u8>>,
    chars: Chars,
    mode: EditorMode,
}

/// The characters that were typed and not erased.
#[derive(Clone, Copy, Debug)]
enum Chars {
    /// They have not been seen on the screen, or a key since then could have removed them.
    Unseen(usize),
    Drawn(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum EditorMode {
    Usual,
    /// A key may have left the editor in a mode that does not show, such as vi's command mode.
    Unknown,
}

impl Chars {
    const NONE: Self = Self::Unseen(0);

    fn count(self) -> usize {
        match self {
            Self::Unseen(count) | Self::Drawn(count) => count,
        }
    }

    fn add(&mut self, more: usize) {
        match self {
            Self::Unseen(count) | Self::Drawn(count) => *count += more,
        }
    }
}

impl Edits {
    const NONE: Self = Self { text: Some(Vec::new()), chars: Chars::NONE, mode: EditorMode::Usual };

    fn apply(&mut self, input: Input, bytes: &[u8]) {
        match input {
            Input::Text => self.append(bytes),
            Input::Backspace => self.erase_last(),
            Input::EncodedChar => {
                self.chars.add(1);
                self.text = None;
            }
            Input::Erase => {
                self.chars = Chars::NONE;
                self.text = None;
            }
            // Up and Down can swap the line for another, so what was drawn may rightly go.
            Input::Move | Input::Tab | Input::Click => {
                self.chars = Chars::Unseen(self.chars.count());
                self.text = None;
            }
            Input::Escape | Input::Other => {
                self.chars = Chars::NONE;
                self.mode = EditorMode::Unknown;
                if bytes != CTRL_V {
                    self.text = None;
                }
            }
            _ => {}
        }
    }

    fn append(&mut self, bytes: &[u8]) {
        self.chars.add(bytes.iter().filter(|&&byte| !is_continuation(byte)).count());
        match &mut self.text {
            Some(text) if text.len() + bytes.len() <= MAX_LINE => text.extend(bytes),
            _ => self.text = None,
        }
    }

    fn erase_last(&mut self) {
        self.chars = Chars::Unseen(self.chars.count().saturating_sub(1));
        if let Some(text) = &mut self.text {
            while text.pop().is_some_and(is_continuation) {}
        }
    }
}

impl Typing {
    pub fn key(&mut self, input: Input, bytes: &[u8], now: Time, at_prompt: bool) {
        if input == Input::Reply {
            self.terminal_replied = true;
        }
        if !input.is_key() {
            return;
        }
        if self.awaits_prompt() || !at_prompt {
            self.typed_ahead = true;
        }
        self.last_key = LastKey::Unanswered(now);
        let is_quoted = self.quotes_next_key && input != Input::Interrupt;
        self.quotes_next_key = bytes == CTRL_V;
        match if is_quoted { Input::Text } else { input } {
            Input::Enter | Input::LineFeed => self.end_line(PromptPhase::Awaited),
            Input::Interrupt => {
                self.end_line(PromptPhase::Standing);
                self.typed_ahead = true;
            }
            edit => {
                self.touch();
                if let KeyedLine::Touched(edits) = &mut self.line {
                    edits.apply(edit, bytes);
                }
            }
        }
    }

    fn end_line(&mut self, prompt: PromptPhase) {
        self.forget_line();
        self.prompt = prompt;
        self.had_idle_key = false;
        self.terminal_replied = false;
    }

    pub fn output_came(&mut self) {
        if let LastKey::Unanswered(at) = self.last_key {
            self.last_key = LastKey::Answered(at);
        }
    }

    pub fn prompt_came(&mut self) {
        self.prompt = PromptPhase::Standing;
    }

    /// Keys that we did not see may arrive on the line.
    pub fn expect_keys_ahead(&mut self) {
        self.typed_ahead = true;
    }

    /// From now on, only the screen can say that the line is empty.
    pub fn touch(&mut self) {
        if !self.is_touched() {
            self.line = KeyedLine::Touched(Edits::NONE);
        }
    }

    /// The current line's keys were taken.
    pub fn forget_line(&mut self) {
        self.line = KeyedLine::Untouched;
    }

    /// The line has been shown to be empty.
    pub fn saw_empty_line(&mut self) {
        *self = Self { had_idle_key: self.had_idle_key || self.is_touched(), ..Self::default() };
    }

    /// Characters that may have been commands, such as vi's `dd`, are not what the draft shows.
    pub fn saw_draft(&mut self) {
        if let KeyedLine::Touched(edits) = &mut self.line
            && edits.chars.count() > 0
            && edits.mode == EditorMode::Usual
        {
            edits.chars = Chars::Drawn(edits.chars.count());
        }
    }

    fn edits(&self) -> &Edits {
        static UNTOUCHED: Edits = Edits::NONE;
        match &self.line {
            KeyedLine::Untouched => &UNTOUCHED,
            KeyedLine::Touched(edits) => edits,
        }
    }

    /// Whether a key was pressed on the current line.
    pub fn is_touched(&self) -> bool {
        matches!(self.line, KeyedLine::Touched(_))
    }

    /// Whether characters were typed and not erased.
    pub fn has_chars(&self) -> bool {
        self.edits().chars.count() > 0
    }

    pub fn may_have_changed_mode(&self) -> bool {
        self.edits().mode == EditorMode::Unknown
    }

    pub fn quotes_next_key(&self) -> bool {
        self.quotes_next_key
    }

    /// Whether Enter was pressed, and no new prompt has come.
    pub fn awaits_prompt(&self) -> bool {
        self.prompt == PromptPhase::Awaited
    }

    /// Whether output has come since the last key.
    pub fn is_answered(&self) -> bool {
        matches!(self.last_key, LastKey::Answered(_))
    }

    pub fn typed_ahead(&self) -> bool {
        self.typed_ahead
    }

    pub fn had_idle_key(&self) -> bool {
        self.had_idle_key
    }

    pub fn terminal_replied(&self) -> bool {
        self.terminal_replied
    }

    /// The exact text of the line, if it was only typed or pasted.
    pub fn line(&self) -> Option<String> {
        let text = self.edits().text.as_ref()?;
        Some(String::from_utf8_lossy(text).replace('\r', "\n"))
    }

    /// Whether every key has had its effect, so that an empty line on the screen can be believed. `drawn_after` is
    /// how long this program may take from a key's echo to the rest of its effect.
    pub fn accounted_for(&self, probe: &Probe, clock: &mut Clock, drawn_after: Duration) -> bool {
        let has_waited = match (self.last_key, self.edits().chars) {
            (LastKey::None, _) => true,
            (LastKey::Answered(at), Chars::Unseen(0)) => clock.passed(at, drawn_after),
            (LastKey::Unanswered(at), Chars::Unseen(0)) => clock.passed(at, KEY_WITHOUT_EFFECT.max(drawn_after)),
            // In canonical mode the kernel holds the characters, wherever the cursor has gone since.
            (LastKey::Answered(at), Chars::Unseen(_)) => !probe.canonical && clock.passed(at, HOT_KEY),
            (LastKey::Unanswered(_), Chars::Unseen(_)) | (_, Chars::Drawn(_)) => false,
        };
        has_waited && !probe.unread
    }
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}
