//! `nexus diff`.

pub mod leftovers;
mod sink;

use super::{exit::Exit, print};
use crate::{
    cli::{
        completion,
        targets::{Reach, Targets},
    },
    client::{
        checkout::{self, Changes, Checkout, DiffStyle, NoRepository},
        in_batches,
        stop::Stop,
    },
    protocol::text::printable,
};
use anyhow::{Context, Result};
use leftovers::WithLeftovers;
use serde::Serialize;
use sink::Sink;
use std::io::{self, IsTerminal};

/// The width of `--stat` away from a terminal, as git has it.
const PLAIN_COLUMNS: usize = 80;

/// Show each terminal's work against its base: committed or not, new files included
///
/// The base of a worktree from `nexus spawn` is where that started. Elsewhere it is where the branch left main or master.
/// In its repository, a worktree still answers to the name of a terminal that has closed.
#[derive(clap::Args)]
#[command(mut_arg("targets", |arg| arg.add(completion::terminals_and_worktrees())))]
pub struct Args {
    #[command(flatten)]
    targets: Targets,
    /// A line for each file, in place of the patch
    #[arg(long)]
    stat: bool,
    /// Compare with where each left this branch, tag or commit
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Do not use git's pager
    #[arg(long)]
    no_pager: bool,
    /// Print a JSON array of the counts
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    /// `None` for this machine.
    host: Option<&'a str>,
    #[serde(flatten)]
    changes: Changes,
}

pub fn run(args: &Args) -> Result<Exit> {
    let WithLeftovers { targets, leftovers, down } = leftovers::choose(&args.targets, Reach::Listing)?;
    let checkouts: Vec<_> = targets.iter().map(|target| target.peer.checkout()).chain(leftovers).collect();
    let counted = in_batches(&checkouts, |one| one.changes(args.base.as_deref()).with_context(|| one.label()));
    let mut found = Vec::new();
    let mut failed = down;
    for (index, (checkout, changes)) in checkouts.iter().zip(counted).enumerate() {
        match changes {
            Ok(changes) => found.push((checkout, changes)),
            Err(error) if error.is::<NoRepository>() && targets.get(index).is_some_and(|target| !target.exact) => {}
            Err(error) => {
                print::note(printable(&format!("nexus: {error:#}")));
                failed += 1;
            }
        }
    }
    let done = found.len();
    if args.json {
        let rows = found.into_iter().map(|(one, changes)| Row { name: &one.name, host: one.host(), changes });
        print::json(&rows.collect::<Vec<_>>());
    } else if done + failed == 0 {
        print::note("nexus: no terminal in a git repository matches; `nexus ls` shows where each is");
    } else if done > 0 {
        show(&found, args)?;
    }
    Ok(if done == 0 { Exit::Nothing } else { Exit::of_count(done, done + failed) })
}

fn show(found: &[(&Checkout, Changes)], args: &Args) -> Result<()> {
    let on_terminal = io::stdout().is_terminal();
    let style = DiffStyle {
        stat: args.stat.then(|| print::columns().unwrap_or(PLAIN_COLUMNS)),
        colour: checkout::colours_diffs(on_terminal),
    };
    // One patch that goes to a file or a pipe is fit for `git apply`.
    let has_headings = found.len() > 1 || on_terminal || args.stat;
    let mut sink = Sink::open(if on_terminal && !args.no_pager { checkout::pager() } else { None })?;
    let reader_left = Stop::default();
    let mut result = Ok(());
    for (index, (checkout, changes)) in found.iter().enumerate() {
        if has_headings {
            let gap = if index > 0 { "\n" } else { "" };
            sink.write(format!("{gap}{}\n", heading(checkout, changes, style)).as_bytes(), &reader_left);
        }
        if changes.files > 0 && !reader_left.has_come() {
            let shown =
                checkout.diff(args.base.as_deref(), style, &reader_left, |piece| sink.write(piece, &reader_left));
            result = result.and(shown.with_context(|| checkout.label()));
        }
    }
    sink.finish().and(result)
}

fn heading(checkout: &Checkout, changes: &Changes, style: DiffStyle) -> String {
    let mut name = checkout.label();
    if let Some(branch) = changes.branch.as_ref().filter(|branch| **branch != checkout.name) {
        name += &format!(" on {branch}");
    }
    let line = format!("── {}: {} ──", printable(&name), changes.summary());
    if style.colour { format!("\x1b[1m{line}\x1b[m") } else { line }
}
