//! Starting terminals for one job: several at once, each in a worktree of its own, and with a first prompt.

mod last_words;
mod names;
mod worktrees;

pub use last_words::EndedEarly;
pub use names::MOST_AT_ONCE;

use super::{
    checkout::Fate,
    goal::{Goal, Limit, TurnWait, Until},
    in_parallel,
    local::checkout::dispose,
    peer::Peer,
    report::SendReport,
    spawn::{self, EndedAtOnce, Lifeline, NewTerminal, Place},
    stop::Stop,
    tmux,
};
use crate::{
    config::{self, Config},
    protocol::{
        clock::ms,
        state::{Kind, State},
        wire::{Author, OnBusy, Outcome, Payload, Request},
    },
    tasks::launch,
    worktree::{NewWorktree, RemovalResult},
};
use anyhow::{Context, Result};
use std::{
    env,
    path::PathBuf,
    time::{Duration, Instant},
};

/// A wrong option ends a program within this time. One that is still running then has started.
const PROGRAM_START: Duration = ms(3000);
/// An agent has started once it shows its input or a question. Many may be starting at once.
const AGENT_START: Duration = ms(20_000);

#[derive(Default)]
pub struct Launch {
    /// What each is to be. With a count, its name is the stem of theirs.
    pub terminal: NewTerminal,
    /// With one, they are named `NAME-1` to `NAME-N`.
    pub count: Option<usize>,
    pub worktree: Option<WorktreeWish>,
    /// Each holds it until it is ready.
    pub prompt: Option<Payload>,
    /// How to wait for the turn that the prompt starts, if at all.
    pub prompt_wait: Option<TurnWait>,
    pub place: Place,
    pub author: Author,
}

#[derive(Default)]
pub struct WorktreeWish {
    /// A branch, tag or commit. The default is what is checked out.
    pub base: Option<String>,
}

pub struct Started {
    pub peer: Peer,
    /// A terminal with an owner ends when this is dropped. One in tmux has none.
    pub lifeline: Option<Lifeline>,
    pub worktree: Option<PathBuf>,
    pub prompt: Option<SendReport>,
}

impl Launch {
    /// An error means that nothing was started, and that nothing is left. Otherwise each terminal has its own result,
    /// and one that failed has left no worktree, unless its program did work there. Errors may have several lines.
    ///
    /// `tell` hears of what a person should know meanwhile.
    pub fn run(&self, config: &Config, stop: &Stop, tell: &dyn Fn(&str)) -> Result<Vec<Result<Started>>> {
        let folder = match &self.terminal.cwd {
            Some(cwd) => cwd.canonicalize().with_context(|| format!("there is no folder {}", cwd.display()))?,
            None => env::current_dir().context("the current folder is gone; choose one with --cwd")?,
        };
        launch::check_program(&self.terminal.command, &folder)?;
        if self.place == Place::Tmux {
            tmux::check()?;
        }
        let slots: Vec<(Option<String>, Option<NewWorktree>)> = match &self.worktree {
            Some(wish) => {
                let made = worktrees::make(self, wish, &folder, config, stop, tell)?;
                made.into_iter().map(|new| (Some(new.worktree.name().into()), Some(new))).collect()
            }
            None => names::choose(self, None)?.into_iter().map(|name| (name, None)).collect(),
        };

        let began = Instant::now();
        // One after another, so that lists and tmux have them in the order of their names.
        let opened = slots.iter().map(|(name, worktree)| self.open(name.clone(), worktree.as_ref(), began));
        let mut results: Vec<_> = opened.collect();
        let prompts = in_parallel(&results, |_, opened| {
            opened.as_ref().ok().map(|started| self.see_through_start(&started.peer, began, stop))
        });
        for ((result, followed), (_, worktree)) in results.iter_mut().zip(prompts).zip(&slots) {
            match (&mut *result, followed) {
                (Ok(started), Some(Ok((peer, prompt)))) => (started.peer, started.prompt) = (peer, prompt),
                (_, Some(Err(error))) => *result = Err(error),
                _ => {}
            }
            if let (Err(_), Some(new)) = (result, worktree) {
                clear_after_failure(new, tell);
            }
        }
        Ok(results)
    }

    fn open(&self, name: Option<String>, worktree: Option<&NewWorktree>, began: Instant) -> Result<Started> {
        let cwd = worktree.map(|new| new.cwd.clone()).or_else(|| self.terminal.cwd.clone());
        let new = NewTerminal { name: name.clone(), cwd, ..self.terminal.clone() };
        let opened = match self.place {
            Place::NoWindow => spawn::terminal(new).map(|(peer, lifeline)| (peer, Some(lifeline))),
            Place::Tmux => tmux::open(&new, false).map(|peer| (peer, None)),
        };
        let (peer, lifeline) = opened.map_err(|error| match error.downcast::<EndedAtOnce>() {
            Ok(EndedAtOnce { id }) => EndedEarly::look_up(id.as_deref().or(name.as_deref()), began).into(),
            Err(other) => other,
        })?;
        Ok(Started { peer, lifeline, worktree: worktree.map(|new| new.worktree.path.clone()), prompt: None })
    }

    /// A plain terminal is left to itself at once. One with a worktree to clear away, or a prompt to lose, is watched.
    fn see_through_start(&self, peer: &Peer, began: Instant, stop: &Stop) -> Result<(Peer, Option<SendReport>)> {
        if self.worktree.is_none() && self.prompt.is_none() {
            return Ok((peer.clone(), None));
        }
        // An agent that is starting counts as thinking, and may yet be a launcher that is about to run another program.
        let at_work = self.prompt.is_none().then_some(Until::State(State::Thinking));
        let goal = Goal::new([Until::Ready].into_iter().chain(at_work).collect(), None);
        let mut reached = peer.wait(&goal, Limit { timeout: Some(PROGRAM_START) }, stop);
        if reached.outcome == Outcome::Timeout && reached.terminal.status.kind == Kind::Agent {
            reached = peer.wait(&goal, Limit { timeout: Some(AGENT_START) }, stop);
        }
        if reached.outcome == Outcome::Closed && !stop.has_come() {
            return Err(EndedEarly::look_up(Some(&peer.terminal.id), began).into());
        }
        let peer = Peer::here(reached.terminal);
        let prompt = self.prompt.clone().filter(|_| !stop.has_come());
        let report = prompt.map(|prompt| peer.send(&self.request(prompt, &peer), self.prompt_wait, stop, &|_| {}));
        Ok((peer, report))
    }

    fn request(&self, prompt: Payload, peer: &Peer) -> Request {
        let status = &peer.terminal.status;
        Request {
            on_busy: OnBusy::Queue,
            alone: true,
            for_shell: status.kind == Kind::Shell,
            // A wrapper has yet to start the agent that the prompt is for.
            chosen: (status.kind != Kind::Program).then(|| status.into()),
            ..Request::new(prompt, self.author.clone())
        }
    }
}

/// The program has run there, and may have done work.
fn clear_after_failure(new: &NewWorktree, tell: &dyn Fn(&str)) {
    let reason = match dispose(&new.worktree, Fate::RemoveUnlessItHasWork) {
        Ok(removal) if removal.result == RemovalResult::Removed => return,
        Ok(removal) => removal.reason,
        Err(error) => format!("{error:#}"),
    };
    tell(&format!("kept {}: {reason}", config::tilde(&new.worktree.path.to_string_lossy())));
}
