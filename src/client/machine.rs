//! A machine, asked in the same way whether it is this one or another.

use super::{
    call::{self, Answer, Call},
    remote::ssh::Host,
    stop::Stop,
};
use crate::config::Remote;
use anyhow::Result;
use std::{process::Command, sync::Arc};

/// The name of this machine in `--host`.
const LOCAL: &str = "local";

/// The default is this machine.
#[derive(Clone, Default)]
pub struct Machine(Option<Arc<Host>>);

impl Machine {
    /// The machines of `--host`, each once; this one if there is none.
    pub fn all(hosts: &[String], settings: &Remote) -> Vec<Self> {
        if hosts.is_empty() {
            return vec![Self::default()];
        }
        let mut machines: Vec<Self> = Vec::new();
        for host in hosts {
            if machines.iter().all(|machine| machine.name() != host) {
                machines.push(Self::named(host, settings));
            }
        }
        machines
    }

    fn named(host: &str, settings: &Remote) -> Self {
        if host == LOCAL { Self::default() } else { Self(Some(Arc::new(Host::new(host, settings)))) }
    }

    /// Its name in `--host`; `None` for this machine.
    pub fn host(&self) -> Option<&str> {
        self.0.as_ref().map(|host| host.name.as_str())
    }

    pub fn name(&self) -> &str {
        self.host().unwrap_or(LOCAL)
    }

    /// The ssh that runs `nexus` there on a terminal; `None` for this machine.
    pub(super) fn on_terminal(&self, arguments: &[String]) -> Option<Result<Command>> {
        self.0.as_ref().map(|host| host.on_terminal(arguments))
    }

    pub(super) fn call(&self, call: Call, stop: &Stop, tell: &mut dyn FnMut(Answer)) -> Result<()> {
        match &self.0 {
            Some(host) => host.call(&call, stop, tell),
            None => call::carry_out(call, stop, tell),
        }
    }
}
