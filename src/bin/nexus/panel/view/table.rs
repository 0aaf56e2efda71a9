//! Drawing the list of terminals.

use super::turns;
use crate::{
    config::Icons,
    panel::{
        model::PanelModel,
        mouse::DrawnList,
        row::{SendProgress, TerminalRow},
    },
    protocol::{
        state::{Light, ListNote},
        text::{cells, printable, shorten, shorten_start, span},
        wire::Delivery,
    },
};
use jiff::Timestamp;
use ratatui::prelude::*;

const HEADINGS: [&str; 7] = ["STATE", "SINCE", "NAME", "PROGRAM", "DIRECTORY", "BRANCH", "LINES"];
const NAME: usize = 2;
const DIRECTORY: usize = 4;
const BRANCH: usize = 5;
const LINES: usize = 6;
/// The cells of each column. One with none is left out.
type Widths = [usize; HEADINGS.len()];
/// No column is wider than this, and none gives way below the other.
const MOST_WIDTH: usize = 40;
const LEAST_WIDTH: usize = 4;
/// A path that is cut shorter than this says nothing.
const LEAST_OF_DIRECTORY: usize = 7;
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
    let in_sight = &shown[model.first_row.min(count)..count.min(model.first_row + room)];
    let times: Vec<_> = in_sight.iter().map(|row| since(row, model)).collect();
    let widths = widths(&shown, &times, area.width.into());
    let headings = HEADINGS.iter().zip(widths).filter(|(_, width)| *width > 0);
    let mut heading: String = headings.map(|(text, width)| pad(&shorten(text, width), width + GAP)).collect();
    if count > room {
        heading += &format!("{}-{} of {count}", model.first_row + 1, model.first_row + room);
    }
    let mut lines = vec![Line::from(" ".repeat(MARGIN) + &heading).dim()];
    for (offset, (row, time)) in in_sight.iter().zip(&times).enumerate() {
        let is_selected = position == Some(model.first_row + offset);
        let mut line = columns(row, time, widths, is_selected, model.colours);
        add_notes(&mut line, row, area.width.into());
        lines.push(line);
    }
    let ids = in_sight.iter().map(|row| row.id().clone()).collect();
    model.drawn_list = DrawnList { area: Rect { y: area.y + 1, ..area }.intersection(area), ids };
    if count == 0 && machines.is_empty() {
        let text = if model.rows.is_empty() {
            "No other terminal is open. Run `nexus-shell` in one, or press o."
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

/// For how long a busy terminal has been so. One at rest has the time of day, which needs no timer to stay true.
fn since(row: &TerminalRow, model: &PanelModel) -> String {
    let terminal = &row.peer.terminal;
    if !terminal.status.state.at_input() {
        return span(terminal.age(model.now));
    }
    let (Ok(then), Ok(now)) = (terminal.since.parse(), Timestamp::try_from(model.now)) else { return String::new() };
    let then = model.zone.to_datetime(then);
    then.strftime(if then.date() == model.zone.to_datetime(now).date() { "%H:%M" } else { "%b %d" }).to_string()
}

/// Each column is as wide as its texts, in sight or not, so that scrolling moves none. Where that is too much, the
/// widest gives way.
fn widths(rows: &[&TerminalRow], times: &[String], room: usize) -> Widths {
    let mut widths = HEADINGS.map(str::len);
    widths[0] = "thinking".len();
    widths[1] = times.iter().map(String::len).fold(widths[1], usize::max);
    widths[LINES] = 0;
    for row in rows {
        let texts = [&row.texts.name, &row.texts.program, &row.texts.folder, &row.texts.branch];
        for (width, text) in widths[NAME..=BRANCH].iter_mut().zip(texts) {
            *width = text.cells.min(MOST_WIDTH).max(*width);
        }
        if row.has_changes() {
            widths[LINES] = changes(row).iter().map(Span::width).sum::<usize>().max(widths[LINES]);
        }
    }
    let narrowed = narrow(widths, room);
    if narrowed[DIRECTORY] >= LEAST_OF_DIRECTORY {
        return narrowed;
    }
    widths[DIRECTORY] = 0;
    narrow(widths, room)
}

fn narrow(mut widths: Widths, room: usize) -> Widths {
    let gaps = GAP * widths.iter().filter(|&&width| width > 0).count();
    while MARGIN + widths.iter().sum::<usize>() + gaps + NOTES > room {
        // A name that is cut is of less use than a path that is.
        let weight = |&column: &usize| widths[column] * if column == NAME { 2 } else { 3 };
        let can_give = |&column: &usize| widths[column] > LEAST_WIDTH;
        let Some(column) = (NAME..=BRANCH).filter(can_give).max_by_key(weight) else { break };
        widths[column] -= 1;
    }
    widths
}

/// The lines that its checkout has added and removed, if it differs from its base.
pub fn changes(row: &TerminalRow) -> Vec<Span<'static>> {
    match &row.changes {
        Some(changes) if row.has_changes() => {
            vec![format!("+{}", changes.added).green(), format!(" -{}", changes.removed).red()]
        }
        _ => Vec::new(),
    }
}

fn pad(text: &str, width: usize) -> String {
    text.to_string() + &" ".repeat(width.saturating_sub(cells(text)))
}

fn columns(row: &TerminalRow, time: &str, widths: Widths, selected: bool, colours: bool) -> Line<'static> {
    let state = row.peer.terminal.status.state;
    let pointer = if selected { "❯" } else { " " };
    let mark = if row.mark.is_some() { "*" } else { " " };
    let mut spans =
        vec![pointer.cyan().bold(), mark.cyan().bold(), " ".into(), light(state.light(), colours), " ".into()];
    let texts = [
        (state.name(), colour(state.light()).into()),
        (time, Style::new().dim()),
        (&row.texts.name.text, if selected { Style::new().bold().reversed() } else { Style::new().bold() }),
        (&row.texts.program.text, Style::new()),
        (&row.texts.folder.text, Style::new().blue()),
        (&row.texts.branch.text, Style::new().magenta()),
    ];
    for (column, (text, style)) in texts.into_iter().enumerate().filter(|(column, _)| widths[*column] > 0) {
        let cut = if column == DIRECTORY { shorten_start } else { shorten };
        spans.extend([Span::styled(pad(&cut(text, widths[column]), widths[column]), style), " ".repeat(GAP).into()]);
    }
    if widths[LINES] > 0 {
        let changes = changes(row);
        let used: usize = changes.iter().map(Span::width).sum();
        spans.extend(changes);
        spans.push(" ".repeat(widths[LINES] + GAP - used).into());
    }
    Line::from(spans)
}

/// Fills the rest of the line with the result of a send, the terminal's notes, and how its last turn ended.
fn add_notes(line: &mut Line, row: &TerminalRow, room: usize) {
    // Beside a dialog, the word for an earlier answer would be taken for its own.
    let misleads = |sent: &&SendProgress| matches!(sent, SendProgress::Answered(_)) && row.dialog().is_some();
    if let Some(sent) = row.sent.as_ref().filter(|sent| !misleads(sent)) {
        line.extend([result(sent), " ".into()]);
    }
    let left = room.saturating_sub(line.width());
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
    line.push_span(notes.fg(colour));
    if let Some(turn) = row.peer.terminal.last_turn.as_ref().filter(|_| left >= LEAST_OF_TURN) {
        line.push_span(Span::styled(
            gap + &shorten(&printable(&turn.summary()), left),
            turns::outcome_style(turn.outcome),
        ));
    }
}

pub fn result(sent: &SendProgress) -> Span<'static> {
    let receipt = match sent {
        SendProgress::OnItsWay => return "sending…".dim(),
        SendProgress::Answered(answered) => return format!("✓ {answered}").green(),
        SendProgress::Done(receipt) => receipt,
    };
    let light = match receipt.result {
        Delivery::Queued | Delivery::Skipped => Light::Yellow,
        result if result.succeeded() => Light::Green,
        _ => Light::Red,
    };
    Span::styled(format!("{} {}", receipt.result.sign(), receipt.result.name()), colour(light))
}
