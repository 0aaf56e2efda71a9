//! Connections to the control socket: one query in, JSON lines out. Nothing here waits for a client.

use crate::{
    protocol::wire::{Query, Reply},
    screen::Position,
    sys::Wait,
};
use std::{
    collections::VecDeque,
    io::{self, Read, Write},
    os::{
        fd::AsFd,
        unix::net::{UnixListener, UnixStream},
    },
};

const MAX_CLIENTS: usize = 200;
const MAX_QUERY: usize = 16 << 10;
/// A reader that falls this far behind is dropped.
const MAX_UNSENT: usize = 4 << 20;

/// What a client is waiting for.
#[derive(Debug, PartialEq)]
pub enum Interest {
    /// Its query has not come yet.
    Unknown,
    /// Its query has come, and has not been answered.
    Asked(Query),
    /// `output` is where the text that it has not had in its final form begins.
    Watch {
        output: Option<Position>,
    },
    Send {
        send_id: String,
        turn: bool,
    },
    /// `sent` is the hash of the last picture that it got.
    Pictures {
        sent: Option<u64>,
    },
    /// `in_step` is whether it has had the whole screen and all output since.
    Attached {
        size: (u16, u16),
        in_step: bool,
    },
    Recording,
    /// It only has to receive what is unsent.
    Nothing,
}

pub struct Client {
    stream: UnixStream,
    query: Vec<u8>,
    unsent: VecDeque<u8>,
    pub interest: Interest,
    /// What an attached client has typed.
    pub keys: Vec<u8>,
    gone: bool,
}

impl Client {
    pub fn tell(&mut self, reply: &Reply) {
        let mut line = serde_json::to_vec(reply).unwrap_or_default();
        line.push(b'\n');
        self.write(&line);
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.gone |= self.unsent.len() > MAX_UNSENT;
        if !self.gone {
            self.unsent.extend(bytes);
            self.flush();
        }
    }

    /// How many bytes it has yet to take.
    pub fn behind(&self) -> usize {
        self.unsent.len()
    }

    fn flush(&mut self) {
        while !self.unsent.is_empty() {
            match self.stream.write(self.unsent.as_slices().0) {
                Ok(count) => drop(self.unsent.drain(..count)),
                Err(error) => return self.gone |= error.kind() != io::ErrorKind::WouldBlock,
            }
        }
    }

    fn read(&mut self) {
        let mut buffer = [0; 4096];
        match self.stream.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Ok(0) | Err(_) => self.gone = true,
            Ok(count) if self.interest == Interest::Unknown => self.query.extend(&buffer[..count]),
            Ok(count) if matches!(self.interest, Interest::Attached { .. }) => self.keys.extend(&buffer[..count]),
            Ok(_) => {}
        }
        self.gone |= self.query.len() > MAX_QUERY;
        if self.query.ends_with(b"\n") {
            self.interest =
                serde_json::from_slice(&std::mem::take(&mut self.query)).map_or(Interest::Nothing, Interest::Asked);
            if self.interest == Interest::Nothing {
                self.tell(&Reply::Error(
                    "this terminal runs an older nexus, which cannot do that; open a new terminal".into(),
                ));
            }
        }
    }
}

#[derive(Default)]
pub struct Clients(pub Vec<Client>);

impl Clients {
    pub fn waits(&self) -> impl Iterator<Item = Wait<'_>> {
        self.0.iter().map(|client| Wait { fd: client.stream.as_fd(), read: true, write: !client.unsent.is_empty() })
    }

    /// Serves every connection. There are few, and a socket that is not ready says so at once.
    pub fn serve(&mut self, listener: &UnixListener) {
        while let Ok((stream, _)) = listener.accept() {
            if self.0.len() < MAX_CLIENTS && stream.set_nonblocking(true).is_ok() {
                self.0.push(Client {
                    stream,
                    query: Vec::new(),
                    unsent: VecDeque::new(),
                    interest: Interest::Unknown,
                    keys: Vec::new(),
                    gone: false,
                });
            }
        }
        for client in &mut self.0 {
            client.read();
            client.flush();
        }
    }

    pub fn tell(&mut self, reply: &Reply, wants: impl Fn(&Interest) -> bool) {
        self.0.iter_mut().filter(|client| wants(&client.interest)).for_each(|client| client.tell(reply));
    }

    pub fn any(&self, wants: impl Fn(&Interest) -> bool) -> bool {
        self.0.iter().any(|client| wants(&client.interest))
    }

    pub fn tidy(&mut self) {
        let is_done = |client: &Client| client.interest == Interest::Nothing && client.unsent.is_empty();
        // A query that changes something is carried out even if its sender did not stay for the answer.
        self.0.retain(|client| matches!(client.interest, Interest::Asked(_)) || !client.gone && !is_done(client));
    }

    /// Gives each client a last moment to take what is left for it.
    pub fn finish(&mut self) {
        for client in self.0.iter_mut().filter(|client| !client.unsent.is_empty()) {
            let patient = client.stream.set_write_timeout(Some(std::time::Duration::from_millis(200)));
            if patient.and_then(|()| client.stream.set_nonblocking(false)).is_ok() {
                client.flush();
            }
        }
        self.0.clear();
    }
}
