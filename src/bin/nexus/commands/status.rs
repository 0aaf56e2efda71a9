//! `nexus status`.

use super::{exit::Exit, print};
use crate::{
    cli::targets::Targets,
    client::{own, peer::Peer, servers},
    config::Config,
    protocol::state::{Kind, Light},
};
use anyhow::Result;
use serde::Serialize;

/// Count the other terminals by their lights, in one line for a status bar or a prompt
///
/// Yellow is work in progress, so it has no muted terminal and no server. A light that no terminal has is left out, so
/// the line is empty when there is no other terminal. `paused:N` counts the terminals whose queue is paused, and
/// `dropped:N` the held texts that were dropped.
#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON object with every count
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    targets: Targets,
}

/// The object of `--json`.
#[derive(Default, Serialize)]
struct Counts {
    green: usize,
    yellow: usize,
    red: usize,
    /// Busy, but muted or a server.
    background: usize,
    ready: usize,
    unseen: usize,
    queue_paused: usize,
    dropped: usize,
}

impl Counts {
    fn add_light(&mut self, light: Light, is_background: bool) {
        match light {
            Light::Green => self.green += 1,
            Light::Yellow if is_background => self.background += 1,
            Light::Yellow => self.yellow += 1,
            Light::Red => self.red += 1,
        }
    }

    fn add_notes(&mut self, Peer { terminal, .. }: &Peer) {
        self.ready += usize::from(terminal.status.is_ready());
        self.unseen += usize::from(terminal.unseen);
        self.queue_paused += usize::from(terminal.queue_paused.is_some());
        self.dropped += terminal.dropped;
    }

    fn line(&self) -> String {
        // A mistake in the file is not worth a message at every prompt.
        let (config, _problems) = Config::load();
        let icons = config.title.icons;
        let counts = [
            (icons.lit(Light::Green), self.green),
            (icons.lit(Light::Yellow), self.yellow),
            (icons.lit(Light::Red), self.red),
            ("paused:", self.queue_paused),
            ("dropped:", self.dropped),
        ];
        let present = counts.iter().filter(|(_, count)| *count > 0);
        present.map(|(sign, count)| format!("{sign}{count}")).collect::<Vec<_>>().join(" ")
    }
}

pub fn run(args: &Args) -> Result<Exit> {
    let chosen = args.targets.choose_or_all()?;
    let peers = chosen.peers();
    // Asked from a prompt, this terminal would always be running us.
    let own = own::terminal().map(|terminal| terminal.id);
    let servers = servers::among(&peers);
    let mut counts = Counts::default();
    for peer in peers.iter().filter(|peer| Some(&peer.terminal.id) != own.as_ref()) {
        let terminal = &peer.terminal;
        if !shows_one_of(peer, &peers) {
            counts.add_light(terminal.status.state.light(), terminal.muted || servers.contains(terminal.id.as_str()));
        }
        counts.add_notes(peer);
    }
    if args.json {
        print::json(&counts);
    } else {
        print::line(counts.line());
    }
    Ok(chosen.exit(peers.len()))
}

/// While `nexus attach` has its foreground, a terminal has the state of the one that it shows.
fn shows_one_of(Peer { terminal, .. }: &Peer, peers: &[Peer]) -> bool {
    terminal.status.kind == Kind::Remote
        && peers.iter().any(|peer| terminal.attached_to.as_ref() == Some(&peer.terminal.id))
}
