//! Drawing the panel as a whole: the layout, the forms and the footer.

use super::{
    editor::Editor,
    mode::{Form, Mode, Purpose},
    model::PanelModel,
    preview,
    queue::{QueuePhase, QueueView},
    table,
};
use crate::{
    client::{plan::Plan, queue::standing},
    protocol::{
        state::Light,
        text::{cells, printable, shorten},
    },
};
use ratatui::{
    layout::Constraint::{Fill, Length},
    prelude::*,
    widgets::{Block, BorderType, Borders, Paragraph, Wrap},
};
use std::iter;

/// From this width on, the preview stands beside the list.
const WIDE: u16 = 180;

/// A box for writing, or for a queue, grows to this many rows and then scrolls.
const BOX_ROWS: u16 = 8;

/// A key as the footer shows it, and what the help adds.
struct KeyHelp {
    key: &'static str,
    name: &'static str,
    more: &'static str,
}

const KEYS: [KeyHelp; 18] = [
    KeyHelp { key: "↑↓", name: "move", more: "also j and k; g and G go to the ends" },
    KeyHelp { key: "/", name: "filter", more: "by name, state, program, directory, branch or note" },
    KeyHelp { key: "space", name: "mark", more: "s, t and m are for the marked rows, else for this one" },
    KeyHelp { key: "a", name: "all", more: "mark what --all would choose; again for none" },
    KeyHelp { key: "s", name: "send", more: "write a message; ↑ recalls one, tab gives a preset" },
    KeyHelp { key: "t", name: "keys", more: "type keys, such as: esc down*2 enter" },
    KeyHelp { key: "y", name: "approve", more: "the dialog in the preview, this once" },
    KeyHelp { key: "n", name: "deny", more: "the dialog in the preview" },
    KeyHelp { key: "u", name: "queue", more: "in it: p pause, r resume, f front, e edit, x withdraw" },
    KeyHelp { key: "l", name: "log", more: "its turns in place of its screen; again for the screen" },
    KeyHelp { key: "r", name: "rename", more: "" },
    KeyHelp { key: "m", name: "mute", more: "or unmute: a muted terminal is left out of broadcasts" },
    KeyHelp { key: "enter", name: "jump", more: "to its tmux pane, or attach to it until ctrl+]" },
    KeyHelp { key: "z", name: "zoom", more: "give the preview the whole screen" },
    KeyHelp { key: "?", name: "help", more: "" },
    KeyHelp { key: "q", name: "quit", more: "" },
    KeyHelp { key: "pgup pgdn", name: "scroll", more: "the preview" },
    KeyHelp { key: "esc", name: "clear", more: "marks, results, the filter, the log and the zoom" },
];
/// The footer has room for this many of them.
const IN_FOOTER: usize = 16;

pub fn draw(frame: &mut Frame, model: &mut PanelModel) {
    let area = frame.area();
    let footer = footer(model, area.width.into());
    let notice = model.notice.as_deref().map(printable).unwrap_or_default();
    // A long notice wraps, since its remedy comes last.
    let notice_rows = if notice.is_empty() { 0 } else { rows_for(iter::once(cells(&notice)), area) };
    let [top, body, notice_area, bottom] =
        Layout::vertical([Length(1), Fill(1), Length(notice_rows), Length(footer.len() as u16)]).areas(area);
    let notice = Paragraph::new(notice).wrap(Wrap { trim: true }).yellow().bold();
    frame.render_widget(notice, notice_area.inner(Margin::new(1, 0)));
    frame.render_widget(summary(model), top);
    frame.render_widget(Text::from(footer), bottom);

    let question = question(&model.mode, area.width.saturating_sub(2).into());
    let writing = text_being_written(&mut model.mode).map(|(_, editor)| editor);
    let height = match (writing, &question) {
        (Some(editor), _) => 2 + rows_for(editor.area.lines().iter().map(|line| cells(line) + 1), body).min(BOX_ROWS),
        (_, Some(TextBox { lines, .. })) => 2 + rows_for(lines.iter().map(Line::width), body),
        _ => 0,
    };
    let [body, form_area] = Layout::vertical([Fill(1), Length(height)]).areas(body);
    draw_terminals(frame, body, model);
    let block = |title: String| {
        Block::bordered().border_type(BorderType::Rounded).border_style(Color::Cyan).title(format!(" {title} "))
    };
    if let Some(TextBox { title, lines }) = question {
        frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: false }).block(block(title)), form_area);
    } else if let Some((title, editor)) = text_being_written(&mut model.mode) {
        editor.area.set_block(block(title));
        frame.render_widget(&editor.area, form_area);
    }
    if !model.colours {
        frame.buffer_mut().set_style(area, Style::new().fg(Color::Reset).bg(Color::Reset));
    }
}

/// The box that takes the keys, with its title.
fn text_being_written(mode: &mut Mode) -> Option<(String, &mut Editor)> {
    match mode {
        Mode::Edit(form) => Some((title(form), &mut form.editor)),
        Mode::Queue(view) => match &mut view.phase {
            QueuePhase::Editing(editor) => Some((printable(&format!("Held text for {}", view.peer.label())), editor)),
            _ => None,
        },
        _ => None,
    }
}

/// How many rows lines of these widths take in a box, with room for words that wrap early.
fn rows_for(widths: impl Iterator<Item = usize>, area: Rect) -> u16 {
    let room = usize::from(area.width.saturating_sub(2)).max(1);
    let rows: usize = widths.map(|width| if width <= room { 1 } else { width.div_ceil(room) + 1 }).sum();
    rows.min(area.height.into()) as u16
}

fn draw_terminals(frame: &mut Frame, area: Rect, model: &mut PanelModel) {
    if model.zoomed {
        return preview::draw(frame, area, Borders::TOP | Borders::BOTTOM, model);
    }
    let ([list, screen], borders) = if area.width >= WIDE {
        (Layout::horizontal([Length(area.width * 4 / 9), Fill(1)]).areas(area), Borders::ALL)
    } else {
        let height = table::height(model).min((area.height * 11 / 20).max(2).into());
        // With no sides, a screen as wide as ours is shown whole.
        (Layout::vertical([Length(height as u16), Fill(1)]).areas(area), Borders::TOP | Borders::BOTTOM)
    };
    table::draw(frame, list, model);
    preview::draw(frame, screen, borders, model);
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
    let marked = model.rows.iter().filter(|row| row.mark.is_some()).count();
    if marked > 0 {
        spans.push(format!("* {marked} marked   ").cyan());
    }
    if !model.filter.is_empty() {
        spans.push(format!("/ {}", printable(&model.filter)).cyan());
    }
    Line::from(spans)
}

fn title(form: &Form) -> String {
    let names = printable(&form.targets.iter().map(|target| target.peer.label()).collect::<Vec<_>>().join(", "));
    let whom = if form.targets.len() > 1 { format!("{} terminals: {names}", form.targets.len()) } else { names };
    match form.purpose {
        Purpose::Filter => "Filter".into(),
        Purpose::Message => format!("Message to {whom}"),
        Purpose::Keys => format!("Keys for {whom}"),
        Purpose::Name => format!("New name for {whom}"),
    }
}

/// A box that is only read.
struct TextBox {
    title: String,
    lines: Vec<Line<'static>>,
}

fn question(mode: &Mode, width: usize) -> Option<TextBox> {
    match mode {
        Mode::Confirm { plans, warnings, .. } => {
            let busy: Vec<_> = plans.iter().filter(|plan| plan.is_busy()).collect();
            let line = |plan: &&Plan| {
                let status = &plan.terminal().status;
                Line::from(vec![
                    printable(&plan.peer.label()).bold(),
                    printable(&format!("  {}  {}", status.word(), status.reason)).into(),
                ])
            };
            let title = if busy.is_empty() {
                "Send it?".into()
            } else {
                format!("{} of {} not ready", busy.len(), plans.len())
            };
            let mut lines: Vec<_> = warnings.iter().map(|warning| Line::from(printable(warning)).yellow()).collect();
            lines.extend(busy.iter().map(line));
            Some(TextBox { title, lines })
        }
        Mode::Approve { peer, dialog } => Some(TextBox {
            title: printable(&format!("Approve this in {}?", peer.label())),
            lines: dialog.text.lines().map(|line| printable(line).into()).collect(),
        }),
        Mode::Help => {
            let line = |&KeyHelp { key, name, more }: &KeyHelp| {
                Line::from(vec![format!("{key:>10}  ").cyan().bold(), format!("{name:<9}").into(), more.dim()])
            };
            Some(TextBox { title: "Keys".into(), lines: KEYS.iter().map(line).collect() })
        }
        Mode::Queue(view) if !matches!(view.phase, QueuePhase::Editing(_)) => Some(queue_box(view, width)),
        Mode::Browse | Mode::Edit(_) | Mode::Queue(_) => None,
    }
}

/// A line for each text around the selected one, and below them all that is known of that one's state.
fn queue_box(view: &QueueView, width: usize) -> TextBox {
    let mut title = printable(&format!("Queue of {}", view.peer.label()));
    let Some(rows) = &view.rows else { return TextBox { title, lines: vec!["…".into()] } };
    let Some(selected) = view.position() else { return TextBox { title, lines: vec!["Nothing is held.".into()] } };
    let room = usize::from(BOX_ROWS);
    if rows.len() > room {
        title += &format!(", {} of {}", selected + 1, rows.len());
    }
    let mut lines = Vec::new();
    for (index, held) in rows.iter().enumerate().skip((selected + 1).saturating_sub(room)).take(room) {
        let pointer = if index == selected { "❯ " } else { "  " };
        let state = match (&held.dropped, &held.paused) {
            (Some(_), _) => "dropped  ".red(),
            (None, Some(_)) => "paused   ".yellow(),
            (None, None) => "held     ".into(),
        };
        let text = shorten(&printable(&held.text), width.saturating_sub(cells(pointer) + state.width()));
        lines.push(Line::from(vec![pointer.cyan().bold(), state, text.into()]));
    }
    lines.push(Line::from(printable(&format!("{} · {}", rows[selected].send_id, standing(&rows[selected])))).dim());
    TextBox { title, lines }
}

fn footer(model: &PanelModel, width: usize) -> Vec<Line<'static>> {
    let keys = match &model.mode {
        Mode::Browse => KEYS[..IN_FOOTER].iter().map(|help| (help.key, help.name)).collect(),
        Mode::Help => vec![("any key", "back")],
        Mode::Edit(form) if form.purpose == Purpose::Message => {
            let preset = (!model.presets.is_empty()).then_some(("tab", "presets"));
            let keys = [("enter", "send"), ("ctrl+j", "new line"), ("↑", "earlier messages")];
            keys.into_iter().chain(preset).chain([("esc", "put aside")]).collect()
        }
        Mode::Edit(form) if form.purpose == Purpose::Keys => {
            vec![("enter", "send"), ("esc", "cancel"), ("like", "esc down*2 'text' 300ms ctrl+c")]
        }
        Mode::Edit(_) => vec![("enter", "done"), ("esc", "cancel")],
        Mode::Confirm { plans, .. } if plans.iter().any(Plan::is_busy) => {
            vec![("s", "skip them"), ("q", "queue"), ("i", "interrupt"), ("f", "force"), ("esc", "back")]
        }
        Mode::Confirm { .. } => vec![("y", "send"), ("esc", "back")],
        Mode::Queue(view) => match view.phase {
            QueuePhase::Listing => vec![
                ("↑↓", "move"),
                ("p", "pause"),
                ("r", "resume"),
                ("f", "to the front"),
                ("e", "edit"),
                ("x", "withdraw"),
                ("esc", "back"),
            ],
            QueuePhase::Withdrawing { .. } => vec![("x", "withdraw this text"), ("any other key", "keep it")],
            QueuePhase::Fetching => vec![("esc", "cancel")],
            QueuePhase::Editing(_) => vec![("enter", "save"), ("ctrl+j", "new line"), ("esc", "leave it as it was")],
        },
        Mode::Approve { .. } => vec![("y", "approve"), ("any other key", "back")],
    };
    let mut lines = Vec::new();
    let mut line = Line::default();
    for (key, name) in keys {
        let spans = [format!(" {key}").cyan().bold(), format!(" {name} ").dim()];
        if line.width() + spans.iter().map(Span::width).sum::<usize>() > width {
            lines.push(std::mem::take(&mut line));
        }
        line.extend(spans);
    }
    lines.push(line);
    lines
}
