//! `nexus ls`.

use super::{exit::Exit, hosts::Hosts, ls_closed, print};
use crate::{
    client::{
        self,
        fleet::{Down, Fleet, Folders, Member},
        own,
        peer::Peer,
        restore::{self, ClosedTerminal},
        select::SelectError,
    },
    config::Icons,
    protocol::text::{shorten, shorten_start, span},
};
use anyhow::Result;
use std::time::SystemTime;

/// List every terminal and what it is doing
#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    /// List those that ended in the last 7 days with an agent, held text or a given name, for `nexus restore`
    #[arg(long, conflicts_with = "hosts")]
    closed: bool,
    #[command(flatten)]
    hosts: Hosts,
}

pub fn run(args: &Args) -> Result<Exit> {
    let config = print::load_config();
    if args.closed {
        return ls_closed::run(args.json);
    }
    let machines = args.hosts.machines(&config);
    let Fleet { members, down } = Fleet::survey(&machines, &Folders::default())?;
    let exit = Exit::of_count(machines.len() - down.len(), machines.len());
    if args.json {
        let objects = members.iter().map(Member::json).chain(down.iter().map(|down| down.json().to_string()));
        print::line(format_args!("[{}]", objects.collect::<Vec<_>>().join(",\n ")));
        return Ok(exit);
    }
    print::problems(&client::catalog().problems);
    let own = own::terminal().map(|terminal| terminal.id);
    let rows = members
        .iter()
        .map(|Member { peer, .. }| row(peer, config.title.icons, own.as_ref() == Some(&peer.terminal.id)));
    if !members.is_empty() {
        let has_turns = members.iter().any(|member| member.peer.terminal.last_turn.is_some());
        let last = if has_turns { "LAST TURN" } else { "" };
        print::listing(&["NAME", "STATE", "FOR", "PROGRAM", "DIRECTORY", "NOTES", last], rows);
    } else if down.is_empty() {
        print::note(SelectError::NoTerminals);
        // After a reboot, this is where someone looks for their terminals.
        let is_lost = |closed: &ClosedTerminal| closed.cause.is_accident() && closed.is_from_here();
        if restore::closed().is_ok_and(|survey| survey.closed.iter().any(is_lost)) {
            print::note("some have died or lost their window; see `nexus ls --closed` and `nexus restore --all`");
        }
    }
    let absent = |down: &Down| vec![down.host.clone(), "unreachable".into(), down.reason.clone()];
    for line in print::table(&down.iter().map(absent).collect::<Vec<_>>(), None) {
        print::line(line);
    }
    Ok(exit)
}

fn row(peer: &Peer, icons: Icons, is_own: bool) -> Vec<String> {
    let terminal = &peer.terminal;
    let status = &terminal.status;
    let mut notes: Vec<_> = terminal.notes().iter().map(ToString::to_string).collect();
    if is_own {
        notes.insert(0, "this terminal".into());
    }
    let state = format!("{} {}", icons.of(status.state), status.state);
    let age = span(terminal.age(SystemTime::now()));
    let folder = shorten_start(&peer.folder(), 36);
    let last_turn = terminal.last_turn.as_ref().map(|turn| shorten(&turn.summary(), 80)).unwrap_or_default();
    vec![peer.label(), state, age, shorten(&status.program, 20), folder, notes.join(", "), last_turn]
}
