//! Select, send, wait and read: the one API under every front end.

pub mod bridge;
pub mod call;
pub mod collect;
pub mod conversation;
pub mod fleet;
mod git;
pub mod history;
pub mod jump;
pub mod kill;
pub mod link;
pub mod machine;
pub mod plan;
pub mod select;
pub mod send;
mod ssh;
pub mod stop;
pub mod wait;
pub mod watch;

use crate::{config, detect::Catalog, registry, sys::lock};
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
