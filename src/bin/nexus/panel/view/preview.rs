//! Drawing the selected terminal's screen.

use super::{table, turns};
use crate::{
    panel::{model::PanelModel, row::SendProgress},
    protocol::{
        picture::{Colour, Run},
        text::{gist, offset_of_column, printable},
    },
};
use ratatui::{
    prelude::*,
    widgets::{Block, BorderType, Borders, Paragraph, Wrap},
};

pub fn draw(frame: &mut Frame, area: Rect, borders: Borders, model: &mut PanelModel) {
    let mut block =
        Block::new().borders(borders).border_type(BorderType::Rounded).border_style(Style::new().dark_gray());
    let Some(row) = model.current() else { return frame.render_widget(block, area) };
    let status = &row.peer.terminal.status;
    let detail = match &row.sent {
        Some(sent @ SendProgress::Done(receipt)) if !receipt.result.succeeded() => {
            vec![table::result(sent), printable(&format!(": {} ", receipt.reason)).into()]
        }
        _ if model.shows_turns => vec!["its log ".into()],
        _ => vec![printable(&format!("{} ", status.reason)).into()],
    };
    let mut title = [vec![format!(" {} ", printable(&row.peer.label())).bold(), "· ".into()], detail].concat();
    for note in row.peer.terminal.queue_notes() {
        title.extend(["· ".into(), printable(&format!("{note} ")).yellow()]);
    }
    block = block.title(Line::from(title).fg(Color::Reset));
    let inner = block.inner(area);
    let question = status.dialog.as_ref().map(|dialog| gist(&dialog.text));
    frame.render_widget(block, area);

    if model.shows_turns {
        return draw_turns(frame, inner, model);
    }
    let Some(preview) = &mut model.preview else { return };
    let picture = match &preview.picture {
        Ok(picture) => picture,
        Err(problem) => {
            return frame.render_widget(Paragraph::new(printable(problem)).wrap(Wrap { trim: true }), inner);
        }
    };
    let rows = fit(&picture.rows, inner.height.into());
    let hidden = rows.len().saturating_sub(inner.height.into());
    model.scroll = model.scroll.min(hidden);
    let rows = &rows[hidden - model.scroll..rows.len() - model.scroll];
    let visible = |row: &&[Run]| {
        let text = text_of(row);
        gist(&text[..offset_of_column(&text, inner.width.into())])
    };
    preview.shows_whole_dialog =
        question.is_some_and(|question| rows.iter().map(visible).collect::<String>().contains(&question));
    frame.render_widget(rows.iter().map(|row| row.iter().map(span).collect::<Line>()).collect::<Text>(), inner);
}

fn draw_turns(frame: &mut Frame, area: Rect, model: &mut PanelModel) {
    let lines = turns::lines(model.turns.as_ref(), area.width.into(), model.now);
    let hidden = lines.len().saturating_sub(area.height.into());
    model.scroll = model.scroll.min(hidden);
    frame.render_widget(lines.into_iter().skip(hidden - model.scroll).collect::<Text>(), area);
}

fn text_of(row: &[Run]) -> String {
    row.iter().map(|run| run.text.as_str()).collect()
}

/// Drops blank rows, from the longest gap first, until the screen fits. A full-screen program has its last words at the
/// top and its input at the bottom, and both should show.
fn fit(rows: &[Vec<Run>], height: usize) -> Vec<&[Run]> {
    let is_blank = |row: &Vec<Run>| row.iter().all(|run| run.text.trim().is_empty());
    let mut pieces: Vec<_> = rows.chunk_by(|a, b| is_blank(a) && is_blank(b)).collect();
    for _ in height..rows.len() {
        let Some(gap) = pieces.iter_mut().filter(|piece| piece.len() > 1).max_by_key(|piece| piece.len()) else {
            break;
        };
        gap.split_off_first();
    }
    pieces.into_iter().flatten().map(Vec::as_slice).collect()
}

fn span(run: &Run) -> Span<'static> {
    let colour = |colour| match colour {
        Colour::Default => Color::Reset,
        Colour::Indexed(index) => Color::Indexed(index),
        Colour::Rgb(r, g, b) => Color::Rgb(r, g, b),
    };
    let modifier = |number: &u8| match number {
        1 => Modifier::BOLD,
        2 => Modifier::DIM,
        3 => Modifier::ITALIC,
        4 => Modifier::UNDERLINED,
        7 => Modifier::REVERSED,
        _ => Modifier::empty(),
    };
    let style = Style::new().fg(colour(run.colour)).bg(colour(run.background));
    Span::styled(printable(&run.text), style.add_modifier(run.attributes.iter().map(modifier).collect()))
}
