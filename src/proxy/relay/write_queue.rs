//! Writing to a descriptor that must not be waited for.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, Write},
};

/// How much memory an empty queue keeps.
const IDLE_CAPACITY: usize = 8 << 10;

/// The bytes that a descriptor has not taken yet.
#[derive(Default)]
pub struct WriteQueue {
    pub pending: VecDeque<u8>,
}

impl WriteQueue {
    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    /// Writes what can be written now, older bytes first, and keeps the rest. After an error nothing is kept.
    pub fn send(&mut self, mut file: &File, mut bytes: &[u8]) -> io::Result<()> {
        loop {
            let has_older = !self.pending.is_empty();
            let next = if has_older { self.pending.as_slices().0 } else { bytes };
            if next.is_empty() {
                break;
            }
            match file.write(next) {
                Ok(0) => break,
                Ok(count) if has_older => drop(self.pending.drain(..count)),
                Ok(count) => bytes = &bytes[count..],
                Err(error) if is_temporary(&error) => break,
                Err(error) => {
                    self.pending.clear();
                    return Err(error);
                }
            }
        }
        self.pending.extend(bytes);
        if self.pending.is_empty() {
            self.pending.shrink_to(IDLE_CAPACITY);
        }
        Ok(())
    }
}

pub fn is_temporary(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}
