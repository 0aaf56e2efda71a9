//! Recording what happens in a terminal of this machine, as the lines of an asciicast.

use super::{
    local::link::{self, Link, LinkFault, Silence},
    peer::Peer,
};
use crate::{
    protocol::wire::{Query, Reply},
    session::cast,
};
use anyhow::Result;
use std::time::{Duration, Instant};

pub struct Recording {
    peer: Peer,
    link: Link,
    /// The first line.
    pub header: String,
    /// The proxy's time of the first event, in seconds. The recording counts from there.
    start: Option<f64>,
}

pub enum Recorded {
    Line(String),
    /// Nothing happened in the time allowed.
    Nothing,
    /// The terminal has closed.
    End,
    /// The proxy has dropped us, because we did not keep up with the output.
    Overrun,
}

impl Recording {
    pub fn start(peer: &Peer) -> Result<Self> {
        let entry = peer.registration()?;
        let mut link = link::connect(&entry, &Query::Record)?;
        let Reply::Cast(header) = link.expect(&entry)? else {
            return Err(LinkFault::Unexpected.at(&peer.terminal).into());
        };
        Ok(Self { peer: peer.clone(), link, header, start: None })
    }

    pub fn next(&mut self, patience: Duration) -> Result<Recorded> {
        match self.link.next(Some(Instant::now() + patience)) {
            Ok(Reply::Cast(line)) => {
                let (time, code, data): (f64, String, String) = serde_json::from_str(&line)?;
                let start = *self.start.get_or_insert(time);
                let time = Duration::try_from_secs_f64(time - start).unwrap_or_default();
                Ok(Recorded::Line(cast::event(time, &code, &data)))
            }
            Ok(_) | Err(Silence::TimedOut) => Ok(Recorded::Nothing),
            Err(Silence::Closed) if self.peer.fresh().is_ok() => Ok(Recorded::Overrun),
            Err(Silence::Closed) => Ok(Recorded::End),
        }
    }
}
