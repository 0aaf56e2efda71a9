//! Finding the last entries that pass a filter. The log is read from its end, and only as far as that takes.

use super::{
    filter::Filter,
    folder::LogFolder,
    follow::Tail,
    line::{Line, Skipped, visit_backwards},
    notes::Note,
};
use crate::protocol::log::Entry;
use std::{fs::File, io, ops::ControlFlow, os::unix::fs::FileExt, rc::Rc, time::SystemTime};

/// An entry that was found. Only its place is kept, so that a hundred thousand take little memory.
struct Found {
    began: Option<SystemTime>,
    place: Place,
}

enum Place {
    Line { file: Rc<File>, offset: u64, length: usize },
    Note(Box<Entry>),
}

pub struct Findings {
    /// The oldest first.
    found: Vec<Found>,
    pub skipped: Skipped,
    /// Where the search has left off.
    pub tail: Tail,
}

impl Findings {
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.found.iter().filter_map(|found| match &found.place {
            Place::Note(entry) => Some(Entry::clone(entry)),
            Place::Line { file, offset, length } => {
                let mut line = vec![0; *length];
                file.read_exact_at(&mut line, *offset).ok()?;
                Skipped::default().entry_in(&line).map(|entry| *entry)
            }
        })
    }
}

/// What is under way counts as the newest, and the rest in the order in which it ended.
pub fn search(folder: &LogFolder, filter: &Filter, limit: usize) -> io::Result<Findings> {
    let mut skipped = Skipped::default();
    // These are read first, so that an entry that ends meanwhile is not missed in both places.
    let mut noted = Vec::new();
    for note in Note::all(folder)? {
        match note.line {
            Line::Entry(entry) if filter.passes(&entry) => noted.push(entry),
            Line::Later => skipped.later += 1,
            _ => {}
        }
    }
    let mut found = Vec::new();
    let mut tail = None;
    for segment in folder.segments()?.iter().rev() {
        let Some(file) = segment.open()?.map(Rc::new) else { continue };
        let about = file.metadata()?;
        tail.get_or_insert_with(|| Tail::at(segment.number, file.clone(), about.len()));
        if found.len() >= limit {
            break;
        }
        if filter.since.is_some_and(|since| about.modified().is_ok_and(|written| written < since)) {
            continue;
        }
        let visit = |offset, line: &[u8]| {
            if filter.may_pass(line)
                && let Some(entry) = skipped.entry_in(line)
            {
                noted.retain(|note| note.id != entry.id);
                if filter.passes(&entry) {
                    let place = Place::Line { file: file.clone(), offset, length: line.len() };
                    found.push(Found { began: entry.began(), place });
                }
            }
            if found.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        if visit_backwards(&file, about.len(), visit)?.is_break() {
            break;
        }
    }
    found.reverse();
    noted.sort_by_key(|entry| entry.began());
    found.extend(noted.into_iter().map(|entry| Found { began: entry.began(), place: Place::Note(entry) }));
    found.drain(..found.len().saturating_sub(limit));
    found.sort_by_key(|found| found.began);
    Ok(Findings { found, skipped, tail: tail.unwrap_or_default() })
}
