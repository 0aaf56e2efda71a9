//! Tells the proxy of our own terminal about the one that we show, so that its title and its row say what is on its screen.

use crate::{
    client::{
        fleet::{self, News},
        local::link::{self, Link},
        lock, own,
        peer::Peer,
    },
    protocol::wire::{Query, Reply},
    registry,
};
use std::{
    slice,
    sync::{Arc, Mutex},
    thread,
};

/// This goes on in a thread, until the process ends.
pub fn tell_own_terminal(shown: &Peer) {
    let Some(own) = own::window().filter(|own| own.can_be_kept()) else { return };
    let open: Arc<Mutex<Option<Link>>> = Arc::default();
    let tell = move |peer: &Peer| {
        let Some(own) = registry::find(&own.id) else { return };
        let mut terminal = Box::new(peer.terminal.clone());
        terminal.name = peer.label();
        // The last connection closes only after the new one counts.
        if let Ok(mut link) = link::connect(&own, &Query::Showing { terminal })
            && link.expect(&own).is_ok()
        {
            *lock(&open) = Some(link);
        }
    };
    let shown = shown.clone();
    if let Ok(entry) = shown.registration() {
        thread::spawn(move || {
            let Ok(mut link) = link::connect(&entry, &Query::Watch { output: false }) else { return };
            while let Ok(Reply::State(terminal)) = link.next(None) {
                tell(&Peer::here(*terminal));
            }
        });
    } else {
        let id = shown.terminal.id;
        fleet::watch(slice::from_ref(&shown.machine), move |news| match news {
            News::Terminal { peer, .. } if peer.terminal.id == id => tell(&peer),
            _ => {}
        });
    }
}
