//! The two pipes that bring requests to a proxy: `frames` for nexus-send, and `input` for plain lines.
//!
//! A read-only mount, which is how agents' sandboxes guard the runtime folder, does not stop a write to a FIFO. That
//! does no harm to `frames`, since a frame only points to a ticket file. A plain line has no such proof, and nothing
//! tells a reader who wrote it. So `input` must be something that a confined process cannot open.

use crate::sys;
use nix::{sys::stat::Mode, unistd::mkfifo};
use std::{
    fs::{File, OpenOptions},
    io,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

pub(super) const FRAMES: &str = "frames";
pub(super) const INPUT: &str = "input";

/// A pipe that others reach by a path.
pub struct Inlet {
    path: PathBuf,
    pub reader: File,
    /// Our own writing end. Without one, the pipe reports a hang-up after every sender.
    own_writer: Option<File>,
    /// For a pipe that only unconfined processes can open: the folder that its path leads through.
    guard: Option<File>,
}

impl Inlet {
    pub(super) fn fifo(path: PathBuf) -> io::Result<Self> {
        mkfifo(&path, Mode::S_IRUSR | Mode::S_IWUSR)?;
        let reader = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(&path)?;
        Ok(Self { own_writer: Some(open_for_writing(&path)?), path, reader, guard: None })
    }

    /// The terminal's `input`. Where the system cannot guard it, it is a FIFO like any other.
    pub(super) fn input(folder: &Path) -> io::Result<Self> {
        let path = folder.join(INPUT);
        match sys::guarded_pipe(folder, INPUT) {
            Ok(sys::GuardedPipe { reader, writer, folder }) => {
                Ok(Self { path, reader, own_writer: Some(writer), guard: Some(folder) })
            }
            Err(_) => Self::fifo(path),
        }
    }

    pub fn keeps_sandboxes_out(&self) -> bool {
        self.guard.is_some() || sys::SANDBOXES_GUARD_FIFOS
    }

    pub fn is_held_open(&self) -> bool {
        self.own_writer.is_some()
    }

    /// From now on the pipe reports its end once all senders have closed it.
    pub fn let_close(&mut self) {
        self.own_writer = None;
    }

    pub fn hold_open(&mut self) {
        self.own_writer = open_for_writing(&self.path).ok();
        // The path was removed, and the pipe would report its hang-up for ever. A silent one stands in until the
        // folder is rebuilt.
        if self.own_writer.is_none()
            && let Ok((reader, writer)) = sys::unblocking_pipe()
        {
            self.reader = reader;
            self.own_writer = Some(writer);
        }
    }
}

/// Opens the pipe for frames of the terminal in `folder`. A proxy that has no `frames` takes them on `input`.
pub(super) fn open_for_frames(folder: &Path) -> io::Result<File> {
    match open_for_writing(&folder.join(FRAMES)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => open_for_writing(&folder.join(INPUT)),
        opened => opened,
    }
}

fn open_for_writing(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).custom_flags(libc::O_NONBLOCK).open(path)
}
