//! What the poll loop does about each signal, and the terminal's size.

use super::{End, Proxy};
use crate::{proxy::relay::Window, session::Event, sys::tty};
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
                    self.driver.clients.window_typed();
                    self.viewers_size = None;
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
            // The loss of one window can bring several.
            SIGHUP if self.relay.window.is_none() => {}
            SIGHUP => return self.hang_up(),
            _ => return Some(End::Signal(signal as i32)),
        }
        None
    }

    /// The size follows whoever typed last.
    pub(super) fn follow_viewers_size(&mut self) {
        let size = self.driver.clients.typists_size();
        if size != self.viewers_size {
            self.viewers_size = size;
            self.resize();
        }
    }

    pub(super) fn resize(&mut self) {
        if let Some(size) = self.relay.window.as_ref().and_then(Window::size) {
            self.own_size = size;
        }
        let size = match self.viewers_size {
            Some((cols, rows)) if (cols, rows) != (self.own_size.ws_col, self.own_size.ws_row) => {
                tty::cells(cols, rows)
            }
            _ => self.own_size,
        };
        if self.relay.window.is_none() && size == tty::size(&self.relay.pty.master) {
            return;
        }
        let Winsize { ws_col: cols, ws_row: rows, .. } = size;
        if let Some(supervisor) = &mut self.supervisor {
            supervisor.resized(cols, rows);
        }
        let _ = tty::set_size(&self.relay.pty.master, &size);
        self.driver.clients.resized(cols, rows);
        self.guarded(|driver, relay, now| driver.step(Event::Resize { cols, rows }, relay, now));
    }
}
