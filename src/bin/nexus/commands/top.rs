//! `nexus top`.

use super::{exit::Exit, hosts::Hosts, print};
use crate::panel;
use anyhow::{Result, bail};
use std::io::{self, IsTerminal};

/// See every terminal live, and steer them: start, send, answer, compare, close. Press ? there for the keys
#[derive(clap::Args)]
pub struct Args {
    /// Quit after jumping to a pane, as a tmux popup should
    #[arg(long)]
    popup: bool,
    #[command(flatten)]
    hosts: Hosts,
}

pub fn run(args: &Args) -> Result<Exit> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        bail!("the panel needs a terminal; `nexus watch` prints the same changes as lines");
    }
    let config = print::load_config();
    let machines = args.hosts.machines(&config);
    panel::run(&machines, config, args.popup)?;
    Ok(Exit::Done)
}
