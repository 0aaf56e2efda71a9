//! Real binaries on real PTYs, in a throw-away home with its own runtime folder and tmux socket.
// Each test target uses its own part of this.
#![allow(dead_code, unused_imports)]

mod enclosure;
mod lines;
mod log;
mod mcp;
pub mod model;
mod repo;
pub mod rig;
mod saved;
mod sshd;
mod tasks;
mod term;
mod tmux;
mod world;

pub use enclosure::Enclosure;
pub use lines::Lines;
pub use log::{LOG_FOLDER, column};
pub use mcp::Mcp;
pub use model::Model;
pub use repo::Repo;
pub use saved::SAVED_FOLDER;
pub use sshd::Sshd;
pub use term::Term;
pub use tmux::Tmux;
pub use world::{Ran, World};

use nix::{sys::signal::Signal, unistd::Pid};
use serde_json::Value;
use std::{
    net::{TcpListener, TcpStream},
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

pub const SHELLS: [&str; 3] = ["bash", "zsh", "fish"];
pub const NEXUS_SHELL: &str = env!("CARGO_BIN_EXE_nexus-shell");

/// Only ever reached by a failure, so it can be generous to a loaded machine.
pub fn deadline() -> Duration {
    Duration::from_secs(std::env::var("NEXUS_TEST_PATIENCE").map_or(90, |seconds| seconds.parse().unwrap()))
}

/// Waits until `look` gives a value. Its last error describes the failure.
#[track_caller]
pub fn until<T>(what: &str, mut look: impl FnMut() -> Result<T, String>) -> T {
    let start = Instant::now();
    loop {
        match look() {
            Ok(value) => return value,
            Err(seen) => assert!(start.elapsed() < deadline(), "gave up waiting until {what}:\n{seen}"),
        }
        thread::sleep(Duration::from_millis(5).max(start.elapsed() / 100));
    }
}

/// Waits until `look` gives this value.
#[track_caller]
pub fn until_equal<T: PartialEq<U> + std::fmt::Debug, U: std::fmt::Debug>(mut look: impl FnMut() -> T, wanted: U) {
    until(&format!("it is {wanted:?}"), || {
        Some(look()).filter(|seen| *seen != wanted).map_or(Ok(()), |seen| Err(format!("{seen:?}")))
    });
}

/// Whether `object` has all the fields of `part`.
pub fn has(object: &Value, part: &Value) -> bool {
    part.as_object().unwrap().iter().all(|(key, value)| object[key] == *value)
}

#[track_caller]
pub fn assert_has(object: &Value, part: Value) {
    assert!(has(object, &part), "expected {part} in {object:#}");
}

/// Runs a test for the three shells at once, each in a thread of its name.
pub fn for_each_shell(test: impl Fn(&str) + Sync) {
    thread::scope(|scope| {
        SHELLS.iter().for_each(|shell| {
            drop(thread::Builder::new().name(shell.to_string()).spawn_scoped(scope, || test(shell)).unwrap())
        })
    });
}

pub fn closed_port() -> u16 {
    // The near end of a connection holds a port on which nothing listens, and which nobody else can take.
    static CLOSED: LazyLock<(TcpStream, TcpListener)> = LazyLock::new(|| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        (TcpStream::connect(listener.local_addr().unwrap()).unwrap(), listener)
    });

    CLOSED.0.local_addr().unwrap().port()
}

pub fn signal(pid: &Value, signal: Signal) {
    nix::sys::signal::kill(Pid::from_raw(pid.as_i64().unwrap() as i32), signal).unwrap();
}

/// A process that has ended and not been collected does not count.
pub fn is_alive(pid: &Value) -> bool {
    let listed = std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    listed.stdout.first().is_some_and(|&state| state != b'Z')
}
