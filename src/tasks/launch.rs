//! Starting a supervisor. It inherits the environment and reads the rest from a pipe, so neither reaches the disk.

pub use super::handshake::COMMAND;

use super::{
    handshake::Brief,
    record::{Priority, Record, VERSION, timestamp},
    store,
};
use crate::{
    config,
    protocol::{state::TASK_PREFIX, text::shell_quote},
    proxy::{real_shell::locate, trace, windowless::Blueprint},
    registry::{self, NameTaken, Registration},
    sys,
};
use anyhow::{Context, Result, anyhow, bail};
use std::{
    env,
    ffi::OsString,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{ChildStdin, Command, Stdio},
    time::{Duration, SystemTime},
};
use uuid::Uuid;

/// Columns and rows. It is wide, so that few programs cut their lines short.
const TASK_SIZE: (u16, u16) = (200, 50);
const TERM: &str = "xterm-256color";
/// Programs would take these for facts about their own terminal.
const ABOUT_OUR_TERMINAL: [&str; 6] = ["TMUX", "TMUX_PANE", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLUMNS", "LINES"];
const PAGERS: [&str; 9] = [
    "PAGER",
    "GIT_PAGER",
    "MANPAGER",
    "SYSTEMD_PAGER",
    "PSQL_PAGER",
    "GH_PAGER",
    "AWS_PAGER",
    "BAT_PAGER",
    "DELTA_PAGER",
];
/// For a pager that is started by name: stay on the main screen, scroll through every line, and quit at the end.
const PAGER_OPTIONS: [(&str, &str); 2] = [("LESS", "-XER~ +g999999999j"), ("MORE", "-e -n 60000")];

/// A new terminal had closed before it could be looked at.
#[derive(Debug, thiserror::Error)]
#[error("the program ended at once; `nexus run` keeps a command's output")]
pub struct EndedAtOnce {
    /// The terminal's id, if it is known.
    pub id: Option<String>,
}

#[derive(Default)]
pub struct NewTask {
    pub command: Vec<OsString>,
    pub name: Option<String>,
    pub cwd: Option<PathBuf>,
    pub priority: Priority,
    pub timeout: Option<Duration>,
    pub after: Vec<String>,
    pub owner: Option<String>,
    /// Whether it ends when the returned pipe closes.
    pub tied: bool,
}

pub fn task(new: NewTask) -> Result<(Record, ChildStdin)> {
    let (mut supervisor, cwd) = prepare(new.cwd.as_deref())?;
    check_no_task_has(new.name.as_deref())?;
    let after = new.after.iter().map(|word| Ok(store::get(word)?.record.id)).collect::<Result<Vec<_>>>()?;
    // An earlier task may be what builds the program.
    if after.is_empty() {
        check_program(&new.command, &cwd)?;
    }
    supervisor.envs(PAGERS.map(|name| (name, "cat"))).envs(PAGER_OPTIONS);
    let id = format!("{TASK_PREFIX}{}", &Uuid::new_v4().simple().to_string()[..8]);
    let record = Record {
        version: VERSION,
        id: id.clone(),
        name: new.name.clone(),
        command: new.command.iter().map(|word| word.to_string_lossy().into()).collect(),
        cwd: cwd.to_string_lossy().into(),
        priority: new.priority,
        after,
        owner: new.owner.clone(),
        timeout_ms: new.timeout.map(|timeout| timeout.as_millis() as u64),
        created: timestamp(SystemTime::now()),
        ..Record::default()
    };
    let blueprint = Blueprint {
        command: new.command,
        name: new.name.or(Some(id.clone())),
        size: TASK_SIZE,
        task: Some(id),
        owner: new.owner,
        ..Blueprint::default()
    };
    let (_, lifeline) = start(supervisor, &Brief { blueprint, record: Some(record.clone()), tied: new.tied })?;
    Ok((record, lifeline))
}

/// A terminal with an owner closes when the returned pipe does.
pub fn terminal(blueprint: Blueprint, cwd: Option<&Path>) -> Result<(Registration, ChildStdin)> {
    let (mut supervisor, cwd) = prepare(cwd)?;
    check_program(&blueprint.command, &cwd)?;
    check_no_task_has(blueprint.name.as_deref())?;
    for name in ABOUT_OUR_TERMINAL {
        supervisor.env_remove(name);
    }
    supervisor.env("TERM", TERM);
    let (id, lifeline) = start(supervisor, &Brief { tied: blueprint.owner.is_some(), blueprint, record: None })?;
    Ok((registry::find(&id).ok_or(EndedAtOnce { id: Some(id) })?, lifeline))
}

/// The supervisor claims the name. This finds the tasks that no claim shows: one that an older nexus has queued, and
/// one whose terminal has been renamed.
fn check_no_task_has(name: Option<&str>) -> Result<(), NameTaken> {
    match name {
        Some(name) if names_of_tasks().any(|taken| taken == name) => Err(NameTaken(name.into())),
        _ => Ok(()),
    }
}

/// The names of those that have not ended.
pub fn names_of_tasks() -> impl Iterator<Item = String> {
    let records = store::list().unwrap_or_default().into_iter().map(|task| task.record);
    records.filter(|record| !record.has_ended()).filter_map(|record| record.name)
}

/// The command that starts a supervisor, and the folder that it will run in.
fn prepare(cwd: Option<&Path>) -> Result<(Command, PathBuf)> {
    let mut command = Command::new(sys::own_program().context("cannot find the nexus program")?);
    command.arg(COMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    command.envs(config::own_paths());
    trace::hand_on(&mut command);
    if env::var_os("TERM").is_none() {
        command.env("TERM", TERM);
    }
    let Some(cwd) = cwd else {
        return Ok((command, env::current_dir().context("the current folder is gone; choose one with --cwd")?));
    };
    let cwd = cwd
        .canonicalize()
        .ok()
        .filter(|path| path.is_dir())
        .with_context(|| format!("there is no folder {}", cwd.display()))?;
    command.current_dir(&cwd).env("PWD", &cwd);
    Ok((command, cwd))
}

pub fn check_program(command: &[OsString], cwd: &Path) -> Result<()> {
    let Some(program) = command.first().and_then(|program| program.to_str()) else { return Ok(()) };
    let path = cwd.join(program);
    match locate(if program.contains('/') { path.to_str().unwrap_or(program) } else { program }) {
        Some(_) => Ok(()),
        None if program.contains(char::is_whitespace) => {
            bail!("there is no program `{program}`; for a line of shell, use: sh -c {}", shell_quote(program))
        }
        None if path.is_file() && program.contains('/') => bail!("{program} is not executable; run chmod +x on it"),
        None => bail!("there is no program `{program}` here or on PATH; an alias or a function needs its shell"),
    }
}

/// Returns the id of what the supervisor has started, and the pipe that a tied one ends with.
fn start(mut command: Command, brief: &Brief) -> Result<(String, ChildStdin)> {
    let mut child = command.spawn().context("cannot start a supervisor")?;
    let (Some(mut input), Some(output)) = (child.stdin.take(), child.stdout.take()) else {
        bail!("the supervisor has no pipes")
    };
    // It forks at once, and this is the half that ends.
    child.wait()?;
    let brief = serde_json::to_string(brief)? + "\n";
    let mut line = String::new();
    // If either step fails, the line stays empty, and that is reported below.
    if input.write_all(brief.as_bytes()).is_ok() {
        let _ = BufReader::new(output).read_line(&mut line);
    }
    let answer: Result<String, String> =
        serde_json::from_str(&line).map_err(|_| anyhow!("the supervisor ended before it could start anything"))?;
    Ok((answer.map_err(anyhow::Error::msg)?, input))
}
