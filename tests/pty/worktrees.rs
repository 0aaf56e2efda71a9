//! `nexus spawn --worktree`.
