//! `nexus history`.

use super::{exit::Exit, print};
use crate::{
    client::history::{self, History},
    config::tilde,
    protocol::{
        clock::ms,
        state::Terminal,
        text::{shorten_start, span},
        wire::PastCommand,
    },
};
use anyhow::Result;
use serde_json::json;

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

pub fn run(args: &Args) -> Result<Exit> {
    let (histories, errors) = history::all(0)?;
    let pairs = histories
        .iter()
        .flat_map(|History { terminal, commands }| commands.iter().map(move |command| (terminal, command)));
    let mut all: Vec<_> = pairs.collect();
    all.sort_by_key(|pair| &pair.1.started);
    let all = &all[args.limit.map_or(0, |limit| all.len().saturating_sub(limit))..];
    if args.json {
        let object = |(terminal, command): &(&Terminal, &PastCommand)| {
            json!({"id": terminal.id, "name": terminal.name, "command": command.command, "cwd": command.cwd,
                "exit_code": command.exit_code, "started": command.started, "duration_ms": command.duration_ms})
        };
        print::json(&all.iter().map(object).collect::<Vec<_>>());
    } else if all.is_empty() {
        print::note("no open terminal has run a command");
    } else {
        let header = ["NAME", "DIRECTORY", "EXIT", "TOOK", "COMMAND"].map(String::from).to_vec();
        print::line(
            print::table(&[header].into_iter().chain(all.iter().map(row)).collect::<Vec<_>>(), print::columns())
                .join("\n"),
        );
    }
    errors.iter().for_each(print::error);
    Ok(Exit::of_count(histories.len(), histories.len() + errors.len()))
}

fn row((terminal, command): &(&Terminal, &PastCommand)) -> Vec<String> {
    let took =
        if command.duration_ms < 1000 { format!("{}ms", command.duration_ms) } else { span(ms(command.duration_ms)) };
    let exit = command.exit_code.map_or("…".into(), |code| code.to_string());
    vec![terminal.name.clone(), shorten_start(&tilde(&command.cwd), 30), exit, took, command.command.clone()]
}
