//! Where a diff goes: to git's pager, to the terminal, or unchanged to a file or a pipe.

use crate::{cli::print, client::stop::Stop, internals::signals};
use anyhow::{Context, Result, bail};
use nix::sys::signal::Signal;
use regex::Regex;
use std::{
    env,
    io::{self, IsTerminal, Write},
    mem,
    process::{Child, Command, Stdio},
    sync::LazyLock,
};

/// What git gives the pagers that it knows, unless the user has.
const PAGER_OPTIONS: [(&str, &str); 2] = [("LESS", "FRX"), ("LV", "-c")];
/// A shell's status for a program that it cannot find.
const NOT_FOUND: i32 = 127;

pub struct Sink {
    output: Box<dyn Write>,
    pager: Option<Child>,
    /// The start of a line. `None` away from a terminal, where the bytes go on as they are.
    partial: Option<Vec<u8>>,
    failure: Option<io::Error>,
}

impl Sink {
    /// `pager` is a line of shell.
    pub fn open(pager: Option<String>) -> Result<Self> {
        let partial = io::stdout().is_terminal().then(Vec::new);
        let Some(line) = pager else {
            return Ok(Self { output: Box::new(io::stdout()), pager: None, partial, failure: None });
        };
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &line]).stdin(Stdio::piped());
        command.envs(PAGER_OPTIONS.into_iter().filter(|(name, _)| env::var_os(name).is_none()));
        let mut pager = command.spawn().context("cannot start the pager")?;
        // Ctrl-C is the pager's. If it ended us, the shell's prompt would come back under the pager.
        let _ = signals::ignore(Signal::SIGINT);
        let input = pager.stdin.take().context("the pager has no input")?;
        Ok(Self { output: Box::new(input), pager: Some(pager), partial, failure: None })
    }

    /// `reader_left` is stopped once nothing more can be written.
    pub fn write(&mut self, piece: &[u8], reader_left: &Stop) {
        let written = match (&mut self.partial, memchr::memrchr(b'\n', piece)) {
            (None, _) => self.output.write_all(piece),
            (Some(partial), None) => return partial.extend_from_slice(piece),
            (Some(partial), Some(last)) => {
                let mut lines = mem::replace(partial, piece[last + 1..].into());
                lines.extend_from_slice(&piece[..=last]);
                self.output.write_all(only_colours(&String::from_utf8_lossy(&lines)).as_bytes())
            }
        };
        if let Err(error) = written {
            self.failure = Some(error);
            reader_left.stop();
        }
    }

    /// Returns once the pager has been left.
    pub fn finish(self) -> Result<()> {
        drop(self.output);
        if let Some(mut pager) = self.pager
            && pager.wait()?.code() == Some(NOT_FOUND)
        {
            bail!("git's pager was not found; set core.pager, or use --no-pager");
        }
        match self.failure {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot write the output"),
            _ => Ok(()),
        }
    }
}

/// The files are an agent's work, and may hold any escape. A carriage return is shown as git's pager would show it.
fn only_colours(text: &str) -> String {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*m").expect("the pattern is valid"));
    let plain = |text: &str| print::harmless(&text.replace('\r', "^M"));
    let (mut shown, mut from) = (String::new(), 0);
    for colour in COLOUR.find_iter(text) {
        shown += &plain(&text[from..colour.start()]);
        shown += colour.as_str();
        from = colour.end();
    }
    shown + &plain(&text[from..])
}
