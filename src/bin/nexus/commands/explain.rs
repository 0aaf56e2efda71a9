//! `nexus explain`.

use super::{exit::Exit, print};
use crate::{
    cli::targets::{Reach, Targets},
    client::peer::Explained,
    protocol::text::shorten,
};
use anyhow::Result;

/// Show why a terminal is in its state: the rule that decided, and the evidence
#[derive(clap::Args)]
#[command(mut_arg("hosts", |arg| arg.hide(true)))]
pub struct Args {
    /// Print a JSON object: the terminal's fields and the evidence
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    targets: Targets,
}

pub fn run(args: &Args) -> Result<Exit> {
    args.targets.options.refuse_hosts()?;
    let explained = args.targets.one(Reach::Listing)?.peer.explain()?;
    if args.json {
        print::json(&explained);
    } else {
        print::line(print::table(&rows(&explained), None).join("\n"));
    }
    Ok(Exit::Done)
}

fn rows(Explained { terminal, evidence }: &Explained) -> Vec<Vec<String>> {
    let status = &terminal.status;
    let kernel = &evidence.kernel;
    let either = |flag: bool, yes: &'static str, no: &'static str| if flag { yes } else { no };
    let mut rows = Vec::new();
    let mut add = |label: &str, value: String| {
        if !value.is_empty() {
            rows.push(vec![label.to_string(), value]);
        }
    };
    add("terminal", format!("{} ({}, {})", terminal.name, terminal.short_id(), terminal.tty));
    add(
        "state",
        format!(
            "{}{}, {}",
            status.state,
            either(status.draft, " with a draft", ""),
            either(status.ready, "ready", "not ready")
        ),
    );
    add("because", status.reason.clone());
    add("kind", format!("{}, profile {}", status.kind.name(), evidence.profile.as_deref().unwrap_or("none")));
    add("rules", status.rules.map(|rules| rules.to_string()).unwrap_or_default());
    for process in &kernel.processes {
        add("foreground", format!("{} {}", process.pid, shorten(&process.argv.join(" "), 100)));
    }
    let reading = kernel.reading.map_or("", |reading| either(reading, ", being read", ", not being read"));
    let mode = either(kernel.canonical, "canonical", "raw");
    let echo = either(kernel.echo, "on", "off");
    add("tty", format!("{mode}, echo {echo}{reading}{}", either(kernel.unread, ", input unread", "")));
    let screen = either(evidence.alt_screen, "alternate", "main");
    let paste = either(evidence.bracketed_paste, "on", "off");
    add("screen", format!("{screen}, bracketed paste {paste}, silent for {} ms", evidence.quiet_ms));
    let place = format!("row {}, column {}", evidence.cursor_row, evidence.cursor_col);
    let shown = either(evidence.cursor_visible, "visible", "hidden");
    add("cursor", format!("{place}, {shown}, after \"{}\"", shorten(&evidence.cursor_line, 80)));
    add("title", evidence.title.clone());
    add("reports", evidence.report.clone().unwrap_or_default());
    add(
        "hooks",
        evidence.last_mark.clone().filter(|_| status.hooked).map_or("none".into(), |mark| format!("last mark {mark}")),
    );
    if let Some(dialog) = &status.dialog {
        add("dialog", dialog.id.clone());
        for line in dialog.text.lines() {
            add("", line.into());
        }
    }
    add("last sender", evidence.last_sender.clone().unwrap_or_default());
    for problem in &evidence.problems {
        add("problem", problem.clone());
    }
    add("hint", evidence.hint.clone().unwrap_or_default());
    rows
}
