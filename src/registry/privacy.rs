//! Folders and files that only the user can reach, and why a runtime folder cannot be used.

use crate::sys;
use std::{
    fs::{self, DirBuilder, OpenOptions},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

pub(super) const RUNTIME_VARIABLE: &str = "NEXUS_RUNTIME_DIR";

/// Why someone else could use a folder to read our state or type into our shells.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("{}", self.advice(RUNTIME_VARIABLE))]
pub enum NotPrivate {
    Link,
    NoFolder,
    OtherOwner,
    OpenToOthers,
}

impl NotPrivate {
    /// The problem and its remedy, reading on from the folder's path. `variable` chooses another folder.
    pub fn advice(self, variable: &str) -> String {
        match self {
            Self::Link => format!("is a symbolic link; set {variable} to a real folder"),
            Self::NoFolder => format!("is not a folder; remove it or set {variable}"),
            Self::OtherOwner => format!("belongs to another user; set {variable} to a folder of your own"),
            Self::OpenToOthers => "is open to other users; run chmod 700 on it".into(),
        }
    }

    /// What an error of [`check_private`] has found, if the folder could be looked at.
    pub fn in_error(error: &io::Error) -> Option<Self> {
        error.get_ref()?.downcast_ref().copied()
    }
}

/// It travels inside an `io::Error`, from which `downcast` gets it back.
#[derive(Debug, thiserror::Error)]
pub enum RuntimeFolderError {
    #[error("there is no home folder; set {RUNTIME_VARIABLE}")]
    Nowhere,
    #[error("the runtime folder {} {flaw}", root.display())]
    NotPrivate { root: PathBuf, flaw: NotPrivate },
    /// The only one whose message has no remedy.
    #[error("the runtime folder {}: {error}", root.display())]
    Unusable { root: PathBuf, error: io::Error },
}

/// Says which runtime folder an error is about, and keeps its kind.
pub(super) fn about(root: &Path, error: io::Error) -> io::Error {
    let root = root.to_owned();
    match NotPrivate::in_error(&error) {
        Some(flaw) => io::Error::new(error.kind(), RuntimeFolderError::NotPrivate { root, flaw }),
        None => io::Error::new(error.kind(), RuntimeFolderError::Unusable { root, error }),
    }
}

pub fn check_private(root: &Path) -> io::Result<()> {
    // A trailing slash would have the link followed.
    let found = fs::symlink_metadata(root.components().as_path())?;
    let flaw = if found.is_symlink() {
        NotPrivate::Link
    } else if !found.is_dir() {
        NotPrivate::NoFolder
    } else if found.uid() != sys::uid() {
        NotPrivate::OtherOwner
    } else if found.mode() & 0o077 != 0 {
        NotPrivate::OpenToOthers
    } else {
        return Ok(());
    };
    Err(io::Error::new(io::ErrorKind::PermissionDenied, flaw))
}

pub fn make_private(root: &Path) -> io::Result<()> {
    if fs::symlink_metadata(root).is_err() {
        DirBuilder::new().recursive(true).mode(0o700).create(root)?;
    }
    check_private(root)
}

/// Writes a file that only the user can read. A reader, and a full disk, get the old one or the new one whole.
pub fn replace_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let new = path.with_extension(format!("new-{}", uuid::Uuid::new_v4().simple()));
    let written = private_file().open(&new).and_then(|mut file| file.write_all(bytes));
    written.and_then(|()| sys::replace_file(&new, path)).inspect_err(|_| drop(fs::remove_file(&new)))
}

pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).mode(0o600);
    options
}
