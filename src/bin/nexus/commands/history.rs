//! `nexus history`.

use super::{exit::Exit, print};
use crate::{
    cli::clock,
    client::history::{self, Histories},
    config::tilde,
    protocol::{
        clock::ms,
        state::Terminal,
        text::{shorten_start, took},
        wire::PastCommand,
    },
};
use anyhow::Result;
use serde_json::json;
use std::time::SystemTime;

/// List the recent commands of all open terminals, the oldest first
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
}

struct RanIn<'a> {
    terminal: &'a Terminal,
    command: &'a PastCommand,
}

pub fn run(args: &Args) -> Result<Exit> {
    let Histories { answered, errors } = history::all(0)?;
    let mut all = Vec::new();
    for history in &answered {
        all.extend(history.commands.iter().map(|command| RanIn { terminal: &history.terminal, command }));
    }
    all.sort_by_key(|ran| &ran.command.started);
    let first = args.limit.map_or(0, |limit| all.len().saturating_sub(limit));
    let shown = &all[first..];
    if args.json {
        print::json(&shown.iter().map(object).collect::<Vec<_>>());
    } else if shown.is_empty() {
        print::note("no open terminal has run a command");
    } else {
        print::listing(&["TIME", "NAME", "DIRECTORY", "EXIT", "TOOK", "COMMAND"], shown.iter().map(row));
    }
    for error in &errors {
        print::error(error);
    }
    Ok(Exit::of_count(answered.len(), answered.len() + errors.len()))
}

fn object(RanIn { terminal, command }: &RanIn) -> serde_json::Value {
    json!({"id": terminal.id, "name": terminal.name, "command": command.command, "cwd": command.cwd,
        "exit_code": command.exit_code, "started": command.started, "duration_ms": command.duration_ms})
}

fn row(RanIn { terminal, command }: &RanIn) -> Vec<String> {
    let time = clock::short(&command.started, SystemTime::now());
    let length = took(ms(command.duration_ms));
    let exit = command.exit_code.map_or("…".into(), |code| code.to_string());
    vec![time, terminal.name.clone(), shorten_start(&tilde(&command.cwd), 30), exit, length, command.command.clone()]
}
