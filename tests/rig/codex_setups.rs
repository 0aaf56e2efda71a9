//! Codex as people configure it.
