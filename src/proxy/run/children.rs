//! Children that stop or end. Only SIGCHLD tells that the shell has gone: a background job can hold the PTY open.

use super::Proxy;
use crate::sys::signals;
use nix::sys::{
    signal::{self, Signal},
    wait::{WaitPidFlag, WaitStatus, waitpid},
};

/// How a terminal ended.
#[derive(Clone, Copy)]
pub enum End {
    Status(i32),
    Signal(i32),
}

impl End {
    /// As a shell would report it.
    pub fn code(self) -> i32 {
        match self {
            Self::Status(status) => status,
            Self::Signal(number) => 128 + number,
        }
    }
}

impl Proxy {
    /// Returns how the terminal ends, if it is over.
    pub(super) fn check_children(&mut self) -> Option<End> {
        self.guarded(|driver, _, now| driver.child_ended(now));
        if self.driver.close_ended_chat(&mut self.relay) {
            self.guarded(|driver, _, now| driver.chat_ended(now));
        }
        self.reap();

        let end = self.ended?;
        if self.supervisor.as_ref().is_some_and(|supervisor| supervisor.is_closing()) {
            return None;
        }
        if self.driver.publisher.terminal.task.is_some() {
            self.guarded(|driver, _, now| driver.task_ended(end.code(), now));
        }
        self.driver.close_assistant(&mut self.relay);
        self.finish_output();
        Some(end)
    }

    fn reap(&mut self) {
        // A supervisor has adopted orphans, which must be collected too. Other children are left to who started them.
        let whom = if self.supervisor.is_some() { None } else { Some(self.first_process) };
        let flags = WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED | WaitPidFlag::WCONTINUED;
        while let Ok(status) = waitpid(whom, Some(flags))
            && status != WaitStatus::StillAlive
        {
            if status.pid() == Some(self.first_process) {
                self.follow_first_process(status);
            }
        }
        // `waitpid` collects a death by a signal that has no name, but reports it as an error.
        if self.ended.is_none() && signal::kill(self.first_process, None) == Err(nix::Error::ESRCH) {
            self.ended = Some(End::Status(1));
        }
    }

    fn follow_first_process(&mut self, status: WaitStatus) {
        let has_window = self.relay.window.is_some();
        let has_shell = self.driver.has_shell();
        match status {
            WaitStatus::Exited(_, status) => self.ended = Some(End::Status(status)),
            WaitStatus::Signaled(_, signal, _) => self.ended = Some(End::Signal(signal as i32)),
            WaitStatus::Stopped(..) if has_window && has_shell => self.follow_suspend(),
            // With no window or no shell, nobody could continue a job that Ctrl-Z has stopped.
            WaitStatus::Stopped(_, signal) if has_window || signal == Signal::SIGTSTP => {
                let _ = signal::killpg(self.first_process, Signal::SIGCONT);
            }
            WaitStatus::Stopped(..) => self.guarded(|driver, _, now| driver.set_paused(true, now)),
            WaitStatus::Continued(_) if !has_window => self.guarded(|driver, _, now| driver.set_paused(false, now)),
            _ => {}
        }
    }

    /// The shell ran `suspend`. We stop too if a shell above us can continue us, and else just wake it.
    fn follow_suspend(&mut self) {
        self.judge();
        if self.driver.in_command()
            && let Some(window) = &self.relay.window
        {
            window.leave_raw_mode();
            signals::suspend();
            window.resume_raw_mode();
            let _ = signal::kill(self.first_process, Signal::SIGCONT);
        }
    }
}
