//! Which closed terminals some words mean.

use super::ClosedTerminal;
use crate::{
    client::{peer::Peer, select},
    protocol::state::{SHORT_ID, Terminal},
};
use anyhow::{Result, bail};

#[derive(Default)]
pub struct Choice<'a> {
    pub closed: Vec<&'a ClosedTerminal>,
    /// Those that a word has named, and that are open.
    pub open: Vec<Terminal>,
}

/// A closed terminal as selection sees it.
struct StandIn(Terminal);

impl AsRef<Terminal> for StandIn {
    fn as_ref(&self) -> &Terminal {
        &self.0
    }
}

impl From<&ClosedTerminal> for StandIn {
    fn from(ClosedTerminal { saved, .. }: &ClosedTerminal) -> Self {
        let (id, name, host, tags) = (saved.id.clone(), saved.name.clone(), saved.host.clone(), saved.tags.clone());
        Self(Terminal { id, name, host, tags, ..Terminal::default() })
    }
}

/// A name means the latest terminal that had it on this machine. One of another machine needs its `host:name` or its id.
pub fn named<'a>(words: &[String], all: &'a [ClosedTerminal], open: &[Peer]) -> Result<Choice<'a>> {
    let mut choice = Choice::default();
    let mut ids = Vec::new();
    for word in words {
        let mut found: Vec<&ClosedTerminal> = Vec::new();
        for closed in all {
            let saved = &closed.saved;
            let by_id = word.len() >= SHORT_ID && saved.id.starts_with(word);
            let is_in_reach = closed.is_from_here() || word.starts_with(&format!("{}:", saved.host));
            let is_latest = !saved.superseded && found.iter().all(|later| later.saved.name != saved.name);
            if by_id || is_in_reach && is_latest && !select::matching(word, &[StandIn::from(closed)])?.is_empty() {
                found.push(closed);
            }
        }
        if found.is_empty() {
            let peers = select::matching(word, open)?;
            if peers.is_empty() {
                bail!("no closed terminal matches `{word}`; `nexus ls --closed` lists them");
            }
            choice.open.extend(peers.into_iter().map(|peer| peer.terminal.clone()));
        }
        ids.extend(found.into_iter().map(|closed| &closed.saved.id));
    }
    choice.closed = all.iter().filter(|closed| ids.contains(&&closed.saved.id)).collect();
    Ok(choice)
}
