//! Prints entries as they come, a batch at a time, so that a long log takes neither much memory nor a write for each.

use super::markdown;
use crate::{
    cli::{clock, entry, print},
    protocol::{
        log::Entry,
        text::{cells, printable, shorten},
    },
};
use std::time::SystemTime;

const BATCH: usize = 200;
const HEADINGS: [&str; 5] = ["TIME", "NAME", "BY", "OUTCOME", "TOOK"];
const LAST_HEADING: &str = "WHAT";
const GAP: usize = 2;
/// With less room than this, a row has no result after its question.
const ROOM_FOR_BOTH: usize = 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Rows,
    Markdown,
    JsonArray,
    JsonLines,
}

pub struct Printer {
    format: Format,
    /// Entries of these are named with their host.
    remote_hosts: Vec<String>,
    batch: Vec<Entry>,
    printed: usize,
    /// A column never gets narrower, so later batches line up as well as they can.
    widths: [usize; HEADINGS.len()],
}

impl Printer {
    pub fn new(format: Format, remote_hosts: Vec<String>) -> Self {
        Self { format, remote_hosts, batch: Vec::new(), printed: 0, widths: HEADINGS.map(str::len) }
    }

    pub fn add(&mut self, entry: Entry) {
        self.batch.push(entry);
        if self.batch.len() == BATCH {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        let batch = std::mem::take(&mut self.batch);
        let mut text = if self.format == Format::Rows { self.rows(&batch) } else { String::new() };
        for entry in &batch {
            let is_first = self.printed == 0;
            self.printed += 1;
            text += &match self.format {
                Format::Rows => continue,
                Format::Markdown => {
                    format!("{}{}", if is_first { "" } else { "\n" }, markdown::of(entry, &self.label(entry)))
                }
                Format::JsonArray => format!("{}{}", if is_first { "[" } else { ",\n " }, print::as_json(entry)),
                Format::JsonLines => print::as_json(entry) + "\n",
            };
        }
        print::piece(text);
    }

    /// Returns how many entries there were.
    pub fn finish(mut self) -> usize {
        self.flush();
        if self.format == Format::JsonArray {
            print::line(if self.printed == 0 { "[]" } else { "]" });
        }
        self.printed
    }

    fn label(&self, entry: &Entry) -> String {
        if self.remote_hosts.contains(&entry.host) {
            format!("{}:{}", entry.host, entry.name)
        } else {
            entry.name.clone()
        }
    }

    fn rows(&mut self, batch: &[Entry]) -> String {
        let now = SystemTime::now();
        let columns_of = |entry: &Entry| {
            let by = shorten(entry.by.as_deref().unwrap_or_default(), 16);
            let columns =
                [clock::short(&entry.time, now), self.label(entry), by, entry::outcome(entry), entry::length(entry)];
            columns.map(|text| printable(&text))
        };
        let rows: Vec<_> = batch.iter().map(columns_of).collect();
        for row in &rows {
            for (width, text) in self.widths.iter_mut().zip(row) {
                *width = cells(text).max(*width);
            }
        }
        let used: usize = self.widths.iter().map(|width| width + GAP).sum();
        let room = print::columns().map(|columns| columns.saturating_sub(used).max(LAST_HEADING.len()));
        let mut text = String::new();
        if self.printed == 0 && !batch.is_empty() {
            text += &self.line(&HEADINGS.map(String::from), LAST_HEADING);
        }
        for (row, entry) in rows.iter().zip(batch) {
            text += &self.line(row, &printable(&what(entry, room.unwrap_or(usize::MAX))));
        }
        text
    }

    fn line(&self, columns: &[String], last: &str) -> String {
        let padded =
            columns.iter().zip(self.widths).map(|(text, width)| text.clone() + &" ".repeat(width + GAP - cells(text)));
        padded.collect::<String>() + last + "\n"
    }
}

/// The question, the dialogs and the result share the room, so that a long prompt does not hide its reply.
fn what(entry: &Entry, room: usize) -> String {
    let question = entry::question(entry);
    let tally = entry::tally_of_dialogs(entry);
    let tally = if tally.is_empty() { tally } else { format!(" [{tally}]") };
    let left = room.saturating_sub(cells(&tally));
    let result = entry::result(entry).filter(|_| left >= ROOM_FOR_BOTH);
    let result = result.map_or(String::new(), |result| format!(" → {result}"));
    let for_question = left.saturating_sub(cells(&result)).max(left / 2);
    shorten(&format!("{}{tally}{result}", shorten(&question, for_question)), room)
}
