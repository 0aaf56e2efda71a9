//! `nexus dialogs`.

use super::{exit::Exit, print};
use crate::{
    cli::targets::Targets,
    client::peer::Peer,
    protocol::{
        state::Dialog,
        text::{printable, shell_quote, span},
    },
};
use anyhow::Result;
use std::time::SystemTime;

/// List every open dialog with its choices, the oldest first
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    targets: Targets,
    /// Print a JSON array of the terminals that have one, as `nexus ls --json` does
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let chosen = args.targets.choose_or_all()?;
    let mut open: Vec<_> = (chosen.targets.iter())
        .filter_map(|target| Some((&target.peer, target.peer.terminal.status.dialog.as_ref()?)))
        .collect();
    open.sort_by_key(|(peer, _)| &peer.terminal.since);
    if args.json {
        print::json(&open.iter().map(|(peer, _)| &peer.terminal).collect::<Vec<_>>());
    } else if open.is_empty() {
        print::note("No dialog is open.");
    } else {
        let now = SystemTime::now();
        let blocks: Vec<_> = open.iter().map(|(peer, dialog)| describe(peer, dialog, now)).collect();
        print::line(blocks.join("\n\n"));
    }
    Ok(chosen.exit(chosen.targets.len()))
}

fn describe(peer: &Peer, dialog: &Dialog, now: SystemTime) -> String {
    let terminal = &peer.terminal;
    let age = span(terminal.age(now));
    let mut lines = vec![format!("{}: {} in {}, for {age}", peer.label(), terminal.status.program, peer.folder())];
    lines.extend(dialog.lines_without_choices().into_iter().map(|line| format!("  │ {line}")));
    for (number, label) in (1..).zip(&dialog.choices) {
        let note = if dialog.always == Some(number) { "  [always]" } else { "" };
        lines.push(format!("  {number}. {label}{note}"));
    }
    lines.push(format!("  {}", how_to_answer(peer, dialog)));
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}

fn how_to_answer(peer: &Peer, dialog: &Dialog) -> String {
    let host = peer.machine.host().map_or(String::new(), |host| format!(" --host {}", shell_quote(host)));
    let target = shell_quote(&peer.terminal.name) + &host;
    let mut answers = Vec::new();
    // An older proxy does not say which dialogs it can answer.
    if dialog.yes_no || !peer.terminal.takes_any_answer() {
        answers.extend(["approve".to_string(), "deny".to_string()]);
    }
    answers.extend(dialog.always.map(|_| "always".to_string()));
    let count = dialog.choices.len();
    match (answers.is_empty(), count) {
        (true, 0) => return format!("Its keys are not known. Answer it there: nexus attach {target}"),
        (true, _) => answers.extend(["1".to_string(), format!("up to {count}")]),
        (false, 0) => {}
        (false, _) => answers.push(format!("1 to {count}")),
    }
    format!("nexus answer {target} --expect {} {}  # or {}", dialog.id, answers[0], answers[1..].join(", "))
}
