//! An agent's whole reply, from the conversation file that its profile names. The screen may hold only its end.

mod identity;

pub use identity::{identify, is_stored};

use crate::{
    detect::ReplyFile,
    protocol::{
        text::{fill, gist, tail},
        wire::{Outcome, ReplySource, TurnReport},
    },
    sys,
};
use serde_json::Value;
use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Seek, SeekFrom},
    path::{Path, PathBuf},
    thread,
    time::{Duration, UNIX_EPOCH},
};

/// How much of the end of a file is read.
const MAX_READ: u64 = 32 << 20;
/// The file can be written a moment after the screen is drawn, so it is read this many times, with this pause between.
const ATTEMPTS: u32 = 10;
const PAUSE: Duration = Duration::from_millis(100);
/// How many letters and digits from the end of a line show that the file and the screen have the same one.
const LINE_END: usize = 40;
/// A file this much older than the prompt still counts, since file times can be coarse.
const FILE_TIME_SLACK_MS: u64 = 2000;

#[derive(Debug, Default, PartialEq)]
struct FileReply {
    text: String,
    /// The agent has marked its last part as an error.
    failed: bool,
}

/// Puts the reply from the file in place of the one from the screen, if one can be told to be the same reply. A file
/// that marks errors also decides whether the turn has failed.
pub fn complete(turn: TurnReport, rules: &ReplyFile) -> TurnReport {
    let Some(source) = &turn.source else { return turn };
    match turn.outcome {
        Some(Outcome::Done) => match await_reply(rules, source, &turn) {
            Some(reply) => with_reply(turn, reply),
            None => turn,
        },
        // What looks like an error may be the model's own words. Then the file's reply ends where the screen's does.
        // An earlier part of the turn is no proof, since the error may not be written yet.
        Some(Outcome::Error) if rules.failed.is_some() => {
            let is_same = |reply: &FileReply| {
                let words = gist(&reply.text);
                !words.is_empty() && gist(&turn.output).ends_with(tail(&words, LINE_END))
            };
            match find(rules, &files(rules, source).paths, &source.prompt, is_same) {
                Some(reply) => with_reply(turn, reply),
                None => turn,
            }
        }
        _ => turn,
    }
}

fn with_reply(turn: TurnReport, reply: FileReply) -> TurnReport {
    let outcome = Some(if reply.failed { Outcome::Error } else { Outcome::Done });
    TurnReport { outcome, output: reply.text, truncated: false, ..turn }
}

fn await_reply(rules: &ReplyFile, source: &ReplySource, turn: &TurnReport) -> Option<FileReply> {
    let shown = gist(&turn.output);
    // Markdown loses a few words when it is drawn, such as a link's address, so one of the last lines is enough.
    let is_shown = |reply: &FileReply| {
        let lines = reply.text.lines().rev().map(gist).filter(|line| !line.is_empty());
        lines.take(3).any(|line| shown.contains(tail(&line, LINE_END)))
    };
    for attempt in 1..=ATTEMPTS {
        let ReplyFiles { paths, are_own } = files(rules, source);
        // If the agent's own file never agrees with the screen, it is the screen that was behind.
        let trusts_file = are_own && attempt == ATTEMPTS;
        if let Some(reply) = find(rules, &paths, &source.prompt, |reply| trusts_file || is_shown(reply)) {
            return Some(reply);
        }
        if paths.is_empty() && !turn.truncated && !turn.output.is_empty() {
            break;
        }
        thread::sleep(PAUSE);
    }
    None
}

/// The last reply to this prompt that fits, if the files agree on it.
fn find(rules: &ReplyFile, paths: &[PathBuf], prompt: &str, fits: impl Fn(&FileReply) -> bool) -> Option<FileReply> {
    let last_match = |path: &PathBuf| replies(rules, last_lines(path)?, prompt).into_iter().rfind(&fits);
    let mut found: Vec<_> = paths.iter().filter_map(last_match).filter(|reply| !reply.text.is_empty()).collect();
    found.dedup();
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

/// What the model said after each time that this prompt was given, up to the user's next words.
fn replies(rules: &ReplyFile, lines: impl Iterator<Item = impl AsRef<[u8]>>, prompt: &str) -> Vec<FileReply> {
    let mut replies: Vec<FileReply> = Vec::new();
    let mut listening = false;
    for row in lines.filter_map(|line| serde_json::from_slice::<Value>(line.as_ref()).ok()) {
        let text = match row.pointer(&rules.content) {
            Some(Value::String(text)) => text.clone(),
            Some(Value::Array(parts)) => {
                // Gemini's format keeps the model's reasoning as text with a flag.
                parts
                    .iter()
                    .filter(|part| part["thought"] != true)
                    .filter_map(|part| part["text"].as_str())
                    .collect::<Vec<_>>()
                    .join("\n")
            }
            _ => continue,
        };
        let is_set =
            |flag: &Option<String>| flag.as_ref().and_then(|flag| row.pointer(flag)) == Some(&Value::Bool(true));
        match row.pointer(&rules.role).and_then(Value::as_str) {
            _ if text.trim().is_empty() || is_set(&rules.injected) => {}
            Some("user") if gist(&text).contains(prompt) => {
                listening = true;
                replies.push(FileReply::default());
            }
            // Agents add notes of their own in the user's name, in tags.
            Some("user") => listening &= text.trim_start().starts_with('<'),
            Some("assistant") if listening => {
                if let Some(reply) = replies.last_mut() {
                    reply.text += if reply.text.is_empty() { "" } else { "\n\n" };
                    reply.text += text.trim();
                    reply.failed = is_set(&rules.failed);
                }
            }
            _ => {}
        }
    }
    replies
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_runs_through_tool_results_and_ends_at_the_next_prompt() {
        let rules = crate::detect::Catalog::new(&[]).by_name("claude").unwrap().reply.file.clone().unwrap();
        let lines = r#"{"type": "user", "message": {"content": "count, please"}}
            {"type": "assistant", "message": {"content": [{"type": "text", "text": "one\n"}, {"type": "tool_use"}]}}
            {"type": "user", "message": {"content": [{"type": "tool_result", "content": "x"}]}}
            {"type": "user", "isMeta": true, "message": {"content": "The text of a skill."}}
            {"type": "assistant", "message": {"content": [{"type": "text", "text": "two"}]}}
            {"type": "user", "message": {"content": "stop"}}
            {"type": "assistant", "isApiErrorMessage": true, "message": {"content": "No credit"}}
            {"type": "assist"#;
        assert_eq!(
            replies(&rules, lines.lines(), "countplease"),
            [FileReply { text: "one\n\ntwo".into(), failed: false }]
        );
        assert_eq!(replies(&rules, lines.lines(), "stop"), [FileReply { text: "No credit".into(), failed: true }]);
    }
}
