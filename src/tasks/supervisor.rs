//! The process behind a windowless terminal or a task.

use super::{closer::Closer, launch::Brief, task};
use crate::{
    protocol::state::Terminal,
    proxy::windowless::{self, Blueprint, Keeper},
    sys::{self, signals},
};
use anyhow::Result;
use nix::sys::signal::Signal;
use std::{
    io::{self, Write},
    thread,
};

/// Call this before any thread is started.
pub fn supervise() -> Result<()> {
    sys::detach()?;
    sys::adopt_orphans();
    let _ = signals::ignore(Signal::SIGXFSZ);
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let result = serde_json::from_str(&line).map_err(Into::into).and_then(|Brief { blueprint, record }| match record {
        Some(record) => task::run(&blueprint, record),
        None => keep_terminal(&blueprint),
    });
    result.inspect_err(|error| answer(Err(format!("{error:#}"))))
}

/// Tells whoever started us how that went.
pub fn answer(result: Result<&str, String>) {
    let _ = writeln!(io::stdout(), "{}", serde_json::to_string(&result).unwrap_or_default());
}

fn keep_terminal(blueprint: &Blueprint) -> Result<()> {
    windowless::run(blueprint, Box::new(Closer::new(true)))?;
    Ok(())
}

impl Keeper for Closer {
    fn opened(&mut self, terminal: &Terminal) {
        answer(Ok(&terminal.id));
        if terminal.owner.is_some() {
            let closer = self.clone();
            // The owner holds the other end, and the kernel closes that however the owner goes.
            thread::spawn(move || {
                let _ = io::copy(&mut io::stdin(), &mut io::sink());
                closer.close();
            });
        }
    }

    fn close(&mut self) {
        Closer::close(self);
    }

    fn is_closing(&self) -> bool {
        Closer::is_closing(self)
    }
}
