//! `nexus history`.

use super::{exit::Exit, print};
use crate::{
    cli::{clock, targets::Targets},
    client::{in_parallel, peer::Peer},
    config::tilde,
    protocol::{
        clock::ms,
        text::{shorten_start, took},
        wire::PastCommand,
    },
};
use anyhow::Result;
use serde_json::json;
use std::time::SystemTime;

/// List the recent commands of open terminals, the oldest first
///
/// Each terminal keeps its last 100, in memory. A command that starts with a space is not kept.
#[derive(clap::Args)]
pub struct Args {
    /// Only the last N
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    targets: Targets,
}

struct RanIn<'a> {
    peer: &'a Peer,
    command: &'a PastCommand,
}

pub fn run(args: &Args) -> Result<Exit> {
    let mut chosen = args.targets.choose_or_all()?;
    // A task has no shell, and so no commands.
    chosen.targets.retain(|target| target.peer.terminal.task.is_none());
    let peers = chosen.peers();
    let histories = in_parallel(&peers, |_, peer| peer.history(0));
    let mut all = Vec::new();
    for (peer, history) in peers.iter().zip(&histories) {
        all.extend(history.iter().flatten().map(|command| RanIn { peer, command }));
    }
    all.sort_by_key(|ran| &ran.command.started);
    let first = args.limit.map_or(0, |limit| all.len().saturating_sub(limit));
    let shown = &all[first..];
    if args.json {
        print::json(&shown.iter().map(object).collect::<Vec<_>>());
    } else if shown.is_empty() {
        let which = if args.targets.is_given() { "such" } else { "open" };
        print::note(format_args!("no {which} terminal has run a command"));
    } else {
        print::listing(&["TIME", "NAME", "DIRECTORY", "EXIT", "TOOK", "COMMAND"], shown.iter().map(row));
    }
    for error in histories.iter().filter_map(|history| history.as_ref().err()) {
        print::error(error);
    }
    Ok(chosen.exit(histories.iter().flatten().count()))
}

fn object(RanIn { peer, command }: &RanIn) -> serde_json::Value {
    let terminal = &peer.terminal;
    json!({"id": terminal.id, "name": terminal.name, "host": terminal.host, "command": command.command,
        "cwd": command.cwd, "exit_code": command.exit_code, "started": command.started,
        "duration_ms": command.duration_ms})
}

fn row(RanIn { peer, command }: &RanIn) -> Vec<String> {
    let time = clock::short(&command.started, SystemTime::now());
    let length = took(ms(command.duration_ms));
    let exit = command.exit_code.map_or("…".into(), |code| code.to_string());
    vec![time, peer.label(), shorten_start(&tilde(&command.cwd), 30), exit, length, command.command.clone()]
}
