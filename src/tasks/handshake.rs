//! What passes between a supervisor and whoever started it, over the supervisor's standard input and output.

use super::record::Record;
use crate::proxy::windowless::Blueprint;
use serde::{Deserialize, Serialize};
use std::{
    io::{self, Write},
    thread,
};

/// The hidden command of `nexus` that is a supervisor.
pub const COMMAND: &str = "supervise";

/// The first line of a supervisor's standard input. It answers with one line: an id, or an error.
#[derive(Serialize, Deserialize)]
pub struct Brief {
    pub blueprint: Blueprint,
    /// `None` for a terminal that is no task.
    pub record: Option<Record>,
    /// Whether it ends when this pipe closes. The kernel closes that however its holder goes.
    pub tied: bool,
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
