//! What the panel does to terminals.
