//! Under a flood most lines scroll off before anyone looks. Plain ones go to the history as text, never as cells.

use super::styles::StyleChanges;
use std::collections::VecDeque;

/// The lines at the start of some output that need no layout.
#[derive(Debug, Default, PartialEq)]
pub struct Skimmed<'a> {
    /// How much of the output they are.
    pub length: usize,
    /// Their text, each line ending in `\n`.
    pub text: String,
    pub lines: u64,
    /// The part of the output whose SGR sequences decide the style after them.
    pub styles: &'a [u8],
    /// Those sequences, each with its place in the text.
    pub changes: StyleChanges,
    /// How far the output was looked at. Trying again before this point would find nothing new.
    pub examined: usize,
}

/// Takes whole lines of text and SGR sequences, but not the last `keep` of the run: those stay on the screen.
pub fn skim(output: &[u8], keep: usize) -> Skimmed<'_> {
    let mut text = Vec::with_capacity(output.len());
    // For each of the latest line ends: its place in the output and in the text, and the last style reset before it.
    let mut ends = VecDeque::with_capacity(keep + 2);
    let (mut at, mut reset, mut lines) = (0, 0, 0);
    let mut changes = StyleChanges::default();
    loop {
        let run = text_length(&output[at..]);
        text.extend_from_slice(&output[at..at + run]);
        at += run;
        if let Some(length) = sgr_length(&output[at..]) {
            reset = if matches!(&output[at + 2..at + length], b"m" | b"0m") { at } else { reset };
            changes.add_sgr(text.len(), &output[at..], length);
            at += length;
        } else if output[at..].starts_with(b"\r\n") {
            while text.pop_if(|byte| *byte == b' ').is_some() {}
            changes.trim_to(text.len());
            text.push(b'\n');
            (at, lines) = (at + 2, lines + 1);
            ends.push_back((at, text.len(), reset));
            if ends.len() > keep + 1 {
                ends.pop_front();
            }
        } else {
            break;
        }
    }
    let nothing = Skimmed { examined: at, ..Skimmed::default() };
    let Some(&(length, text_length, reset)) = ends.front().filter(|_| lines > keep) else { return nothing };
    text.truncate(text_length);
    let has_c1_control = memchr::memchr_iter(0xc2, &text).any(|lead| text[lead + 1] < 0xa0);
    match String::from_utf8(text) {
        Ok(text) if !has_c1_control => Skimmed {
            length,
            text,
            lines: (lines - keep) as u64,
            styles: &output[reset..length],
            changes,
            examined: at,
        },
        _ => nothing,
    }
}

/// The number of bytes before the first control character.
fn text_length(bytes: &[u8]) -> usize {
    length_before(bytes, 0)
}

/// The number of bytes before the first that is not printable ASCII.
pub fn ascii_length(bytes: &[u8]) -> usize {
    length_before(bytes, 0x80)
}

/// Looks at eight bytes at a time for a control character, or a byte with the bit `also`.
fn length_before(bytes: &[u8], also: u8) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES * 0x80);
    let (words, rest) = bytes.as_chunks();
    for (index, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let found = below(word, 0x20) | below(word ^ (ONES * 0x7f), 1) | word & (ONES * u64::from(also));
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + rest.iter().take_while(|&&byte| !byte.is_ascii_control() && byte & also == 0).count()
}

/// The length of the SGR sequence that `bytes` start with.
fn sgr_length(bytes: &[u8]) -> Option<usize> {
    let params = bytes.strip_prefix(b"\x1b[")?;
    let count = params.iter().take(64).position(|byte| !matches!(byte, b'0'..=b';'))?;
    (params[count] == b'm').then_some(count + 3)
}
