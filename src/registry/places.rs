//! Where the runtime folder is.

use super::privacy::RUNTIME_VARIABLE;
use crate::{config, sys};
use std::{
    cmp::Reverse,
    fs,
    path::{Path, PathBuf},
};

/// Starts the name of a runtime folder in the state folder. The host's name follows, since a home folder may be shared
/// between machines, and a FIFO works on one only.
const OF_HOST: &str = "run-";
/// A home that a whole cluster shares has a folder for each machine, and looking in all would slow every command.
const MAX_OTHER_NAMES: usize = 32;

/// The places for the runtime folder, best first. A proxy takes the first; a client looks in all.
pub fn roots() -> Vec<PathBuf> {
    if let Some(chosen) = config::env_path(RUNTIME_VARIABLE) {
        return vec![chosen];
    }
    let of_host = config::state_folder().map(|state| root_of_host(&state));
    login_folder().map(|login| login.join("nexus")).into_iter().chain(of_host).collect()
}

/// The folder that holds the runtime folder, if that is named after the host.
///
/// macOS takes the host's name from the network, so a machine has several in a day. A terminal stays under the name that
/// it was opened with, where an older nexus expects it too.
pub fn folder_of_hosts() -> Option<PathBuf> {
    let has_fixed_place = config::env_path(RUNTIME_VARIABLE).is_some() || login_folder().is_some();
    if has_fixed_place { None } else { config::state_folder() }
}

/// The runtime folders of other host names, last used first. Each may be this machine's, or another's.
pub fn roots_of_other_names() -> Vec<PathBuf> {
    let Some(state) = folder_of_hosts() else { return Vec::new() };
    let own = root_of_host(&state);
    let entries = fs::read_dir(&state).into_iter().flatten().flatten();
    let of_hosts = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(OF_HOST));
    let mut others: Vec<_> = of_hosts.map(|entry| entry.path()).filter(|root| *root != own).collect();
    others.sort_by_cached_key(|root| Reverse(fs::metadata(root).and_then(|found| found.modified()).ok()));
    others.truncate(MAX_OTHER_NAMES);
    others
}

fn root_of_host(state: &Path) -> PathBuf {
    state.join(format!("{OF_HOST}{}", sys::hostname()))
}

/// Whether this runtime folder was in that of a login, which the system has removed.
pub(super) fn is_of_ended_login(root: &Path) -> bool {
    root.starts_with(login_path()) && login_folder().is_none()
}

fn login_folder() -> Option<PathBuf> {
    Some(login_path()).filter(|folder| folder.is_dir())
}

fn login_path() -> PathBuf {
    format!("/run/user/{}", sys::uid()).into()
}
