//! What a client may do where, and what it leaves behind.

use super::{holdings::Holdings, tool::asked_time};
use crate::{
    client::{fleet, own, peer::Peer, select, spawn::Lifeline, tasks::TaskHandle},
    protocol::{
        state::{State, Terminal},
        wire::{Author, FrontEnd, MCP_CLIENT, OnBusy},
    },
};
use anyhow::{Result, bail};
use std::{sync::Mutex, time::Duration};
use uuid::Uuid;

/// The tag of a worker that outlives its client. It has no owner, so it is the user's once that client has gone.
pub const LASTING_TAG: &str = "mcp-worker";

#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    ReadOnly,
    Gated,
    AllowForce,
}

pub struct Server {
    pub policy: Policy,
    /// The longest that one call waits. A client that gives up on a call never learns what it started.
    pub max_wait: Option<Duration>,
    /// The `owner` of the terminals and tasks that its client starts.
    pub id: String,
    pub holdings: Holdings,
    /// Foreground commands that went on after their call: at a question, or past `max_wait`. Each ends with its lifeline.
    pub unfinished: Mutex<Vec<(TaskHandle, Lifeline)>>,
}

impl Server {
    pub fn new(policy: Policy, max_wait: Option<Duration>) -> Self {
        let id = format!("mcp-{}", &Uuid::new_v4().simple().to_string()[..8]);
        Self { policy, max_wait, id, holdings: Holdings::default(), unfinished: Mutex::default() }
    }

    /// How long a call waits that has asked for `timeout_ms`.
    pub fn wait_time(&self, timeout_ms: Option<u64>, usual_ms: u64) -> Result<Duration> {
        Ok(asked_time(timeout_ms, usual_ms)?.min(self.max_wait.unwrap_or(Duration::MAX)))
    }

    pub fn sender(&self) -> Author {
        let own = own::author(FrontEnd::Mcp);
        Author { description: format!("{MCP_CLIENT}, through {}", own.description), ..own }
    }

    pub fn owns(&self, terminal: &Terminal) -> bool {
        terminal.owner.as_ref() == Some(&self.id) || self.holdings.has_terminal(&terminal.id)
    }

    pub fn may_force(&self, terminal: &Terminal) -> bool {
        self.owns(terminal) || self.policy == Policy::AllowForce
    }

    /// Whether the client may send there at all, and in this way. The proxy's gate decides the rest.
    pub fn check(&self, terminal: &Terminal, on_busy: OnBusy, is_own: bool) -> Result<()> {
        let name = &terminal.name;
        let state = terminal.status.word();
        if is_own {
            bail!(
                "{name} is the terminal that you are running in, and you cannot type into it; use open_terminal or run_command"
            );
        } else if terminal.muted {
            bail!(
                "{name} ({state}) was muted by the user, so nothing can be typed there; use open_terminal or run_command"
            );
        } else if matches!(on_busy, OnBusy::Force | OnBusy::Interrupt) && !self.may_force(terminal) {
            bail!(
                "{name} ({state}) is the user's terminal, where you cannot force or interrupt unless they start this server \
                 with --allow-force; use on_busy \"queue\", or wait_for"
            );
        }
        Ok(())
    }

    /// What to do next about a terminal that did not take a send.
    pub fn advice(&self, terminal: &Terminal) -> &'static str {
        match (terminal.status.state, self.may_force(terminal)) {
            (State::Blocked, true) => "Read the question with read_terminal, and answer it with keys or answer_dialog",
            (State::Blocked, false) => "Only the user can answer that; tell them, and then use wait_for",
            (_, true) if terminal.status.draft => "Submit or clear the unsent text with keys, or use on_busy \"force\"",
            (_, false) if terminal.status.draft => "The user has unsent text there; use another terminal, or wait_for",
            _ if terminal.status.is_ready() => "Look at it with read_terminal before you try again",
            (_, true) => "Use wait_for, or on_busy \"queue\" or \"interrupt\"",
            (_, false) => "Use wait_for or on_busy \"queue\", or open_terminal for one of your own",
        }
    }
}

/// A muted terminal, and the one that the client runs in, are only read. `deed` is what it may not do there.
pub fn check_not_only_read(terminal: &Terminal, is_own: bool, deed: &str) -> Result<()> {
    let name = &terminal.name;
    if is_own {
        bail!("{name} is the terminal that you are running in, and you cannot {deed}");
    } else if terminal.muted {
        bail!("{name} was muted by the user, so you cannot {deed}; ask them");
    }
    Ok(())
}

/// The one terminal that a tool's argument names.
pub fn find(word: &str) -> Result<Peer> {
    Ok(select::one_of(word, &fleet::here()?)?.clone())
}
