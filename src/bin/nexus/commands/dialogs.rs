//! `nexus dialogs`.

use super::exit::Exit;
use anyhow::{Result, bail};

/// List every open dialog
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Result<Exit> {
    bail!("`nexus dialogs` is not built yet")
}
