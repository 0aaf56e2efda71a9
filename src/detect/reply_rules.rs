//! The `[reply]` table of a profile: where an agent's reply is, and how its turn ended.

use crate::config::Pattern;
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Debug, Default, Deserialize)]
pub struct ReplyRules {
    pub echo: Option<Pattern>,
    pub stamp: Option<Pattern>,
    pub strip: Option<Pattern>,
    pub skip: Option<Pattern>,
    pub footer: Option<Pattern>,
    pub answer: Option<Pattern>,
    pub error: Option<Pattern>,
    pub interrupted: Option<Pattern>,
    pub file: Option<ReplyFile>,
}

/// A conversation kept as JSON lines. Fields are named by JSON pointers.
#[derive(Clone, Debug, Deserialize)]
pub struct ReplyFile {
    pub glob: Vec<String>,
    #[serde(default)]
    pub owner: Vec<String>,
    #[serde(default)]
    pub owner_field: String,
    pub role: String,
    pub content: String,
    pub injected: Option<String>,
    pub failed: Option<String>,
    pub time: Option<String>,
    /// A line in which any of these fields has its value is the last of a turn.
    #[serde(default)]
    pub end: BTreeMap<String, String>,
}
