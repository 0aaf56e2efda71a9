//! An agent's whole reply, from the conversation file that its profile names. The screen may hold only its end.

mod identity;
mod reply;

pub use identity::{identify, is_stored};

use crate::{
    detect::ReplyFile,
    protocol::{
        text::{fill, gist},
        wire::{Outcome, ReplySource, TurnReport},
    },
    sys,
};
use reply::FileReply;
use serde_json::Value;
use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Seek, SeekFrom},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant, UNIX_EPOCH},
};

/// How much of the end of a file is read.
const MAX_READ: u64 = 32 << 20;
/// The file can be written a moment after the screen is drawn, so it is read again for this long.
const PATIENCE: Duration = Duration::from_secs(1);
/// The same, once the file has the start of the turn. Qwen Code can take 2 s over the rest on a busy machine.
const PATIENCE_FOR_REST: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(100);
/// How many letters and digits from the end of a line show that the file and the screen have the same one.
const LINE_END: usize = 40;
/// A file this much older than the prompt still counts, since file times can be coarse.
const FILE_TIME_SLACK_MS: u64 = 2000;

/// Puts the reply from the file in place of the one from the screen, if one can be told to be the same reply, and whole.
/// A file that marks errors also decides whether the turn has failed. `must_hurry` ends the wait for a late file.
pub fn complete(turn: TurnReport, rules: &ReplyFile, must_hurry: impl Fn() -> bool) -> TurnReport {
    let Some(source) = &turn.source else { return turn };
    let is_worth_reading = match turn.outcome {
        Some(Outcome::Done) => true,
        // What looks like an error may be the model's own words.
        Some(Outcome::Error) => rules.failed.is_some(),
        _ => false,
    };
    let Some(reply) = is_worth_reading.then(|| await_reply(rules, source, &turn, must_hurry)).flatten() else {
        return turn;
    };
    let outcome = Some(if reply.failed { Outcome::Error } else { Outcome::Done });
    TurnReport { outcome, output: reply.text, truncated: false, ..turn }
}

fn await_reply(
    rules: &ReplyFile,
    source: &ReplySource,
    turn: &TurnReport,
    must_hurry: impl Fn() -> bool,
) -> Option<FileReply> {
    let (started, shown, is_done) = (Instant::now(), gist(&turn.output), turn.outcome == Some(Outcome::Done));
    loop {
        let waited = started.elapsed();
        let has_waited = waited >= PATIENCE;
        let ReplyFiles { paths, are_own } = files(rules, source);
        let read = |path: &PathBuf| Some(reply::candidates(rules, last_lines(path)?, source));
        let by_file: Vec<_> = paths.iter().filter_map(read).collect();
        let is_being_written = is_done && !rules.end.is_empty() && by_file.iter().flatten().any(|it| !it.has_ended);
        let fits = |reply: &FileReply| {
            // If the agent's own file never agrees with the screen, it is the screen that was behind.
            let is_same_turn = reply.is_in(&shown) || has_waited && are_own;
            // Where the file has no line for the end of a turn, having waited is all the proof there is.
            let is_whole = reply.has_ended || has_waited && rules.end.is_empty();
            // An error may never be written, so only a reply that ends on its words can overrule it.
            reply.ends_like(&shown) || is_done && is_same_turn && is_whole
        };
        if let Some(reply) = agreed(by_file, fits) {
            return Some(reply);
        }
        let is_screen_enough = paths.is_empty() && !turn.truncated && !turn.output.is_empty();
        if is_screen_enough || must_hurry() || waited >= if is_being_written { PATIENCE_FOR_REST } else { PATIENCE } {
            return None;
        }
        thread::sleep(PAUSE);
    }
}

/// The last reply that fits, if the files agree on it.
fn agreed(by_file: Vec<Vec<FileReply>>, fits: impl Fn(&FileReply) -> bool) -> Option<FileReply> {
    let last_match = |replies: Vec<FileReply>| replies.into_iter().rfind(|reply| !reply.text.is_empty() && fits(reply));
    let mut found: Vec<_> = by_file.into_iter().filter_map(last_match).collect();
    found.dedup_by(|a, b| a.text == b.text && a.failed == b.failed);
    if found.len() == 1 { found.pop() } else { None }
}

/// Fills in `{pid}` and the process's own environment. `None` if a variable is not set.
fn expand(template: &str, pid: i32, escape: fn(&str) -> String) -> Option<String> {
    let value = |key: &str| if key == "pid" { Some(pid.to_string()) } else { sys::env_of(pid, key) };
    let all_set =
        template.split('{').skip(1).filter_map(|piece| piece.split_once('}')).all(|(key, _)| value(key).is_some());
    all_set.then(|| fill(template, |key| value(key).map(|found| escape(&found))))
}

/// Each template as each process fills it in, without repeats.
fn expand_for_each(templates: &[String], pids: &[i32], escape: fn(&str) -> String) -> Vec<String> {
    let for_process = |&pid: &i32| templates.iter().filter_map(move |template| expand(template, pid, escape));
    let mut expanded: Vec<_> = pids.iter().flat_map(for_process).collect();
    expanded.sort();
    expanded.dedup();
    expanded
}

fn matching(patterns: &[String]) -> impl Iterator<Item = PathBuf> {
    patterns.iter().filter_map(|pattern| glob::glob(pattern).ok()).flatten().flatten()
}

fn written_since(patterns: &[String], epoch_ms: u64) -> Vec<PathBuf> {
    let since = UNIX_EPOCH + Duration::from_millis(epoch_ms.saturating_sub(FILE_TIME_SLACK_MS));
    let is_recent = |found: fs::Metadata| found.is_file() && found.modified().is_ok_and(|at| at >= since);
    matching(patterns).filter(|path| fs::metadata(path).is_ok_and(is_recent)).collect()
}

struct ReplyFiles {
    paths: Vec<PathBuf>,
    /// Whether they are known to be this agent's.
    are_own: bool,
}

/// The files written since the prompt: those that are known to be this agent's, or else all.
fn files(rules: &ReplyFile, source: &ReplySource) -> ReplyFiles {
    let recent = written_since(&expand_for_each(&rules.glob, &source.pids, glob::Pattern::escape), source.at_ms);

    let open: Vec<_> = source.pids.iter().flat_map(|&pid| sys::open_files(pid)).collect();
    let field = |path: &String| {
        let json: Value = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        Some(json.pointer(&rules.owner_field)?.as_str()?.to_string())
    };
    let ids: Vec<_> = expand_for_each(&rules.owner, &source.pids, str::to_string).iter().filter_map(field).collect();
    let is_own = |path: &&PathBuf| open.contains(path) || ids.iter().any(|id| path.to_string_lossy().contains(id));
    let own: Vec<_> = recent.iter().filter(is_own).cloned().collect();
    let are_own = !own.is_empty();
    ReplyFiles { paths: if are_own { own } else { recent }, are_own }
}

/// A line at a time, so that a proxy does not grow by the size of the file.
fn last_lines(path: &Path) -> Option<impl Iterator<Item = Vec<u8>>> {
    let mut file = File::open(path).ok()?;
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(MAX_READ))).ok()?;
    Some(BufReader::new(file).split(b'\n').map_while(Result::ok))
}
