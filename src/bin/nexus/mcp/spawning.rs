//! The tool that starts workers: terminals with a prompt, and perhaps a worktree each.

use super::{
    access::{LASTING_TAG, Server},
    holdings::MAX_OPENED,
    terminals::Summary,
    tool::{MAX_OUTPUT, Nature, Tool},
    wording,
};
use crate::{
    client::{
        close::{self, CloseOrder},
        payload,
        spawn::{self, NewTerminal, USUAL_SIZE},
        start::{Launch, Started, WorktreeWish},
        stop::Stop,
    },
    config::Config,
    protocol::{state::check_label, text::cut_middle},
};
use anyhow::{Result, anyhow, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{cell::RefCell, path::PathBuf};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpawnWorkers {
    /// A line of shell that starts an AI CLI, such as "claude" or "codex". Leave the prompt out of it
    command: String,
    /// The name of the terminal, and of its worktree's branch
    name: String,
    /// Start this many, named NAME-1 to NAME-N
    count: Option<usize>,
    /// The task. Each holds it until it is ready, also through a question at its start
    prompt: Option<String>,
    /// Whether each gets a new git worktree, on a new branch. Uncommitted changes are not in it. Default false
    worktree: Option<bool>,
    /// The branch, tag or commit that the worktrees start from. Default: what is checked out
    base: Option<String>,
    /// The folder to start in, or the repository to make worktrees of
    cwd: Option<PathBuf>,
    /// Whether they go on after you disconnect. Set it only if the user wants that. Default false
    outlive_client: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Spawned {
    workers: Vec<Worker>,
    /// Why others did not start
    failures: Vec<String>,
    /// What else to know
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Worker {
    #[serde(flatten)]
    terminal: Summary,
    /// The path of its worktree
    worktree: Option<String>,
    /// What became of the prompt
    prompt: Option<PromptResult>,
}

#[derive(Serialize, JsonSchema)]
struct PromptResult {
    /// submitted, queued, skipped, failed, or unconfirmed (look before you send again)
    result: &'static str,
    /// Why it has that result
    detail: String,
    /// For task_output and withdraw_text
    send_id: Option<String>,
}

impl Tool for SpawnWorkers {
    const NAME: &str = "spawn_workers";
    const NATURE: Nature = Nature::Acts;
    const DESCRIPTION: &str = "Give a task to one or more other AI CLIs, each in a terminal of your own and, with `worktree`, \
        in its own git worktree. It returns once they have started, and does not wait for their work. Go on with \
        wait_for_any, answer_dialog (most first ask whether to trust the folder), read_diff and close_terminals. They \
        close when you disconnect, unless outlive_client is set. Their worktrees stay until close_terminals removes them.";
    type Output = Spawned;

    fn call(self, server: &Server, stop: &Stop) -> Result<Spawned> {
        let launch = self.launch(server)?;
        let mut room = server.holdings.reserve(launch.count.unwrap_or(1))?;
        let (config, problems) = Config::load();
        let notes = RefCell::new(problems);
        let results = launch.run(&config, stop, &|news| notes.borrow_mut().push(news.into()));
        let results = results.unwrap_or_else(|error| vec![Err(error)]);
        if stop.has_come() {
            take_back(results.into_iter().flatten().collect());
            bail!("cancelled");
        }

        let share = MAX_OUTPUT / results.len().max(1);
        let mut spawned = Spawned { workers: Vec::new(), failures: Vec::new(), notes: notes.into_inner() };
        for result in results {
            match result {
                Ok(mut started) => {
                    room.fill(started.peer.clone(), started.lifeline.take());
                    if let Some(path) = &started.worktree {
                        server.holdings.add_worktree(path);
                    }
                    spawned.workers.push(Worker::of(started, server));
                }
                Err(error) => {
                    let mut failure = format!("{error:#}");
                    cut_middle(&mut failure, share);
                    spawned.failures.push(failure);
                }
            }
        }
        if spawned.workers.is_empty() {
            bail!("No worker has started: {}", [spawned.failures, spawned.notes].concat().join("\n"));
        }
        Ok(spawned)
    }
}

impl SpawnWorkers {
    fn launch(self, server: &Server) -> Result<Launch> {
        if self.command.trim().is_empty() {
            bail!("command: name the program to start; for a shell, use open_terminal");
        }
        if self.count.is_some_and(|count| !(1..=MAX_OPENED).contains(&count)) {
            bail!("count must be from 1 to {MAX_OPENED}");
        }
        let has_worktree = self.worktree == Some(true);
        if self.base.is_some() && !has_worktree {
            bail!("base is where worktrees start; set worktree too");
        }
        let prompt = self.prompt.map(|prompt| payload::text(prompt.as_bytes(), true, false)).transpose();
        let lasts = self.outlive_client == Some(true);
        Ok(Launch {
            terminal: NewTerminal {
                command: spawn::interactive_command(&self.command),
                name: Some(check_label(&self.name).map_err(|rule| anyhow!("name: {rule}"))?),
                tags: if lasts { vec![LASTING_TAG.into()] } else { Vec::new() },
                size: USUAL_SIZE,
                cwd: self.cwd,
                owner: if lasts { None } else { Some(server.id.clone()) },
            },
            count: self.count,
            worktree: has_worktree.then_some(WorktreeWish { base: self.base }),
            prompt: prompt.map_err(wording::of_bad_prompt)?,
            author: server.sender(),
            ..Launch::default()
        })
    }
}

impl Worker {
    fn of(started: Started, server: &Server) -> Self {
        Self {
            terminal: Summary::now(&started.peer, server),
            worktree: started.worktree.map(|path| path.to_string_lossy().into()),
            prompt: started.prompt.map(|report| PromptResult {
                result: report.receipt.result.name(),
                detail: report.receipt.reason.into(),
                send_id: report.send_id,
            }),
        }
    }
}

/// A client that has cancelled the call never learns of them. A worktree that has work stays.
fn take_back(started: Vec<Started>) {
    let peers: Vec<_> = started.iter().map(|one| one.peer.clone()).collect();
    close::close(&peers, CloseOrder { remove_worktree: false, force: true });
    for one in &started {
        let checkout = one.peer.checkout();
        // It may be in one of the user's.
        if one.worktree.as_ref().is_some_and(|path| checkout.folder().starts_with(path)) {
            close::clear(&checkout, CloseOrder { remove_worktree: true, force: false });
        }
    }
}
