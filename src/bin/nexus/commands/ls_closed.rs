//! `nexus ls --closed`.

use super::{exit::Exit, print};
use crate::{
    cli::targets::{Reach, Targets},
    client::restore::{self, ClosedTerminal},
    config,
    protocol::{
        state::SHORT_ID,
        text::{shorten, shorten_start, span},
    },
};
use anyhow::Result;
use serde_json::{Value, json};

pub fn run(targets: &Targets, as_json: bool) -> Result<Exit> {
    targets.options.refuse_for_closed()?;
    let mut survey = restore::closed()?;
    let is_any_stored = !survey.closed.is_empty();
    let selector = targets.selector(Reach::Listing);
    let folders = targets.options.folders();
    let is_chosen = selector.closed_test(&survey.closed, &folders)?;
    survey.closed.retain(is_chosen);
    print::problems(&survey.problems);
    if as_json {
        print::json(&survey.closed.iter().map(object).collect::<Vec<_>>());
    } else if survey.closed.is_empty() && is_any_stored {
        print::note("no closed terminal matches");
    } else if survey.closed.is_empty() {
        print::note("no terminal with an agent, held text or a given name has closed in the last 7 days");
    } else {
        print::listing(&["NAME", "ENDED", "AGO", "PROGRAM", "DIRECTORY", "ID", "NOTES"], survey.closed.iter().map(row));
    }
    Ok(Exit::Done)
}

fn conversation(ClosedTerminal { saved, .. }: &ClosedTerminal) -> Option<&str> {
    Some(&saved.agent.as_ref()?.conversation.as_ref()?.id)
}

fn object(closed: &ClosedTerminal) -> Value {
    let saved = &closed.saved;
    json!({
        "id": saved.id,
        "name": saved.name,
        "tags": saved.tags,
        "host": saved.host,
        "cwd": saved.cwd,
        "program": closed.program(),
        "conversation": conversation(closed),
        "queued": saved.held.len(),
        "cause": closed.cause,
        "ended": humantime::format_rfc3339_millis(closed.time).to_string(),
    })
}

fn row(closed: &ClosedTerminal) -> Vec<String> {
    let saved = &closed.saved;
    let mut notes = Vec::new();
    let mut name = saved.name.clone();
    if !closed.is_from_here() {
        name = format!("{}:{name}", saved.host);
        notes.extend(saved.end.is_none().then(|| "or is still open there".to_string()));
    }
    if saved.agent.is_some() && conversation(closed).is_none() {
        notes.push("conversation unknown".into());
    }
    if !saved.held.is_empty() {
        notes.push(format!("{} queued", saved.held.len()));
    }
    notes.extend(saved.tags.iter().map(|tag| format!("@{tag}")));
    vec![
        name,
        closed.cause.to_string(),
        span(closed.time.elapsed().unwrap_or_default()),
        shorten(closed.program(), 20),
        shorten_start(&config::tilde(&saved.cwd), 36),
        saved.id.chars().take(SHORT_ID).collect(),
        notes.join(", "),
    ]
}
