//! What became of recent sends, kept so that a reply can be collected later.

use crate::protocol::wire::{Receipt, TurnReport};
use std::collections::VecDeque;

const MAX_ENTRIES: usize = 256;
const MAX_OUTPUT: usize = 2 << 20;

#[derive(Debug, Default)]
pub struct Entry {
    send_id: String,
    /// `None` while the request is being typed.
    pub receipt: Option<Receipt>,
    pub turn: Option<TurnReport>,
}

#[derive(Debug, Default)]
pub struct Ledger(VecDeque<Entry>);

impl Ledger {
    pub fn get(&self, send_id: &str) -> Option<&Entry> {
        self.0.iter().rev().find(|entry| entry.send_id == send_id)
    }

    /// Changes an entry and makes it the newest. The oldest go when there are too many or their output is too large.
    pub fn update(&mut self, send_id: &str, change: impl FnOnce(&mut Entry)) {
        let old = self.0.iter().position(|entry| entry.send_id == send_id).and_then(|at| self.0.remove(at));
        let mut entry = old.unwrap_or(Entry { send_id: send_id.into(), ..Entry::default() });
        change(&mut entry);
        self.0.push_back(entry);
        let size = |entries: &VecDeque<Entry>| {
            entries.iter().flat_map(|e| &e.turn).map(|turn| turn.output.len()).sum::<usize>()
        };
        while self.0.len() > MAX_ENTRIES || self.0.len() > 1 && size(&self.0) > MAX_OUTPUT {
            self.0.pop_front();
        }
    }
}
