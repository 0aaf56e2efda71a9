//! `nexus spawn` with a count, a prompt or tmux.
