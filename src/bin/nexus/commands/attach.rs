//! `nexus attach`.

use super::{exit::Exit, print};
use crate::{
    cli::targets::{Reach, Targets},
    client::{
        attach::{self, AttachOptions, DetachKey},
        peer::Peer,
    },
    protocol::text::{printable, shorten_start},
};
use anyhow::{Context, Result, bail};
use std::io::{self, IsTerminal, Write};

/// Show and use another terminal or a task here, with its scrollback, until the detach key
///
/// Without a name it takes the only terminal that there is to take, or asks which.
#[derive(clap::Args)]
pub struct Args {
    /// Only watch: your keys and your size do not reach it
    #[arg(long)]
    read_only: bool,
    /// The key that detaches, written as for --keys
    #[arg(long, value_name = "KEY", default_value = DetachKey::USUAL, value_parser = DetachKey::parse)]
    detach_key: DetachKey,
    #[command(flatten)]
    targets: Targets,
}

pub fn run(args: &Args) -> Result<Exit> {
    let peer = if args.targets.names_one() {
        args.targets.one(Reach::Listing)?.peer
    } else {
        choose(&args.targets.choose_or_all()?.peers())?.clone()
    };
    show(&peer, &AttachOptions { detach_key: args.detach_key.clone(), read_only: args.read_only })
}

pub fn is_on_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

pub fn show(peer: &Peer, options: &AttachOptions) -> Result<Exit> {
    let name = printable(&peer.terminal.name);
    attach::refuse_ring(peer)?;
    if !is_on_terminal() {
        bail!("attaching needs a terminal; `nexus read {name}` prints the screen");
    }
    let how = if options.read_only { ", read-only" } else { "" };
    attach::attach(peer, options, || {
        print::note(format_args!("[attached to {name}{how}; {} detaches]", options.detach_key.name));
    })?;
    if peer.is_open_here() {
        print::note(format_args!("[detached from {name}]"));
    } else if peer.machine.host().is_none() {
        print::note(format_args!("[{name} has closed]"));
    }
    Ok(Exit::Done)
}

/// Terminals with no window come first, since there is no other way to them.
fn choose(peers: &[Peer]) -> Result<&Peer> {
    let showing_us = attach::showing_us();
    let is_candidate = |peer: &&Peer| !showing_us.contains(&peer.terminal.id) && peer.terminal.attached_to.is_none();
    let mut candidates: Vec<_> = peers.iter().filter(is_candidate).collect();
    let is_out_of_sight = |peer: &&Peer| peer.terminal.windowless && peer.terminal.task.is_none();
    if candidates.iter().any(is_out_of_sight) {
        candidates.retain(is_out_of_sight);
    }
    match candidates[..] {
        [] => bail!("there is no other terminal to attach to; `nexus ls` lists them"),
        [only] => Ok(only),
        _ if is_on_terminal() => ask(&candidates),
        _ => {
            let names: Vec<_> = candidates.iter().map(|peer| peer.label()).collect();
            bail!("say which terminal: {}", printable(&names.join(", ")))
        }
    }
}

fn ask<'a>(candidates: &[&'a Peer]) -> Result<&'a Peer> {
    // Letters, since many terminals have a number for a name.
    let letters = || ('a'..='z').map(String::from).chain(std::iter::repeat(String::new()));
    let row = |(peer, letter): (&&Peer, String)| {
        let status = &peer.terminal.status;
        let key = if letter.is_empty() { letter } else { format!("{letter})") };
        vec![key, peer.label(), status.word().into(), status.program.clone(), shorten_start(&peer.folder(), 36)]
    };
    for line in print::table(&candidates.iter().zip(letters()).map(row).collect::<Vec<_>>(), print::columns()) {
        print::note(line);
    }
    let _ = write!(io::stderr(), "Attach to which? Type its letter or name: ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    let answer = answer.trim();
    if answer.is_empty() {
        bail!("none was chosen");
    }
    let by_letter = letters().zip(candidates).find(|(letter, _)| letter == answer).map(|(_, peer)| peer);
    let chosen = by_letter.or_else(|| candidates.iter().find(|peer| peer.label() == answer));
    chosen.copied().with_context(|| format!("`{}` is none of these; run it again", printable(answer)))
}
