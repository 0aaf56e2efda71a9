//! The types that proxies and clients share. Their JSON is a public, add-only interface.

pub mod clock;
pub mod dialog;
pub mod fifo;
pub mod log;
pub mod picture;
pub mod probe;
pub mod queue;
pub mod saved;
pub mod state;
pub mod text;
pub mod wire;

/// The version of `state.json` and of FIFO frames.
pub const VERSION: u32 = 1;

/// What a proxy can do, for a client that must know before it asks. One that publishes none has revision 0.
/// Revision 1 has a queue that pauses and takes orders. Revision 2 takes up changed settings. Revision 3 writes the log.
/// Revision 4 can be kept, takes viewers with a window too, and takes restored text.
/// Revision 5 ends on request with a window too, and takes any of a dialog's choices as its answer.
pub const REVISION: u32 = 5;
