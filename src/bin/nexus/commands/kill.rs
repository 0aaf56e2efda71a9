//! `nexus kill`, `pause` and `resume`.

use super::{exit::Exit, print};
use crate::{
    cli::{
        completion,
        targets::{Chosen, Reach, TargetOptions},
    },
    client::{
        self,
        fleet::{self, Fleet},
        kill::{self, Victim},
        machine::Machine,
        peer::Peer,
        select::SelectError,
        tasks::{self, Record, TaskHandle},
    },
    protocol::text::printable,
};
use anyhow::{Result, anyhow, bail};
use serde_json::{Value, json};

#[derive(clap::Args)]
#[command(mut_arg("hosts", |arg| arg.hide(true)))]
pub struct Kill {
    /// Tasks' ids or names, or terminals
    #[arg(value_name = "TARGET", add = completion::tasks_and_terminals())]
    words: Vec<String>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: TargetOptions,
}

#[derive(clap::Args)]
pub struct Tasks {
    /// Ids or names
    #[arg(value_name = "ID", required = true, add = completion::unfinished_tasks())]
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

pub fn kill(args: &Kill) -> Result<Exit> {
    let victims = victims(args)?;
    let results = client::in_parallel(&victims, |_, victim| match victim {
        Victim::Task(task) => task.kill().map(|record| about_task("Ended", &record)),
        Victim::Terminal(peer) => peer.close().map(|()| about_closed(peer)),
    });
    Ok(report(results, args.json))
}

fn victims(args: &Kill) -> Result<Vec<Victim>> {
    let targets = args.options.with_words(&args.words);
    targets.require()?;
    args.options.refuse_hosts()?;
    let mut selector = targets.selector(Reach::Waiting);
    let mut victims = Vec::new();
    // Filters are about terminals, so with one, a task's name means the terminal that it runs in.
    if !args.options.filters() {
        let peers = fleet::here()?;
        for word in std::mem::take(&mut selector.to) {
            match kill::task_meant_by(&word, &peers)? {
                Some(task) => victims.push(Victim::Task(task.into())),
                None => selector.to.push(word),
            }
        }
    }
    if !victims.is_empty() && selector.to.is_empty() && !args.options.broadcasts() {
        return Ok(victims);
    }
    let machines = [Machine::default()];
    let fleet = Fleet::survey(&machines, &args.options.folders())?;
    let unknown = selector.to.iter().find(|word| fleet.lacks(word)).cloned();
    let chosen = Chosen::among(fleet, &machines, selector).map_err(|error| match (error.downcast_ref(), unknown) {
        (Some(SelectError::NoTerminals | SelectError::Unknown(_) | SelectError::Misspelt { .. }), Some(word)) => {
            anyhow!("there is no task or terminal `{word}`; `nexus tasks` and `nexus ls` list them")
        }
        _ => error,
    })?;
    // Options pass over terminals with a window. One that a word has found is refused by name.
    let words = targets.words();
    let is_meant = |peer: &Peer| peer.terminal.windowless || words.iter().any(|word| chosen.has_found(word, peer));
    victims.extend(chosen.peers().into_iter().filter(is_meant).map(|peer| Victim::Terminal(peer.into())));
    if victims.is_empty() {
        bail!("every terminal that matches has a window; `nexus close` ends those");
    }
    Ok(victims)
}

pub fn pause(args: &Tasks) -> Result<Exit> {
    change_tasks(args, TaskHandle::pause, "Paused")
}

pub fn resume(args: &Tasks) -> Result<Exit> {
    change_tasks(args, TaskHandle::resume, "Resumed")
}

fn change_tasks(args: &Tasks, change: fn(&TaskHandle) -> Result<Record>, verb: &str) -> Result<Exit> {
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
