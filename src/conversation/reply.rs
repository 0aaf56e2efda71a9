//! The replies in the lines of a conversation file, and whether one is the whole of what the screen shows.

use super::LINE_END;
use crate::{
    detect::ReplyFile,
    protocol::{
        text::{gist, tail},
        wire::ReplySource,
    },
};
use serde_json::Value;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

#[derive(Debug, Default, PartialEq)]
pub struct FileReply {
    pub text: String,
    /// The agent has marked its last part as an error.
    pub failed: bool,
    /// The file says that nothing more will come.
    pub has_ended: bool,
    /// When its last part was written, or else its prompt.
    time: Option<SystemTime>,
}

impl FileReply {
    /// `shown` is the gist of the reply on the screen. Markdown loses a few words when it is drawn, such as a link's
    /// address, so one of the last lines is enough. An earlier part of the turn passes this too.
    pub fn is_in(&self, shown: &str) -> bool {
        let lines = self.text.lines().rev().map(gist).filter(|line| !line.is_empty());
        lines.take(3).any(|line| shown.contains(tail(&line, LINE_END)))
    }

    /// Whether the screen has nothing after it. `shown` is a gist.
    pub fn ends_like(&self, shown: &str) -> bool {
        let words = gist(&self.text);
        !words.is_empty() && shown.ends_with(tail(&words, LINE_END))
    }
}

/// The replies that may be the one to this submission, oldest first. People give the same prompt more than once.
pub fn candidates(
    rules: &ReplyFile,
    lines: impl Iterator<Item = impl AsRef<[u8]>>,
    source: &ReplySource,
) -> Vec<FileReply> {
    let submitted = UNIX_EPOCH + Duration::from_millis(source.at_ms);
    let mut replies = replies(rules, lines, &source.prompt);
    replies.retain(|reply| reply.time.is_none_or(|time| time >= submitted));
    // The first turn to end after the submission is its own.
    if let Some(own) = replies.iter().position(|reply| reply.time.is_some() && reply.has_ended) {
        replies.truncate(own + 1);
    }
    replies
}

/// What the model said after each time that this prompt was given, up to the user's next words.
fn replies(rules: &ReplyFile, lines: impl Iterator<Item = impl AsRef<[u8]>>, prompt: &str) -> Vec<FileReply> {
    let mut replies = Vec::new();
    let mut current: Option<FileReply> = None;
    for row in lines.filter_map(|line| serde_json::from_slice::<Value>(line.as_ref()).ok()) {
        let text = if is_set(&row, &rules.injected) { String::new() } else { text_of(&row, rules) };
        let text = text.trim();
        match (row.pointer(&rules.role).and_then(Value::as_str), &mut current) {
            _ if text.is_empty() => {}
            (Some("user"), _) if gist(text).contains(prompt) => {
                replies.extend(current.replace(FileReply { time: time_of(&row, rules), ..FileReply::default() }));
            }
            // Agents add notes of their own in the user's name, in tags.
            (Some("user"), _) if !text.starts_with('<') => replies.extend(current.take()),
            (Some("assistant"), Some(reply)) => {
                reply.text += if reply.text.is_empty() { "" } else { "\n\n" };
                reply.text += text;
                reply.failed = is_set(&row, &rules.failed);
                reply.has_ended = reply.failed;
                reply.time = time_of(&row, rules);
            }
            _ => {}
        }
        if let Some(reply) = &mut current {
            reply.has_ended |= ends_turn(&row, rules);
        }
    }
    replies.extend(current);
    replies
}

fn text_of(row: &Value, rules: &ReplyFile) -> String {
    match row.pointer(&rules.content) {
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(parts)) => {
            // Gemini's format keeps the model's reasoning as text with a flag.
            let said = parts.iter().filter(|part| part["thought"] != true);
            said.filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
        }
        _ => String::new(),
    }
}

fn time_of(row: &Value, rules: &ReplyFile) -> Option<SystemTime> {
    humantime::parse_rfc3339(row.pointer(rules.time.as_ref()?)?.as_str()?).ok()
}

fn ends_turn(row: &Value, rules: &ReplyFile) -> bool {
    // Gemini's format has no line for the end: a turn goes on for as long as the model's messages call a tool.
    let parts = row.pointer(&rules.content).and_then(Value::as_array);
    let calls_tool = parts.into_iter().flatten().any(|part| part.get("functionCall").is_some());
    !calls_tool && rules.end.iter().any(|(field, wanted)| row.pointer(field).is_some_and(|value| value == wanted))
}

fn is_set(row: &Value, flag: &Option<String>) -> bool {
    flag.as_ref().and_then(|flag| row.pointer(flag)) == Some(&Value::Bool(true))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::Catalog;

    fn read(profile: &str, lines: &[&str], prompt: &str) -> Vec<FileReply> {
        replies(Catalog::new(&[]).by_name(profile).unwrap().reply.file.as_ref().unwrap(), lines.iter(), prompt)
    }

    #[test]
    fn a_reply_runs_through_tool_results_and_ends_at_the_next_prompt() {
        let lines = [
            r#"{"type": "user", "message": {"content": "count, please"}}"#,
            r#"{"type": "assistant", "message": {"content": [{"text": "one\n"}, {"type": "tool_use"}]}}"#,
            r#"{"type": "user", "message": {"content": [{"type": "tool_result", "content": "x"}]}}"#,
            r#"{"type": "user", "isMeta": true, "message": {"content": "The text of a skill."}}"#,
            r#"{"type": "assistant", "message": {"content": [{"type": "text", "text": "two"}]}}"#,
            r#"{"type": "user", "message": {"content": "stop"}}"#,
            r#"{"type": "assistant", "isApiErrorMessage": true, "message": {"content": "No credit"}}"#,
            r#"{"type": "assist"#,
        ];
        assert_eq!(
            read("claude", &lines, "countplease"),
            [FileReply { text: "one\n\ntwo".into(), ..FileReply::default() }]
        );
        let failure = FileReply { text: "No credit".into(), failed: true, has_ended: true, time: None };
        assert_eq!(read("claude", &lines, "stop"), [failure]);
    }

    #[test]
    fn a_turn_that_goes_on_after_its_end_has_to_end_again() {
        let lines = [
            r#"{"type": "user", "message": {"content": "go"}}"#,
            r#"{"type": "assistant", "message": {"content": "It runs in the background."}}"#,
            r#"{"type": "system", "subtype": "turn_duration"}"#,
            r#"{"type": "user", "message": {"content": "<task-notification>done</task-notification>"}}"#,
            r#"{"type": "assistant", "message": {"content": "It has finished."}}"#,
            r#"{"type": "system", "subtype": "turn_duration"}"#,
        ];
        let has_ended_after = |count: usize| read("claude", &lines[..count], "go")[0].has_ended;
        assert_eq!([2, 3, 5, 6].map(has_ended_after), [false, true, false, true]);
    }

    #[test]
    fn a_message_that_calls_a_tool_ends_no_turn() {
        let lines = [
            r#"{"type": "user", "message": {"parts": [{"text": "go"}]}}"#,
            r#"{"type": "assistant", "message": {"parts": [{"text": "I will look."}, {"functionCall": {}}]}}"#,
            r#"{"type": "assistant", "message": {"parts": [{"text": "It is there."}]}}"#,
        ];
        assert_eq!([2, 3].map(|count| read("qwen", &lines[..count], "go")[0].has_ended), [false, true]);
    }
}
