//! What the list of words in a tool's `terminals` means.

use super::{access::Server, tool::MAX_ITEMS};
use crate::{
    client::{
        checkout::{self, Checkout},
        fleet::Fleet,
        peer::Peer,
        select::{self, Reach, SelectError, Selector, Target},
    },
    protocol::state::Terminal,
};
use anyhow::{Context, Result, bail};
use std::{collections::BTreeMap, env, path::Path};

pub struct TerminalsAndWorktrees {
    pub targets: Vec<Target>,
    /// Worktrees whose terminals have closed.
    pub leftovers: Vec<Leftover>,
}

pub struct Leftover {
    pub checkout: Checkout,
    /// It was named by its name, and not by a glob.
    pub exact: bool,
}

pub fn terminals(words: &[String]) -> Result<Vec<Peer>> {
    check_words(words)?;
    let targets = targets(words.into(), &Fleet::here()?)?;
    check_count(targets.len())?;
    Ok(targets.into_iter().map(|target| target.peer).collect())
}

/// Also finds the worktrees of closed terminals, in the repository at `cwd`. Without that, it looks in the server's
/// folder and wherever the client has made worktrees.
pub fn with_worktrees(words: &[String], cwd: Option<&Path>, server: &Server) -> Result<TerminalsAndWorktrees> {
    check_words(words)?;
    let fleet = Fleet::here()?;
    let mut leftovers: Vec<_> = left_behind(cwd, &fleet, server)?
        .into_iter()
        .filter(|checkout| words.iter().any(|word| means(word, checkout)))
        .map(|checkout| Leftover { exact: words.contains(&checkout.name), checkout })
        .collect();
    leftovers.sort_by(|one, other| one.checkout.name.cmp(&other.checkout.name));
    if let Some(twins) = leftovers.windows(2).find(|pair| pair[0].checkout.name == pair[1].checkout.name) {
        bail!("several repositories have a worktree `{}`; choose one with cwd", twins[0].checkout.name);
    }

    let mut for_terminals = Vec::new();
    for word in words {
        match select::named(word, &fleet.members) {
            Ok(_) => for_terminals.push(word.clone()),
            Err(_) if leftovers.iter().any(|leftover| means(word, &leftover.checkout)) => {}
            Err(SelectError::NoTerminals | SelectError::Unknown(_)) => bail!(
                "`{word}` is no open terminal, and no worktree of a closed one; list_terminals lists the open ones, and \
                 cwd names the repository of a worktree"
            ),
            Err(error) => return Err(error.into()),
        }
    }
    let targets = if for_terminals.is_empty() { Vec::new() } else { targets(for_terminals, &fleet)? };
    check_count(targets.len() + leftovers.len())?;
    Ok(TerminalsAndWorktrees { targets, leftovers })
}

/// It leaves none out. Each tool has its own rules, and says why it passes over a terminal.
fn targets(words: Vec<String>, fleet: &Fleet) -> Result<Vec<Target>, SelectError> {
    Selector { to: words, reach: Reach::Listing, ..Selector::default() }.select(fleet)
}

fn left_behind(cwd: Option<&Path>, fleet: &Fleet, server: &Server) -> Result<Vec<Checkout>> {
    let folders = match cwd {
        Some(cwd) => vec![cwd.canonicalize().with_context(|| format!("there is no folder {}", cwd.display()))?],
        None => env::current_dir().into_iter().chain(server.holdings.worktrees()).collect(),
    };
    let mut found = BTreeMap::new();
    for folder in folders {
        // One that has been found is in a repository that has been searched.
        if !found.contains_key(&folder) {
            found.extend(checkout::left_behind(&folder, fleet).into_iter().map(|one| (one.folder().to_owned(), one)));
        }
    }
    Ok(found.into_values().collect())
}

fn means(word: &str, checkout: &Checkout) -> bool {
    select::named(word, &[Terminal { name: checkout.name.clone(), ..Terminal::default() }]).is_ok()
}

fn check_words(words: &[String]) -> Result<()> {
    if !(1..=MAX_ITEMS).contains(&words.len()) {
        bail!("terminals: give 1 to {MAX_ITEMS} names, globs or @tags");
    }
    Ok(())
}

fn check_count(count: usize) -> Result<()> {
    if count > MAX_ITEMS {
        bail!("terminals: {count} match, and one call takes at most {MAX_ITEMS}; name fewer");
    }
    Ok(())
}
