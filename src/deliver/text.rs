//! Keeps text text: what may be sent at all, and the bytes that carry it into one program.

use crate::{
    detect::Verdict,
    input::{PASTE_END, PASTE_START, slash_word},
    protocol::{
        state::State,
        wire::{MAX_TEXT, Slash},
    },
};

/// The kernel cuts a longer line in canonical mode without a word.
const MAX_CANONICAL_LINE: usize = if cfg!(target_os = "macos") { 1023 } else { 4095 };

/// Why something cannot be sent as text to any program.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadText {
    #[error("the text is empty; to press Enter alone, use --keys enter")]
    Empty,
    #[error("the text is over 1 MiB; save it to a file and send the file's name")]
    TooLong,
    #[error("the text is not UTF-8 (line {line}); convert it first, for example with iconv")]
    NotUtf8 { line: usize },
    #[error("the text holds the control character {code:#04x} (line {line}); remove it, or send keys with --keys")]
    ControlCharacter { code: u32, line: usize },
}

/// Turns the bytes of a file or argument into text that is safe to send, or says why they are not.
pub fn normalise(bytes: &[u8]) -> Result<String, BadText> {
    if bytes.len() > MAX_TEXT + "\u{feff}\r\n".len() {
        return Err(BadText::TooLong);
    }
    let text = str::from_utf8(bytes).map_err(|error| BadText::NotUtf8 { line: line_at(bytes, error.valid_up_to()) })?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let text = text.trim_end_matches(['\n', '\r']);
    check(text).map(|()| text.into())
}

pub fn check(text: &str) -> Result<(), BadText> {
    if text.trim().is_empty() {
        return Err(BadText::Empty);
    }
    if text.len() > MAX_TEXT {
        return Err(BadText::TooLong);
    }
    match text.char_indices().find(|&(_, c)| c.is_control() && c != '\n' && c != '\t') {
        None => Ok(()),
        Some((at, c)) => Err(BadText::ControlCharacter { code: c.into(), line: line_at(text.as_bytes(), at) }),
    }
}

fn line_at(bytes: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &bytes[..offset]).count() + 1
}

/// What the text's leading `/word` is, unless the sender says otherwise. `is_folder` looks at the file system.
pub fn slash_of(text: &str, is_folder: impl Fn(&str) -> bool) -> Slash {
    if slash_word(text).is_some_and(is_folder) { Slash::Path } else { Slash::Command }
}

/// How the terminal takes input at this moment.
#[derive(Clone, Copy)]
pub struct InputModes {
    pub paste: bool,
    pub canonical: bool,
}

/// The bytes to write, Enter aside.
pub fn encode(text: &str, slash: Slash, verdict: &Verdict, modes: InputModes) -> Result<Vec<u8>, String> {
    check(text).map_err(|problem| problem.to_string())?;
    let program = &verdict.status.program;
    if verdict.question.is_none()
        && let Some(profile) = verdict.agent().filter(|profile| profile.infers_box())
        && profile.input.as_ref().is_none_or(|input| input.literal_prefix.is_none())
        && let Some(symbol) = command_symbol(text, slash)
    {
        return Err(format!("{program} may take text that starts with {symbol} for a command; start with a word"));
    }
    let text = match verdict.agent().and_then(|profile| profile.input.as_ref()) {
        Some(input) if slash == Slash::Command && input.runs_from_menu(text) => text.into(),
        Some(input) if verdict.question.is_none() => match input.prefix_for(text) {
            Some(prefix) if slash != Slash::Command || slash_word(text).is_none() => {
                pad(&format!("{prefix}{text}"), slash, None)
            }
            _ => pad(text, slash, input.literal_prefix.as_deref()),
        },
        None if verdict.agent().is_some() && verdict.question.is_none() => pad(text, slash, None),
        _ => text.into(),
    };
    if modes.paste && !modes.canonical {
        return Ok([PASTE_START, text.as_bytes(), PASTE_END].concat());
    }
    if modes.canonical {
        check_canonical_line(&text, program)?;
    } else if text.contains('\n') {
        return Err(one_line_at_a_time(program));
    } else if text.contains('\t') && (verdict.profile.is_some() || verdict.status.state == State::Idle) {
        return Err(format!("{program} has no bracketed paste, so a tab would start completion; use spaces"));
    }
    Ok(text.into())
}

/// Whether a program that reads whole lines from the kernel can take this text.
pub fn check_canonical_line(text: &str, program: &str) -> Result<(), String> {
    if text.contains('\n') {
        return Err(one_line_at_a_time(program));
    }
    match text.len() {
        ..=MAX_CANONICAL_LINE => Ok(()),
        length => Err(format!(
            "{program} reads lines of at most {MAX_CANONICAL_LINE} bytes, and this has {length}; send less"
        )),
    }
}

/// The symbol by which some agents run this text although it is not meant as a command. Several do so even with a
/// space before it.
fn command_symbol(text: &str, slash: Slash) -> Option<char> {
    let is_meant = slash == Slash::Command && slash_word(text).is_some();
    text.trim_start().chars().next().filter(|&first| matches!(first, '!' | '$') || first == '/' && !is_meant)
}

fn one_line_at_a_time(program: &str) -> String {
    format!("{program} has no bracketed paste, so each line would be entered alone; send one line at a time")
}

/// A space before keeps a leading `!` or `/` from being a command. A space after closes the menu that a last word
/// such as `@file` opens, and keeps a last backslash from turning Enter into a line break.
fn pad(text: &str, slash: Slash, literal_prefix: Option<&str>) -> String {
    let before = match (slash_word(text), slash) {
        (Some(_), Slash::Command) => "",
        (Some(_), Slash::Literal) => literal_prefix.unwrap_or(" "),
        _ if text.starts_with(['!', '/', '#', '&', '?', '$', '@', '{']) => " ",
        _ => "",
    };
    let last_word = text.rsplit(char::is_whitespace).next().unwrap_or("");
    let after = last_word.contains('@') || last_word.starts_with(['/', '$', '#', ':']) || last_word.ends_with('\\');
    format!("{before}{text}{}", if after { " " } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_from_windows_is_normalised() {
        assert_eq!(normalise("\u{feff}one\r\n\ttwo\r\n".as_bytes()).unwrap(), "one\n\ttwo");
    }

    #[test]
    fn what_is_not_text_is_refused_with_the_cause() {
        let cases: [(&[u8], _); 5] = [
            (b"a\n\x1b[201~", "0x1b (line 2)"),
            (b"a\rb", "0x0d"),
            (b"\xff", "UTF-8"),
            (b" \n", "empty"),
            (&[b'x'; MAX_TEXT + 1], "1 MiB"),
        ];
        for (bytes, cause) in cases {
            assert!(normalise(bytes).unwrap_err().to_string().contains(cause), "{cause}");
        }
    }

    #[test]
    fn only_special_ends_are_padded() {
        for (text, padded) in [
            ("plain words", "plain words"),
            ("!touch f", " !touch f"),
            ("see @notes.txt", "see @notes.txt "),
            ("ends with \\", "ends with \\ "),
            ("/clear", "/clear "),
            ("/review the diff", "/review the diff"),
            ("/etc/hosts is wrong", " /etc/hosts is wrong"),
        ] {
            assert_eq!(pad(text, Slash::Command, None), padded);
        }
        assert_eq!(pad("/tmp is full", Slash::Path, Some("~")), " /tmp is full");
        assert_eq!(pad("/clear it", Slash::Literal, Some("~")), "~/clear it");
    }
}
