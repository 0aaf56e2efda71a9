//! Telling the user what became of a send.

use super::Args;
use crate::{
    cli::print,
    client::send::{Report, Waited},
    protocol::{
        state::Terminal,
        text::printable,
        wire::{Delivery, Outcome},
    },
};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use std::{
    io::{self, IsTerminal},
    time::Duration,
};

pub fn print(reports: &[Report], args: &Args) {
    if args.json {
        return print::json(&reports);
    }
    if !args.wait || args.dry_run {
        return lines(reports).iter().filter(|_| !args.quiet).for_each(print::line);
    }
    // Standard output is for the output alone.
    for (index, (report, waited)) in reports
        .iter()
        .filter_map(|report| Some((report, report.waited.as_ref()?)))
        .filter(|pair| pair.1.outcome.is_some())
        .enumerate()
    {
        if reports.len() > 1 {
            print::line(format_args!("{}── {} ──", if index > 0 { "\n" } else { "" }, printable(&report.name)));
        }
        print::text(&waited.output);
    }
    let is_plain_success =
        |report: &&Report| report.waited.as_ref().is_some_and(|w| w.outcome == Some(Outcome::Done) && !w.truncated);
    let notable: Vec<_> = reports.iter().filter(|report| !is_plain_success(report) && !args.quiet).cloned().collect();
    lines(&notable).iter().for_each(print::note);
}

fn lines(reports: &[Report]) -> Vec<String> {
    let row = |report: &Report| {
        let (sign, word, detail) = summary(report);
        vec![format!("{sign} {}", report.name), word.into(), detail]
    };
    print::table(&reports.iter().map(row).collect::<Vec<_>>(), None)
}

fn summary(report: &Report) -> (char, &'static str, String) {
    let (receipt, send_id) = (&report.receipt, report.send_id.as_deref().unwrap_or(""));
    if let Some(Waited { outcome: Some(outcome), truncated, exit_code, .. }) = &report.waited {
        let detail = match (outcome, exit_code) {
            (Outcome::Blocked, _) => format!("it needs an answer; after that, `nexus output {send_id}` has the rest"),
            (Outcome::Timeout, _) => format!("it goes on; `nexus output {send_id}` has the rest"),
            (Outcome::Closed, _) => "the program or its terminal has gone".into(),
            (Outcome::Error, Some(code)) => format!("exit code {code}"),
            (Outcome::Error, None) => "the turn ended in an error".into(),
            _ if *truncated => "the start of the output is missing".into(),
            _ => String::new(),
        };
        return (if *outcome == Outcome::Done { '✓' } else { '✗' }, outcome.name(), detail);
    }
    let (sign, detail) = match receipt.result {
        Delivery::Skipped => ('-', format!("{} ({})", receipt.state, receipt.reason)),
        Delivery::Queued => ('…', format!("as {send_id} ({})", receipt.reason)),
        Delivery::Failed => ('✗', receipt.reason.clone()),
        Delivery::Unconfirmed => ('?', format!("{}; look before you send again", receipt.reason)),
        _ => ('✓', receipt.reason.clone()),
    };
    (sign, receipt.result.name(), detail)
}

/// A live line for each terminal while `--wait` waits.
pub struct Progress(Vec<ProgressBar>);

impl Progress {
    pub fn new<'a>(terminals: impl Iterator<Item = &'a Terminal>, args: &Args) -> Self {
        if !args.wait || args.quiet || !io::stderr().is_terminal() {
            return Self(Vec::new());
        }
        let all = MultiProgress::new();
        let style = ProgressStyle::with_template("{spinner} {prefix}  {elapsed}  {wide_msg}")
            .unwrap_or(ProgressStyle::default_spinner());
        let bar = |terminal: &Terminal| {
            let bar =
                all.add(ProgressBar::new_spinner().with_style(style.clone()).with_prefix(printable(&terminal.name)));
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        };
        Self(terminals.map(bar).collect())
    }

    pub fn show(&self, index: usize, report: &Report) {
        let Some(bar) = self.0.get(index) else { return };
        bar.set_message(summary(report).1);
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
