//! Terminals: a new PTY, raw mode and the window size.

use super::signals;
use nix::{
    fcntl::{FcntlArg, FdFlag, OFlag, fcntl},
    pty::{Winsize, openpty},
    sys::{
        signal::Signal,
        termios::{self, SetArg, Termios},
    },
    unistd,
};
use std::{
    fs::{File, OpenOptions},
    io::{self, Write},
    os::{
        fd::{AsFd, AsRawFd},
        unix::{fs::OpenOptionsExt, process::CommandExt},
    },
    process::{Child, Command},
};

/// Writes to standard output without waiting for the end of a line.
pub fn show(bytes: impl AsRef<[u8]>) -> io::Result<()> {
    io::stdout().write_all(bytes.as_ref()).and_then(|()| io::stdout().flush())
}

pub struct Pty {
    /// Does not block.
    pub master: File,
    /// Kept open to ask how much input is unread.
    pub slave: File,
    pub path: String,
}

impl Pty {
    /// With no flags to copy, it has the system's usual ones, for UTF-8.
    pub fn open(size: &Winsize, flags: Option<&Termios>) -> io::Result<Self> {
        let pair = openpty(size, flags)
            .map_err(|error| io::Error::other(format!("cannot open a PTY: {}", io::Error::from(error))))?;
        if flags.is_none() {
            let mut usual = termios::tcgetattr(&pair.slave)?;
            usual.input_flags |= termios::InputFlags::IUTF8;
            termios::tcsetattr(&pair.slave, SetArg::TCSANOW, &usual)?;
        }
        fcntl(&pair.master, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        fcntl(&pair.slave, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        fcntl(&pair.master, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let path = name(&pair.slave).ok_or(io::ErrorKind::NotFound)?;
        Ok(Self { master: pair.master.into(), slave: pair.slave.into(), path })
    }

    /// Starts a program as the leader of a new session on this terminal.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.stdin(self.slave.try_clone()?).stdout(self.slave.try_clone()?).stderr(self.slave.try_clone()?);
        let take_terminal = || {
            unistd::setsid()?;
            // SAFETY: TIOCSCTTY takes no pointer.
            check(unsafe { libc::ioctl(0, libc::TIOCSCTTY as _, 0) })
        };
        // SAFETY: between fork and exec the closure only makes system calls, and allocates nothing.
        unsafe { command.pre_exec(take_terminal) }.spawn()
    }

    /// Makes this the terminal of our own session, and starts a program as its foreground job. So the end of that
    /// program hangs up on nobody, and its children have their time to end in good order.
    pub fn spawn_job(&self, command: &mut Command) -> io::Result<Child> {
        // SAFETY: TIOCSCTTY takes no pointer.
        check(unsafe { libc::ioctl(self.slave.as_raw_fd(), libc::TIOCSCTTY as _, 0) })?;
        command.stdin(self.slave.try_clone()?).stdout(self.slave.try_clone()?).stderr(self.slave.try_clone()?);
        let take_foreground = || {
            super::die_with_parent();
            let restore = signals::ignore(Signal::SIGTTOU);
            // SAFETY: these calls take no pointer.
            let taken = check(unsafe { libc::tcsetpgrp(0, libc::getpid()) });
            restore();
            taken
        };
        // SAFETY: between fork and exec the closure only makes system calls, and allocates nothing.
        unsafe { command.process_group(0).pre_exec(take_foreground) }.spawn()
    }

    pub fn has_unread_input(&self) -> bool {
        let mut count: libc::c_int = 0;
        // SAFETY: FIONREAD writes one int.
        unsafe { libc::ioctl(self.slave.as_raw_fd(), libc::FIONREAD, &mut count) };
        // Input reaches the line discipline a moment after it is written; a poll waits for that, FIONREAD does not.
        count > 0 || is_readable(&self.slave)
    }
}

pub fn is_readable(fd: impl AsFd) -> bool {
    let mut waits = [super::Wait::readable(fd.as_fd())];
    super::wait(&mut waits, Some(std::time::Duration::ZERO)).is_ok() && waits[0].read
}

/// `Command` resets SIGPIPE in the new program. This hands on an ignored one, as a plain `exec` would.
pub fn keep_sigpipe(command: &mut Command) {
    if signals::is_ignored(Signal::SIGPIPE) {
        let ignore = || {
            let _ = signals::ignore(Signal::SIGPIPE);
            Ok(())
        };
        // SAFETY: the closure makes one system call.
        unsafe { command.pre_exec(ignore) };
    }
}

pub fn name(fd: impl AsFd) -> Option<String> {
    unistd::ttyname(fd).ok()?.into_os_string().into_string().ok()
}

/// Opens a terminal again, not blocking. Setting that flag on an inherited descriptor would set it for our parent too.
pub fn reopen(path: &str) -> io::Result<File> {
    OpenOptions::new().read(true).write(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}

pub fn cells(cols: u16, rows: u16) -> Winsize {
    Winsize { ws_row: rows, ws_col: cols, ws_xpixel: 0, ws_ypixel: 0 }
}

pub fn size(fd: impl AsFd) -> Winsize {
    try_size(fd).unwrap_or(cells(0, 0))
}

/// It fails for a terminal that has hung up.
pub fn try_size(fd: impl AsFd) -> io::Result<Winsize> {
    let mut size = cells(0, 0);
    // SAFETY: TIOCGWINSZ writes one `winsize`.
    check(unsafe { libc::ioctl(fd.as_fd().as_raw_fd(), libc::TIOCGWINSZ, &mut size) })?;
    Ok(size)
}

/// Closes the terminal that we were started on, for which sshd or an emulator may be waiting.
pub fn let_go() {
    if let Ok(nothing) = OpenOptions::new().read(true).write(true).open("/dev/null") {
        let _ = unistd::dup2_stdin(&nothing);
        let _ = unistd::dup2_stdout(&nothing);
        let _ = unistd::dup2_stderr(&nothing);
    }
    // The leader of a session or a job cannot leave it, and has to ignore its hang-ups.
    let _ = unistd::setsid();
}

pub fn set_size(fd: impl AsFd, size: &Winsize) -> io::Result<()> {
    // SAFETY: TIOCSWINSZ reads one `winsize`.
    check(unsafe { libc::ioctl(fd.as_fd().as_raw_fd(), libc::TIOCSWINSZ, size) })
}

fn check(result: libc::c_int) -> io::Result<()> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Standard input in raw mode, until this is dropped.
pub struct RawMode {
    original: Termios,
}

impl RawMode {
    pub fn enter(original: Termios) -> io::Result<Self> {
        let mode = Self { original };
        mode.apply()?;
        Ok(mode)
    }

    /// Neither this nor `restore` flushes: keys typed meanwhile are kept.
    pub fn apply(&self) -> io::Result<()> {
        let mut raw = self.original.clone();
        termios::cfmakeraw(&mut raw);
        Ok(termios::tcsetattr(io::stdin(), SetArg::TCSANOW, &raw)?)
    }

    pub fn restore(&self) {
        let _ = termios::tcsetattr(io::stdin(), SetArg::TCSANOW, &self.original);
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        self.restore();
    }
}
