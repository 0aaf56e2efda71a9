//! `nexus answer`.

use super::{exit::Exit, print};
use crate::{
    client::{own, plan::Plan, select},
    protocol::{text::printable, wire::FrontEnd},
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
    let peer = select::one(&args.target)?;
    let name = &peer.terminal.name;
    let status = &peer.terminal.status;
    let Some(dialog) = &status.dialog else {
        bail!("{name} has no dialog open ({}); nothing was typed", status.reason)
    };
    let approve = args.choice == Choice::Approve;
    let dialog_id = args.expect.clone().unwrap_or(dialog.id.clone());
    let report = Plan::answer(peer.clone(), dialog_id, approve, own::author(FrontEnd::Cli)).send();
    let receipt = &report.receipt;
    if args.json {
        print::json(&report);
    } else if receipt.result.succeeded() {
        print::line(format_args!("{} in {}:", if approve { "Approved" } else { "Denied" }, printable(name)));
        for line in dialog.text.lines() {
            print::line(format_args!("  {}", printable(line)));
        }
    } else {
        print::note(printable(&format!("nexus: {name}: {}: {}", receipt.result.name(), receipt.reason)));
    }
    Ok(Exit::of(&[receipt.result], &[]))
}
