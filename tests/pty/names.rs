//! No two terminals or tasks share a name.
