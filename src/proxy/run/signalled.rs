//! The poll loop's signals: a new size, and children that stop or end.

use super::{End, Outer, Proxy};
use crate::{
    protocol::{clock::ms, state::check_size},
    proxy::assistant::Assistant,
    session::Event,
    sys::{
        signals,
        tty::{self, RawMode},
    },
};
use nix::sys::{
    signal::{self, Signal, Signal::*},
    wait::{WaitPidFlag, WaitStatus, waitpid},
};
use std::{io, time::Duration};

/// Bounds the output that is read after the shell has gone, while something floods.
const FINAL_READS: usize = 64;
const FINAL_PATIENCE: Duration = ms(2000);

impl Proxy {
    pub(super) fn handle(&mut self, signals: &[Signal]) -> Option<End> {
        for &signal in signals {
            match signal {
                SIGCHLD => {
                    self.guarded(|station, _, now| station.child_ended(now));
                    self.check_chat();
                    if let Some(end) = self.check_shell() {
                        self.close_assistant();
                        self.finish_output();
                        return Some(end);
                    }
                }
                SIGWINCH => {
                    self.relay.wipe_after_resize();
                    self.resize();
                }
                SIGCONT => {
                    self.raw.iter().for_each(|raw| drop(raw.apply()));
                    self.resize();
                }
                SIGIO => self.guarded(|station, _, now| station.check_home_soon(now)),
                SIGINT | SIGQUIT | SIGTSTP => {}
                _ => match &mut self.outer {
                    Outer::Window(_) => return Some(End::Signal(signal as i32)),
                    Outer::Kept { keeper, .. } => keeper.close(),
                },
            }
        }
        None
    }

    pub(super) fn resize(&mut self) {
        let size = match &mut self.outer {
            Outer::Window(_) => tty::size(io::stdin()),
            Outer::Kept { keeper, size } => {
                let (cols, rows) =
                    self.station.clients.viewed_size().and_then(|size| check_size(size).ok()).unwrap_or(*size);
                if tty::size(&self.relay.pty.master) == tty::cells(cols, rows) {
                    return;
                }
                keeper.resized(cols, rows);
                tty::cells(cols, rows)
            }
        };
        let _ = tty::set_size(&self.relay.pty.master, &size);
        self.guarded(|station, relay, now| {
            station.step(Event::Resize { cols: size.ws_col, rows: size.ws_row }, relay, now)
        });
    }

    fn check_chat(&mut self) {
        if let Some(chat) = self.station.assistant.as_mut().and_then(Assistant::take_ended_chat) {
            self.raw.iter().for_each(|raw| drop(raw.apply()));
            chat.close(&mut self.relay);
            self.guarded(|station, _, now| station.chat_ended(now));
        }
    }

    pub(super) fn close_assistant(&mut self) {
        self.station.assistant.take().iter_mut().for_each(|assistant| assistant.close(&mut self.relay));
    }

    /// Only this tells that the shell has gone: a background job can hold the PTY open long after.
    fn check_shell(&mut self) -> Option<End> {
        if matches!(self.outer, Outer::Kept { .. }) {
            return self.check_children();
        }
        match waitpid(self.shell, Some(WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED)) {
            Ok(WaitStatus::Exited(_, status)) => Some(End::Status(status)),
            Ok(WaitStatus::Signaled(_, signal, _)) => Some(End::Signal(signal as i32)),
            Ok(WaitStatus::Stopped(..)) => {
                self.follow_suspend();
                None
            }
            Ok(_) | Err(nix::Error::EINTR) => None,
            Err(_) => Some(End::Status(1)),
        }
    }

    /// With no window, orphans are our children too, and nobody could continue a job that Ctrl-Z has stopped.
    fn check_children(&mut self) -> Option<End> {
        let flags = WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED | WaitPidFlag::WCONTINUED;
        while let Some(status) = waitpid(None, Some(flags)).ok().filter(|status| *status != WaitStatus::StillAlive) {
            match status {
                _ if status.pid() != Some(self.shell) => {}
                WaitStatus::Exited(_, status) => self.ended = Some(End::Status(status)),
                WaitStatus::Signaled(_, signal, _) => self.ended = Some(End::Signal(signal as i32)),
                WaitStatus::Stopped(_, SIGTSTP) => _ = signal::killpg(self.shell, SIGCONT),
                _ => self.guarded(|station, _, now| station.set_paused(matches!(status, WaitStatus::Stopped(..)), now)),
            }
        }
        // A death by a signal that has no name is collected as an error.
        if self.ended.is_none() && signal::kill(self.shell, None) == Err(nix::Error::ESRCH) {
            self.ended = Some(End::Status(1));
        }
        let end = self.ended.filter(|_| !matches!(&self.outer, Outer::Kept { keeper, .. } if keeper.is_closing()))?;
        if self.station.terminal.task.is_some() {
            self.guarded(|station, _, now| station.task_ended(end.code(), now));
        }
        Some(end)
    }

    /// The shell ran `suspend`. We stop too if a shell above us can continue us, and else just wake it.
    fn follow_suspend(&mut self) {
        self.judge();
        if !self.station.in_command() {
            return;
        }
        self.raw.iter().for_each(RawMode::restore);
        signals::suspend();
        self.raw.iter().for_each(|raw| drop(raw.apply()));
        let _ = signal::kill(self.shell, SIGCONT);
    }

    fn finish_output(&mut self) {
        for _ in 0..FINAL_READS {
            if !self.relay.drain_to_user(FINAL_PATIENCE) || !self.read_output() {
                break;
            }
        }
        self.relay.release_held(&mut self.chunk);
        self.relay.drain_to_user(ms(100));
    }
}
