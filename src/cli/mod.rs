//! `nexus-send`, and what its command line shares with that of `nexus`.

pub mod clock;
pub mod completion;
pub mod entry;
pub mod exit;
pub mod held;
pub mod hosts;
pub mod interruption;
pub mod print;
pub mod send;
pub mod targets;

pub use crate::sys::allow_many_files;

use crate::protocol::text::printable;
use anyhow::Result;
use clap::{
    Parser,
    error::{ContextKind, ErrorKind},
};
use exit::{Exit, Usage};
use std::{process::ExitCode, time::Duration};

pub fn send_main() -> ExitCode {
    crate::client::become_shell_if_asked();
    allow_many_files();
    finish("nexus-send", parse::<send::Args>().and_then(|args| send::run(&args)))
}

pub fn parse<T: Parser>() -> Result<T> {
    T::try_parse().map_err(|error| {
        let sending =
            T::command().get_name() == "nexus-send" || std::env::args_os().nth(1).is_some_and(|word| word == "send");
        let unknown = error.get(ContextKind::InvalidArg).filter(|_| error.kind() == ErrorKind::UnknownArgument);
        // In `nexus-send --all ls -la` the option is part of the text.
        let Some(unknown) = unknown.filter(|_| sending) else { error.exit() };
        let guess =
            error.get(ContextKind::SuggestedArg).map_or(String::new(), |near| format!(" (did you mean `{near}`?)"));
        Usage::error(format!(
            "unknown option `{unknown}`{guess}; if it is part of the text, quote the text or put it after --"
        ))
    })
}

pub fn finish(program: &str, result: Result<Exit>) -> ExitCode {
    let exit = result.unwrap_or_else(|error| {
        print::note(format_args!("{program}: {}", printable(&format!("{error:#}"))));
        if error.is::<Usage>() { Exit::Usage } else { Exit::Nothing }
    });
    ExitCode::from(exit as u8)
}

/// `90s`, `2m`, `1h 30m`; a bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let parsed = seconds.or_else(|| humantime::parse_duration(text).ok());
    parsed.filter(|span| span.as_secs() < 1 << 32).ok_or_else(|| "write a duration like 500ms, 30s or 2m".into())
}
