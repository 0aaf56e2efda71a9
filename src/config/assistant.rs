//! The `[assistant]` table. With none, the assistant is off.

use serde::Deserialize;
use std::{num::NonZeroU32, time::Duration};

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Assistant {
    #[serde(default)]
    pub api: Api,
    /// It has no default, so that nothing goes to a server that the user has not named.
    pub base_url: BaseUrl,
    pub model: String,
    pub api_key_env: Option<String>,
    pub api_key_command: Option<String>,
    /// A network proxy in place of that of the environment; empty for none.
    pub proxy: Option<String>,
    pub max_tokens: Option<NonZeroU32>,
    #[serde(default)]
    pub prefix: Prefix,
    #[serde(default = "usual_gap")]
    pub intercept_gap_ms: u64,
    #[serde(default)]
    pub completion: bool,
    #[serde(default = "usual_context")]
    pub context_bytes: usize,
    #[serde(default = "usual_timeout", with = "humantime_serde")]
    pub timeout: Duration,
}

fn usual_gap() -> u64 {
    1000
}

fn usual_context() -> usize {
    12_000
}

fn usual_timeout() -> Duration {
    Duration::from_secs(60)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    #[default]
    Openai,
    Anthropic,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct BaseUrl(pub String);

impl TryFrom<String> for BaseUrl {
    type Error = &'static str;

    fn try_from(url: String) -> Result<Self, &'static str> {
        let is_url = url.starts_with("http://") || url.starts_with("https://");
        if is_url { Ok(Self(url)) } else { Err("base_url starts with http:// or https://") }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Prefix(pub String);

impl Default for Prefix {
    fn default() -> Self {
        Self(":".into())
    }
}

impl TryFrom<String> for Prefix {
    type Error = &'static str;

    fn try_from(prefix: String) -> Result<Self, &'static str> {
        let fits = prefix.chars().count() <= 1 && !prefix.contains(|c: char| c.is_control() || c.is_whitespace());
        if fits { Ok(Self(prefix)) } else { Err("prefix is one visible character, or empty for no chat") }
    }
}
