//! What `nexus setup` has done, so that `--undo` takes back that and no more. Each entry is stored before its change.

use super::{files, mcp::McpClient};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeSet,
    fs::DirBuilder,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    #[serde(skip)]
    pub path: PathBuf,
    version: u32,
    /// The user's files that got a block.
    pub edited: BTreeSet<PathBuf>,
    /// Those of them that did not exist, behind any links.
    pub created: BTreeSet<PathBuf>,
    /// The scripts and completions, which are ours alone.
    pub own_files: BTreeSet<PathBuf>,
    pub folders: BTreeSet<PathBuf>,
    pub mcp_clients: BTreeSet<McpClient>,
}

impl Record {
    pub fn load(path: PathBuf) -> Result<Self> {
        let stored = files::read(&path)?.map(|json| serde_json::from_slice(&json)).transpose();
        let stored: Option<Self> =
            stored.with_context(|| format!("{} is damaged; remove it and run this again", files::shown(&path)))?;
        Ok(Self { path, version: VERSION, ..stored.unwrap_or_default() })
    }

    pub fn save(&mut self) -> Result<()> {
        let path = self.path.clone();
        self.make_folder_of(&path)?;
        files::write(&path, &serde_json::to_vec_pretty(self)?)
    }

    /// Notes each folder that it had to make.
    pub fn make_folder_of(&mut self, file: &Path) -> Result<()> {
        let Some(folder) = file.parent() else { return Ok(()) };
        self.folders.extend(folder.ancestors().take_while(|above| !above.exists()).map(Into::into));
        // zsh's `compinit` stops to ask about a folder that the group may write.
        let made = DirBuilder::new().recursive(true).mode(0o755).create(folder);
        made.with_context(|| format!("cannot make {}", files::shown(folder)))
    }
}
