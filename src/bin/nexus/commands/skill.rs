//! `nexus skill`.

use super::exit::Exit;
use anyhow::{Result, bail};

/// Print an Agent Skills file
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Result<Exit> {
    bail!("`nexus skill` is not built yet")
}
