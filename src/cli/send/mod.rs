//! `nexus-send`, and `nexus send`.

mod args;
mod ask;
mod quoting;
mod report;
mod sending;

pub use args::Args;

use super::exit::Exit;
use anyhow::Result;
use sending::Sending;

pub fn run(args: &Args) -> Result<Exit> {
    Sending::new(args)?.run()
}
