//! Bringing another terminal up to date with this one: its scrollback, its screen and its modes.

use super::{Modes, Screen, cell::Style, draw::paint_row, usable_size};
use std::fmt::Write;

/// Ends any sequence, and undoes what output that the other terminal has missed would have undone.
const USUAL_MODES: &str = concat!(
    "\x18\x1b[=0;1u\x1b[?1049l\x1b[=0;1u\x1b[>4;0m\x1b[?1;6;1000;1002;1003;1004;1006;2004;2026l",
    "\x1b[?7;25h\x1b[4l\x1b>\x1b(B\x0f\x1b[r"
);
/// In two steps, since tmux and others move a screen that is cleared whole into their scrollback.
const ERASE_SCREEN: &str = "\x1b[0m\x1b[2H\x1b[J\x1b[H\x1b[K";

/// What another terminal has been shown.
#[derive(Debug, Default)]
pub struct Mirror {
    /// The offset in the history of the first text that it lacks. `None` if it is to get none.
    lacks_from: Option<u64>,
    /// What it shows, while it gets pictures in place of the output.
    fitted: Option<FittedPicture>,
}

#[derive(Debug, PartialEq)]
struct FittedPicture {
    modes: Modes,
    drawing: String,
}

impl Mirror {
    pub fn with_scrollback() -> Self {
        Self { lacks_from: Some(0), fitted: None }
    }

    /// For a terminal that has had all output so far, and will miss what follows.
    pub fn left_behind(screen: &Screen) -> Self {
        Self { lacks_from: Some(screen.emulator.grid.history.offset()), fitted: None }
    }

    /// Output after which a terminal of the screen's size can take the program's own.
    pub fn catch_up(&mut self, screen: &Screen) -> String {
        let scrollback = self.scrollback(screen, screen.height());
        *self = Self::default();
        [USUAL_MODES, ERASE_SCREEN, &scrollback, &screen.repaint()].concat()
    }

    /// Output that shows a terminal of another size as much as fits. It is empty if nothing has changed.
    pub fn fit(&mut self, screen: &Screen, cols: u16, rows: u16) -> String {
        let (cols, rows) = usable_size(cols, rows);
        let scrollback = self.scrollback(screen, rows);
        self.lacks_from = Some(screen.emulator.grid.history.offset());
        let picture = FittedPicture { modes: screen.modes().lasting(), drawing: draw_fitted(screen, cols, rows) };
        if scrollback.is_empty() && self.fitted.as_ref() == Some(&picture) {
            return String::new();
        }
        let has_modes = self.fitted.as_ref().is_some_and(|shown| shown.modes == picture.modes);
        let mut out = String::from(if has_modes { "" } else { USUAL_MODES });
        out.push_str("\x1b[?2026h\x1b[?25l");
        if !scrollback.is_empty() {
            out.extend([ERASE_SCREEN, &scrollback]);
        }
        if !has_modes {
            out.extend(picture.modes.alt_screen.then_some("\x1b[?1049h"));
            picture.modes.write(&mut out);
        }
        out.extend([&picture.drawing, "\x1b[?2026l"]);
        self.fitted = Some(picture);
        out
    }

    /// From the top of an empty screen of this height, prints the lines that it lacks, and scrolls them off.
    fn scrollback(&self, screen: &Screen, height: usize) -> String {
        let mut out = String::new();
        if let Some(offset) = self.lacks_from {
            screen.emulator.grid.history.write_styled(offset, &mut out);
        }
        if !out.is_empty() {
            out.push_str(&"\n".repeat(height - 1));
        }
        out
    }
}

/// Rows are cut off at the right, and those at the top give way so that the cursor's shows.
fn draw_fitted(screen: &Screen, cols: usize, rows: usize) -> String {
    let (x, y) = screen.cursor();
    let first = (y + 1).saturating_sub(rows);
    let mut out = String::new();
    for shown in 0..rows {
        let _ = write!(out, "\x1b[{}H", shown + 1);
        let mut row = screen.emulator.grid.rows.get(first + shown).cloned().unwrap_or_default();
        row.truncate(cols);
        paint_row(&row, &mut out);
        if row.cells().len() < cols {
            row.fill().write(&mut out);
            out.push_str("\x1b[K");
        }
    }
    Style::default().write(&mut out);
    let _ = write!(out, "\x1b[{};{}H", y - first + 1, x.min(cols - 1) + 1);
    out.extend((!screen.modes().cursor_hidden).then_some("\x1b[?25h"));
    screen.reports().write(&mut out);
    out
}
