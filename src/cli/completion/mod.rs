//! What Tab offers for an argument. An argument names its offer with `#[arg(add = completion::terminals())]`.
//!
//! Each source reads only this machine, and is left out if it is slow: the user's shell stands still meanwhile.

mod sources;

use crate::protocol::{
    clock::ms,
    state::{check_label, is_task_id},
    text::printable,
};
use clap_complete::{ArgValueCandidates, CompletionCandidate};
use sources::{Offer, Source};
use std::{
    collections::HashSet,
    env,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

/// A source that has not answered by now has a frozen proxy or a hung disk behind it.
const PATIENCE: Duration = ms(500);
/// Another time to wait, for a machine that is slow by nature.
const PATIENCE_VARIABLE: &str = "NEXUS_COMPLETION_PATIENCE";
/// Marks the candidates that are true of this machine only.
pub const LOCAL_TAG: &str = "local";

/// Names, `@tags`, and the folders and branches of terminals with no name.
pub fn terminals() -> ArgValueCandidates {
    live(&[sources::names, sources::tag_targets, sources::aliases])
}

/// With the worktrees of this repository whose terminals have closed.
pub fn terminals_and_worktrees() -> ArgValueCandidates {
    live(&[sources::names, sources::tag_targets, sources::aliases, sources::leftover_worktrees])
}

pub fn closed_terminals() -> ArgValueCandidates {
    live(&[sources::closed_names])
}

pub fn open_and_closed_terminals() -> ArgValueCandidates {
    live(&[sources::names, sources::tag_targets, sources::aliases, sources::closed_names])
}

/// Without their `@`.
pub fn tags() -> ArgValueCandidates {
    live(&[sources::tags])
}

pub fn programs() -> ArgValueCandidates {
    live(&[sources::programs])
}

pub fn tasks() -> ArgValueCandidates {
    live(&[sources::all_tasks])
}

pub fn unfinished_tasks() -> ArgValueCandidates {
    live(&[sources::unfinished_tasks])
}

pub fn tasks_and_terminals() -> ArgValueCandidates {
    live(&[sources::unfinished_tasks, sources::names, sources::tag_targets])
}

pub fn held_sends() -> ArgValueCandidates {
    live(&[sources::held_sends])
}

pub fn tasks_and_sends() -> ArgValueCandidates {
    live(&[sources::all_tasks, sources::held_sends, sources::logged_sends])
}

/// For an argument whose parser does not list its values.
pub fn words(words: &'static [&'static str]) -> ArgValueCandidates {
    ArgValueCandidates::new(move || words.iter().map(CompletionCandidate::new).collect::<Vec<_>>())
}

pub fn states() -> ArgValueCandidates {
    words(&["ready", "idle", "waiting", "running", "thinking", "blocked"])
}

fn live(sources: &'static [Source]) -> ArgValueCandidates {
    ArgValueCandidates::new(move || {
        let mut seen = HashSet::new();
        let mut offers = gather(sources);
        offers.retain(|offer| is_plain(&offer.word) && seen.insert(offer.word.clone()));
        let candidate = |Offer { word, about }| {
            CompletionCandidate::new(word).help(Some(printable(&about).into())).tag(Some(LOCAL_TAG.into()))
        };
        offers.into_iter().map(candidate).collect::<Vec<_>>()
    })
}

/// All that the sources offer in time. The threads of those that are late end with the process.
fn gather(sources: &[Source]) -> Vec<Offer> {
    let (sender, arrivals) = mpsc::channel();
    for &source in sources {
        let sender = sender.clone();
        thread::spawn(move || source(&|offer| drop(sender.send(offer))));
    }
    drop(sender);
    let patience = env::var(PATIENCE_VARIABLE).ok().and_then(|text| super::duration(&text).ok());
    let deadline = Instant::now() + patience.unwrap_or(PATIENCE);
    let mut offers = Vec::new();
    while let Ok(offer) = arrivals.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        offers.push(offer);
    }
    offers
}

/// Whether every shell reads the word back as it is. A folder, a branch or a program can be called anything, and bash
/// puts what we offer on the command line unquoted.
fn is_plain(word: &str) -> bool {
    let is_label = check_label(word.strip_prefix('@').unwrap_or(word)).is_ok();
    is_task_id(word) || is_label && printable(word) == word && !word.contains(char::is_whitespace)
}
