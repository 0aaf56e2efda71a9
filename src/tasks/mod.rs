//! Background tasks and windowless terminals. Each has a supervisor process of its own; there is no daemon.

mod handshake;
pub mod launch;
mod life;
mod log;
mod order;
mod process_tree;
mod queue;
pub mod record;
pub mod store;
mod supervisor;
mod task;
pub mod unread;

pub use log::read as read_log;
pub use order::Order;
pub use supervisor::supervise;
