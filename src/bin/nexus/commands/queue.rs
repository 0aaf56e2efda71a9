//! `nexus queue`.

use super::{exit::Exit, print};
use crate::{
    client::{self, own, peer::Peer, select},
    protocol::wire::Cancel,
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

impl Args {
    fn what_to_cancel(&self) -> Cancel {
        match &self.cancel {
            Some(send_id) => Cancel::One(send_id.clone()),
            None if self.clear => Cancel::All,
            None => Cancel::Nothing,
        }
    }

    /// The current terminal, if the command is about that alone.
    fn own_terminal<'a>(&self, all: &'a [Peer]) -> Option<&'a Peer> {
        if self.all || self.cancel.is_some() || !self.to.is_empty() {
            return None;
        }
        let own = own::terminal()?;
        all.iter().find(|peer| peer.terminal.id == own.id)
    }
}

pub fn run(args: &Args) -> Result<Exit> {
    let all = select::terminals()?;
    let own = args.own_terminal(&all);
    let peers = match own {
        Some(own) => vec![own.clone()],
        None if args.to.is_empty() => all.clone(),
        None => select::several(&args.to, &all)?,
    };
    let results = client::in_parallel(&peers, |_, peer| peer.queue(args.what_to_cancel()));
    let mut rows = Vec::new();
    let mut answered = 0;
    for (peer, result) in peers.iter().zip(results) {
        match result {
            Ok(held) => {
                answered += 1;
                rows.extend(held.into_iter().map(|held| (&peer.terminal, held)));
            }
            Err(error) => print::error(&error),
        }
    }
    if rows.is_empty()
        && let Some(id) = &args.cancel
    {
        bail!("{id} is not being held; it may have gone out already (see `nexus queue --all`)");
    }
    if args.json {
        let objects = rows.iter().map(|(terminal, held)| {
            json!({"id": terminal.id, "name": terminal.name, "send_id": held.send_id, "text": held.text,
                   "sender": held.sender, "dropped": held.dropped})
        });
        print::json(&objects.collect::<Vec<_>>());
    } else if rows.is_empty() {
        print::note(if own.is_some() {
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
    Ok(Exit::of_count(answered, peers.len()))
}
