//! `nexus queue`.

mod edit;

use super::{exit::Exit, print};
use crate::{
    cli::{
        completion,
        held::how_to_resume,
        targets::{Chosen, Reach, Targets},
    },
    client::{self, own, peer::Peer, queue, select::SelectError},
    protocol::{
        queue::QueueOrder,
        text::printable,
        wire::{Cancel, Held},
    },
};
use anyhow::Result;
use clap::ArgGroup;
use serde_json::json;

/// List the text that terminals are holding, or pause, resume, reorder, edit or cancel it
///
/// With no target this is about the current terminal, or about all if that is not a nexus terminal. A SEND_ID finds its
/// own terminal. Text that was dropped stays listed, with the cause, until it is cancelled or cleared.
#[derive(clap::Args)]
#[command(group(ArgGroup::new("order")))]
pub struct Args {
    /// Keep the text that is held from being sent
    #[arg(long, group = "order")]
    pause: bool,
    /// Let paused text go on
    #[arg(long, group = "order")]
    resume: bool,
    /// Move one held text to the front of its queue
    #[arg(long, value_name = "SEND_ID", group = "order", add = completion::held_sends())]
    front: Option<String>,
    /// Change one held text in $VISUAL or $EDITOR; it is not sent meanwhile
    #[arg(long, value_name = "SEND_ID", group = "order", add = completion::held_sends())]
    edit: Option<String>,
    /// Cancel one held text
    #[arg(long, value_name = "SEND_ID", group = "order", add = completion::held_sends())]
    cancel: Option<String>,
    /// Cancel all held text
    #[arg(long, group = "order")]
    clear: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    targets: Targets,
}

/// What one terminal holds, or what was taken from it.
struct Listing {
    peer: Peer,
    rows: Vec<Held>,
}

impl Args {
    fn send_id(&self) -> Option<&String> {
        self.front.as_ref().or(self.edit.as_ref()).or(self.cancel.as_ref())
    }

    /// The id of the current terminal, if the command is about that alone.
    fn own_terminal(&self) -> Option<String> {
        let options = &self.targets.options;
        if self.targets.is_given() || options.filters() || options.hosts.is_given() || self.send_id().is_some() {
            return None;
        }
        Some(own::terminal()?.id)
    }

    fn choose(&self) -> Result<Chosen> {
        let changes_queues = self.pause || self.resume || self.clear;
        let reach = if changes_queues { Reach::Setting } else { Reach::Listing };
        let chosen = self.targets.choose_aloud(reach)?;
        if chosen.fleet.members.is_empty() && chosen.down().is_empty() {
            return Err(SelectError::NoTerminals.into());
        }
        Ok(chosen)
    }

    fn apply_to_queue(&self, peer: &Peer) -> Result<Vec<Held>> {
        // An older proxy refuses these orders, which matters only where there is something to do.
        let can_pause = peer.terminal.can_pause_queue();
        if self.pause && (can_pause || peer.terminal.queued > 0) {
            peer.manage_queue(QueueOrder::Pause)
        } else if self.resume && can_pause {
            peer.manage_queue(QueueOrder::Resume)
        } else if self.clear {
            withdraw(peer, Cancel::All)
        } else {
            peer.queue(Cancel::Nothing)
        }
    }

    fn apply_to_text(&self, send_id: &str, peers: &[Peer]) -> Result<Listing> {
        let peer = queue::holder(send_id, peers)?;
        let rows = if self.front.is_some() {
            peer.manage_queue(QueueOrder::Front { send_id: send_id.into() })?
        } else if self.edit.is_some() {
            edit::edit(&peer, send_id)?
        } else {
            let withdrawn = withdraw(&peer, Cancel::One(send_id.into()))?;
            if withdrawn.is_empty() {
                return Err(queue::not_held(send_id));
            }
            withdrawn
        };
        Ok(Listing { peer, rows })
    }
}

pub fn run(args: &Args) -> Result<Exit> {
    let own = args.own_terminal();
    let mut chosen = args.choose()?;
    if let Some(own) = &own {
        chosen.targets.retain(|target| target.peer.terminal.id == *own);
    }
    let peers = chosen.peers();
    let mut listings = Vec::new();
    let mut exit = Exit::Done;
    if let Some(send_id) = args.send_id() {
        listings.push(args.apply_to_text(send_id, &peers)?);
    } else {
        for (peer, result) in peers.iter().zip(client::in_parallel(&peers, |_, peer| args.apply_to_queue(peer))) {
            match result {
                Ok(rows) => listings.push(Listing { peer: peer.clone(), rows }),
                Err(error) => print::error(&error),
            }
        }
        exit = chosen.exit(listings.len());
    }
    if args.json {
        print_json(&listings);
    } else if listings.iter().any(|listing| !listing.rows.is_empty()) {
        print_table(&listings);
        if args.cancel.is_none() && !args.clear {
            print_advice(&listings);
        }
    } else if exit != Exit::Nothing {
        print::note(if own.is_some() {
            "this terminal holds nothing; --all looks at every one"
        } else {
            "nothing is held"
        });
    }
    Ok(exit)
}

/// Returns all that has left the listing. The proxy's answer has only the texts that were still held.
fn withdraw(peer: &Peer, which: Cancel) -> Result<Vec<Held>> {
    let mut gone = peer.queue(Cancel::Nothing)?;
    gone.retain(|held| held.dropped.is_some() && (which == Cancel::All || which == Cancel::One(held.send_id.clone())));
    let withdrawn = peer.queue(which)?;
    gone.retain(|dropped| withdrawn.iter().all(|held| held.send_id != dropped.send_id));
    gone.extend(withdrawn);
    Ok(gone)
}

fn each_row(listings: &[Listing]) -> impl Iterator<Item = (&Peer, &Held)> {
    listings.iter().flat_map(|listing| listing.rows.iter().map(|held| (&listing.peer, held)))
}

fn print_json(listings: &[Listing]) {
    let objects = each_row(listings).map(|(Peer { terminal, .. }, held)| {
        json!({"id": terminal.id, "name": terminal.name, "host": terminal.host, "send_id": held.send_id,
               "text": held.text, "sender": held.sender, "dropped": held.dropped, "paused": held.paused,
               "after_success": held.after_success})
    });
    print::json(&objects.collect::<Vec<_>>());
}

fn print_table(listings: &[Listing]) {
    let rows: Vec<_> = each_row(listings)
        .map(|(peer, held)| vec![peer.label(), held.send_id.clone(), queue::standing(held), held.text.clone()])
        .collect();
    print::line(print::table(&rows, print::columns()).join("\n"));
}

fn print_advice(listings: &[Listing]) {
    for Listing { peer, rows } in listings {
        if rows.iter().any(|held| held.dropped.is_none() && held.paused.is_some()) {
            print::note(printable(&format!("{} lets the paused text go on", how_to_resume(peer))));
        }
    }
    if each_row(listings).any(|(_, held)| held.dropped.is_some()) {
        print::note("`nexus queue --cancel SEND_ID` takes a dropped text off this list");
    }
}
