//! Completion of live names and ids.
