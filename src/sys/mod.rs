//! All that is `unsafe` or differs between systems.
#![allow(unsafe_code)]

mod folder_change;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(any(target_os = "macos", test))]
mod macos_answers;
pub mod name_service;
mod ports;
pub mod signals;
pub mod tty;

pub use folder_change::{FolderChange, signal_on_change};
#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(target_os = "macos")]
pub use macos::*;
pub use name_service::{passwd_home, passwd_shell};
pub use ports::tcp_listeners;

use nix::{
    fcntl::{FcntlArg, OFlag, fcntl},
    unistd,
};
use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    os::fd::{AsRawFd, BorrowedFd, OwnedFd},
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{SystemTime, UNIX_EPOCH},
};

/// A descriptor to wait on and, afterwards, what it is ready for.
pub struct Wait<'a> {
    pub fd: BorrowedFd<'a>,
    pub read: bool,
    pub write: bool,
}

impl<'a> Wait<'a> {
    pub fn readable(fd: BorrowedFd<'a>) -> Self {
        Self { fd, read: true, write: false }
    }

    pub fn writable(fd: BorrowedFd<'a>) -> Self {
        Self { fd, read: false, write: true }
    }
}

/// A process that has not ended.
pub struct LivingProcess {
    pub pid: i32,
    pub parent: i32,
}

/// A pipe that has a path, which a confined process cannot open.
pub struct GuardedPipe {
    pub reader: File,
    pub writer: File,
    /// The path works for as long as this is open.
    pub folder: File,
}

/// The reading and the writing end of a pipe. A read does not wait, and no program that we start inherits either.
pub fn unblocking_pipe() -> io::Result<(File, File)> {
    let (reader, writer) = io::pipe()?;
    fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    Ok((OwnedFd::from(reader).into(), OwnedFd::from(writer).into()))
}

/// Locks one byte of a file, which need not be that long, until `file` is closed. `WouldBlock` means that another open
/// file has the lock, in this process or another.
pub fn try_lock_byte(file: &File, offset: libc::off_t) -> io::Result<()> {
    // SAFETY: `flock` is plain numbers, and F_OFD_SETLK only reads the one that it is given.
    let result = unsafe {
        let mut range: libc::flock = std::mem::zeroed();
        range.l_type = libc::F_WRLCK as _;
        range.l_whence = libc::SEEK_SET as _;
        range.l_start = offset;
        range.l_len = 1;
        libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLK, &range)
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// What a thread that panicked left behind is still better than a second panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Goes on in a new process that leads a session of its own, and has no descriptor but the first three. Whoever started
/// us may be waiting for another of their pipes to close. There must be no other thread, and no file open.
pub fn detach() -> io::Result<()> {
    // SAFETY: with one thread, the child may do anything.
    if unsafe { unistd::fork() }?.is_parent() {
        std::process::exit(0);
    }
    unistd::setsid()?;
    let names = fs::read_dir("/dev/fd").into_iter().flatten().flatten().map(|entry| entry.file_name());
    let inherited: Vec<i32> = names.filter_map(|name| name.to_str()?.parse().ok()).filter(|&fd| fd > 2).collect();
    for fd in inherited {
        // SAFETY: nothing in this process owns this descriptor.
        unsafe { libc::close(fd) };
    }
    Ok(())
}

/// The environment that a process was started with.
pub fn first_environment(pid: i32) -> BTreeMap<String, String> {
    let entries = environment_entries(pid);
    entries.iter().filter_map(|entry| entry.split_once('=')).map(|(name, value)| (name.into(), value.into())).collect()
}

pub fn env_of(pid: i32, name: &str) -> Option<String> {
    first_environment(pid).remove(name)
}

pub fn hostname() -> String {
    unistd::gethostname().map_or("localhost".into(), |name| name.to_string_lossy().into())
}

pub fn uid() -> u32 {
    unistd::geteuid().as_raw()
}

/// The running program's path, to start it again. After an upgrade, that is the new version.
pub fn own_program() -> io::Result<PathBuf> {
    let own = std::env::current_exe()?;
    // Linux adds this to the name of a file that has been replaced.
    let replaced = own.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from);
    Ok(replaced.unwrap_or(own))
}

pub fn epoch_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

/// Lifts the soft limit on open files, which is 256 on macOS: a client holds a socket for each terminal.
pub fn allow_many_files() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls only use the one `rlimit` that they are given.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_cur.max(limit.rlim_max.min(10_240));
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}
