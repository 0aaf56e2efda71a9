//! The git checkout that a terminal works in, on any machine.

pub use crate::worktree::{Changes, DiffStyle, NoRepository, Removal, RemovalResult, colours_diffs, pager};

use super::{
    call::{Answer, Call},
    fleet::Fleet,
    machine::Machine,
    peer::Peer,
    stop::Stop,
};
use crate::worktree::Worktree;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// What is asked of a checkout. Like a [`Call`], it crosses ssh.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckoutOrder {
    Count {
        base: Option<String>,
    },
    Diff {
        base: Option<String>,
        style: DiffStyle,
    },
    /// Answered only if it is a worktree that nexus made, which is removed or kept as `fate` says.
    Dispose {
        fate: Fate,
    },
}

/// What is to become of a worktree once its terminal has closed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    #[default]
    Keep,
    RemoveUnlessItHasWork,
    RemoveAnyway,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckoutNews {
    Changes(Changes),
    NoRepository,
    /// A piece of git's output.
    Diff(Vec<u8>),
    Removal(Removal),
}

#[derive(Clone)]
pub struct Checkout {
    machine: Machine,
    /// That of its terminal, which may have closed.
    pub name: String,
    /// Any folder in it.
    folder: PathBuf,
}

impl Peer {
    pub fn checkout(&self) -> Checkout {
        Checkout {
            machine: self.machine.clone(),
            name: self.terminal.name.clone(),
            folder: self.terminal.cwd.clone().into(),
        }
    }
}

/// The worktrees that nexus made in the repository around `folder`, less those whose name an open terminal has.
pub fn left_behind(folder: &Path, here: &Fleet) -> Vec<Checkout> {
    let is_left = |worktree: &Worktree| here.members.iter().all(|member| member.peer.terminal.name != worktree.name());
    let checkout = |worktree: Worktree| Checkout {
        machine: Machine::default(),
        name: worktree.name().into(),
        folder: worktree.path,
    };
    Worktree::all_beside(folder).into_iter().filter(is_left).map(checkout).collect()
}

impl Checkout {
    /// Its machine's name in `--host`; `None` for this machine.
    pub fn host(&self) -> Option<&str> {
        self.machine.host()
    }

    /// Its terminal's folder; for a worktree that was left behind, the top.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Its name for people, with its host if that is another machine.
    pub fn label(&self) -> String {
        self.host().map_or(self.name.clone(), |host| format!("{host}:{}", self.name))
    }

    /// How much its work differs from its base, or from where it left `base`. This runs git, and can take seconds.
    /// The error is [`NoRepository`] if it is a plain folder.
    pub fn changes(&self, base: Option<&str>) -> Result<Changes> {
        let mut changes = None;
        self.order(CheckoutOrder::Count { base: base.map(Into::into) }, &Stop::default(), |news| match news {
            CheckoutNews::Changes(counted) => changes = Some(Ok(counted)),
            CheckoutNews::NoRepository => changes = Some(Err(NoRepository(self.folder.clone()))),
            _ => {}
        })?;
        Ok(changes.context("its answer is unknown to this version; upgrade nexus")??)
    }

    /// Passes on the diff piece by piece, until the stop. It holds whatever the files do, escapes included.
    pub fn diff(&self, base: Option<&str>, style: DiffStyle, stop: &Stop, mut take: impl FnMut(&[u8])) -> Result<()> {
        self.order(CheckoutOrder::Diff { base: base.map(Into::into), style }, stop, |news| {
            if let CheckoutNews::Diff(piece) = news {
                take(&piece);
            }
        })
    }

    /// The start of the diff, of at most `limit` bytes, and whether more follows.
    pub fn diff_start(&self, base: Option<&str>, style: DiffStyle, limit: usize) -> Result<(String, bool)> {
        let (stop, mut bytes) = (Stop::default(), Vec::new());
        self.diff(base, style, &stop, |piece| {
            bytes.extend_from_slice(piece);
            if bytes.len() > limit {
                stop.stop();
            }
        })?;
        bytes.truncate(limit);
        Ok((String::from_utf8_lossy(&bytes).into(), stop.has_come()))
    }

    /// `None` unless it is a worktree that nexus made. One that a terminal is in always stays.
    pub fn dispose(&self, fate: Fate) -> Result<Option<Removal>> {
        let mut removal = None;
        self.order(CheckoutOrder::Dispose { fate }, &Stop::default(), |news| {
            if let CheckoutNews::Removal(done) = news {
                removal = Some(done);
            }
        })?;
        Ok(removal)
    }

    fn order(&self, order: CheckoutOrder, stop: &Stop, mut tell: impl FnMut(CheckoutNews)) -> Result<()> {
        self.machine.call(Call::Checkout { folder: self.folder.clone(), order }, stop, &mut |answer| {
            if let Answer::Checkout(news) = answer {
                tell(news);
            }
        })
    }
}
