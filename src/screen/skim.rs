//! Under a flood most lines scroll off before anyone looks. Plain ones go to the history as text, never as cells.

use super::styles::StyleChanges;
use std::collections::VecDeque;

/// Most text between two colours is within this length, and copying a fixed length takes no call.
const SHORT: usize = 16;
const ONES: u128 = u128::MAX / 0xff;
const HIGH_BITS: u128 = ONES * 0x80;

/// The lines at the start of some output that need no layout.
#[derive(Debug, Default, PartialEq)]
pub struct Skimmed<'a> {
    /// How much of the output they are.
    pub length: usize,
    /// Their text, each line ending in `\n`.
    pub text: &'a str,
    pub lines: u64,
    /// The part of the output whose SGR sequences decide the style after them.
    pub styles: &'a [u8],
    /// Those sequences, each with its place in the text.
    pub changes: StyleChanges,
    /// How far the output was looked at. Trying again before this point would find nothing new.
    pub examined: usize,
}

/// Takes whole lines of text and SGR sequences, but not the last `keep` of the run: those stay on the screen.
/// `text` is an empty place for their text.
pub fn skim<'a>(output: &'a [u8], keep: usize, text: &'a mut Vec<u8>) -> Skimmed<'a> {
    text.reserve(output.len() + SHORT);
    // For each of the latest line ends: its place in the output and in the text, and the last style reset before it.
    let mut ends = VecDeque::with_capacity(keep + 2);
    let (mut at, mut reset, mut lines) = (0, 0, 0);
    let mut changes = StyleChanges::default();
    loop {
        let run = text_length(&output[at..]);
        append::<SHORT>(text, &output[at..], run);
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
    let has_c1_control = memchr::memchr_iter(0xc2, text).any(|lead| text[lead + 1] < 0xa0);
    match simdutf8::basic::from_utf8(text) {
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

/// The number of bytes before the first that is ASCII.
pub fn non_ascii_length(bytes: &[u8]) -> usize {
    position(bytes, |byte| byte.is_ascii(), |word| !word & HIGH_BITS)
}

/// Appends the first `length` of `bytes`. Up to `SHORT` of them are copied at once, and the excess is cut off again.
#[inline]
pub fn append<const SHORT: usize>(to: &mut Vec<u8>, bytes: &[u8], length: usize) {
    let end = to.len() + length;
    match bytes.first_chunk::<SHORT>() {
        Some(&short) if length <= SHORT => to.extend(short),
        _ => to.extend_from_slice(&bytes[..length]),
    }
    to.truncate(end);
}

/// The number of bytes before a control character, or a byte with the bit `also`.
#[inline]
fn length_before(bytes: &[u8], also: u8) -> usize {
    let is_end = |byte: u8| byte.is_ascii_control() || byte & also != 0;
    position(bytes, is_end, |word| {
        below(word, 0x20) | below(word ^ (ONES * 0x7f), 1) | word & (ONES * u128::from(also))
    })
}

/// The length of the SGR sequence that `bytes` start with.
#[inline]
fn sgr_length(bytes: &[u8]) -> Option<usize> {
    let params = bytes.strip_prefix(b"\x1b[")?;
    let is_end = |byte| !matches!(byte, b'0'..=b';');
    let count = position(params, is_end, |word| {
        below(word, b'0') | (word | word.wrapping_add(ONES * (0x7f - 0x3b))) & HIGH_BITS
    });
    (count < 64 && params.get(count) == Some(&b'm')).then_some(count + 3)
}

/// The place of the first byte that `is_end`, or the length. `ends_in` does the same for 16 bytes at once: it sets
/// the high bit of the first such byte, and none before it.
#[inline]
fn position(bytes: &[u8], is_end: impl Fn(u8) -> bool, ends_in: impl Fn(u128) -> u128) -> usize {
    let (words, rest) = bytes.as_chunks();
    for (index, &word) in words.iter().enumerate() {
        let found = ends_in(u128::from_le_bytes(word));
        if found != 0 {
            return index * 16 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 16 + rest.iter().take_while(|&&byte| !is_end(byte)).count()
}

/// Sets the high bit of the first byte that is less than `limit`.
#[inline]
fn below(word: u128, limit: u8) -> u128 {
    word.wrapping_sub(ONES * u128::from(limit)) & !word & HIGH_BITS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_classed_alike_at_every_place() {
        for (byte, at) in (0..=u8::MAX).flat_map(|byte| (0..40).map(move |at| (byte, at))) {
            let among = |usual: u8| {
                let mut bytes = vec![usual; 40];
                bytes[at] = byte;
                bytes
            };
            let end_if = |is_end: bool| if is_end { at } else { 40 };
            assert_eq!(text_length(&among(b' ')), end_if(byte.is_ascii_control()));
            assert_eq!(ascii_length(&among(b'~')), end_if(!matches!(byte, b' '..=b'~')));
            assert_eq!(non_ascii_length(&among(0x80)), end_if(byte.is_ascii()));
            let length = match byte {
                b'0'..=b';' => Some(43),
                b'm' => Some(at + 3),
                _ => None,
            };
            assert_eq!(sgr_length(&[b"\x1b[", &among(b';')[..], b"m"].concat()), length);
        }
    }
}
