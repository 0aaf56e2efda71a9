//! Taking entries out of the log: those beyond its limits, and those that someone clears. An entry of a later version
//! always stays.

use super::{
    filter::Filter,
    folder::{LogFolder, Segment, segment_limit},
    line::{Line, lines_of},
    notes::{Note, unfinished_notes},
    writer::append,
};
use crate::{
    config,
    protocol::log::{Entry, EntryOutcome},
    registry,
};
use serde::{Deserialize, Serialize};
use std::{
    fs,
    io::{self, BufWriter, Write},
    time::{Duration, SystemTime},
};

/// An entry may stay on the disk for this part of `keep` longer, so that a segment is not written anew for each.
const SLACK_DIVISOR: u32 = 30;
/// A note that is still unfinished or unreadable after this long is left from a crash.
const ABANDONED: Duration = Duration::from_secs(60);
const CLEAR_PATIENCE: Duration = Duration::from_secs(30);
/// Where a segment is written anew.
const SCRATCH: &str = "rewrite.new";

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cleared {
    pub removed: u64,
    /// How many entries of a later version have stayed.
    pub later: u64,
}

/// Files what was cut off, and removes what is beyond the limits. It does nothing while someone else does.
pub fn tidy(folder: &LogFolder, settings: &config::Log) -> io::Result<()> {
    registry::check_private(&folder.path)?;
    let Some(_lock) = folder.lock_for_rewrite(Duration::ZERO)? else { return Ok(()) };
    let _ = fs::remove_file(folder.path.join(SCRATCH));
    // Each is tried, since a full disk that stops one may be what the next relieves.
    [limit_size(folder, settings), limit_age(folder, settings), file_cut_off(folder, settings)].into_iter().collect()
}

pub fn clear(folder: &LogFolder, filter: &Filter) -> io::Result<Cleared> {
    let mut cleared = Cleared::default();
    if !folder.exists() {
        return Ok(cleared);
    }
    folder.make()?;
    let _lock = folder.lock_for_rewrite(CLEAR_PATIENCE)?.ok_or_else(|| {
        io::Error::other("another nexus has been removing entries for a long time, and may be stopped")
    })?;
    let _ = fs::remove_file(folder.path.join(SCRATCH));
    for path in unfinished_notes(folder)? {
        let _ = fs::remove_file(path);
    }
    for note in Note::all(folder)? {
        match note.line {
            Line::Later => cleared.later += 1,
            Line::Entry(entry) if !filter.passes(&entry) => {}
            _ => cleared.removed += u64::from(fs::remove_file(note.path).is_ok()),
        }
    }
    for segment in seal(folder)? {
        let Cleared { removed, later } = rewrite(folder, &segment, |entry| !filter.passes(entry))?;
        cleared.removed += removed;
        cleared.later += later;
    }
    Ok(cleared)
}

/// Moves writers on to a new segment, and returns those that no longer grow.
fn seal(folder: &LogFolder) -> io::Result<Vec<Segment>> {
    let _lock = folder.lock_for_append()?;
    let mut segments = folder.segments()?;
    if segments.pop_if(|newest| newest.number > 0 && newest.size() == 0).is_none() {
        folder.start_segment(segments.last())?;
    }
    Ok(segments)
}

/// Keeps some entries of a segment that no longer grows. Damaged lines go, since nobody can tell whose they are.
fn rewrite(folder: &LogFolder, segment: &Segment, keeps: impl Fn(&Entry) -> bool) -> io::Result<Cleared> {
    let mut cleared = Cleared::default();
    let Some(old) = segment.open()? else { return Ok(cleared) };
    let scratch = folder.path.join(SCRATCH);
    // It is made only once a line stays, so that a full disk can still be cleared.
    let mut new = None;
    let mut has_changed = false;
    for line in lines_of(&old) {
        let line = line?;
        let parsed = Line::parse(&line);
        cleared.later += u64::from(matches!(parsed, Line::Later));
        if matches!(&parsed, Line::Later) || matches!(&parsed, Line::Entry(entry) if keeps(entry)) {
            let new = match &mut new {
                Some(new) => new,
                None => new.insert(BufWriter::new(registry::private_file().truncate(true).open(&scratch)?)),
            };
            new.write_all(&line)?;
            new.write_all(b"\n")?;
        } else {
            has_changed = true;
            cleared.removed += u64::from(matches!(parsed, Line::Entry(_)));
        }
    }
    match new {
        None => fs::remove_file(&segment.path)?,
        Some(_) if !has_changed => fs::remove_file(&scratch)?,
        Some(new) => {
            let new = new.into_inner().map_err(|error| error.into_error())?;
            // Readers take this time for that of its last entry.
            new.set_modified(old.metadata()?.modified()?)?;
            new.sync_data()?;
            fs::rename(&scratch, &segment.path)?;
        }
    }
    Ok(cleared)
}

/// Leaves room for the newest segment to fill.
fn limit_size(folder: &LogFolder, settings: &config::Log) -> io::Result<()> {
    let mut segments = folder.segments()?;
    let newest = segments.pop().map_or(0, |newest| newest.size());
    let mut total = newest.max(segment_limit(settings)) + segments.iter().map(Segment::size).sum::<u64>();
    for segment in &segments {
        if total <= settings.max_size {
            break;
        }
        let before = segment.size();
        rewrite(folder, segment, |_| false)?;
        total = total.saturating_sub(before.saturating_sub(segment.size()));
    }
    Ok(())
}

fn limit_age(folder: &LogFolder, settings: &config::Log) -> io::Result<()> {
    let Some(oldest_kept) = SystemTime::now().checked_sub(settings.keep) else { return Ok(()) };
    let Some(overdue) = oldest_kept.checked_sub(settings.keep / SLACK_DIVISOR) else { return Ok(()) };
    let segments = folder.segments()?;
    for (index, segment) in segments.iter().enumerate() {
        match first_end(segment)? {
            Some(ended) if ended < overdue => {}
            Some(_) if segment.number > 0 => break,
            _ => continue,
        }
        if index + 1 == segments.len() {
            seal(folder)?;
        }
        rewrite(folder, segment, |entry| entry.ended() >= Some(oldest_kept))?;
    }
    Ok(())
}

/// When the first entry of a segment ended. If it has only damaged lines, when it was last written.
fn first_end(segment: &Segment) -> io::Result<Option<SystemTime>> {
    let Some(file) = segment.open()? else { return Ok(None) };
    let mut has_damage = false;
    for line in lines_of(&file) {
        match Line::parse(&line?) {
            Line::Entry(entry) => return Ok(entry.ended()),
            Line::Damaged => has_damage = true,
            Line::Later | Line::Blank => {}
        }
    }
    Ok(file.metadata()?.modified().ok().filter(|_| has_damage))
}

/// Turns the notes of proxies that have died into entries.
fn file_cut_off(folder: &LogFolder, settings: &config::Log) -> io::Result<()> {
    let is_older = |time: SystemTime, age: Duration| time.elapsed().is_ok_and(|own| own > age);
    for path in unfinished_notes(folder)? {
        if fs::metadata(&path).and_then(|found| found.modified()).is_ok_and(|at| is_older(at, ABANDONED)) {
            let _ = fs::remove_file(path);
        }
    }
    for note in Note::all(folder)? {
        match &note.line {
            Line::Entry(entry) if entry.outcome == EntryOutcome::CutOff => {
                if !is_older(note.written, settings.keep) && !has_entry(folder, &entry.id, note.written)? {
                    append(folder, entry, settings)?;
                }
            }
            Line::Damaged | Line::Blank if is_older(note.written, ABANDONED) => {}
            _ => continue,
        }
        fs::remove_file(&note.path)?;
    }
    Ok(())
}

/// A proxy can die between writing an entry and removing its note.
fn has_entry(folder: &LogFolder, id: &str, noted: SystemTime) -> io::Result<bool> {
    for segment in folder.segments()?.iter().rev() {
        let Some(file) = segment.open()? else { continue };
        if file.metadata()?.modified()? < noted {
            break;
        }
        for line in lines_of(&file) {
            let line = line?;
            let may_be_it = memchr::memmem::find(&line, id.as_bytes()).is_some();
            if may_be_it && matches!(Line::parse(&line), Line::Entry(entry) if entry.id == id) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
