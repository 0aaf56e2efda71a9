//! Claude Code as people configure it.
