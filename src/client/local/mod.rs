//! Talking to the proxies of this machine: their sockets, their FIFOs, and the files around them.

pub mod checkout;
pub mod conversation;
pub mod end;
pub mod follow;
pub mod link;
pub mod list;
pub mod log;
pub mod send;
pub mod wait;
pub mod watch;
