//! Drawing the panel as a whole: the layout, the forms and the footer.

use super::{
    keys::{Form, Mode, Purpose},
    model::Model,
    preview, table,
};
use crate::{
    client::plan::Plan,
    protocol::{
        state::Light,
        text::{cells, printable},
    },
};
use ratatui::{
    layout::Constraint::{Fill, Length},
    prelude::*,
    widgets::{Block, BorderType, Borders, Paragraph, Wrap},
};

/// From this width on, the preview stands beside the list.
const WIDE: u16 = 180;

/// Each key as the footer shows it, and as the help explains it.
const KEYS: [(&str, &str, &str); 16] = [
    ("↑↓", "move", "also j and k; g and G go to the ends"),
    ("/", "filter", "by name, state, program, directory, branch or note"),
    ("space", "mark", "s, t and m are for the marked rows, else for this one"),
    ("a", "all", "mark what --all would choose; again for none"),
    ("s", "send", "write a message; ↑ recalls one, tab gives a preset"),
    ("t", "keys", "type keys, such as: esc down*2 enter"),
    ("y", "approve", "the dialog in the preview, this once"),
    ("n", "deny", "the dialog in the preview"),
    ("r", "rename", ""),
    ("m", "mute", "or unmute: a muted terminal is left out of broadcasts"),
    ("enter", "jump", "to its tmux pane"),
    ("z", "zoom", "give the preview the whole screen"),
    ("?", "help", ""),
    ("q", "quit", ""),
    ("pgup pgdn", "scroll", "the preview"),
    ("esc", "clear", "marks, results, the filter and the zoom"),
];
const IN_FOOTER: usize = 14;

pub fn draw(frame: &mut Frame, model: &mut Model) {
    let area = frame.area();
    let footer = footer(model, area.width.into());
    let [top, body, bottom] = Layout::vertical([Length(1), Fill(1), Length(footer.len() as u16)]).areas(area);
    frame.render_widget(summary(model), top);
    frame.render_widget(Text::from(footer), bottom);

    let question = question(&model.mode);
    let height = match (&model.mode, &question) {
        (Mode::Edit(form), _) => 2 + rows_for(form.editor.area.lines().iter().map(|line| cells(line) + 1), body).min(8),
        (_, Some((_, lines))) => 2 + rows_for(lines.iter().map(Line::width), body),
        _ => 0,
    };
    let [body, form_area] = Layout::vertical([Fill(1), Length(height)]).areas(body);
    draw_terminals(frame, body, model);
    let block = |title: String| {
        Block::bordered().border_type(BorderType::Rounded).border_style(Color::Cyan).title(format!(" {title} "))
    };
    if let Some((title, lines)) = question {
        frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: false }).block(block(title)), form_area);
    } else if let Mode::Edit(form) = &mut model.mode {
        let block = block(title(form));
        form.editor.area.set_block(block);
        frame.render_widget(&form.editor.area, form_area);
    }
    if !model.colours {
        frame.buffer_mut().set_style(area, Style::new().fg(Color::Reset).bg(Color::Reset));
    }
}

/// How many rows lines of these widths take in a box, with room for words that wrap early.
fn rows_for(widths: impl Iterator<Item = usize>, area: Rect) -> u16 {
    let room = usize::from(area.width.saturating_sub(2)).max(1);
    widths.map(|width| if width <= room { 1 } else { width.div_ceil(room) + 1 }).sum::<usize>().min(area.height.into())
        as u16
}

fn draw_terminals(frame: &mut Frame, area: Rect, model: &mut Model) {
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

fn summary(model: &Model) -> Line<'static> {
    let mut spans = vec![" nexus ".bold().cyan().reversed(), "  ".into()];
    for (light, words) in [(Light::Red, "blocked"), (Light::Yellow, "working"), (Light::Green, "at rest")] {
        let count = model.rows.iter().filter(|row| row.peer.terminal.status.state.light() == light).count();
        if count > 0 {
            spans.extend([table::light(light, model.colours), format!(" {count} {words}   ").into()]);
        }
    }
    let marked = model.rows.iter().filter(|row| row.mark.is_some()).count();
    spans.extend((marked > 0).then(|| format!("* {marked} marked   ").cyan()));
    spans.extend((!model.filter.is_empty()).then(|| format!("/ {}", printable(&model.filter)).cyan()));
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

/// The title and text of a box that is only read.
fn question(mode: &Mode) -> Option<(String, Vec<Line<'static>>)> {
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
            Some((
                title,
                warnings
                    .iter()
                    .map(|warning| Line::from(printable(warning)).yellow())
                    .chain(busy.iter().map(line))
                    .collect(),
            ))
        }
        Mode::Approve { peer, dialog } => Some((
            printable(&format!("Approve this in {}?", peer.label())),
            dialog.text.lines().map(|line| printable(line).into()).collect(),
        )),
        Mode::Help => {
            let line = |(key, name, more): &(&str, &'static str, &'static str)| {
                Line::from(vec![format!("{key:>10}  ").cyan().bold(), format!("{name:<9}").into(), more.dim()])
            };
            Some(("Keys".into(), KEYS.iter().map(line).collect()))
        }
        Mode::Browse | Mode::Edit(_) => None,
    }
}

fn footer(model: &Model, width: usize) -> Vec<Line<'static>> {
    let keys = match &model.mode {
        Mode::Browse => KEYS[..IN_FOOTER].iter().map(|&(key, name, _)| (key, name)).collect(),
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
        Mode::Approve { .. } => vec![("y", "approve"), ("any other key", "back")],
    };
    let mut lines = vec![Line::default()];
    for (key, name) in keys {
        let spans = [format!(" {key}").cyan().bold(), format!(" {name} ").dim()];
        if lines.last().is_some_and(|line| line.width() + spans.iter().map(Span::width).sum::<usize>() > width) {
            lines.push(Line::default());
        }
        lines.last_mut().into_iter().for_each(|line| line.extend(spans.clone()));
    }
    model
        .notice
        .iter()
        .map(|notice| Line::from(format!(" {}", printable(notice))).yellow().bold())
        .chain(lines)
        .collect()
}
