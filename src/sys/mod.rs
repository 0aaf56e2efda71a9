//! All that is `unsafe` or differs between systems.
#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
pub mod signals;
pub mod tty;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(target_os = "macos")]
pub use macos::*;

use nix::unistd;
use std::{
    os::fd::BorrowedFd,
    time::{SystemTime, UNIX_EPOCH},
};

/// A descriptor to wait on and, afterwards, what it is ready for.
pub struct Wait<'a> {
    pub fd: BorrowedFd<'a>,
    pub read: bool,
    pub write: bool,
}

pub fn hostname() -> String {
    unistd::gethostname().map_or("localhost".into(), |name| name.to_string_lossy().into())
}

pub fn uid() -> u32 {
    unistd::geteuid().as_raw()
}

/// The login shell in the passwd entry.
pub fn passwd_shell() -> Option<String> {
    Some(unistd::User::from_uid(unistd::getuid()).ok()??.shell.to_str()?.into())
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
