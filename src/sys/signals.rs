//! Signals, turned into something to poll.

use nix::sys::signal::{self, SaFlags, SigAction, SigHandler, SigSet, SigmaskHow, Signal};
use signal_hook::iterator::{backend::SignalDelivery, exfiltrator::SignalOnly};
use std::{
    io,
    os::{
        fd::{AsFd, BorrowedFd},
        unix::{net::UnixStream, process::CommandExt},
    },
    process::Command,
    thread,
};

pub struct Signals(SignalDelivery<UnixStream, SignalOnly>);

impl Signals {
    /// Call this after the shell has started, so that it inherits the dispositions and mask that we were given.
    pub fn catch(wanted: &[Signal]) -> io::Result<Self> {
        let (read, write) = UnixStream::pair()?;
        let delivery = SignalDelivery::with_pipe(read, write, SignalOnly, wanted.iter().map(|&signal| signal as i32))?;
        wanted.iter().copied().collect::<SigSet>().thread_unblock()?;
        Ok(Self(delivery))
    }

    pub fn take(&mut self) -> Vec<Signal> {
        self.0.pending().filter_map(|number| Signal::try_from(number).ok()).collect()
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.get_read().as_fd()
    }
}

/// Ignores a signal, and returns a function that gives it its old disposition back.
pub fn ignore(which: Signal) -> impl FnOnce() {
    // SAFETY: no handler is installed.
    let old = unsafe { signal::signal(which, SigHandler::SigIgn) };
    move || {
        // SAFETY: it is the disposition that the signal had a moment ago.
        let _ = old.map(|old| unsafe { signal::signal(which, old) });
    }
}

/// Starts a thread with every signal blocked, so that signals still interrupt the thread that waits for them.
pub fn spawn_unsignalled(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    // A thread inherits its mask, so there is no moment at which it has none.
    let own_mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
    let spawned = thread::Builder::new().spawn(work);
    own_mask.thread_set_mask()?;
    spawned.map(drop)
}

/// Has a program start with no signal ignored or blocked, whatever we inherited or chose.
pub fn reset_all(command: &mut Command) {
    let reset = || {
        for which in Signal::iterator() {
            // SAFETY: no handler is installed.
            let _ = unsafe { signal::signal(which, SigHandler::SigDfl) };
        }
        Ok(SigSet::empty().thread_set_mask()?)
    };
    // SAFETY: between fork and exec the closure only makes system calls.
    unsafe { command.pre_exec(reset) };
}

/// Has a program end when we do, where the system can.
pub fn end_with_us(command: &mut Command) {
    let ask = || {
        super::die_with_parent();
        Ok(())
    };
    // SAFETY: the closure makes one system call.
    unsafe { command.pre_exec(ask) };
}

/// Has a program start with no controlling terminal, so that it can neither take ours nor be stopped for trying.
pub fn leave_terminal(command: &mut Command) {
    // SAFETY: the closure makes one system call.
    unsafe { command.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?)) };
}

pub fn is_ignored(which: Signal) -> bool {
    // SAFETY: an all-zero `sigaction` is valid, and with a null new action the call only reads the old one.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(which as i32, std::ptr::null(), &mut old) == 0 && old.sa_sigaction == libc::SIG_IGN
    }
}

/// Ends this process as the signal would have, so that the parent sees the same status.
pub fn die_of(number: i32) -> ! {
    if [libc::SIGHUP, libc::SIGINT, libc::SIGTERM, libc::SIGKILL].contains(&number) {
        let _ = signal_hook::low_level::emulate_default_handler(number);
    }
    std::process::exit(128 + number)
}

/// Stops until continued, as Ctrl-Z would. The kernel skips that for a process that no shell could continue.
pub fn suspend() {
    let default = SigAction::new(SigHandler::SigDfl, SaFlags::empty(), SigSet::empty());
    // SAFETY: the action that was there is put back unchanged.
    unsafe {
        if let Ok(old) = signal::sigaction(Signal::SIGTSTP, &default) {
            let _ = signal::raise(Signal::SIGTSTP);
            let _ = signal::sigaction(Signal::SIGTSTP, &old);
        }
    }
}
