//! The one API under the command line, the panel and MCP.
//!
//! A front end finds terminals with [`fleet`] and [`select`], or opens one with [`spawn`], and gets a [`peer::Peer`] for
//! each. What can be done to a terminal is a method in [`peer`], and what can be done to a task is one in [`tasks`].
//! Under that, a request is a `call`, which `local` carries out and `remote` takes to another machine.

pub mod answer;
pub mod attach;
mod call;
pub mod checkout;
pub mod close;
pub mod collect;
pub mod fleet;
pub mod goal;
pub mod history;
pub mod jump;
pub mod kill;
mod local;
pub mod log;
pub mod logout;
pub mod machine;
pub mod messages;
pub mod own;
pub mod payload;
pub mod peer;
pub mod plan;
pub mod queue;
pub mod record;
mod remote;
pub mod report;
pub mod restore;
pub mod select;
pub mod servers;
pub mod spawn;
pub mod start;
pub mod stop;
pub mod tasks;
mod tmux;

pub use crate::sys::lock;
pub use remote::{bridge::serve as serve_bridge, jump::become_shell_if_asked};

use crate::{config, detect::Catalog, registry};
use std::thread;

/// The profiles as a proxy started now would see them.
pub fn catalog() -> Catalog {
    Catalog::new(&config::profiles_folder().as_deref().map(registry::profile_sources).unwrap_or_default())
}

/// Serves all at the same time, so that a slow terminal delays no other. The results keep the items' order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(usize, &T) -> R + Sync) -> Vec<R> {
    if let [only] = items {
        return vec![work(0, only)];
    }
    thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> =
            items.iter().enumerate().map(|(index, item)| scope.spawn(move || work(index, item))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

/// Like [`in_parallel`], for work that keeps a processor busy: only a few items are served at a time.
pub fn in_batches<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let at_once = 2 * thread::available_parallelism().map_or(1, usize::from);
    items.chunks(at_once).flat_map(|batch| in_parallel(batch, |_, item| work(item))).collect()
}
