//! The terminals and worktrees that a client has started over this connection.

use crate::client::{lock, peer::Peer, spawn::Lifeline};
use anyhow::{Result, bail};
use std::{
    fs,
    path::{Path, PathBuf},
    sync::Mutex,
    time::SystemTime,
};

/// The most terminals that a client has open at once.
pub const MAX_OPENED: usize = 32;

#[derive(Default)]
pub struct Holdings {
    terminals: Mutex<Terminals>,
    worktrees: Mutex<Vec<MadeWorktree>>,
}

#[derive(Default)]
struct Terminals {
    /// One that has an owner closes with its lifeline, so with this process.
    open: Vec<(Peer, Option<Lifeline>)>,
    /// How many are being started.
    reserved: usize,
}

#[derive(PartialEq)]
struct MadeWorktree {
    path: PathBuf,
    /// When git wrote its link to the repository. The user may remove it, and make their own in the same place.
    linked: SystemTime,
}

impl MadeWorktree {
    fn at(path: &Path) -> Option<Self> {
        Some(Self { path: path.into(), linked: fs::metadata(path.join(".git")).ok()?.modified().ok()? })
    }
}

/// Room for terminals that are being started, so that calls at the same time cannot pass the limit together.
pub struct Reservation<'a> {
    holdings: &'a Holdings,
    count: usize,
}

impl Reservation<'_> {
    pub fn fill(&mut self, peer: Peer, lifeline: Option<Lifeline>) {
        let mut terminals = lock(&self.holdings.terminals);
        terminals.open.push((peer, lifeline));
        terminals.reserved -= 1;
        self.count -= 1;
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        lock(&self.holdings.terminals).reserved -= self.count;
    }
}

impl Holdings {
    pub fn reserve(&self, count: usize) -> Result<Reservation<'_>> {
        let mut terminals = lock(&self.terminals);
        terminals.open.retain(|(peer, _)| peer.is_open_here());
        let taken = terminals.open.len() + terminals.reserved;
        if count > MAX_OPENED - taken {
            bail!("you have {taken} terminals open, and may have {MAX_OPENED}; end some with close_terminals first");
        }
        terminals.reserved += count;
        Ok(Reservation { holdings: self, count })
    }

    pub fn has_terminal(&self, id: &str) -> bool {
        lock(&self.terminals).open.iter().any(|(peer, _)| peer.terminal.id == id)
    }

    pub fn add_worktree(&self, path: &Path) {
        lock(&self.worktrees).extend(MadeWorktree::at(path));
    }

    pub fn has_worktree(&self, path: &Path) -> bool {
        MadeWorktree::at(path).is_some_and(|there| lock(&self.worktrees).contains(&there))
    }

    /// Those that are still there.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let mut worktrees = lock(&self.worktrees);
        worktrees.retain(|made| MadeWorktree::at(&made.path).as_ref() == Some(made));
        worktrees.iter().map(|made| made.path.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminals_that_are_starting_count_towards_the_limit() {
        let holdings = Holdings::default();
        let first = holdings.reserve(MAX_OPENED - 1).unwrap();
        assert!(holdings.reserve(2).is_err() && holdings.reserve(1).is_ok());
        drop(first);
        assert!(holdings.reserve(MAX_OPENED).is_ok() && holdings.reserve(usize::MAX).is_err());
    }
}
