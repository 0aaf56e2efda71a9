//! `nexus tasks`.

use super::{duration, exit::Exit, print};
use crate::{
    cli::completion,
    client::{
        own,
        stop::{Stop, poll},
        tasks::{self, TaskHandle, TaskStatus},
    },
    protocol::text::{printable, shorten, span},
};
use anyhow::Result;
use std::time::{Duration, Instant, SystemTime};

/// List the background tasks, wait for them, or remove the finished ones
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<TasksCommand>,
    /// Print the tasks as a JSON array
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum TasksCommand {
    /// Wait until these tasks, or all, have ended
    ///
    /// The exit code is 5 if one of them failed or timed out, or if one that was named was cancelled.
    Wait {
        #[arg(value_name = "ID", add = completion::tasks())]
        ids: Vec<String>,
        /// Give up after this long [default: never]
        #[arg(long, value_name = "D", value_parser = duration)]
        timeout: Option<Duration>,
    },
    /// Remove the finished tasks and their output
    Clean,
    /// Add to a task's time limit
    Extend {
        #[arg(add = completion::unfinished_tasks())]
        id: String,
        #[arg(value_name = "D", value_parser = duration)]
        more: Duration,
    },
}

pub fn run(args: &Args) -> Result<Exit> {
    match &args.action {
        None => {
            let tasks = tasks::list()?;
            if tasks.is_empty() && !args.json {
                print::note("there are no tasks; `nexus run -- COMMAND` starts one");
            }
            show(&tasks, args.json);
        }
        Some(TasksCommand::Wait { ids, timeout }) => {
            return wait(ids, timeout.map(|timeout| Instant::now() + timeout), args.json);
        }
        Some(TasksCommand::Clean) => {
            let removed = tasks::clean()?;
            if args.json {
                show(&removed, true);
            } else {
                let plural = if removed.len() == 1 { "" } else { "s" };
                print::line(format_args!("Removed {} finished task{plural}", removed.len()));
            }
        }
        Some(TasksCommand::Extend { id, more }) => {
            let record = tasks::get(id)?.extend(*more)?;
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
    let own = own::terminal().and_then(|terminal| terminal.task);
    let named = ids.iter().map(|id| tasks::get(id)).collect::<Result<Vec<_>>>()?;
    let look = || -> Result<Vec<TaskHandle>> {
        if ids.is_empty() {
            Ok(tasks::list()?.into_iter().filter(|task| Some(&task.record().id) != own.as_ref()).collect())
        } else {
            named.iter().map(TaskHandle::fresh).collect()
        }
    };
    let mut tasks = look()?;
    while let Some(task) = tasks.iter().find(|task| !task.has_ended()) {
        let in_time = poll(deadline, &Stop::default(), || Ok(task.fresh().map_or(true, |task| task.has_ended())))?;
        tasks = look()?;
        if !in_time {
            break;
        }
    }
    show(&tasks, as_json);
    let is_fine = |task: &TaskHandle| match task.record().status {
        TaskStatus::Completed => true,
        TaskStatus::Cancelled => ids.is_empty(),
        _ => false,
    };
    if !tasks.iter().all(TaskHandle::has_ended) {
        Ok(Exit::TimedOut)
    } else if tasks.iter().all(is_fine) {
        Ok(Exit::Done)
    } else {
        Ok(Exit::WaitFailed)
    }
}

fn show(tasks: &[TaskHandle], as_json: bool) {
    if as_json {
        print::json(&tasks.iter().map(TaskHandle::record).collect::<Vec<_>>());
    } else if !tasks.is_empty() {
        print::listing(&["ID", "NAME", "STATUS", "RAN", "LIMIT", "COMMAND", "NOTES"], tasks.iter().map(row));
    }
}

fn row(task: &TaskHandle) -> Vec<String> {
    let record = task.record();
    let note = match record.status {
        TaskStatus::Pending if !record.after.is_empty() => Some(format!("after {}", record.after.join(", "))),
        TaskStatus::Failed if record.reason.is_none() => record.exit_code.map(|code| format!("exit code {code}")),
        _ => task.question().map(|question| format!("blocked: {question}")).or(record.reason.clone()),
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
