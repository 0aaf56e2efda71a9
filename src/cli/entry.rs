//! An entry of the log in words, for `nexus log` and the panel. The caller makes them safe to print.

use crate::protocol::{
    log::{DialogAnswer, Entry, EntryKind, EntryOutcome, LoggedDialog, first_line},
    text::took,
};

pub fn outcome(entry: &Entry) -> String {
    if entry.kind == EntryKind::Dropped { "dropped".into() } else { entry.outcome.words(entry.exit_code) }
}

/// Empty for what happens in a moment, and for what has no known end.
pub fn length(entry: &Entry) -> String {
    let has_length =
        matches!(entry.kind, EntryKind::Turn | EntryKind::Command) && entry.outcome != EntryOutcome::CutOff;
    if has_length { took(entry.length()) } else { String::new() }
}

/// One line of what was asked.
pub fn question(entry: &Entry) -> String {
    let text = entry.text.as_deref().and_then(first_line);
    match (entry.kind, text) {
        (EntryKind::Close, Some(command)) => format!("{command} ended"),
        (EntryKind::Close, None) => "the terminal closed".into(),
        (EntryKind::Command, Some(command)) => format!("$ {command}"),
        (_, Some(text)) => text,
        (EntryKind::Turn, None) if entry.by.is_none() => "(work that it took up by itself)".into(),
        (_, None) => "(not kept)".into(),
    }
}

/// One line of what came of it: how a reply begins, or how a program's output ends.
pub fn result(entry: &Entry) -> Option<String> {
    let output = entry.output.as_deref().unwrap_or_default();
    match entry.kind {
        EntryKind::Dropped => entry.reason.as_deref().map(|reason| reason.trim_start_matches("dropped: ").into()),
        EntryKind::Turn => first_line(output),
        _ => output.lines().rev().find_map(first_line),
    }
}

pub fn answer(dialog: &LoggedDialog) -> String {
    let verb = match dialog.answer {
        Some(DialogAnswer::Approve) => "approved",
        Some(DialogAnswer::Deny) => "denied",
        Some(DialogAnswer::Other) => "answered",
        None => return "not answered".into(),
    };
    format!("{verb} by {}", dialog.by.as_deref().unwrap_or("someone"))
}

/// Such as `2 approved, 1 denied`; empty if it had no dialog.
pub fn tally_of_dialogs(entry: &Entry) -> String {
    let kinds = [
        (Some(DialogAnswer::Approve), "approved"),
        (Some(DialogAnswer::Deny), "denied"),
        (Some(DialogAnswer::Other), "answered"),
        (None, "unanswered"),
    ];
    let mut parts = Vec::new();
    for (answer, word) in kinds {
        let count = entry.dialogs.iter().filter(|dialog| dialog.answer == answer).count();
        if count > 0 {
            parts.push(format!("{count} {word}"));
        }
    }
    parts.join(", ")
}
