//! The git worktrees that nexus makes and removes, and the work in any checkout. git itself does all of it.

mod changes;
mod copies;
mod git;
mod make;
mod record;
mod removal;

pub use changes::{Changes, Comparison, DiffStyle};
pub use git::{NoRepository, colours_diffs, pager};
pub use make::{NewWorktree, Origin};
pub use record::Worktree;
pub use removal::{Removal, RemovalResult};

fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
