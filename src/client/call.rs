//! What can be asked of a machine, and how this machine answers. Calls cross ssh as JSON, so they only ever grow.

use super::{
    conversation, git, link,
    send::{self, Report},
    stop::Stop,
    wait::{self, Goal, Reached},
    watch::{self, Change},
};
use crate::{
    protocol::wire::{Query, Reply, Request},
    registry::{self, Registration},
};
use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    Ping,
    List(Folders),
    Watch,
    Ask {
        id: String,
        query: Query,
    },
    Pictures {
        id: String,
    },
    /// Answered with a report, and with `wait` with a second one.
    Send {
        id: String,
        request: Request,
        wait: Option<Limit>,
    },
    Wait {
        id: String,
        goal: Goal,
        limit: Limit,
    },
}

/// How long to wait; `None` is for ever.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limit {
    pub timeout: Option<Duration>,
}

impl Limit {
    fn deadline(self) -> Option<Instant> {
        self.timeout.and_then(|timeout| Instant::now().checked_add(timeout))
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// A terminal's `state.json`, and whether it is in the folders that were asked about.
    Listed {
        json: String,
        inside: bool,
    },
    Change(Box<Change>),
    /// All that was open when the watch began has been told of.
    UpToDate,
    Reply(Reply),
    Report(Report),
    Reached(Box<Reached>),
}

/// `--cwd` and `--repo`, which only the terminals' own machine can judge.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Folders {
    pub cwd: Option<PathBuf>,
    pub repo: Option<PathBuf>,
}

impl Folders {
    fn test(&self) -> Result<impl Fn(&Path) -> bool> {
        let folder =
            |path: &PathBuf| path.canonicalize().with_context(|| format!("cannot find the folder {}", path.display()));
        let under = self.cwd.as_ref().map(folder).transpose()?;
        let repository = self.repo.as_ref().map(|path| {
            git::shared_folder(&folder(path)?)
                .ok_or_else(|| anyhow!("{} is not in a git repository; use --cwd for a plain folder", path.display()))
        });
        let repository = repository.transpose()?;
        Ok(move |cwd: &Path| {
            under.as_ref().is_none_or(|under| cwd.canonicalize().is_ok_and(|cwd| cwd.starts_with(under)))
                && (repository.is_none()
                    || cwd.canonicalize().ok().and_then(|cwd| git::shared_folder(&cwd)) == repository)
        })
    }
}

/// An error from a send means that nothing was typed.
pub fn carry_out(call: Call, stop: &Stop, tell: &mut dyn FnMut(Answer)) -> Result<()> {
    match call {
        Call::Ping => {}
        Call::List(folders) => {
            let inside = folders.test()?;
            for Registration { terminal, json, .. } in registry::list()? {
                tell(Answer::Listed { json, inside: inside(Path::new(&terminal.cwd)) });
            }
        }
        Call::Watch => {
            watch::watch(|change| tell(change.map_or(Answer::UpToDate, |change| Answer::Change(change.into()))))?
        }
        Call::Ask { id, query } => tell(Answer::Reply(match link::ask(&find(&id)?, &query)? {
            Reply::Turn(turn) => Reply::Turn(conversation::complete(turn)),
            other => other,
        })),
        Call::Pictures { id } => {
            let entry = find(&id)?;
            let mut link = link::connect(&entry, &Query::Pictures)?;
            link.close_at(stop);
            tell(Answer::Reply(link.expect(&entry)?));
            std::iter::from_fn(|| link.next(None).ok()).for_each(|reply| tell(Answer::Reply(reply)));
        }
        Call::Send { id, request, wait } => {
            let (entry, deadline) = (find(&id)?, wait.map(Limit::deadline));
            let mut sent = send::send(&entry, &request, wait.is_some());
            tell(Answer::Report(sent.report.clone()));
            if let Some(deadline) = deadline {
                sent.wait(deadline, stop);
                tell(Answer::Report(sent.report));
            }
        }
        Call::Wait { id, goal, limit } => {
            tell(Answer::Reached(wait::wait(&find(&id)?, &goal, limit.deadline(), stop).into()))
        }
    }
    Ok(())
}

fn find(id: &str) -> Result<Registration> {
    registry::find(id).context("the terminal has closed")
}
