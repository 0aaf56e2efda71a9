//! An ordinary user and the real sudo. `scripts/test-sudo` provides both.

mod account;
mod commands;
mod folders;
mod log;
#[path = "../support/mod.rs"]
mod support;
mod untraceable;
