//! The bytes between the shell's terminal and the user's window, if there is one. Neither direction blocks the other.

mod window;
mod write_queue;

pub use window::Window;

use crate::{
    hooks::{Mark, MarkFilter, Piece},
    input::{PASTE_END, PASTE_START},
    sys::{
        Wait,
        tty::{self, Pty},
    },
};
use nix::{
    pty::Winsize,
    sys::termios::{self, FlushArg, LocalFlags, SpecialCharacterIndices},
};
use std::{
    io::{self, Read},
    os::fd::AsFd,
    time::Duration,
};
use write_queue::WriteQueue;

/// Beyond this much input that the program has not taken, keys have to wait.
const MAX_BACKLOG: usize = 4 << 20;
/// The size of one read. A PTY gives 4 KiB at a time.
const READ_SIZE: usize = 8 << 10;

/// Output without our marks, and the marks that were in it.
#[derive(Default)]
pub struct Chunk {
    pub bytes: Vec<u8>,
    pub marks: Vec<PlacedMark>,
}

pub struct PlacedMark {
    /// How many bytes of the chunk came before it.
    pub offset: usize,
    pub mark: Mark,
}

impl Chunk {
    fn add(&mut self, piece: Piece) {
        match piece {
            Piece::Output(bytes) => self.bytes.extend_from_slice(bytes),
            Piece::Mark(mark) => self.marks.push(PlacedMark { offset: self.bytes.len(), mark }),
        }
    }
}

/// What a wait has found to read.
pub struct Readable {
    pub output: bool,
    pub keys: bool,
}

pub struct Relay {
    pub pty: Pty,
    /// Without one, no keys come, and output is read as fast as it is written.
    pub window: Option<Window>,
    filter: MarkFilter,
    to_shell: WriteQueue,
    buffer: Vec<u8>,
}

impl Relay {
    /// Opens a PTY. `window` names the terminal on our standard input, whose flags the PTY then starts with.
    pub fn open(window: Option<&str>, size: &Winsize, nonce: &str) -> io::Result<Self> {
        let (pty, window) = match window {
            Some(name) => {
                let flags = termios::tcgetattr(io::stdin())?;
                (Pty::open(size, Some(&flags))?, Some(Window::open(name, flags)?))
            }
            None => (Pty::open(size, None)?, None),
        };
        let filter = MarkFilter::new(nonce);
        Ok(Self { pty, window, filter, to_shell: WriteQueue::default(), buffer: vec![0; READ_SIZE] })
    }

    /// Puts the window in raw mode, and returns the keys that were typed before.
    pub fn take_over_window(&mut self) -> Vec<u8> {
        match &mut self.window {
            Some(window) => window.take_over(&mut self.buffer),
            None => Vec::new(),
        }
    }

    pub fn add_waits<'a>(&'a self, waits: &mut Vec<Wait<'a>>) {
        waits.push(Wait { fd: self.pty.master.as_fd(), read: self.takes_output(), write: !self.to_shell.is_empty() });
        if let Some(window) = &self.window {
            window.add_waits(self.has_room(), waits);
        }
    }

    /// `waits` are those from [`Self::add_waits`], after the wait.
    pub fn readable(waits: &[Wait]) -> Readable {
        Readable { output: waits[0].read, keys: waits.get(1).is_some_and(|window| window.read) }
    }

    /// Whether bytes are stuck on their way, so that the screen model may be behind the program.
    pub fn has_backlog(&self) -> bool {
        !self.to_shell.is_empty() || self.window_is_behind() && tty::is_readable(&self.pty.master)
    }

    /// The window, if it has had all that the program has written.
    pub fn window_at_rest(&mut self) -> Option<&mut Window> {
        if self.window_is_behind() || self.is_holding() {
            return None;
        }
        self.window.as_mut()
    }

    fn window_is_behind(&self) -> bool {
        self.window.as_ref().is_some_and(Window::is_behind)
    }

    fn takes_output(&self) -> bool {
        self.window.as_ref().is_none_or(Window::takes_output)
    }

    pub fn flush(&mut self) {
        self.write_to_shell(&[]);
        self.write_to_window(&[]);
    }

    pub fn write_to_shell(&mut self, bytes: &[u8]) {
        // That the shell has gone is learned from SIGCHLD.
        let _ = self.to_shell.send(&self.pty.master, bytes);
    }

    pub fn write_to_window(&mut self, bytes: &[u8]) {
        if let Some(window) = &mut self.window {
            window.write(bytes);
        }
    }

    /// Passes keys on. The interrupt key does not wait behind input that it would have the kernel discard anyway.
    pub fn forward_keys(&mut self, mut keys: &[u8]) {
        if !self.to_shell.is_empty()
            && let Some(interrupt) = self.discarding_key()
            && let Some(at) = memchr::memrchr(interrupt, keys)
        {
            self.to_shell.pending.clear();
            let _ = termios::tcflush(&self.pty.slave, FlushArg::TCIFLUSH);
            keys = &keys[at..];
        }
        self.write_to_shell(keys);
    }

    /// The interrupt key, if it makes the kernel discard unread input at present.
    pub fn discarding_key(&self) -> Option<u8> {
        let flags = termios::tcgetattr(&self.pty.slave).ok()?;
        let key = flags.control_chars[SpecialCharacterIndices::VINTR as usize];
        let discards = flags.local_flags.contains(LocalFlags::ISIG) && !flags.local_flags.contains(LocalFlags::NOFLSH);
        (discards && key != 0).then_some(key)
    }

    /// Drops the unwritten text of a paste, and keeps its end so that the program leaves paste mode.
    pub fn drop_paste(&mut self) {
        let pending = self.to_shell.pending.make_contiguous();
        if let Some(end) = memchr::memmem::find(pending, PASTE_END) {
            let start = memchr::memmem::find(&pending[..end], PASTE_START).map_or(0, |at| at + PASTE_START.len());
            self.to_shell.pending.drain(start..end);
        }
    }

    /// How many bytes of input the program's terminal has not taken yet.
    pub fn backlog_to_shell(&self) -> usize {
        self.to_shell.pending.len()
    }

    /// Whether more input for the program can be accepted.
    pub fn has_room(&self) -> bool {
        self.backlog_to_shell() < MAX_BACKLOG
    }

    pub fn has_keys(&self) -> bool {
        self.has_room() && self.window.as_ref().is_some_and(Window::has_keys)
    }

    /// Replaces `keys`. Call this when the window is readable.
    pub fn read_keys(&mut self, keys: &mut Vec<u8>) {
        keys.clear();
        if let Some(window) = &mut self.window {
            keys.extend(window.read_keys(&mut self.buffer));
        }
    }

    /// Reads output and forwards it. Returns false if there was none, or the window cannot take more.
    pub fn pass_output(&mut self, chunk: &mut Chunk) -> bool {
        chunk.bytes.clear();
        let count = if self.takes_output() { self.pty.master.read(&mut self.buffer).unwrap_or(0) } else { 0 };
        self.filter.feed(&self.buffer[..count], |piece| chunk.add(piece));
        self.write_to_window(&chunk.bytes);
        count > 0
    }

    /// Whether the last bytes of output are kept back because they may begin a mark.
    pub fn is_holding(&self) -> bool {
        self.filter.is_holding()
    }

    pub fn release_held(&mut self, chunk: &mut Chunk) {
        chunk.bytes.clear();
        self.filter.release(|piece| chunk.add(piece));
        self.write_to_window(&chunk.bytes);
    }

    /// Waits until the window has taken all output. Returns false if it took none for as long as `patience`.
    pub fn drain_window(&mut self, patience: Duration) -> bool {
        self.window.as_mut().is_none_or(|window| window.drain(patience))
    }
}
