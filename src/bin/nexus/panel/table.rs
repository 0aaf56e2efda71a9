//! Drawing the list of terminals.

use super::{
    model::{PanelModel, SendProgress, TerminalRow},
    turns,
};
use crate::{
    config::Icons,
    protocol::{
        state::{Light, ListNote},
        text::{cells, printable, shorten, shorten_start, span},
        wire::Delivery,
    },
};
use ratatui::prelude::*;

const HEADINGS: [&str; 6] = ["STATE", "FOR", "NAME", "PROGRAM", "DIRECTORY", "BRANCH"];
const NAME: usize = 2;
const DIRECTORY: usize = 4;
/// The pointer, the mark and the light.
const MARGIN: usize = 5;
const GAP: usize = 2;
/// The other columns give way until the notes have this much.
const NOTES: usize = 13;
/// With less room than this, nothing is said of the last turn.
const LEAST_OF_TURN: usize = 5;

pub fn light(light: Light, colours: bool) -> Span<'static> {
    Span::styled(if colours { "●" } else { Icons::Plain.lit(light) }, colour(light))
}

pub fn colour(light: Light) -> Color {
    match light {
        Light::Green => Color::Green,
        Light::Yellow => Color::Yellow,
        Light::Red => Color::Red,
    }
}

/// How many lines it takes to show everything.
pub fn height(model: &PanelModel) -> usize {
    1 + (model.shown().len() + machine_lines(model).len()).max(1)
}

pub fn draw(frame: &mut Frame, area: Rect, model: &mut PanelModel) {
    let machines = machine_lines(model);
    let room = usize::from(area.height).saturating_sub(1 + machines.len()).max(1);
    let position = model.position();
    let count = model.shown().len();
    let at = position.unwrap_or(0);
    // The list scrolls no further than its end, and only as far as it takes to show the selected row.
    model.first_row = model.first_row.min(count.saturating_sub(room)).clamp((at + 1).saturating_sub(room), at);

    let shown = model.shown();
    let texts: Vec<_> = shown.iter().map(|row| texts(row, model)).collect();
    let widths = widths(&texts, area.width.into());
    let mut heading: String =
        HEADINGS.iter().zip(widths).map(|(text, width)| pad(&shorten(text, width), width + GAP)).collect();
    if count > room {
        heading += &format!("{}-{} of {count}", model.first_row + 1, model.first_row + room);
    }
    let mut lines = vec![Line::from(" ".repeat(MARGIN) + &heading).dim()];
    let rows = shown.iter().zip(&texts).enumerate().skip(model.first_row).take(room);
    lines.extend(rows.map(|(index, (row, texts))| {
        line(row, texts, widths, area.width.into(), position == Some(index), model.colours)
    }));
    if count == 0 && machines.is_empty() {
        let text = if model.rows.is_empty() {
            "No other terminal is open. Run `nexus-shell` in one, and it appears here."
        } else {
            "No terminal fits the filter. Esc shows all."
        };
        lines.push(Line::from(" ".repeat(MARGIN) + text));
    }
    lines.extend(machines);
    frame.render_widget(Text::from(lines), area);
}

fn machine_lines(model: &PanelModel) -> Vec<Line<'static>> {
    let down = model
        .down
        .iter()
        .map(|down| Line::from(printable(&format!("   ✗ {} is unreachable: {}", down.host, down.reason))).red());
    let awaited = model.awaited.iter().filter_map(|machine| machine.host());
    down.chain(awaited.map(|host| Line::from(printable(&format!("   … connecting to {host}"))).dim())).collect()
}

fn texts(row: &TerminalRow, model: &PanelModel) -> [String; 6] {
    let status = &row.peer.terminal.status;
    let age = span(row.peer.terminal.age(model.now));
    let branch = row.branch.as_deref().unwrap_or("");
    [status.state.name(), &age, &row.peer.label(), &status.program, &row.peer.folder(), branch].map(printable)
}

/// Each column is as wide as its texts. Where that is too much, the widest gives way.
fn widths(texts: &[[String; 6]], room: usize) -> [usize; 6] {
    let widest = |column: usize| texts.iter().map(|row| cells(&row[column])).fold(HEADINGS[column].len(), usize::max);
    let mut widths: [usize; 6] = std::array::from_fn(|column| widest(column).min(40));
    widths[0] = "thinking".len();
    while MARGIN + widths.iter().sum::<usize>() + GAP * widths.len() + NOTES > room {
        // A name that is cut is of less use than a path that is.
        let weight = |&column: &usize| widths[column] * if column == NAME { 2 } else { 3 };
        let Some(column) = (NAME..widths.len()).filter(|&column| widths[column] > 4).max_by_key(weight) else { break };
        widths[column] -= 1;
    }
    widths
}

fn pad(text: &str, width: usize) -> String {
    text.to_string() + &" ".repeat(width.saturating_sub(cells(text)))
}

fn line(
    row: &TerminalRow,
    texts: &[String; 6],
    widths: [usize; 6],
    room: usize,
    selected: bool,
    colours: bool,
) -> Line<'static> {
    let lit = row.peer.terminal.status.state.light();
    let pointer = if selected { "❯" } else { " " };
    let mark = if row.mark.is_some() { "*" } else { " " };
    let mut spans = vec![pointer.cyan().bold(), mark.cyan().bold(), " ".into(), light(lit, colours), " ".into()];
    let name = if selected { Style::new().bold().reversed() } else { Style::new().bold() };
    let styles =
        [colour(lit).into(), Style::new().dim(), name, Style::new(), Style::new().blue(), Style::new().magenta()];
    for (column, text) in texts.iter().enumerate() {
        let cut = if column == DIRECTORY { shorten_start } else { shorten };
        spans.extend([
            Span::styled(pad(&cut(text, widths[column]), widths[column]), styles[column]),
            " ".repeat(GAP).into(),
        ]);
    }
    if let Some(sent) = &row.sent {
        spans.extend([result(sent), " ".into()]);
    }
    let left = room.saturating_sub(spans.iter().map(Span::width).sum());
    let mut notes = row.peer.terminal.notes();
    if row.has_just_queued() {
        // The send's result says so already.
        notes.retain(|note| *note != ListNote::Queued(1));
    }
    let notes: Vec<_> = notes.iter().map(ToString::to_string).collect();
    let colour = if row.peer.terminal.queue_notes().next().is_some() { Color::Yellow } else { Color::Cyan };
    let notes = shorten(&printable(&notes.join(", ")), left);
    let gap = " ".repeat(if notes.is_empty() { 0 } else { GAP });
    let left = left.saturating_sub(cells(&notes) + gap.len());
    spans.push(notes.fg(colour));
    if let Some(turn) = row.peer.terminal.last_turn.as_ref().filter(|_| left >= LEAST_OF_TURN) {
        spans.push(Span::styled(gap + &shorten(&printable(&turn.summary()), left), turns::outcome_style(turn.outcome)));
    }
    Line::from(spans)
}

pub fn result(sent: &SendProgress) -> Span<'static> {
    let SendProgress::Done(receipt) = sent else { return "sending…".dim() };
    let light = match receipt.result {
        Delivery::Queued | Delivery::Skipped => Light::Yellow,
        result if result.succeeded() => Light::Green,
        _ => Light::Red,
    };
    Span::styled(format!("{} {}", receipt.result.sign(), receipt.result.name()), colour(light))
}
