//! The git branch of the foreground folder, for titles.

use crate::{
    git,
    protocol::clock::Time,
    proxy::lookout::{Lookout, Watches},
};
use std::path::{Path, PathBuf};

#[derive(Default, PartialEq)]
pub struct FolderBranch {
    folder: PathBuf,
    branch: Option<String>,
}

impl FolderBranch {
    fn look(folder: &Path, watches: &mut Watches) -> Self {
        let head = git::head_file(folder);
        if let Some(head) = &head {
            watches.add(head);
        }
        Self { folder: folder.into(), branch: head.as_deref().and_then(git::branch_in) }
    }
}

pub struct Branch {
    pub lookout: Lookout<FolderBranch>,
    known: FolderBranch,
}

impl Branch {
    pub fn new() -> Self {
        Self { lookout: Lookout::new(PathBuf::new(), FolderBranch::look), known: FolderBranch::default() }
    }

    /// Call this at each change of state, since a command may have made a repository where there was none to watch.
    pub fn follow(&mut self, folder: &str, now: Time) {
        self.lookout.path = folder.into();
        self.lookout.ask(now);
    }

    /// Takes up what a look has found. Returns whether that is news.
    pub fn update(&mut self, now: Time) -> bool {
        let Some(found) = self.lookout.take(now).filter(|found| *found != self.known) else { return false };
        self.known = found;
        true
    }

    /// Empty outside a repository, and while a slow disk has not told of this folder.
    pub fn name(&self) -> &str {
        self.known.branch.as_deref().filter(|_| self.known.folder == self.lookout.path).unwrap_or("")
    }
}
