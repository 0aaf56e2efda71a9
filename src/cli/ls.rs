//! `nexus ls`.

use super::{exit::Exit, print};
use crate::{
    client::{self, select},
    config::Icons,
    protocol::{state::Terminal, text::shorten},
    registry,
};
use anyhow::Result;

/// List every terminal and what it is doing
#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let entries = registry::list()?;
    if args.json {
        print::line(format_args!(
            "[{}]",
            entries.iter().map(|entry| entry.json.trim()).collect::<Vec<_>>().join(",\n ")
        ));
        return Ok(Exit::Done);
    }
    let icons = print::load_config().title.icons;
    client::catalog().problems.iter().for_each(|problem| print::note(format_args!("nexus: {problem}")));
    if entries.is_empty() {
        print::note(select::NO_TERMINALS);
        return Ok(Exit::Done);
    }
    let own = select::own(&entries).map(|entry| &entry.terminal.id);
    let header = ["NAME", "STATE", "FOR", "PROGRAM", "DIRECTORY", "NOTES"].map(String::from).to_vec();
    let rows = entries.iter().map(|entry| row(&entry.terminal, icons, own == Some(&entry.terminal.id)));
    print::line(print::table(&[header].into_iter().chain(rows).collect::<Vec<_>>(), print::columns()).join("\n"));
    Ok(Exit::Done)
}

fn row(terminal: &Terminal, icons: Icons, is_own: bool) -> Vec<String> {
    let status = &terminal.status;
    let notes = [
        is_own.then(|| "this terminal".into()),
        status.draft.then(|| "draft".into()),
        terminal.muted.then(|| "muted".into()),
        (terminal.queued > 0).then(|| format!("{} queued", terminal.queued)),
        status.agent_exited.then(|| "agent exited".into()),
        (!terminal.tags.is_empty()).then(|| format!("@{}", terminal.tags.join(" @"))),
    ];
    let folder: String =
        shorten(&print::tilde(&terminal.cwd).chars().rev().collect::<String>(), 36).chars().rev().collect();
    let notes = notes.into_iter().flatten().collect::<Vec<String>>().join(", ");
    let state = format!("{} {}", icons.of(status.state), status.state);
    vec![terminal.name.clone(), state, age(&terminal.since), shorten(&status.program, 20), folder, notes]
}

fn age(since: &str) -> String {
    match humantime::parse_rfc3339(since).ok().and_then(|time| time.elapsed().ok()).map_or(0, |age| age.as_secs()) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}
