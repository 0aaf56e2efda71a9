//! `nexus read`.

use super::{exit::Exit, print};
use crate::{
    cli::targets::{Chosen, Reach, Targets},
    client::{
        fleet::Fleet,
        in_parallel,
        log::LogQuery,
        machine::Machine,
        peer::Peer,
        select::{self, SelectError},
    },
    protocol::{
        log::EntryKind,
        state::Terminal,
        text::printable,
        wire::{Part, TurnReport},
    },
};
use anyhow::Result;
use serde_json::{Value, json};
use std::collections::HashSet;

/// Print terminals' screens, their recent lines or their last output, as plain text
#[derive(clap::Args)]
pub struct Args {
    /// The last N lines, with those that have scrolled off
    #[arg(long, value_name = "N")]
    lines: Option<usize>,
    /// The output of the current or last command or turn; for a terminal that has closed, from the log
    #[arg(long, conflicts_with = "lines")]
    last: bool,
    /// Print a JSON object; for several terminals, an array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    targets: Targets,
}

struct Subject {
    peer: Peer,
    /// What the log has, if the terminal has closed.
    logged: Option<TurnReport>,
}

pub fn run(args: &Args) -> Result<Exit> {
    args.targets.require()?;
    let machines = args.targets.options.hosts.machines_by_config();
    let mut fleet = Fleet::survey(&machines, &args.targets.options.folders())?;
    // Without them, a word that the other machines lack is an error.
    let down = std::mem::take(&mut fleet.down);
    print::down(&down);
    if down.len() == machines.len() {
        return Ok(Exit::Nothing);
    }
    let subjects = subjects(args, fleet, &machines)?;
    let part = if args.last { Part::Last } else { args.lines.map_or(Part::Screen, Part::Lines) };
    let results =
        in_parallel(&subjects, |_, subject| subject.logged.clone().map_or_else(|| subject.peer.read(part), Ok));
    let mut answered = Vec::new();
    for (Subject { peer, .. }, result) in subjects.iter().zip(results) {
        match result {
            Ok(turn) => answered.push((peer, turn)),
            Err(error) => print::error(&error),
        }
    }
    let is_several = subjects.len() > 1 || !args.targets.names_one();
    let objects = || answered.iter().map(|(peer, turn)| object(&peer.terminal, turn));
    match (args.json, is_several) {
        (true, true) => print::json(&objects().collect::<Vec<_>>()),
        (true, false) => objects().for_each(|object| print::json(&object)),
        (false, _) => print_texts(&answered, is_several),
    }
    if args.last {
        in_parallel(&answered, |_, (peer, turn)| peer.count_as_seen(turn.outcome));
    }
    let unheard = if args.targets.words().is_empty() { down.len() } else { 0 };
    Ok(Exit::of_count(answered.len(), subjects.len() + unheard))
}

/// In the order of the words, each once, and then those that options have chosen.
fn subjects(args: &Args, fleet: Fleet, machines: &[Machine]) -> Result<Vec<Subject>> {
    let words = args.targets.words();
    let mut selector = args.targets.selector(Reach::Listing);
    let mut ranked = Vec::new();
    for (rank, word) in words.iter().enumerate().filter(|_| args.last) {
        if select::matching(word, &fleet.members)?.is_empty()
            && let Some(subject) = machines.iter().find_map(|machine| closed(word, machine))
        {
            ranked.push((rank, subject));
            selector.to.retain(|other| other != word);
        }
    }
    let chosen = Chosen::among(fleet, machines, selector)?;
    for peer in chosen.peers() {
        let rank = words.iter().position(|word| chosen.has_found(word, &peer)).unwrap_or(words.len());
        ranked.push((rank, Subject { peer, logged: None }));
    }
    if ranked.is_empty() {
        return Err(SelectError::NoneMatches.into());
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut seen = HashSet::new();
    ranked.retain(|(_, subject)| seen.insert(subject.peer.terminal.id.clone()));
    Ok(ranked.into_iter().map(|(_, subject)| subject).collect())
}

fn closed(word: &str, machine: &Machine) -> Option<Subject> {
    let query = LogQuery {
        targets: vec![word.into()],
        kinds: vec![EntryKind::Turn, EntryKind::Command],
        ..LogQuery::default()
    };
    let entry = machine.last_entry(query).ok()??;
    print::note(printable(&format!("nexus: {} has closed; this is from the log", entry.name)));
    let logged = Some(entry.report());
    let terminal = Terminal { id: entry.terminal, name: entry.name, host: entry.host, ..Terminal::default() };
    Some(Subject { peer: Peer::new(machine, terminal), logged })
}

fn object(terminal: &Terminal, turn: &TurnReport) -> Value {
    json!({"id": terminal.id, "name": terminal.name, "host": terminal.host, "output": turn.output,
           "truncated": turn.truncated, "outcome": turn.outcome, "exit_code": turn.exit_code})
}

fn print_texts(answered: &[(&Peer, TurnReport)], with_headings: bool) {
    for (index, (peer, turn)) in answered.iter().enumerate() {
        if with_headings {
            print::heading(&peer.label(), index > 0);
        }
        print::text(&turn.output);
        if turn.truncated {
            print::note("nexus: the start of this is no longer kept");
        }
    }
}
