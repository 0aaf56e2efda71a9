//! What kind of thing a row of the screen is.

use crate::screen::Cell;

/// A rule has at least this many line characters in a row.
const RULE_LENGTH: usize = 8;

/// Whether frames and rules are drawn with this character.
pub fn is_line(ch: char) -> bool {
    ('\u{2500}'..='\u{259f}').contains(&ch)
}

/// Whether spinners are drawn with this character, and little else is.
pub fn is_spinner(ch: char) -> bool {
    matches!(ch, '\u{2801}'..='\u{28ff}' | '◴'..='◷' | '◜'..='◟')
}

/// Whether the row is a horizontal line. It may have a label in it.
pub fn is_rule(cells: &[Cell]) -> bool {
    let draws_rule = |cell: &Cell| is_line(cell.ch) || "-=_~+".contains(cell.ch);
    let starts_as_one = cells.iter().find(|cell| !cell.is_blank()).is_some_and(draws_rule);
    starts_as_one && cells.chunk_by(|a, b| a.ch == b.ch).any(|run| run.len() >= RULE_LENGTH && draws_rule(&run[0]))
}

pub fn text(cells: &[Cell]) -> String {
    cells.iter().map(|cell| cell.ch).filter(|&ch| ch != Cell::SPACER).collect()
}

/// A row's letters. They stay the same while its spinner turns, its clock runs or a pointer moves past it.
pub fn letters(text: &str) -> String {
    text.chars().filter(|ch| ch.is_alphabetic()).collect()
}

/// The column of the first character.
pub fn indent(cells: &[Cell]) -> Option<usize> {
    cells.iter().position(|cell| !cell.is_blank())
}
