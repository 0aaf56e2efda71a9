//! This machine's log, for a client.

use crate::{
    client::{
        log::{LogQuery, LogUpdate},
        select,
        stop::Stop,
    },
    config::{self, Config},
    log::{self, Cleared, Filter, LogError, LogFolder, Loss, Skipped},
    protocol::{clock::ms, state::Terminal, text::span},
    registry,
};
use anyhow::{Context, Result};
use std::{
    path::PathBuf,
    sync::mpsc,
    thread,
    time::{Duration, SystemTime},
};

/// A folder that has not answered after this long is on a disk that hangs.
const PATIENCE: Duration = ms(5000);
const HUNG: &str = "the state folder does not answer, so nothing is being logged; \
                    mend its disk, or set NEXUS_STATE_DIR to a local folder";
/// Appends from another machine signal nothing, so a follower looks this often.
const FOLLOW_PAUSE: Duration = ms(100);

/// `None` if the disk has not let the work end in time.
pub(super) fn patiently<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (sender, result) = mpsc::channel();
    thread::spawn(move || sender.send(work()));
    result.recv_timeout(PATIENCE).ok()
}

/// The folder, and why a terminal could not write there.
fn open() -> Result<(LogFolder, Option<LogError>)> {
    let look = || {
        let folder = LogFolder::find()?;
        let problem = folder.exists().then(|| folder.check_writable().err()).flatten().map(|error| folder.about(error));
        Ok((folder, problem))
    };
    patiently(look).context(HUNG)?
}

pub fn read(query: &LogQuery, stop: &Stop, tell: &mut dyn FnMut(LogUpdate)) -> Result<()> {
    let (Config { log: settings, .. }, _) = Config::load();
    let (folder, problem) = open()?;
    let filter = filter_for(query, &settings)?;
    if problem.is_none() {
        // A log that cannot be tidied can still be read.
        let _ = log::tidy(&folder, &settings);
    }
    let mut findings =
        log::search(&folder, &filter, query.limit.unwrap_or(usize::MAX)).map_err(|error| folder.about(error))?;
    for entry in findings.entries() {
        tell(LogUpdate::Entry(entry.into()));
    }
    let mut gaps = skipped_lines(findings.skipped);
    gaps.extend(problem.map(|problem| format!("nothing can be logged from here: {problem}")));
    gaps.extend((!settings.enabled).then(|| "the log is turned off, by log.enabled".into()));
    gaps.extend(losses());
    tell_of_gaps(gaps, tell);
    while query.follow && !stop.has_come() {
        thread::sleep(FOLLOW_PAUSE);
        let mut skipped = Skipped::default();
        let entries = findings.tail.advance(&folder, &filter, &mut skipped).map_err(|error| folder.about(error))?;
        if !entries.is_empty() || skipped != Skipped::default() {
            for entry in entries {
                tell(LogUpdate::Entry(entry.into()));
            }
            tell_of_gaps(skipped_lines(skipped), tell);
        }
    }
    Ok(())
}

fn tell_of_gaps(gaps: Vec<String>, tell: &mut dyn FnMut(LogUpdate)) {
    for gap in gaps {
        tell(LogUpdate::Gap(gap));
    }
    tell(LogUpdate::UpToDate);
}

pub fn clear(targets: &[String]) -> Result<Cleared> {
    let (folder, _) = open()?;
    let cleared = log::clear(&folder, &of_terminals(targets)?).map_err(|error| folder.about(error))?;
    if targets.is_empty() {
        Loss::forget_all();
    }
    Ok(cleared)
}

fn filter_for(query: &LogQuery, settings: &config::Log) -> Result<Filter> {
    let mut filter = of_terminals(&query.targets)?;
    filter.since = SystemTime::now().checked_sub(settings.keep.min(query.since.unwrap_or(Duration::MAX)));
    filter.kinds.clone_from(&query.kinds);
    filter.outcomes.clone_from(&query.outcomes);
    if let Some(id) = &query.id {
        filter.set_id(id);
    }
    if let Some(pattern) = &query.grep {
        filter.set_pattern(pattern.as_str())?;
    }
    Ok(filter)
}

/// An open terminal is also found by its id, so that its entries from before a new name or tag count.
fn of_terminals(targets: &[String]) -> Result<Filter> {
    let mut filter = Filter::default();
    if targets.is_empty() {
        return Ok(filter);
    }
    let open: Vec<Terminal> = registry::list().unwrap_or_default().into_iter().map(|entry| entry.terminal).collect();
    let mut words = targets.to_vec();
    for word in targets {
        words.extend(select::matching(word, &open)?.into_iter().map(|terminal| terminal.id.clone()));
    }
    filter.set_terminals(&words)?;
    Ok(filter)
}

fn count_of(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn skipped_lines(Skipped { later, damaged }: Skipped) -> Vec<String> {
    let mut gaps = Vec::new();
    if later > 0 {
        gaps.push(format!("skipped {} of a later version; upgrade nexus", count_of(later, "entry", "entries")));
    }
    if damaged > 0 {
        gaps.push(format!(
            "skipped {}, as a crash or a full disk leaves",
            count_of(damaged, "damaged line", "damaged lines")
        ));
    }
    gaps
}

/// One line for all terminals, since one disk fails for all.
fn losses() -> Option<String> {
    let all = Loss::all();
    let latest = all.last()?;
    let count = count_of(all.iter().map(|loss| loss.count).sum(), "entry was", "entries were");
    let whose = if all.len() == 1 { latest.name.clone() } else { format!("{} terminals", all.len()) };
    let ago = humantime::parse_rfc3339(&latest.time).ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
    Some(format!("{count} lost from {whose}, the last {} ago: {}", span(ago), latest.cause))
}

pub struct Health {
    /// The folder and how many bytes its entries take, or why nothing can be written there.
    pub folder: Result<(PathBuf, u64)>,
    pub losses: Option<String>,
    pub hangs: bool,
}

/// Does what a terminal would to write an entry.
pub fn health() -> Health {
    let look = || {
        let folder = LogFolder::find()?;
        let size = folder.check_writable().and_then(|()| folder.size()).map_err(|error| folder.about(error))?;
        Ok((folder.path, size))
    };
    let answer = patiently(look);
    let hangs = answer.is_none();
    Health { folder: answer.context(HUNG).flatten(), losses: patiently(losses).flatten(), hangs }
}
