//! `nexus diff`.
