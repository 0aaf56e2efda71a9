//! How turns really end, and what follows from that for held text.
