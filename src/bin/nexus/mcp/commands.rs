//! The tools that run commands as tasks.

use super::{
    access::{Policy, Server, check_not_only_read, find},
    tool::{MAX_ITEMS, MAX_OUTPUT, Nature, Tool, USUAL_WAIT_MS, asked_time},
};
use crate::{
    client::{
        collect::{Collected, Reader, Retrieval, WorkKind},
        goal::Match,
        lock,
        spawn::{self, NewTask},
        stop::{Stop, poll},
        tasks::{self, Priority, TaskHandle, TaskStatus},
    },
    protocol::{
        clock::ms,
        text::{cut_middle, shorten},
        wire::Outcome,
    },
};
use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{
    path::PathBuf,
    time::{Duration, Instant, SystemTime},
};

/// A command's usual time limit: short while the model waits for it, and as for `nexus run` in the background.
const FOREGROUND_MS: u64 = 120_000;
const BACKGROUND_MS: u64 = 3_600_000;
/// A question that stands this long ends the wait for a foreground command.
const ASKED_FOR: Duration = ms(500);

#[derive(Serialize, JsonSchema)]
pub struct Outputs {
    task_id: String,
    /// task or send
    #[serde(rename = "type")]
    kind: &'static str,
    /// success (it has ended), timeout or not_ready
    retrieval: &'static str,
    /// pending, running, paused, completed, failed, cancelled or timed_out
    status: &'static str,
    exit_code: Option<i32>,
    output: String,
    truncated: bool,
    /// What else to know, and what to do next
    note: Option<String>,
}

impl From<Collected> for Outputs {
    fn from(mut collected: Collected) -> Self {
        let cut = cut_middle(&mut collected.output, MAX_OUTPUT);
        let mut notes = Vec::from_iter(collected.reason);
        if collected.outcome == Some(Outcome::Blocked) && collected.kind == WorkKind::Task {
            notes
                .push(format!("answer with interact_with_terminal in the terminal {}, or use kill_task", collected.id));
        }
        if cut {
            notes.push("the middle is left out; task_output with a filter searches all of it".into());
        }
        Self {
            task_id: collected.id,
            kind: collected.kind.into(),
            retrieval: collected.retrieval.into(),
            status: collected.status.name(),
            exit_code: collected.exit_code,
            output: collected.output,
            truncated: cut || collected.truncated,
            note: if notes.is_empty() { None } else { Some(notes.join("; ")) },
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunCommand {
    /// A line or script of bash
    command: String,
    cwd: Option<PathBuf>,
    /// Whether to return a task_id at once. The task then outlives this connection
    run_in_background: Option<bool>,
    /// The time after which it is killed. Default 120000 and at most 600000; in the background, default 3600000
    timeout_ms: Option<u64>,
}

impl Tool for RunCommand {
    const NAME: &str = "run_command";
    const NATURE: Nature = Nature::Acts;
    const DESCRIPTION: &str = "Run a shell command in a fresh terminal, and return its output and exit code. Nothing carries \
        over between calls. For a server, a watcher or a long build, set run_in_background, go on working, and collect the \
        result with task_output. If the command asks a question, this returns early, and you can answer with \
        interact_with_terminal.";
    type Output = Outputs;

    fn call(self, server: &Server, stop: &Stop) -> Result<Outputs> {
        let return_by = server.max_wait.map(|longest| Instant::now() + longest);
        let background = self.run_in_background == Some(true);
        let limit = if background {
            ms(self.timeout_ms.unwrap_or(BACKGROUND_MS))
        } else {
            asked_time(self.timeout_ms, FOREGROUND_MS)?
        };
        if self.command.trim().is_empty() || limit.is_zero() {
            bail!("give a command, and a timeout_ms above 0");
        }
        let (record, lifeline) = spawn::task(NewTask {
            // Models write bash, whatever the user's shell is.
            command: spawn::bash_command(&self.command),
            cwd: self.cwd,
            priority: if background { Priority::Normal } else { Priority::High },
            timeout: Some(limit),
            owner: Some(server.id.clone()),
            tied: !background,
            ..NewTask::default()
        })?;
        if background {
            return Ok(Reader::open(&record.id)?.read(false)?.into());
        }
        let task = tasks::get(&record.id)?;
        attend(&task, Instant::now() + limit, return_by, stop)?;
        let mut unfinished = lock(&server.unfinished);
        unfinished.push((task, lifeline));
        unfinished.retain(|(task, _)| task.fresh().is_ok_and(|task| !task.has_ended()));
        drop(unfinished);

        let mut collected = Reader::open(&record.id)?.read(false)?;
        if collected.retrieval != Retrieval::Success && collected.outcome != Some(Outcome::Blocked) {
            let advice =
                "it has not ended, and goes on; do not run it again: wait for it with task_output, or use kill_task";
            collected.reason = Some(collected.reason.map_or(advice.into(), |reason| format!("{reason}; {advice}")));
        }
        Ok(collected.into())
    }
}

/// Waits until a foreground command ends or asks, or the call must return. Once it has started, its own limit ends it.
/// After an error, the caller ends it by dropping its lifeline.
fn attend(task: &TaskHandle, start_by: Instant, return_by: Option<Instant>, stop: &Stop) -> Result<()> {
    let mut asked_at: Option<Instant> = None;
    let mut is_late = false;
    poll(return_by, stop, || {
        let task = task.fresh()?;
        if task.question().is_some() {
            asked_at.get_or_insert_with(Instant::now);
        } else {
            asked_at = None;
        }
        let has_not_started = task.record().status == TaskStatus::Pending && task.record().started.is_none();
        is_late = has_not_started && Instant::now() > start_by + ASKED_FOR;
        Ok(task.has_ended() || is_late || asked_at.is_some_and(|at| at.elapsed() > ASKED_FOR))
    })?;
    if stop.has_come() {
        bail!("cancelled");
    }
    if is_late {
        bail!(
            "it was still pending, since as many tasks are running as are allowed; see list_tasks, and use kill_task or run_in_background"
        );
    }
    Ok(())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskOutput {
    /// A task_id from run_command or list_tasks, or a send_id from interact_with_terminal or broadcast
    task_id: String,
    /// Whether to wait for its end. Default true
    block: Option<bool>,
    /// How long to wait. Default 30000, at most 600000. It goes on afterwards
    timeout_ms: Option<u64>,
    /// A regular expression: only lines that match are returned
    filter: Option<String>,
}

impl Tool for TaskOutput {
    const NAME: &str = "task_output";
    const NATURE: Nature = Nature::Reads;
    const DESCRIPTION: &str = "Get the output and status of a background task, or of a command or an agent's turn that you \
        sent earlier. It waits for the end unless block is false; use that for a server, which never ends.";
    type Output = Outputs;

    fn call(self, server: &Server, stop: &Stop) -> Result<Outputs> {
        let deadline = Instant::now() + server.wait_time(self.timeout_ms, USUAL_WAIT_MS)?;
        let mut reader = Reader::open(&self.task_id)?;
        reader.filter = self.filter.map(Match::try_from).transpose().context("filter is not a regular expression")?;
        if self.block != Some(false) {
            reader.await_end(Some(deadline), stop, &mut |_| {})?;
        }
        Ok(reader.read(false)?.into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListTasks {}

#[derive(Serialize, JsonSchema)]
pub struct TaskSummary {
    task_id: String,
    name: Option<String>,
    status: &'static str,
    exit_code: Option<i32>,
    command: String,
    cwd: String,
    ran_seconds: u64,
    /// The question that it is blocked on
    question: Option<String>,
}

impl TaskSummary {
    fn of(task: &TaskHandle) -> Self {
        let record = task.record();
        Self {
            task_id: record.id.clone(),
            name: record.name.clone(),
            status: record.status.name(),
            exit_code: record.exit_code,
            command: shorten(&record.command_line(), 200),
            cwd: shorten(&record.cwd, 200),
            ran_seconds: record.run_time(SystemTime::now()).as_secs(),
            question: task.question().map(|question| shorten(&question, 200)),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct TaskListing {
    tasks: Vec<TaskSummary>,
    truncated: bool,
}

impl Tool for ListTasks {
    const NAME: &str = "list_tasks";
    const NATURE: Nature = Nature::Reads;
    const DESCRIPTION: &str = "List the background tasks, the user's and yours: the unfinished ones first, and then those \
        that ended in the last 24 hours, the newest first.";
    type Output = TaskListing;

    fn call(self, _: &Server, _: &Stop) -> Result<TaskListing> {
        let mut all = tasks::list()?;
        all.reverse();
        all.sort_by_key(TaskHandle::has_ended);
        Ok(TaskListing {
            tasks: all.iter().take(MAX_ITEMS).map(TaskSummary::of).collect(),
            truncated: all.len() > MAX_ITEMS,
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KillTask {
    /// A task_id, or the name of a terminal that you opened
    task_id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Killed {
    task_id: String,
    /// cancelled for a task, closed for a terminal
    status: &'static str,
    /// What was ended
    command: String,
}

impl Tool for KillTask {
    const NAME: &str = "kill_task";
    const NATURE: Nature = Nature::Acts;
    const DESCRIPTION: &str = "End a background task, or close a terminal that you opened, with all the processes in it: \
        SIGTERM, and after 5 seconds SIGKILL. A task's output stays readable. Tasks that the user started are theirs to end.";
    type Output = Killed;

    fn call(self, server: &Server, _: &Stop) -> Result<Killed> {
        let task_id = self.task_id;
        if let Ok(peer) = find(&task_id)
            && server.owns(&peer.terminal)
            && peer.terminal.task.is_none()
        {
            check_not_only_read(&peer.terminal, false, "close it")?;
            peer.close()?;
            return Ok(Killed { task_id, status: "closed", command: peer.terminal.status.program });
        }
        let task = tasks::get(&task_id)?;
        // A task from an earlier connection counts as the client's own.
        if task.record().owner.is_none() && server.policy != Policy::AllowForce && !task.has_ended() {
            bail!(
                "{task_id} is {} and was started by the user; ask them to run `nexus kill {task_id}`",
                task.record().status.name()
            );
        }
        let record = task.kill()?;
        Ok(Killed {
            task_id: record.id.clone(),
            status: record.status.name(),
            command: shorten(&record.command_line(), 200),
        })
    }
}
