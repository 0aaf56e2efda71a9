//! A connection to one proxy's control socket.

use super::stop::Stop;
use crate::{
    protocol::{
        state::Terminal,
        wire::{Query, Reply},
    },
    registry::Registration,
};
use anyhow::{Result, anyhow, bail};
use std::{
    io::{self, BufRead, BufReader, Write},
    net::Shutdown,
    os::unix::net::UnixStream,
    time::{Duration, Instant},
};

/// A proxy answers within milliseconds. One that has not by now is frozen.
pub const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, PartialEq)]
pub enum Silence {
    TimedOut,
    Closed,
}

pub struct Link {
    reader: BufReader<UnixStream>,
    line: Vec<u8>,
}

impl Link {
    pub fn open(entry: &Registration, query: &Query) -> io::Result<Self> {
        let mut stream = entry.connect()?;
        let mut line = serde_json::to_vec(query)?;
        line.push(b'\n');
        stream.write_all(&line)?;
        Ok(Self { reader: BufReader::new(stream), line: Vec::new() })
    }

    /// From the stop on, the link reads as closed.
    pub fn close_at(&self, stop: &Stop) {
        if let Ok(stream) = self.reader.get_ref().try_clone() {
            stop.then(move || drop(stream.shutdown(Shutdown::Both)));
        }
    }

    /// The next reply. Kinds of reply that only a newer proxy has are passed over.
    pub fn next(&mut self, deadline: Option<Instant>) -> Result<Reply, Silence> {
        loop {
            // What has already come counts, even if we were too slow to read it in time.
            let left = deadline
                .map(|deadline| deadline.saturating_duration_since(Instant::now()).max(Duration::from_micros(1)));
            let _ = self.reader.get_ref().set_read_timeout(left);
            match self.reader.read_until(b'\n', &mut self.line) {
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => {
                    return Err(Silence::TimedOut);
                }
                Ok(0) | Err(_) => return Err(Silence::Closed),
                Ok(_) => {
                    if let Ok(reply) = serde_json::from_slice(&std::mem::take(&mut self.line)) {
                        return Ok(reply);
                    }
                }
            }
        }
    }

    /// After the proxy's `Accepted`, the connection as plain bytes. That line is read by itself, so that none of them is.
    pub fn into_stream(self, entry: &Registration) -> Result<UnixStream> {
        let mut link = Self { reader: BufReader::with_capacity(1, self.reader.into_inner()), line: Vec::new() };
        link.expect(entry)?;
        link.reader.get_ref().set_read_timeout(None)?;
        Ok(link.reader.into_inner())
    }

    /// The next reply, which a living proxy gives at once.
    pub fn expect(&mut self, entry: &Registration) -> Result<Reply> {
        let name = &entry.terminal.name;
        match self.next(Some(Instant::now() + PATIENCE)) {
            Ok(Reply::Error(problem)) => bail!("{name}: {problem}"),
            Ok(reply) => Ok(reply),
            Err(Silence::TimedOut) => bail!("{name}: {}", frozen(entry)),
            Err(Silence::Closed) => bail!("{name}: the terminal has closed"),
        }
    }
}

pub fn frozen(entry: &Registration) -> String {
    format!("its proxy does not answer; if it is stopped, run kill -CONT {}", entry.terminal.pid)
}

pub fn connect(entry: &Registration, query: &Query) -> Result<Link> {
    Link::open(entry, query).map_err(|error| anyhow!("{}: cannot reach the terminal: {error}", entry.terminal.name))
}

pub fn ask(entry: &Registration, query: &Query) -> Result<Reply> {
    connect(entry, query)?.expect(entry)
}

pub fn unexpected(entry: &Registration) -> anyhow::Error {
    anyhow!("{}: its proxy gave an answer that this version does not know; upgrade nexus", entry.terminal.name)
}

/// The terminal as the proxy judges it now.
pub fn fresh_state(entry: &Registration) -> Result<Terminal> {
    match ask(entry, &Query::Watch { output: false })? {
        Reply::State(terminal) => Ok(*terminal),
        _ => Err(unexpected(entry)),
    }
}
