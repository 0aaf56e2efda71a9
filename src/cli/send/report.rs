//! Telling the user what became of a send.

use super::Args;
use crate::{
    cli::{exit::Exit, held, print},
    client::{
        self,
        fleet::Down,
        machine::Machine,
        peer::Peer,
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
    sync::{Arc, Mutex},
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
    fn unreachable(down: &Down, with_wait: bool) -> Self {
        let mut report = SendReport::new(&down.stand_in(), Delivery::Failed, down.reason.clone());
        report.waited = with_wait.then(WaitResult::default);
        Self { label: down.host.clone(), peer: None, report }
    }

    fn machine_name(&self) -> &str {
        self.peer.as_ref().map_or(&self.label, |peer| peer.machine.name())
    }

    /// Whether its output says all that there is to say.
    fn is_plain_success(&self) -> bool {
        self.report.waited.as_ref().is_some_and(|waited| waited.outcome == Some(Outcome::Done) && !waited.truncated)
    }
}

/// The rows of a send, which may be printed in several parts.
pub struct Report<'a> {
    args: &'a Args,
    machine_names: Vec<String>,
    rows: Vec<ReportRow>,
    /// How many rows have been printed.
    printed: usize,
    /// Whether an output has been printed under a heading.
    has_headings: bool,
}

impl<'a> Report<'a> {
    pub fn new(args: &'a Args, machines: &[Machine]) -> Self {
        let machine_names = machines.iter().map(|machine| machine.name().into()).collect();
        Self { args, machine_names, rows: Vec::new(), printed: 0, has_headings: false }
    }

    pub fn rows(&self) -> &[ReportRow] {
        &self.rows
    }

    pub fn add(&mut self, rows: Vec<ReportRow>) {
        self.rows.extend(rows);
    }

    /// Adds a row for each that has none yet.
    pub fn add_unreachable(&mut self, machines: &[Down]) {
        for down in machines {
            if self.rows.iter().all(|row| row.machine_name() != down.host) {
                self.rows.push(ReportRow::unreachable(down, self.args.wait));
            }
        }
    }

    pub fn has_new(&self) -> bool {
        self.printed < self.rows.len()
    }

    /// Prints the rows that have come since the last time, in the order of `--host`, with unreachable machines last.
    pub fn print_new(&mut self, more_may_come: bool) {
        let new = self.printed..self.rows.len();
        self.printed = self.rows.len();
        self.rows[new.clone()].sort_by_key(|row| {
            (row.peer.is_none(), self.machine_names.iter().position(|name| name == row.machine_name()))
        });
        let needs_headings = more_may_come || self.rows.len() > 1;
        let rows = &self.rows[new];
        if self.args.json {
            print::json(&rows.iter().map(|row| &row.report).collect::<Vec<_>>());
        } else if self.args.wait && !self.args.dry_run {
            // Standard output is for the output alone.
            for row in rows {
                let Some(WaitResult { outcome: Some(_), output, .. }) = &row.report.waited else { continue };
                if needs_headings {
                    print::heading(&row.label, self.has_headings);
                    self.has_headings = true;
                }
                print::text(output);
            }
            if !self.args.quiet {
                for line in lines(rows.iter().filter(|row| !row.is_plain_success())) {
                    print::note(line);
                }
            }
        } else if !self.args.quiet {
            for line in lines(rows.iter()) {
                print::line(line);
            }
        }
    }

    pub fn exit(&self) -> Exit {
        let results: Vec<_> = self.rows.iter().map(|row| row.report.receipt.result).collect();
        let outcomes: Vec<_> = self.rows.iter().filter_map(|row| row.report.waited.as_ref()?.outcome).collect();
        Exit::of(&results, &outcomes)
    }
}

/// For a wait that was cut off: says what it leaves behind in each terminal.
pub fn print_unfinished(rows: &[ReportRow], args: &Args) {
    if args.quiet {
        return;
    }
    client::in_parallel(rows, |_, ReportRow { label, peer, report }| {
        if let Some(peer) = peer
            && report.waited.as_ref().is_some_and(|waited| waited.outcome == Some(Outcome::Closed))
        {
            print::note(printable(&format!("{label}: {}", what_is_left(peer, report))));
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
#[derive(Clone)]
pub struct Spinners {
    /// `None` where none are shown.
    display: Option<MultiProgress>,
    bars: Arc<Mutex<Vec<ProgressBar>>>,
}

pub struct Spinner(Option<ProgressBar>);

impl Spinners {
    pub fn new(args: &Args) -> Self {
        let are_shown = args.wait && !args.quiet && io::stderr().is_terminal();
        Self { display: are_shown.then(MultiProgress::new), bars: Arc::default() }
    }

    pub fn add(&self, peer: &Peer) -> Spinner {
        let Some(display) = &self.display else { return Spinner(None) };
        let style = ProgressStyle::with_template("{spinner} {prefix}  {elapsed}  {wide_msg}")
            .unwrap_or(ProgressStyle::default_spinner());
        let bar = display.add(ProgressBar::new_spinner().with_style(style).with_prefix(printable(&peer.label())));
        bar.enable_steady_tick(SPINNER_TICK);
        client::lock(&self.bars).push(bar.clone());
        Spinner(Some(bar))
    }

    /// What `action` prints goes above the live lines.
    pub fn hidden<T>(&self, action: impl FnOnce() -> T) -> T {
        match &self.display {
            Some(display) => display.suspend(action),
            None => action(),
        }
    }

    pub fn clear(&self) {
        for bar in client::lock(&self.bars).drain(..) {
            bar.finish_and_clear();
        }
    }
}

impl Spinner {
    pub fn show(&self, report: &SendReport) {
        let Some(bar) = &self.0 else { return };
        bar.set_message(in_words(report, None).word);
        if report.waited.is_some() {
            bar.finish();
        }
    }
}
