//! The two APIs: what a request looks like, and what each piece of a response means. Pure.

use crate::config::{Api, Assistant};
use serde::Serialize;
use serde_json::{Value, json};

/// Anthropic's API needs a limit, and a model's thinking counts towards it.
const ROOMY_LIMIT: u32 = 32_000;
/// For a model that refuses the roomy one. Any takes this.
const SAFE_LIMIT: u32 = 4096;
const MAX_TOKENS: &str = "max_tokens";
/// OpenAI's reasoning models take only this name, which many other servers ignore.
const MAX_COMPLETION_TOKENS: &str = "max_completion_tokens";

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

impl HttpRequest {
    /// Changes a limit that the server has refused with these words. Returns whether it is worth sending again.
    pub fn adapt_limit(&mut self, settings: &Assistant, said: &str) -> bool {
        let Some(body) = self.body.as_object_mut() else { return false };
        match settings.api {
            Api::Anthropic if settings.max_tokens.is_none() && said.contains(MAX_TOKENS) => {
                body.insert(MAX_TOKENS.into(), SAFE_LIMIT.into()) != Some(SAFE_LIMIT.into())
            }
            Api::Openai if said.contains(MAX_COMPLETION_TOKENS) => {
                let Some(limit) = body.remove(MAX_TOKENS) else { return false };
                body.insert(MAX_COMPLETION_TOKENS.into(), limit);
                true
            }
            _ => false,
        }
    }
}

pub fn request(settings: &Assistant, key: Option<&str>, ModelPrompt { system, messages }: &ModelPrompt) -> HttpRequest {
    let base = settings.base_url.0.trim_end_matches('/');
    let model = &settings.model;
    let mut request = match settings.api {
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
            body: json!({"model": model, "stream": true, MAX_TOKENS: ROOMY_LIMIT, "system": system, "messages": messages}),
        },
    };
    if let Some(limit) = settings.max_tokens {
        request.body[MAX_TOKENS] = limit.get().into();
    }
    request
}

#[derive(Debug, Default, PartialEq)]
pub struct AnswerPiece {
    pub text: String,
    /// The text is the model's refusal to answer.
    pub is_refusal: bool,
    /// Why the answer ends here, if it does.
    pub stop: Option<FinishReason>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FinishReason {
    Finished,
    /// The model may write no more.
    TokenLimit,
    ContextFull,
    Refused,
    Filtered,
    /// A word that is not known to mean a whole answer.
    Other(String),
}

impl FinishReason {
    /// Some servers put an empty word in each piece but the last.
    fn of(word: &str) -> Option<Self> {
        Some(match word.trim().to_lowercase().as_str() {
            "" | "null" => return None,
            "stop" | "end_turn" | "stop_sequence" | "eos" | "eos_token" | "end" | "complete" | "completed" => {
                Self::Finished
            }
            "length" | "max_tokens" => Self::TokenLimit,
            "model_context_window_exceeded" | "model_length" => Self::ContextFull,
            "refusal" => Self::Refused,
            "content_filter" => Self::Filtered,
            _ => Self::Other(word.into()),
        })
    }
}

/// Reads one event of a stream, or the whole response of a server that does not stream. The two APIs share no field
/// that would mean different things.
pub fn piece(json: &Value) -> Result<AnswerPiece, String> {
    let json = json.get(0).unwrap_or(json);
    let choice = &json["choices"][0];
    for part in [json, choice] {
        if !part["error"].is_null() || part["object"] == "error" || part["type"] == "error" {
            return Err(message_in(part).unwrap_or_else(|| part.to_string()));
        }
    }
    let message = choice.get("delta").filter(|delta| delta.is_object()).unwrap_or(&choice["message"]);
    let refusal = text_of(&message["refusal"]);
    let text = [&message["content"], &json["delta"]["text"], &json["content"]].map(text_of).concat() + &refusal;
    let words = [&choice["finish_reason"], &json["delta"]["stop_reason"], &json["stop_reason"]];
    let mut stop = words.into_iter().filter_map(Value::as_str).find_map(FinishReason::of);
    if json["type"] == "message_stop" {
        stop.get_or_insert(FinishReason::Finished);
    }
    Ok(AnswerPiece { text, is_refusal: !refusal.is_empty(), stop })
}

/// Content is a string, or a list of blocks. A block of thinking has no `text`.
fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        _ => String::new(),
    }
}

/// The words of an error, wherever its server has put them.
fn message_in(error: &Value) -> Option<String> {
    match error {
        Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
        Value::Array(errors) => errors.iter().find_map(message_in),
        // Beside a `message`, a string in `error` is only the name of the status.
        Value::Object(_) => {
            ["message", "error", "errors", "detail", "msg"].iter().find_map(|key| message_in(&error[key]))
        }
        _ => None,
    }
}

/// What the body of an error says. A web page says nothing that fits in a line.
pub fn error_words(body: &str) -> Option<String> {
    let body = body.trim();
    if body.is_empty() || body.starts_with('<') {
        return None;
    }
    let message = serde_json::from_str(body).ok().and_then(|json| message_in(&json));
    Some(message.unwrap_or_else(|| body.into()))
}

/// The cause of an HTTP error, and what to do about it.
pub fn refusal(status: u16, retry_after: Option<&str>, said: Option<&str>) -> String {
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
