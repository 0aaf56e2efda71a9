//! Telling a server, which runs for ever, from a command that is still at work.

use super::peer::Peer;
use crate::{
    protocol::state::{Kind, State},
    sys,
};
use std::collections::{HashMap, HashSet};

/// The ids of the terminals of this machine whose foreground program, or one that this has started, listens on a TCP
/// port. An agent never counts: while it thinks it is at work, whatever it has started.
pub fn among(peers: &[Peer]) -> HashSet<&str> {
    let runs_a_program = |peer: &&Peer| {
        let status = &peer.terminal.status;
        status.state == State::Running && status.kind == Kind::Program && status.program_pid > 1
    };
    let candidates: Vec<_> = peers.iter().filter(|peer| peer.machine.host().is_none()).filter(runs_a_program).collect();
    if candidates.is_empty() {
        return HashSet::new();
    }
    let mut children: HashMap<i32, Vec<i32>> = HashMap::new();
    for process in sys::living_processes() {
        children.entry(process.parent).or_default().push(process.pid);
    }
    let mut terminal_by_pid = HashMap::new();
    for Peer { terminal, .. } in candidates {
        // A task runner may give each server a process group of its own, so the group alone is not enough.
        let mut pending: Vec<_> = sys::group_members(terminal.status.program_pid).iter().map(|one| one.pid).collect();
        while let Some(pid) = pending.pop() {
            terminal_by_pid.insert(pid, terminal.id.as_str());
            pending.extend(children.remove(&pid).unwrap_or_default());
        }
    }
    let pids: Vec<_> = terminal_by_pid.keys().copied().collect();
    sys::tcp_listeners(&pids).iter().filter_map(|pid| terminal_by_pid.get(pid).copied()).collect()
}
