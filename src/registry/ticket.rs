//! A request as a file beside the FIFO. Whoever removes the file owns the request: the proxy, to type it, or the
//! sender, to withdraw it. So a request that was reported as failed cannot be typed by a proxy that wakes later.

use super::{open_for_frames, private_file};
use crate::protocol::{
    fifo::Frame,
    wire::{MAX_TEXT, Request},
};
use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

const PREFIX: &str = "request-";

pub struct Ticket(PathBuf);

impl Ticket {
    pub fn new(folder: &Path, send_id: &str) -> Self {
        Self(folder.join(format!("{PREFIX}{send_id}")))
    }

    /// Writes the request, and then announces it.
    pub fn post(folder: &Path, frame: &Frame, request: &Request) -> io::Result<Self> {
        let ticket = Self::new(folder, &frame.send_id);
        let written = private_file().open(&ticket.0).and_then(|mut file| file.write_all(&serde_json::to_vec(request)?));
        match written.and_then(|()| open_for_frames(folder)?.write_all(&frame.encode())) {
            Ok(()) => Ok(ticket),
            Err(error) => {
                ticket.withdraw();
                Err(error)
            }
        }
    }

    /// Returns whether the request was still there to withdraw.
    pub fn withdraw(&self) -> bool {
        fs::remove_file(&self.0).is_ok()
    }

    /// `None` if the sender was first.
    pub fn claim(&self) -> Option<serde_json::Result<Request>> {
        let mut json = Vec::new();
        // JSON can double the text's size.
        File::open(&self.0).ok()?.take(3 * MAX_TEXT as u64).read_to_end(&mut json).ok()?;
        if !self.withdraw() {
            return None;
        }
        Some(serde_json::from_slice(&json))
    }
}
