//! Telling the user what became of a send.

use super::Args;
use crate::{
    cli::{held, print},
    client::{
        self,
        fleet::Down,
        peer::Peer,
        plan::Plan,
        report::{SendReport, WaitResult},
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

const SPINNER_TICK: Duration = Duration::from_millis(120);

pub struct ReportRow {
    pub label: String,
    /// `None` for a machine that is down.
    peer: Option<Peer>,
    pub report: SendReport,
}

impl ReportRow {
    pub fn new(peer: &Peer, report: SendReport) -> Self {
        Self { label: peer.label(), peer: Some(peer.clone()), report }
    }

    /// Stands for the terminals of a machine that is down.
    pub fn unreachable(down: &Down, with_wait: bool) -> Self {
        let mut report = SendReport::new(&down.stand_in(), Delivery::Failed, down.reason.clone());
        report.waited = with_wait.then(WaitResult::default);
        Self { label: down.host.clone(), peer: None, report }
    }

    /// Whether its output says all that there is to say.
    fn is_plain_success(&self) -> bool {
        self.report.waited.as_ref().is_some_and(|waited| waited.outcome == Some(Outcome::Done) && !waited.truncated)
    }
}

pub fn print(rows: &[ReportRow], args: &Args) {
    if args.json {
        print::json(&rows.iter().map(|row| &row.report).collect::<Vec<_>>());
    } else if args.wait && !args.dry_run {
        // Standard output is for the output alone.
        print_outputs(rows);
        if !args.quiet {
            for line in lines(rows.iter().filter(|row| !row.is_plain_success())) {
                print::note(line);
            }
        }
    } else if !args.quiet {
        for line in lines(rows.iter()) {
            print::line(line);
        }
    }
}

/// For a wait that was cut off: says what it leaves behind in each terminal.
pub fn print_unfinished(plans: &[Plan], reports: &[SendReport], args: &Args) {
    if args.quiet {
        return;
    }
    client::in_parallel(plans, |index, plan| {
        let report = &reports[index];
        if report.waited.as_ref().is_some_and(|waited| waited.outcome == Some(Outcome::Closed)) {
            print::note(printable(&format!("{}: {}", plan.peer.label(), what_is_left(&plan.peer, report))));
        }
    });
}

/// Where a send stands that is no longer waited for. Text that was held may have gone out since, so its proxy is asked.
fn what_is_left(peer: &Peer, report: &SendReport) -> String {
    let send_id = report.send_id.as_deref().unwrap_or("");
    if report.receipt.result != Delivery::Queued {
        return held::goes_on(peer, send_id);
    }
    match peer.held(send_id) {
        Ok(Some(row)) => held::still_held(peer, &row),
        Ok(None) => held::goes_on(peer, send_id),
        Err(error) => format!("the text was still held as {send_id} when last heard of ({error})"),
    }
}

fn print_outputs(rows: &[ReportRow]) {
    let mut gap = "";
    for row in rows {
        let Some(WaitResult { outcome: Some(_), output, .. }) = &row.report.waited else { continue };
        if rows.len() > 1 {
            print::line(format_args!("{gap}── {} ──", printable(&row.label)));
            gap = "\n";
        }
        print::text(output);
    }
}

fn lines<'a>(rows: impl Iterator<Item = &'a ReportRow>) -> Vec<String> {
    let cells = |row: &ReportRow| {
        let ReportWords { sign, word, detail } = in_words(&row.report, row.peer.as_ref());
        vec![format!("{sign} {}", row.label), word.into(), detail]
    };
    print::table(&rows.map(cells).collect::<Vec<_>>(), None)
}

struct ReportWords {
    sign: char,
    word: &'static str,
    detail: String,
}

fn in_words(report: &SendReport, peer: Option<&Peer>) -> ReportWords {
    let host = peer.and_then(|peer| peer.machine.host());
    let receipt = &report.receipt;
    let send_id = report.send_id.as_deref().unwrap_or("");
    let there = host.map_or(String::new(), |host| format!(" on {host}"));
    if let Some(WaitResult { outcome: Some(outcome), truncated, exit_code, .. }) = &report.waited {
        let detail = match (outcome, exit_code) {
            (Outcome::Blocked, _) => {
                format!("it needs an answer; after that, `nexus output {send_id}`{there} has the rest")
            }
            (Outcome::Timeout, _) => peer.map_or(String::new(), |peer| what_is_left(peer, report)),
            (Outcome::Closed, _) if host.is_some() => "the program, its terminal or the connection has gone".into(),
            (Outcome::Closed, _) => "the program or its terminal has gone".into(),
            (Outcome::Error, Some(code)) => format!("exit code {code}"),
            (Outcome::Error, None) => "the turn ended in an error".into(),
            _ if *truncated => "the start of the output is missing".into(),
            _ => String::new(),
        };
        let sign = if *outcome == Outcome::Done { '✓' } else { '✗' };
        return ReportWords { sign, word: outcome.name(), detail };
    }
    let detail = match receipt.result {
        Delivery::Skipped => format!("{} ({})", receipt.state, receipt.reason),
        Delivery::Queued => format!("as {send_id} ({})", receipt.reason),
        Delivery::Unconfirmed => format!("{}; look before you send again", receipt.reason),
        _ => receipt.reason.to_string(),
    };
    ReportWords { sign: receipt.result.sign(), word: receipt.result.name(), detail }
}

/// A live line for each terminal while `--wait` waits.
pub struct Spinners(Vec<ProgressBar>);

impl Spinners {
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
            bar.enable_steady_tick(SPINNER_TICK);
            bar
        };
        Self(plans.iter().map(bar).collect())
    }

    /// Prints a line to standard error, above the live ones.
    pub fn note(&self, line: &str) {
        match self.0.first() {
            Some(bar) => bar.suspend(|| print::note(line)),
            None => print::note(line),
        }
    }

    pub fn show(&self, index: usize, report: &SendReport) {
        let Some(bar) = self.0.get(index) else { return };
        bar.set_message(in_words(report, None).word);
        if report.waited.is_some() {
            bar.finish();
        }
    }
}

impl Drop for Spinners {
    fn drop(&mut self) {
        for bar in &self.0 {
            bar.finish_and_clear();
        }
    }
}
