//! Held text: pausing it, steering it, and waiting for it.
