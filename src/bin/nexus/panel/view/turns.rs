//! The selected terminal's entries in the log, which `l` shows in place of its screen.

use super::table;
use crate::{
    cli::{clock, entry},
    panel::model::TurnList,
    protocol::{
        log::{Entry, EntryOutcome},
        state::Light,
        text::{offset_of_column, printable},
    },
};
use ratatui::prelude::*;
use std::time::SystemTime;

/// How many rows of a prompt and of a reply are shown. `nexus log --full` has the rest.
const PROMPT_ROWS: usize = 3;
const REPLY_ROWS: usize = 6;

pub fn outcome_style(outcome: EntryOutcome) -> Style {
    match outcome {
        EntryOutcome::Done | EntryOutcome::Closed => Style::new().dim(),
        EntryOutcome::Error | EntryOutcome::CutOff => table::colour(Light::Red).into(),
        _ => table::colour(Light::Yellow).into(),
    }
}

/// `None` is a list that has not come yet.
pub fn lines(turns: Option<&TurnList>, width: usize, now: SystemTime) -> Vec<Line<'static>> {
    match turns {
        None => vec![" …".into()],
        Some(Err(problem)) => rows(problem, " ", width, usize::MAX).map(Line::from).collect(),
        Some(Ok(entries)) if entries.is_empty() => vec![" The log has nothing of this terminal.".into()],
        Some(Ok(entries)) => entries.iter().flat_map(|entry| lines_of(entry, width, now)).collect(),
    }
}

fn lines_of(entry: &Entry, width: usize, now: SystemTime) -> Vec<Line<'static>> {
    let by = entry.by.as_deref().unwrap_or_default();
    let mut lines = vec![Line::from(vec![
        format!(" {}  ", clock::short(&entry.time, now)).cyan(),
        Span::styled(entry::outcome(entry), outcome_style(entry.outcome)),
        printable(&format!("  {}  {by}", entry::length(entry))).dim(),
    ])];
    let prompt = entry.text.clone().unwrap_or_else(|| entry::question(entry));
    lines.extend(rows(&prompt, " > ", width, PROMPT_ROWS).map(|row| Line::from(row).bold()));
    for dialog in &entry.dialogs {
        let text = format!("{}: {}", entry::answer(dialog), dialog.text.replace('\n', " · "));
        lines.extend(rows(&text, " ? ", width, 2).map(|row| Line::from(row).yellow()));
    }
    let reply = entry.output.as_deref().or(entry.reason.as_deref()).unwrap_or_default();
    lines.extend(rows(reply, "   ", width, REPLY_ROWS).map(Line::from));
    lines
}

/// The first rows of a text, wrapped at words and without blank ones. The last ends in an ellipsis if there are more.
fn rows(text: &str, margin: &str, width: usize, most: usize) -> impl Iterator<Item = String> {
    // A wide character and the ellipsis must fit.
    let room = width.saturating_sub(margin.len() + 1).max(2);
    let mut rows: Vec<String> = Vec::new();
    for line in text.lines().map(printable) {
        let mut rest = line.trim_end();
        while !rest.is_empty() {
            if rows.len() == most {
                rows[most - 1].push('…');
                return rows.into_iter();
            }
            let fits = offset_of_column(rest, room);
            let end = rest[..fits].rfind(' ').filter(|&at| at > 0 && fits < rest.len()).unwrap_or(fits);
            rows.push(format!("{margin}{}", &rest[..end]));
            rest = rest[end..].trim_start();
        }
    }
    rows.into_iter()
}
