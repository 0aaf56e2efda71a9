//! A machine and a terminal on it, used in the same way whether it is this one or another.

use super::{
    call::{self, Answer, Call, Limit},
    send::{Report, Waited},
    ssh::{Host, Lost},
    stop::Stop,
    wait::{Goal, Reached},
};
use crate::{
    config::{self, Remote},
    protocol::{
        picture::Picture,
        state::Terminal,
        wire::{Delivery, Label, Outcome, Part, Query, Reply, Request, TurnReport},
    },
};
use anyhow::{Result, anyhow};
use std::sync::Arc;

/// The name of this machine in `--host`.
const LOCAL: &str = "local";

#[derive(Clone, Default)]
pub struct Machine(Option<Arc<Host>>);

impl Machine {
    /// The machines of `--host`, each once; this one if there is none.
    pub fn all(hosts: &[String], settings: &Remote) -> Vec<Self> {
        let first_mentions = hosts.iter().enumerate().filter(|&(at, host)| !hosts[..at].contains(host));
        let named = first_mentions.map(|(_, host)| Self((host != LOCAL).then(|| Arc::new(Host::new(host, settings)))));
        named.chain(hosts.is_empty().then(Self::default)).collect()
    }

    /// Its name in `--host`; `None` for this machine.
    pub fn host(&self) -> Option<&str> {
        self.0.as_ref().map(|host| host.name.as_str())
    }

    pub fn name(&self) -> &str {
        self.host().unwrap_or(LOCAL)
    }

    pub fn call(&self, call: Call, stop: &Stop, tell: &mut dyn FnMut(Answer)) -> Result<()> {
        match &self.0 {
            Some(host) => host.call(&call, stop, tell),
            None => call::carry_out(call, stop, tell),
        }
    }

    /// Another machine's terminals carry the name by which the user reaches it.
    pub fn peer(&self, terminal: Terminal) -> Peer {
        Peer {
            terminal: Terminal { host: self.host().map_or(terminal.host, Into::into), ..terminal },
            machine: self.clone(),
        }
    }
}

#[derive(Clone)]
pub struct Peer {
    pub machine: Machine,
    pub terminal: Terminal,
}

impl AsRef<Terminal> for Peer {
    fn as_ref(&self) -> &Terminal {
        &self.terminal
    }
}

impl Peer {
    /// Its name for people, with its host if that is another machine.
    pub fn label(&self) -> String {
        self.machine.host().map_or(self.terminal.name.clone(), |host| format!("{host}:{}", self.terminal.name))
    }

    /// Its directory for people.
    pub fn folder(&self) -> String {
        if self.machine.host().is_some() { self.terminal.cwd.clone() } else { config::tilde(&self.terminal.cwd) }
    }

    fn ask<T>(&self, query: Query, pick: impl FnOnce(Reply) -> Option<T>) -> Result<T> {
        let mut last = None;
        self.machine.call(Call::Ask { id: self.terminal.id.clone(), query }, &Stop::default(), &mut |answer| {
            last = Some(answer)
        })?;
        let reply = if let Some(Answer::Reply(reply)) = last { Some(reply) } else { None };
        reply
            .and_then(pick)
            .ok_or_else(|| anyhow!("{}: its answer is unknown to this version; upgrade nexus", self.label()))
    }

    /// The terminal as its proxy judges it now.
    pub fn fresh(&self) -> Result<Self> {
        let state = |reply| if let Reply::State(terminal) = reply { Some(self.machine.peer(*terminal)) } else { None };
        self.ask(Query::Watch { output: false }, state)
    }

    pub fn read(&self, part: Part) -> Result<TurnReport> {
        self.ask(Query::Read { part }, |reply| if let Reply::Turn(turn) = reply { Some(turn) } else { None })
    }

    pub fn relabel(&self, label: Label) -> Result<()> {
        self.ask(Query::Label(label), |_| Some(()))
    }

    /// Shows each new picture of its screen, until the stop or until it closes.
    pub fn pictures(&self, stop: &Stop, mut show: impl FnMut(Picture)) -> Result<()> {
        self.machine.call(Call::Pictures { id: self.terminal.id.clone() }, stop, &mut |answer| {
            if let Answer::Reply(Reply::Picture(picture)) = answer {
                show(picture);
            }
        })
    }

    /// With `wait`, `progress` hears of the receipt before the wait begins.
    pub fn send(&self, request: &Request, wait: Option<Limit>, stop: &Stop, progress: &dyn Fn(&Report)) -> Report {
        let mut last = None;
        let call = Call::Send { id: self.terminal.id.clone(), request: request.clone(), wait };
        let result = self.machine.call(call, stop, &mut |answer| {
            if let Answer::Report(report) = answer {
                progress(last.insert(Report { host: self.terminal.host.clone(), ..report }));
            }
        });
        let mut report = last.unwrap_or_else(|| match result {
            Err(error) if !error.is::<Lost>() => Report::new(&self.terminal, Delivery::Failed, error.to_string()),
            _ => Report::new(
                &self.terminal,
                Delivery::Unconfirmed,
                "the connection was lost after the text went out".into(),
            ),
        });
        if wait.is_some() && report.waited.is_none() {
            let cut_off = report.receipt.result.succeeded();
            report.waited =
                Some(Waited { outcome: cut_off.then_some(Outcome::Closed), truncated: cut_off, ..Waited::default() });
        }
        report
    }

    pub fn wait(&self, goal: &Goal, limit: Limit, stop: &Stop) -> Reached {
        let mut last = Reached { terminal: self.terminal.clone(), outcome: Outcome::Closed, line: None };
        let result = self.machine.call(
            Call::Wait { id: self.terminal.id.clone(), goal: goal.clone(), limit },
            stop,
            &mut |answer| {
                if let Answer::Reached(reached) = answer {
                    last = Reached { terminal: self.machine.peer(reached.terminal).terminal, ..*reached };
                }
            },
        );
        if last.outcome == Outcome::Closed {
            last.terminal.status.reason =
                result.map_or_else(|error| error.to_string(), |()| "the terminal has gone".into());
        }
        last
    }
}
