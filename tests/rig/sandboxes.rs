//! An agent's sandbox is not left through nexus.
