//! Drawing a terminal's diff.

use super::{boxes::styled_rows, framed, table};
use crate::{
    panel::{
        diff::{DiffLine, DiffLineKind},
        mode::Mode,
        model::PanelModel,
    },
    protocol::text::{offset_of_column, shorten},
};
use ratatui::{prelude::*, widgets::Borders};

pub fn draw(frame: &mut Frame, area: Rect, model: &mut PanelModel) {
    let Mode::Diff(view) = &mut model.mode else { return };
    // With no sides, the lines can be copied.
    let mut block = framed(&format!("Diff of {}", view.peer.label())).borders(Borders::TOP | Borders::BOTTOM);
    let inner = block.inner(area);
    let width = inner.width.into();
    let count = view.lines().len();
    view.page = inner.height.into();
    view.top = view.top.min(count.saturating_sub(view.page));

    if let Some(row) = model.rows.iter().find(|row| *row.id() == view.peer.terminal.id)
        && let Some(changes) = row.changes.as_ref().filter(|changes| changes.files > 0)
    {
        let mut title =
            Line::from(format!(" {} {} ", changes.files, if changes.files == 1 { "file" } else { "files" }));
        title.extend(table::changes(row));
        title.push_span(" ");
        block = block.title(title);
    }
    if count > view.page {
        let place = format!(" {}-{} of {count} ", view.top + 1, view.top + view.page);
        block = block.title_bottom(Line::from(place).right_aligned());
    }
    let lines = match &view.patch {
        None => vec!["…".into()],
        Some(Err(problem)) => problem.lines().flat_map(|line| styled_rows(line, Style::new(), width)).collect(),
        Some(Ok(lines)) if lines.is_empty() => vec!["Nothing differs from its base.".into()],
        Some(Ok(lines)) => {
            lines[view.top..].iter().take(view.page).map(|line| coloured(line, view.left, width)).collect()
        }
    };
    frame.render_widget(block, area);
    frame.render_widget(Text::from(lines), inner);
}

fn coloured(line: &DiffLine, left: usize, width: usize) -> Line<'static> {
    let style = match line.kind {
        DiffLineKind::File => Style::new().bold(),
        DiffLineKind::Header => Style::new().dim(),
        DiffLineKind::Hunk => Style::new().cyan(),
        DiffLineKind::Added => Style::new().green(),
        DiffLineKind::Removed => Style::new().red(),
        DiffLineKind::Context => Style::new(),
    };
    // A line may have megabytes, so only what could be seen of it is measured.
    let in_reach = offset_of_column(&line.text, left)..offset_of_column(&line.text, left + width + 2);
    Line::styled(shorten(&line.text[in_reach], width), style)
}
