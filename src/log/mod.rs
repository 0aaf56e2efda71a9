//! The log on disk. Each proxy appends to it, each client reads it, and both keep it within its limits.
//!
//! ```text
//! log/00000007.jsonl   a segment: entries that have ended, a line each. Only the newest segment grows
//! log/open/ID.json     a note: an entry that is under way, locked for as long as its proxy lives
//! log/append.lock      held to append a line or to start a segment
//! log/rewrite.lock     held to take entries out
//! ```

mod filter;
mod folder;
mod follow;
mod line;
mod loss;
mod notes;
mod removal;
mod search;
mod writer;

pub use filter::Filter;
pub use folder::{LogError, LogFolder, files_in, make_own_folder};
pub use line::Skipped;
pub use loss::Loss;
pub use removal::{Cleared, clear, tidy};
pub use search::search;
pub use writer::Writer;
