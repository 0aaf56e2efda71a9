//! `nexus wait`.

use super::{duration, exit::Exit, print};
use crate::{
    client::{
        select,
        wait::{Goal, Reached, Until, wait},
    },
    protocol::wire::Outcome,
};
use anyhow::Result;
use regex::{Regex, RegexBuilder};
use serde_json::json;
use std::{
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

/// Wait until terminals are ready, are in a state, or have printed something
///
/// The wait also ends, with exit code 5, when a terminal becomes blocked or closes.
#[derive(clap::Args)]
pub struct Args {
    /// Names, ids, globs or @tags
    #[arg(required = true, value_name = "TARGET", value_delimiter = ',')]
    targets: Vec<String>,
    /// ready, or states separated by commas [default: ready, unless --match is given]
    #[arg(long, value_name = "STATE", value_delimiter = ',')]
    until: Vec<Until>,
    /// Until the current command's or turn's output matches this
    #[arg(long = "match", value_name = "REGEX", value_parser = |source: &str| RegexBuilder::new(source).multi_line(true).build())]
    pattern: Option<Regex>,
    /// One terminal is enough
    #[arg(long)]
    any: bool,
    /// Give up after this long [default: never]
    #[arg(long, value_name = "D", value_parser = duration)]
    timeout: Option<Duration>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let entries = select::several(&args.targets, &select::terminals()?)?;
    let until = if args.until.is_empty() && args.pattern.is_none() { vec![Until::Ready] } else { args.until.clone() };
    let deadline = args.timeout.map(|timeout| Instant::now() + timeout);
    let (sender, receiver) = mpsc::channel();
    for entry in entries {
        let (sender, goal) = (sender.clone(), Goal { until: until.clone(), pattern: args.pattern.clone() });
        thread::spawn(move || sender.send(wait(&entry, &goal, deadline)).is_ok());
    }
    drop(sender);
    let mut results = Vec::new();
    for reached in receiver {
        if args.any && reached.outcome == Outcome::Done {
            results = vec![reached];
            break;
        }
        results.push(reached);
    }
    report(&results, args.json);
    Ok(Exit::of(&[], &results.iter().map(|reached| reached.outcome).collect::<Vec<_>>()))
}

fn report(results: &[Reached], as_json: bool) {
    if as_json {
        let object = |Reached { terminal, outcome, line }: &Reached| {
            let status = &terminal.status;
            json!({"id": terminal.id, "name": terminal.name, "host": terminal.host, "outcome": outcome,
                   "state": status.state, "reason": status.reason, "match": line})
        };
        return print::json(&results.iter().map(object).collect::<Vec<_>>());
    }
    for Reached { terminal, outcome, line } in results {
        let (word, detail) = match outcome {
            Outcome::Done => (terminal.status.word(), line.as_ref().unwrap_or(&terminal.status.reason).as_str()),
            Outcome::Closed => ("closed", "the terminal has gone"),
            _ => (outcome.name(), terminal.status.reason.as_str()),
        };
        let text = print::table(&[vec![terminal.name.clone(), word.into(), detail.into()]], None).concat();
        if *outcome == Outcome::Done { print::line(text) } else { print::note(text) }
    }
}
