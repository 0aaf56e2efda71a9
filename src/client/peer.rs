//! A terminal on any machine, and what can be done to it. A new operation for every front end is a method here: one that
//! goes through [`Peer::ask`] works over ssh as well.

use super::{
    call::{Answer, Call},
    goal::{Goal, Limit, Reached, TurnWait},
    local::link::{self, LinkFault, TerminalClosed},
    machine::Machine,
    remote::ssh::Lost,
    report::{SendReport, SendUpdate, WaitResult},
    stop::{self, Stop},
};
use crate::{
    config,
    protocol::{
        picture::Picture,
        queue::QueueOrder,
        state::Terminal,
        wire::{
            Cancel, Delivery, Explanation, Held, Label, Outcome, Part, PastCommand, Query, Reply, Request, TurnReport,
        },
    },
    registry::{self, Registration},
};
use anyhow::{Context, Result, bail};
use serde::Serialize;

#[derive(Clone)]
pub struct Peer {
    pub machine: Machine,
    /// As it was when it was listed; see [`Peer::fresh`].
    pub terminal: Terminal,
}

impl AsRef<Terminal> for Peer {
    fn as_ref(&self) -> &Terminal {
        &self.terminal
    }
}

/// The object of `nexus explain --json`.
#[derive(Serialize)]
pub struct Explained {
    #[serde(flatten)]
    pub terminal: Terminal,
    #[serde(flatten)]
    pub evidence: Explanation,
}

impl Peer {
    /// Another machine's terminals carry the name by which the user reaches it.
    pub fn new(machine: &Machine, mut terminal: Terminal) -> Self {
        if let Some(host) = machine.host() {
            terminal.host = host.into();
        }
        Self { machine: machine.clone(), terminal }
    }

    /// A terminal of this machine.
    pub fn here(terminal: Terminal) -> Self {
        Self::new(&Machine::default(), terminal)
    }

    /// Its name for people, with its host if that is another machine.
    pub fn label(&self) -> String {
        match self.machine.host() {
            Some(host) => format!("{host}:{}", self.terminal.name),
            None => self.terminal.name.clone(),
        }
    }

    /// Its directory for people.
    pub fn folder(&self) -> String {
        if self.machine.host().is_some() { self.terminal.cwd.clone() } else { config::tilde(&self.terminal.cwd) }
    }

    /// Puts a query to its proxy. `pick` takes what is wanted from the reply, or gives `None` for one of another kind.
    fn ask<T>(&self, query: Query, pick: impl FnOnce(Reply) -> Option<T>) -> Result<T> {
        let mut reply = None;
        let call = Call::Ask { id: self.terminal.id.clone(), query };
        let result = self.machine.call(call, &Stop::default(), &mut |answer| {
            if let Answer::Reply(answer) = answer {
                reply = Some(answer);
            }
        });
        match result {
            // Of several terminals that were asked, the message must say which.
            Err(error) if error.is::<TerminalClosed>() => Err(LinkFault::Closed.at(&self.terminal).into()),
            Err(error) => Err(error),
            Ok(()) => reply
                .and_then(pick)
                .with_context(|| format!("{}: its answer is unknown to this version; upgrade nexus", self.label())),
        }
    }

    /// The way to its proxy's socket, for an operation that does not cross ssh.
    pub(super) fn registration(&self) -> Result<Registration> {
        if let Some(host) = self.machine.host() {
            bail!("{} is on another machine; run that on {host}", self.label());
        }
        Ok(registry::find(&self.terminal.id).ok_or_else(|| LinkFault::Closed.at(&self.terminal))?)
    }

    /// Whether it is a terminal of this machine that has not closed.
    pub fn is_open_here(&self) -> bool {
        self.registration().is_ok()
    }

    /// The terminal as its proxy judges it now.
    pub fn fresh(&self) -> Result<Self> {
        self.ask_for_state(Query::Watch { output: false })
    }

    /// Has its proxy read the config and the profiles now, and returns the terminal as judged by them. It fails if the
    /// proxy is too old for that, or its disk does not answer.
    pub fn reload(&self) -> Result<Self> {
        self.ask_for_state(Query::Reload)
    }

    /// Sets whether it lives on when its window goes, and returns it as it is then.
    pub fn keep(&self, keep: bool) -> Result<Self> {
        self.ask_for_state(Query::Keep { keep })
    }

    fn ask_for_state(&self, query: Query) -> Result<Self> {
        self.ask(query, |reply| match reply {
            Reply::State(terminal) => Some(Self::new(&self.machine, *terminal)),
            _ => None,
        })
    }

    pub fn read(&self, part: Part) -> Result<TurnReport> {
        self.ask(Query::Read { part }, |reply| match reply {
            Reply::Turn(turn) => Some(turn),
            _ => None,
        })
    }

    /// Its recent commands, the oldest first. The last `outputs` of them come with their output.
    pub fn history(&self, outputs: usize) -> Result<Vec<PastCommand>> {
        self.ask(Query::History { outputs }, |reply| match reply {
            Reply::History(commands) => Some(commands),
            _ => None,
        })
    }

    /// The text that it holds; or, with something to cancel, what was cancelled.
    pub fn queue(&self, cancel: Cancel) -> Result<Vec<Held>> {
        self.ask_for_listing(Query::Queue { cancel })
    }

    /// Returns the text that it holds afterwards.
    pub fn manage_queue(&self, order: QueueOrder) -> Result<Vec<Held>> {
        self.ask_for_listing(Query::ManageQueue { order })
    }

    fn ask_for_listing(&self, query: Query) -> Result<Vec<Held>> {
        self.ask(query, |reply| match reply {
            Reply::Queue(held) => Some(held),
            _ => None,
        })
    }

    /// A send's row in its queue, if the text is still held.
    pub fn held(&self, send_id: &str) -> Result<Option<Held>> {
        Ok(self.queue(Cancel::Nothing)?.into_iter().find(|held| held.send_id == send_id && held.dropped.is_none()))
    }

    pub fn relabel(&self, label: Label) -> Result<()> {
        self.ask(Query::Label(label), |_| Some(()))
    }

    /// A person has been shown a turn with this outcome. If that is its end, it is no longer `unseen`.
    pub fn count_as_seen(&self, outcome: Option<Outcome>) {
        if outcome.is_some_and(|outcome| !matches!(outcome, Outcome::Blocked | Outcome::Timeout)) {
            // The terminal may have closed.
            let _ = self.relabel(Label { seen: true, ..Label::default() });
        }
    }

    /// Its state, with the evidence for it.
    pub fn explain(&self) -> Result<Explained> {
        let entry = self.registration()?;
        let mut link = link::connect(&entry, &Query::Explain)?;
        match (link.expect(&entry)?, link.expect(&entry)?) {
            (Reply::State(terminal), Reply::Explanation(evidence)) => {
                Ok(Explained { terminal: *terminal, evidence: *evidence })
            }
            _ => Err(LinkFault::Unexpected.at(&self.terminal).into()),
        }
    }

    /// Ends a windowless terminal with all that runs in it, and waits until it is gone.
    pub fn close(&self) -> Result<()> {
        let name = &self.terminal.name;
        if !self.terminal.windowless {
            bail!("{name} has a window, and is closed there; this ends only tasks and terminals with none");
        }
        link::ask(&self.registration()?, &Query::Close)?;
        stop::await_gone(name, || Ok(!self.is_open_here()))
    }

    /// Shows each new picture of its screen, until the stop or until it closes.
    pub fn pictures(&self, stop: &Stop, mut show: impl FnMut(Picture)) -> Result<()> {
        self.machine.call(Call::Pictures { id: self.terminal.id.clone() }, stop, &mut |answer| {
            if let Answer::Reply(Reply::Picture(picture)) = answer {
                show(picture);
            }
        })
    }

    /// With `wait`, `progress` hears of the receipt before the wait begins, and of what holds the wait up.
    pub fn send(
        &self,
        request: &Request,
        wait: Option<TurnWait>,
        stop: &Stop,
        progress: &dyn Fn(SendUpdate),
    ) -> SendReport {
        let mut last = None;
        let call = Call::send(self.terminal.id.clone(), request.clone(), wait);
        let result = self.machine.call(call, stop, &mut |answer| match answer {
            Answer::Report(report) => {
                let report = SendReport { host: self.terminal.host.clone(), ..report };
                progress(SendUpdate::Report(&report));
                last = Some(report);
            }
            Answer::Notice(notice) => progress(SendUpdate::Notice(&notice)),
            _ => {}
        });
        let mut report = match (last, result) {
            (Some(report), _) => report,
            (None, Err(error)) if !error.is::<Lost>() => {
                SendReport::new(&self.terminal, Delivery::Failed, error.to_string())
            }
            (None, _) => SendReport::new(
                &self.terminal,
                Delivery::Unconfirmed,
                "the connection was lost after the text went out",
            ),
        };
        if wait.is_some() && report.waited.is_none() {
            let cut_off = WaitResult { outcome: Some(Outcome::Closed), truncated: true, ..WaitResult::default() };
            report.waited = Some(if report.receipt.result.succeeded() { cut_off } else { WaitResult::default() });
        }
        report
    }

    pub fn wait(&self, goal: &Goal, limit: Limit, stop: &Stop) -> Reached {
        let mut last = Reached { terminal: self.terminal.clone(), outcome: Outcome::Closed, line: None };
        let call = Call::Wait { id: self.terminal.id.clone(), goal: goal.clone(), limit };
        let result = self.machine.call(call, stop, &mut |answer| {
            if let Answer::Reached(reached) = answer {
                last = Reached { terminal: Self::new(&self.machine, reached.terminal).terminal, ..*reached };
            }
        });
        if last.outcome == Outcome::Closed {
            last.terminal.status.reason = match result {
                Ok(()) => "the terminal has gone".into(),
                Err(error) => error.to_string(),
            };
        }
        last
    }
}
