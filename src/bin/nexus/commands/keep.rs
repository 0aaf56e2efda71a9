//! `nexus keep`.

use super::{exit::Exit, hosts::Hosts, print};
use crate::{
    client::{self, logout, own, peer::Peer, select},
    protocol::text::{printable, shell_quote},
};
use anyhow::{Context, Result};

/// Let a terminal live on when its window goes
///
/// Its programs see no hang-up, and sends, the queue, alerts and the log go on. `nexus attach` shows it again.
#[derive(clap::Args)]
pub struct Args {
    /// The terminals, in place of this one: names, ids, globs or @tags
    #[arg(value_name = "TARGET", value_delimiter = ',')]
    targets: Vec<String>,
    /// The same as a TARGET
    #[arg(long, value_name = "T", value_delimiter = ',')]
    to: Vec<String>,
    /// Let it end with its window, whatever shell.keep says
    #[arg(long)]
    off: bool,
    #[command(flatten)]
    hosts: Hosts,
}

pub fn run(args: &Args) -> Result<Exit> {
    let mut words = [&args.targets[..], &args.to].concat();
    if words.is_empty() {
        words.push(own::terminal().context("this is not a nexus terminal; say which one, as in `nexus keep NAME`")?.id);
    }
    let chosen = select::several(&words, &args.hosts.peers()?)?;
    let mut done = 0;
    for result in client::in_parallel(&chosen, |_, peer| peer.keep(!args.off)) {
        match result {
            Ok(peer) => {
                done += 1;
                report(&peer);
            }
            Err(error) => print::error(&error),
        }
    }
    Ok(Exit::of_count(done, chosen.len()))
}

fn report(peer: &Peer) {
    let label = printable(&peer.label());
    if !peer.terminal.keep {
        return print::line(format_args!("{label} ends with its window"));
    }
    let host = peer.machine.host().map_or(String::new(), |host| format!(" --host {host}"));
    let name = printable(&shell_quote(&peer.terminal.name));
    print::line(format_args!("{label} is kept; `nexus attach {name}{host}` shows it from anywhere"));
    if let Some(risk) = logout::risk(&peer.terminal).filter(|_| host.is_empty()) {
        print::note(format_args!("{label}: {risk}"));
    }
}
