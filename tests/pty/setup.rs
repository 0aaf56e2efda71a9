//! `nexus setup`.
