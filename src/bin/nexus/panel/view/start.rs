//! Drawing the form that starts terminals.

use super::{boxes::editor_rows, framed, split_off_bottom};
use crate::panel::start::{Field, FieldValue, StartForm};
use ratatui::{
    layout::Constraint::{Fill, Length},
    prelude::*,
};
use ratatui_textarea::WrapMode;
use strum::VariantArray;

/// The pointer and a field's name.
const LABEL_WIDTH: u16 = 12;

/// Returns the room that is left above it.
pub fn draw(frame: &mut Frame, area: Rect, form: &mut StartForm) -> Rect {
    let prompt_rows = editor_rows(&form.prompt, area.width.saturating_sub(2 + LABEL_WIDTH));
    let [rest, own] = split_off_bottom(area, 2 + Field::VARIANTS.len() - 1 + prompt_rows);
    let block = framed("Start terminals");
    let heights = Field::VARIANTS.iter().map(|&field| if field == Field::Prompt { Fill(1) } else { Length(1) });
    let rows = Layout::vertical(heights).split(block.inner(own));
    frame.render_widget(block, own);
    for (&field, &row) in Field::VARIANTS.iter().zip(rows.iter()) {
        draw_field(frame, row, field, form);
    }
    rest
}

fn draw_field(frame: &mut Frame, area: Rect, field: Field, form: &mut StartForm) {
    let has_focus = form.focus == field;
    let [label, value] = Layout::horizontal([Length(LABEL_WIDTH), Fill(1)]).areas(area);
    frame
        .render_widget(if has_focus { format!("❯ {field}").cyan().bold() } else { format!("  {field}").into() }, label);
    match form.value(field) {
        FieldValue::Switch(is_on) => frame
            .render_widget(Line::from(vec![if *is_on { "[x] " } else { "[ ] " }.into(), meaning(field).dim()]), value),
        FieldValue::Text(editor) => {
            editor.area.set_cursor_style(if has_focus { Style::new().reversed() } else { Style::new() });
            if field != Field::Prompt {
                editor.area.set_wrap_mode(WrapMode::None);
            }
            frame.render_widget(&editor.area, value);
            // The editor's own placeholder would start a column too far right.
            if editor.area.is_empty() {
                frame.render_widget(meaning(field).dim(), value);
            }
        }
    }
}

/// What a switch does, or what an empty field stands for.
fn meaning(field: Field) -> &'static str {
    match field {
        Field::Program => "your shell; or write one, such as: claude --model opus",
        Field::Name => "chosen for you",
        Field::Count => "one; more are named NAME-1, NAME-2 and so on",
        Field::Folder => "where the panel runs",
        Field::Worktree => "each in a new git worktree, on a branch of its name",
        Field::Base => "what is checked out; or a branch, tag or commit",
        Field::Tmux => "each in a new tmux window; otherwise it has no window",
        Field::Prompt => "none; one is held until the agent is ready",
    }
}
