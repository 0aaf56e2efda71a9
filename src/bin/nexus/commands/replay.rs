//! `nexus replay`.

use super::{exit::Exit, print};
use crate::{client, internals::replay, protocol::text::printable};
use anyhow::{Context, Result, anyhow};
use std::{fs, path::PathBuf};

/// Run a recording through the detector, and print each change of state
#[derive(clap::Args)]
pub struct Args {
    /// An asciicast, from `nexus record` or asciinema
    file: PathBuf,
    /// The program that was recorded; it needs no profile [default: what the recording says]
    #[arg(long, value_name = "NAME")]
    program: Option<String>,
    /// Print a JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let path = args.file.display();
    let text = fs::read_to_string(&args.file).with_context(|| format!("cannot read {path}"))?;
    let catalog = client::catalog();
    print::problems(&catalog.problems);
    let catalog = catalog.with_settings(print::load_config().detect);
    let changes = replay(&text, args.program.as_deref(), catalog).map_err(|problem| anyhow!("{path}, {problem}"))?;
    for change in changes {
        if args.json {
            print::json(&change);
        } else {
            let mark = if change.ready {
                "ready"
            } else if change.draft {
                "draft"
            } else {
                ""
            };
            print::line(format_args!(
                "{:9.3}  {:<8}  {mark:<5}  {}",
                change.time,
                change.state,
                printable(&change.reason)
            ));
        }
    }
    Ok(Exit::Done)
}
