//! The styles of the history's text, kept beside it within a budget of their own. The oldest lines lose theirs first.
//!
//! An offset counts the bytes that the history has ever had, without the marks of wrapped rows. So it holds through
//! trimming and re-wrapping.

use super::{cell::Style, skim::append};
use std::{collections::VecDeque, mem};

const BUDGET: usize = 128 << 10;
const MAX_STRETCHES: usize = 1024;
/// A stretch is closed at this size, since the oldest is dropped whole.
const MAX_STRETCH: usize = 4 << 10;
/// After this much text in one style, a new stretch is smaller than the distance written out.
const MAX_DISTANCE: u64 = 4 << 10;
/// In a distance, this byte counts for itself and is followed by more.
const MORE: u8 = 0xff;
/// Comes before a whole style. No SGR sequence has this byte.
const WHOLE: u8 = 0;
/// Comes before a distance that leads back.
const BACK: u8 = 1;
/// Most SGR sequences are within this length, and copying a fixed length takes no call.
const SHORT: usize = 24;

/// Changes of style. Each is its distance from the one before, and then either a whole style or an SGR sequence
/// without its `ESC [`. A flood's sequences are only copied here, and parsed if someone attaches.
#[derive(Debug, Default, PartialEq)]
pub struct StyleChanges {
    bytes: Vec<u8>,
    /// Where the last one is, from the start of the stretch.
    last: usize,
}

impl StyleChanges {
    /// Adds the sequence of this length that `output` starts with. `at` is its place in the text.
    #[inline]
    pub fn add_sgr(&mut self, at: usize, output: &[u8], length: usize) {
        if self.bytes.capacity() == 0 {
            self.bytes.reserve(output.len() + SHORT);
        }
        self.add_distance(at);
        append::<SHORT>(&mut self.bytes, &output[2..], length - 2);
    }

    /// Blanks have been trimmed off the text, which now has this length. Changes among them move to its end.
    pub fn trim_to(&mut self, length: usize) {
        if self.last > length {
            self.bytes.extend([0, BACK]);
            self.bytes.extend(((self.last - length) as u32).to_le_bytes());
            self.last = length;
        }
    }

    fn add_style(&mut self, at: usize, style: Style) {
        self.add_distance(at);
        if style == Style::default() {
            self.bytes.push(b'm');
        } else {
            self.bytes.push(WHOLE);
            self.bytes.extend(style.to_bytes());
        }
    }

    #[inline]
    fn add_distance(&mut self, at: usize) {
        let mut distance = at - self.last;
        while distance >= MORE.into() {
            self.bytes.push(MORE);
            distance -= usize::from(MORE);
        }
        self.bytes.push(distance as u8);
        self.last = at;
    }
}

#[derive(Clone, Copy, Debug)]
struct StyleFrom {
    offset: u64,
    style: Style,
}

/// Adds `next`, and the changes that follow from it, to `found`. Each takes the place of any that are not before it.
fn decode(mut next: StyleFrom, mut changes: &[u8], found: &mut Vec<StyleFrom>) {
    loop {
        while found.pop_if(|earlier| earlier.offset >= next.offset).is_some() {}
        found.push(next);
        let Some(more) = changes.iter().position(|&byte| byte != MORE) else { return };
        next.offset += more as u64 * u64::from(MORE) + u64::from(changes[more]);
        changes = &changes[more + 1..];
        if let Some((style, rest)) = changes.strip_prefix(&[WHOLE]).and_then(<[u8]>::split_first_chunk) {
            next.style = Style::from_bytes(*style);
            changes = rest;
        } else if let Some((distance, rest)) = changes.strip_prefix(&[BACK]).and_then(<[u8]>::split_first_chunk) {
            next.offset -= u64::from(u32::from_le_bytes(*distance));
            changes = rest;
        } else if let Some(length) = memchr::memchr(b'm', changes) {
            next.style.apply_written(&changes[..length]);
            changes = &changes[length + 1..];
        }
    }
}

/// The styles from one offset up to the start of the next stretch.
#[derive(Debug)]
struct Stretch {
    first: StyleFrom,
    /// How many bytes its changes take.
    length: usize,
}

#[derive(Debug)]
pub struct HistoryStyles {
    stretches: VecDeque<Stretch>,
    /// The changes of all stretches. As one ring, they leave no holes in the heap.
    changes: VecDeque<u8>,
    /// The last change. `None` if it is not known without parsing, so that the last stretch cannot go on.
    present: Option<StyleFrom>,
    /// Where a change is put together, so that its memory is used again.
    scratch: Vec<u8>,
}

impl Default for HistoryStyles {
    fn default() -> Self {
        let present = Some(StyleFrom { offset: 0, style: Style::default() });
        Self { stretches: VecDeque::new(), changes: VecDeque::new(), present, scratch: Vec::new() }
    }
}

impl HistoryStyles {
    /// The text from this offset on has this style.
    pub fn set(&mut self, offset: u64, style: Style) {
        let has_room = self.stretches.back().is_some_and(|last| last.length < MAX_STRETCH);
        match self.present {
            Some(present) if present.style == style => return,
            Some(present) if has_room && offset - present.offset < MAX_DISTANCE => {
                let mut change = StyleChanges { bytes: mem::take(&mut self.scratch), last: 0 };
                change.bytes.clear();
                change.add_style((offset - present.offset) as usize, style);
                self.append(&change.bytes);
                self.scratch = change.bytes;
            }
            _ => self.begin(offset, style),
        }
        self.present = Some(StyleFrom { offset, style });
    }

    /// The text from this offset on was not laid out. `changes` may go on beyond its end.
    pub fn set_skimmed(&mut self, offset: u64, first_style: Style, changes: StyleChanges) {
        if changes.bytes.is_empty() {
            self.set(offset, first_style);
        } else {
            self.begin(offset, first_style);
            self.append(&changes.bytes);
            self.present = None;
        }
    }

    fn begin(&mut self, offset: u64, style: Style) {
        if self.stretches.len() == MAX_STRETCHES {
            self.drop_oldest();
        }
        self.stretches.push_back(Stretch { first: StyleFrom { offset, style }, length: 0 });
    }

    /// Adds changes to the last stretch.
    fn append(&mut self, changes: &[u8]) {
        while self.changes.len() + changes.len() > BUDGET && self.stretches.len() > 1 {
            self.drop_oldest();
        }
        if self.changes.capacity() == 0 {
            self.changes.reserve_exact(BUDGET);
        }
        self.changes.extend(changes);
        if let Some(last) = self.stretches.back_mut() {
            last.length += changes.len();
        }
    }

    fn drop_oldest(&mut self) {
        if let Some(oldest) = self.stretches.pop_front() {
            self.changes.drain(..oldest.length);
        }
    }

    /// The text from this offset on has been taken back.
    pub fn truncate(&mut self, offset: u64) {
        while let Some(last) = self.stretches.pop_back_if(|last| last.first.offset >= offset) {
            self.changes.truncate(self.changes.len() - last.length);
        }
        self.present = None;
    }

    /// For reading the text from this offset on.
    pub fn reader(&self, offset: u64) -> StyleReader {
        let first = self.stretches.partition_point(|stretch| stretch.first.offset <= offset).saturating_sub(1);
        let mut at: usize = self.stretches.range(..first).map(|stretch| stretch.length).sum();
        let mut changes = Vec::new();
        for stretch in self.stretches.range(first..) {
            let encoded: Vec<u8> = self.changes.range(at..at + stretch.length).copied().collect();
            decode(stretch.first, &encoded, &mut changes);
            at += stretch.length;
        }
        StyleReader { changes }
    }
}

/// Gives the history's text its styles.
pub struct StyleReader {
    changes: Vec<StyleFrom>,
}

impl StyleReader {
    /// Cuts the text that is at this offset into pieces of one style.
    pub fn read<'a>(&self, mut offset: u64, mut text: &'a str, mut take: impl FnMut(Style, &'a str)) {
        while !text.is_empty() {
            let (past, coming) = self.changes.split_at(self.changes.partition_point(|change| change.offset <= offset));
            let length = coming.first().map_or(text.len(), |next| (next.offset - offset) as usize);
            let (piece, rest) = text.split_at(text.ceil_char_boundary(length));
            take(past.last().map_or(Style::default(), |change| change.style), piece);
            offset += piece.len() as u64;
            text = rest;
        }
    }
}
