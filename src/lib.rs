//! The code behind `nexus-shell`, `nexus-send` and `nexus`. The interface is those three programs: this library has
//! no API of its own. `docs/architecture.md` is the map.

#[cfg(panic = "abort")]
#[cfg(not(fuzzing))]
compile_error!("nexus-shell must unwind: it survives a panic in the screen model as a plain relay");

mod assistant;
mod cli;
mod client;
mod config;
mod deliver;
mod detect;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod hooks;
mod input;
mod mcp;
mod panel;
mod protocol;
mod proxy;
mod registry;
mod screen;
mod session;
mod sys;
mod tasks;

#[doc(hidden)]
pub use {
    cli::{nexus_main, send_main},
    proxy::shell_main,
};
