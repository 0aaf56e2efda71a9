//! `nexus dialogs`, and the answers beyond approve and deny.
