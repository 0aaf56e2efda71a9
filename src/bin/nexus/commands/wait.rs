//! `nexus wait`.

use super::{duration, exit::Exit, print};
use crate::{
    cli::{
        completion,
        targets::{Chosen, Reach, Targets},
    },
    client::{
        fleet::{Detail, Down},
        goal::{Goal, Limit, Match, Reached, Until},
        select::SelectError,
        stop::Stop,
    },
    protocol::wire::Outcome,
};
use anyhow::{Result, bail};
use serde_json::json;
use std::{sync::mpsc, thread, time::Duration};

/// Wait until terminals are ready, are in a state, or have printed something
///
/// The wait also ends, with exit code 5, when a terminal becomes blocked or closes.
#[derive(clap::Args)]
pub struct Args {
    /// ready, or states separated by commas [default: ready, unless --match is given]
    #[arg(long, value_name = "STATE", value_delimiter = ',', add = completion::states())]
    until: Vec<Until>,
    /// Until the current command's or turn's output matches this
    #[arg(long = "match", value_name = "REGEX")]
    pattern: Option<Match>,
    /// One terminal is enough
    #[arg(long)]
    any: bool,
    /// Give up after this long [default: never]
    #[arg(long, value_name = "D", value_parser = duration)]
    timeout: Option<Duration>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    targets: Targets,
}

/// How the wait for one terminal ended.
struct WaitRow {
    label: String,
    reached: Reached,
}

pub fn run(args: &Args) -> Result<Exit> {
    let chosen = choose(&args.targets)?;
    let fleet = &chosen.fleet;
    let goal = Goal::new(args.until.clone(), args.pattern.clone());
    let limit = Limit { timeout: args.timeout };
    let (sender, receiver) = mpsc::channel();
    for peer in chosen.peers() {
        let sender = sender.clone();
        let goal = goal.clone();
        thread::spawn(move || {
            let reached = peer.wait(&goal, limit, &Stop::default());
            let _ = sender.send(WaitRow { label: peer.label(), reached });
        });
    }
    drop(sender);
    let mut results = Vec::new();
    for result in receiver {
        if args.any && result.reached.outcome == Outcome::Done {
            results = vec![result];
            break;
        }
        results.push(result);
    }
    report(&results, &fleet.down, args.json);
    let outcomes: Vec<_> = results.iter().map(|result| result.reached.outcome).collect();
    Ok(match Exit::of(&[], &outcomes) {
        // A machine that is down counts against it, unless one terminal was enough and there is one.
        Exit::Done if !args.any || results.is_empty() => {
            Exit::of_count(results.len(), results.len() + fleet.down.len())
        }
        exit => exit,
    })
}

fn choose(targets: &Targets) -> Result<Chosen> {
    targets.require()?;
    let has_state = !targets.selector(Reach::Waiting).states.is_empty();
    match targets.choose_on(&targets.options.hosts.machines_by_config(), Reach::Waiting, Detail::Plain) {
        Err(error) if has_state && matches!(error.downcast_ref(), Some(SelectError::NoneMatches)) => {
            bail!("no terminal matches; --state chooses by the present state, and --until waits for one")
        }
        result => result,
    }
}

fn report(results: &[WaitRow], down: &[Down], as_json: bool) {
    if as_json {
        let object = |Reached { terminal, outcome, line }: &Reached| {
            let status = &terminal.status;
            json!({"id": terminal.id, "name": terminal.name, "host": terminal.host, "outcome": outcome,
                "state": status.state, "reason": status.reason, "match": line})
        };
        let absent =
            down.iter().map(|down| object(&Reached { terminal: down.stand_in(), outcome: Outcome::Error, line: None }));
        return print::json(&results.iter().map(|result| object(&result.reached)).chain(absent).collect::<Vec<_>>());
    }
    for WaitRow { label, reached: Reached { terminal, outcome, line } } in results {
        let word = if *outcome == Outcome::Done { terminal.status.word() } else { outcome.name() };
        let detail = line.as_ref().filter(|_| *outcome == Outcome::Done).unwrap_or(&terminal.status.reason);
        let text = print::table(&[vec![label.clone(), word.into(), detail.clone()]], None).concat();
        if *outcome == Outcome::Done { print::line(text) } else { print::note(text) }
    }
    print::down(down);
}
