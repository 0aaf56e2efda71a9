//! `nexus explain`.

use super::{exit::Exit, print};
use crate::{
    client::{link, select},
    protocol::{
        state::Terminal,
        text::shorten,
        wire::{Explanation, Query, Reply},
    },
};
use anyhow::Result;

/// Show why a terminal is in its state: the rule that decided, and the evidence
#[derive(clap::Args)]
pub struct Args {
    /// A name, or 8 or more characters of an id
    target: String,
    /// Print a JSON object: the terminal's fields and the evidence
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Both {
    #[serde(flatten)]
    terminal: Terminal,
    #[serde(flatten)]
    evidence: Explanation,
}

pub fn run(args: &Args) -> Result<Exit> {
    let entry = select::one(&args.target)?;
    let mut link = link::connect(&entry, &Query::Explain)?;
    let (Reply::State(terminal), Reply::Explanation(evidence)) = (link.expect(&entry)?, link.expect(&entry)?) else {
        return Err(link::unexpected(&entry));
    };
    let both = Both { terminal: *terminal, evidence: *evidence };
    if args.json {
        print::json(&both);
    } else {
        print::line(print::table(&rows(&both), None).join("\n"));
    }
    Ok(Exit::Done)
}

fn rows(Both { terminal, evidence }: &Both) -> Vec<Vec<String>> {
    let (status, kernel) = (&terminal.status, &evidence.kernel);
    let either = |flag: bool, yes: &'static str, no: &'static str| if flag { yes } else { no };
    let mut rows = Vec::new();
    let mut add = |label: &str, value: String| rows.extend((!value.is_empty()).then(|| vec![label.to_string(), value]));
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
    for process in &kernel.processes {
        add("foreground", format!("{} {}", process.pid, shorten(&process.argv.join(" "), 100)));
    }
    let reading = kernel.reading.map_or("", |reading| either(reading, ", being read", ", not being read"));
    let (mode, echo) = (either(kernel.canonical, "canonical", "raw"), either(kernel.echo, "on", "off"));
    add("tty", format!("{mode}, echo {echo}{reading}{}", either(kernel.unread, ", input unread", "")));
    let (screen, paste) =
        (either(evidence.alt_screen, "alternate", "main"), either(evidence.bracketed_paste, "on", "off"));
    add("screen", format!("{screen}, bracketed paste {paste}, silent for {} ms", evidence.quiet_ms));
    let (row, col, shown) =
        (evidence.cursor_row, evidence.cursor_col, either(evidence.cursor_visible, "visible", "hidden"));
    add("cursor", format!("row {row}, column {col}, {shown}, after \"{}\"", shorten(&evidence.cursor_line, 80)));
    add("title", evidence.title.clone());
    add("reports", evidence.report.clone().unwrap_or_default());
    add(
        "hooks",
        evidence.last_mark.clone().filter(|_| status.hooked).map_or("none".into(), |mark| format!("last mark {mark}")),
    );
    if let Some(dialog) = &status.dialog {
        add("dialog", dialog.id.clone());
        dialog.text.lines().for_each(|line| add("", line.into()));
    }
    add("last sender", evidence.last_sender.clone().unwrap_or_default());
    evidence.problems.iter().for_each(|problem| add("problem", problem.clone()));
    add("hint", evidence.hint.clone().unwrap_or_default());
    rows
}
