//! Drawing the panel. This file has the layout as a whole.

mod boxes;
mod dialog;
mod diff;
mod help;
mod hints;
mod preview;
mod start;
mod table;
mod turns;

use super::{mode::Mode, model::PanelModel, mouse::DrawnList};
use crate::protocol::{
    state::Light,
    text::{offset_of_column, printable},
};
use ratatui::{
    layout::Constraint::{Fill, Length},
    prelude::*,
    widgets::{Block, BorderType, Borders},
};

/// From this width on, the preview stands beside the list.
const WIDE: u16 = 180;

pub fn draw(frame: &mut Frame, model: &mut PanelModel) {
    let area = frame.area();
    model.drawn_list = DrawnList::default();
    let hints = hints::lines(model, area.width.into());
    // A long notice wraps, since its remedy comes last.
    let notice = model.notice.as_deref().map(|notice| wrap(notice, area.width.saturating_sub(2).into()));
    let notice = notice.unwrap_or_default();
    let notice_rows = notice.len().min((area.height / 2).into()) as u16;
    let [top, body, notice_area, bottom] =
        Layout::vertical([Length(1), Fill(1), Length(notice_rows), Length(hints.len() as u16)]).areas(area);
    frame.render_widget(summary(model), top);
    frame.render_widget(Text::from_iter(notice).yellow().bold(), notice_area.inner(Margin::new(1, 0)));
    frame.render_widget(Text::from(hints), bottom);

    match &mut model.mode {
        Mode::Help { top } => help::draw(frame, body, top),
        Mode::Diff(_) => {
            let rest = draw_short_list(frame, body, model);
            diff::draw(frame, rest, model);
        }
        Mode::Dialogs(_) => {
            let rest = draw_short_list(frame, body, model);
            dialog::draw(frame, rest, model);
        }
        Mode::Start(form) => {
            let rest = start::draw(frame, body, form);
            draw_terminals(frame, rest, model);
        }
        _ => {
            let rest = boxes::draw(frame, body, model);
            draw_terminals(frame, rest, model);
        }
    }
    if !model.colours {
        frame.buffer_mut().set_style(area, Style::new().fg(Color::Reset).bg(Color::Reset));
    }
}

fn draw_terminals(frame: &mut Frame, area: Rect, model: &mut PanelModel) {
    if model.zoomed {
        return preview::draw(frame, area, Borders::TOP | Borders::BOTTOM, model);
    }
    let ([list, screen], borders) = if area.width >= WIDE {
        (Layout::horizontal([Length(area.width * 4 / 9), Fill(1)]).areas(area), Borders::ALL)
    } else {
        let height = table::height(model).min((usize::from(area.height) * 11 / 20).max(2));
        // With no sides, a screen as wide as ours is shown whole.
        (Layout::vertical([Length(height as u16), Fill(1)]).areas(area), Borders::TOP | Borders::BOTTOM)
    };
    table::draw(frame, list, model);
    preview::draw(frame, screen, borders, model);
}

/// The list above something that needs most of the room. Returns that room.
fn draw_short_list(frame: &mut Frame, area: Rect, model: &mut PanelModel) -> Rect {
    let height = table::height(model).min((area.height / 4).max(2).into());
    let [list, rest] = Layout::vertical([Length(height as u16), Fill(1)]).areas(area);
    table::draw(frame, list, model);
    rest
}

fn summary(model: &PanelModel) -> Line<'static> {
    let mut spans = vec![" nexus ".bold().cyan().reversed(), "  ".into()];
    for (light, words) in [(Light::Red, "blocked"), (Light::Yellow, "working"), (Light::Green, "at rest")] {
        let count = model.rows.iter().filter(|row| row.peer.terminal.status.state.light() == light).count();
        if count > 0 {
            spans.extend([table::light(light, model.colours), format!(" {count} {words}   ").into()]);
        }
    }
    let paused = model.rows.iter().filter(|row| row.peer.terminal.queue_paused.is_some()).count();
    if paused > 0 {
        spans.push(format!("{paused} {} paused   ", if paused == 1 { "queue" } else { "queues" }).yellow().bold());
    }
    for (count, words) in [(model.starts_under_way, "starting…   "), (model.closings_under_way, "closing…   ")] {
        if count > 0 {
            spans.push(words.yellow());
        }
    }
    let marked = model.rows.iter().filter(|row| row.mark.is_some()).count();
    if marked > 0 {
        spans.push(format!("* {marked} marked   ").cyan());
    }
    if !model.filter.is_empty() {
        spans.push(format!("/ {}", printable(&model.filter)).cyan());
    }
    Line::from(spans)
}

/// The frame of whatever has the keys.
fn framed(title: &str) -> Block<'static> {
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(Color::Cyan)
        .title(format!(" {} ", printable(title)))
}

/// Takes `height` rows from the bottom of `area`. Returns the rest, and those rows.
fn split_off_bottom(area: Rect, height: usize) -> [Rect; 2] {
    Layout::vertical([Fill(1), Length(height.min(area.height.into()) as u16)]).areas(area)
}

/// One line of untrusted text as rows that are safe to print, broken after spaces where it can be. Nothing is left out.
fn wrap(line: &str, width: usize) -> Vec<String> {
    let line = printable(line);
    let mut rest = line.trim_end();
    let mut rows = Vec::new();
    loop {
        // A wide character must fit.
        let fits = offset_of_column(rest, width.max(2));
        if fits == rest.len() {
            rows.push(rest.into());
            return rows;
        }
        let end = rest[..fits].rfind(' ').filter(|&at| at > fits / 3).map_or(fits, |at| at + 1);
        rows.push(rest[..end].into());
        rest = &rest[end..];
    }
}
