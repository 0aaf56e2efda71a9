//! `nexus kill`, `pause` and `resume`.

use super::{exit::Exit, print};
use crate::{
    client::{
        self, fleet,
        kill::{self, Victim},
        peer::Peer,
        tasks::{self, Record, TaskHandle},
    },
    protocol::text::printable,
};
use anyhow::Result;
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Args {
    /// Ids or names
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

/// What was done to one.
struct Deed {
    sentence: String,
    object: Value,
}

pub fn kill(args: &Args) -> Result<Exit> {
    let peers = fleet::here()?;
    let mut victims = Vec::new();
    for word in &args.ids {
        victims.extend(kill::victims(word, &peers)?);
    }
    let results = client::in_parallel(&victims, |_, victim| match victim {
        Victim::Task(task) => task.kill().map(|record| about_task("Ended", &record)),
        Victim::Terminal(peer) => peer.close().map(|()| about_closed(peer)),
    });
    Ok(report(results, args.json))
}

pub fn pause(args: &Args) -> Result<Exit> {
    change_tasks(args, TaskHandle::pause, "Paused")
}

pub fn resume(args: &Args) -> Result<Exit> {
    change_tasks(args, TaskHandle::resume, "Resumed")
}

fn change_tasks(args: &Args, change: fn(&TaskHandle) -> Result<Record>, verb: &str) -> Result<Exit> {
    let tasks = args.ids.iter().map(|word| tasks::get(word)).collect::<Result<Vec<_>>>()?;
    let results = tasks.iter().map(|task| change(task).map(|record| about_task(verb, &record)));
    Ok(report(results.collect(), args.json))
}

fn about_task(verb: &str, record: &Record) -> Deed {
    let mut object = json!(record);
    object["type"] = "task".into();
    Deed { sentence: format!("{verb} {}: {}", record.id, record.command_line()), object }
}

fn about_closed(Peer { terminal, .. }: &Peer) -> Deed {
    let program = &terminal.status.program;
    let command = match &terminal.command {
        Some(command) if *program != terminal.shell => command,
        _ => program,
    };
    Deed {
        sentence: format!("Closed {}: {command}", terminal.name),
        object: json!({"id": terminal.id, "name": terminal.name, "type": "terminal", "command": command}),
    }
}

fn report(results: Vec<Result<Deed>>, as_json: bool) -> Exit {
    let all = results.len();
    let mut deeds = Vec::new();
    for result in results {
        match result {
            Ok(deed) => deeds.push(deed),
            Err(error) => print::error(&error),
        }
    }
    if as_json {
        print::json(&deeds.iter().map(|deed| &deed.object).collect::<Vec<_>>());
    } else {
        for deed in &deeds {
            print::line(printable(&deed.sentence));
        }
    }
    Exit::of_count(deeds.len(), all)
}
