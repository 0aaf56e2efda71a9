//! Telling the user what became of a send.

use super::Args;
use crate::{
    cli::print,
    client::{
        machine::Peer,
        plan::Plan,
        send::{Report, Waited},
    },
    protocol::{
        text::printable,
        wire::{Delivery, Outcome},
    },
};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use std::{
    io::{self, IsTerminal},
    time::Duration,
};

pub struct Row {
    pub label: String,
    /// The other machine that it is on.
    pub host: Option<String>,
    pub report: Report,
}

impl Row {
    pub fn new(peer: &Peer, report: Report) -> Self {
        Self { label: peer.label(), host: peer.machine.host().map(Into::into), report }
    }
}

pub fn print(rows: &[Row], args: &Args) {
    if args.json {
        return print::json(&rows.iter().map(|row| &row.report).collect::<Vec<_>>());
    }
    if !args.wait || args.dry_run {
        return lines(rows.iter().filter(|_| !args.quiet)).iter().for_each(print::line);
    }
    // Standard output is for the output alone.
    let outputs = rows.iter().filter_map(|row| Some((row, row.report.waited.as_ref()?)));
    for (index, (row, waited)) in outputs.filter(|pair| pair.1.outcome.is_some()).enumerate() {
        if rows.len() > 1 {
            print::line(format_args!("{}── {} ──", if index > 0 { "\n" } else { "" }, printable(&row.label)));
        }
        print::text(&waited.output);
    }
    let is_plain_success =
        |row: &Row| row.report.waited.as_ref().is_some_and(|w| w.outcome == Some(Outcome::Done) && !w.truncated);
    lines(rows.iter().filter(|row| !is_plain_success(row) && !args.quiet)).iter().for_each(print::note);
}

fn lines<'a>(rows: impl Iterator<Item = &'a Row>) -> Vec<String> {
    let cells = |row: &Row| {
        let (sign, word, detail) = summary(&row.report, row.host.as_deref());
        vec![format!("{sign} {}", row.label), word.into(), detail]
    };
    print::table(&rows.map(cells).collect::<Vec<_>>(), None)
}

fn summary(report: &Report, host: Option<&str>) -> (char, &'static str, String) {
    let (receipt, send_id) = (&report.receipt, report.send_id.as_deref().unwrap_or(""));
    let there = host.map_or(String::new(), |host| format!(" on {host}"));
    if let Some(Waited { outcome: Some(outcome), truncated, exit_code, .. }) = &report.waited {
        let detail = match (outcome, exit_code) {
            (Outcome::Blocked, _) => {
                format!("it needs an answer; after that, `nexus output {send_id}`{there} has the rest")
            }
            (Outcome::Timeout, _) => format!("it goes on; `nexus output {send_id}`{there} has the rest"),
            (Outcome::Closed, _) if host.is_some() => "the program, its terminal or the connection has gone".into(),
            (Outcome::Closed, _) => "the program or its terminal has gone".into(),
            (Outcome::Error, Some(code)) => format!("exit code {code}"),
            (Outcome::Error, None) => "the turn ended in an error".into(),
            _ if *truncated => "the start of the output is missing".into(),
            _ => String::new(),
        };
        return (if *outcome == Outcome::Done { '✓' } else { '✗' }, outcome.name(), detail);
    }
    let detail = match receipt.result {
        Delivery::Skipped => format!("{} ({})", receipt.state, receipt.reason),
        Delivery::Queued => format!("as {send_id} ({})", receipt.reason),
        Delivery::Unconfirmed => format!("{}; look before you send again", receipt.reason),
        _ => receipt.reason.to_string(),
    };
    (receipt.result.sign(), receipt.result.name(), detail)
}

/// A live line for each terminal while `--wait` waits.
pub struct Progress(Vec<ProgressBar>);

impl Progress {
    pub fn new(plans: &[Plan], args: &Args) -> Self {
        if !args.wait || args.quiet || !io::stderr().is_terminal() {
            return Self(Vec::new());
        }
        let all = MultiProgress::new();
        let style = ProgressStyle::with_template("{spinner} {prefix}  {elapsed}  {wide_msg}")
            .unwrap_or(ProgressStyle::default_spinner());
        let bar = |plan: &Plan| {
            let bar = all
                .add(ProgressBar::new_spinner().with_style(style.clone()).with_prefix(printable(&plan.peer.label())));
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        };
        Self(plans.iter().map(bar).collect())
    }

    pub fn show(&self, index: usize, report: &Report) {
        let Some(bar) = self.0.get(index) else { return };
        bar.set_message(summary(report, None).1);
        if report.waited.is_some() {
            bar.finish();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.iter().for_each(ProgressBar::finish_and_clear);
    }
}
