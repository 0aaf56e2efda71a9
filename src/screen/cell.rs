//! One character cell and how it is drawn.

use crate::protocol::picture::{Colour, Run};
use std::fmt::Write;

impl Colour {
    /// A grey well away from both black and white, as placeholders use in light and dark themes.
    pub fn is_mid_grey(self) -> bool {
        let (r, g, b) = match self {
            Self::Default => return false,
            Self::Indexed(n @ 0..16) => return n == 8,
            Self::Indexed(n @ 232..) => (8 + (n - 232) * 10, 8 + (n - 232) * 10, 8 + (n - 232) * 10),
            Self::Indexed(n) => {
                let level = |step: u8| if step == 0 { 0 } else { 55 + step * 40 };
                (level((n - 16) / 36), level((n - 16) / 6 % 6), level((n - 16) % 6))
            }
            Self::Rgb(r, g, b) => (r, g, b),
        };
        let (low, high) = (r.min(g).min(b), r.max(g).max(b));
        high - low <= 0x28 && low >= 0x50 && high <= 0xb8
    }
}

/// Each half is a colour, with attributes in its top bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Style {
    /// The text's colour, dim and inverse: all that detection looks at.
    pub(super) ink: u32,
    /// The background, bold, italic, underline and protection.
    paper: u32,
}

const INDEXED: u32 = 1 << 24;
const RGB: u32 = 1 << 25;
const COLOUR: u32 = (1 << 26) - 1;
const DIM: u32 = 1 << 26;
const INVERSE: u32 = 1 << 27;
const BOLD: u32 = 1 << 28;
const ITALIC: u32 = 1 << 29;
const UNDERLINE: u32 = 1 << 30;
/// Selective erasing leaves the cell. No SGR sequence changes this.
const PROTECTED: u32 = 1 << 31;
/// In the ink: the cell was erased with a background, and not printed. Only drawing takes note of that background.
const ERASED: u32 = 1 << 31;

fn unpack(half: u32) -> Colour {
    let [_, r, g, b] = half.to_be_bytes();
    match half & (INDEXED | RGB) {
        INDEXED => Colour::Indexed(b),
        RGB => Colour::Rgb(r, g, b),
        _ => Colour::Default,
    }
}

impl Style {
    pub fn dim(self) -> bool {
        self.ink & DIM != 0
    }

    pub fn inverse(self) -> bool {
        self.ink & INVERSE != 0
    }

    pub fn colour(self) -> Colour {
        unpack(self.ink)
    }

    pub fn background(self) -> Colour {
        if self.ink & ERASED == 0 { unpack(self.paper) } else { Colour::Default }
    }

    /// What erasing leaves while this is the cursor's style.
    pub(super) fn erased(self) -> Self {
        match self.paper & COLOUR {
            0 => Self::default(),
            background => Self { ink: ERASED, paper: background },
        }
    }

    pub(super) fn to_bytes(self) -> [u8; 8] {
        (u64::from(self.ink) << 32 | u64::from(self.paper)).to_le_bytes()
    }

    pub(super) fn from_bytes(bytes: [u8; 8]) -> Self {
        let both = u64::from_le_bytes(bytes);
        Self { ink: (both >> 32) as u32, paper: both as u32 }
    }

    pub(super) fn is_protected(self) -> bool {
        self.paper & PROTECTED != 0
    }

    pub(super) fn protect(&mut self, on: bool) {
        self.paper = if on { self.paper | PROTECTED } else { self.paper & !PROTECTED };
    }

    /// `which` is 38 for the text and 48 for the background. An underline's colour is not kept.
    fn set_colour(&mut self, which: u16, colour: Colour) {
        let half = match which {
            38 => &mut self.ink,
            48 => &mut self.paper,
            _ => return,
        };
        *half = *half & !COLOUR
            | match colour {
                Colour::Default => 0,
                Colour::Indexed(n) => INDEXED | u32::from(n),
                Colour::Rgb(r, g, b) => RGB | u32::from_be_bytes([0, r, g, b]),
            };
    }

    /// Applies the parameters of an SGR sequence.
    pub(super) fn apply<'a>(&mut self, mut params: impl Iterator<Item = &'a [u16]>) {
        while let Some(param) = params.next() {
            match *param {
                [0] => *self = Self { ink: 0, paper: self.paper & PROTECTED },
                [1] => self.paper |= BOLD,
                [2] => self.ink |= DIM,
                [22] => (self.ink, self.paper) = (self.ink & !DIM, self.paper & !BOLD),
                [3] => self.paper |= ITALIC,
                [23] => self.paper &= !ITALIC,
                [24] | [4, 0] => self.paper &= !UNDERLINE,
                [4, ..] => self.paper |= UNDERLINE,
                [7] => self.ink |= INVERSE,
                [27] => self.ink &= !INVERSE,
                [n @ (30..=37 | 40..=47)] => self.set_colour(n / 10 * 10 + 8, Colour::Indexed(n as u8 % 10)),
                [n @ (90..=97 | 100..=107)] => self.set_colour(n / 10 * 10 - 52, Colour::Indexed(n as u8 % 10 + 8)),
                [n @ (39 | 49)] => self.set_colour(n - 1, Colour::Default),
                [which, 5, n] => self.set_colour(which, Colour::Indexed(n as u8)),
                [which, 2, .., r, g, b] => self.set_colour(which, Colour::Rgb(r as u8, g as u8, b as u8)),
                [which @ (38 | 48 | 58)] => {
                    let mut next = || params.next().map_or(0, |param| param[0] as u8);
                    let colour = match next() {
                        5 => Colour::Indexed(next()),
                        2 => Colour::Rgb(next(), next(), next()),
                        _ => Colour::Default,
                    };
                    self.set_colour(which, colour);
                }
                _ => {}
            }
        }
    }

    /// Applies such parameters as they are written: digits, colons and semicolons.
    pub(super) fn apply_written(&mut self, params: &[u8]) {
        let number = |digits: &[u8]| {
            digits.iter().fold(0_u16, |value, digit| value.saturating_mul(10).saturating_add((digit - b'0').into()))
        };
        let parts = |param: &[u8]| param.split(|&byte| byte == b':').map(number).collect();
        let params: Vec<Vec<u16>> = params.split(|&byte| byte == b';').map(parts).collect();
        self.apply(params.iter().map(Vec::as_slice));
    }

    /// Its attributes, by their SGR numbers.
    fn attributes(self) -> impl Iterator<Item = u8> {
        let all = [(1, BOLD), (2, DIM), (3, ITALIC), (4, UNDERLINE), (7, INVERSE)];
        all.into_iter().filter(move |(_, bit)| (self.ink | self.paper) & bit != 0).map(|(number, _)| number)
    }

    pub(super) fn run(self, text: String) -> Run {
        Run { text, colour: self.colour(), background: unpack(self.paper), attributes: self.attributes().collect() }
    }

    /// Writes the SGR sequence that selects this style.
    pub(super) fn write(self, out: &mut String) {
        out.push_str("\x1b[0");
        out.extend(self.attributes().flat_map(|number| [';', char::from(b'0' + number)]));
        for (which, half) in [(38, self.ink), (48, self.paper)] {
            let _ = match unpack(half) {
                Colour::Default => Ok(()),
                // Some terminals brighten bold text only in these forms.
                Colour::Indexed(n @ 0..8) => write!(out, ";{}", which - 8 + n),
                Colour::Indexed(n @ 8..16) => write!(out, ";{}", which + 44 + n),
                Colour::Indexed(n) => write!(out, ";{which};5;{n}"),
                Colour::Rgb(r, g, b) => write!(out, ";{which};2;{r};{g};{b}"),
            };
        }
        out.push('m');
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub ch: char,
    pub style: Style,
}

impl Cell {
    pub const BLANK: Self = Self { ch: ' ', style: Style { ink: 0, paper: 0 } };
    /// The character in the right half of a wide one.
    pub const SPACER: char = '\0';

    pub fn is_blank(&self) -> bool {
        self.ch.is_whitespace() || self.ch == Self::SPACER
    }
}
