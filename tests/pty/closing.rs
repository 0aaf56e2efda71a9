//! `nexus close`.
