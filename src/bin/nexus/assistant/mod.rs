//! The assistant. All that talks to a model is here, and runs in `nexus`: the proxy never imports it.

mod api;
pub mod chat;
mod context;
mod exports;
mod input;
mod key;
mod mask;
mod model;
mod plain;
mod resolver;
mod route;
mod save;
pub mod suggest;
mod thread;
mod wrap;

pub use thread::{Thread, read_piped};

use crate::config::{self, Config};
use anyhow::{Result, anyhow};

fn settings() -> Result<config::Assistant> {
    let (config, problems) = Config::load();
    config.assistant.ok_or_else(|| {
        let path = config::path().map_or("the config file".into(), |path| path.display().to_string());
        let problem = problems.into_iter().next().map_or(String::new(), |problem| format!(" ({problem})"));
        anyhow!("no model is configured{problem}; add [assistant] with base_url and model to {path}")
    })
}
