//! Following the selected terminal's screen and its entries in the log, each from a thread of its own.

use super::{event::PanelEvent, model::PanelModel};
use crate::{
    client::{
        log::{LogQuery, LogUpdate},
        peer::Peer,
        stop::Stop,
    },
    protocol::log::Entry,
};
use std::{sync::mpsc::Sender, thread};

/// How many entries of the log are asked for.
const MAX_TURNS: usize = 50;

#[derive(Default)]
pub struct Feeds {
    pictures: Option<Feed>,
    turns: Option<Feed>,
}

/// The terminal whose pictures or turns are coming.
struct Feed {
    id: String,
    stop: Stop,
}

impl Feeds {
    pub fn follow(&mut self, model: &PanelModel, events: &Sender<PanelEvent>) {
        let selected = model.current().map(|row| &row.peer);
        switch(&mut self.pictures, selected, events, feed_pictures);
        switch(&mut self.turns, selected.filter(|_| model.shows_turns), events, feed_turns);
    }
}

/// Stops a feed of any terminal but the wanted one, and starts one of that.
fn switch(
    feed: &mut Option<Feed>,
    wanted: Option<&Peer>,
    events: &Sender<PanelEvent>,
    run: fn(&Peer, &Stop, &dyn Fn(PanelEvent)),
) {
    if wanted.map(|peer| &peer.terminal.id) == feed.as_ref().map(|feed| &feed.id) {
        return;
    }
    if let Some(old) = feed.take() {
        old.stop.stop();
    }
    let Some(peer) = wanted.cloned() else { return };
    let stop = Stop::default();
    *feed = Some(Feed { id: peer.terminal.id.clone(), stop: stop.clone() });
    let events = events.clone();
    thread::spawn(move || run(&peer, &stop, &|event| drop(events.send(event))));
}

fn feed_pictures(peer: &Peer, stop: &Stop, tell: &dyn Fn(PanelEvent)) {
    let id = &peer.terminal.id;
    let result = peer.pictures(stop, |picture| tell(PanelEvent::Picture(id.clone(), Ok(picture))));
    if let Err(error) = result
        && !stop.has_come()
    {
        tell(PanelEvent::Picture(id.clone(), Err(error.to_string())));
    }
}

fn feed_turns(peer: &Peer, stop: &Stop, tell: &dyn Fn(PanelEvent)) {
    let id = &peer.terminal.id;
    let query = LogQuery { targets: vec![id.clone()], limit: Some(MAX_TURNS), follow: true, ..LogQuery::default() };
    let mut entries: Vec<Entry> = Vec::new();
    let result = peer.machine.read_log(&query, stop, |update| match update {
        LogUpdate::Entry(entry) => {
            // One that was under way comes again when it has ended.
            entries.retain(|known| known.id != entry.id);
            entries.push(*entry);
            entries.drain(..entries.len().saturating_sub(MAX_TURNS));
        }
        LogUpdate::Gap(gap) => tell(PanelEvent::Notice(gap)),
        LogUpdate::UpToDate => tell(PanelEvent::Turns(id.clone(), Ok(entries.clone()))),
    });
    if let Err(error) = result {
        tell(PanelEvent::Turns(id.clone(), Err(format!("{error:#}"))));
    }
}
