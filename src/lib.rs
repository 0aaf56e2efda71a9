//! The code that `nexus-shell`, `nexus-send` and `nexus` share. The interface is those three programs: this library
//! has no API of its own. A module is `pub` only so that they can reach it, and may change in any release.
//! `docs/architecture.md` is the map.

#![doc(hidden)]

#[cfg(panic = "abort")]
#[cfg(not(fuzzing))]
compile_error!("nexus-shell must unwind: it survives a panic in the screen model as a plain relay");

pub mod cli;
pub mod client;
pub mod config;
mod deliver;
mod detect;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
pub mod hooks;
pub mod input;
pub mod protocol;
pub mod proxy;
pub mod registry;
pub mod screen;
pub mod session;
pub mod sys;
pub mod tasks;

pub use {cli::send_main, proxy::shell_main};
