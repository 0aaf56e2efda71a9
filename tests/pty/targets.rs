//! Targets, which every command spells alike.
