//! `nexus close`.

use super::exit::Exit;
use anyhow::{Result, bail};

/// End terminals
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Result<Exit> {
    bail!("`nexus close` is not built yet")
}
