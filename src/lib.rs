//! The code that `nexus-shell`, `nexus-send` and `nexus` share. The interface is those three programs: this library
//! has no API of its own. A module is `pub` only so that they can reach it, and may change in any release.
//! `docs/architecture.md` is the map.

#![doc(hidden)]

#[cfg(panic = "abort")]
#[cfg(not(fuzzing))]
compile_error!("nexus-shell must unwind: it survives a panic in the screen model as a plain relay");

pub mod cli;
pub mod client;
pub mod config;
mod conversation;
mod deliver;
mod detect;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod git;
mod hooks;
mod input;
mod log;
pub mod protocol;
mod proxy;
mod registry;
mod saved;
mod screen;
mod session;
mod sys;
mod tasks;
mod worktree;

pub use {cli::send_main, proxy::shell_main};

/// What lies under [`client`], for those commands of `nexus` that are about the proxy itself: `doctor`, `init`, the
/// manuals, `replay` and the hidden ones. No other front end uses this.
pub mod internals {
    pub use crate::{
        detect::learn::{Learned, Subject},
        hooks::Flavour,
        input::{Classifier, Input},
        proxy::{args as proxy_args, chat::COMMAND as CHAT_COMMAND, ghost::COMMAND as SUGGEST_COMMAND, real_shell},
        registry::{RuntimeFolderError, TerminalFiles},
        screen::Screen,
        session::{
            learn::{Footage, LearnError, learn},
            replay::replay,
        },
        sys::{Wait, name_service, own_program, passwd_shell, signals, tty, wait},
        tasks::{launch::COMMAND as SUPERVISE_COMMAND, supervise},
    };
}
