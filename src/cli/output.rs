//! `nexus output`.

use super::{
    duration,
    exit::{Exit, Usage},
    print,
};
use crate::{
    client::{conversation, link, send},
    protocol::{
        text::printable,
        wire::{Delivery, Outcome, Query, Receipt, Turn},
    },
    registry,
};
use anyhow::{Context, Result};
use serde_json::json;
use std::time::{Duration, Instant};

/// Collect the output of an earlier send, waiting for it to end
#[derive(clap::Args)]
pub struct Args {
    /// A send_id from nexus-send
    id: String,
    /// Print what there is so far
    #[arg(long)]
    no_block: bool,
    /// How long to wait
    #[arg(long, value_name = "D", value_parser = duration, default_value = "30s", conflicts_with = "no_block")]
    timeout: Duration,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let id = &args.id;
    let terminal = send::terminal_of(id)
        .ok_or_else(|| Usage::error(format!("`{id}` is not a send_id; `nexus-send --json` prints them")))?;
    let entries = registry::list()?;
    let entry = entries.iter().find(|entry| entry.terminal.id.starts_with(terminal));
    let entry = entry.with_context(|| format!("the terminal that {id} went to has closed, and its output with it"))?;
    let (receipt, turn) = send::peek(entry, id)?;
    let pending =
        Receipt { result: Delivery::Queued, state: entry.terminal.status.state, reason: "it is being typed".into() };
    let (mut receipt, mut turn) = (receipt.unwrap_or(pending), turn);
    let may_come = receipt.result == Delivery::Queued || turn.as_ref().is_some_and(|turn| turn.outcome.is_none());
    if may_come && !args.no_block {
        let mut link = link::connect(entry, &Query::Follow { send_id: id.clone(), turn: true })?;
        turn = Some(send::await_turn(entry, id, &mut link, &mut receipt, Some(Instant::now() + args.timeout)));
    }
    let started = turn.is_some();
    let turn = conversation::complete(turn.unwrap_or_default());
    let (retrieval, status, exit, note) = assess(&receipt, &turn, started);
    if args.json {
        print::json(
            &json!({"id": id, "type": "send", "retrieval": retrieval, "status": status, "outcome": turn.outcome,
                            "exit_code": turn.exit_code, "output": turn.output, "truncated": turn.truncated}),
        );
    } else {
        print::text(&turn.output);
        let note = note.or(turn.truncated.then(|| "the start of the output is missing".into()));
        note.iter().for_each(|note| {
            print::note(format_args!("nexus: {}: {}", printable(&entry.terminal.name), printable(note)))
        });
    }
    Ok(exit)
}

/// `retrieval`, `status`, the exit code, and what to tell a person.
fn assess(receipt: &Receipt, turn: &Turn, started: bool) -> (&'static str, &'static str, Exit, Option<String>) {
    let unfinished = if receipt.result == Delivery::Queued { "pending" } else { "running" };
    let say = |note: &str| Some(note.to_string());
    match turn.outcome {
        _ if !receipt.result.succeeded() => {
            let status = if receipt.reason == "cancelled" { "cancelled" } else { "failed" };
            (
                "success",
                status,
                Exit::of(&[receipt.result], &[]),
                say(&format!("{}: {}", receipt.result.name(), receipt.reason)),
            )
        }
        Some(Outcome::Done) => ("success", "completed", Exit::Done, None),
        Some(Outcome::Error) => (
            "success",
            "failed",
            Exit::WaitFailed,
            say(&turn.exit_code.map_or("the turn ended in an error".into(), |code| format!("exit code {code}"))),
        ),
        Some(Outcome::Interrupted) => ("success", "cancelled", Exit::WaitFailed, say("it was interrupted")),
        Some(Outcome::Closed) => ("success", "failed", Exit::WaitFailed, say("the program has gone")),
        Some(Outcome::Blocked) => ("not_ready", "running", Exit::WaitFailed, say("blocked: it needs an answer first")),
        Some(Outcome::Timeout) => ("timeout", unfinished, Exit::TimedOut, say("timed out; it goes on")),
        None if receipt.result == Delivery::Typed && !started => {
            ("success", "completed", Exit::Done, say("keys start no turn; see `nexus read`"))
        }
        None => ("not_ready", unfinished, Exit::TimedOut, say(&format!("still {unfinished}"))),
    }
}
