//! Drawing the view of open dialogs.

use super::{
    boxes::{draw_editor, styled_rows},
    framed, wrap,
};
use crate::{
    panel::{dialogs::DialogPhase, mode::Mode, model::PanelModel},
    protocol::state::Dialog,
};
use ratatui::{
    prelude::*,
    widgets::{Padding, Paragraph},
};

/// Room for a choice's number.
const NUMBER_WIDTH: usize = 3;

pub fn draw(frame: &mut Frame, mut area: Rect, model: &mut PanelModel) {
    let open = model.shown().iter().filter(|row| row.unanswered_dialog().is_some()).count();
    let Mode::Dialogs(Some(shown)) = &mut model.mode else {
        let words = Paragraph::new(" No dialog is open. The next one appears here.");
        return frame.render_widget(words.block(framed("Dialogs")), area);
    };
    let name = shown.peer.label();
    if let DialogPhase::GivingReason(editor) = &mut shown.phase {
        area = draw_editor(frame, area, &format!("Deny it, and tell {name} why"), editor);
    }
    let mut block = framed(&format!("{name} · {}", shown.peer.terminal.status.reason))
        .title(Line::from(format!(" {open} open ")).right_aligned())
        .padding(Padding::horizontal(1));
    let inner = block.inner(area);
    if matches!(shown.phase, DialogPhase::Gone) {
        let words = "This dialog has gone: it was answered elsewhere, or another has taken its place. Tab goes on.";
        let lines = styled_rows(words, Color::Yellow.into(), inner.width.into());
        return frame.render_widget(Paragraph::new(lines).block(block), area);
    }

    let lines = lines(&shown.dialog, inner.width.into());
    shown.page = inner.height.into();
    shown.top = shown.top.min(lines.len().saturating_sub(shown.page));
    let below = lines.len().saturating_sub(shown.top + shown.page);
    shown.was_shown_whole |= below == 0 && !inner.is_empty();
    if below > 0 {
        block = block.title_bottom(Line::from(format!(" ↓ {below} more ")).yellow().bold().right_aligned());
    }
    if !matches!(shown.phase, DialogPhase::Armed) {
        block = block.border_style(Color::DarkGray).title_style(Color::Reset);
    }
    frame.render_widget(Paragraph::new(Text::from_iter(lines.into_iter().skip(shown.top))).block(block), area);
}

fn lines(dialog: &Dialog, width: usize) -> Vec<Line<'static>> {
    let question = dialog.lines_without_choices();
    let mut lines: Vec<_> = question.iter().flat_map(|line| styled_rows(line, Style::new(), width)).collect();
    if !dialog.choices.is_empty() {
        lines.push(Line::default());
    }
    for (number, label) in (1..).zip(&dialog.choices) {
        let label = if dialog.always == Some(number) { format!("{label} [always]") } else { label.clone() };
        for (index, row) in wrap(&label, width.saturating_sub(NUMBER_WIDTH)).into_iter().enumerate() {
            let key = if index == 0 { number.to_string() } else { String::new() };
            lines.push(Line::from(vec![format!("{key:<NUMBER_WIDTH$}").cyan().bold(), row.bold()]));
        }
    }
    lines
}
