//! `nexus mcp`.

use super::{exit::Exit, print};
use crate::{
    cli::duration,
    mcp::{self, Policy},
};
use anyhow::Result;
use std::{
    io::{self, IsTerminal},
    time::Duration,
};

/// Serve the Model Context Protocol on standard input and output, so that an AI agent can use terminals
///
/// An agent's own set-up starts this: `claude mcp add nexus -- nexus mcp --max-wait 10m`, or
/// `codex mcp add nexus -- nexus mcp --max-wait 280s`.
#[derive(clap::Args)]
pub struct Args {
    /// Offer only the tools that read
    #[arg(long, conflicts_with = "allow_force")]
    read_only: bool,
    /// Let it force, interrupt, answer and close your terminals too, and kill your tasks
    #[arg(long)]
    allow_force: bool,
    /// The longest that one call waits; the work goes on. Keep it 10 s under the client's own limit: 50s suits most
    #[arg(long, value_name = "D", value_parser = duration)]
    max_wait: Option<Duration>,
}

pub fn run(args: &Args) -> Result<Exit> {
    if io::stdin().is_terminal() {
        print::note("nexus: waiting for an MCP client on standard input; `nexus mcp --help` shows how to set one up");
    }
    let policy = match args {
        Args { read_only: true, .. } => Policy::ReadOnly,
        Args { allow_force: true, .. } => Policy::AllowForce,
        _ => Policy::Gated,
    };
    mcp::serve(policy, args.max_wait)?;
    Ok(Exit::Done)
}
