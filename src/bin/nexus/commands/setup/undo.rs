//! `nexus setup --undo`.

use super::{
    SHELLS,
    block::Block,
    files::{self, shown},
    mcp::{self, McpClient},
    places::{BASH_PROFILES, Places},
    plan,
    record::Record,
    say, shell,
};
use crate::{
    cli::{exit::Exit, print},
    internals::{self, real_shell::locate},
    protocol::text::shell_words,
};
use anyhow::{Context, Result, ensure};
use std::{collections::BTreeMap, fs, path::PathBuf};

enum Removal {
    /// `rest` is the file without them.
    Blocks {
        file: PathBuf,
        rest: Vec<u8>,
    },
    File(PathBuf),
    Mcp(McpClient),
}

pub fn run(places: &Places, record: &Record, is_dry_run: bool) -> Result<Exit> {
    let removals = removals(places, record)?;
    if removals.is_empty() {
        say("There is nothing to undo.");
    }
    let mut done = 0;
    for removal in &removals {
        say(removal.description());
        match if is_dry_run { Ok(()) } else { removal.make() } {
            Ok(()) => done += 1,
            Err(error) => super::report(&error),
        }
    }
    if is_dry_run {
        say(super::DRY_RUN);
    } else if done == removals.len() {
        let _ = fs::remove_file(&record.path);
        // The innermost first. One that has got other files since stays.
        for folder in record.folders.iter().rev() {
            let _ = fs::remove_dir(folder);
        }
    }
    if internals::passwd_shell().is_some_and(|path| path.ends_with("/nexus-shell")) {
        print::note("nexus-shell is still your login shell. Change that with chsh before you uninstall it.");
    }
    Ok(Exit::of_count(done, removals.len()))
}

fn removals(places: &Places, record: &Record) -> Result<Vec<Removal>> {
    // The usual files are looked at too: a block may have come from another machine, with no record.
    let mut suspects = vec![places.tmux_config()];
    suspects.extend(SHELLS.map(|shell| places.rc_file(shell)));
    suspects.extend(BASH_PROFILES.map(|name| places.home.join(name)));
    suspects.retain(|file| files::read(file).is_ok());
    suspects.extend(record.edited.iter().cloned());
    // Two names may lead to one file.
    let suspects: BTreeMap<_, _> = suspects.iter().filter_map(|file| Some((file.canonicalize().ok()?, file))).collect();

    let mut blocks: Vec<Block> = SHELLS.map(|shell| shell::block(shell, places)).into();
    blocks.push(plan::tmux_block());
    let mut removals = Vec::new();
    for file in suspects.into_values() {
        let old = files::read(file)?.unwrap_or_default();
        let rest = blocks.iter().fold(old.clone(), |text, block| block.removed_from(&text));
        let real = files::behind_links(file);
        if rest.is_empty() && record.created.contains(&real) {
            removals.push(Removal::File(real));
        } else if rest != old {
            removals.push(Removal::Blocks { file: file.clone(), rest });
        }
    }

    let mut own_files = record.own_files.clone();
    own_files.extend(SHELLS.map(|shell| places.script(shell)));
    removals.extend(own_files.into_iter().filter(|path| path.exists()).map(Removal::File));
    let clients = record.mcp_clients.iter().filter(|client| locate(client.program()).is_some());
    removals.extend(clients.copied().map(Removal::Mcp));
    Ok(removals)
}

impl Removal {
    fn description(&self) -> String {
        match self {
            Self::Blocks { file, .. } => format!("take the nexus block out of {}", shown(file)),
            Self::File(path) => format!("remove {}", shown(path)),
            Self::Mcp(client) => format!("run {}", shell_words(&client.removing())),
        }
    }

    fn make(&self) -> Result<()> {
        match self {
            Self::Blocks { file, rest } => {
                ensure!(!files::is_read_only(file), "{} is read-only; take the block out yourself", shown(file));
                files::write(file, rest)
            }
            Self::File(path) => fs::remove_file(path).with_context(|| format!("cannot remove {}", shown(path))),
            Self::Mcp(client) if client.has_nexus() => mcp::run(&client.removing()),
            Self::Mcp(_) => Ok(()),
        }
    }
}
