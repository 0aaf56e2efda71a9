//! The box below the terminals: a text that is being written, a question, a queue, or results.

use super::{framed, split_off_bottom, table, wrap};
use crate::{
    client::{peer::Peer, plan::Plan, queue::standing, select::Target},
    panel::{
        close::CloseQuestion,
        editor::Editor,
        forward::Forwarding,
        mode::{Form, Mode, Purpose},
        model::PanelModel,
        queue::{QueuePhase, QueueView},
        results::ResultLine,
    },
    protocol::text::{cells, printable, shorten},
};
use ratatui::{prelude::*, widgets::Paragraph};

/// A box for writing, or for a queue, grows to this many rows and then scrolls.
const BOX_ROWS: usize = 8;
/// A box that is only read leaves this many rows to the list.
const LEAST_OF_LIST: usize = 2;

/// A box that is only read. Its lines fit its width.
struct TextBox {
    title: String,
    lines: Vec<Line<'static>>,
}

/// Returns the room that is left above it.
pub fn draw(frame: &mut Frame, area: Rect, model: &mut PanelModel) -> Rect {
    if let Some((title, editor)) = text_being_written(&mut model.mode) {
        return draw_editor(frame, area, &title, editor);
    }
    let width = area.width.saturating_sub(2).into();
    let room = usize::from(area.height).saturating_sub(2 + LEAST_OF_LIST).max(1);
    let Some(TextBox { title, mut lines }) = text_box(model, width) else { return area };
    // A dialog that is to be approved gets all the room there is.
    if lines.len() > room && !matches!(model.mode, Mode::Approve { .. }) {
        let hidden = lines.len() - (room - 1);
        lines.truncate(room - 1);
        lines.push(Line::from(format!("… and {hidden} more lines")).dim());
    }
    let [rest, own] = split_off_bottom(area, lines.len() + 2);
    frame.render_widget(Paragraph::new(lines).block(framed(&title)), own);
    rest
}

/// Returns the room that is left above it.
pub fn draw_editor(frame: &mut Frame, area: Rect, title: &str, editor: &mut Editor) -> Rect {
    let [rest, own] = split_off_bottom(area, 2 + editor_rows(editor, area.width.saturating_sub(2)));
    editor.area.set_block(framed(title));
    frame.render_widget(&editor.area, own);
    rest
}

/// How many rows a text takes, with room for the cursor and for words that wrap early.
pub fn editor_rows(editor: &Editor, width: u16) -> usize {
    let room = usize::from(width).max(1);
    let widths = editor.area.lines().iter().take(BOX_ROWS).map(|line| cells(line) + 1);
    widths.map(|width| if width <= room { 1 } else { width.div_ceil(room) + 1 }).sum::<usize>().min(BOX_ROWS)
}

/// The box that takes the keys, with its title.
fn text_being_written(mode: &mut Mode) -> Option<(String, &mut Editor)> {
    match mode {
        Mode::Edit(form) => Some((title(form), &mut form.editor)),
        Mode::Queue(view) => match &mut view.phase {
            QueuePhase::Editing(editor) => Some((format!("Held text for {}", view.peer.label()), editor)),
            _ => None,
        },
        _ => None,
    }
}

fn whom(targets: &[Target]) -> String {
    let names = targets.iter().map(|target| target.peer.label()).collect::<Vec<_>>().join(", ");
    if targets.len() > 1 { format!("{} terminals: {names}", targets.len()) } else { names }
}

fn title(form: &Form) -> String {
    let whom = whom(&form.targets);
    match form.purpose {
        Purpose::Filter => "Filter".into(),
        Purpose::Message => format!("Message to {whom}"),
        Purpose::Forward => format!("Forward to {whom}"),
        Purpose::Keys => format!("Keys for {whom}"),
        Purpose::Name => format!("New name for {whom}"),
        Purpose::Tags => format!("Tags of {whom}"),
    }
}

fn text_box(model: &PanelModel, width: usize) -> Option<TextBox> {
    match &model.mode {
        Mode::Confirm { plans, warnings, .. } => Some(confirm_box(plans, warnings, width)),
        Mode::Approve { peer, dialog } => Some(TextBox {
            title: format!("Approve this in {}?", peer.label()),
            lines: dialog.text.lines().flat_map(|line| styled_rows(line, Style::new(), width)).collect(),
        }),
        Mode::Queue(view) => Some(queue_box(view, width)),
        Mode::Forward(forwarding) => Some(forward_box(forwarding)),
        Mode::Close(question) => Some(close_box(question, model, width)),
        Mode::Browse if !model.results.is_empty() => Some(results_box(&model.results, width)),
        _ => None,
    }
}

pub fn styled_rows(text: &str, style: Style, width: usize) -> Vec<Line<'static>> {
    wrap(text, width).into_iter().map(|row| Line::styled(row, style)).collect()
}

fn confirm_box(plans: &[Plan], warnings: &[String], width: usize) -> TextBox {
    let busy: Vec<_> = plans.iter().filter(|plan| plan.is_busy()).collect();
    let title =
        if busy.is_empty() { "Send it?".into() } else { format!("{} of {} not ready", busy.len(), plans.len()) };
    let mut lines: Vec<_> =
        warnings.iter().flat_map(|warning| styled_rows(warning, Color::Yellow.into(), width)).collect();
    for plan in busy {
        let status = &plan.terminal().status;
        let name = printable(&plan.peer.label());
        let state = printable(&format!("  {}  {}", status.word(), status.reason));
        let state = shorten(&state, width.saturating_sub(cells(&name)));
        lines.push(Line::from(vec![name.bold(), state.into()]));
    }
    TextBox { title, lines }
}

fn forward_box(forwarding: &Forwarding) -> TextBox {
    let line = if forwarding.recipients.is_empty() {
        "Move to the agent that is to get it. You can edit it before it goes."
    } else {
        "…"
    };
    TextBox { title: format!("Forward the reply of {}", forwarding.source.label()), lines: vec![line.into()] }
}

fn close_box(question: &CloseQuestion, model: &PanelModel, width: usize) -> TextBox {
    let title = match &question.peers[..] {
        [only] => format!("Close {}?", only.label()),
        several => format!("Close {} terminals?", several.len()),
    };
    let is_forced = question.is_forced;
    let mut lines = if is_forced {
        let warning = "Forced: busy terminals end too, and w deletes uncommitted and unmerged work for good.";
        styled_rows(warning, Style::new().red().bold(), width)
    } else {
        styled_rows("w removes only worktrees that nexus made and that hold no work.", Style::new().dim(), width)
    };
    let line = |peer: &Peer| {
        let name = printable(&peer.label()).bold();
        let Some(row) = model.row(&peer.terminal.id) else { return Line::from(vec![name, "  has gone".dim()]) };
        let mut line = Line::from(vec![name, printable(&format!("  {}  ", row.texts.program.text)).into()]);
        line.extend(table::changes(row));
        if let Some(work) = row.peer.terminal.unfinished_work() {
            let fate = if is_forced { "busy" } else { "busy, so it stays" };
            line.push_span(printable(&format!("  {fate}: {work}")).yellow());
        }
        line
    };
    lines.extend(question.peers.iter().map(line));
    TextBox { title, lines }
}

fn results_box(results: &[ResultLine], width: usize) -> TextBox {
    let rows = |result: &ResultLine| styled_rows(&result.text, table::colour(result.light).into(), width);
    TextBox { title: "Results · esc clears them".into(), lines: results.iter().flat_map(rows).collect() }
}

/// A line for each text around the selected one, and below them all that is known of that one's state.
fn queue_box(view: &QueueView, width: usize) -> TextBox {
    let mut title = format!("Queue of {}", view.peer.label());
    let Some(rows) = &view.rows else { return TextBox { title, lines: vec!["…".into()] } };
    let Some(selected) = view.position() else { return TextBox { title, lines: vec!["Nothing is held.".into()] } };
    let room = BOX_ROWS;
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
