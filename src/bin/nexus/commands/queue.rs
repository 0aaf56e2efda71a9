//! `nexus queue`.

use super::{exit::Exit, print};
use crate::{
    client::{self, link, select},
    protocol::wire::{Cancel, Query, Reply},
};
use anyhow::{Result, bail};
use serde_json::json;

/// List the text that terminals are holding, or cancel it
///
/// With no target this is about the current terminal, or about all if that is not a nexus terminal. Text that was
/// dropped because its agent exited stays listed until it is cleared.
#[derive(clap::Args)]
pub struct Args {
    /// These terminals: names, ids, globs or @tags
    #[arg(long, value_name = "T", value_delimiter = ',')]
    to: Vec<String>,
    /// Every terminal
    #[arg(long, conflicts_with = "to")]
    all: bool,
    /// Cancel one held text, in whichever terminal it is
    #[arg(long, value_name = "SEND_ID")]
    cancel: Option<String>,
    /// Cancel all held text
    #[arg(long, conflicts_with = "cancel")]
    clear: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let all = select::terminals()?;
    let own = select::own()
        .and_then(|own| all.iter().find(|entry| entry.terminal.id == own.id))
        .filter(|_| !args.all && args.cancel.is_none());
    let entries = if args.to.is_empty() {
        own.map_or(all.clone(), |own| vec![own.clone()])
    } else {
        select::several(&args.to, &all)?
    };
    let query = Query::Queue {
        cancel: args.cancel.clone().map_or(if args.clear { Cancel::All } else { Cancel::Nothing }, Cancel::One),
    };
    let (mut rows, mut answered) = (Vec::new(), 0);
    for (entry, reply) in entries.iter().zip(client::in_parallel(&entries, |_, entry| link::ask(entry, &query))) {
        match reply {
            Ok(Reply::Queue(held)) => {
                answered += 1;
                rows.extend(held.into_iter().map(|held| (&entry.terminal, held)));
            }
            other => print::error(&other.err().unwrap_or_else(|| link::unexpected(entry))),
        }
    }
    if let Some(id) = args.cancel.as_ref().filter(|_| rows.is_empty()) {
        bail!("{id} is not being held; it may have gone out already (see `nexus queue --all`)");
    }
    if args.json {
        let objects = rows.iter().map(|(terminal, held)| {
            json!({"id": terminal.id, "name": terminal.name, "send_id": held.send_id, "text": held.text,
                   "sender": held.sender, "dropped": held.dropped})
        });
        print::json(&objects.collect::<Vec<_>>());
    } else if rows.is_empty() {
        print::note(if own.is_some() && args.to.is_empty() {
            "this terminal holds nothing; --all looks at every one"
        } else {
            "nothing is held"
        });
    } else {
        let lines = rows.into_iter().map(|(terminal, held)| {
            vec![terminal.name.clone(), held.send_id, held.dropped.unwrap_or("held".into()), held.text]
        });
        print::line(print::table(&lines.collect::<Vec<_>>(), print::columns()).join("\n"));
    }
    Ok(Exit::of_count(answered, entries.len()))
}
