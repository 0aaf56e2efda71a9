//! A connection to one proxy's control socket.

use crate::{
    client::stop::Stop,
    protocol::{
        state::Terminal,
        wire::{Query, Reply},
    },
    registry::Registration,
};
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

#[derive(Debug, thiserror::Error)]
#[error("its proxy does not answer; if it is stopped, run kill -CONT {pid}")]
pub struct Frozen {
    pid: i32,
}

impl Frozen {
    pub fn of(entry: &Registration) -> Self {
        Self { pid: entry.terminal.pid }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the terminal has closed")]
pub struct TerminalClosed;

/// Why a terminal did not give the answer that it was asked for.
#[derive(Debug, thiserror::Error)]
#[error("{name}: {cause}")]
pub struct LinkError {
    name: String,
    cause: LinkFault,
}

impl LinkError {
    pub fn is_frozen(&self) -> bool {
        matches!(self.cause, LinkFault::Frozen(_))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LinkFault {
    #[error("cannot reach the terminal: {0}")]
    Unreachable(io::Error),
    /// In the proxy's words.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Frozen(Frozen),
    #[error("{}", TerminalClosed)]
    Closed,
    #[error("its proxy gave an answer that this version does not know; upgrade nexus")]
    Unexpected,
}

impl LinkFault {
    pub fn at(self, terminal: &Terminal) -> LinkError {
        LinkError { name: terminal.name.clone(), cause: self }
    }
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

    /// The connection as plain bytes, which follow the proxy's `Accepted`. That line is read a byte at a time, so that
    /// none of them is left behind in a buffer.
    pub fn into_stream(self, entry: &Registration) -> anyhow::Result<UnixStream> {
        let mut link = Self { reader: BufReader::with_capacity(1, self.reader.into_inner()), line: Vec::new() };
        link.expect(entry)?;
        link.reader.get_ref().set_read_timeout(None)?;
        Ok(link.reader.into_inner())
    }

    /// The next reply, which a living proxy gives at once.
    pub fn expect(&mut self, entry: &Registration) -> Result<Reply, LinkError> {
        let fault = match self.next(Some(Instant::now() + PATIENCE)) {
            Ok(Reply::Error(problem)) => LinkFault::Refused(problem),
            Ok(reply) => return Ok(reply),
            Err(Silence::TimedOut) => LinkFault::Frozen(Frozen::of(entry)),
            Err(Silence::Closed) => LinkFault::Closed,
        };
        Err(fault.at(&entry.terminal))
    }
}

pub fn connect(entry: &Registration, query: &Query) -> Result<Link, LinkError> {
    Link::open(entry, query).map_err(|error| LinkFault::Unreachable(error).at(&entry.terminal))
}

pub fn ask(entry: &Registration, query: &Query) -> Result<Reply, LinkError> {
    connect(entry, query)?.expect(entry)
}
