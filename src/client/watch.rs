//! Following this machine's terminals as they open, change and close.

use super::{
    git,
    link::{Link, Silence},
};
use crate::{
    protocol::{
        clock::ms,
        state::Terminal,
        wire::{Query, Reply},
    },
    registry::{self, Registration},
};
use anyhow::Result;
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use serde::{Deserialize, Serialize};
use std::{
    collections::HashMap,
    path::Path,
    sync::mpsc::{self, Sender},
    thread,
    time::{Duration, Instant},
};

/// A new terminal's folder comes a moment before its state, so the list is read again at growing intervals.
const FIRST_RESCAN: Duration = ms(5);
const LAST_RESCAN: Duration = ms(10_000);
/// How often the list is read where the system cannot tell of changes, as when inotify's quota is used up.
const BLIND_RESCAN: Duration = ms(500);
const RECONNECT: Duration = ms(200);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// It was open when the watch began.
    Present,
    Opened,
    Closed,
    #[serde(other)]
    Changed,
}

impl Event {
    pub fn name(self) -> &'static str {
        ["present", "opened", "closed", "changed"][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub event: Event,
    pub terminal: Terminal,
    pub branch: Option<String>,
}

impl Change {
    fn new(event: Event, terminal: &Terminal) -> Self {
        Self { event, branch: git::branch(Path::new(&terminal.cwd)), terminal: terminal.clone() }
    }
}

enum Sign {
    FolderChanged,
    State(Box<Terminal>),
    Gone(String),
}

/// Tells of the present terminals, then `None`, then of each change. It ends only with an error.
pub fn watch(mut tell: impl FnMut(Option<Change>)) -> Result<()> {
    let (sender, signs) = mpsc::channel();
    let mut watcher = folder_watcher(sender.clone());
    let mut known: HashMap<String, Terminal> = HashMap::new();
    let (mut arrival, mut pause, mut rescan_at) = (Event::Present, FIRST_RESCAN, Some(Instant::now()));
    loop {
        if rescan_at.is_some_and(|at| at <= Instant::now()) {
            let is_watching = watcher.as_mut().is_some_and(watch_roots);
            for entry in registry::list()? {
                if !known.contains_key(&entry.terminal.id) {
                    tell(Some(Change::new(arrival, &entry.terminal)));
                    known.insert(entry.terminal.id.clone(), entry.terminal.clone());
                    let sender = sender.clone();
                    thread::spawn(move || follow(entry, &sender));
                }
            }
            if std::mem::replace(&mut arrival, Event::Opened) == Event::Present {
                tell(None);
            }
            pause = if is_watching { pause * 2 } else { BLIND_RESCAN };
            rescan_at = (pause < LAST_RESCAN).then(|| Instant::now() + pause);
        }
        match signs.recv_timeout(rescan_at.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()))) {
            Ok(Sign::FolderChanged) => {
                pause = FIRST_RESCAN;
                rescan_at = rescan_at.into_iter().chain([Instant::now() + pause]).min();
            }
            Ok(Sign::State(terminal)) => {
                if known.insert(terminal.id.clone(), (*terminal).clone()).as_ref() != Some(&terminal) {
                    tell(Some(Change::new(Event::Changed, &terminal)));
                }
            }
            Ok(Sign::Gone(id)) => {
                known.remove(&id).iter().for_each(|last| tell(Some(Change::new(Event::Closed, last))))
            }
            Err(_) => {}
        }
    }
}

fn folder_watcher(sender: Sender<Sign>) -> Option<RecommendedWatcher> {
    let kinds = notify::Config::default().with_event_kinds(EventKindMask::CREATE | EventKindMask::REMOVE);
    RecommendedWatcher::new(move |_| drop(sender.send(Sign::FolderChanged)), kinds).ok()
}

/// Returns whether every new terminal will be noticed. A folder must exist to be watched, also after it was removed.
fn watch_roots(watcher: &mut RecommendedWatcher) -> bool {
    let mut watch =
        |root: &Path| registry::make_private(root).is_ok() && watcher.watch(root, RecursiveMode::NonRecursive).is_ok();
    registry::roots().iter().filter(|root| !watch(root)).count() == 0
}

/// Passes on a terminal's states until it closes. A proxy drops a reader that is slow, so a closed link proves nothing.
fn follow(entry: Registration, sender: &Sender<Sign>) {
    loop {
        if let Ok(mut link) = Link::open(&entry, &Query::Watch { output: false }) {
            loop {
                match link.next(None) {
                    Ok(Reply::State(terminal)) => drop(sender.send(Sign::State(terminal))),
                    Err(Silence::Closed) => break,
                    _ => {}
                }
            }
        }
        if registry::find(&entry.terminal.id).is_none() {
            return drop(sender.send(Sign::Gone(entry.terminal.id)));
        }
        thread::sleep(RECONNECT);
    }
}
