//! `nexus restore`.

use super::{
    exit::{Exit, Usage},
    print,
};
use crate::{
    cli::{
        completion,
        targets::{Reach, TargetOptions, Targets},
    },
    client::restore::{Choice, Place, RestoreReport, RestoreResult, Restorer, TMUX_SESSION},
    config,
    protocol::text::{cells, printable},
};
use anyhow::{Result, bail};

/// Bring closed terminals back, with their names, folders, agents and held text
///
/// An agent is started on its own conversation, never with its opening prompt. No other command runs again, and held text
/// comes back paused. `nexus ls --closed` lists what can be restored.
#[derive(clap::Args)]
#[command(override_usage = "nexus restore [OPTIONS] <TARGET... | --all>")]
#[command(mut_arg("to", |arg| arg.add(completion::closed_terminals())))]
#[command(mut_arg("except", |arg| arg.add(completion::closed_terminals())))]
#[command(mut_arg("all", |arg| arg.help("All that died or lost their window, and none that were exited or closed on purpose")))]
#[command(mut_arg("state", |arg| arg.hide(true)), mut_arg("hosts", |arg| arg.hide(true)))]
pub struct Args {
    /// A name, a glob, an @tag or an id from `nexus ls --closed`
    #[arg(value_name = "TARGET", value_delimiter = ',', add = completion::closed_terminals())]
    targets: Vec<String>,
    /// Give each a tmux window; otherwise it has none until `nexus attach`
    #[arg(long)]
    tmux: bool,
    /// Say what would come back, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove what is stored of them instead; with --all, of every closed terminal
    #[arg(long, conflicts_with_all = ["tmux", "dry_run", "json"])]
    forget: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: TargetOptions,
}

pub fn run(args: &Args) -> Result<Exit> {
    let targets = args.options.with_words(&args.targets);
    targets.require()?;
    args.options.refuse_for_closed()?;
    if !targets.words().is_empty() && args.options.broadcasts() {
        return Err(Usage::error("give either names, or options such as --all"));
    }
    print::load_config();
    let restorer = Restorer::new(|| print::note("nexus: waiting for another restore to finish"))?;
    print::problems(&restorer.survey.problems);
    let choice = choose(&restorer, &targets, args.forget)?;
    if args.forget {
        return forget(&restorer, &choice);
    }
    let width = choice.closed.iter().map(|closed| cells(&closed.saved.name)).max().unwrap_or(0);
    let place = if args.tmux { Place::Tmux } else { Place::NoWindow };
    let reports = restorer.restore(&choice, place, args.dry_run, |report| {
        if !args.json {
            print::line(describe(report, width));
        }
    })?;
    if args.json {
        print::json(&reports);
    } else if let Some(advice) = advice(&reports, place, restorer.survey.closed.len()) {
        print::note(advice);
    }
    let count = |result| reports.iter().filter(|report| report.result == result).count();
    if count(RestoreResult::Partial) > 0 {
        return Ok(Exit::Partial);
    }
    Ok(Exit::of_count(reports.len() - count(RestoreResult::Failed), reports.len()))
}

/// Words reach any closed terminal. Options alone reach those that were lost by accident, unless they are to be forgotten.
fn choose<'a>(restorer: &'a Restorer, targets: &Targets, is_to_forget: bool) -> Result<Choice<'a>> {
    let mut choice = if !targets.words().is_empty() {
        restorer.choose(&targets.words())?
    } else if is_to_forget {
        Choice { closed: restorer.survey.closed.iter().collect(), open: Vec::new() }
    } else {
        restorer.accidents()
    };
    let mut selector = targets.selector(Reach::Listing);
    // The words have done their part, and may have named terminals that are open.
    selector.all |= !selector.to.is_empty();
    selector.to.clear();
    let folders = targets.options.folders();
    let is_chosen = selector.closed_test(&restorer.survey.closed, &folders)?;
    let had_some = !choice.closed.is_empty();
    choice.closed.retain(|closed| is_chosen(closed));
    if had_some && choice.closed.is_empty() {
        bail!("no closed terminal matches; `nexus ls --closed` lists them");
    }
    Ok(choice)
}

fn forget(restorer: &Restorer, choice: &Choice) -> Result<Exit> {
    for closed in &choice.closed {
        restorer.forget(closed)?;
        print::line(format_args!("✓ {}  forgotten", printable(&closed.saved.name)));
    }
    for open in &choice.open {
        print::note(format_args!("nexus: {} is open; only a closed terminal can be forgotten", printable(&open.name)));
    }
    Ok(Exit::of_count(choice.closed.len(), choice.closed.len() + choice.open.len()))
}

/// A line for what came back, and one under it for each note.
fn describe(report: &RestoreReport, width: usize) -> String {
    let sign = match report.result {
        RestoreResult::Restored | RestoreResult::WouldRestore => '✓',
        RestoreResult::Partial => '!',
        RestoreResult::Open => '-',
        RestoreResult::Failed => '✗',
    };
    let mut notes: Vec<_> = report.notes.iter().map(ToString::to_string).collect();
    let what = if matches!(report.result, RestoreResult::Open | RestoreResult::Failed) {
        notes.remove(0)
    } else {
        what_came_back(report)
    };
    let shows_command = report.result == RestoreResult::WouldRestore || report.program.is_none();
    notes.extend(report.command.iter().filter(|_| shows_command).map(|command| format!("$ {command}")));
    let padding = " ".repeat(width.saturating_sub(cells(&report.name)));
    let mut text = printable(&format!("{sign} {}{padding}  {:<8}  {what}", report.name, report.result));
    for note in notes {
        text += &format!("\n    {}", printable(&note));
    }
    text
}

fn what_came_back(report: &RestoreReport) -> String {
    let folder = config::tilde(&report.cwd);
    let place = match (&report.program, &report.conversation) {
        (Some(program), Some(_)) => format!("{program} in {folder}, on its conversation"),
        (Some(program), None) => format!("{program} in {folder}, on a new conversation"),
        (None, _) => format!("a shell in {folder}"),
    };
    match report.queued {
        0 => place,
        1 => format!("{place}; 1 held text, paused"),
        count => format!("{place}; {count} held texts, paused"),
    }
}

/// What to do next. `closed` is how many closed terminals there were.
fn advice(reports: &[RestoreReport], place: Place, closed: usize) -> Option<String> {
    if reports.is_empty() {
        let others = if closed > 0 { "; `nexus ls --closed` lists the others, to restore by name" } else { "" };
        return Some(format!("nexus: no terminal of this machine has died or lost its window{others}"));
    }
    let is_back = |report: &&RestoreReport| matches!(report.result, RestoreResult::Restored | RestoreResult::Partial);
    let first = reports.iter().find(is_back)?;
    let mut steps = Vec::new();
    if place == Place::NoWindow {
        steps.push(format!("`nexus attach {}` shows a terminal", first.name));
    } else if config::tmux_socket().is_none() {
        steps.push(format!("`tmux attach -t {TMUX_SESSION}` shows the windows"));
    }
    if reports.iter().any(|report| report.queued > 0) {
        steps.push("`nexus queue --all` lists the held text, and --resume sends it".into());
    }
    (!steps.is_empty()).then(|| format!("nexus: {}", printable(&steps.join("; "))))
}
