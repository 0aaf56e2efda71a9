//! Orders for a checkout of this machine.

use crate::{
    client::{
        checkout::{CheckoutNews, CheckoutOrder, Fate},
        lock,
        stop::Stop,
    },
    protocol::state::Terminal,
    registry,
    worktree::{Comparison, NoRepository, Removal, Worktree},
};
use anyhow::Result;
use std::{env, ops::ControlFlow, path::Path, sync::Mutex};

/// Two branches that have the same commits each make the other merged, so only the first may go.
static ONE_REMOVAL: Mutex<()> = Mutex::new(());

pub fn carry_out(folder: &Path, order: CheckoutOrder, stop: &Stop, mut tell: impl FnMut(CheckoutNews)) -> Result<()> {
    match order {
        CheckoutOrder::Count { base } => match Comparison::of(folder, base.as_deref()) {
            Err(error) if error.is::<NoRepository>() => tell(CheckoutNews::NoRepository),
            comparison => tell(CheckoutNews::Changes(comparison?.changes()?)),
        },
        CheckoutOrder::Diff { base, style } => Comparison::of(folder, base.as_deref())?.diff(style, |piece| {
            tell(CheckoutNews::Diff(piece.into()));
            if stop.has_come() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?,
        CheckoutOrder::Dispose { fate } => {
            if let Some(worktree) = Worktree::around(folder) {
                tell(CheckoutNews::Removal(dispose(&worktree, fate)?));
            }
        }
    }
    Ok(())
}

fn is_in(worktree: &Worktree, terminal: &Terminal) -> bool {
    Path::new(&terminal.cwd).canonicalize().is_ok_and(|cwd| cwd.starts_with(&worktree.path))
}

pub fn dispose(worktree: &Worktree, fate: Fate) -> Result<Removal> {
    if fate == Fate::Keep {
        return Ok(worktree.kept(""));
    }
    let _only_one = lock(&ONE_REMOVAL);
    if let Some(entry) = registry::list()?.iter().find(|entry| is_in(worktree, &entry.terminal)) {
        return Ok(worktree.kept(format!("the terminal {} is in it", entry.terminal.name)));
    }
    if env::current_dir().is_ok_and(|cwd| cwd.starts_with(&worktree.path)) {
        return Ok(worktree.kept("you are in it"));
    }
    Ok(worktree.remove(fate == Fate::RemoveAnyway))
}
