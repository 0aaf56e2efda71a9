//! What a proxy tells, and asks of, whoever supervises its terminal.

use crate::protocol::state::Terminal;

/// Looks after a terminal from outside the poll loop, and decides when it ends.
///
/// A supervised process adopts orphans, so the proxy collects every child and not only the terminal's first process.
/// These calls are made by the relay's side of the loop, so they must not let a panic out.
pub trait Supervisor {
    /// The terminal has been published.
    fn opened(&mut self, terminal: &Terminal);
    fn output(&mut self, _bytes: &[u8]) {}
    fn resized(&mut self, _cols: u16, _rows: u16) {}
    /// Begins to end all that runs in the terminal. SIGCHLD must follow when that is done.
    fn close(&mut self);
    /// While this holds, the terminal outlives its first process.
    fn is_closing(&self) -> bool;
}
