//! Which conversation an agent is in. Only proof counts: the newest file may be that of another agent in the folder.

use super::{expand_for_each, matching, written_since};
use crate::{
    detect::MessageRules,
    protocol::{
        saved::{Conversation, is_conversation_id},
        state::SHORT_ID,
        text::{gist, tail},
    },
    session::{Finding, Inquiry, PromptClue},
    sys,
};
use memchr::memmem;
use serde_json::{Deserializer, Value};
use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

/// How much of the end of a file is searched for a prompt. It covers a database's write-ahead log of the usual size.
const MAX_READ: u64 = 6 << 20;
/// An owner file that is this much older than the agent was left by an earlier process with its pid.
const START_SLACK_MS: u64 = 10_000;
/// A message can be stamped this much before we noted its Enter.
const STAMP_SLACK_MS: u64 = 250;
/// Stands for `{id}` while the rest of a template is made a glob.
const ID_MARK: &str = "\0";

pub fn identify(inquiry: &Inquiry) -> Finding {
    let mut ids = ids_by_owner(inquiry);
    if let (true, Some(rules), Some(prompt)) = (ids.is_empty(), &inquiry.rules.messages, &inquiry.prompt) {
        ids = ids_by_prompt(inquiry, rules, prompt);
    } else if ids.is_empty() {
        ids.extend(inquiry.known.clone());
    }
    match (ids.pop_first(), ids.is_empty()) {
        (Some(id), true) if is_conversation_id(&id) => Finding::Proved(locate(id, inquiry)),
        (Some(_), _) => Finding::Ambiguous,
        (None, _) => Finding::Nothing,
    }
}

/// Whether the agent has it on disk now.
pub fn is_stored(conversation: &Conversation) -> bool {
    matching(&conversation.files).next().is_some()
}

fn locate(id: String, inquiry: &Inquiry) -> Conversation {
    let short_id = id.get(..SHORT_ID).unwrap_or(&id);
    let fill_in = |template: &String| template.replace("{id}", &id).replace("{short_id}", short_id);
    let templates: Vec<_> = inquiry.rules.files.iter().map(fill_in).collect();
    let files = expand_for_each(&templates, &inquiry.pids, glob::Pattern::escape);
    let conversation = Conversation { id, files, was_stored: false };
    Conversation { was_stored: is_stored(&conversation), ..conversation }
}

/// The ids in the files that the agent has named after its pid: in their paths, or else in their contents.
fn ids_by_owner(inquiry: &Inquiry) -> BTreeSet<String> {
    let templates: Vec<_> = inquiry.rules.owner.iter().map(|template| template.replace("{id}", ID_MARK)).collect();
    let mut ids = BTreeSet::new();
    for pattern in expand_for_each(&templates, &inquiry.pids, glob::Pattern::escape) {
        let id_from_end = pattern.rsplit('/').position(|part| part == ID_MARK);
        let patterns = [pattern.replace(ID_MARK, "*")];
        for path in written_since(&patterns, inquiry.started_ms.saturating_sub(START_SLACK_MS)) {
            ids.extend(match id_from_end {
                Some(place) => path.iter().nth_back(place).map(|part| part.to_string_lossy().into()),
                None => first_object(&path).and_then(|json| text_at(&json, &inquiry.rules.owner_field)),
            });
        }
    }
    ids
}

struct Message {
    conversation: String,
    text: String,
}

/// A conversation that has stored the prompt.
struct Candidate {
    id: String,
    path: PathBuf,
    cwd: Option<String>,
    has_shown_reply: bool,
}

fn ids_by_prompt(inquiry: &Inquiry, rules: &MessageRules, prompt: &PromptClue) -> BTreeSet<String> {
    let patterns = expand_for_each(&rules.glob, &inquiry.pids, glob::Pattern::escape);
    let mut candidates = Vec::new();
    for path in written_since(&patterns, prompt.at_ms) {
        candidates.extend(candidates_in(&path, rules, prompt));
    }
    // A broadcast gives many agents the same prompt at the same time.
    let open: Vec<_> = inquiry.pids.iter().flat_map(|&pid| sys::open_files(pid)).collect();
    let here = fs::canonicalize(&inquiry.cwd).ok();
    narrow(&mut candidates, |one| prompt.earlier.as_ref() == Some(&one.id));
    narrow(&mut candidates, |one| fs::canonicalize(&one.path).is_ok_and(|path| open.contains(&path)));
    narrow(&mut candidates, |one| one.cwd.as_ref().is_some_and(|cwd| fs::canonicalize(cwd).ok() == here));
    narrow(&mut candidates, |one| one.has_shown_reply);
    candidates.into_iter().map(|one| one.id).collect()
}

/// A test that none passes tells nothing.
fn narrow(candidates: &mut Vec<Candidate>, passes: impl Fn(&Candidate) -> bool) {
    if candidates.iter().any(&passes) {
        candidates.retain(passes);
    }
}

fn candidates_in(path: &Path, rules: &MessageRules, prompt: &PromptClue) -> Vec<Candidate> {
    let header = rules.file_id.as_ref().and_then(|_| first_object(path)).unwrap_or_default();
    let in_header = |pointer: &Option<String>| text_at(&header, pointer.as_ref()?);
    let bytes = end_of(path).unwrap_or_default();
    let messages =
        messages_since(&bytes, rules, in_header(&rules.file_id), prompt.at_ms.saturating_sub(STAMP_SLACK_MS));
    let (prompts, others): (Vec<_>, Vec<_>) = messages.iter().partition(|message| gist(&message.text) == prompt.gist);
    let is_shown = |reply: &&Message| {
        let words = gist(&reply.text);
        !words.is_empty() && prompt.shown.as_ref().is_some_and(|shown| shown.contains(tail(&words, super::LINE_END)))
    };
    let candidate = |message: &Message| Candidate {
        id: message.conversation.clone(),
        path: path.into(),
        cwd: in_header(&rules.file_cwd),
        has_shown_reply: others.iter().rfind(|other| other.conversation == message.conversation).is_some_and(is_shown),
    };
    prompts.into_iter().map(candidate).collect()
}

/// An object is found by how it starts, so it can be a line, an item of a list, or a value in a database's pages.
fn messages_since(bytes: &[u8], rules: &MessageRules, file_id: Option<String>, since_ms: u64) -> Vec<Message> {
    let message_at = |start: usize| {
        let json: Value = Deserializer::from_slice(&bytes[start..]).into_iter().next()?.ok()?;
        epoch_ms(json.pointer(&rules.time)?).filter(|at| *at >= since_ms)?;
        let mut text = rules.text.iter().find_map(|pointer| text_at(&json, pointer))?;
        if let Some(wrapping) = &rules.strip {
            text = wrapping.replace_all(&text, "").into();
        }
        let own_id = rules.id.as_ref().and_then(|pointer| text_at(&json, pointer));
        // One with no id may be this agent's, so it must not leave another as the only one.
        Some(Message { conversation: own_id.or_else(|| file_id.clone()).unwrap_or_default(), text })
    };
    let start = if rules.start.is_empty() { "{" } else { &rules.start };
    memmem::find_iter(bytes, start).filter_map(message_at).collect()
}

fn epoch_ms(stamp: &Value) -> Option<u64> {
    let Some(text) = stamp.as_str() else { return stamp.as_u64() };
    Some(humantime::parse_rfc3339(text).ok()?.duration_since(UNIX_EPOCH).ok()?.as_millis() as u64)
}

fn text_at(json: &Value, pointer: &str) -> Option<String> {
    Some(json.pointer(pointer)?.as_str()?.into())
}

fn first_object(path: &Path) -> Option<Value> {
    Deserializer::from_reader(BufReader::new(File::open(path).ok()?.take(MAX_READ))).into_iter().next()?.ok()
}

fn end_of(path: &Path) -> Option<Vec<u8>> {
    let mut file = File::open(path).ok()?;
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(MAX_READ))).ok()?;
    let mut bytes = Vec::new();
    file.take(MAX_READ).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_are_found_among_other_bytes_and_old_ones_do_not_count() {
        let profile = crate::detect::Catalog::new(&[]).by_name("opencode").unwrap();
        let rules = profile.resume.as_ref().unwrap().messages.as_ref().unwrap();
        let row = |id, time| format!(r#"{{"sessionID":"{id}","part":{{"text":"yes"}},"time":{time}}}"#);
        let pages = format!("\0\u{1}{}\0{{\"sessionID\":\"torn\0{}junk", row("old", 5), row("new", 20));
        let found = messages_since(pages.as_bytes(), rules, None, 10);
        assert_eq!(found.iter().map(|message| &message.conversation).collect::<Vec<_>>(), ["new"]);
    }
}
