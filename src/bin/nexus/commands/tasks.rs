//! `nexus tasks`.

use super::{duration, exit::Exit, print};
use crate::{
    client::{
        collect::{poll, question},
        select,
        stop::Stop,
    },
    protocol::text::{printable, shorten, span},
    tasks::{
        Order,
        record::Status,
        store::{self, Task},
    },
};
use anyhow::Result;
use std::time::{Duration, Instant, SystemTime};

/// List the background tasks, wait for them, or remove the finished ones
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print the tasks as a JSON array
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Wait until these tasks, or all, have ended
    ///
    /// The exit code is 5 if one of them failed or timed out, or if one that was named was cancelled.
    Wait {
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        /// Give up after this long [default: never]
        #[arg(long, value_name = "D", value_parser = duration)]
        timeout: Option<Duration>,
    },
    /// Remove the finished tasks and their output
    Clean,
    /// Add to a task's time limit
    Extend {
        id: String,
        #[arg(value_name = "D", value_parser = duration)]
        more: Duration,
    },
}

pub fn run(args: &Args) -> Result<Exit> {
    match &args.action {
        None => {
            let tasks = store::list()?;
            if tasks.is_empty() && !args.json {
                print::note("there are no tasks; `nexus run -- COMMAND` starts one");
            }
            show(&tasks, args.json);
        }
        Some(Action::Wait { ids, timeout }) => {
            return wait(ids, timeout.map(|timeout| Instant::now() + timeout), args.json);
        }
        Some(Action::Clean) => match store::remove_ended(&mut store::list()?, Duration::ZERO) {
            removed if args.json => show(&removed, true),
            removed => print::line(format_args!(
                "Removed {} finished task{}",
                removed.len(),
                if removed.len() == 1 { "" } else { "s" }
            )),
        },
        Some(Action::Extend { id, more }) => {
            let record = store::get(id)?.order(&Order::Extend { ms: more.as_millis() as u64 })?;
            let limit = humantime::format_duration(Duration::from_millis(record.timeout_ms.unwrap_or(0)));
            if args.json {
                print::json(&[&record])
            } else {
                print::line(format_args!("The time limit of {} is now {limit}", record.id))
            }
        }
    }
    Ok(Exit::Done)
}

fn wait(ids: &[String], deadline: Option<Instant>, as_json: bool) -> Result<Exit> {
    // A task that waits for all must not wait for itself.
    let own = select::own().and_then(|terminal| terminal.task);
    let named = ids.iter().map(|id| store::get(id)).collect::<Result<Vec<_>>>()?;
    let look = || -> Result<Vec<Task>> {
        match ids.is_empty() {
            true => Ok(store::list()?.into_iter().filter(|task| Some(&task.record.id) != own.as_ref()).collect()),
            false => named.iter().map(Task::reload).collect(),
        }
    };
    let mut tasks = look()?;
    while let Some(task) = tasks.iter().find(|task| !task.record.has_ended()) {
        let in_time =
            poll(deadline, &Stop::default(), || Ok(task.reload().map_or(true, |task| task.record.has_ended())))?;
        tasks = look()?;
        if !in_time {
            break;
        }
    }
    show(&tasks, as_json);
    let is_fine = |task: &Task| {
        task.record.status == Status::Completed || task.record.status == Status::Cancelled && ids.is_empty()
    };
    Ok(match () {
        _ if tasks.iter().any(|task| !task.record.has_ended()) => Exit::TimedOut,
        _ if tasks.iter().all(is_fine) => Exit::Done,
        _ => Exit::WaitFailed,
    })
}

fn show(tasks: &[Task], as_json: bool) {
    if as_json {
        return print::json(&tasks.iter().map(|task| &task.record).collect::<Vec<_>>());
    }
    let header = ["ID", "NAME", "STATUS", "RAN", "LIMIT", "COMMAND", "NOTES"].map(String::from).to_vec();
    let rows: Vec<_> = [header].into_iter().chain(tasks.iter().map(row)).collect();
    print::table(&rows, print::columns()).iter().filter(|_| !tasks.is_empty()).for_each(print::line);
}

fn row(task: &Task) -> Vec<String> {
    let record = &task.record;
    let note = match record.status {
        Status::Pending if !record.after.is_empty() => Some(format!("after {}", record.after.join(", "))),
        Status::Failed if record.reason.is_none() => record.exit_code.map(|code| format!("exit code {code}")),
        _ => question(task).map(|question| format!("blocked: {question}")).or(record.reason.clone()),
    };
    let limit = record
        .timeout_ms
        .map(|limit| humantime::format_duration(Duration::from_millis(limit)).to_string().replace(' ', ""));
    vec![
        record.id.clone(),
        record.name.clone().unwrap_or_default(),
        record.status.name().into(),
        record.started.as_ref().map_or(String::new(), |_| span(record.run_time(SystemTime::now()))),
        limit.unwrap_or("none".into()),
        shorten(&printable(&record.command_line()), 40),
        note.unwrap_or_default(),
    ]
}
