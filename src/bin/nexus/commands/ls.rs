//! `nexus ls`.

use super::{exit::Exit, hosts::Hosts, print};
use crate::{
    client::{
        self,
        call::Folders,
        fleet::{Down, Fleet, Member},
        machine::Peer,
        select,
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
    #[command(flatten)]
    hosts: Hosts,
}

pub fn run(args: &Args) -> Result<Exit> {
    let config = print::load_config();
    let machines = args.hosts.machines(&config);
    let Fleet { members, down } = Fleet::survey(&machines, &Folders::default())?;
    let exit = Exit::of_count(machines.len() - down.len(), machines.len());
    if args.json {
        let objects = members.iter().map(Member::json).chain(down.iter().map(|down| down.json().to_string()));
        print::line(format_args!("[{}]", objects.collect::<Vec<_>>().join(",\n ")));
        return Ok(exit);
    }
    client::catalog().problems.iter().for_each(|problem| print::note(format_args!("nexus: {problem}")));
    let own = select::own().map(|terminal| terminal.id);
    let header = ["NAME", "STATE", "FOR", "PROGRAM", "DIRECTORY", "NOTES"].map(String::from).to_vec();
    let rows = members
        .iter()
        .map(|Member { peer, .. }| row(peer, config.title.icons, own.as_ref() == Some(&peer.terminal.id)));
    if !members.is_empty() {
        print::line(print::table(&[header].into_iter().chain(rows).collect::<Vec<_>>(), print::columns()).join("\n"));
    } else if down.is_empty() {
        print::note(select::NO_TERMINALS);
    }
    let absent = |down: &Down| vec![down.host.clone(), "unreachable".into(), down.reason.clone()];
    print::table(&down.iter().map(absent).collect::<Vec<_>>(), None).iter().for_each(print::line);
    Ok(exit)
}

fn row(peer: &Peer, icons: Icons, is_own: bool) -> Vec<String> {
    let (terminal, status) = (&peer.terminal, &peer.terminal.status);
    let notes: Vec<_> = is_own.then(|| "this terminal".into()).into_iter().chain(terminal.notes()).collect();
    let (state, age) = (format!("{} {}", icons.of(status.state), status.state), span(terminal.age(SystemTime::now())));
    vec![peer.label(), state, age, shorten(&status.program, 20), shorten_start(&peer.folder(), 36), notes.join(", ")]
}
