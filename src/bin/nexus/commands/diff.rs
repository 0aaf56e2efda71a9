//! `nexus diff`.

use super::exit::Exit;
use anyhow::{Result, bail};

/// Show each terminal's work against its base
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Result<Exit> {
    bail!("`nexus diff` is not built yet")
}
