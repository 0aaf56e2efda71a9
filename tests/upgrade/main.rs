//! This version's programs mixed with those of the last release, which `scripts/test-upgrade` builds.

mod installation;
mod older_terminals;
mod replacing;
#[path = "../support/mod.rs"]
mod support;
