//! Another machine, reached by running `nexus bridge` there through ssh. One connection carries all calls.

use super::{
    bridge::{CallUpdate, Inbound, Outbound},
    jump,
    process::SshProcess,
};
use crate::{
    client::{
        call::{Answer, Call},
        lock,
        stop::Stop,
    },
    config::Remote,
    protocol::{
        clock::ms,
        text::{shell_words, shorten},
    },
};
use anyhow::{Context, Result, anyhow, bail};
use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Write},
    process::{ChildStdout, Command},
    sync::{
        Arc, Mutex,
        mpsc::{self, Receiver, Sender},
    },
    thread,
    time::Duration,
};

/// Any login shell can read this. A command run by sshd seldom has the user's own folders on its `PATH`.
const FIND_NEXUS: &str =
    r#"sh -c 'PATH="$PATH:$HOME/.cargo/bin:$HOME/.local/bin:/usr/local/bin:/opt/homebrew/bin" exec nexus "$@"' sh"#;
/// A host's settings for logging in do not suit. These add to [`jump::OPTIONS`].
const OPTIONS: [&str; 3] = ["ClearAllForwardings=yes", "RemoteCommand=none", "PermitLocalCommand=no"];
/// Every key reaches the far end, so ssh has no escape key, and must notice a dead connection by itself.
const ON_TERMINAL: [&str; 9] =
    ["-tt", "-e", "none", "-o", "LogLevel=error", "-o", "ServerAliveInterval=5", "-o", "ServerAliveCountMax=3"];
/// A shell's exit code for a command that it cannot find.
const NOT_FOUND: i32 = 127;
/// What OpenSSH prints when it would have had to ask a person. Its exit code is the same for every failure.
const WOULD_ASK: [&str; 2] = ["Permission denied", "Host key verification"];
/// What it adds after a jump host's failure, which has been named before.
const AFTERMATH: [&str; 3] = ["kex_exchange_identification", "UNKNOWN port 65535", "stdio forwarding failed"];

/// Once ssh's output has ended, a silence this long ends its complaints. A program that it leaves behind keeps
/// standard error open, so the end of that cannot be awaited.
const COMPLAINT_GAP: Duration = ms(500);
const MAX_COMPLAINTS: usize = 1000;
/// Then its exit code is looked for this often, this many times, before it is killed.
const EXIT_PAUSE: Duration = ms(5);
const EXIT_LOOKS: u32 = 100;

/// The connection broke after a call went out, so the call may have been carried out.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Lost(String);

pub struct Host {
    pub name: String,
    settings: Remote,
    connection: Mutex<Option<Arc<Connection>>>,
}

struct Connection {
    /// A thread writes these, since a stalled ssh takes no input.
    lines: Sender<String>,
    state: Mutex<ConnectionState>,
}

struct ConnectionState {
    ssh: SshProcess,
    calls: HashMap<u64, Sender<CallUpdate>>,
    last_number: u64,
    /// A ping is out, and nothing has come since.
    doubted: bool,
    lost: Option<String>,
}

impl Host {
    pub fn new(name: &str, settings: &Remote) -> Self {
        Self { name: name.into(), settings: settings.clone(), connection: Mutex::new(None) }
    }

    pub fn call(&self, call: &Call, stop: &Stop, tell: &mut dyn FnMut(Answer)) -> Result<()> {
        self.connect()?.call(call, stop, tell)
    }

    /// A connection that has answered.
    fn connect(&self) -> Result<Arc<Connection>> {
        let mut current = lock(&self.connection);
        if let Some(connection) = current.as_ref().filter(|connection| lock(&connection.state).lost.is_none()) {
            return Ok(connection.clone());
        }
        let connection = Connection::open(self.command(&["-T"], "bridge")?, self.settings.timeout)?;
        // The caller's own call has not gone out, so a failure here must not count as `Lost`.
        connection.call(&Call::Ping, &Stop::default(), &mut |_| {}).map_err(|error| anyhow!("{error}"))?;
        Ok(current.insert(connection).clone())
    }

    pub fn on_terminal(&self, arguments: &[String]) -> Result<Command> {
        self.command(&ON_TERMINAL, &shell_words(arguments))
    }

    /// `arguments` are those of `nexus`, quoted for a shell.
    fn command(&self, options: &[&str], arguments: &str) -> Result<Command> {
        let Remote { ssh, nexus, timeout } = &self.settings;
        let (program, own_options) = ssh.split_first().context("remote.ssh is empty; set it to [\"ssh\"]")?;
        let mut command = Command::new(program);
        jump::stand_in_for_shell(&mut command);
        command.args(own_options).args(options);
        command.args(jump::OPTIONS.iter().chain(&OPTIONS).flat_map(|option| ["-o", option]));
        // A shorter time in the user's ssh configuration must not overrule ours.
        command.arg("-o").arg(format!("ConnectTimeout={}", timeout.as_secs().min(86_400) + 2));
        command.arg("--").arg(&self.name).arg(format!("{} {arguments}", nexus.as_deref().unwrap_or(FIND_NEXUS)));
        Ok(command)
    }
}

impl Connection {
    fn open(mut command: Command, timeout: Duration) -> Result<Arc<Self>> {
        let mut ssh = SshProcess::spawn(&mut command).map_err(|error| {
            anyhow!("cannot run {}: {error}; install OpenSSH, or set remote.ssh", command.get_program().display())
        })?;
        let (Some(mut input), Some(output), Some(errors)) =
            (ssh.child.stdin.take(), ssh.child.stdout.take(), ssh.child.stderr.take())
        else {
            bail!("ssh has no pipes");
        };
        let (lines, unwritten) = mpsc::channel::<String>();
        let (complaint, complaints) = mpsc::channel();
        let state = ConnectionState { ssh, calls: HashMap::new(), last_number: 0, doubted: true, lost: None };
        let connection = Arc::new(Self { lines, state: Mutex::new(state) });
        let reader = connection.clone();
        let keeper = connection.clone();
        thread::spawn(move || unwritten.iter().try_for_each(|line| input.write_all(line.as_bytes())));
        thread::spawn(move || lines_of(errors).try_for_each(|line| complaint.send(line)));
        thread::spawn(move || reader.read(output, &complaints));
        thread::spawn(move || keeper.keep_alive(timeout));
        Ok(connection)
    }

    fn write(&self, number: u64, call: Option<&Call>) -> Result<()> {
        let line = serde_json::to_string(&Outbound { number, call: call.map(serde_json::to_value).transpose()? })?;
        let _ = self.lines.send(line + "\n");
        Ok(())
    }

    fn call(self: &Arc<Self>, call: &Call, stop: &Stop, tell: &mut dyn FnMut(Answer)) -> Result<()> {
        let (sender, parts) = mpsc::channel();
        let number = {
            let mut state = lock(&self.state);
            if let Some(cause) = &state.lost {
                bail!("{cause}");
            }
            state.last_number += 1;
            let number = state.last_number;
            state.calls.insert(number, sender);
            number
        };
        self.write(number, Some(call))?;
        let connection = self.clone();
        stop.then(move || drop(connection.write(number, None)));
        let ending = loop {
            match parts.recv() {
                Ok(CallUpdate::Answer(answer)) => tell(answer),
                Ok(CallUpdate::Done) => break Some(Ok(())),
                Ok(CallUpdate::Error(problem)) => break Some(Err(anyhow!(problem))),
                Err(_) => break None,
            }
        };
        let mut state = lock(&self.state);
        state.calls.remove(&number);
        ending.unwrap_or_else(|| Err(Lost(state.lost.clone().unwrap_or_default()).into()))
    }

    /// Lines that are not ours, such as a greeting from a start-up file, are passed over.
    fn read(&self, output: ChildStdout, complaints: &Receiver<String>) {
        for Inbound { number, part } in lines_of(output).filter_map(|line| serde_json::from_str(&line).ok()) {
            let mut state = lock(&self.state);
            state.doubted = false;
            if let Some(call) = state.calls.get(&number) {
                let _ = call.send(part);
            }
        }
        self.lose(self.cause_of_end(complaints));
    }

    fn cause_of_end(&self, complaints: &Receiver<String>) -> String {
        let said = std::iter::from_fn(|| complaints.recv_timeout(COMPLAINT_GAP).ok());
        let said: Vec<_> = said.take(MAX_COMPLAINTS).filter(|line| !line.trim().is_empty()).collect();
        let last = said.iter().rfind(|line| !AFTERMATH.iter().any(|words| line.contains(words))).or(said.last());
        let status = (0..EXIT_LOOKS).find_map(|_| {
            thread::sleep(EXIT_PAUSE);
            lock(&self.state).ssh.child.try_wait().ok().flatten()
        });
        match (status.and_then(|status| status.code()), last) {
            (Some(NOT_FOUND), _) => "nexus was not found there; install it, or set remote.nexus to its path".into(),
            (_, Some(line)) if WOULD_ASK.iter().any(|words| line.contains(words)) => {
                format!("{}; ssh must get in without asking anything", line.trim().trim_end_matches('.'))
            }
            (_, Some(line)) => shorten(line.trim(), 200),
            (_, None) => "the connection closed".into(),
        }
    }

    fn keep_alive(&self, timeout: Duration) {
        while lock(&self.state).lost.is_none() {
            thread::sleep(timeout);
            let last_ping_is_unanswered = std::mem::replace(&mut lock(&self.state).doubted, true);
            if last_ping_is_unanswered {
                self.lose(format!(
                    "no answer within {}; remote.timeout sets that",
                    humantime::format_duration(timeout)
                ));
            }
            let _ = self.write(0, Some(&Call::Ping));
        }
    }

    fn lose(&self, cause: String) {
        let mut state = lock(&self.state);
        state.lost.get_or_insert(cause);
        state.calls.clear();
        state.ssh.end();
    }
}

fn lines_of(source: impl std::io::Read) -> impl Iterator<Item = String> {
    BufReader::new(source).split(b'\n').map_while(Result::ok).map(|line| String::from_utf8_lossy(&line).into())
}
