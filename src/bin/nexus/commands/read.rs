//! `nexus read`.

use super::{exit::Exit, hosts::Hosts, print};
use crate::{client::select, protocol::wire::Part};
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
    #[command(flatten)]
    hosts: Hosts,
}

pub fn run(args: &Args) -> Result<Exit> {
    let fleet = args.hosts.survey()?;
    print::down(&fleet.down);
    if fleet.members.is_empty() && !fleet.down.is_empty() {
        return Ok(Exit::Nothing);
    }
    let peer = &select::one_of(&args.target, &fleet.members)?.peer;
    let part = if args.last { Part::Last } else { args.lines.map_or(Part::Screen, Part::Lines) };
    let turn = peer.read(part)?;
    let terminal = &peer.terminal;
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
