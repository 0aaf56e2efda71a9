//! The tools that wait for terminals.

use super::{
    access::{Server, find},
    choosing,
    terminals::Summary,
    tool::{MAX_OUTPUT, Nature, Tool, USUAL_WAIT_MS},
};
use crate::{
    client::{
        self, fleet,
        goal::{Goal, Limit, Match, Reached, Until},
        peer::Peer,
        stop::Stop,
    },
    protocol::{
        text::{cut_middle, shorten},
        wire::{Outcome, Part},
    },
};
use anyhow::{Context, Result, anyhow};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

fn goal(until: Option<&str>, pattern: Option<String>) -> Result<Goal> {
    let words = until.into_iter().flat_map(|words| words.split(','));
    let until: Result<Vec<Until>, _> = words.map(|word| word.trim().parse()).collect();
    let pattern = pattern.map(Match::try_from).transpose().context("match is not a regular expression")?;
    Ok(Goal::new(until.map_err(|rule| anyhow!("until: {rule}"))?, pattern))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitFor {
    /// A name or id from list_terminals
    terminal: String,
    /// "ready", or states separated by commas. Default: ready, unless `match` is given
    until: Option<String>,
    /// A regular expression that the output of the current command or turn must match
    #[serde(rename = "match", alias = "pattern")]
    pattern: Option<String>,
    /// Default 30000, at most 600000
    timeout_ms: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct WaitedFor {
    /// done, blocked, closed or timeout
    outcome: &'static str,
    /// The line that matched
    #[serde(rename = "match")]
    line: Option<String>,
    #[serde(flatten)]
    terminal: Summary,
}

impl WaitedFor {
    fn of(reached: Reached, server: &Server) -> Self {
        let summarise = if reached.outcome == Outcome::Closed { Summary::closed } else { Summary::of };
        Self {
            outcome: reached.outcome.name(),
            line: reached.line.map(|line| shorten(&line, 1000)),
            terminal: summarise(&reached.terminal, server),
        }
    }
}

impl Tool for WaitFor {
    const NAME: &str = "wait_for";
    const NATURE: Nature = Nature::Reads;
    const DESCRIPTION: &str = "Wait until a terminal is ready, is in a state, or has printed something, such as a server's \
        \"Listening on\". It also returns when the terminal becomes blocked on a question, or closes: look at `outcome`.";
    type Output = WaitedFor;

    fn call(self, server: &Server, stop: &Stop) -> Result<WaitedFor> {
        let goal = goal(self.until.as_deref(), self.pattern)?;
        let limit = Limit { timeout: Some(server.wait_time(self.timeout_ms, USUAL_WAIT_MS)?) };
        Ok(WaitedFor::of(find(&self.terminal)?.wait(&goal, limit, stop), server))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitForAny {
    /// Names, ids, globs or @tags
    terminals: Vec<String>,
    /// "ready", or states separated by commas. Default: ready, unless `match` is given
    until: Option<String>,
    /// A regular expression that the output of the current command or turn must match
    #[serde(rename = "match", alias = "pattern")]
    pattern: Option<String>,
    /// Default 30000, at most 600000
    timeout_ms: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct WaitedForAny {
    /// done, blocked, closed or timeout
    outcome: &'static str,
    /// The terminal that ended the wait; null after a timeout
    first: Option<WaitedFor>,
    /// Its last reply or output, if it is ready
    output: Option<String>,
    truncated: bool,
    /// The rest. Wait for these next
    others: Vec<OtherTerminal>,
}

#[derive(Serialize, JsonSchema)]
struct OtherTerminal {
    name: String,
    /// idle, waiting, running, thinking or blocked; or closed
    state: &'static str,
}

impl Tool for WaitForAny {
    const NAME: &str = "wait_for_any";
    const NATURE: Nature = Nature::Reads;
    const DESCRIPTION: &str = "Wait for the first of several terminals to be ready, to ask a question or to close, and get \
        its reply or its question. One that is so already ends the wait at once, so leave out those that you have dealt \
        with. `until` and `match` are as in wait_for.";
    type Output = WaitedForAny;

    fn call(self, server: &Server, stop: &Stop) -> Result<WaitedForAny> {
        let goal = goal(self.until.as_deref(), self.pattern)?;
        let limit = Limit { timeout: Some(server.wait_time(self.timeout_ms, USUAL_WAIT_MS)?) };
        let peers = choosing::terminals(&self.terminals)?;
        let first = first_of(&peers, &goal, limit, stop);

        let ready = first.as_ref().filter(|first| first.outcome == Outcome::Done && first.terminal.status.is_ready());
        let mut turn = ready.and_then(|first| Peer::here(first.terminal.clone()).read(Part::Last).ok());
        let truncated = turn.as_mut().is_some_and(|turn| cut_middle(&mut turn.output, MAX_OUTPUT) || turn.truncated);
        let now = fleet::here()?;
        let describe = |peer: &Peer| {
            let open = now.iter().find(|open| open.terminal.id == peer.terminal.id);
            let state = open.map_or("closed", |open| open.terminal.status.state.name());
            OtherTerminal { name: peer.terminal.name.clone(), state }
        };
        let is_other = |peer: &&Peer| first.as_ref().is_none_or(|first| first.terminal.id != peer.terminal.id);
        Ok(WaitedForAny {
            outcome: first.as_ref().map_or(Outcome::Timeout, |first| first.outcome).name(),
            others: peers.iter().filter(is_other).map(describe).collect(),
            first: first.map(|first| WaitedFor::of(first, server)),
            output: turn.map(|turn| turn.output),
            truncated,
        })
    }
}

/// `None` if all the waits time out.
fn first_of(peers: &[Peer], goal: &Goal, limit: Limit, cancelled: &Stop) -> Option<Reached> {
    let is_over = Stop::default();
    let on_cancel = is_over.clone();
    cancelled.then(move || on_cancel.stop());
    let first = OnceLock::new();
    client::in_parallel(peers, |_, peer| {
        let reached = peer.wait(goal, limit, &is_over);
        if reached.outcome != Outcome::Timeout && first.set(reached).is_ok() {
            is_over.stop();
        }
    });
    first.into_inner()
}
