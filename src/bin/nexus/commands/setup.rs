//! `nexus setup`.

use super::exit::Exit;
use anyhow::{Result, bail};

/// Set nexus up
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Result<Exit> {
    bail!("`nexus setup` is not built yet")
}
