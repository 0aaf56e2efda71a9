//! Reading and replacing a file of the user's, which stays the same file in every other way.

use crate::config;
use anyhow::{Context, Result};
use nix::unistd::{AccessFlags, access};
use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Write},
    os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, fchown},
    path::{Path, PathBuf},
    process,
};

/// zsh's `compinit` stops to ask about completions that the group may write.
const NEW_FILE_MODE: u32 = 0o644;
/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A path as messages give it.
pub fn shown(path: &Path) -> String {
    config::tilde(&path.to_string_lossy())
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", shown(path))),
    }
}

/// For looking words up. Empty if the file cannot be read.
pub fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).trim_start_matches('\u{feff}').into()
}

/// Where a link leads, even if nothing is there yet.
pub fn behind_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

/// root could write a file of mode 444, but its owner does not want that.
pub fn is_read_only(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.permissions().readonly() || access(path, AccessFlags::W_OK).is_err())
}

/// Gives a file new content, and keeps its links, owner and mode.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    let real = behind_links(path);
    let written = match fs::metadata(&real) {
        Err(_) => replace(&real, content, None),
        Ok(old) if old.nlink() > 1 || !old.is_file() => overwrite(&real, content),
        Ok(old) => match replace(&real, content, Some(&old)) {
            // The folder or the file is another user's, or the file is mounted there, as in a container.
            Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ResourceBusy) => {
                overwrite(&real, content)
            }
            other => other,
        },
    };
    written.with_context(|| format!("cannot write {}", shown(path)))
}

/// In one step, so that a full disk or a crash leaves the old file whole.
fn replace(path: &Path, content: &[u8], old: Option<&Metadata>) -> io::Result<()> {
    let draft = path.with_file_name(format!(".nexus-setup-{}", process::id()));
    let mode = if old.is_some() { 0o600 } else { NEW_FILE_MODE };
    let mut file = File::options().write(true).create_new(true).mode(mode).open(&draft)?;
    let mut finish = || {
        file.write_all(content)?;
        if let Some(old) = old {
            fchown(&file, Some(old.uid()), Some(old.gid()))?;
            file.set_permissions(old.permissions())?;
        }
        file.sync_all()?;
        fs::rename(&draft, path)
    };
    finish().inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// In place. The file is never emptied, so there is room to put the old content back.
fn overwrite(path: &Path, content: &[u8]) -> io::Result<()> {
    let old = fs::read(path)?;
    let file = File::options().write(true).open(path)?;
    let fill = |bytes: &[u8]| file.write_all_at(bytes, 0).and_then(|()| file.set_len(bytes.len() as u64));
    fill(content).inspect_err(|_| drop(fill(&old)))
}
