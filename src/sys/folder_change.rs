//! A signal when a folder changes. Unlike inotify, this draws on no per-user quota.

use std::fs::File;

/// Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FolderChange {
    /// An entry is made, or moved in.
    Arrival,
    /// One is removed or moved away.
    Departure,
    /// A file in it is written to, or its permissions change.
    Edit,
}

/// Asks for one SIGIO, at the next such change while `folder` is open.
#[cfg(target_os = "linux")]
pub fn signal_on_change(folder: &File, change: FolderChange) {
    use std::os::fd::AsRawFd;
    const DN_MODIFY: libc::c_long = 0x2;
    const DN_CREATE: libc::c_long = 0x4;
    const DN_DELETE: libc::c_long = 0x8;
    const DN_ATTRIB: libc::c_long = 0x20;
    let events = match change {
        FolderChange::Arrival => DN_CREATE,
        FolderChange::Departure => DN_CREATE | DN_DELETE,
        FolderChange::Edit => DN_CREATE | DN_DELETE | DN_MODIFY | DN_ATTRIB,
    };
    // SAFETY: F_SETOWN and F_NOTIFY each take an integer.
    unsafe {
        // The owner would otherwise be the calling thread.
        libc::fcntl(folder.as_raw_fd(), libc::F_SETOWN, libc::getpid());
        libc::fcntl(folder.as_raw_fd(), libc::F_NOTIFY, events);
    }
}

/// There is no such signal here.
#[cfg(not(target_os = "linux"))]
pub fn signal_on_change(_folder: &File, _change: FolderChange) {}
