//! The process behind a windowless terminal or a task.

use super::{closer::Closer, launch::Brief, task};
use crate::{
    protocol::state::Terminal,
    proxy::windowless::{self, Keeper},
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
    let result =
        serde_json::from_str(&line).map_err(Into::into).and_then(|Brief { blueprint, record, tied }| match record {
            Some(record) => task::run(&blueprint, record, tied),
            None => Ok(windowless::run(&blueprint, Box::new(Bare { closer: Closer::new(true), tied })).map(drop)?),
        });
    result.inspect_err(|error| answer(Err(format!("{error:#}"))))
}

/// Tells whoever started us how that went.
pub fn answer(result: Result<&str, String>) {
    let _ = writeln!(io::stdout(), "{}", serde_json::to_string(&result).unwrap_or_default());
}

/// Runs `action` once whoever started us has let go of our standard input.
pub fn when_let_go(action: impl FnOnce() + Send + 'static) {
    thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        action();
    });
}

/// The keeper of a terminal that is no task.
struct Bare {
    closer: Closer,
    tied: bool,
}

impl Keeper for Bare {
    fn opened(&mut self, terminal: &Terminal) {
        answer(Ok(&terminal.id));
        if self.tied {
            let closer = self.closer.clone();
            when_let_go(move || closer.close());
        }
    }

    fn close(&mut self) {
        self.closer.close();
    }

    fn is_closing(&self) -> bool {
        self.closer.is_closing()
    }
}
