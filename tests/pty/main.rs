//! The three programs, on real PTYs.

mod ask;
mod bounded;
mod broadcast;
mod chat;
mod commands;
mod delivery;
mod detection;
mod everyday;
mod fifo;
mod fleet;
mod frameworks;
mod ghost;
mod hooks;
mod hosts;
mod invisible;
mod lifecycle;
mod lockout;
mod mcp;
mod names;
mod panel;
mod queue;
mod recordings;
mod resizing;
mod shell_lines;
mod sshd;
mod startup;
#[path = "../support/mod.rs"]
mod support;
mod task_panic;
mod task_stress;
mod tasks;
mod terminal_scripts;
mod tmux;
mod trace_log;
mod waiting;
mod windowless;
