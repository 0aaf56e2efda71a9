//! `nexus run`.

use super::{duration, exit::Exit, print};
use crate::{
    cli::completion,
    client::{
        spawn::{self, NewTask},
        tasks::{self, Priority},
    },
    protocol::state::check_label,
};
use anyhow::Result;
use std::{ffi::OsString, path::PathBuf, time::Duration};

/// Run a command in the background, and print its task's id
///
/// It gets this folder and environment, and a terminal with no window: if it asks a question, `nexus ls` shows it as
/// blocked. No shell reads the words; for a pipeline, run `sh -c '...'`.
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    /// A name, to use in place of the id
    #[arg(long, value_parser = check_label)]
    name: Option<String>,
    /// Its rank in the queue, when tasks.max_running are running
    #[arg(long, default_value = "normal")]
    priority: Priority,
    /// Its time limit, counted from its start, or `none`
    #[arg(long, value_name = "D", default_value = "1h", value_parser = time_limit)]
    timeout: TimeLimit,
    /// Start once this task has completed, and never if it ends otherwise; repeatable
    #[arg(long, value_name = "ID", value_delimiter = ',', add = completion::tasks())]
    after: Vec<String>,
    /// Run it in this folder
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Print the task as a JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone)]
struct TimeLimit(Option<Duration>);

fn time_limit(text: &str) -> Result<TimeLimit, String> {
    if text == "none" {
        return Ok(TimeLimit(None));
    }
    match duration(text) {
        Ok(limit) if !limit.is_zero() => Ok(TimeLimit(Some(limit))),
        _ => Err("write a duration like 30s or 2h, or `none` for no limit".into()),
    }
}

pub fn run(Args { command, name, priority, timeout, after, cwd, json }: Args) -> Result<Exit> {
    print::load_config();
    // Listing removes the expired tasks, which must also happen for someone who never lists them.
    tasks::list()?;
    let (record, _) =
        spawn::task(NewTask { command, name, cwd, priority, timeout: timeout.0, after, ..NewTask::default() })?;
    if json {
        print::json(tasks::get(&record.id)?.record())
    } else {
        print::line(&record.id)
    }
    let limit =
        timeout.0.map_or("no time limit".into(), |limit| format!("time limit {}", humantime::format_duration(limit)));
    print::note(format_args!("nexus: {limit}; `nexus output {}` collects the result", record.id));
    Ok(Exit::Done)
}
