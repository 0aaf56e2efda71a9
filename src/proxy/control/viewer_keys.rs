//! What viewers type. It may have to wait, and the interrupt key overtakes it.

use super::ControlClients;
use crate::input::Typist;
use std::mem;

/// A viewer with this many keys waiting is not read, so the rest waits in its socket and in its own terminal.
const MAX_WAITING_KEYS: usize = 64 << 10;
const DROPPING: &str =
    "\r\n[nexus: the program has not taken your keys; the rest are dropped until you press Ctrl-C]\r\n";

/// What a viewer has typed and the program has had no room for.
#[derive(Default)]
pub(super) struct ViewerKeys {
    waiting: Vec<u8>,
    intake: Intake,
    typist: Typist,
    /// The viewer has pressed something since this was last taken.
    pub has_pressed: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Intake {
    #[default]
    Keeping,
    /// Nothing after a gap is kept, since it could make another command of what came before.
    DroppingUntil { interrupt: u8 },
    /// The viewer has left, and all that it typed has been read.
    Ended,
}

impl ViewerKeys {
    pub fn wants_more(&self) -> bool {
        self.intake != Intake::Ended && !self.is_full()
    }

    fn is_full(&self) -> bool {
        self.intake == Intake::Keeping && self.waiting.len() >= MAX_WAITING_KEYS
    }

    pub fn add(&mut self, mut keys: &[u8]) {
        if let Intake::DroppingUntil { interrupt } = self.intake {
            let Some(at) = memchr::memchr(interrupt, keys) else { return };
            keys = &keys[at..];
            self.intake = Intake::Keeping;
        }
        self.has_pressed |= self.typist.follow(keys);
        self.waiting.extend(keys);
    }

    pub fn end(&mut self) {
        self.intake = Intake::Ended;
        self.waiting.extend(self.typist.leave());
    }

    pub fn are_all_passed_on(&self) -> bool {
        self.intake == Intake::Ended && self.waiting.is_empty()
    }
}

impl ControlClients {
    pub fn has_viewers_keys(&self) -> bool {
        self.all.iter().any(|client| !client.keys.waiting.is_empty())
    }

    /// Whether a viewer has so many keys waiting that it is not read.
    pub fn has_unread_viewer(&self) -> bool {
        self.all.iter().any(|client| client.keys.is_full())
    }

    pub fn take_viewers_keys(&mut self) -> Vec<u8> {
        self.all.iter_mut().flat_map(|client| mem::take(&mut client.keys.waiting)).collect()
    }

    /// If a viewer has pressed the interrupt key, returns that and what it typed next. All other keys that wait are
    /// discarded, as the kernel discards those that it has.
    pub fn take_viewers_keys_from(&mut self, interrupt: u8) -> Vec<u8> {
        let from_interrupt = self.all.iter_mut().find_map(|client| {
            let at = memchr::memrchr(interrupt, &client.keys.waiting)?;
            Some(mem::take(&mut client.keys.waiting).split_off(at))
        });
        let Some(keys) = from_interrupt else { return Vec::new() };
        // The rest of another viewer's paste must not go to the shell that comes back.
        self.drop_viewers_keys_until(interrupt);
        for client in &mut self.all {
            client.keys.waiting.clear();
        }
        keys
    }

    /// Reads the viewers that are not read, only to find their interrupt key, and tells them so.
    pub fn drop_viewers_keys_until(&mut self, interrupt: u8) {
        for client in self.all.iter_mut().filter(|client| client.keys.is_full()) {
            client.keys.intake = Intake::DroppingUntil { interrupt };
            client.write(DROPPING.as_bytes());
        }
    }
}
