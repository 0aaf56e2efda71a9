//! Output for people and for programs. What came from a terminal is data, and cannot carry escapes through here.

use crate::{
    client::fleet::Down,
    config::Config,
    protocol::text::{cells, printable, shorten},
    sys::tty,
};
use serde::Serialize;
use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
    process,
};

pub fn line(text: impl Display) {
    piece(format_args!("{text}\n"));
}

/// Writes to standard output at once. A reader that has gone, such as `head`, ends us quietly.
pub fn piece(text: impl Display) {
    if let Err(error) = tty::show(text.to_string()) {
        if error.kind() != io::ErrorKind::BrokenPipe {
            note(format_args!("nexus: cannot write the output: {error}"));
        }
        process::exit(if error.kind() == io::ErrorKind::BrokenPipe { 141 } else { 1 });
    }
}

pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn json(value: &impl Serialize) {
    line(serde_json::to_string(value).unwrap_or_default());
}

/// A command's output or a reply; nothing if it is empty.
pub fn text(text: &str) {
    if !text.is_empty() {
        line(harmless(text));
    }
}

pub fn harmless(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "�")
}

/// The settings, after saying what is wrong with them.
pub fn load_config() -> Config {
    let (config, problems) = Config::load();
    problems.iter().for_each(|problem| note(format_args!("nexus: {problem}")));
    config
}

/// The width of standard output, if it is a terminal.
pub fn columns() -> Option<usize> {
    io::stdout().is_terminal().then(|| tty::size(io::stdout()).ws_col.into()).filter(|&columns| columns > 0)
}

/// Lines with aligned columns, cut to `limit` cells.
pub fn table(rows: &[Vec<String>], limit: Option<usize>) -> Vec<String> {
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();

    let count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widths: Vec<_> = (0..count)
        .map(|at| rows.iter().filter_map(|row| row.get(at)).map(|cell| cells(cell)).max().unwrap_or(0))
        .collect();
    let join = |row: &Vec<String>| {
        let padded: String =
            row.iter().zip(&widths).map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cells(cell))).collect();
        shorten(padded.trim_end(), limit.unwrap_or(usize::MAX))
    };
    rows.iter().map(join).collect()
}

/// What went wrong for one terminal of several.
pub fn error(error: &anyhow::Error) {
    note(format_args!("nexus: {}", printable(&error.to_string())));
}

pub fn down(down: &Down) {
    note(printable(&format!("nexus: {}: {}", down.host, down.reason)));
}
