//! The runtime folder: a folder for each terminal, and no daemon.

mod files;
mod inlet;
mod names;
mod pass;
mod places;
mod privacy;
mod profiles;
mod ticket;

pub use files::TerminalFiles;
pub use inlet::Inlet;
pub use names::{NameClaim, NameTaken, Naming};
pub use pass::Pass;
pub use places::{folder_of_hosts, roots, roots_of_other_names};
pub use privacy::{NotPrivate, RuntimeFolderError, check_private, make_private, private_file, replace_private};
pub use profiles::{profile_files, profile_sources};
pub use ticket::Ticket;

use crate::{protocol::state::Terminal, sys};
use inlet::{INPUT, open_for_frames};
use privacy::about;
use std::{
    fs, io,
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    time::Duration,
};

const STATE: &str = "state.json";
const CONTROL: &str = "control";
/// A proxy that is starting has no pipe yet, so a folder is left alone for this long after its last change.
const TIME_TO_FURNISH: Duration = Duration::from_secs(10);

/// A live terminal, as a client sees it.
#[derive(Clone, Debug)]
pub struct Registration {
    pub folder: PathBuf,
    pub terminal: Terminal,
    /// `state.json` as it was, with any fields that this version does not know.
    pub json: String,
}

impl AsRef<Terminal> for Registration {
    fn as_ref(&self) -> &Terminal {
        &self.terminal
    }
}

impl Registration {
    fn read(folder: PathBuf) -> Option<Self> {
        let Ok(json) = fs::read_to_string(folder.join(STATE)) else {
            if is_abandoned(&folder) {
                let _ = fs::remove_dir_all(&folder);
            }
            return None;
        };
        // Only a living proxy holds its FIFO open, whoever has its pid by now.
        if let Err(error) = open_for_frames(&folder) {
            if error.raw_os_error() == Some(libc::ENXIO) {
                let _ = fs::remove_dir_all(&folder);
            }
            return None;
        }
        Some(Self { terminal: serde_json::from_str(&json).ok()?, folder, json })
    }

    /// Reads a terminal that was opened under another host name, if it runs on this machine. What looks dead from here
    /// may be alive on another, so nothing is removed.
    fn read_if_ours(folder: PathBuf) -> Option<Self> {
        // A FIFO has a reader only on the reader's own machine. On Linux, `input` also leads nowhere from a container.
        open_for_frames(&folder).and_then(|_| fs::metadata(folder.join(INPUT))).ok()?;
        let json = fs::read_to_string(folder.join(STATE)).ok()?;
        Some(Self { terminal: serde_json::from_str(&json).ok()?, folder, json })
    }

    pub fn connect(&self) -> io::Result<UnixStream> {
        sys::with_short_path(&self.folder, CONTROL, |path| UnixStream::connect(path))
    }
}

/// Whether this is what is left of a terminal whose proxy was killed while it made or removed its folder.
fn is_abandoned(folder: &Path) -> bool {
    let is_terminals = folder.file_name().is_some_and(|name| uuid::Uuid::try_parse(&name.to_string_lossy()).is_ok());
    let has_no_reader =
        || open_for_frames(folder).is_err_and(|error| matches!(error.raw_os_error(), Some(libc::ENXIO | libc::ENOENT)));
    let age = || fs::metadata(folder).ok()?.modified().ok()?.elapsed().ok();
    is_terminals && age().is_some_and(|age| age > TIME_TO_FURNISH) && has_no_reader()
}

/// The live terminal with this id.
pub fn find(id: &str) -> Option<Registration> {
    let is_id = id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    if !is_id {
        return None;
    }
    only_private(roots())
        .find_map(|root| Registration::read(root.join(id)))
        .or_else(|| only_private(roots_of_other_names()).find_map(|root| Registration::read_if_ours(root.join(id))))
}

fn only_private(roots: Vec<PathBuf>) -> impl Iterator<Item = PathBuf> {
    roots.into_iter().filter(|root| check_private(root).is_ok())
}

/// Every live terminal, numbered ones first. Folders of dead ones are removed on the way. A runtime folder that
/// cannot be read is an error only if no other can be.
pub fn list() -> io::Result<Vec<Registration>> {
    let mut entries = Vec::new();
    let (mut has_read_one, mut first_error) = (false, None);
    for root in roots() {
        match check_private(&root).and_then(|()| fs::read_dir(&root)) {
            Ok(folders) => {
                has_read_one = true;
                entries.extend(folders.flatten().filter_map(|folder| Registration::read(folder.path())));
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => _ = first_error.get_or_insert(about(&root, error)),
        }
    }
    for folders in only_private(roots_of_other_names()).flat_map(fs::read_dir) {
        entries.extend(folders.flatten().filter_map(|folder| Registration::read_if_ours(folder.path())));
    }
    if let Some(error) = first_error.filter(|_| !has_read_one && entries.is_empty()) {
        return Err(error);
    }
    entries.sort_by_cached_key(|entry| {
        (entry.terminal.name.parse().unwrap_or(u64::MAX), entry.terminal.name.clone(), entry.terminal.pid)
    });
    Ok(entries)
}
