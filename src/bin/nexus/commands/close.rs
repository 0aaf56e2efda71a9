//! `nexus close`.

use super::{
    diff::leftovers::{self, WithLeftovers},
    exit::Exit,
    print,
};
use crate::{
    cli::{
        completion,
        targets::{Reach, Targets},
    },
    client::close::{self, CloseOrder, CloseReport, CloseResult},
    protocol::text::shell_words,
};
use anyhow::Result;

/// End terminals, with or without a window, and perhaps remove their worktrees
///
/// A terminal that is at work, asks something, has a half-typed line or holds text is skipped. In its repository, a
/// worktree still answers to the name of a terminal that has closed.
#[derive(clap::Args)]
#[command(mut_arg("targets", |arg| arg.add(completion::terminals_and_worktrees())))]
pub struct Args {
    #[command(flatten)]
    targets: Targets,
    /// Remove each one's worktree and branch, if `nexus spawn` made them and they hold no uncommitted or unmerged work
    #[arg(long)]
    remove_worktree: bool,
    /// End busy terminals too; with --remove-worktree, delete the work as well
    #[arg(long)]
    force: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let WithLeftovers { targets, leftovers, down } = leftovers::choose(&args.targets, Reach::Typing)?;
    let peers: Vec<_> = targets.into_iter().map(|target| target.peer).collect();
    let order = CloseOrder { remove_worktree: args.remove_worktree, force: args.force };
    let mut reports = close::close(&peers, order);
    reports.extend(leftovers.iter().map(|leftover| close::clear(leftover, order)));
    if args.json {
        print::json(&reports);
    } else {
        for line in print::table(&reports.iter().map(row).collect::<Vec<_>>(), None) {
            print::line(line);
        }
        advise(&reports, order);
    }
    Ok(Exit::of_count(reports.iter().filter(|report| report.succeeded()).count(), reports.len() + down))
}

fn row(report: &CloseReport) -> Vec<String> {
    let sign = match report.result {
        _ if report.succeeded() => '✓',
        CloseResult::Skipped => '-',
        CloseResult::Closed if report.kept_worktree() => '-',
        _ => '✗',
    };
    let result = if report.id.is_some() { report.result.to_string() } else { "was closed".into() };
    vec![format!("{sign} {}", report.label), result, report.details()]
}

fn advise(reports: &[CloseReport], order: CloseOrder) {
    if reports.iter().any(|report| report.result == CloseResult::Skipped) {
        print::note("nexus: wait for a skipped terminal, or end it with --force");
    }
    let is_kept_here = |report: &&CloseReport| report.kept_worktree() && report.label == report.name;
    let kept: Vec<_> = reports
        .iter()
        .filter(is_kept_here)
        .filter_map(|report| Some(report.worktree.as_ref()?.branch.clone()))
        .collect();
    let names = if kept.len() == 1 { shell_words(&kept) } else { "NAME".into() };
    match order {
        _ if kept.is_empty() => {}
        CloseOrder { remove_worktree: false, .. } => {
            print::note(format_args!(
                "nexus: in the repository, `nexus close {names} --remove-worktree` clears it away"
            ));
        }
        CloseOrder { force: false, .. } => print::note(format_args!(
            "nexus: in the repository, `nexus diff {names}` shows the work, and `nexus close {names} --remove-worktree --force` deletes it"
        )),
        CloseOrder { force: true, .. } => {}
    }
}
