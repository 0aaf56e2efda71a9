//! `nexus spawn`.

use super::{duration, exit::Exit, print};
use crate::{
    client::{
        goal::{Goal, Limit, Reached},
        spawn::{self, NewTerminal},
        stop::Stop,
    },
    protocol::{
        state::{check_label, check_size},
        text::printable,
        wire::Outcome,
    },
};
use anyhow::Result;
use std::{ffi::OsString, path::PathBuf, time::Duration};

/// Open a terminal with no window, and print its name
///
/// It is listed, read and sent to like any other, and outlives this one. `nexus attach` shows it; `nexus kill` ends it.
#[derive(clap::Args)]
pub struct Args {
    /// A program and its arguments [default: your shell]
    #[arg(value_name = "COMMAND", trailing_var_arg = true)]
    command: Vec<OsString>,
    /// Its name [default: the next number]
    #[arg(long, value_parser = check_label)]
    name: Option<String>,
    /// Tag it; repeatable
    #[arg(long, value_delimiter = ',', value_parser = |tag: &str| check_label(tag.trim_start_matches('@')))]
    tag: Vec<String>,
    /// Its size while nobody is attached
    #[arg(long, value_name = "COLSxROWS", default_value = "120x40", value_parser = size)]
    size: (u16, u16),
    /// Start it in this folder
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Return once it is ready; or blocked, with exit code 5
    #[arg(long)]
    wait: bool,
    /// How long --wait waits
    #[arg(long, value_name = "D", default_value = "2m", value_parser = duration, requires = "wait")]
    timeout: Duration,
    /// Print its object, as `nexus ls --json` does
    #[arg(long)]
    json: bool,
}

fn size(text: &str) -> Result<(u16, u16), String> {
    let sides = text.split_once(['x', 'X']).and_then(|(cols, rows)| cols.parse().ok().zip(rows.parse().ok()));
    check_size(sides.ok_or("write columns and rows, like 120x40")?)
}

pub fn run(Args { command, name, tag, size, cwd, wait, timeout, json }: Args) -> Result<Exit> {
    print::load_config();
    let (peer, _) = spawn::terminal(NewTerminal { command, name, tags: tag, size, cwd, owner: None })?;
    let Reached { terminal, outcome, .. } = if wait {
        peer.wait(&Goal::ready(), Limit { timeout: Some(timeout) }, &Stop::default())
    } else {
        Reached { terminal: peer.terminal, outcome: Outcome::Done, line: None }
    };
    if json {
        print::json(&terminal)
    } else {
        print::line(printable(&terminal.name))
    }
    if outcome != Outcome::Done {
        print::note(printable(&format!("nexus: {}: {} ({})", terminal.name, outcome.name(), terminal.status.reason)));
    }
    Ok(Exit::of(&[], &[outcome]))
}
