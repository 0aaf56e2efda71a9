//! Where an agent's caret may be. It is the terminal's cursor, or a cell that the program draws to look like one.

use crate::screen::{Cell, Screen};

/// A picture can have many cells that stand out. The caret is among the lowest.
const MAX_DRAWN: usize = 16;
const BLOCKS: [char; 3] = ['█', '▏', '▎'];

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
}

/// The likeliest comes first.
pub fn candidates(screen: &Screen) -> Vec<Caret> {
    let (x, y) = screen.cursor();
    let drawn_in_row = |y: usize| {
        let cells = screen.row(y).cells();
        (0..cells.len()).filter(|&x| stands_out(cells, x)).map(move |x| Caret { x, y, kind: CaretKind::Drawn })
    };
    let mut carets: Vec<_> = (0..screen.height()).rev().flat_map(drawn_in_row).take(MAX_DRAWN).collect();
    if screen.modes().cursor_hidden {
        carets.push(Caret { x, y, kind: CaretKind::Parked });
    } else {
        carets.insert(0, Caret { x, y, kind: CaretKind::Cursor });
    }
    carets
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
