//! `nexus read`.

use super::{exit::Exit, print};
use crate::{
    client::{conversation, link, select},
    protocol::wire::{Part, Query, Reply},
};
use anyhow::Result;
use serde_json::json;

/// Print a terminal's screen, its recent lines or its last output, as plain text
#[derive(clap::Args)]
pub struct Args {
    /// A name, or 8 or more characters of an id
    target: String,
    /// The last N lines, with those that have scrolled off
    #[arg(long, value_name = "N")]
    lines: Option<usize>,
    /// The output of the current or last command or turn
    #[arg(long, conflicts_with = "lines")]
    last: bool,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let entry = select::one(&args.target)?;
    let part = if args.last { Part::Last } else { args.lines.map_or(Part::Screen, Part::Lines) };
    let Reply::Turn(turn) = link::ask(&entry, &Query::Read { part })? else { return Err(link::unexpected(&entry)) };
    let (turn, terminal) = (conversation::complete(turn), &entry.terminal);
    if args.json {
        print::json(&json!({"id": terminal.id, "name": terminal.name, "host": terminal.host, "output": turn.output,
                            "truncated": turn.truncated, "outcome": turn.outcome, "exit_code": turn.exit_code}));
    } else {
        print::text(&turn.output);
        if turn.truncated {
            print::note("nexus: the start of this is no longer kept");
        }
    }
    Ok(Exit::Done)
}
