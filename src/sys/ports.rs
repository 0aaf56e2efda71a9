//! Which processes listen on a TCP port.

use std::collections::HashSet;

/// Those of these processes that do. That cannot be seen of another user's, or in another network namespace.
#[cfg(target_os = "linux")]
pub fn tcp_listeners(pids: &[i32]) -> HashSet<i32> {
    use std::{fs, path::PathBuf};

    /// The columns of `/proc/net/tcp`, and the state of a socket that listens.
    const STATE_COLUMN: usize = 3;
    const INODE_COLUMN: usize = 9;
    const LISTEN: &str = "0A";

    let mut listening = HashSet::new();
    for table in ["/proc/net/tcp", "/proc/net/tcp6"] {
        for row in fs::read_to_string(table).unwrap_or_default().lines() {
            let columns: Vec<_> = row.split_whitespace().collect();
            if let (Some(&LISTEN), Some(inode)) = (columns.get(STATE_COLUMN), columns.get(INODE_COLUMN)) {
                listening.insert(PathBuf::from(format!("socket:[{inode}]")));
            }
        }
    }
    let listens = |pid: &i32| super::open_files(*pid).iter().any(|file| listening.contains(file));
    pids.iter().copied().filter(listens).collect()
}

/// Those of these processes that do. That cannot be seen of another user's.
#[cfg(target_os = "macos")]
pub fn tcp_listeners(pids: &[i32]) -> HashSet<i32> {
    use std::process::{Command, Stdio};

    let list = pids.iter().map(i32::to_string).collect::<Vec<_>>().join(",");
    let mut lsof = Command::new("/usr/sbin/lsof");
    lsof.args(["-btnP", "-a", "-iTCP", "-sTCP:LISTEN", "-p", &list]).stdin(Stdio::null());
    let printed = lsof.output().map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&printed).lines().filter_map(|line| line.parse().ok()).collect()
}
