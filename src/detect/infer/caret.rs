//! Where an agent's caret may be. It is the terminal's cursor, or a cell that the program draws to look like one.

use crate::screen::{Cell, Screen};
use std::ops::RangeInclusive;

/// A picture can have many cells that stand out. The caret is among the lowest.
const MAX_DRAWN: usize = 16;
/// A full block, and those that fill a cell from its left.
const BLOCKS: RangeInclusive<char> = '█'..='▏';
/// Fewer faint letters than this before a caret are part of a prompt.
const MIN_HINT: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CaretKind {
    Cursor,
    Drawn,
    /// The cursor is hidden, and nothing is drawn in its place. That is how a drawn caret looks without colours.
    Parked,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Caret {
    pub x: usize,
    pub y: usize,
    pub kind: CaretKind,
    /// It is drawn after faint text, and this is where that text starts.
    pub trails_hint: bool,
}

impl Caret {
    pub fn new(x: usize, y: usize, kind: CaretKind) -> Self {
        Self { x, y, kind, trails_hint: false }
    }

    /// Some programs draw their caret at the end of the placeholder.
    fn before_hint(self, screen: &Screen) -> Option<Self> {
        let left = screen.row(self.y).cells().get(..self.x)?;
        let is_faint = |cell: &Cell| cell.is_blank() || cell.style.dim() || cell.style.colour().is_mid_grey();
        let faint_start = left.iter().rposition(|cell| !is_faint(cell)).map_or(0, |x| x + 1);
        let x = faint_start + left[faint_start..].iter().position(|cell| cell.ch.is_alphanumeric())?;
        (self.x - x >= MIN_HINT && !left.last()?.is_blank()).then_some(Self { x, trails_hint: true, ..self })
    }
}

/// The likeliest comes first.
pub fn candidates(screen: &Screen) -> Vec<Caret> {
    let (x, y) = screen.cursor();
    let drawn_in_row = |y: usize| {
        let cells = screen.row(y).cells();
        (0..cells.len()).filter(|&x| stands_out(cells, x)).map(move |x| Caret::new(x, y, CaretKind::Drawn))
    };
    let mut carets: Vec<_> = (0..screen.height()).rev().flat_map(drawn_in_row).take(MAX_DRAWN).collect();
    if screen.modes().cursor_hidden {
        carets.push(Caret::new(x, y, CaretKind::Parked));
    } else {
        carets.insert(0, Caret::new(x, y, CaretKind::Cursor));
    }
    let with_hint =
        |caret: Caret| caret.before_hint(screen).filter(|_| caret.kind == CaretKind::Drawn).into_iter().chain([caret]);
    carets.into_iter().flat_map(with_hint).collect()
}

/// Whether this character is all of a caret, and so no text.
pub fn is_block(ch: char) -> bool {
    BLOCKS.contains(&ch)
}

/// Whether one cell alone is inverse, has a background of its own, or is a block.
fn stands_out(cells: &[Cell], x: usize) -> bool {
    let cell = &cells[x];
    if cell.ch == Cell::SPACER {
        return false;
    }
    let left = x.checked_sub(1).map(|x| &cells[x]);
    let right = cells[x + 1..].iter().find(|cell| cell.ch != Cell::SPACER);
    let neighbours = || left.into_iter().chain(right);
    if cell.style.inverse() {
        return neighbours().all(|other| !other.style.inverse());
    }
    if is_block(cell.ch) {
        return neighbours().all(|other| !super::rows::is_line(other.ch));
    }
    let background = cell.style.background();
    background != Cell::BLANK.style.background() && neighbours().all(|other| other.style.background() != background)
}
