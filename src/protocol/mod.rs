//! The types that proxies and clients share. Their JSON is a public, add-only interface.

pub mod clock;
pub mod fifo;
pub mod picture;
pub mod probe;
pub mod state;
pub mod text;
pub mod wire;

/// The version of `state.json` and of FIFO frames.
pub const VERSION: u32 = 1;
