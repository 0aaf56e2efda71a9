//! The bytes that a terminal would send for a key, given the modes that the program has set.

use super::keys::{ALT, CTRL, Code, SHIFT, Stroke};
use crate::screen::Modes;

const KITTY_DISAMBIGUATE: u16 = 1;
const KITTY_ALL_KEYS: u16 = 8;

impl Stroke {
    /// Whether a terminal in any mode may have sent these bytes for this key.
    pub fn is_sent_as(&self, bytes: &[u8]) -> bool {
        const LOCKS: u8 = 64 | 128;
        let &Self::Key { code, modifiers } = self else { return false };
        // The kitty protocol may add other forms of the key, the kind of event, and the state of the lock keys.
        let text = String::from_utf8_lossy(bytes);
        let fields = text.strip_prefix("\x1b[").and_then(|rest| rest.strip_suffix('u')).unwrap_or("").split(';');
        let numbers: Vec<u32> = fields.filter_map(|field| field.split(':').next()?.parse().ok()).collect();
        let is_coded = match (code, &numbers[..]) {
            (Code::Char(c), &[key, held @ 1..=256, ..]) => key == c as u32 && (held - 1) as u8 & !LOCKS == modifiers,
            _ => false,
        };
        is_coded
            || [0, 2].into_iter().any(|level| {
                let mut modes = Modes::default();
                modes.modify_other_keys = level;
                self.encode(&modes) == bytes
            })
    }

    /// Enter in any form, and Ctrl-O, with which shells run a line too.
    pub fn may_submit(&self) -> bool {
        let &Self::Key { code: Code::Char(c), modifiers } = self else { return false };
        matches!(c, '\r' | '\n') || modifiers & CTRL != 0 && "jmo".contains(c.to_ascii_lowercase())
    }

    pub fn encode(&self, modes: &Modes) -> Vec<u8> {
        match self {
            Self::Key { code, modifiers } => key(*code, *modifiers, modes).into(),
            Self::Text(text) => text.clone().into(),
            Self::Pause(_) => Vec::new(),
        }
    }
}

fn key(code: Code, modifiers: u8, modes: &Modes) -> String {
    let kitty = modes.kitty_flags() & (KITTY_DISAMBIGUATE | KITTY_ALL_KEYS) != 0;
    let suffix = if modifiers == 0 { String::new() } else { format!(";{}", modifiers + 1) };
    match code {
        Code::Char(c) => character(c, modifiers, modes, kitty),
        Code::Numbered(number) => format!("\x1b[{number}{suffix}~"),
        // `CSI R` would read as a cursor report.
        Code::Function('R') if kitty => format!("\x1b[13{suffix}~"),
        Code::Cursor(letter) | Code::Function(letter) if modifiers != 0 => format!("\x1b[1{suffix}{letter}"),
        Code::Cursor(letter) if kitty || !modes.application_cursor => format!("\x1b[{letter}"),
        Code::Function(letter) if kitty => format!("\x1b[{letter}"),
        Code::Cursor(letter) | Code::Function(letter) => format!("\x1bO{letter}"),
    }
}

fn character(c: char, modifiers: u8, modes: &Modes, kitty: bool) -> String {
    let modifiers = if c.is_ascii_uppercase() { modifiers | SHIFT } else { modifiers };
    let shifted = if modifiers & SHIFT == 0 { c } else { c.to_uppercase().next().unwrap_or(c) };
    let is_text = !c.is_control() && modifiers & !SHIFT == 0;
    let is_plain = is_text || modifiers == 0;
    if kitty && (!is_plain || c == '\x1b' || modes.kitty_flags() & KITTY_ALL_KEYS != 0 && !is_text) {
        let code = u32::from(c.to_ascii_lowercase());
        return if modifiers == 0 { format!("\x1b[{code}u") } else { format!("\x1b[{code};{}u", modifiers + 1) };
    }
    let control = control_byte(c).filter(|_| modifiers & CTRL != 0);
    let back_tab = c == '\t' && modifiers & !ALT == SHIFT;
    // Level 1 of modifyOtherKeys is only for the keys that the old encoding cannot tell apart.
    let has_old_form = back_tab || modifiers == ALT || control.is_some() && modifiers & SHIFT == 0;
    let level = if has_old_form { 2 } else { 1 };
    if !is_plain && !back_tab && modes.modify_other_keys >= level {
        return format!("\x1b[27;{};{}~", modifiers + 1, u32::from(shifted));
    }
    let prefix = if modifiers & ALT == 0 { "" } else { "\x1b" };
    if back_tab { format!("{prefix}\x1b[Z") } else { format!("{prefix}{}", control.unwrap_or(shifted)) }
}

fn control_byte(c: char) -> Option<char> {
    Some(match c {
        'a'..='z' | '@' | '['..='_' => (c as u8 & 0x1f).into(),
        ' ' | '2' => '\0',
        '3'..='7' => (c as u8 - b'3' + 0x1b).into(),
        '/' | '-' => '\x1f',
        '?' | '8' => '\x7f',
        '\x7f' => '\x08',
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use crate::{input::parse_keys, screen::Screen};

    fn encode(modes: &str, keys: &str) -> String {
        let mut screen = Screen::new(80, 24);
        screen.feed(modes.as_bytes());
        let each =
            parse_keys(keys).unwrap().into_iter().map(|key| String::from_utf8(key.encode(screen.modes())).unwrap());
        each.collect::<Vec<_>>().join(" ").replace('\x1b', "E")
    }

    #[test]
    fn the_old_encoding() {
        assert_eq!(encode("", "ctrl+c alt+x shift+a é shift+tab ctrl+alt+a"), "\x03 Ex A é E[Z E\x01");
        assert_eq!(encode("", "up ctrl+left f1 shift+f5 delete"), "E[A E[1;5D EOP E[15;2~ E[3~");
        assert_eq!(encode("\x1b[?1h", "up home shift+up"), "EOA EOH E[1;2A");
    }

    #[test]
    fn the_kitty_protocol() {
        assert_eq!(
            encode("\x1b[>1u", "esc ctrl+c enter shift+enter A alt+X f3"),
            "E[27u E[99;5u \r E[13;2u A E[120;4u E[13~"
        );
        assert_eq!(encode("\x1b[>1u\x1b[<u", "esc"), "E");
    }

    #[test]
    fn a_key_is_known_in_every_encoding() {
        let key = &parse_keys("ctrl+]").unwrap()[0];
        assert!(
            ["\x1d", "\x1b[27;5;93~", "\x1b[93;5u", "\x1b[93::93;133:1u"]
                .iter()
                .all(|bytes| key.is_sent_as(bytes.as_bytes()))
        );
        assert!(["]", "\x1b[93;7u", "\x1b[93u"].iter().all(|bytes| !key.is_sent_as(bytes.as_bytes())));
    }

    #[test]
    fn modify_other_keys() {
        assert_eq!(encode("\x1b[>4;1m", "ctrl+c shift+enter ctrl+1"), "\x03 E[27;2;13~ E[27;5;49~");
        assert_eq!(encode("\x1b[>4;2m", "ctrl+c A esc"), "E[27;5;99~ A E");
    }
}
