//! The tools that run commands as tasks.

use super::{
    access::{Policy, Server, find},
    tool::{MAX_ITEMS, MAX_OUTPUT, Nature, Tool, USUAL_WAIT_MS, wait_time},
};
use crate::{
    client::{
        collect::{Collected, Reader, poll, question},
        kill,
        stop::Stop,
        wait::Match,
    },
    protocol::{
        clock::ms,
        text::{cut_middle, shorten},
        wire::Outcome,
    },
    proxy::real_shell::locate,
    registry,
    sys::lock,
    tasks::{
        launch::{self, NewTask},
        record::{Priority, Status},
        store::{self, Task},
    },
};
use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{
    ffi::OsString,
    path::PathBuf,
    time::{Duration, Instant, SystemTime},
};

const FOREGROUND_MS: u64 = 120_000;
const BACKGROUND_MS: u64 = 3_600_000;
/// A question that stands this long ends the wait for a foreground command.
const ASKED_FOR: Duration = ms(500);

/// Models write bash, whatever the user's shell is.
pub fn in_shell(line: &str) -> Vec<OsString> {
    [if locate("bash").is_some() { "bash" } else { "sh" }, "-c", line].map(Into::into).to_vec()
}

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
        let notes = [
            collected.reason,
            (collected.outcome == Some(Outcome::Blocked) && collected.kind == "task").then(|| {
                format!("answer with interact_with_terminal in the terminal {}, or use kill_task", collected.id)
            }),
            cut.then(|| "the middle is left out; task_output with a filter searches all of it".into()),
        ];
        Self {
            task_id: collected.id,
            kind: collected.kind,
            retrieval: collected.retrieval.name(),
            status: collected.status.name(),
            exit_code: collected.exit_code,
            output: collected.output,
            truncated: cut || collected.truncated,
            note: notes.into_iter().flatten().reduce(|all, note| format!("{all}; {note}")),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// A line or script of bash
    command: String,
    cwd: Option<PathBuf>,
    /// Whether to return a task_id at once. The task then outlives this connection
    run_in_background: Option<bool>,
    /// The time after which it is killed. Default 120000 and at most 600000; in the background, default 3600000
    timeout_ms: Option<u64>,
}

impl Tool for Run {
    const NAME: &str = "run_command";
    const NATURE: Nature = Nature::Acts;
    const DESCRIPTION: &str = "Run a shell command in a fresh terminal, and return its output and exit code. Nothing carries \
        over between calls. For a server, a watcher or a long build, set run_in_background, go on working, and collect the \
        result with task_output. If the command asks a question, this returns early, and you can answer with \
        interact_with_terminal.";
    type Output = Outputs;

    fn call(self, server: &Server, stop: &Stop) -> Result<Outputs> {
        let background = self.run_in_background == Some(true);
        let limit = if background {
            ms(self.timeout_ms.unwrap_or(BACKGROUND_MS))
        } else {
            wait_time(self.timeout_ms, FOREGROUND_MS)?
        };
        if self.command.trim().is_empty() || limit.is_zero() {
            bail!("give a command, and a timeout_ms above 0");
        }
        let (record, lifeline) = launch::task(NewTask {
            command: in_shell(&self.command),
            cwd: self.cwd,
            priority: if background { Priority::Normal } else { Priority::High },
            timeout: Some(limit),
            owner: Some(server.id.clone()),
            tied: !background,
            ..NewTask::default()
        })?;
        if !background {
            let task = store::get(&record.id)?;
            attend(&task, Instant::now() + limit, stop)?;
            let mut asking = lock(&server.asking);
            asking.push((task, lifeline));
            asking.retain(|(task, _)| task.reload().is_ok_and(|task| !task.record.has_ended()));
        }
        Ok(Reader::open(&record.id)?.read(false)?.into())
    }
}

/// Waits until a foreground command ends or asks. Once it has started, its own limit ends it. After an error, the
/// caller ends it by letting go of its pipe.
fn attend(task: &Task, start_by: Instant, stop: &Stop) -> Result<()> {
    let (mut asked_at, mut is_late) = (None, false);
    let in_time = poll(None, stop, || {
        let task = task.reload()?;
        asked_at = question(&task).map(|_| asked_at.unwrap_or(Instant::now()));
        is_late = task.record.status == Status::Pending
            && task.record.started.is_none()
            && Instant::now() > start_by + ASKED_FOR;
        Ok(task.record.has_ended() || is_late || asked_at.is_some_and(|at| at.elapsed() > ASKED_FOR))
    })?;
    if !in_time || is_late {
        bail!(
            "it was still pending, since as many tasks are running as are allowed; see list_tasks, and use kill_task or run_in_background"
        );
    }
    Ok(())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Output {
    /// A task_id from run_command or list_tasks, or a send_id from interact_with_terminal or broadcast
    task_id: String,
    /// Whether to wait for its end. Default true
    block: Option<bool>,
    /// How long to wait. Default 30000, at most 600000. It goes on afterwards
    timeout_ms: Option<u64>,
    /// A regular expression: only lines that match are returned
    filter: Option<String>,
}

impl Tool for Output {
    const NAME: &str = "task_output";
    const NATURE: Nature = Nature::Reads;
    const DESCRIPTION: &str = "Get the output and status of a background task, or of a command or an agent's turn that you \
        sent earlier. It waits for the end unless block is false; use that for a server, which never ends.";
    type Output = Outputs;

    fn call(self, _: &Server, stop: &Stop) -> Result<Outputs> {
        let deadline = Instant::now() + wait_time(self.timeout_ms, USUAL_WAIT_MS)?;
        let mut reader = Reader::open(&self.task_id)?;
        reader.filter = self.filter.map(Match::try_from).transpose().context("filter is not a regular expression")?;
        if self.block != Some(false) {
            reader.await_end(Some(deadline), stop)?;
        }
        Ok(reader.read(false)?.into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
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

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    tasks: Vec<Listed>,
    truncated: bool,
}

impl Tool for List {
    const NAME: &str = "list_tasks";
    const NATURE: Nature = Nature::Reads;
    const DESCRIPTION: &str = "List the background tasks, the user's and yours: the unfinished ones first, and then those \
        that ended in the last 24 hours, the newest first.";
    type Output = Listing;

    fn call(self, _: &Server, _: &Stop) -> Result<Listing> {
        let mut all = store::list()?;
        all.reverse();
        all.sort_by_key(|task| task.record.has_ended());
        let listed = |task @ Task { record, .. }: &Task| Listed {
            task_id: record.id.clone(),
            name: record.name.clone(),
            status: record.status.name(),
            exit_code: record.exit_code,
            command: shorten(&record.command_line(), 200),
            cwd: shorten(&record.cwd, 200),
            ran_seconds: record.run_time(SystemTime::now()).as_secs(),
            question: question(task).map(|question| shorten(&question, 200)),
        };
        Ok(Listing { tasks: all.iter().take(MAX_ITEMS).map(listed).collect(), truncated: all.len() > MAX_ITEMS })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kill {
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

impl Tool for Kill {
    const NAME: &str = "kill_task";
    const NATURE: Nature = Nature::Acts;
    const DESCRIPTION: &str = "End a background task, or close a terminal that you opened, with all the processes in it: \
        SIGTERM, and after 5 seconds SIGKILL. A task's output stays readable. Tasks that the user started are theirs to end.";
    type Output = Killed;

    fn call(self, server: &Server, _: &Stop) -> Result<Killed> {
        let task_id = self.task_id;
        let own_terminal =
            find(&task_id).ok().map(|peer| peer.terminal).filter(|it| server.owns(it) && it.task.is_none());
        if let Some(entry) = own_terminal.and_then(|terminal| registry::find(&terminal.id)) {
            kill::terminal(&entry)?;
            return Ok(Killed { task_id, status: "closed", command: entry.terminal.status.program });
        }
        let task = store::get(&task_id)?;
        // A task from an earlier connection counts as the client's own.
        if task.record.owner.is_none() && server.policy != Policy::AllowForce && !task.record.has_ended() {
            bail!(
                "{task_id} is {} and was started by the user; ask them to run `nexus kill {task_id}`",
                task.record.status.name()
            );
        }
        let record = kill::task(&task)?;
        Ok(Killed {
            task_id: record.id.clone(),
            status: record.status.name(),
            command: shorten(&record.command_line(), 200),
        })
    }
}
