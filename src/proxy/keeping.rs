//! Whether a terminal lives on without its window.

use crate::{
    config::KeepPolicy,
    protocol::state::{Kind, State, Status},
};

#[derive(Debug, Default)]
pub struct Keeping {
    /// What `nexus keep` or `--keep` has said. It overrules the setting.
    pub choice: Option<bool>,
    /// The process of the agent that it holds, which may be stopped or in the background.
    agent: Option<i32>,
    /// It has outlived its window for the sake of that agent.
    stays_for_agent: bool,
}

impl Keeping {
    /// Follows a judgement. `is_alive` tells whether a process still exists.
    pub fn follow(&mut self, status: &Status, is_alive: impl Fn(i32) -> bool) {
        self.agent = match status.kind {
            Kind::Agent => Some(status.program_pid),
            _ => self.agent.filter(|&pid| is_alive(pid)),
        };
    }

    pub fn is_kept(&self, policy: KeepPolicy) -> bool {
        self.choice.unwrap_or(match policy {
            _ if self.stays_for_agent => true,
            KeepPolicy::Never => false,
            KeepPolicy::Agents => self.agent.is_some(),
            KeepPolicy::Always => true,
        })
    }

    /// From now on a change of the setting does not end it.
    pub fn outlive_window(&mut self, policy: KeepPolicy) {
        if self.choice.is_none() && policy == KeepPolicy::Agents {
            self.stays_for_agent = true;
        } else {
            self.choice = Some(true);
        }
    }

    /// Whether all that it was kept for is over. A command that follows the agent is left to finish.
    pub fn has_served(&self, status: &Status) -> bool {
        let is_at_prompt = (status.kind, status.state) == (Kind::Shell, State::Idle);
        self.stays_for_agent && self.choice.is_none() && self.agent.is_none() && is_at_prompt
    }
}
