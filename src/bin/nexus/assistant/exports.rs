//! The variables that the user's shell exports.
//!
//! A proxy starts before its shell reads the start-up files, so the chat inherits nothing that they export. It runs them
//! again to find out.

use crate::internals::signals;
use std::{
    collections::HashMap,
    env,
    ffi::{OsStr, OsString},
    io::{BufRead, BufReader, Read},
    os::unix::ffi::OsStrExt,
    process::{Command, Stdio},
    sync::{OnceLock, mpsc},
    thread,
    time::Duration,
};

/// These set the variables apart from whatever start-up files print.
const START: &str = "nexus-exports";
const END: &str = "nexus-end";
/// How long a shell may take over its start-up files.
const SHELL_PATIENCE: Duration = Duration::from_secs(10);
const MAX_PRINTED: u64 = 4 << 20;

pub type Variables = HashMap<OsString, OsString>;

pub struct UserShell {
    pub program: String,
    pub is_login: bool,
}

pub struct Exports {
    /// `None` if we were started from the shell, and so have its variables.
    shell: Option<UserShell>,
    found: OnceLock<Option<Variables>>,
}

impl Exports {
    pub fn new(shell: Option<UserShell>) -> Self {
        Self { shell, found: OnceLock::new() }
    }

    /// The first call may start a shell, which is slow. `None` if that did not get through its start-up files.
    pub fn all(&self) -> Option<&Variables> {
        let find = || match &self.shell {
            Some(shell) => from_start_up_files(&shell.program, shell.is_login),
            None => Some(env::vars_os().collect()),
        };
        self.found.get_or_init(find).as_ref()
    }

    /// A variable that is not empty, from wherever it is set: a login shell reads other files than the rest.
    pub fn search(&self, name: &str) -> Option<String> {
        let inherited = env::var(name).ok().filter(|value| !value.is_empty());
        inherited.or_else(|| value_of(name, self.all()?)).or_else(|| {
            let shell = self.shell.as_ref()?;
            value_of(name, &from_start_up_files(&shell.program, !shell.is_login)?)
        })
    }
}

/// An empty variable counts as unset.
pub fn value_of(name: &str, variables: &Variables) -> Option<String> {
    let value = variables.get(OsStr::new(name)).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into())
}

fn from_start_up_files(shell: &str, is_login: bool) -> Option<Variables> {
    let script = format!(r#"/bin/sh -c 'printf "\000{START}\000" && /usr/bin/env -0 && printf "{END}\000"'"#);
    let mut command = Command::new(shell);
    if is_login {
        command.arg("-l");
    }
    command.args(["-i", "-c", &script]);
    signals::leave_terminal(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()));
    let mut child = command.spawn().ok()?;
    let output = child.stdout.take()?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(read_variables(BufReader::new(output.take(MAX_PRINTED)))));
    let variables = receiver.recv_timeout(SHELL_PATIENCE).ok().flatten();
    let _ = child.kill().and_then(|()| child.wait());
    variables
}

/// Stops at [`END`], since a program that the start-up files left running may hold the pipe open.
fn read_variables(printed: impl BufRead) -> Option<Variables> {
    let mut variables = Variables::new();
    for entry in printed.split(0).map_while(Result::ok).skip_while(|entry| entry != START.as_bytes()) {
        if entry == END.as_bytes() {
            return Some(variables);
        }
        if let Some(at) = entry.iter().position(|&byte| byte == b'=') {
            variables.insert(OsStr::from_bytes(&entry[..at]).into(), OsStr::from_bytes(&entry[at + 1..]).into());
        }
    }
    None
}
