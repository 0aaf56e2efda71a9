//! The two APIs: what a request looks like, and what each piece of a response means. Pure.

use crate::config::{Api, Assistant};
use serde::Serialize;
use serde_json::{Value, json};

/// Anthropic's API needs a limit. Any of its models takes this one.
const MAX_TOKENS: u32 = 4096;

#[derive(Clone, Serialize)]
pub struct Message {
    pub role: &'static str,
    pub content: String,
}

#[derive(Clone)]
pub struct ModelPrompt {
    pub system: String,
    pub messages: Vec<Message>,
}

pub struct HttpRequest {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Value,
}

pub fn request(settings: &Assistant, key: Option<&str>, ModelPrompt { system, messages }: &ModelPrompt) -> HttpRequest {
    let base = settings.base_url.0.trim_end_matches('/');
    let model = &settings.model;
    match settings.api {
        Api::Openai => {
            let messages = [&[Message { role: "system", content: system.clone() }], &messages[..]].concat();
            HttpRequest {
                url: format!("{base}/chat/completions"),
                headers: key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect(),
                body: json!({"model": model, "stream": true, "messages": messages}),
            }
        }
        Api::Anthropic => HttpRequest {
            url: format!("{}/v1/messages", base.strip_suffix("/v1").unwrap_or(base)),
            headers: [("anthropic-version", "2023-06-01".into())]
                .into_iter()
                .chain(key.map(|key| ("x-api-key", key.into())))
                .collect(),
            body: json!({"model": model, "stream": true, "max_tokens": MAX_TOKENS, "system": system, "messages": messages}),
        },
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct AnswerPiece {
    pub text: String,
    /// Why the answer ends here, if it does.
    pub stop: Option<FinishReason>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FinishReason {
    Finished,
    /// The model may write no more.
    TokenLimit,
}

/// Reads one event of a stream, or the whole response of a server that does not stream. The two APIs share no field
/// that would mean different things.
pub fn piece(json: &Value) -> Result<AnswerPiece, String> {
    if let Some(error) = json.get("error").filter(|error| !error.is_null()) {
        return Err(message_of(error));
    }
    let first =
        |pointers: &[&str]| pointers.iter().find_map(|pointer| json.pointer(pointer)?.as_str()).map(String::from);
    let text = first(&["/choices/0/delta/content", "/choices/0/message/content", "/delta/text", "/content/0/text"]);
    let stop = match first(&["/choices/0/finish_reason", "/delta/stop_reason", "/stop_reason"]).as_deref() {
        Some("length" | "max_tokens") => Some(FinishReason::TokenLimit),
        Some(_) => Some(FinishReason::Finished),
        None if json["type"] == "message_stop" => Some(FinishReason::Finished),
        None => None,
    };
    Ok(AnswerPiece { text: text.unwrap_or_default(), stop })
}

fn message_of(error: &Value) -> String {
    error["message"].as_str().or(error.as_str()).map_or_else(|| error.to_string(), Into::into)
}

/// The cause of an HTTP error, and what to do about it.
pub fn refusal(status: u16, retry_after: Option<&str>, body: &str) -> String {
    let said = serde_json::from_str(body).ok().and_then(|json: Value| json.get("error").map(message_of));
    let cause = match (status, retry_after.and_then(|seconds| seconds.parse::<u32>().ok())) {
        (429, Some(seconds)) => format!("the model is rate-limited; try again in {seconds} s"),
        (429, None) => "the model is rate-limited; try again later".into(),
        (401 | 403, _) => "the model's server refused the key; check assistant.api_key_env or api_key_command".into(),
        (404 | 300..=399, _) => "the model was not found; check assistant.base_url, api and model".into(),
        (500.., _) => "the model's server is failing or overloaded".into(),
        _ => "the model's server refused the request".into(),
    };
    format!("{cause} (HTTP {status}{})", said.map_or(String::new(), |said| format!(": {said}")))
}
