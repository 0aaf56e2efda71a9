//! Following this machine's terminals as they open, change and close.

use super::link::{Link, Silence};
use crate::{
    client::call::{ChangeKind, TerminalChange},
    git,
    protocol::{
        clock::ms,
        state::Terminal,
        wire::{Query, Reply},
    },
    registry::{self, Registration},
};
use anyhow::Result;
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use std::{
    collections::HashMap,
    path::Path,
    sync::mpsc::{self, Sender},
    thread,
    time::{Duration, Instant},
};

/// A new terminal's folder comes a moment before its state, so the list is read again at intervals that double from this.
const FIRST_RESCAN: Duration = ms(5);
/// At this interval the reading stops until a folder changes, so that an idle watch never wakes.
const LAST_RESCAN: Duration = ms(10_000);
/// How often the list is read where the system cannot tell of changes, as when inotify's quota is used up.
const BLIND_RESCAN: Duration = ms(500);
/// The pause before connecting again to a proxy that has dropped us, so that one that keeps doing so costs little.
const RECONNECT: Duration = ms(200);

/// What the watching threads tell the one that reports.
enum Sighting {
    FolderChanged,
    State(Box<Terminal>),
    Gone { id: String },
}

/// Tells of the present terminals, then `None`, then of each change. It ends only with an error.
pub fn watch(mut tell: impl FnMut(Option<TerminalChange>)) -> Result<()> {
    let (sender, sightings) = mpsc::channel();
    let mut watcher = folder_watcher(sender.clone());
    let mut known: HashMap<String, Terminal> = HashMap::new();
    // What a terminal that is not known yet is reported as.
    let mut arrival = ChangeKind::Present;
    let mut pause = FIRST_RESCAN;
    let mut rescan_at = Some(Instant::now());
    loop {
        if rescan_at.is_some_and(|at| at <= Instant::now()) {
            let is_watching = watcher.as_mut().is_some_and(watch_roots);
            for entry in registry::list()? {
                if !known.contains_key(&entry.terminal.id) {
                    tell(Some(change(arrival, &entry.terminal)));
                    known.insert(entry.terminal.id.clone(), entry.terminal.clone());
                    let sender = sender.clone();
                    thread::spawn(move || follow(entry, &sender));
                }
            }
            if arrival == ChangeKind::Present {
                arrival = ChangeKind::Opened;
                tell(None);
            }
            pause = if is_watching { pause * 2 } else { BLIND_RESCAN };
            rescan_at = (pause < LAST_RESCAN).then(|| Instant::now() + pause);
        }
        let until_rescan = rescan_at.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
        match sightings.recv_timeout(until_rescan) {
            Ok(Sighting::FolderChanged) => {
                pause = FIRST_RESCAN;
                let soon = Instant::now() + pause;
                rescan_at = Some(rescan_at.map_or(soon, |at| at.min(soon)));
            }
            Ok(Sighting::State(terminal)) => {
                if known.get(&terminal.id) != Some(&terminal) {
                    tell(Some(change(ChangeKind::Changed, &terminal)));
                    known.insert(terminal.id.clone(), *terminal);
                }
            }
            Ok(Sighting::Gone { id }) => {
                if let Some(last) = known.remove(&id) {
                    tell(Some(change(ChangeKind::Closed, &last)));
                }
            }
            Err(_) => {}
        }
    }
}

fn change(event: ChangeKind, terminal: &Terminal) -> TerminalChange {
    TerminalChange { event, branch: git::branch(Path::new(&terminal.cwd)), terminal: terminal.clone() }
}

fn folder_watcher(sender: Sender<Sighting>) -> Option<RecommendedWatcher> {
    let kinds = notify::Config::default().with_event_kinds(EventKindMask::CREATE | EventKindMask::REMOVE);
    RecommendedWatcher::new(move |_| drop(sender.send(Sighting::FolderChanged)), kinds).ok()
}

/// Returns whether every new terminal will be noticed. A folder must exist to be watched, also after it was removed.
fn watch_roots(watcher: &mut RecommendedWatcher) -> bool {
    let mut watches_all = true;
    for root in registry::roots() {
        watches_all &=
            registry::make_private(&root).is_ok() && watcher.watch(&root, RecursiveMode::NonRecursive).is_ok();
    }
    // When the host's name changes, new terminals appear in one of these.
    for folder in registry::folder_of_hosts().into_iter().chain(registry::roots_of_other_names()) {
        let _ = watcher.watch(&folder, RecursiveMode::NonRecursive);
    }
    watches_all
}

/// Passes on a terminal's states until it closes. A proxy drops a reader that is slow, so a closed link proves nothing.
fn follow(entry: Registration, sender: &Sender<Sighting>) {
    loop {
        if let Ok(mut link) = Link::open(&entry, &Query::Watch { output: false }) {
            loop {
                match link.next(None) {
                    Ok(Reply::State(terminal)) => drop(sender.send(Sighting::State(terminal))),
                    Err(Silence::Closed) => break,
                    _ => {}
                }
            }
        }
        if registry::find(&entry.terminal.id).is_none() {
            let _ = sender.send(Sighting::Gone { id: entry.terminal.id });
            return;
        }
        thread::sleep(RECONNECT);
    }
}
