//! The runtime folder: a folder for each terminal, and no daemon.

mod home;
mod profiles;
mod ticket;

pub use home::Home;
pub use profiles::{profile_sources, profiles_stamp};
pub use ticket::Ticket;

use crate::{config, protocol::state::Terminal, sys};
use std::{
    fs::{self, DirBuilder, File, OpenOptions},
    io::{self, Write},
    os::unix::{
        fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
        net::UnixStream,
    },
    path::{Path, PathBuf},
};

const STATE: &str = "state.json";
const INPUT: &str = "input";
const CONTROL: &str = "control";

/// The places for the runtime folder, best first. A proxy takes the first; a client looks in all.
pub fn roots() -> Vec<PathBuf> {
    if let Some(chosen) = config::env_path("NEXUS_RUNTIME_DIR") {
        return vec![chosen];
    }
    let session = PathBuf::from(format!("/run/user/{}", sys::uid()));
    // A home folder may be shared between machines, and a FIFO works on one only.
    let lasting = config::state_folder().map(|state| state.join(format!("run-{}", sys::hostname())));
    session.is_dir().then(|| session.join("nexus")).into_iter().chain(lasting).collect()
}

/// Refuses a folder through which someone else could read our state or type into our shells.
pub fn check_private(root: &Path) -> io::Result<()> {
    // A trailing slash would have the link followed.
    let found = fs::symlink_metadata(root.components().as_path())?;
    let problem = if found.is_symlink() {
        "is a symbolic link; set NEXUS_RUNTIME_DIR to a real folder"
    } else if !found.is_dir() {
        "is not a folder; remove it or set NEXUS_RUNTIME_DIR"
    } else if found.uid() != sys::uid() {
        "belongs to another user; set NEXUS_RUNTIME_DIR to a folder of your own"
    } else if found.mode() & 0o077 != 0 {
        "is open to other users; run chmod 700 on it"
    } else {
        return Ok(());
    };
    Err(io::Error::new(io::ErrorKind::PermissionDenied, problem))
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
        let json = fs::read_to_string(folder.join(STATE)).ok()?;
        // Only a living proxy holds its FIFO open, whoever has its pid by now.
        if let Err(error) = open_input(&folder) {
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

fn open_input(folder: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).custom_flags(libc::O_NONBLOCK).open(folder.join(INPUT))
}

/// The live terminal with this id.
pub fn find(id: &str) -> Option<Registration> {
    let is_id = id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    roots()
        .into_iter()
        .filter(|root| is_id && check_private(root).is_ok())
        .find_map(|root| Registration::read(root.join(id)))
}

/// Every live terminal, numbered ones first. Folders of dead ones are removed on the way.
pub fn list() -> io::Result<Vec<Registration>> {
    let mut entries = Vec::new();
    for root in roots() {
        match check_private(&root).and_then(|()| fs::read_dir(&root)) {
            Ok(folders) => entries.extend(folders.flatten().filter_map(|folder| Registration::read(folder.path()))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(about(&root, &error)),
        }
    }
    entries.sort_by_cached_key(|entry| {
        (entry.terminal.name.parse().unwrap_or(u64::MAX), entry.terminal.name.clone(), entry.terminal.pid)
    });
    Ok(entries)
}

pub fn about(root: &Path, error: &io::Error) -> io::Error {
    let joint = if error.raw_os_error().is_some() { ":" } else { "" };
    io::Error::new(error.kind(), format!("the runtime folder {}{joint} {error}", root.display()))
}
