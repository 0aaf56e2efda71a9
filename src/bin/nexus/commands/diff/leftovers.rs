//! Targets that also mean the worktrees of terminals that have closed, for `nexus diff` and `nexus close`.

use crate::{
    cli::targets::{Reach, Targets, resolve_aliases},
    client::{
        checkout::{self, Checkout},
        fleet::Fleet,
        select::{self, SelectError, Target},
    },
    protocol::state::Terminal,
};
use anyhow::Result;
use std::env;

#[derive(Default)]
pub struct WithLeftovers {
    pub targets: Vec<Target>,
    pub leftovers: Vec<Checkout>,
    /// How many machines could not be asked.
    pub down: usize,
}

/// Only a name or a glob finds a worktree, and only one of the repository that we are in.
pub fn choose(targets: &Targets, reach: Reach) -> Result<WithLeftovers> {
    let mut selector = targets.selector(reach);
    let machines = targets.options.hosts.machines_by_config();
    let folders = targets.options.folders();
    let is_narrowed =
        !selector.programs.is_empty() || !selector.states.is_empty() || folders.cwd.is_some() || folders.repo.is_some();
    let is_here = machines.iter().all(|machine| machine.host().is_none());
    if selector.to.is_empty() || is_narrowed || !is_here {
        let chosen = targets.choose(reach)?;
        return Ok(WithLeftovers { down: chosen.down().len(), targets: chosen.targets, ..WithLeftovers::default() });
    }

    let fleet = Fleet::survey(&machines, &folders)?;
    let mut leftovers = checkout::left_behind(&env::current_dir().unwrap_or_default(), &fleet);
    let is_among = |words: &[String], leftover: &Checkout| words.iter().any(|word| means(word, leftover));
    let needs_terminal = |word: &String| {
        select::named(word, &fleet.members).is_ok() || !leftovers.iter().any(|leftover| means(word, leftover))
    };
    let (wanted, spared) = (selector.to.clone(), selector.except.clone());
    selector.to.retain(needs_terminal);
    selector.except.retain(needs_terminal);
    leftovers.retain(|leftover| is_among(&wanted, leftover) && !is_among(&spared, leftover));

    resolve_aliases(&mut selector, &fleet, &machines)?;
    let targets = match selector.select(&fleet) {
        Err(SelectError::NoneMatches) if !leftovers.is_empty() => Vec::new(),
        Err(SelectError::NoTerminals) if selector.to.is_empty() && !leftovers.is_empty() => Vec::new(),
        chosen => chosen?,
    };
    Ok(WithLeftovers { targets, leftovers, down: 0 })
}

fn means(word: &str, leftover: &Checkout) -> bool {
    select::named(word, &[Terminal { name: leftover.name.clone(), ..Terminal::default() }]).is_ok()
}
