//! What a folder's `.git` says. It is read directly: git may be slow, or run the repository's own commands.

use crate::config::read_text;
use std::path::{Path, PathBuf};

/// The git folder of the worktree that `start` is in.
pub fn own_folder(start: &Path) -> Option<PathBuf> {
    let tree = start.ancestors().find(|folder| folder.is_absolute() && folder.join(".git").exists())?;
    let link = read_text(&tree.join(".git")).ok();
    Some(tree.join(link.as_deref().and_then(|text| text.trim().strip_prefix("gitdir: ")).unwrap_or(".git")))
}

/// The folder that all worktrees of a repository share.
pub fn shared_folder(start: &Path) -> Option<PathBuf> {
    let own = own_folder(start)?;
    own.join(read_text(&own.join("commondir")).unwrap_or_default().trim()).canonicalize().ok()
}

/// The file that names what is checked out in the worktree that `start` is in.
pub fn head_file(start: &Path) -> Option<PathBuf> {
    Some(own_folder(start)?.join("HEAD"))
}

pub fn branch(start: &Path) -> Option<String> {
    branch_in(&head_file(start)?)
}

/// The branch, or the start of a detached commit. A repository with a reftable keeps neither in `HEAD`.
pub fn branch_in(head_file: &Path) -> Option<String> {
    let head = read_text(head_file).ok()?;
    let name = head.trim().strip_prefix("ref: refs/heads/").or(head.get(..7))?;
    if name == ".invalid" { None } else { Some(name.into()) }
}
