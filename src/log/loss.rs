//! The entries that a terminal could not write. They are counted in the runtime folder, since the state folder is what
//! has failed, and the count outlives the terminal.

use super::folder::files_in;
use crate::{protocol::log::timestamp, registry};
use serde::{Deserialize, Serialize};
use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

const EXTENSION: &str = "lost";
/// A loss is told of for this long.
const TOLD_FOR: Duration = Duration::from_secs(86_400);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Loss {
    terminal: String,
    pub name: String,
    pub count: u64,
    /// The cause and the time of the latest.
    pub cause: String,
    pub time: String,
}

impl Loss {
    pub fn none(terminal: &str) -> Self {
        Self { terminal: terminal.into(), ..Self::default() }
    }

    /// Returns the loss so far.
    pub fn add(&mut self, count: u64, name: &str, cause: String) -> Self {
        self.count += count;
        self.name = name.into();
        self.cause = cause;
        self.time = timestamp(SystemTime::now());
        self.clone()
    }

    pub fn publish(&self, runtime_folder: &Path) {
        if let Ok(json) = serde_json::to_vec(self) {
            let _ = registry::replace_private(&runtime_folder.join(&self.terminal).with_extension(EXTENSION), &json);
        }
    }

    /// The oldest first. Those that are no longer told of are removed on the way.
    pub fn all() -> Vec<Self> {
        let mut losses = Vec::new();
        for path in files() {
            let loss = fs::read(&path).ok().and_then(|json| serde_json::from_slice::<Self>(&json).ok());
            match loss.filter(Self::is_recent) {
                Some(loss) => losses.push(loss),
                None => drop(fs::remove_file(path)),
            }
        }
        losses.sort_by(|one, other| one.time.cmp(&other.time));
        losses
    }

    fn is_recent(&self) -> bool {
        humantime::parse_rfc3339(&self.time).is_ok_and(|time| time + TOLD_FOR > SystemTime::now())
    }

    pub fn forget_all() {
        for path in files() {
            let _ = fs::remove_file(path);
        }
    }
}

fn files() -> Vec<PathBuf> {
    let roots = registry::roots().into_iter().filter(|root| registry::check_private(root).is_ok());
    roots.flat_map(|root| files_in(&root, EXTENSION).unwrap_or_default()).collect()
}
