//! What terminals save for a restore, and the accidents that make one needed.

use super::{World, is_alive, until};
use nix::{
    sys::signal::{Signal, kill, killpg},
    sys::wait::{WaitPidFlag, waitpid},
    unistd::Pid,
};
use serde_json::Value;

pub const SAVED_FOLDER: &str = ".local/state/nexus/terminals";

impl World {
    /// Waits until the file of this open terminal has this text, and returns all of it.
    #[track_caller]
    pub fn until_saved(&self, name: &str, text: &str) -> String {
        let file = format!("{SAVED_FOLDER}/{}.json", self.state(name)["id"].as_str().unwrap());
        until(&format!("{name} has saved {text}"), || {
            let saved = self.read(&file);
            if saved.contains(text) { Ok(saved) } else { Err(saved) }
        })
    }

    /// Signals every proxy, shell and foreground program, and waits until the proxies have gone.
    pub fn crash(&self, signal: Signal) {
        let pid = |pid: &Value| Pid::from_raw(pid.as_i64().unwrap() as i32);
        let states = self.states();
        for state in &states {
            let _ = kill(pid(&state["pid"]), signal);
            let _ = kill(pid(&state["shell_pid"]), signal);
            if state["program_pid"] != 0 {
                let _ = killpg(pid(&state["program_pid"]), signal);
            }
        }
        until("the proxies have gone", || {
            states.iter().find(|state| is_alive(&state["pid"])).map_or(Ok(()), |state| Err(state.to_string()))
        });
    }

    /// A crash after which no process of a foreground program is left, as after a reboot. To a lock file, one that has
    /// not been collected still looks alive. Its parent is gone, so this test collects it.
    pub fn power_cut(&self) {
        let groups: Vec<_> = self.states().iter().filter_map(|state| state["program_pid"].as_i64()).collect();
        nix::sys::prctl::set_child_subreaper(true).unwrap();
        self.crash(Signal::SIGKILL);
        for group in groups.into_iter().filter(|&group| group != 0) {
            until("the program has been collected", || {
                let _ = waitpid(Pid::from_raw(-group as i32), Some(WaitPidFlag::WNOHANG));
                if killpg(Pid::from_raw(group as i32), None).is_ok() { Err(format!("group {group}")) } else { Ok(()) }
            });
        }
        nix::sys::prctl::set_child_subreaper(false).unwrap();
    }
}
