//! What the poll loop does about each signal, and the terminal's size.

use super::{End, Proxy};
use crate::{protocol::state::check_size, session::Event, sys::tty};
use nix::{
    pty::Winsize,
    sys::signal::Signal::{self, *},
};

pub const CAUGHT: &[Signal] =
    &[SIGCHLD, SIGWINCH, SIGCONT, SIGIO, SIGHUP, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGINT, SIGQUIT, SIGTSTP];

impl Proxy {
    /// Returns how the terminal ends, if one of these signals ends it.
    pub(super) fn handle(&mut self, signals: &[Signal]) -> Option<End> {
        signals.iter().find_map(|&signal| self.handle_one(signal))
    }

    fn handle_one(&mut self, signal: Signal) -> Option<End> {
        match signal {
            SIGCHLD => return self.check_children(),
            SIGWINCH => {
                if let Some(window) = &mut self.relay.window {
                    window.wipe_overlay_after_resize();
                }
                self.resize();
            }
            SIGCONT => {
                if let Some(window) = &self.relay.window {
                    window.resume_raw_mode();
                }
                self.resize();
            }
            SIGIO => self.guarded(|driver, _, now| driver.folder_changed(now)),
            // Like a shell, we outlast these.
            SIGINT | SIGQUIT | SIGTSTP => {}
            _ if self.supervisor.is_some() => self.close_by_supervisor(),
            _ => return Some(End::Signal(signal as i32)),
        }
        None
    }

    pub(super) fn resize(&mut self) {
        let Some(size) = self.size_to_set() else { return };
        let Winsize { ws_col: cols, ws_row: rows, .. } = size;
        if let Some(supervisor) = &mut self.supervisor {
            supervisor.resized(cols, rows);
        }
        let _ = tty::set_size(&self.relay.pty.master, &size);
        self.guarded(|driver, relay, now| driver.step(Event::Resize { cols, rows }, relay, now));
    }

    /// The window's size. With no window it is the latest viewer's or the default, and `None` if that is set already.
    fn size_to_set(&self) -> Option<Winsize> {
        if let Some(window) = &self.relay.window {
            return Some(window.size());
        }
        let size = match self.driver.clients.viewed_size().map(check_size) {
            Some(Ok((cols, rows))) => tty::cells(cols, rows),
            _ => self.default_size,
        };
        (size != tty::size(&self.relay.pty.master)).then_some(size)
    }
}
