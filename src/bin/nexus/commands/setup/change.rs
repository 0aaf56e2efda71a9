//! One change: how it is shown, and how it is made.

use super::{
    block::Block,
    files::{self, shown},
    mcp::{self, McpClient},
    record::Record,
    say,
};
use crate::protocol::text::shell_words;
use anyhow::{Result, bail};
use std::path::{Path, PathBuf};

pub enum Change {
    Block {
        file: PathBuf,
        block: Block,
    },
    /// `summary` stands for the content, which is too long to show.
    OwnFile {
        path: PathBuf,
        content: Vec<u8>,
        summary: String,
    },
    Mcp {
        client: McpClient,
        nexus: String,
    },
}

impl Change {
    pub fn show(&self) {
        match self {
            Self::Block { file, block } => {
                let state = match (file.exists(), files::is_read_only(file)) {
                    (false, _) => " (a new file)",
                    (true, true) => " (read-only, so you will have to do this)",
                    (true, false) => "",
                };
                say(format!("  add to the top of {}{state}:", shown(file)));
                for line in block.text().lines() {
                    say(format!("      {line}"));
                }
            }
            Self::OwnFile { path, summary, .. } => say(format!("  write {}: {summary}", shown(path))),
            Self::Mcp { client, nexus } => say(format!("  run {}", shell_words(&client.adding(nexus)))),
        }
    }

    pub fn make(&self, record: &mut Record) -> Result<()> {
        match self {
            Self::Block { file, block } => add_block(file, block, record),
            Self::OwnFile { path, content, .. } => {
                record.make_folder_of(path)?;
                record.own_files.insert(path.clone());
                record.save()?;
                files::write(path, content)
            }
            Self::Mcp { client, .. } if client.has_nexus() => {
                say(format!("  {} has a server named nexus already, which stays as it is.", client.program()));
                Ok(())
            }
            Self::Mcp { client, nexus } => {
                // The only entry that is stored afterwards: after a failure, the next run must try again.
                mcp::run(&client.adding(nexus))?;
                record.mcp_clients.insert(*client);
                record.save()
            }
        }
    }
}

/// The file is read only now, since the user may have edited it while the question was open.
fn add_block(file: &Path, block: &Block, record: &mut Record) -> Result<()> {
    let real = files::behind_links(file);
    if files::is_read_only(file) {
        let link = if real == file { String::new() } else { format!(" (a link to {})", shown(&real)) };
        bail!(
            "{}{link} is read-only. If a tool such as Nix's home-manager makes it, add the lines above there; \
             or make it writable and run this again",
            shown(file)
        );
    }
    let old = files::read(file)?;
    if old.is_none() {
        record.make_folder_of(&real)?;
        record.created.insert(real);
    }
    record.edited.insert(file.into());
    record.save()?;
    files::write(file, &block.added_to(&old.unwrap_or_default()))
}
