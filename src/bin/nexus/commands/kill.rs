//! `nexus kill`, `pause` and `resume`.

use super::{exit::Exit, print};
use crate::{
    client::{self, kill, select},
    protocol::{state::is_task_id, text::printable},
    registry::{self, Registration},
    tasks::{
        Order,
        record::Record,
        store::{self, Task},
    },
};
use anyhow::{Result, bail};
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

enum Victim {
    Task(Task),
    Terminal(Registration),
}

/// What was done to one, for people and as JSON.
type Done = (String, Value);

pub fn kill(args: &Args) -> Result<Exit> {
    let entries = registry::list()?;
    let found = args.ids.iter().map(|word| victims(word, &entries)).collect::<Result<Vec<_>>>()?;
    let results = client::in_parallel(&found.into_iter().flatten().collect::<Vec<_>>(), |_, victim| match victim {
        Victim::Task(task) => kill::task(task).map(|record| about("Ended", &record)),
        Victim::Terminal(entry @ Registration { terminal, .. }) => kill::terminal(entry).map(|()| {
            let command = terminal
                .command
                .as_ref()
                .filter(|_| terminal.status.program != terminal.shell)
                .unwrap_or(&terminal.status.program);
            let object = json!({"id": terminal.id, "name": terminal.name, "type": "terminal", "command": command});
            (format!("Closed {}: {command}", terminal.name), object)
        }),
    });
    Ok(report(results, args.json))
}

/// A task's name that an open terminal has too means the task only while that has not finished.
fn victims(word: &str, entries: &[Registration]) -> Result<Vec<Victim>> {
    if is_task_id(word) {
        return Ok(vec![Victim::Task(store::get(word)?)]);
    }
    let others: Vec<_> = entries.iter().filter(|entry| entry.terminal.task.is_none()).collect();
    match (store::find(word)?, others.iter().any(|entry| entry.terminal.name == word)) {
        (Some(task), true) if !task.record.has_ended() => {
            bail!("`{word}` is both a terminal and the task {}; use an id", task.record.id)
        }
        (Some(task), false) => Ok(vec![Victim::Task(task)]),
        _ => match select::named(word, entries) {
            Ok(found) => Ok(found.into_iter().cloned().map(Victim::Terminal).collect()),
            Err(_) if others.iter().all(|entry| entry.terminal.name != word) => {
                bail!("there is no task or terminal `{word}`; `nexus tasks` and `nexus ls` list them")
            }
            Err(ambiguous) => Err(ambiguous),
        },
    }
}

pub fn order(args: &Args, order: &Order, verb: &str) -> Result<Exit> {
    let tasks = args.ids.iter().map(|word| store::get(word)).collect::<Result<Vec<_>>>()?;
    Ok(report(tasks.iter().map(|task| Ok(about(verb, &task.order(order)?))).collect(), args.json))
}

fn about(verb: &str, record: &Record) -> Done {
    let mut object = json!(record);
    object["type"] = "task".into();
    (format!("{verb} {}: {}", record.id, record.command_line()), object)
}

fn report(results: Vec<Result<Done>>, as_json: bool) -> Exit {
    let all = results.len();
    let done: Vec<_> = results.into_iter().filter_map(|result| result.inspect_err(print::error).ok()).collect();
    if as_json {
        print::json(&done.iter().map(|done| &done.1).collect::<Vec<_>>());
    } else {
        done.iter().for_each(|done| print::line(printable(&done.0)));
    }
    Exit::of_count(done.len(), all)
}
