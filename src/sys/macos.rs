//! macOS: `select`, since `poll` fails on terminals there, and what libproc says about processes.

use super::{
    LivingProcess, Wait,
    macos_answers::{StartStrings, is_piped},
};
use crate::protocol::probe::Process;
use nix::{
    errno::Errno,
    sys::{
        select::{FdSet, select},
        time::{TimeVal, TimeValLike},
    },
};
use std::{
    ffi::OsStr,
    fs::{self, File},
    io, mem,
    os::{fd::AsRawFd, unix::ffi::OsStrExt},
    path::{Path, PathBuf},
    ptr,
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

/// Of another user's process, such as sudo, the kernel gives only the short record and the path (xnu's `proc_pidinfo`).
pub fn parent_of(pid: i32) -> Option<i32> {
    // SAFETY: the struct is this flavour's.
    unsafe { info::<libc::proc_bsdshortinfo>(pid, libc::PROC_PIDT_SHORTBSDINFO) }.map(|info| info.pbsi_ppid as i32)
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
    Some(OsStr::from_bytes(&path_in(&info.pvi_cdir)).into())
}

fn path_in(node: &libc::vnode_info_path) -> Vec<u8> {
    node.vip_path.as_flattened().iter().map(|&c| c as u8).take_while(|&byte| byte != 0).collect()
}

fn path_of_input(pid: i32) -> Result<Vec<u8>, Errno> {
    const PROC_PIDFDVNODEPATHINFO: libc::c_int = 2;
    /// `vnode_fdinfowithpath` in `sys/proc_info.h`, which the libc crate lacks.
    #[repr(C)]
    struct OpenFile {
        _proc_fileinfo: [u64; 3],
        node: libc::vnode_info_path,
    }
    let size = mem::size_of::<OpenFile>() as libc::c_int;
    // SAFETY: a plain C struct may be all zeros, and the call writes at most `size` bytes.
    let (written, file) = unsafe {
        let mut file: OpenFile = mem::zeroed();
        (libc::proc_pidfdinfo(pid, 0, PROC_PIDFDVNODEPATHINFO, (&raw mut file).cast(), size), file)
    };
    if written > 0 { Ok(path_in(&file.node)) } else { Err(Errno::last()) }
}

/// The members of a process group: the leader, then by age.
pub fn group_members(group: i32) -> Vec<Process> {
    let mut pids = [0; 256];
    // SAFETY: the call writes at most the number of bytes that it is told.
    unsafe { libc::proc_listpgrppids(group, pids.as_mut_ptr().cast(), mem::size_of_val(&pids) as libc::c_int) };
    pids.sort_by_key(|&pid| (pid != group, pid));
    pids.into_iter().filter(|&pid| pid > 0).take(MAX_PROCESSES).filter_map(process).collect()
}

/// `None` for another user's process.
fn start_strings(pid: i32) -> Option<StartStrings> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid];
    // This is `ARG_MAX`. A buffer that is too small would get the end of the strings, and not their start.
    let mut bytes = vec![0u8; 1 << 20];
    let mut size = bytes.len();
    // SAFETY: the call reads three integers and writes at most `size` bytes.
    let failed =
        unsafe { libc::sysctl(name.as_mut_ptr(), 3, bytes.as_mut_ptr().cast(), &mut size, ptr::null_mut(), 0) };
    StartStrings::parse(bytes.get(..size).filter(|_| failed == 0)?)
}

pub fn process(pid: i32) -> Option<Process> {
    let mut path = [0u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the call writes at most the number of bytes that it is told.
    let length = unsafe { libc::proc_pidpath(pid, path.as_mut_ptr().cast(), path.len() as u32) };
    let exe = String::from_utf8_lossy(path.get(..usize::try_from(length).ok().filter(|&n| n > 0)?)?).into_owned();
    let argv = start_strings(pid).map(|strings| strings.arguments);
    let argv = argv.filter(|argv| !argv.is_empty()).unwrap_or_else(|| Process::argv_with_hidden_arguments(&exe));
    let piped = is_piped(path_of_input(pid).as_deref().map_err(|&error| error));
    Some(Process { pid, argv, exe, piped })
}

/// The entries of the environment that a process was started with.
pub(super) fn environment_entries(pid: i32) -> Vec<String> {
    start_strings(pid).map(|strings| strings.environment).unwrap_or_default()
}

/// Not known here: a conversation file is told from its neighbours by its content.
pub fn open_files(_pid: i32) -> Vec<PathBuf> {
    Vec::new()
}

fn task_info(pid: i32) -> Option<libc::proc_taskinfo> {
    // SAFETY: the struct is this flavour's.
    unsafe { info(pid, libc::PROC_PIDTASKINFO) }
}

pub fn is_asleep(pid: i32) -> bool {
    task_info(pid).is_some_and(|task| task.pti_numrunning == 0)
}

/// Whether each of its threads runs or waits for a core, so that none is blocked.
pub fn is_computing(pid: i32) -> bool {
    task_info(pid).is_some_and(|task| task.pti_numrunning == task.pti_threadnum)
}

pub fn is_childless(pid: i32) -> bool {
    let mut child: libc::pid_t = 0;
    // SAFETY: the call writes at most the number of bytes that it is told.
    unsafe { libc::proc_listchildpids(pid, (&raw mut child).cast(), mem::size_of_val(&child) as libc::c_int) == 0 }
}

/// The system says that a thread waits, and not for what. The kernel notes that in `uu_wchan` and `uu_wmesg`, which
/// neither libproc nor sysctl hands out, and a thread's registers take a debugger's rights.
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

/// Gives `action` a path to `name` in `folder` that is short enough for a socket address, which holds 104 bytes.
pub fn with_short_path<T>(folder: &Path, name: &str, action: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let path = folder.join(name);
    if path.as_os_str().len() < 100 {
        return action(&path);
    }
    let _inside = ThreadFolder::enter(folder)?;
    action(Path::new(name))
}

/// Until this is dropped, the relative paths of this thread start in another folder. The process and its other threads
/// keep theirs (`per_thread` in xnu's `fchdir`).
struct ThreadFolder;

// SAFETY: libSystem has had this since macOS 10.12, and it takes any number.
unsafe extern "C" {
    safe fn pthread_fchdir_np(fd: libc::c_int) -> libc::c_int;
}

impl ThreadFolder {
    fn enter(folder: &Path) -> io::Result<Self> {
        let handle = File::open(folder)?;
        Errno::result(pthread_fchdir_np(handle.as_raw_fd()))?;
        Ok(Self)
    }
}

impl Drop for ThreadFolder {
    fn drop(&mut self) {
        // With -1, the thread goes back to the process's folder.
        pthread_fchdir_np(-1);
    }
}

/// Puts `new` in the place of `path` in one step.
pub fn replace_file(new: &Path, path: &Path) -> io::Result<()> {
    fs::rename(new, path)
}
