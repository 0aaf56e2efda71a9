//! The tool that closes terminals and removes worktrees. The right to one is no right to the other: a client can open a
//! terminal in any worktree of the user's.

use super::{
    access::{LASTING_TAG, Policy, Server, check_not_only_read},
    choosing::{self, Leftover, TerminalsAndWorktrees},
    tool::{Nature, Tool},
};
use crate::{
    client::{
        checkout::{Checkout, Removal, RemovalResult},
        close::{self, CloseOrder, CloseReport},
        own,
        select::Target,
        stop::Stop,
    },
    protocol::{state::Terminal, text::shorten},
};
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CloseTerminals {
    /// Names, ids, globs or @tags. A worktree still answers to the name of a terminal that has closed
    terminals: Vec<String>,
    /// Whether to end one that is busy, too. This deletes no work. Default false
    force: Option<bool>,
    /// Whether to remove each one's worktree and branch, unless they hold uncommitted or unmerged work. Default false
    remove_worktree: Option<bool>,
    /// With remove_worktree: delete that work too, for good. It takes exact names, and no globs. Default false
    discard_work: Option<bool>,
    /// The repository, for the worktree of a closed terminal that you did not start
    cwd: Option<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
pub struct Closings {
    results: Vec<Closing>,
}

#[derive(Serialize, JsonSchema)]
struct Closing {
    name: String,
    /// closed, skipped (it is busy; see force), refused or failed
    result: String,
    reason: String,
    /// Null unless it has closed in a worktree that nexus made
    worktree: Option<WorktreeResult>,
}

#[derive(Serialize, JsonSchema)]
struct WorktreeResult {
    path: String,
    branch: String,
    /// removed, kept or failed
    result: &'static str,
    /// Why it was kept, or what was deleted with it
    reason: String,
}

/// What a client may do to a worktree.
#[derive(Clone, Copy, PartialEq)]
enum WorktreeRight {
    None,
    RemoveIfItHasNoWork,
    DiscardWork,
}

impl Tool for CloseTerminals {
    const NAME: &str = "close_terminals";
    const NATURE: Nature = Nature::Acts;
    const DESCRIPTION: &str = "Close terminals that you started, and perhaps remove their worktrees. One that is at work, \
        asks a question or holds text is skipped, and a worktree that holds work is kept: each result says why. Merge the \
        branch that you want first. The user's terminals and worktrees are theirs to close.";
    type Output = Closings;

    fn call(self, server: &Server, _: &Stop) -> Result<Closings> {
        let TerminalsAndWorktrees { targets, mut leftovers } =
            choosing::with_worktrees(&self.terminals, self.cwd.as_deref(), server)?;
        if self.remove_worktree != Some(true) && !targets.is_empty() {
            // There is nothing to do for what a glob has found beside the terminals.
            leftovers.retain(|leftover| leftover.exact);
        }
        let are_all_named = targets.iter().all(|one| one.exact) && leftovers.iter().all(|one| one.exact);
        if self.discard_work == Some(true) && self.remove_worktree != Some(true) {
            bail!("discard_work deletes work with its worktree; set remove_worktree too");
        } else if self.discard_work == Some(true) && !are_all_named {
            bail!("discard_work deletes work for good, so it takes no glob or tag; name each one");
        }

        let is_own = own::test();
        let mut allowed = Vec::new();
        let mut refusals = Vec::new();
        for target in targets {
            match self.check(&target, is_own(&target.peer.terminal), server) {
                Ok(()) => allowed.push(target),
                Err(objection) => refusals.push(Closing::refused(&target.peer.terminal, objection.to_string())),
            }
        }
        if allowed.is_empty() && leftovers.is_empty() {
            let reasons: Vec<_> = refusals.into_iter().map(|refusal| refusal.reason).collect();
            bail!("Nothing was closed: {}", reasons.join(". "));
        }

        let peers: Vec<_> = allowed.iter().map(|target| target.peer.clone()).collect();
        let reports = close::close(&peers, CloseOrder { remove_worktree: false, force: self.force == Some(true) });
        let mut results = Vec::new();
        for (report, Target { peer, exact, .. }) in reports.into_iter().zip(&allowed) {
            let right = right_to(&report, *exact, is_lasting_worker(&peer.terminal), server);
            results.push(self.see_to_worktree(report, &peer.checkout(), right).into());
        }
        for Leftover { checkout, exact } in leftovers {
            let report = close::clear(&checkout, CloseOrder::default());
            let right = right_to(&report, exact, false, server);
            results.push(self.see_to_worktree(report, &checkout, right).into());
        }
        results.extend(refusals);
        Ok(Closings { results })
    }
}

impl CloseTerminals {
    fn check(&self, target: &Target, is_own: bool, server: &Server) -> Result<()> {
        let terminal = &target.peer.terminal;
        let name = &terminal.name;
        check_not_only_read(terminal, is_own, "close it")?;
        if terminal.task.is_some() {
            bail!("{name} is a task; use kill_task");
        }
        let is_forced = self.force == Some(true);
        match server.policy {
            _ if server.owns(terminal) => Ok(()),
            _ if is_lasting_worker(terminal) && !is_forced => Ok(()),
            Policy::AllowForce if target.exact => Ok(()),
            Policy::AllowForce => bail!("{name} is not yours, so a glob or a tag does not close it; name it"),
            _ if is_lasting_worker(terminal) => {
                bail!("{name} was started over another connection, so you can close it only without force")
            }
            _ => bail!(
                "{name} is the user's terminal, which you cannot close unless they start this server with --allow-force"
            ),
        }
    }

    /// `report` has found the worktree, and has left it alone.
    fn see_to_worktree(&self, mut report: CloseReport, checkout: &Checkout, right: WorktreeRight) -> CloseReport {
        let Some(worktree) = report.worktree.as_mut().filter(|_| self.remove_worktree == Some(true)) else {
            return report;
        };
        if right == WorktreeRight::None {
            worktree.reason = "you did not make it over this connection, so it is the user's to remove".into();
            return report;
        }
        let wants_to_discard = self.discard_work == Some(true);
        let discards = wants_to_discard && right == WorktreeRight::DiscardWork;
        let mut report = close::clear(checkout, CloseOrder { remove_worktree: true, force: discards });
        if wants_to_discard
            && !discards
            && report.kept_worktree()
            && let Some(worktree) = &mut report.worktree
        {
            worktree.reason +=
                "; you can discard work only in a worktree that you made over this connection, by its name";
        }
        report
    }
}

fn right_to(found: &CloseReport, is_named: bool, is_lasting_worker: bool, server: &Server) -> WorktreeRight {
    let Some(worktree) = &found.worktree else { return WorktreeRight::None };
    let is_own = server.holdings.has_worktree(Path::new(&worktree.path));
    // A terminal may have gone into the worktree of another.
    let has_its_name = worktree.branch == found.name;
    if is_own && has_its_name {
        WorktreeRight::DiscardWork
    } else if is_own || is_lasting_worker && has_its_name || is_named && server.policy == Policy::AllowForce {
        WorktreeRight::RemoveIfItHasNoWork
    } else {
        WorktreeRight::None
    }
}

/// The user takes one for their own by removing its tag.
fn is_lasting_worker(terminal: &Terminal) -> bool {
    terminal.windowless && terminal.tags.iter().any(|tag| tag == LASTING_TAG)
}

impl Closing {
    fn refused(terminal: &Terminal, reason: String) -> Self {
        Self { name: terminal.name.clone(), result: "refused".into(), reason, worktree: None }
    }
}

impl From<CloseReport> for Closing {
    fn from(report: CloseReport) -> Self {
        Self {
            name: report.name,
            result: report.result.to_string(),
            reason: shorten(&report.reason, 500),
            worktree: report.worktree.map(Into::into),
        }
    }
}

impl From<Removal> for WorktreeResult {
    fn from(Removal { path, branch, result, reason }: Removal) -> Self {
        let result = match result {
            RemovalResult::Removed => "removed",
            RemovalResult::Kept => "kept",
            RemovalResult::Failed => "failed",
        };
        Self { path, branch, result, reason: shorten(&reason, 500) }
    }
}
