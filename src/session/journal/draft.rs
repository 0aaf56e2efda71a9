//! The text of a prompt that a person has written in an agent's box.
//!
//! The keys give it exactly, unless they have moved, recalled or completed. The box shows it after any edit, but wraps
//! it, may be a few keys behind, and has a label in place of a long paste. So both are used.

use crate::{
    input::{Input, PASTE_START},
    protocol::text::{cells, gist},
};
use regex_lite::Regex;
use std::sync::LazyLock;

/// Keys beyond this many bytes are not kept.
const MAX_BYTES: usize = 1 << 20;
/// Alt-Enter, and Enter with Shift or Alt in the two extended encodings.
const LINE_BREAKS: [&[u8]; 5] = [b"\x1b\r", b"\x1b[13;2u", b"\x1b[13;3u", b"\x1b[27;2;13~", b"\x1b[27;3;13~"];
/// A box's frame, prompt and padding take at most this many columns.
const BOX_MARGIN: usize = 8;

static PASTE_LABEL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)\[paste[^\]]*\]").expect("a valid pattern"));

#[derive(Default)]
pub struct Draft {
    /// The characters that were typed or pasted, less those that Backspace took.
    keyed: Vec<u8>,
    pastes: Vec<Vec<u8>>,
    in_paste: bool,
    /// A key has had an effect that only the screen shows.
    was_edited: bool,
    /// A program under the agent, such as sudo, has printed its password prompt into the box.
    pub met_password_prompt: bool,
}

impl Draft {
    pub fn key(&mut self, input: Input, bytes: &[u8]) {
        match input {
            _ if self.keyed.len() > MAX_BYTES => self.was_edited = true,
            Input::PasteEdge => {
                self.in_paste = bytes == PASTE_START;
                if self.in_paste {
                    self.pastes.push(Vec::new());
                }
            }
            Input::Text => {
                self.keyed.extend(bytes);
                if let Some(paste) = self.pastes.last_mut().filter(|_| self.in_paste) {
                    paste.extend(bytes);
                }
            }
            Input::LineFeed => self.keyed.push(b'\n'),
            _ if LINE_BREAKS.contains(&bytes) => self.keyed.push(b'\n'),
            // One Backspace can take a paste's whole label.
            Input::Backspace if self.pastes.is_empty() && !self.keyed.is_empty() => {
                while self.keyed.pop().is_some_and(|byte| byte & 0xc0 == 0x80) {}
            }
            _ => self.was_edited |= input.is_key(),
        }
    }

    pub fn has_text(&self) -> bool {
        !self.keyed.is_empty()
    }

    /// The space bar as its first key keeps it out of the log. A paste that is indented does not.
    pub fn is_private(&self) -> bool {
        let starts_with_paste = self.pastes.first().is_some_and(|paste| self.keyed.starts_with(paste));
        self.met_password_prompt || self.keyed.starts_with(b" ") && !starts_with_paste
    }

    /// `in_box` is what the box last showed, on a screen of `columns`.
    pub fn text(&self, in_box: &str, columns: usize) -> String {
        let keyed = decode(&self.keyed);
        let shown = self.with_pastes(&unwrapped(in_box, columns));
        let text = match text_before(&shown, &keyed) {
            _ if shown.trim().is_empty() => keyed,
            Some(before) if !self.was_edited => format!("{before}{keyed}"),
            _ => shown,
        };
        text.trim().into()
    }

    /// Puts each paste in the place of its label, if it is clear which belongs to which.
    fn with_pastes(&self, shown: &str) -> String {
        let visible = gist(shown);
        let pastes = self.pastes.iter().map(|paste| decode(paste));
        let hidden: Vec<_> = pastes.filter(|paste| !visible.contains(&gist(paste))).collect();
        if hidden.is_empty() || PASTE_LABEL.find_iter(shown).count() != hidden.len() {
            return shown.into();
        }
        let mut hidden = hidden.into_iter();
        PASTE_LABEL.replace_all(shown, |_: &regex_lite::Captures| hidden.next().unwrap_or_default()).into()
    }
}

fn decode(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

/// What the box held before the keys came: a prompt that the agent has put back, or lines that were continued.
/// `None` if it shows none of the keys, which something else may then have read.
fn text_before<'a>(shown: &'a str, keyed: &str) -> Option<&'a str> {
    let (whole, typed) = (gist(shown), gist(keyed));
    if typed.contains(&whole) || whole.starts_with(&typed) && !typed.is_empty() {
        return Some("");
    }
    let first = keyed.chars().next()?;
    let is_start_of_keys = |&(at, _): &(usize, &str)| typed.starts_with(&gist(&shown[at..]));
    match shown.match_indices(first).find(is_start_of_keys) {
        Some((at, _)) => Some(&shown[..at]),
        // The box has a label that we do not know.
        None if keyed.contains('\n') || PASTE_LABEL.is_match(shown) => Some(""),
        None => None,
    }
}

/// Joins a row to the one above if its first word would not have fitted there.
fn unwrapped(in_box: &str, columns: usize) -> String {
    let mut text = String::new();
    let mut width_above = None;
    for row in in_box.lines().map(str::trim_end) {
        let first_word = row.split(' ').next().unwrap_or_default();
        match width_above {
            None => {}
            Some(width) if width > 0 && !first_word.is_empty() && width + cells(first_word) + BOX_MARGIN >= columns => {
                text.push(' ');
            }
            Some(_) => text.push('\n'),
        }
        text += row;
        width_above = Some(cells(row));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::session::keyboard::tokens_of;

    fn draft(keys: &str) -> Draft {
        let mut draft = Draft::default();
        for token in tokens_of(keys.as_bytes()) {
            draft.key(token.input, &token.bytes);
        }
        draft
    }

    #[test]
    fn keys_and_the_box_give_the_prompt_together() {
        for (keys, in_box, prompt) in [
            ("run thé\x7fe tests", "", "run the tests"),
            ("run the tests", "run th", "run the tests"),
            ("one\x1b\rtwo\x1b[13;2uthree\nfour", "three\nfour", "one\ntwo\nthree\nfour"),
            ("\x1b[A", "an earlier prompt", "an earlier prompt"),
            ("tests\x01run the ", "run the tests", "run the tests"),
            (" again", "it was put back again", "it was put back again"),
            ("hunter2", "Code for me@box:", "Code for me@box:"),
            ("second", "first\nsec", "first\nsecond"),
            ("see \x1b[200~a\r\nb\rc\x1b[201~", "see [Pasted text #1 +2 lines]", "see a\nb\nc"),
            ("\x1b[200~x\ry\x1b[201~\x01fix ", "fix [Pasted ~2 lines]", "fix x\ny"),
            ("\x1b[200~x\ry\x1b[201~\x7fno", "no", "no"),
            ("\x1b[200~x\ry\x1b[201~", "<2 lines>", "x\ny"),
            (
                "\x1b[A",
                "a row that fills the box up to its\nedge\nand a line",
                "a row that fills the box up to its edge\nand a line",
            ),
        ] {
            assert_eq!(draft(keys).text(in_box, 40), prompt, "{keys:?}");
        }
    }

    #[test]
    fn a_typed_space_is_private_and_an_indented_paste_is_not() {
        assert!(draft(" my key").is_private() && draft(" \x1b[200~key\x1b[201~").is_private());
        assert!(!draft("\x1b[200~    code\x1b[201~").is_private());
    }
}
