//! Finding the API key.

use super::exports::{Exports, value_of};
use crate::config::Assistant;
use anyhow::{Context, Result, bail};
use std::{
    env,
    process::{Command, Stdio},
};

pub fn find(settings: &Assistant, exports: &Exports) -> Result<Option<String>> {
    let exported = settings.api_key_env.as_ref().and_then(|name| match settings.api_key_command {
        // The search may start a second shell, which the command makes needless.
        Some(_) => env::var(name).ok().filter(|key| !key.is_empty()).or_else(|| value_of(name, exports.all()?)),
        None => exports.search(name),
    });
    let key = match (exported, &settings.api_key_command, &settings.api_key_env) {
        (Some(key), ..) => key,
        (None, Some(command), _) => from_command(command, exports)?,
        (None, None, Some(name)) => {
            bail!("{name} is not set; export it in your shell's start-up file, or use assistant.api_key_command")
        }
        (None, None, None) => return Ok(None),
    };
    if !key.trim().bytes().all(|byte| byte.is_ascii_graphic()) {
        bail!("the API key holds a space or another character that no key has; check where it comes from");
    }
    Ok(Some(key.trim().into()))
}

fn from_command(script: &str, exports: &Exports) -> Result<String> {
    let mut command = Command::new("/bin/sh");
    if let Some(variables) = exports.all() {
        command.env_clear().envs(variables);
    }
    let output = command.args(["-c", script]).stdin(Stdio::null()).output().context("cannot run /bin/sh")?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let said = String::from_utf8_lossy(&output.stderr);
    let key = printed.lines().next().filter(|key| output.status.success() && !key.trim().is_empty());
    key.map(Into::into)
        .with_context(|| format!("assistant.api_key_command gave no key ({}): {}", output.status, said.trim()))
}
