//! `nexus keep`.

use super::{exit::Exit, print};
use crate::{
    cli::targets::{Reach, Targets},
    client::{self, logout, peer::Peer},
    protocol::text::{printable, shell_quote},
};
use anyhow::Result;

/// Let this terminal, or others, live on when the window goes
///
/// Its programs see no hang-up, and sends, the queue, alerts and the log go on. `nexus attach` shows it again.
#[derive(clap::Args)]
pub struct Args {
    /// Let it end with its window, whatever shell.keep says
    #[arg(long)]
    off: bool,
    #[command(flatten)]
    targets: Targets,
}

pub fn run(args: &Args) -> Result<Exit> {
    let chosen = args.targets.choose_or_own(Reach::Setting)?;
    let mut done = 0;
    for result in client::in_parallel(&chosen.peers(), |_, peer| peer.keep(!args.off)) {
        match result {
            Ok(peer) => {
                done += 1;
                report(&peer);
            }
            Err(error) => print::error(&error),
        }
    }
    Ok(chosen.exit(done))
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
