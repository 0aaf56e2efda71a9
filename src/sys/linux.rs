//! Linux: `poll`, and what `/proc` says about processes.

use super::{GuardedPipe, LivingProcess, Wait};
use crate::protocol::probe::Process;
use nix::{
    poll::{PollFd, PollFlags, PollTimeout, poll},
    unistd::{Pid, getpgid},
};
use std::{
    fs::{self, File},
    io::{self, Read},
    os::{
        fd::AsRawFd,
        unix::fs::{FileExt, MetadataExt, symlink},
    },
    path::{Path, PathBuf},
    time::Duration,
};

/// Bounds the work of one probe under a parallel build.
const MAX_PROCESSES: usize = 24;
const MAX_THREADS: usize = 64;
const MAX_WATCHED: usize = 256;
const MAX_DESCENDANTS: usize = 128;

/// Waits until a descriptor is ready or the time is up. A hang-up or error counts as ready.
pub fn wait(waits: &mut [Wait], timeout: Option<Duration>) -> io::Result<()> {
    let flag = |wanted, flag| if wanted { flag } else { PollFlags::empty() };
    let mut fds: Vec<_> = waits
        .iter()
        .map(|w| PollFd::new(w.fd, flag(w.read, PollFlags::POLLIN) | flag(w.write, PollFlags::POLLOUT)))
        .collect();
    let millis = timeout.map(|t| t.as_micros().div_ceil(1000));
    match poll(&mut fds, millis.map_or(PollTimeout::NONE, |ms| ms.try_into().unwrap_or(PollTimeout::MAX))) {
        Ok(_) | Err(nix::Error::EINTR) => {}
        Err(error) => return Err(error.into()),
    }
    for (wait, fd) in waits.iter_mut().zip(&fds) {
        let events = fd.revents().unwrap_or(PollFlags::empty());
        wait.read = !(events - PollFlags::POLLOUT).is_empty();
        wait.write = events.contains(PollFlags::POLLOUT);
    }
    Ok(())
}

/// One read gets the whole of the small `/proc` files, and enough of a command line.
fn proc_text(pid: i32, file: &str) -> Option<String> {
    let mut buffer = [0; 4096];
    let length = File::open(format!("/proc/{pid}/{file}")).ok()?.read(&mut buffer).ok()?;
    Some(String::from_utf8_lossy(&buffer[..length]).into())
}

fn numbers(folder: &str) -> impl Iterator<Item = i32> + use<> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

pub fn parent_of(pid: i32) -> Option<i32> {
    proc_text(pid, "stat")?.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

pub fn living_processes() -> Vec<LivingProcess> {
    let look = |pid| {
        let stat = proc_text(pid, "stat")?;
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        // A process whose first thread has ended looks like a zombie, too.
        let lives = fields.next()? != "Z" || numbers(&format!("/proc/{pid}/task")).count() > 1;
        if !lives {
            return None;
        }
        Some(LivingProcess { pid, parent: fields.next()?.parse().ok()? })
    };
    numbers("/proc").filter_map(look).collect()
}

/// A descendant whose parent has ended becomes our child, and so can still be found.
pub fn adopt_orphans() {
    let _ = nix::sys::prctl::set_child_subreaper(true);
}

/// For between fork and exec.
pub(super) fn die_with_parent() {
    let _ = nix::sys::prctl::set_pdeathsig(nix::sys::signal::SIGKILL);
}

fn children(pid: i32, thread: i32) -> Option<Vec<i32>> {
    let listed = proc_text(pid, &format!("task/{thread}/children"))?;
    Some(listed.split_whitespace().filter_map(|n| n.parse().ok()).collect())
}

/// The kernel lists a child under the thread that started it. Codex starts its editor from another than the first.
fn children_of_all_threads(pid: i32) -> impl Iterator<Item = i32> {
    let threads = numbers(&format!("/proc/{pid}/task")).take(MAX_THREADS);
    threads.filter_map(move |thread| children(pid, thread)).flatten()
}

/// Whether a process exists that we may not look at, as sudo does where `/proc` is mounted with `hidepid`.
fn is_hidden(pid: i32) -> bool {
    parent_of(pid).is_none() && getpgid(Some(Pid::from_raw(pid))).is_ok()
}

/// Our descendants, as far as first threads started them. A hidden process is not in `/proc`, but its parent lists it.
fn own_descendants() -> Vec<i32> {
    let mut pids = vec![std::process::id() as i32];
    let mut next = 0;
    while next < pids.len().min(MAX_DESCENDANTS) {
        pids.extend(children(pids[next], pids[next]).unwrap_or_default());
        next += 1;
    }
    pids
}

/// Finds a group without the help of its leader, which has gone or is hidden.
fn scan_for_members(group: i32) -> Vec<i32> {
    let candidates = numbers("/proc").chain(own_descendants()).chain([group]);
    let mut pids: Vec<_> = candidates.filter(|&pid| is_in_group(pid, group)).collect();
    pids.sort_by_key(|&pid| (pid != group, pid));
    pids.dedup();
    pids
}

fn is_in_group(pid: i32, group: i32) -> bool {
    getpgid(Some(Pid::from_raw(pid))) == Ok(Pid::from_raw(group))
}

/// The members of a process group, parents first.
pub fn group_members(group: i32) -> Vec<Process> {
    let in_group = |&pid: &i32| is_in_group(pid, group);
    // The parts of a pipeline are its leader's siblings.
    let mut pids: Vec<_> = match parent_of(group).and_then(|parent| children(parent, parent)) {
        Some(siblings) if siblings.contains(&group) => siblings.into_iter().filter(in_group).collect(),
        _ => scan_for_members(group),
    };
    let mut next = 0;
    while next < pids.len() && pids.len() < MAX_PROCESSES {
        let more: Vec<_> = children_of_all_threads(pids[next]).filter(|p| in_group(p) && !pids.contains(p)).collect();
        pids.extend(more);
        next += 1;
    }
    let stand_in = |pid| is_hidden(pid).then(|| Process::hidden(pid));
    pids.into_iter().take(MAX_PROCESSES).filter_map(|pid| process(pid).or_else(|| stand_in(pid))).collect()
}

pub fn process(pid: i32) -> Option<Process> {
    let argv: Vec<_> =
        proc_text(pid, "cmdline")?.trim_end_matches('\0').split_terminator('\0').map(String::from).collect();
    if argv.is_empty() {
        return None;
    }
    let link = |name| fs::read_link(format!("/proc/{pid}/{name}")).ok().map(|path| path.to_string_lossy().into_owned());
    let exe = link("exe").unwrap_or_default().trim_end_matches(" (deleted)").into();
    let piped = link("fd/0").is_some_and(|input| !input.starts_with("/dev/pts/") && input != "/dev/tty");
    Some(Process { pid, argv, exe, piped })
}

pub fn cwd_of(pid: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

/// The entries of the environment that a process was started with.
pub(super) fn environment_entries(pid: i32) -> Vec<String> {
    let all = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    String::from_utf8_lossy(&all).split('\0').map(String::from).collect()
}

pub fn open_files(pid: i32) -> Vec<PathBuf> {
    numbers(&format!("/proc/{pid}/fd")).filter_map(|fd| fs::read_link(format!("/proc/{pid}/fd/{fd}")).ok()).collect()
}

pub fn is_asleep(pid: i32) -> bool {
    has_run_state(pid, 'S')
}

/// Whether each of its threads runs or waits for a core, so that none is blocked.
pub fn is_computing(pid: i32) -> bool {
    has_run_state(pid, 'R') && numbers(&format!("/proc/{pid}/task")).count() == 1
}

fn has_run_state(pid: i32, state: char) -> bool {
    proc_text(pid, "stat")
        .is_some_and(|stat| stat.rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with(state)))
}

pub fn is_childless(pid: i32) -> bool {
    children(pid, pid).is_some_and(|children| children.is_empty())
}

/// Whether a thread of these processes is blocked reading the terminal with this device number. `None` if one that we
/// may not trace could be: it is another user's, `hidepid` hides it, or Yama's `ptrace_scope` forbids it.
pub fn is_reading(processes: &[Process], device: u64) -> Option<bool> {
    let mut answer = Some(false);
    for &Process { pid, .. } in processes {
        let is_terminal = |&fd: &u64| {
            fs::metadata(format!("/proc/{pid}/fd/{fd}"))
                .is_ok_and(|m| [device, libc::makedev(5, 0)].contains(&m.rdev()))
        };
        let threads: Vec<_> = numbers(&format!("/proc/{pid}/task")).take(MAX_THREADS).collect();
        if threads.is_empty() && is_hidden(pid) {
            answer = None;
        }
        for thread in threads {
            match awaited(pid, thread) {
                Some(fds) if fds.iter().any(is_terminal) => return Some(true),
                Some(_) => {}
                None => answer = None,
            }
        }
    }
    answer
}

/// The descriptors that a thread is blocked reading; `None` if that cannot be told.
fn awaited(pid: i32, thread: i32) -> Option<Vec<u64>> {
    #[cfg(target_arch = "x86_64")]
    const OLD_CALLS: [libc::c_long; 3] = [libc::SYS_select, libc::SYS_poll, libc::SYS_epoll_wait];
    #[cfg(not(target_arch = "x86_64"))]
    const OLD_CALLS: [libc::c_long; 3] = [libc::SYS_pselect6, libc::SYS_ppoll, libc::SYS_epoll_pwait];
    let [select, poll, epoll_wait] = OLD_CALLS;

    let text = proc_text(pid, &format!("task/{thread}/syscall"))?;
    let mut words = text.split_whitespace();
    let Some(call) = words.next()?.parse::<libc::c_long>().ok() else { return Some(Vec::new()) };
    let mut argument = || u64::from_str_radix(words.next()?.trim_start_matches("0x"), 16).ok();
    let first = argument()?;
    let second = argument()?;
    if [libc::SYS_read, libc::SYS_readv, libc::SYS_splice].contains(&call) {
        Some(vec![first])
    } else if [select, libc::SYS_pselect6].contains(&call) && second != 0 {
        read_by_select(pid, first as usize, second)
    } else if [poll, libc::SYS_ppoll].contains(&call) {
        read_by_poll(pid, first, second as usize)
    } else if [epoll_wait, libc::SYS_epoll_pwait, libc::SYS_epoll_pwait2].contains(&call) {
        read_by_epoll(pid, first)
    } else if call == libc::SYS_restart_syscall {
        None
    } else {
        Some(Vec::new())
    }
}

fn memory_of(pid: i32, address: u64, length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length];
    File::open(format!("/proc/{pid}/mem")).ok()?.read_exact_at(&mut bytes, address).ok()?;
    Some(bytes)
}

/// At `address` is a bit for each of `count` descriptors.
fn read_by_select(pid: i32, count: usize, address: u64) -> Option<Vec<u64>> {
    let count = count.min(MAX_WATCHED);
    let set = memory_of(pid, address, count.div_ceil(8))?;
    Some((0..count).filter(|fd| set[fd / 8] & 1 << (fd % 8) != 0).map(|fd| fd as u64).collect())
}

/// At `address` are `count` entries of 8 bytes: the descriptor, the events that are wanted, and those that came.
fn read_by_poll(pid: i32, address: u64, count: usize) -> Option<Vec<u64>> {
    let entries = memory_of(pid, address, count.min(MAX_WATCHED) * 8)?;
    let reads = entries.chunks_exact(8).filter(|e| i16::from_ne_bytes([e[4], e[5]]) & libc::POLLIN != 0);
    Some(reads.map(|e| u32::from_ne_bytes([e[0], e[1], e[2], e[3]]).into()).collect())
}

/// `fdinfo` has a line `tfd: FD events: HEX ...` for each descriptor that is watched.
fn read_by_epoll(pid: i32, epoll_fd: u64) -> Option<Vec<u64>> {
    let entry = |line: &str| {
        let mut words = line.strip_prefix("tfd:")?.split_whitespace();
        let fd = words.next()?.parse().ok()?;
        let events = u32::from_str_radix(words.nth(1)?, 16).ok()?;
        (events & libc::EPOLLIN as u32 != 0).then_some(fd)
    };
    Some(proc_text(pid, &format!("fdinfo/{epoll_fd}"))?.lines().filter_map(entry).collect())
}

/// Asks for SIGIO whenever something is removed from a folder. Unlike inotify, this draws on no per-user quota.
pub fn signal_on_removal(folder: &File) {
    const DN_DELETE: libc::c_long = 0x8;
    const DN_MULTISHOT: libc::c_long = 0x8000_0000_u32 as libc::c_long;
    // SAFETY: F_NOTIFY takes an integer.
    unsafe { libc::fcntl(folder.as_raw_fd(), libc::F_NOTIFY, DN_DELETE | DN_MULTISHOT) };
}

/// Sandboxes here mount the user's files read-only, and that does not stop a write to a FIFO.
pub const SANDBOXES_GUARD_FIFOS: bool = false;

/// Makes `name` in `folder` a link to a pipe that has no path but our descriptor in `/proc`. The kernel lets only those
/// open that who may inspect this process. One in a user namespace or a Landlock domain of its own may not, and one
/// with a `/proc` of its own does not find us.
///
/// A link outlives a proxy that is killed, and must not lead to a file of the next process with that pid. So it goes
/// through our descriptor of `folder`, and on through a second link there, whose name no other folder has.
pub fn guarded_pipe(folder: &Path, name: &str) -> io::Result<GuardedPipe> {
    let (reader, writer) = super::unblocking_pipe()?;
    let handle = File::open(folder)?;
    let descriptors = fs::canonicalize("/proc/self/fd")?;
    let unique = format!("fd-{}", uuid::Uuid::new_v4().simple());
    symlink(&descriptors, folder.join(&unique))?;
    let target = descriptors.join(format!("{}/{unique}/{}", handle.as_raw_fd(), reader.as_raw_fd()));
    if fs::metadata(&target)?.ino() != reader.metadata()?.ino() {
        return Err(io::ErrorKind::Unsupported.into());
    }
    symlink(target, folder.join(name))?;
    Ok(GuardedPipe { reader, writer, folder: handle })
}

/// Gives `action` a path to `name` in `folder` that is short enough for a socket address.
pub fn with_short_path<T>(folder: &Path, name: &str, action: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let path = folder.join(name);
    if path.as_os_str().len() < 100 {
        return action(&path);
    }
    let handle = File::open(folder)?;
    action(Path::new(&format!("/proc/self/fd/{}/{name}", handle.as_raw_fd())))
}

/// Puts `new` in the place of `path` in one step. A plain rename over a file makes ext4 write it to disk first.
pub fn replace_file(new: &Path, path: &Path) -> io::Result<()> {
    #[cfg(target_env = "gnu")]
    {
        use nix::fcntl::{AT_FDCWD, RenameFlags, renameat2};
        if renameat2(AT_FDCWD, new, AT_FDCWD, path, RenameFlags::RENAME_EXCHANGE).is_ok() {
            return fs::remove_file(new);
        }
    }
    fs::rename(new, path)
}
