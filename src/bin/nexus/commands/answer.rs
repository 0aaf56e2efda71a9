//! `nexus answer`.

use super::{exit::Exit, print};
use crate::{
    client::{select, send},
    protocol::{
        text::printable,
        wire::{Payload, Request},
    },
};
use anyhow::{Result, bail};

/// Approve once, or deny, the dialog that a terminal is blocked on
#[derive(clap::Args)]
pub struct Args {
    /// A name, or 8 or more characters of an id
    target: String,
    choice: Choice,
    /// Answer only if the dialog still has this id, from `nexus explain` or `nexus ls --json`
    #[arg(long, value_name = "ID")]
    expect: Option<String>,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Choice {
    Approve,
    Deny,
}

pub fn run(args: &Args) -> Result<Exit> {
    let entry = select::one(&args.target)?;
    let (name, status) = (&entry.terminal.name, &entry.terminal.status);
    let Some(dialog) = &status.dialog else {
        bail!("{name} has no dialog open ({}); nothing was typed", status.reason)
    };
    let approve = args.choice == Choice::Approve;
    let payload = Payload::Answer { approve, dialog: args.expect.clone().unwrap_or(dialog.id.clone()) };
    let request = Request { alone: true, ..Request::new(payload, send::sender(select::own().as_ref())) };
    let report = send::send(&entry, &request, false).report;
    let receipt = &report.receipt;
    if args.json {
        print::json(&report);
    } else if receipt.result.succeeded() {
        print::line(format_args!("{} in {}:", if approve { "Approved" } else { "Denied" }, printable(name)));
        dialog.text.lines().for_each(|line| print::line(format_args!("  {}", printable(line))));
    } else {
        print::note(printable(&format!("nexus: {name}: {}: {}", receipt.result.name(), receipt.reason)));
    }
    Ok(Exit::of(&[receipt.result], &[]))
}
