//! What a terminal with no window says when a program asks about it. It claims no more than the model has.

use super::escapes::Emulator;

impl Emulator {
    pub(super) fn answer_csi(&mut self, intermediates: &[u8], action: char, first: u16) {
        let Some(answers) = &mut self.answers else { return };
        let grid = &self.grid;
        let top = if grid.origin { grid.region.start } else { 0 };
        let (row, col) = (grid.cursor.y.saturating_sub(top) + 1, grid.column() + 1);
        answers.push_str(&match (intermediates, action, first) {
            ([], 'c', 0) => "\x1b[?62;22c".into(),
            ([b'>'], 'c', 0) => "\x1b[>1;10;0c".into(),
            ([], 'n', 5) => "\x1b[0n".into(),
            ([], 'n', 6) => format!("\x1b[{row};{col}R"),
            ([b'?'], 'n', 6) => format!("\x1b[?{row};{col}R"),
            ([b'>'], 'q', 0) => format!("\x1bP>|nexus {}\x1b\\", env!("CARGO_PKG_VERSION")),
            ([], 't', 18) => format!("\x1b[8;{};{}t", grid.rows.len(), grid.cols),
            ([b'?', b'$'], 'p', mode) => {
                format!("\x1b[?{mode};{}$y", self.modes.get(mode).map_or(0, |on| if on { 1 } else { 2 }))
            }
            _ => return,
        });
    }

    /// The colours are those of a dark theme.
    pub(super) fn answer_osc(&mut self, params: &[&[u8]], bell_terminated: bool) {
        let Some(answers) = &mut self.answers else { return };
        let answer = match params {
            [b"10", b"?"] => "\x1b]10;rgb:e5e5/e5e5/e5e5",
            [b"11", b"?"] => "\x1b]11;rgb:0000/0000/0000",
            _ => return,
        };
        answers.extend([answer, if bell_terminated { "\x07" } else { "\x1b\\" }]);
    }
}
