//! Connections to the control socket: one query in, JSON lines out. Nothing here waits for a client.

pub mod queries;
mod viewer_keys;
mod viewers;

use super::lookout::LookId;
use crate::{
    protocol::{
        clock::ms,
        state::Terminal,
        wire::{MAX_TEXT, Query, Reply},
    },
    screen::Position,
    sys::Wait,
};
use std::{
    collections::VecDeque,
    io::{self, Read, Write},
    mem,
    os::{
        fd::AsFd,
        unix::net::{UnixListener, UnixStream},
    },
    time::Duration,
};
use viewer_keys::ViewerKeys;
use viewers::Viewer;

const MAX_CLIENTS: usize = 200;
/// A query can carry an edited text, in which JSON doubles each quote and line break.
const MAX_QUERY: usize = 2 * MAX_TEXT + (16 << 10);
/// A reader that falls this far behind is dropped.
const MAX_UNSENT: usize = 4 << 20;
/// How much memory a client keeps once it has taken all, such as the scrollback.
const IDLE_CAPACITY: usize = 16 << 10;
/// How long a closing terminal waits for a client to take what is left for it.
const LAST_MOMENT: Duration = ms(200);

/// The answer to a query or a request that we cannot read.
pub const TOO_OLD: &str = "this terminal runs an older nexus, which cannot do that; open a new terminal";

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
    /// It follows a send; with `turn`, also what that send starts.
    Send {
        send_id: String,
        turn: bool,
    },
    /// `sent` is the hash of the last picture that it got.
    Pictures {
        sent: Option<u64>,
    },
    /// It is a viewer.
    Attached,
    /// It runs in this terminal, and shows that other one.
    Showing(Box<Terminal>),
    Recording,
    /// It has this held text open in an editor.
    Editing {
        send_id: String,
    },
    /// It only has to receive what is unsent.
    Nothing,
}

impl Interest {
    pub fn awaits_answer(&self) -> bool {
        matches!(self, Self::Asked(_))
    }

    pub fn is_watching(&self) -> bool {
        matches!(self, Self::Watch { .. })
    }

    pub fn is_recording(&self) -> bool {
        matches!(self, Self::Recording)
    }
}

pub struct ControlClient {
    stream: UnixStream,
    query: Vec<u8>,
    unsent: VecDeque<u8>,
    pub interest: Interest,
    /// The look at the settings that its query waits for.
    pub look: Option<LookId>,
    viewer: Option<Viewer>,
    /// What an attached client has typed.
    keys: ViewerKeys,
    gone: bool,
}

impl ControlClient {
    fn new(stream: UnixStream) -> Self {
        Self {
            stream,
            query: Vec::new(),
            unsent: VecDeque::new(),
            interest: Interest::Unknown,
            look: None,
            viewer: None,
            keys: ViewerKeys::default(),
            gone: false,
        }
    }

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
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return,
                Err(_) => {
                    self.gone = true;
                    return;
                }
            }
        }
        self.unsent.shrink_to(IDLE_CAPACITY);
    }

    /// `None` if nothing is wanted of its socket, whose hang-up would wake us all the same.
    fn wait(&self) -> Option<Wait<'_>> {
        let read = self.keys.wants_more();
        let write = !self.gone && !self.unsent.is_empty();
        (read || write).then(|| Wait { fd: self.stream.as_fd(), read, write })
    }

    fn read(&mut self) {
        if !self.keys.wants_more() {
            return;
        }
        let mut buffer = [0; 4096];
        match self.stream.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Ok(0) | Err(_) => {
                self.gone = true;
                self.keys.end();
            }
            Ok(count) if self.interest == Interest::Unknown => self.query.extend(&buffer[..count]),
            Ok(count) if self.viewer.as_ref().is_some_and(Viewer::may_type) => self.keys.add(&buffer[..count]),
            Ok(_) => {}
        }
        self.gone |= self.query.len() > MAX_QUERY;
        if self.query.ends_with(b"\n") {
            match serde_json::from_slice(&mem::take(&mut self.query)) {
                Ok(query) => self.interest = Interest::Asked(query),
                Err(_) => {
                    self.interest = Interest::Nothing;
                    self.tell(&Reply::Error(TOO_OLD.into()));
                }
            }
        }
    }

    fn is_done(&self) -> bool {
        match self.interest {
            // A query that changes something is carried out even if its sender did not stay for the answer.
            Interest::Asked(_) => false,
            Interest::Nothing => self.gone || self.unsent.is_empty(),
            // What a viewer typed before it left still counts.
            Interest::Attached => self.keys.are_all_passed_on(),
            _ => self.gone,
        }
    }
}

#[derive(Default)]
pub struct ControlClients {
    /// The oldest first.
    pub all: Vec<ControlClient>,
    /// Counts the times that someone has typed, to tell who did so last.
    typings: u64,
    /// The count when someone last typed at the window.
    window_typed: u64,
}

impl ControlClients {
    pub fn waits(&self) -> impl Iterator<Item = Wait<'_>> {
        self.all.iter().filter_map(ControlClient::wait)
    }

    /// Serves every connection. There are few, and a socket that is not ready says so at once.
    pub fn serve(&mut self, listener: &UnixListener) {
        while let Ok((stream, _)) = listener.accept() {
            if self.all.len() < MAX_CLIENTS && stream.set_nonblocking(true).is_ok() {
                self.all.push(ControlClient::new(stream));
            }
        }
        for client in &mut self.all {
            client.read();
            client.flush();
        }
    }

    pub fn tell(&mut self, reply: &Reply, wants: impl Fn(&Interest) -> bool) {
        for client in &mut self.all {
            if wants(&client.interest) {
                client.tell(reply);
            }
        }
    }

    /// Tells those who follow this send. Only those who asked for it hear of its turn.
    pub fn tell_followers(&mut self, id: &str, reply: &Reply) {
        let is_turn = matches!(reply, Reply::Turn(_));
        self.tell(reply, |interest| match interest {
            Interest::Send { send_id, turn } => send_id == id && (*turn || !is_turn),
            _ => false,
        });
    }

    pub fn any(&self, wants: impl Fn(&Interest) -> bool) -> bool {
        self.all.iter().any(|client| wants(&client.interest))
    }

    /// Drops the clients that are done, and returns what they were waiting for.
    pub fn tidy(&mut self) -> Vec<Interest> {
        self.all.extract_if(.., |client| client.is_done()).map(|client| client.interest).collect()
    }

    /// Gives each client a last moment to take what is left for it.
    pub fn finish(&mut self) {
        for client in self.all.iter_mut().filter(|client| !client.unsent.is_empty()) {
            let patient = client.stream.set_write_timeout(Some(LAST_MOMENT));
            if patient.and_then(|()| client.stream.set_nonblocking(false)).is_ok() {
                client.flush();
            }
        }
        self.all.clear();
    }
}
