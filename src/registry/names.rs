//! No two terminals or unfinished tasks have the same name.
//!
//! Whoever has a name holds a lock on one byte of the file `names`, at the name's hash. The kernel gives a lock to one
//! holder only, and frees it however that ends. So nobody waits for anybody, and nothing is left to clean up.

use super::{list, make_private, private_file, roots};
use crate::{protocol::state::check_label, sys};
use std::{
    collections::HashSet,
    fs::{self, File},
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

const NAMES: &str = "names";

#[derive(Debug, thiserror::Error)]
#[error("a terminal or an unfinished task is named `{0}` already; choose another name")]
pub struct NameTaken(pub String);

/// How a new terminal gets its name.
pub enum Naming {
    NextNumber,
    /// This name. If it is taken, the first free one of `NAME-2`, `NAME-3` and so on.
    Preferred(String),
    /// A name that was claimed when the terminal was asked for. If that has been lost since, it is only preferred.
    Claimed(NameClaim),
}

impl Naming {
    pub fn wanted(&self) -> Option<&str> {
        match self {
            Self::NextNumber => None,
            Self::Preferred(name) => Some(name),
            Self::Claimed(claim) => Some(claim.name()),
        }
    }
}

/// A name that is ours until this is dropped.
pub struct NameClaim {
    name: String,
    /// `None` where no lock can be had. The name is then guarded only by being published.
    lock: Option<NameLock>,
}

struct NameLock {
    path: PathBuf,
    file: File,
}

impl NameClaim {
    /// Claims a name for a terminal that does not exist yet.
    pub fn ahead(name: &str) -> Result<Self, NameTaken> {
        let root = roots().into_iter().find(|root| make_private(root).is_ok());
        NameDesk::new(root.as_deref()).claim(name)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// A lock on a file that has been removed keeps nobody out.
    fn is_in_force(&self) -> bool {
        let Some(NameLock { path, file }) = &self.lock else { return false };
        matches!((fs::metadata(path), file.metadata()), (Ok(now), Ok(ours)) if now.ino() == ours.ino())
    }
}

/// Gives out the names that are free at this moment.
pub(super) struct NameDesk {
    locks: Option<PathBuf>,
    /// Not every proxy holds a lock here: it may be an older one, or live in the other runtime folder.
    published: HashSet<String>,
}

impl NameDesk {
    pub fn new(root: Option<&Path>) -> Self {
        let published = list().unwrap_or_default().into_iter().map(|entry| entry.terminal.name).collect();
        Self { locks: root.map(|root| root.join(NAMES)), published }
    }

    pub fn claim(&self, name: &str) -> Result<NameClaim, NameTaken> {
        if self.published.contains(name) {
            return Err(NameTaken(name.into()));
        }
        match self.locks.as_ref().map(|path| lock(path, name)) {
            Some(Err(error)) if error.kind() == io::ErrorKind::WouldBlock => Err(NameTaken(name.into())),
            locked => Ok(NameClaim { name: name.into(), lock: locked.and_then(Result::ok) }),
        }
    }

    /// Claims `name`, or else the first free one of `NAME-2`, `NAME-3` and so on.
    pub fn claim_like(&self, name: &str) -> NameClaim {
        let mut candidate = name.to_string();
        let mut number = 1;
        loop {
            if let Ok(claim) = self.claim(&candidate) {
                return claim;
            }
            number += 1;
            candidate = numbered(name, number);
        }
    }

    /// Keeps a claim that was made earlier, or makes it anew if it has lapsed.
    pub fn renew(&self, claim: NameClaim) -> NameClaim {
        if claim.is_in_force() && !self.published.contains(&claim.name) {
            return claim;
        }
        let NameClaim { name, lock } = claim;
        drop(lock);
        self.claim_like(&name)
    }
}

fn lock(path: &Path, name: &str) -> io::Result<NameLock> {
    let file = private_file().open(path)?;
    sys::try_lock_byte(&file, offset_of(name))?;
    Ok(NameLock { path: path.into(), file })
}

/// FNV-1a, cut to fit a file offset. Every version of nexus must get the same number, which std does not promise.
fn offset_of(name: &str) -> libc::off_t {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for byte in name.bytes() {
        hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    }
    (hash % libc::off_t::MAX as u64) as libc::off_t
}

/// `NAME-NUMBER`, with as much of the name as leaves it a valid one.
fn numbered(name: &str, number: u32) -> String {
    let mut stem = name.to_string();
    while check_label(&format!("{stem}-{number}")).is_err() && stem.pop().is_some() {}
    format!("{stem}-{number}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_numbered_name_is_still_a_name() {
        assert_eq!(numbered("api", 2), "api-2");
        assert_eq!(numbered(&"é".repeat(64), 10), "é".repeat(61) + "-10");
    }
}
