//! `nexus-shell`: the synchronous proxy around the user's shell. It moves bytes and decides nothing.
//!
//! `shell_main` and `windowless` each describe a terminal, `start` starts it, and `run` is its poll loop. The loop
//! moves bytes through the `relay`, and leaves all else to the `driver`, whose panics it survives.

pub mod args;
mod assistant;
mod control;
mod disk_thread;
mod driver;
pub(crate) mod fault;
mod keeping;
mod lookout;
mod origin;
mod publish;
pub mod real_shell;
mod relay;
mod run;
mod scribe;
mod settings;
mod shell_main;
mod start;
mod supervision;
pub(crate) mod trace;
pub mod windowless;

pub use assistant::{chat, ghost};
pub use run::End;
pub use shell_main::shell_main;
pub use supervision::Supervisor;
