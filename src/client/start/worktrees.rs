//! The worktrees of a launch: all of them, or none.

use super::{Launch, WorktreeWish, names};
use crate::{
    client::stop::Stop,
    config::Config,
    worktree::{NewWorktree, Origin},
};
use anyhow::{Result, anyhow};
use std::path::Path;

pub fn make(
    launch: &Launch,
    wish: &WorktreeWish,
    folder: &Path,
    config: &Config,
    stop: &Stop,
    tell: &dyn Fn(&str),
) -> Result<Vec<NewWorktree>> {
    let origin = Origin::find(folder, wish.base.as_deref(), &config.worktree)?;
    let names: Vec<_> = names::choose(launch, Some(&origin.branches()?))?.into_iter().flatten().collect();
    if let Some(first) = names.first() {
        origin.check_branch_name(first)?;
    }
    for caveat in origin.caveats() {
        tell(&caveat);
    }
    let mut made = Vec::new();
    for name in &names {
        if origin.has_setup() {
            tell(&format!("setting up {name}"));
        }
        let result = origin.make(name).map(|new| made.push(new));
        let failure = if stop.has_come() { Some(anyhow!("interrupted; nothing was started")) } else { result.err() };
        if let Some(error) = failure {
            for new in &made {
                origin.take_back(&new.worktree);
            }
            return Err(error);
        }
    }
    Ok(made)
}
