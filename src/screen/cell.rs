//! One character cell and how it is drawn.

use std::fmt::Write;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Colour {
    #[default]
    Default,
    Indexed(u8),
    Rgb(u8, u8, u8),
}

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

/// The attributes that detection needs, packed so that a cell takes eight bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Style(u32);

const INDEXED: u32 = 1 << 24;
const RGB: u32 = 1 << 25;
const COLOUR: u32 = (1 << 26) - 1;
const DIM: u32 = 1 << 26;
const INVERSE: u32 = 1 << 27;

impl Style {
    pub fn dim(self) -> bool {
        self.0 & DIM != 0
    }

    pub fn inverse(self) -> bool {
        self.0 & INVERSE != 0
    }

    pub fn colour(self) -> Colour {
        let [_, r, g, b] = self.0.to_be_bytes();
        match self.0 & (INDEXED | RGB) {
            INDEXED => Colour::Indexed(b),
            RGB => Colour::Rgb(r, g, b),
            _ => Colour::Default,
        }
    }

    fn set_colour(&mut self, colour: Colour) {
        self.0 = self.0 & !COLOUR
            | match colour {
                Colour::Default => 0,
                Colour::Indexed(n) => INDEXED | u32::from(n),
                Colour::Rgb(r, g, b) => RGB | u32::from_be_bytes([0, r, g, b]),
            };
    }

    /// Applies the parameters of an SGR sequence.
    pub(super) fn apply(&mut self, params: &vte::Params) {
        let mut params = params.iter();
        while let Some(param) = params.next() {
            match *param {
                [0] => *self = Self::default(),
                [2] => self.0 |= DIM,
                [22] => self.0 &= !DIM,
                [7] => self.0 |= INVERSE,
                [27] => self.0 &= !INVERSE,
                [n @ 30..=37] => self.set_colour(Colour::Indexed(n as u8 - 30)),
                [n @ 90..=97] => self.set_colour(Colour::Indexed(n as u8 - 82)),
                [39] => self.set_colour(Colour::Default),
                [38, 5, n] => self.set_colour(Colour::Indexed(n as u8)),
                [38, 2, .., r, g, b] => self.set_colour(Colour::Rgb(r as u8, g as u8, b as u8)),
                // Background and underline colours are read only to get past their arguments.
                [which @ (38 | 48 | 58)] => {
                    let mut next = || params.next().map_or(0, |param| param[0] as u8);
                    let colour = match next() {
                        5 => Colour::Indexed(next()),
                        2 => Colour::Rgb(next(), next(), next()),
                        _ => Colour::Default,
                    };
                    if which == 38 {
                        self.set_colour(colour);
                    }
                }
                _ => {}
            }
        }
    }

    /// Writes the SGR sequence that selects this style.
    pub(super) fn write(self, out: &mut String) {
        out.extend(["\x1b[0", if self.dim() { ";2" } else { "" }, if self.inverse() { ";7" } else { "" }]);
        let _ = match self.colour() {
            Colour::Default => write!(out, "m"),
            Colour::Indexed(n) => write!(out, ";38;5;{n}m"),
            Colour::Rgb(r, g, b) => write!(out, ";38;2;{r};{g};{b}m"),
        };
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub ch: char,
    pub style: Style,
}

impl Cell {
    pub const BLANK: Self = Self { ch: ' ', style: Style(0) };
    /// The character in the right half of a wide one.
    pub const SPACER: char = '\0';

    pub fn is_blank(&self) -> bool {
        self.ch.is_whitespace() || self.ch == Self::SPACER
    }
}
