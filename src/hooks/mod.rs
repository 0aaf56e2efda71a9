//! How each shell is started with its hooks, and the marks that they send. Pure.

mod launch;
mod marks;
mod origin;

pub use launch::{Flavour, Launch, Startup, var};
pub use marks::{Mark, MarkFilter, Piece, Prompt, Quirk, Step};
pub use origin::{Environment, Origin, StartScript};
