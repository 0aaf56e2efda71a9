//! `nexus attach`.

use super::{exit::Exit, print};
use crate::{
    client::{
        attach::{Attachment, DetachKey},
        own, select,
    },
    protocol::text::printable,
};
use anyhow::{Result, bail};
use std::io::{self, IsTerminal};

/// Show and use a windowless terminal or a task here, until the detach key
#[derive(clap::Args)]
pub struct Args {
    /// A name, a task's id, or 8 or more characters of a terminal's id
    target: String,
    /// The key that detaches, written as for --keys
    #[arg(long, value_name = "KEY", default_value = "ctrl+]", value_parser = DetachKey::parse)]
    detach_key: DetachKey,
}

pub fn run(args: &Args) -> Result<Exit> {
    let peer = select::one(&args.target)?;
    let name = printable(&peer.terminal.name);
    if !peer.terminal.windowless {
        bail!("{name} has a window of its own; `nexus jump {name}` goes there, and `nexus read {name}` prints it");
    } else if own::test()(&peer.terminal) {
        bail!("{name} is this terminal");
    } else if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        bail!("attaching needs a terminal; `nexus read {name}` prints the screen");
    }
    let attachment = Attachment::open(&peer, &args.detach_key)?;
    print::note(format_args!("[attached to {name}; {} detaches]", args.detach_key.name));
    attachment.show()?;
    if peer.is_open_here() {
        print::note(format_args!("[detached from {name}]"));
    } else {
        print::note(format_args!("[{name} has closed]"));
    }
    Ok(Exit::Done)
}
