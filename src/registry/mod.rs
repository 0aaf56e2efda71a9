//! The runtime folder: a folder for each terminal, and no daemon.

mod files;
mod inlet;
mod names;
mod privacy;
mod profiles;
mod ticket;

pub use files::TerminalFiles;
pub use inlet::Inlet;
pub use names::{NameClaim, NameTaken, Naming};
pub use privacy::{NotPrivate, RuntimeFolderError, check_private, make_private, private_file, replace_private};
pub use profiles::{profile_files, profile_sources};
pub use ticket::Ticket;

use crate::{config, protocol::state::Terminal, sys};
use inlet::open_for_frames;
use privacy::{RUNTIME_VARIABLE, about};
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

/// The places for the runtime folder, best first. A proxy takes the first; a client looks in all.
pub fn roots() -> Vec<PathBuf> {
    if let Some(chosen) = config::env_path(RUNTIME_VARIABLE) {
        return vec![chosen];
    }
    let mut roots = Vec::new();
    let of_login = PathBuf::from(format!("/run/user/{}", sys::uid()));
    if of_login.is_dir() {
        roots.push(of_login.join("nexus"));
    }
    if let Some(state) = config::state_folder() {
        // A home folder may be shared between machines, and a FIFO works on one only.
        roots.push(state.join(format!("run-{}", sys::hostname())));
    }
    roots
}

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
    roots().into_iter().filter(|root| check_private(root).is_ok()).find_map(|root| Registration::read(root.join(id)))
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
    if let Some(error) = first_error.filter(|_| !has_read_one) {
        return Err(error);
    }
    entries.sort_by_cached_key(|entry| {
        (entry.terminal.name.parse().unwrap_or(u64::MAX), entry.terminal.name.clone(), entry.terminal.pid)
    });
    Ok(entries)
}
