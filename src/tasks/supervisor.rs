//! The process behind a windowless terminal or a task.

use super::{
    handshake::{Brief, answer, when_let_go},
    process_tree::ProcessTreeKiller,
    task,
};
use crate::{
    protocol::state::Terminal,
    proxy::{Supervisor, windowless},
    registry::NameClaim,
    sys::{self, signals},
};
use anyhow::Result;
use nix::sys::signal::Signal;
use std::io;

/// Call this before any thread is started.
pub fn supervise() -> Result<()> {
    sys::detach()?;
    sys::adopt_orphans();
    let _ = signals::ignore(Signal::SIGXFSZ);
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    follow_brief(&line).inspect_err(|error| answer(Err(format!("{error:#}"))))
}

fn follow_brief(line: &str) -> Result<()> {
    let Brief { blueprint, record, tied } = serde_json::from_str(line)?;
    let name = blueprint.name.as_deref().map(NameClaim::ahead).transpose()?;
    if let Some(record) = record {
        return task::run(&blueprint, name, record, tied);
    }
    let supervisor = TerminalSupervisor { killer: ProcessTreeKiller::for_terminal(), tied };
    windowless::run(&blueprint, name, Box::new(supervisor))?;
    Ok(())
}

/// Supervises a terminal that is no task.
struct TerminalSupervisor {
    killer: ProcessTreeKiller,
    /// Whether it ends when whoever started it does.
    tied: bool,
}

impl Supervisor for TerminalSupervisor {
    fn opened(&mut self, terminal: &Terminal) {
        answer(Ok(&terminal.id));
        if self.tied {
            let killer = self.killer.clone();
            when_let_go(move || killer.start());
        }
    }

    fn close(&mut self) {
        self.killer.start();
    }

    fn is_closing(&self) -> bool {
        self.killer.is_at_work()
    }
}
