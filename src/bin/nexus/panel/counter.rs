//! Counting the lines that each checkout has added and removed.
//!
//! A machine has one thread for this, which runs one git at a time and sleeps until it is asked. However many terminals
//! ask, a checkout is counted once in a round, and every terminal in it gets the result.

use super::event::PanelEvent;
use crate::client::peer::Peer;
use std::{
    collections::HashMap,
    iter,
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver, Sender},
    thread,
    time::{Duration, Instant},
};

/// After a round it rests for as long as that took, within these bounds, so that a busy fleet does not keep git running.
const LEAST_REST: Duration = Duration::from_millis(500);
const MOST_REST: Duration = Duration::from_secs(10);

pub struct ChangeCounter {
    events: Sender<PanelEvent>,
    /// By the machine's name.
    threads: HashMap<String, Sender<Peer>>,
}

impl ChangeCounter {
    pub fn new(events: &Sender<PanelEvent>) -> Self {
        Self { events: events.clone(), threads: HashMap::new() }
    }

    pub fn ask(&mut self, peer: Peer) {
        let requests = self.threads.entry(peer.machine.name().into()).or_insert_with(|| {
            let (requests, inbox) = mpsc::channel();
            let events = self.events.clone();
            thread::spawn(move || serve(&inbox, &events));
            requests
        });
        let _ = requests.send(peer);
    }
}

fn serve(inbox: &Receiver<Peer>, events: &Sender<PanelEvent>) {
    // The top of the checkout that each folder was last found in.
    let mut tops: HashMap<String, PathBuf> = HashMap::new();
    while let Ok(first) = inbox.recv() {
        let began = Instant::now();
        let mut round: Vec<(PathBuf, Peer)> = Vec::new();
        for peer in iter::once(first).chain(inbox.try_iter()) {
            let folder = &peer.terminal.cwd;
            let top = top_here(&peer).or_else(|| tops.get(folder).cloned()).unwrap_or_else(|| folder.into());
            tops.insert(folder.clone(), top.clone());
            if round.iter().all(|(known, _)| *known != top) {
                round.push((top, peer));
            }
        }
        for (top, peer) in round {
            // A row just shows no figures; `d` gives the cause.
            let changes = peer.checkout().changes(None).ok();
            let folders = tops.iter().filter(|(_, known)| **known == top).map(|(folder, _)| folder.clone()).collect();
            if let Some(changes) = changes.as_ref().filter(|_| peer.machine.host().is_some()) {
                tops.insert(peer.terminal.cwd, changes.path.clone().into());
            }
            let _ = events.send(PanelEvent::Counted { machine: peer.machine, folders, changes });
        }
        thread::sleep(began.elapsed().clamp(LEAST_REST, MOST_REST));
    }
}

/// On another machine only a count tells where the top is.
fn top_here(peer: &Peer) -> Option<PathBuf> {
    if peer.machine.host().is_some() {
        return None;
    }
    Path::new(&peer.terminal.cwd).ancestors().find(|folder| folder.join(".git").exists()).map(Into::into)
}
