//! Asks the kernel what is in the foreground.

use crate::{
    protocol::probe::{Probe, Process},
    session::cast::Kernel,
    sys::{self, tty::Pty},
};
use nix::{
    errno::Errno,
    sys::{
        signal::kill,
        termios::{LocalFlags, tcgetattr},
    },
    unistd::{Pid, tcgetpgrp},
};
use std::{env, fs, iter, mem, os::unix::fs::MetadataExt, path::PathBuf, process, sync::LazyLock};

const MAX_ANCESTORS: usize = 16;

/// `NEXUS_EVIDENCE=macos` leaves out what macOS would not tell, to test on Linux what is made of the rest.
static IMITATES_MACOS: LazyLock<bool> = LazyLock::new(|| env::var("NEXUS_EVIDENCE").is_ok_and(|name| name == "macos"));

#[derive(Default)]
pub struct Prober {
    pub kernel: Kernel,
    folder: PathBuf,
}

impl Prober {
    /// Returns whether the foreground processes have changed.
    ///
    /// `wants_readers` also asks whether they are reading the terminal. `shell_cwd` is the folder as the shell spells it.
    pub fn probe(&mut self, pty: &Pty, wants_readers: bool, shell_cwd: &str) -> bool {
        let group = tcgetpgrp(&pty.master).map_or(0, |group| group.as_raw());
        let processes = if group > 0 { members_of(group) } else { Vec::new() };
        let flags = tcgetattr(&pty.master).map_or(LocalFlags::all(), |flags| flags.local_flags);
        // In this order, "nothing unread, and then reading again" means that all input has been dealt with.
        let unread = pty.has_unread_input();
        let reading = if wants_readers { is_reading(&processes, pty, flags) } else { None };
        let sleeps_alone = wants_readers && reading.is_none() && sleeps_alone(&processes);

        if let Some(folder) = processes.iter().find_map(|process| sys::cwd_of(process.pid)) {
            self.follow(folder, shell_cwd);
        }
        let changed = processes != self.kernel.probe.processes;
        let ancestors = if changed { ancestors_of(&processes) } else { mem::take(&mut self.kernel.probe.ancestors) };
        let background = self.background_beside(group);
        let canonical = flags.contains(LocalFlags::ICANON);
        let echo = flags.contains(LocalFlags::ECHO);
        self.kernel.probe =
            Probe { group, processes, ancestors, background, canonical, echo, unread, reading, sleeps_alone };
        changed
    }

    /// The earlier foreground groups whose leaders are alive. A shell has collected a dead one before it takes over.
    fn background_beside(&mut self, foreground: i32) -> Vec<i32> {
        let before = &mut self.kernel.probe;
        let mut groups = mem::take(&mut before.background);
        groups.push(before.group);
        let is_alive = |leader: i32| kill(Pid::from_raw(leader), None) != Err(Errno::ESRCH);
        groups.retain(|&group| group > 0 && group != foreground && is_alive(group));
        groups
    }

    fn follow(&mut self, folder: PathBuf, shell_cwd: &str) {
        if folder != self.folder {
            // tmux and terminals open a new split in the folder of the process that they started: us.
            let _ = env::set_current_dir(&folder);
            self.folder = folder;
        }
        let real = self.folder.to_string_lossy();
        let through_link = real != shell_cwd && fs::canonicalize(shell_cwd).is_ok_and(|path| path == self.folder);
        self.kernel.cwd = if through_link { shell_cwd.into() } else { real.into() };
    }
}

fn members_of(group: i32) -> Vec<Process> {
    let mut members = sys::group_members(group);
    if *IMITATES_MACOS {
        // macOS keeps another user's arguments from us. Here such a process is one whose executable cannot be seen.
        for process in members.iter_mut().filter(|process| process.exe.is_empty() && !process.is_hidden()) {
            process.argv = Process::argv_with_hidden_arguments(&process.argv[0]);
        }
    }
    members
}

fn is_reading(processes: &[Process], pty: &Pty, flags: LocalFlags) -> Option<bool> {
    let seen = if *IMITATES_MACOS { None } else { sys::is_reading(processes, pty.slave.metadata().ok()?.rdev()) };
    if seen.is_none() && is_too_busy_to_read(processes, flags) { Some(false) } else { seen }
}

/// One part of a pipeline can read while another computes. But a line editor waits for its child, as in a completion.
fn is_too_busy_to_read(processes: &[Process], flags: LocalFlags) -> bool {
    let Some(leader) = processes.first() else { return false };
    let is_our_shell_editing = !flags.intersects(LocalFlags::ICANON | LocalFlags::ECHO)
        && sys::parent_of(leader.pid) == Some(process::id() as i32);
    let is_computing = |member: &Process| sys::is_computing(member.pid);
    if is_our_shell_editing { processes.iter().any(is_computing) } else { processes.iter().all(is_computing) }
}

fn sleeps_alone(processes: &[Process]) -> bool {
    matches!(processes, [only] if !only.piped && sys::is_asleep(only.pid) && sys::is_childless(only.pid))
}

/// The processes between the group's leader and us, nearest to the leader first.
fn ancestors_of(group: &[Process]) -> Vec<Process> {
    let line = iter::successors(group.first().map(|leader| leader.pid), |&pid| sys::parent_of(pid)).skip(1);
    line.take_while(|&pid| pid as u32 != process::id()).take(MAX_ANCESTORS).filter_map(sys::process).collect()
}
