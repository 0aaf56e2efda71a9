//! Carrying calls to another machine: [`ssh`] is our end of the connection, and [`bridge`] the far one.

pub mod bridge;
pub mod jump;
mod process;
pub mod ssh;
