//! The user's terminal: its descriptors, flags and size, and all output that is on its way there.

use super::write_queue::{WriteQueue, is_temporary};
use crate::sys::{
    self, Wait,
    tty::{self, RawMode},
};
use nix::{
    pty::Winsize,
    sys::termios::{self, FlushArg, LocalFlags, SpecialCharacterIndices, Termios},
};
use std::{
    fs::File,
    io::{self, Read},
    os::fd::AsFd,
    time::Duration,
};

/// Beyond this much output during a loan of the window, the program has to wait.
const MAX_HELD: usize = 4 << 20;
const ERASE_TO_END_OF_SCREEN: &str = "\x1b[J";

/// Dropping it gives the user's terminal its own flags back.
pub struct Window {
    input: File,
    output: File,
    /// The flags that it had when we started.
    flags: Termios,
    raw: Option<RawMode>,
    unwritten: WriteQueue,
    /// How many bytes it has ever taken.
    taken: u64,
    /// Output that waits while the window is lent to the chat.
    held: Option<Vec<u8>>,
    /// Output that takes our overlay off the screen. It goes out before any other.
    eraser: Option<String>,
    /// It has stopped taking output, and the program goes on without it.
    skipping: bool,
    hung_up: bool,
}

impl Window {
    /// `name` and `flags` are those of the terminal on our standard input.
    pub fn open(name: &str, flags: Termios) -> io::Result<Self> {
        // After `su` the terminal is not ours to open by name. If all fails, the inherited descriptors block, and work.
        let reopened = tty::reopen(name).or_else(|_| tty::reopen("/dev/tty")).ok();
        let output_is_same = tty::name(io::stdout()).is_none_or(|output| output == name);
        let output = match &reopened {
            Some(reopened) if output_is_same => reopened.try_clone()?,
            _ => io::stdout().as_fd().try_clone_to_owned()?.into(),
        };
        let input = match reopened {
            Some(reopened) => reopened,
            None => io::stdin().as_fd().try_clone_to_owned()?.into(),
        };
        let unwritten = WriteQueue::default();
        Ok(Self {
            input,
            output,
            flags,
            raw: None,
            unwritten,
            taken: 0,
            held: None,
            eraser: None,
            skipping: false,
            hung_up: false,
        })
    }

    /// Enters raw mode. Returns the whole lines typed before that: raw mode would turn a Ctrl-D among them into a NUL.
    pub(super) fn take_over(&mut self, buffer: &mut [u8]) -> Vec<u8> {
        let mut early = Vec::new();
        let has_lines = self.flags.local_flags.contains(LocalFlags::ICANON);
        while has_lines && early.len() < buffer.len() && tty::is_readable(&self.input) {
            let Ok(count) = self.input.read(buffer) else { break };
            let line = &buffer[..count];
            early.extend(line);
            if !line.ends_with(b"\n") {
                early.push(self.flags.control_chars[SpecialCharacterIndices::VEOF as usize]);
            }
        }
        self.raw = RawMode::enter(self.flags.clone()).ok();
        early
    }

    /// For when another process has had the terminal, and may have changed its flags.
    pub fn resume_raw_mode(&self) {
        if let Some(raw) = &self.raw {
            let _ = raw.apply();
        }
    }

    pub fn leave_raw_mode(&self) {
        if let Some(raw) = &self.raw {
            raw.restore();
        }
    }

    /// `None` once it has hung up.
    pub fn size(&self) -> Option<Winsize> {
        tty::try_size(io::stdin()).ok()
    }

    pub fn has_hung_up(&self) -> bool {
        self.hung_up
    }

    /// Adds its input and then, while output waits for it, its output.
    pub(super) fn add_waits<'a>(&'a self, wants_keys: bool, waits: &mut Vec<Wait<'a>>) {
        waits.push(Wait { fd: self.input.as_fd(), read: wants_keys && self.held.is_none(), write: false });
        if !self.unwritten.is_empty() {
            waits.push(Wait::writable(self.output.as_fd()));
        }
    }

    pub(super) fn has_keys(&self) -> bool {
        self.held.is_none() && tty::is_readable(&self.input)
    }

    /// Returns whether input has come within `patience`.
    pub fn wait_for_keys(&self, patience: Duration) -> bool {
        let mut waits = [Wait::readable(self.input.as_fd())];
        !self.hung_up && sys::wait(&mut waits, Some(patience)).is_ok() && waits[0].read
    }

    /// Call this when it is readable.
    pub(super) fn read_keys<'a>(&mut self, buffer: &'a mut [u8]) -> &'a [u8] {
        match self.input.read(buffer) {
            Err(error) if is_temporary(&error) => {}
            Ok(0) | Err(_) => self.hung_up = true,
            Ok(count) => return &buffer[..count],
        }
        &[]
    }

    pub fn discard_keys(&self) {
        let _ = termios::tcflush(io::stdin(), FlushArg::TCIFLUSH);
    }

    /// Whether the program waits for it to take output.
    pub(super) fn is_behind(&self) -> bool {
        !self.unwritten.is_empty() && !self.skipping
    }

    /// How many bytes it has ever taken, if more wait for it.
    pub fn stopped_at(&self) -> Option<u64> {
        (!self.unwritten.is_empty()).then_some(self.taken)
    }

    /// While it skips, all that is written to it is dropped.
    pub fn set_skipping(&mut self, skipping: bool) {
        self.skipping = skipping;
    }

    pub(super) fn takes_output(&self) -> bool {
        !self.is_behind() && self.held.as_ref().is_none_or(|held| held.len() < MAX_HELD)
    }

    pub fn write(&mut self, bytes: &[u8]) {
        if self.skipping {
            return self.send(&[]);
        }
        if !bytes.is_empty() {
            self.wipe_overlay();
        }
        match &mut self.held {
            Some(held) => {
                held.extend(bytes);
                self.send(&[]);
            }
            None => self.send(bytes),
        }
    }

    fn send(&mut self, bytes: &[u8]) {
        let offered = self.unwritten.pending.len() + bytes.len();
        if self.unwritten.send(&self.output, bytes).is_err() {
            self.hung_up = true;
        }
        self.taken += (offered - self.unwritten.pending.len()) as u64;
    }

    /// Waits until it has taken all output. Returns false if it took none for as long as `patience`.
    pub(super) fn drain(&mut self, patience: Duration) -> bool {
        while self.is_behind() {
            let mut waits = [Wait::writable(self.output.as_fd())];
            if sys::wait(&mut waits, Some(patience)).is_err() || !waits[0].write {
                return false;
            }
            self.send(&[]);
        }
        true
    }

    /// Draws something that the program knows nothing of.
    pub fn overlay(&mut self, bytes: &[u8], eraser: String) {
        self.write(bytes);
        self.eraser = Some(eraser);
    }

    /// Returns whether there was an overlay.
    pub fn wipe_overlay(&mut self) -> bool {
        let Some(eraser) = self.eraser.take() else { return false };
        self.write(eraser.as_bytes());
        true
    }

    /// A window that has become narrower may have wrapped the overlay. The shell draws the rest of its row anew.
    pub fn wipe_overlay_after_resize(&mut self) {
        if self.eraser.take().is_some() {
            self.write(ERASE_TO_END_OF_SCREEN.as_bytes());
        }
    }

    /// From now on it is neither read nor written.
    pub fn lend(&mut self) {
        self.held = Some(Vec::new());
    }

    /// Ends the loan. `first` goes out before the output that has waited.
    pub fn take_back(&mut self, first: &[u8]) {
        let held = self.held.take().unwrap_or_default();
        self.write(&[first, &held].concat());
    }
}
