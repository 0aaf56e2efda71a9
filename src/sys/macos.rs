//! macOS: `select`, since `poll` fails on terminals there, and what libproc says about processes.

use super::{LivingProcess, Wait};
use crate::protocol::probe::Process;
use nix::sys::{
    select::{FdSet, select},
    time::{TimeVal, TimeValLike},
};
use std::{
    env,
    ffi::{CStr, OsStr},
    fs::{self, File},
    io, mem,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    ptr,
    sync::Mutex,
    time::Duration,
};

const MAX_PROCESSES: usize = 24;

/// Waits until a descriptor is ready or the time is up.
pub fn wait(waits: &mut [Wait], timeout: Option<Duration>) -> io::Result<()> {
    let mut reads = FdSet::new();
    let mut writes = FdSet::new();
    for wait in waits.iter() {
        if wait.read {
            reads.insert(wait.fd);
        }
        if wait.write {
            writes.insert(wait.fd);
        }
    }
    let mut timeout = timeout.map(|t| TimeVal::microseconds(t.as_micros().min(1 << 40) as i64));
    let done = match select(None, &mut reads, &mut writes, None, timeout.as_mut()) {
        Ok(_) => true,
        Err(nix::Error::EINTR) => false,
        Err(error) => return Err(error.into()),
    };
    for wait in waits {
        wait.read = done && reads.contains(wait.fd);
        wait.write = done && writes.contains(wait.fd);
    }
    Ok(())
}

/// # Safety
/// `T` must be the plain C struct that `flavour` fills in.
unsafe fn info<T>(pid: i32, flavour: libc::c_int) -> Option<T> {
    let size = mem::size_of::<T>() as libc::c_int;
    // SAFETY: a plain C struct may be all zeros, and the call writes at most `size` bytes.
    unsafe {
        let mut info: T = mem::zeroed();
        (libc::proc_pidinfo(pid, flavour, 0, (&raw mut info).cast(), size) == size).then_some(info)
    }
}

pub fn parent_of(pid: i32) -> Option<i32> {
    // SAFETY: the struct is this flavour's.
    unsafe { info::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO) }.map(|info| info.pbi_ppid as i32)
}

pub fn living_processes() -> Vec<LivingProcess> {
    let mut pids = vec![0; 16 << 10];
    // SAFETY: the call writes at most the number of bytes that it is told.
    unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), mem::size_of_val(&pids[..]) as libc::c_int) };
    pids.into_iter()
        .filter(|&pid| pid > 0)
        .filter_map(|pid| Some(LivingProcess { pid, parent: parent_of(pid)? }))
        .collect()
}

/// Not possible here: an orphan that has also left our session is lost.
pub fn adopt_orphans() {}

/// Not possible here: the hang-up of its terminal is all that a child gets.
pub(super) fn die_with_parent() {}

pub fn cwd_of(pid: i32) -> Option<PathBuf> {
    // SAFETY: the struct is this flavour's.
    let info = unsafe { info::<libc::proc_vnodepathinfo>(pid, libc::PROC_PIDVNODEPATHINFO) }?;
    let bytes: Vec<u8> = info.pvi_cdir.vip_path.as_flattened().iter().map(|&c| c as u8).collect();
    Some(OsStr::from_bytes(CStr::from_bytes_until_nul(&bytes).ok()?.to_bytes()).into())
}

/// The members of a process group: the leader, then by age.
pub fn group_members(group: i32) -> Vec<Process> {
    let mut pids = [0; 256];
    // SAFETY: the call writes at most the number of bytes that it is told.
    unsafe { libc::proc_listpgrppids(group, pids.as_mut_ptr().cast(), mem::size_of_val(&pids) as libc::c_int) };
    pids.sort_by_key(|&pid| (pid != group, pid));
    pids.into_iter().filter(|&pid| pid > 0).take(MAX_PROCESSES).filter_map(process).collect()
}

/// The number of arguments, and the strings of a process: its executable, its arguments, its environment.
fn strings(pid: i32) -> Option<(usize, Vec<String>)> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid];
    let mut bytes = vec![0u8; 1 << 20];
    let mut size = bytes.len();
    // SAFETY: the call reads three integers and writes at most `size` bytes.
    let failed =
        unsafe { libc::sysctl(name.as_mut_ptr(), 3, bytes.as_mut_ptr().cast(), &mut size, ptr::null_mut(), 0) };
    let (count, rest) = bytes.get(..size).filter(|_| failed == 0)?.split_first_chunk()?;
    let strings = rest.split(|&b| b == 0).filter(|s| !s.is_empty()).map(|s| String::from_utf8_lossy(s).into());
    Some((u32::from_ne_bytes(*count) as usize, strings.collect()))
}

pub fn process(pid: i32) -> Option<Process> {
    let mut path = [0u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the call writes at most the number of bytes that it is told.
    let length = unsafe { libc::proc_pidpath(pid, path.as_mut_ptr().cast(), path.len() as u32) };
    let exe = String::from_utf8_lossy(path.get(..usize::try_from(length).ok().filter(|&n| n > 0)?)?).into_owned();
    // The arguments of a setuid program cannot be read.
    let argv = strings(pid).map(|(count, all)| all.into_iter().skip(1).take(count).collect::<Vec<_>>());
    let argv = argv.filter(|argv| !argv.is_empty()).unwrap_or_else(|| vec![exe.clone()]);
    Some(Process { pid, argv, exe, piped: false })
}

/// The entries of the environment that a process was started with.
pub(super) fn environment_entries(pid: i32) -> Vec<String> {
    strings(pid).map(|(count, all)| all.into_iter().skip(1 + count).collect()).unwrap_or_default()
}

/// Not known here: a conversation file is told from its neighbours by its content.
pub fn open_files(_pid: i32) -> Vec<PathBuf> {
    Vec::new()
}

/// The system does not say which call a thread is blocked in.
pub fn is_reading(_processes: &[Process], _device: u64) -> Option<bool> {
    None
}

/// There is no such signal here: a deleted runtime folder comes back at the terminal's next change of state.
pub fn signal_on_removal(_folder: &File) {}

/// Sandboxes here refuse to open a path for writing, whatever kind of file it is.
pub const SANDBOXES_GUARD_FIFOS: bool = true;

/// There is no `/proc` to link to.
pub fn guarded_pipe(_folder: &Path, _name: &str) -> io::Result<super::GuardedPipe> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Gives `action` a path to `name` in `folder` that is short enough for a socket address.
pub fn with_short_path<T>(folder: &Path, name: &str, action: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    static DIRECTORY: Mutex<()> = Mutex::new(());
    let path = folder.join(name);
    if path.as_os_str().len() < 100 {
        return action(&path);
    }
    let _guard = DIRECTORY.lock();
    let back = env::current_dir();
    env::set_current_dir(folder)?;
    let result = action(Path::new(name));
    let _ = back.and_then(env::set_current_dir);
    result
}

/// Puts `new` in the place of `path` in one step.
pub fn replace_file(new: &Path, path: &Path) -> io::Result<()> {
    fs::rename(new, path)
}
