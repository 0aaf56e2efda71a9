//! Closing terminals, and clearing their worktrees away.

use super::{
    call::{Answer, Call},
    checkout::{Checkout, Fate, Removal, RemovalResult},
    in_parallel, own,
    peer::Peer,
    stop::Stop,
};
use crate::{config, sys};
use anyhow::Result;
use serde::Serialize;

#[derive(Clone, Copy, Default)]
pub struct CloseOrder {
    /// Only ever one that nexus made.
    pub remove_worktree: bool,
    /// Also a busy terminal, and a worktree that holds work.
    pub force: bool,
}

/// One element of `nexus close --json`.
#[derive(Clone, Debug, Serialize)]
pub struct CloseReport {
    /// `None` if only its worktree was left.
    pub id: Option<String>,
    pub name: String,
    pub host: String,
    pub result: CloseResult,
    /// Why it is still open, or why nothing is known of its worktree. It may be empty.
    pub reason: String,
    /// `None` unless it has closed in a worktree that nexus made.
    pub worktree: Option<Removal>,
    /// Its name for people.
    #[serde(skip)]
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CloseResult {
    Closed,
    /// It is busy.
    Skipped,
    Failed,
}

impl CloseOrder {
    fn fate(self) -> Fate {
        match self {
            Self { remove_worktree: false, .. } => Fate::Keep,
            Self { force: false, .. } => Fate::RemoveUnlessItHasWork,
            Self { force: true, .. } => Fate::RemoveAnyway,
        }
    }
}

impl Peer {
    /// Returns once it has gone; or, without `force`, with the work for whose sake it stays.
    fn end(&self, force: bool) -> Result<Option<String>> {
        let mut work = None;
        self.machine.call(Call::End { id: self.terminal.id.clone(), force }, &Stop::default(), &mut |answer| {
            if let Answer::Busy(busy) = answer {
                work = Some(busy);
            }
        })?;
        Ok(work)
    }
}

/// All terminals end before any worktree goes, since two may share one. The caller's own terminal never ends.
pub fn close(peers: &[Peer], order: CloseOrder) -> Vec<CloseReport> {
    let is_own = own::test();
    let mut reports = in_parallel(peers, |_, peer| {
        let (result, reason) = if is_own(&peer.terminal) {
            (CloseResult::Failed, "this command runs in it; use `exit`".into())
        } else {
            match peer.end(order.force) {
                Ok(None) => (CloseResult::Closed, String::new()),
                Ok(Some(work)) => (CloseResult::Skipped, work),
                Err(error) => (CloseResult::Failed, format!("{error:#}")),
            }
        };
        let terminal = peer.terminal.clone();
        CloseReport {
            id: Some(terminal.id),
            name: terminal.name,
            host: terminal.host,
            result,
            reason,
            worktree: None,
            label: peer.label(),
        }
    });
    for (report, peer) in reports.iter_mut().zip(peers).filter(|(report, _)| report.result == CloseResult::Closed) {
        report.dispose(&peer.checkout(), order);
    }
    reports
}

/// For a worktree whose terminal has closed before.
pub fn clear(checkout: &Checkout, order: CloseOrder) -> CloseReport {
    let mut report = CloseReport {
        id: None,
        name: checkout.name.clone(),
        host: sys::hostname(),
        result: CloseResult::Closed,
        reason: String::new(),
        worktree: None,
        label: checkout.label(),
    };
    report.dispose(checkout, order);
    report
}

impl CloseReport {
    fn dispose(&mut self, checkout: &Checkout, order: CloseOrder) {
        match checkout.dispose(order.fate()) {
            Ok(removal) => self.worktree = removal,
            Err(error) => self.reason = format!("its worktree, if it has one, is untouched: {error:#}"),
        }
    }

    pub fn kept_worktree(&self) -> bool {
        self.worktree.as_ref().is_some_and(|removal| removal.result == RemovalResult::Kept)
    }

    /// Whether the order has had its effect. To keep a worktree for its work is part of closing a terminal.
    pub fn succeeded(&self) -> bool {
        let removal = self.worktree.as_ref().map(|removal| removal.result);
        match self.id {
            Some(_) => self.result == CloseResult::Closed && removal != Some(RemovalResult::Failed),
            None => removal == Some(RemovalResult::Removed),
        }
    }

    /// What follows its result, for people. It may be empty.
    pub fn details(&self) -> String {
        let Some(Removal { path, branch, result, reason }) = &self.worktree else { return self.reason.clone() };
        let path = config::tilde(path);
        match (result, reason.as_str()) {
            (RemovalResult::Removed, "") => format!("removed its worktree and the branch {branch}"),
            (RemovalResult::Removed, _) => format!("removed its worktree: {reason}"),
            (RemovalResult::Kept, "") => format!("kept {path}"),
            (RemovalResult::Kept, _) => format!("kept {path}: {reason}"),
            (RemovalResult::Failed, _) => format!("could not remove {path}: {reason}"),
        }
    }
}
