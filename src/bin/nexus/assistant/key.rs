//! Finding the API key.

use crate::{config::Assistant, internals::signals};
use anyhow::{Context, Result, bail};
use std::{
    env,
    io::{BufRead, BufReader, Read},
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

/// Sets the value apart from whatever start-up files print.
const SIGN: &str = "nexus-key=";
/// How long a shell may take over its start-up files.
const SHELL_PATIENCE: Duration = Duration::from_secs(10);

/// `shell` is the user's shell, if we were not started from it.
pub fn find(settings: &Assistant, shell: Option<&str>) -> Result<Option<String>> {
    // Starting a shell is slow, so it is the last resort.
    let shell = if settings.api_key_command.is_some() { None } else { shell };
    let exported = settings.api_key_env.as_ref().and_then(|name| from_variable(name, shell));
    let key = match (exported, &settings.api_key_command, &settings.api_key_env) {
        (Some(key), ..) => key,
        (None, Some(command), _) => from_command(command)?,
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

fn from_variable(name: &str, shell: Option<&str>) -> Option<String> {
    if let Ok(key) = env::var(name)
        && !key.is_empty()
    {
        return Some(key);
    }
    let shell = shell?;
    ["-ic", "-lic"].iter().find_map(|flags| from_start_up_files(shell, flags, name))
}

fn from_command(script: &str) -> Result<String> {
    let output =
        Command::new("/bin/sh").args(["-c", script]).stdin(Stdio::null()).output().context("cannot run /bin/sh")?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let said = String::from_utf8_lossy(&output.stderr);
    let key = printed.lines().next().filter(|key| output.status.success() && !key.trim().is_empty());
    key.map(Into::into)
        .with_context(|| format!("assistant.api_key_command gave no key ({}): {}", output.status, said.trim()))
}

/// The proxy starts before the shell reads its start-up files, so it has none of the variables that they export.
fn from_start_up_files(shell: &str, flags: &str, name: &str) -> Option<String> {
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !is_name {
        return None;
    }
    let mut command = Command::new(shell);
    command.args([flags, &format!("printf '\\n{SIGN}'; printenv {name}; echo")]);
    signals::leave_terminal(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()));
    let mut child = command.spawn().ok()?;
    let output = child.stdout.take()?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut lines = BufReader::new(output.take(1 << 20)).split(b'\n').map_while(Result::ok);
        sender.send(lines.find_map(|line| Some(str::from_utf8(&line).ok()?.strip_prefix(SIGN)?.to_string())))
    });
    let key = receiver.recv_timeout(SHELL_PATIENCE).ok().flatten();
    let _ = child.kill().and_then(|()| child.wait());
    key.filter(|key| !key.is_empty())
}
