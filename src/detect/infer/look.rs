//! What an agent's empty box looks like, and where a box with that look is. Nothing here has a memory or a clock.

use super::{
    caret::{self, Caret, CaretKind},
    rows, words,
};
use crate::{
    detect::{line::own_cells, question::asks_for_secret},
    protocol::probe::Probe,
    screen::{Cell, Colour, Screen},
};
use std::ops::Range;

/// How many rows may stand between the text and an edge of the frame.
const MAX_PADDING: usize = 3;
/// A frame may keep this many rows free below the text, for a longer draft or a menu.
const MAX_ROOM: usize = 12;
/// A prompt of symbols has at most this many.
const MAX_PROMPT_SYMBOLS: usize = 3;
/// What the left side of a frame is drawn with.
const SIDES: [char; 8] = ['│', '┃', '║', '|', '▌', '▍', '▎', '▏'];
/// Prompts of shells, searches and questions.
const OTHER_PROMPTS: [char; 7] = ['!', '$', '#', '%', '?', '/', ':'];

/// How the program has the terminal deliver keys. Many programs change that while they work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KeyMode {
    pub paste: bool,
    pub canonical: bool,
}

impl KeyMode {
    pub fn of(screen: &Screen, probe: &Probe) -> Self {
        Self { paste: screen.modes().bracketed_paste, canonical: probe.canonical }
    }
}

#[derive(Clone, Debug)]
pub struct Look {
    pub caret: CaretKind,
    pub key_mode: KeyMode,
    /// The column at which the lead begins. A box may move.
    indent: usize,
    /// All that stands left of the first typed character: a side of the frame, a prompt, and spaces.
    lead: Vec<char>,
    pub has_top_edge: bool,
    pub has_bottom_edge: bool,
}

/// A box on the screen.
#[derive(Clone, Debug)]
pub struct Place {
    pub caret: Caret,
    /// Without the frame.
    pub rows: Range<usize>,
    /// The column of the first typed character.
    start: usize,
    /// Whether the caret stands directly after the lead.
    pub at_home: bool,
}

impl Look {
    /// The look of the box around this caret, if that is an empty one.
    pub fn around(caret: Caret, screen: &Screen, probe: &Probe) -> Option<Self> {
        let left: Vec<_> = (0..caret.x).map(|x| char_at(screen, x, caret.y)).collect();
        let indent = left.iter().position(|ch| *ch != ' ').unwrap_or(caret.x);
        let mut look = Self {
            caret: caret.kind,
            key_mode: KeyMode::of(screen, probe),
            indent,
            lead: left[indent..].into(),
            has_top_edge: false,
            has_bottom_edge: false,
        };
        look.has_top_edge = look.edge_among((0..caret.y).rev(), MAX_PADDING, screen).is_some();
        let room = if look.has_top_edge { MAX_ROOM } else { MAX_PADDING };
        look.has_bottom_edge = look.edge_among(caret.y + 1..screen.height(), room, screen).is_some();
        (caret.x < screen.cols()).then_some(look)
    }

    /// Whether it is no draft, no question, and no cursor that was only left somewhere.
    pub fn could_be_an_input(&self) -> bool {
        let lead = self.lead();
        let is_marked = !lead.is_empty() || self.is_framed() || self.caret == CaretKind::Drawn;
        is_marked
            && !lead.ends_with(char::is_alphanumeric)
            && !lead.trim_end().ends_with('?')
            && !asks_for_secret(&lead)
    }

    pub fn is_like_an_input(&self) -> bool {
        let lead = self.lead();
        let prompt = lead.strip_prefix(SIDES).unwrap_or(&lead).trim_start();
        let symbols = prompt.trim_end();
        if symbols.is_empty() {
            let has_side = !lead.is_empty();
            return self.caret != CaretKind::Parked && (has_side || self.is_framed());
        }
        let is_symbols = !symbols.contains(|ch: char| ch.is_alphanumeric() || rows::is_line(ch))
            && symbols.chars().count() <= MAX_PROMPT_SYMBOLS;
        let is_prompt = if is_symbols {
            prompt.ends_with(' ') && !symbols.ends_with(OTHER_PROMPTS)
        } else {
            words::is_named_prompt(prompt)
        };
        is_prompt && (self.caret != CaretKind::Parked || self.is_framed())
    }

    pub fn lead(&self) -> String {
        self.lead.iter().filter(|&&ch| ch != Cell::SPACER).collect()
    }

    pub fn is_framed(&self) -> bool {
        self.has_top_edge && self.has_bottom_edge
    }

    fn start(&self) -> usize {
        self.indent + self.lead.len()
    }

    /// The first of these rows that is a rule, if at most `padding` rows of the box come before it.
    fn edge_among(&self, rows: impl Iterator<Item = usize>, padding: usize, screen: &Screen) -> Option<usize> {
        let is_padding = |y: usize| self.has_lead(y, screen) && !self.lead.is_empty() || screen.row(y).is_blank();
        let mut rows = rows.take(padding + 1);
        rows.find(|&y| is_rule(y, screen) || !is_padding(y) && !self.is_beside_frame(y, screen))
            .filter(|&y| is_rule(y, screen))
    }

    /// Whether the row starts with the same side of a frame as the lead does.
    fn is_beside_frame(&self, y: usize, screen: &Screen) -> bool {
        self.lead.first().is_some_and(|&side| rows::is_line(side) && char_at(screen, self.indent, y) == side)
    }

    fn has_lead(&self, y: usize, screen: &Screen) -> bool {
        let same = |a: char, b: char| a == b || a.is_ascii_digit() && b.is_ascii_digit();
        (0..self.indent).all(|x| char_at(screen, x, y) == ' ')
            && (self.indent..).zip(&self.lead).all(|(x, &ch)| same(char_at(screen, x, y), ch))
    }

    /// Whether this row can be a further row of the box.
    fn continues(&self, y: usize, screen: &Screen) -> bool {
        let has_free_margin = (0..self.start()).all(|x| !char_at(screen, x, y).is_alphanumeric());
        !is_rule(y, screen) && (has_free_margin || y > 0 && screen.row(y - 1).wrapped)
    }

    /// The same look, moved so that this caret is at its home. `None` if something else stands left of the caret.
    pub fn moved_to(&self, caret: Caret, screen: &Screen) -> Option<Self> {
        let moved = Self { indent: caret.x.checked_sub(self.lead.len())?, ..self.clone() };
        // With no lead, spaces that were typed would pass for a move.
        (!self.lead.is_empty() && moved.has_lead(caret.y, screen)).then_some(moved)
    }

    /// The box with this look that the caret is in.
    pub fn place(&self, caret: Caret, screen: &Screen) -> Option<Place> {
        let is_wrapped = caret.y > 0 && screen.row(caret.y - 1).wrapped;
        if caret.x < self.start() && !is_wrapped {
            return None;
        }
        let mut first = self.first_row(caret.y, screen)?;
        if self.is_framed() && first > 0 {
            first = self.edge_among((0..first).rev(), MAX_PADDING, screen)? + 1;
        }
        let mut end = caret.y + 1;
        if self.has_bottom_edge {
            end = (end..screen.height()).find(|&y| !self.continues(y, screen)).filter(|&y| is_rule(y, screen))?;
        } else if !self.lead.is_empty() {
            end = (end..screen.height()).find(|&y| !self.has_lead(y, screen)).unwrap_or(screen.height());
        }
        let at_home = caret.x == self.start() && self.has_lead(caret.y, screen);
        Some(Place { caret, rows: first..end, start: self.start(), at_home })
    }

    fn first_row(&self, caret_row: usize, screen: &Screen) -> Option<usize> {
        let mut first = caret_row;
        while !self.has_lead(first, screen) {
            if first == 0 || !self.continues(first, screen) {
                return None;
            }
            first -= 1;
        }
        // Every row may start alike. With neither a lead nor a frame, only a blank row ends the box.
        let is_open = self.lead.is_empty() && !self.is_framed();
        let belongs =
            |y: usize| self.has_lead(y, screen) && !is_rule(y, screen) && !(is_open && screen.row(y).is_blank());
        while first > 0 && belongs(first - 1) {
            first -= 1;
        }
        Some(first)
    }

    /// Some agents draw their prompt only while the box is empty, and a draft in its place.
    pub fn place_without_prompt(&self, caret: Caret, screen: &Screen) -> Option<Place> {
        let side = self.lead.iter().take_while(|ch| SIDES.contains(ch) || **ch == ' ').count();
        let bare = Self { lead: self.lead[..side].into(), ..self.clone() };
        let place = bare.place(caret, screen).filter(|_| side < self.lead.len() && (side > 0 || self.is_framed()))?;
        (!place.text(caret.y, screen).is_empty()).then_some(Place { at_home: false, ..place })
    }

    /// A draft that is taller than its box has scrolled the lead away. Only its own rows are left to go by.
    pub fn place_without_lead(&self, caret: Caret, screen: &Screen) -> Option<Place> {
        let has_text = |y: usize| {
            let cells = screen.row(y).cells().get(self.start()..).unwrap_or_default();
            self.continues(y, screen) && !own_cells(cells, screen.cols()).is_empty()
        };
        let first = (0..=caret.y).rev().take_while(|&y| has_text(y)).last()?;
        (caret.x > self.start()).then_some(Place {
            caret,
            rows: first..caret.y + 1,
            start: self.start(),
            at_home: false,
        })
    }

    /// The lowest row on which an empty box would have its caret.
    pub fn homes(&self, screen: &Screen) -> impl Iterator<Item = Caret> {
        let rows = (0..screen.height()).rev().filter(|&y| self.has_lead(y, screen) && !is_rule(y, screen));
        rows.map(|y| Caret::new(self.start(), y, self.caret))
    }
}

impl Place {
    /// The cells of a row that could have been typed: no lead, no right side of a frame, and no hint far to the right.
    pub fn text_cells(&self, y: usize, screen: &Screen) -> Vec<Cell> {
        let is_wrapped = y > self.rows.start && screen.row(y - 1).wrapped;
        let has_margin = (0..self.start).all(|x| !char_at(screen, x, y).is_alphanumeric());
        let start = if is_wrapped && !has_margin { 0 } else { self.start };
        let mut cells = screen.row(y).cells().get(start..).unwrap_or_default().to_vec();
        let end = cells.iter().position(|cell| "│┃║".contains(cell.ch)).unwrap_or(cells.len());
        cells.truncate(end);
        if let Some(cell) = cells.get_mut(self.caret.x.wrapping_sub(start)).filter(|_| y == self.caret.y)
            && caret::is_block(cell.ch)
        {
            *cell = Cell::BLANK;
        }
        own_cells(&cells, screen.cols().saturating_sub(start)).to_vec()
    }

    pub fn text(&self, y: usize, screen: &Screen) -> String {
        rows::text(&self.text_cells(y, screen))
    }

    /// The colours of the lead and of the frame. A mode may show in nothing else.
    pub fn colours(&self, screen: &Screen) -> Vec<Colour> {
        let first_symbol = |y: usize| screen.row(y).cells().iter().find(|cell| !cell.is_blank());
        let edges = [self.rows.start.wrapping_sub(1), self.rows.end];
        let edges = edges.into_iter().filter(|&y| y < screen.height() && is_rule(y, screen)).filter_map(first_symbol);
        let lead = screen.row(self.caret.y).cells().iter().take(self.start).filter(|cell| !cell.is_blank());
        lead.chain(edges).map(|cell| cell.style.colour()).collect()
    }
}

fn is_rule(y: usize, screen: &Screen) -> bool {
    rows::is_rule(screen.row(y).cells())
}

/// Every kind of space is a plain one.
fn char_at(screen: &Screen, x: usize, y: usize) -> char {
    screen.row(y).cells().get(x).map_or(' ', |cell| if cell.ch.is_whitespace() { ' ' } else { cell.ch })
}
