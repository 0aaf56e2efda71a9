//! A terminal that has only a number also answers to the name of its folder or of its branch.
//!
//! That is a guess at what the user means, so it comes after every other meaning of a word, needs every machine's
//! answer, and never counts as naming a terminal exactly.

use super::Selector;
use crate::{
    client::{
        fleet::{Alias, Detail, Fleet, Folders, Member},
        machine::Machine,
        peer::Peer,
    },
    protocol::text::shell_quote,
};
use anyhow::{Result, bail};
use std::fmt;

/// A terminal that a word has found by its folder or its branch.
pub struct AliasMatch {
    pub peer: Peer,
    pub alias: Alias,
}

impl fmt::Display for AliasMatch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Alias { word, source, .. } = &self.alias;
        write!(formatter, "`{word}` is the {source} of terminal {}", describe(&self.peer))
    }
}

fn describe(peer: &Peer) -> String {
    format!("{} ({} in {})", peer.label(), peer.terminal.status.program, peer.folder())
}

impl Selector {
    /// Puts terminals in the place of those words of `to` and `except` that name nothing in the fleet but are aliases.
    /// Only then are the machines asked again, so that a send by name touches no folder and no stored file.
    pub fn resolve_aliases(&mut self, fleet: &Fleet, machines: &[Machine]) -> Result<Vec<AliasMatch>> {
        let unknown: Vec<String> =
            self.to.iter().chain(&self.except).filter(|word| fleet.lacks(word)).cloned().collect();
        if unknown.is_empty() || fleet.members.is_empty() || !fleet.down.is_empty() {
            return Ok(Vec::new());
        }
        let detailed = Fleet::survey_in_detail(machines, &Folders::default(), Detail::Aliases)?;
        let mut matches = Vec::new();
        if !detailed.down.is_empty() {
            return Ok(matches);
        }
        for word in unknown {
            if let Some(found) = find(&word, &detailed.members)? {
                self.replace_word(&word, &found.peer.terminal.id);
                matches.push(found);
            }
        }
        Ok(matches)
    }

    fn replace_word(&mut self, word: &str, id: &str) {
        if self.to.iter().any(|own| own == word) {
            self.to.retain(|own| own != word);
            self.by_alias.push(id.into());
        }
        for own in self.except.iter_mut().filter(|own| *own == word) {
            *own = id.into();
        }
    }
}

fn find(word: &str, members: &[Member]) -> Result<Option<AliasMatch>> {
    let mut found = Vec::new();
    for Member { peer, aliases, .. } in members {
        let without_host = word.strip_prefix(&peer.terminal.host).and_then(|rest| rest.strip_prefix(':'));
        let alias = aliases.iter().find(|alias| alias.word == word || Some(alias.word.as_str()) == without_host);
        found.extend(alias.map(|alias| AliasMatch { peer: peer.clone(), alias: alias.clone() }));
    }
    let candidates = found.iter().map(|one| describe(&one.peer)).collect::<Vec<_>>().join(", ");
    if let Some(AliasMatch { alias, .. }) = found.iter().find(|one| one.alias.was_a_name) {
        bail!(
            "the terminal named `{word}` has closed; if you mean {candidates}, use its number, or free the name with \
             `nexus restore --forget {}`",
            shell_quote(&alias.word)
        );
    }
    if found.len() > 1 {
        bail!("`{word}` is ambiguous: it is the folder or branch of {candidates}; use one of the numbers");
    }
    Ok(found.pop())
}
