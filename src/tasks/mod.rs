//! Background tasks and windowless terminals. Each has a supervisor process of its own; there is no daemon.

mod closer;
pub mod launch;
mod log;
mod queue;
pub mod record;
pub mod store;
mod supervisor;
mod task;
pub mod unread;

pub use log::read as read_log;
pub use supervisor::supervise;
pub use task::Order;
