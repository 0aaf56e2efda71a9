//! The bytes between the user's terminal and the shell's. Neither direction ever blocks the other.

use crate::{
    hooks::{Mark, MarkFilter, Piece},
    input::{PASTE_END, PASTE_START},
    sys::{
        Wait,
        tty::{self, Pty},
    },
};
use nix::sys::termios::{self, FlushArg, LocalFlags, SpecialCharacterIndices, Termios};
use std::{
    collections::VecDeque,
    fs::File,
    io::{self, Read, Write},
    os::fd::{AsFd, OwnedFd},
    time::Duration,
};

/// Beyond this much input that the program has not taken, we stop reading the user's terminal.
const MAX_BACKLOG: usize = 4 << 20;
/// Beyond this much output during a loan of the terminal, the program has to wait.
const MAX_HELD: usize = 4 << 20;
/// A PTY gives 4 KiB at a time.
const CHUNK: usize = 8 << 10;

/// Output without our marks, and each mark with its place in it.
#[derive(Default)]
pub struct Chunk {
    pub bytes: Vec<u8>,
    pub marks: Vec<(usize, Mark)>,
}

impl Chunk {
    fn add(&mut self, piece: Piece) {
        match piece {
            Piece::Output(bytes) => self.bytes.extend_from_slice(bytes),
            Piece::Mark(mark) => self.marks.push((self.bytes.len(), mark)),
        }
    }
}

pub struct Relay {
    pub pty: Pty,
    input: File,
    output: File,
    filter: MarkFilter,
    to_shell: VecDeque<u8>,
    to_user: VecDeque<u8>,
    buffer: Vec<u8>,
    /// Output that waits while the user's terminal is lent.
    held: Option<Vec<u8>>,
    /// Output that takes something of ours off the screen. It goes out before any other.
    eraser: Option<String>,
    /// The user's terminal has gone.
    pub hung_up: bool,
}

/// Writes what can be written now and keeps the rest. Returns false if the other side has gone.
fn send(mut file: &File, pending: &mut VecDeque<u8>, mut bytes: &[u8]) -> bool {
    loop {
        let queued = !pending.is_empty();
        let next = if queued { pending.as_slices().0 } else { bytes };
        match if next.is_empty() { Ok(0) } else { file.write(next) } {
            Ok(0) => break,
            Ok(count) if queued => drop(pending.drain(..count)),
            Ok(count) => bytes = &bytes[count..],
            Err(error) if is_temporary(&error) => break,
            Err(_) => {
                pending.clear();
                return false;
            }
        }
    }
    pending.extend(bytes);
    if pending.is_empty() {
        pending.shrink_to(CHUNK);
    }
    true
}

fn is_temporary(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}

impl Relay {
    pub fn new(pty: Pty, outer: &str, nonce: &str) -> io::Result<Self> {
        // After `su` the terminal is not ours to open by name. If all fails, the inherited descriptors block, and work.
        let own = tty::reopen(outer).or_else(|_| tty::reopen("/dev/tty")).ok();
        let same = tty::name(io::stdout()).is_none_or(|name| name == outer);
        let output = match own.as_ref().filter(|_| same) {
            Some(own) => own.try_clone()?,
            None => io::stdout().as_fd().try_clone_to_owned()?.into(),
        };
        let input = own.map_or_else(|| io::stdin().as_fd().try_clone_to_owned().map(File::from), Ok)?;
        Ok(Self::between(pty, input, output, nonce))
    }

    /// Its output goes nowhere, and no keys come: the input is a pipe whose other end stays open and silent.
    pub fn without_window(pty: Pty, nonce: &str) -> io::Result<Self> {
        let (input, silent) = io::pipe()?;
        std::mem::forget(silent);
        Ok(Self::between(pty, OwnedFd::from(input).into(), File::options().write(true).open("/dev/null")?, nonce))
    }

    fn between(pty: Pty, input: File, output: File, nonce: &str) -> Self {
        let (to_shell, to_user) = Default::default();
        Self {
            pty,
            input,
            output,
            filter: MarkFilter::new(nonce),
            to_shell,
            to_user,
            buffer: vec![0; CHUNK],
            held: None,
            eraser: None,
            hung_up: false,
        }
    }

    /// The user's terminal, the shell's and, while output is waiting for it, the user's again.
    pub fn waits(&self) -> impl Iterator<Item = Wait<'_>> {
        let stalled = !self.to_user.is_empty();
        [
            Wait { fd: self.input.as_fd(), read: self.has_room() && self.held.is_none(), write: false },
            Wait { fd: self.pty.master.as_fd(), read: self.takes_output(), write: !self.to_shell.is_empty() },
        ]
        .into_iter()
        .chain(stalled.then(|| Wait { fd: self.output.as_fd(), read: false, write: true }))
    }

    /// Whether bytes are stuck on their way, so that the screen model may be behind the program.
    pub fn has_backlog(&self) -> bool {
        !self.to_shell.is_empty() || !self.to_user.is_empty() && tty::is_readable(&self.pty.master)
    }

    pub fn flush(&mut self) {
        self.write_to_shell(&[]);
        self.write_to_user(&[]);
    }

    pub fn write_to_shell(&mut self, bytes: &[u8]) {
        send(&self.pty.master, &mut self.to_shell, bytes);
    }

    fn takes_output(&self) -> bool {
        self.to_user.is_empty() && self.held.as_ref().is_none_or(|held| held.len() < MAX_HELD)
    }

    pub fn write_to_user(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.wipe();
        }
        let bytes = self.held.as_mut().map_or(bytes, |held| {
            held.extend(bytes);
            &[]
        });
        self.hung_up |= !send(&self.output, &mut self.to_user, bytes);
    }

    /// Whether the user's terminal has had all that the program has written.
    pub fn is_at_rest(&self) -> bool {
        self.to_user.is_empty() && !self.is_holding()
    }

    /// Draws something that the program knows nothing of.
    pub fn overlay(&mut self, bytes: &[u8], eraser: String) {
        self.write_to_user(bytes);
        self.eraser = Some(eraser);
    }

    /// Returns whether there was an overlay.
    pub fn wipe(&mut self) -> bool {
        self.eraser.take().inspect(|eraser| self.write_to_user(eraser.as_bytes())).is_some()
    }

    /// A terminal that has become narrower may have wrapped the overlay. The shell draws the rest of its row anew.
    pub fn wipe_after_resize(&mut self) {
        self.eraser.iter_mut().for_each(|eraser| *eraser = "\x1b[J".into());
        self.wipe();
    }

    /// From now on the user's terminal is neither read nor written.
    pub fn lend(&mut self) {
        self.held = Some(Vec::new());
    }

    /// Ends the loan. `first` goes out before the output that has waited.
    pub fn take_back(&mut self, first: &[u8]) {
        let held = self.held.take().unwrap_or_default();
        self.write_to_user(&[first, &held].concat());
    }

    /// Passes keys on. The interrupt key does not wait behind input that it would have the kernel discard anyway.
    pub fn forward_keys(&mut self, mut bytes: &[u8]) {
        if !self.to_shell.is_empty()
            && let Ok(flags) = termios::tcgetattr(&self.pty.slave)
        {
            let key = flags.control_chars[SpecialCharacterIndices::VINTR as usize];
            let flushes =
                flags.local_flags.contains(LocalFlags::ISIG) && !flags.local_flags.contains(LocalFlags::NOFLSH);
            if let Some(at) = memchr::memrchr(key, bytes).filter(|_| flushes && key != 0) {
                self.to_shell.clear();
                let _ = termios::tcflush(&self.pty.slave, FlushArg::TCIFLUSH);
                bytes = &bytes[at..];
            }
        }
        self.write_to_shell(bytes);
    }

    /// Drops the unwritten text of a paste, and keeps its end so that the program leaves paste mode.
    pub fn drop_paste(&mut self) {
        let pending = self.to_shell.make_contiguous();
        if let Some(end) = memchr::memmem::find(pending, PASTE_END) {
            let start = memchr::memmem::find(&pending[..end], PASTE_START).map_or(0, |at| at + PASTE_START.len());
            self.to_shell.drain(start..end);
        }
    }

    /// Takes whole lines typed before we started. Raw mode would turn a Ctrl-D among them into a NUL.
    pub fn take_early_lines(&mut self, flags: &Termios) -> Vec<u8> {
        let mut early = Vec::new();
        while flags.local_flags.contains(LocalFlags::ICANON) && early.len() < CHUNK && tty::is_readable(&self.input) {
            let Ok(count) = self.input.read(&mut self.buffer) else { break };
            early.extend(&self.buffer[..count]);
            if self.buffer[..count].last() != Some(&b'\n') {
                early.push(flags.control_chars[SpecialCharacterIndices::VEOF as usize]);
            }
        }
        early
    }

    pub fn has_room(&self) -> bool {
        self.to_shell.len() < MAX_BACKLOG
    }

    pub fn has_input(&self) -> bool {
        self.has_room() && self.held.is_none() && tty::is_readable(&self.input)
    }

    /// Call this when the user's terminal is readable.
    pub fn read_input(&mut self, keys: &mut Vec<u8>) {
        keys.clear();
        match self.input.read(&mut self.buffer) {
            Err(error) if is_temporary(&error) => {}
            Ok(0) | Err(_) => self.hung_up = true,
            Ok(count) => keys.extend(&self.buffer[..count]),
        }
    }

    /// Reads output and forwards it. Returns false if there was none, or the user's terminal cannot take more.
    pub fn pass_output(&mut self, chunk: &mut Chunk) -> bool {
        chunk.bytes.clear();
        let count = if self.takes_output() { self.pty.master.read(&mut self.buffer).unwrap_or(0) } else { 0 };
        self.filter.feed(&self.buffer[..count], |piece| chunk.add(piece));
        self.write_to_user(&chunk.bytes);
        count > 0
    }

    /// Whether the last bytes of output are kept back because they may begin a mark.
    pub fn is_holding(&self) -> bool {
        self.filter.is_holding()
    }

    pub fn release_held(&mut self, chunk: &mut Chunk) {
        chunk.bytes.clear();
        self.filter.release(|piece| chunk.add(piece));
        self.write_to_user(&chunk.bytes);
    }

    /// Waits until the user's terminal has taken all output, unless it stops taking any.
    pub fn drain_to_user(&mut self, patience: Duration) -> bool {
        while !self.to_user.is_empty() {
            let mut waits = [Wait { fd: self.output.as_fd(), read: false, write: true }];
            if crate::sys::wait(&mut waits, Some(patience)).is_err() || !waits[0].write {
                return false;
            }
            self.write_to_user(&[]);
        }
        true
    }
}
