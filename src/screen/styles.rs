//! The styles of the history's text, kept beside it within a budget of their own. The oldest lines lose theirs first.
//!
//! An offset counts the bytes that the history has ever had, without the marks of wrapped rows. So it holds through
//! trimming and re-wrapping.

use super::cell::Style;
use std::collections::VecDeque;

const BUDGET: usize = 128 << 10;
/// A stretch is closed at this size, since the oldest is dropped whole.
const MAX_STRETCH: usize = 4 << 10;
/// After this much text in one style, a new stretch is smaller than the distance written out.
const MAX_DISTANCE: u64 = 4 << 10;
/// In a distance, this byte counts for itself and is followed by more.
const MORE: u8 = 0xff;
/// Comes before a whole style. No SGR sequence has this byte.
const WHOLE: u8 = 0;

/// Changes of style. Each is its distance from the one before, and then either a whole style or an SGR sequence
/// without its `ESC [`. A flood's sequences are only copied here, and parsed if someone attaches.
#[derive(Debug, Default, PartialEq)]
pub struct StyleChanges {
    bytes: Vec<u8>,
    /// Where the last one is, from the start of the stretch.
    last: u64,
}

impl StyleChanges {
    pub fn add_sgr(&mut self, at: usize, sequence: &[u8]) {
        self.add_distance(at as u64);
        self.bytes.extend_from_slice(&sequence[2..]);
    }

    fn add_style(&mut self, at: u64, style: Style) {
        self.add_distance(at);
        if style == Style::default() {
            self.bytes.push(b'm');
        } else {
            self.bytes.push(WHOLE);
            self.bytes.extend(style.to_bytes());
        }
    }

    fn add_distance(&mut self, at: u64) {
        let mut distance = at - self.last;
        while distance >= MORE.into() {
            self.bytes.push(MORE);
            distance -= u64::from(MORE);
        }
        self.bytes.push(distance as u8);
        self.last = at;
    }
}

/// The styles from one offset up to the start of the next stretch.
#[derive(Debug)]
struct Stretch {
    start: u64,
    first_style: Style,
    changes: StyleChanges,
}

impl Stretch {
    fn size(&self) -> usize {
        size_of::<Self>() + self.changes.bytes.len()
    }

    /// Adds its changes that are before `end`.
    fn read(&self, end: u64, found: &mut Vec<StyleFrom>) {
        let mut next = StyleFrom { offset: self.start, style: self.first_style };
        let mut rest = &self.changes.bytes[..];
        while next.offset < end {
            found.push(next);
            let Some(more) = rest.iter().position(|&byte| byte != MORE) else { return };
            next.offset += more as u64 * u64::from(MORE) + u64::from(rest[more]);
            rest = &rest[more + 1..];
            if let Some((style, after)) = rest.strip_prefix(&[WHOLE]).and_then(<[u8]>::split_first_chunk) {
                next.style = Style::from_bytes(*style);
                rest = after;
            } else if let Some(length) = memchr::memchr(b'm', rest) {
                next.style.apply_written(&rest[..length]);
                rest = &rest[length + 1..];
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct StyleFrom {
    offset: u64,
    style: Style,
}

#[derive(Debug)]
pub struct HistoryStyles {
    stretches: VecDeque<Stretch>,
    size: usize,
    /// The style at the end of the text. `None` if it is not known without parsing, so the last stretch cannot go on.
    present: Option<Style>,
}

impl Default for HistoryStyles {
    fn default() -> Self {
        Self { stretches: VecDeque::new(), size: 0, present: Some(Style::default()) }
    }
}

impl HistoryStyles {
    /// The text from this offset on has this style.
    pub fn set(&mut self, offset: u64, style: Style) {
        if self.present == Some(style) {
            return;
        }
        let can_go_on = |last: &&mut Stretch| {
            self.present.is_some()
                && last.size() < MAX_STRETCH
                && offset - last.start - last.changes.last < MAX_DISTANCE
        };
        if let Some(last) = self.stretches.back_mut().filter(can_go_on) {
            self.size -= last.size();
            last.changes.add_style(offset - last.start, style);
            self.size += last.size();
        } else {
            self.begin(Stretch { start: offset, first_style: style, changes: StyleChanges::default() });
        }
        self.present = Some(style);
    }

    /// The text from this offset on was not laid out. `changes` may go on beyond its end.
    pub fn set_skimmed(&mut self, start: u64, first_style: Style, changes: StyleChanges) {
        if changes.bytes.is_empty() {
            self.set(start, first_style);
        } else {
            self.begin(Stretch { start, first_style, changes });
            self.present = None;
        }
    }

    fn begin(&mut self, stretch: Stretch) {
        if let Some(last) = self.stretches.back_mut() {
            last.changes.bytes.shrink_to_fit();
        }
        self.size += stretch.size();
        while self.size > BUDGET
            && let Some(oldest) = self.stretches.pop_front()
        {
            self.size -= oldest.size();
        }
        self.stretches.push_back(stretch);
    }

    /// The text from this offset on has been taken back.
    pub fn truncate(&mut self, offset: u64) {
        while let Some(last) = self.stretches.pop_back_if(|last| last.start >= offset) {
            self.size -= last.size();
        }
        self.present = None;
    }

    /// For reading the text from `start` up to `end`.
    pub fn reader(&self, start: u64, end: u64) -> StyleReader {
        let first = self.stretches.partition_point(|stretch| stretch.start <= start).saturating_sub(1);
        let mut changes = Vec::new();
        for (index, stretch) in self.stretches.iter().enumerate().skip(first) {
            stretch.read(self.stretches.get(index + 1).map_or(end, |next| next.start), &mut changes);
        }
        StyleReader { changes: changes.into(), offset: start, style: Style::default() }
    }
}

/// Goes through the history's text in order, and gives it its styles.
pub struct StyleReader {
    changes: VecDeque<StyleFrom>,
    offset: u64,
    style: Style,
}

impl StyleReader {
    /// Cuts the next text into pieces of one style.
    pub fn read<'a>(&mut self, mut text: &'a str, mut take: impl FnMut(Style, &'a str)) {
        while !text.is_empty() {
            while let Some(change) = self.changes.pop_front_if(|change| change.offset <= self.offset) {
                self.style = change.style;
            }
            let length = self.changes.front().map_or(text.len(), |next| (next.offset - self.offset) as usize);
            let (piece, rest) = text.split_at(text.ceil_char_boundary(length));
            take(self.style, piece);
            self.offset += piece.len() as u64;
            text = rest;
        }
    }
}
