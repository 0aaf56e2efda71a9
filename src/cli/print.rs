//! Output for people and for programs. What came from a terminal is data, and cannot carry escapes through here.

use crate::{
    client::fleet::Down,
    config::Config,
    protocol::text::{cells, printable, shorten, steers_terminal},
    sys::tty,
};
use serde::Serialize;
use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
    process,
};

/// The exit code that a shell shows for a program that SIGPIPE has ended.
const AS_IF_BY_SIGPIPE: i32 = 141;

pub fn line(text: impl Display) {
    piece(format_args!("{text}\n"));
}

/// Writes to standard output at once. A reader that has gone, such as `head`, ends us quietly.
pub fn piece(text: impl Display) {
    match tty::show(text.to_string()) {
        Ok(()) => {}
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => process::exit(AS_IF_BY_SIGPIPE),
        Err(error) => {
            note(format_args!("nexus: cannot write the output: {error}"));
            process::exit(1);
        }
    }
}

pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn json(value: &impl Serialize) {
    line(as_json(value));
}

/// JSON must escape only the first 32 control characters, and a terminal acts on more.
pub fn as_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    // Of those that are left, each starts with one of these bytes.
    if memchr::memchr3(0x7f, 0xc2, 0xe2, json.as_bytes()).is_none() {
        return json;
    }
    json.chars().map(|c| if steers_terminal(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}

/// Sets one terminal's output apart from that of others.
pub fn heading(label: &str, follows_other: bool) {
    line(format_args!("{}── {} ──", if follows_other { "\n" } else { "" }, printable(label)));
}

/// A command's output or a reply; nothing if it is empty.
pub fn text(text: &str) {
    if !text.is_empty() {
        line(harmless(text));
    }
}

pub fn harmless(text: &str) -> String {
    text.replace(|c: char| steers_terminal(c) && c != '\n' && c != '\t', "�")
}

/// The settings, after saying what is wrong with them.
pub fn load_config() -> Config {
    let (config, problems) = Config::load();
    self::problems(&problems);
    config
}

/// What is wrong with the settings or the profiles.
pub fn problems(problems: &[String]) {
    for problem in problems {
        note(format_args!("nexus: {problem}"));
    }
}

/// The width of standard output, if it is a terminal.
pub fn columns() -> Option<usize> {
    if !io::stdout().is_terminal() {
        return None;
    }
    Some(tty::size(io::stdout()).ws_col.into()).filter(|&columns| columns > 0)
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

/// Prints a table under its headings, as wide as the terminal.
pub fn listing(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    let mut all = vec![headings.iter().map(|&heading| heading.into()).collect()];
    all.extend(rows);
    line(table(&all, columns()).join("\n"));
}

/// What went wrong for one terminal of several.
pub fn error(error: &anyhow::Error) {
    note(format_args!("nexus: {}", printable(&error.to_string())));
}

pub fn down(machines: &[Down]) {
    for down in machines {
        note(printable(&format!("nexus: {}: {}", down.host, down.reason)));
    }
}
