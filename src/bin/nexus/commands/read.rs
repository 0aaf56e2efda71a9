//! `nexus read`.

use super::{exit::Exit, hosts::Hosts, print};
use crate::{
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

/// Print terminals' screens, their recent lines or their last output, as plain text
#[derive(clap::Args)]
pub struct Args {
    /// Names, globs, @tags, or 8 or more characters of an id
    #[arg(required = true, value_delimiter = ',')]
    targets: Vec<String>,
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
    hosts: Hosts,
}

struct Subject {
    peer: Peer,
    /// What the log has, if the terminal has closed.
    logged: Option<TurnReport>,
}

pub fn run(args: &Args) -> Result<Exit> {
    let machines = args.hosts.machines_by_config();
    let fleet = Fleet::survey(&machines, &Default::default())?;
    print::down(&fleet.down);
    if fleet.down.len() == machines.len() {
        return Ok(Exit::Nothing);
    }
    let subjects = subjects(args, &fleet, &machines)?;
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
    let is_several = subjects.len() > 1 || args.targets.len() > 1;
    let objects = || answered.iter().map(|(peer, turn)| object(&peer.terminal, turn));
    match (args.json, is_several) {
        (true, true) => print::json(&objects().collect::<Vec<_>>()),
        (true, false) => objects().for_each(|object| print::json(&object)),
        (false, _) => print_texts(&answered, is_several),
    }
    if args.last {
        in_parallel(&answered, |_, (peer, turn)| peer.count_as_seen(turn.outcome));
    }
    Ok(Exit::of_count(answered.len(), subjects.len()))
}

/// In the order of the words, each once.
fn subjects(args: &Args, fleet: &Fleet, machines: &[Machine]) -> Result<Vec<Subject>> {
    let mut subjects: Vec<Subject> = Vec::new();
    for word in &args.targets {
        let found = match select::named(word, &fleet.members) {
            Ok(members) => members.iter().map(|member| Subject { peer: member.peer.clone(), logged: None }).collect(),
            Err(error @ (SelectError::NoTerminals | SelectError::Unknown(_) | SelectError::Misspelt { .. }))
                if args.last =>
            {
                vec![machines.iter().find_map(|machine| closed(word, machine)).ok_or(error)?]
            }
            Err(error) => return Err(error.into()),
        };
        for subject in found {
            if subjects.iter().all(|known| known.peer.terminal.id != subject.peer.terminal.id) {
                subjects.push(subject);
            }
        }
    }
    Ok(subjects)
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
