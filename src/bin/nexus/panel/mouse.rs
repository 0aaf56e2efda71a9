//! What the mouse does. It selects and scrolls, and never sends or answers anything.

use super::{mode::Mode, model::PanelModel};
use ratatui::{
    crossterm::event::{MouseButton, MouseEvent, MouseEventKind},
    layout::{Position, Rect},
};

/// How many rows of text a notch of the wheel scrolls.
const WHEEL_ROWS: isize = 3;

/// Where the last frame had the rows of the list, and which they were.
#[derive(Default)]
pub struct DrawnList {
    pub area: Rect,
    pub ids: Vec<String>,
}

impl PanelModel {
    pub fn point(&mut self, mouse: MouseEvent) {
        let place = Position::new(mouse.column, mouse.row);
        match mouse.kind {
            MouseEventKind::Down(MouseButton::Left) => self.click(place),
            MouseEventKind::ScrollUp => self.turn_wheel(place, -1),
            MouseEventKind::ScrollDown => self.turn_wheel(place, 1),
            _ => return,
        }
        self.last_key = Some(self.now);
    }

    fn click(&mut self, place: Position) {
        if !self.drawn_list.area.contains(place) {
            return;
        }
        let Some(id) = self.drawn_list.ids.get(usize::from(place.y - self.drawn_list.area.y)).cloned() else { return };
        match self.mode {
            Mode::Browse | Mode::Forward(_) => self.move_to(&id),
            Mode::Dialogs(_) => self.turn_to_dialog_of(&id),
            _ => {}
        }
    }

    /// `down` is 1 or -1.
    fn turn_wheel(&mut self, place: Position, down: isize) {
        match &mut self.mode {
            Mode::Dialogs(Some(shown)) => shown.scroll_by(down * WHEEL_ROWS),
            Mode::Diff(view) => view.scroll_by(down * WHEEL_ROWS),
            Mode::Queue(view) => view.move_by(down),
            Mode::Help { top } => *top = top.saturating_add_signed(down * WHEEL_ROWS),
            Mode::Browse | Mode::Forward(_) if self.drawn_list.area.contains(place) => self.move_by(down),
            _ => self.scroll = self.scroll.saturating_add_signed(-down * WHEEL_ROWS),
        }
    }
}
