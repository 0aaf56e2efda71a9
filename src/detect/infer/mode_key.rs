//! A mode that one character switches on, as `!` does for shell commands. The box is as empty as before, so the only
//! evidence is that the character did not show, and that something around it changed.

use super::{look::Place, rows};
use crate::{
    input::Input,
    screen::{Colour, Screen},
};

/// All that surrounds the text in a box.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dress {
    /// The colours of the lead and the frame, and the labels inside the frame.
    own: (Vec<Colour>, String),
    footer: String,
}

impl Dress {
    pub fn of(place: &Place, screen: &Screen) -> Self {
        let labels = screen.rows_text(place.caret.y + 1..place.rows.end);
        Self {
            own: (place.colours(screen), rows::letters(&labels)),
            footer: rows::letters(&screen.rows_text(place.rows.end..screen.height())),
        }
    }
}

/// A symbol that was typed into an empty box.
pub struct ModeKey {
    /// `None` if it came as an escape sequence.
    symbol: Option<char>,
    before: Dress,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Nothing has changed yet.
    Pressed,
    InMode,
    /// A key was pressed that leaves such modes. A footer also changes by itself, so it no longer counts.
    Leaving,
}

impl ModeKey {
    /// `None` for a key that switches no mode. A slash opens the list of commands.
    pub fn pressed(input: Input, bytes: &[u8], before: &Dress) -> Option<Self> {
        let symbol = match (input, bytes.first()) {
            (Input::Text, Some(&first)) if first.is_ascii_punctuation() && first != b'/' => Some(first.into()),
            (Input::EncodedChar, _) => None,
            _ => return None,
        };
        Some(Self { symbol, before: before.clone(), phase: Phase::Pressed })
    }

    pub fn key(&mut self, input: Input) {
        if matches!(input, Input::Escape | Input::Backspace | Input::Erase | Input::Interrupt | Input::Enter) {
            self.phase = Phase::Leaving;
        }
    }

    /// Whether the symbol is plain text at the start of this draft.
    pub fn shows_in(&self, draft: &str, now: &Dress) -> bool {
        self.symbol.map_or(now.own == self.before.own, |symbol| draft.starts_with(symbol))
    }

    /// Takes in an empty box. Returns `None` once the mode is over.
    pub fn follow(mut self, now: &Dress) -> Option<Self> {
        match self.phase {
            Phase::Pressed if *now == self.before => {}
            Phase::InMode if *now == self.before => return None,
            Phase::Leaving if now.own == self.before.own && now.footer == self.before.footer => return None,
            Phase::Leaving if now.own == self.before.own && !names_mode(&now.footer) => return None,
            Phase::Leaving => {}
            Phase::Pressed | Phase::InMode => self.phase = Phase::InMode,
        }
        Some(self)
    }

    pub fn is_leaving(&self) -> bool {
        self.phase == Phase::Leaving
    }

    pub fn is_on(&self) -> bool {
        self.phase != Phase::Pressed
    }
}

/// A shell mode can outlast the command that was entered in it.
fn names_mode(footer_letters: &str) -> bool {
    let footer = footer_letters.to_lowercase();
    footer.contains("shellmode") || footer.contains("bashmode")
}
