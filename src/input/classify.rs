//! Tells keys from mouse events, focus events and replies to queries, and says what each key does to a line.

use super::{PASTE_END, PASTE_START};

const ESC: u8 = 0x1b;
/// A longer sequence, such as a clipboard reply, is handed on in pieces.
const MAX_PENDING: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// Typed or pasted characters; the bytes are the text.
    Text,
    /// One character in an escape sequence.
    EncodedChar,
    Enter,
    /// Ctrl-J: Enter to a shell, a line break to an agent.
    LineFeed,
    Backspace,
    /// Erases some unknown amount.
    Erase,
    /// Moves, recalls or completes: it shows on the screen, and leaves the editor's mode alone.
    Move,
    Tab,
    Interrupt,
    Escape,
    /// May leave the editor in a mode that the screen does not show.
    Other,
    PasteEdge,
    Click,
    /// Mouse motion and the wheel.
    Hover,
    Focus(bool),
    /// The terminal's answer to a query.
    Reply,
    /// A key going up, or a modifier alone.
    Release,
}

impl Input {
    /// Whether a person pressed something. Nothing else is ever held back.
    pub fn is_key(self) -> bool {
        !matches!(self, Self::Hover | Self::Focus(_) | Self::Reply | Self::Release)
    }
}

#[derive(Debug, Default)]
pub struct Classifier {
    pending: Vec<u8>,
    in_paste: bool,
    in_long_reply: bool,
}

impl Classifier {
    /// The start of a sequence whose end has not come.
    pub fn pending(&self) -> &[u8] {
        &self.pending
    }

    pub fn in_paste(&self) -> bool {
        self.in_paste
    }

    pub fn feed(&mut self, bytes: &[u8], mut emit: impl FnMut(Input, &[u8])) {
        let mut all = std::mem::take(&mut self.pending);
        all.extend(bytes);
        let mut rest = &all[..];
        while let Some((input, length)) = self.next(rest) {
            emit(input, &rest[..length]);
            rest = &rest[length..];
        }
        self.pending = rest.into();
    }

    /// Ends the wait for the rest of a sequence: it was Esc, or Alt with a key.
    pub fn give_up(&mut self, mut emit: impl FnMut(Input, &[u8])) {
        match &std::mem::take(&mut self.pending)[..] {
            [] => {}
            bytes @ [ESC] => emit(Input::Escape, bytes),
            bytes => emit(Input::Other, bytes),
        }
        (self.in_paste, self.in_long_reply) = (false, false);
    }

    fn next(&mut self, bytes: &[u8]) -> Option<(Input, usize)> {
        let first = *bytes.first()?;
        let until = |stop: fn(u8) -> bool| bytes[1..].iter().position(|&b| stop(b)).map_or(bytes.len(), |at| at + 1);
        if self.in_long_reply {
            return self.string(bytes, 0);
        }
        if self.in_paste {
            if bytes.starts_with(PASTE_END) {
                self.in_paste = false;
                return Some((Input::PasteEdge, PASTE_END.len()));
            }
            return (!PASTE_END.starts_with(bytes)).then(|| (Input::Text, until(|b| b == ESC)));
        }
        match (first, bytes.get(1)) {
            (ESC, None) => None,
            (ESC, Some(b'[')) if bytes.starts_with(PASTE_START) => {
                self.in_paste = true;
                Some((Input::PasteEdge, PASTE_START.len()))
            }
            (ESC, Some(b'[')) => csi(bytes),
            (ESC, Some(b'O')) => Some((cursor_key(*bytes.get(2)?), 3)),
            (ESC, Some(b']' | b'P' | b'_')) => self.string(bytes, 2),
            (ESC, Some(..b' ')) if bytes[1] != b'\r' => Some((Input::Escape, 1)),
            (ESC, Some(_)) => Some((Input::Other, 2)),
            (..b' ' | 0x7f, _) => Some((control(first), 1)),
            _ => Some((Input::Text, until(|b| b < b' ' || b == 0x7f))),
        }
    }

    /// An OSC, DCS or APC reply. Any other control byte in it shows that it was Alt and a key after all.
    fn string(&mut self, bytes: &[u8], skip: usize) -> Option<(Input, usize)> {
        let Some(at) = bytes[skip..].iter().position(|&b| b < b' ').map(|at| at + skip) else {
            self.in_long_reply |= bytes.len() > MAX_PENDING;
            return self.in_long_reply.then_some((Input::Reply, bytes.len()));
        };
        let found = match bytes[at] {
            0x07 => (Input::Reply, at + 1),
            ESC if *bytes.get(at + 1)? == b'\\' => (Input::Reply, at + 2),
            _ => (Input::Other, at),
        };
        self.in_long_reply = false;
        if found.1 == 0 { self.next(bytes) } else { Some(found) }
    }
}

fn control(byte: u8) -> Input {
    match byte {
        b'\r' => Input::Enter,
        b'\n' => Input::LineFeed,
        b'\t' => Input::Tab,
        0x7f | 0x08 => Input::Backspace,
        ESC => Input::Escape,
        _ => match byte | 0x60 {
            b'c' => Input::Interrupt,
            b'd' | b'k' | b'u' | b'w' => Input::Erase,
            b'a' | b'b' | b'e' | b'f' | b'l' | b'n' | b'p' | b'y' | b'z' => Input::Move,
            _ => Input::Other,
        },
    }
}

fn cursor_key(last: u8) -> Input {
    match last {
        b'A'..=b'D' | b'F' | b'H' => Input::Move,
        b'M' => Input::Enter,
        _ => Input::Other,
    }
}

fn csi(bytes: &[u8]) -> Option<(Input, usize)> {
    let Some(end) = bytes[2..].iter().position(|b| !(0x20..0x40).contains(b)).map(|at| at + 2) else {
        return (bytes.len() > MAX_PENDING).then_some((Input::Other, bytes.len()));
    };
    let (params, last) = (str::from_utf8(&bytes[2..end]).unwrap_or(""), bytes[end]);
    let field = |index: usize, part: usize| {
        params.trim_start_matches('<').split(';').nth(index)?.split(':').nth(part)?.parse::<u32>().ok()
    };
    let number = |index| field(index, 0).unwrap_or(0);
    let mouse = |button: u32| if button & 0x60 == 0 { Input::Click } else { Input::Hover };
    let input = match (params.bytes().next(), last) {
        (_, ..0x40 | 0x7f..) => return Some((Input::Other, end)),
        (None, b'I' | b'O') => Input::Focus(last == b'I'),
        (None, b'M') => return Some((mouse(u32::from(bytes.get(3..6)?[0].wrapping_sub(32))), 6)),
        (Some(b'<'), b'M' | b'm') => mouse(number(0)),
        (Some(b'?' | b'>' | b'='), _) | (Some(_), b'R' | b'n' | b't' | b'y') => Input::Reply,
        _ if field(1, 1) == Some(3) => Input::Release,
        (_, b'u') => coded_key(number(0), number(1)),
        (_, b'~') => match number(0) {
            27 => coded_key(number(2), number(1)),
            3 => Input::Erase,
            1 | 4..=8 => Input::Move,
            _ => Input::Other,
        },
        _ => cursor_key(last),
    };
    Some((input, end + 1))
}

/// A key as the kitty protocol and modifyOtherKeys send it.
fn coded_key(code: u32, modifiers: u32) -> Input {
    const SHIFT: u32 = 1;
    const CTRL: u32 = 4;
    const LOCKS: u32 = 64 | 128;
    match (code, modifiers.saturating_sub(1) & !LOCKS) {
        (57358..=57360 | 57441..=57454, _) => Input::Release,
        (57414, 0) => Input::Enter,
        (9 | 13 | 27 | 127, 0) => control(code as u8),
        (97..=122, CTRL) => control(code as u8 & 0x1f),
        (32..57344, 0 | SHIFT) => Input::EncodedChar,
        _ => Input::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::{Input::*, *};

    fn classify(chunks: &[&str]) -> Vec<Input> {
        let (mut classifier, mut found) = (Classifier::default(), Vec::new());
        chunks.iter().for_each(|chunk| classifier.feed(chunk.as_bytes(), |input, _| found.push(input)));
        classifier.give_up(|input, _| found.push(input));
        found
    }

    #[test]
    fn replies_are_not_keys_even_when_cut() {
        let found = classify(&["\x1b", "[12;1R\x1b[?62;22c\x1b]11;rgb:0/0", "/0\x1b", "\\\x1bP>|tmux\x1b\\\x1b[?1u"]);
        assert_eq!(found, [Reply; 5]);
    }

    #[test]
    fn enter_inside_a_paste_is_text() {
        assert_eq!(classify(&["\x1b[200~a\rb\x1b[2", "01~\r"]), [PasteEdge, Text, PasteEdge, Enter]);
    }

    #[test]
    fn encoded_keys_mean_the_same_as_plain_ones() {
        let found = classify(&["\x1b[99;5u\x1b[27;5;99~\x1b[99;5:3u\x1b[13u\x1b[27u\x1b[97;129u\x1b[57441;2u"]);
        assert_eq!(found, [Interrupt, Interrupt, Release, Enter, Escape, EncodedChar, Release]);
    }

    #[test]
    fn mouse_focus_and_a_lone_escape() {
        assert_eq!(classify(&["\x1b[<35;1;1M\x1b[<0;1;1M\x1b[O\x1b"]), [Hover, Click, Focus(false), Escape]);
    }

    #[test]
    fn alt_bracket_does_not_swallow_what_follows() {
        assert_eq!(classify(&["\x1b]ls\r"]), [Other, Enter]);
    }
}
