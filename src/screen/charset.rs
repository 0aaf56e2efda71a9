//! The two character sets that a program can switch between, either of which may be DEC's set for drawing lines.

/// What that set has in place of `_` to `~`.
const LINE_DRAWING: [char; 32] = [
    ' ', '◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', //
    '⎺', '⎻', '─', '⎼', '⎽', '├', '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Charsets {
    /// For G0 and G1, whether it draws lines.
    draw_lines: [bool; 2],
    /// Whether G1 is in use.
    pub shifted_out: bool,
}

impl Charsets {
    /// `ESC ( NAME` chooses G0, and `ESC ) NAME` chooses G1.
    pub fn designate(&mut self, slot: u8, name: u8) {
        self.draw_lines[usize::from(slot == b')')] = name == b'0';
    }

    /// Writes the sequences that choose these on a fresh terminal.
    pub fn write(self, out: &mut String) {
        out.extend(self.draw_lines[0].then_some("\x1b(0"));
        out.extend(self.draw_lines[1].then_some("\x1b)0"));
        out.extend(self.shifted_out.then_some('\x0e'));
    }

    pub fn is_plain(self) -> bool {
        !self.draw_lines[usize::from(self.shifted_out)]
    }

    pub fn translate(self, ch: char) -> char {
        match ch {
            '_'..='~' if !self.is_plain() => LINE_DRAWING[ch as usize - '_' as usize],
            _ => ch,
        }
    }
}
