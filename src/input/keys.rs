//! The language of `--keys`: key names, repeats, quoted text and pauses.

use std::time::Duration;

const MAX_STROKES: usize = 10_000;
const MAX_PAUSE: Duration = Duration::from_secs(60);

pub const SHIFT: u8 = 1;
pub const ALT: u8 = 2;
pub const CTRL: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    /// Also Enter, Tab, Esc and Backspace, as their control characters.
    Char(char),
    /// Sent as `CSI letter`: arrows, Home and End.
    Cursor(char),
    /// Sent as `CSI number ~`.
    Numbered(u8),
    /// F1 to F4, sent as `SS3 letter`.
    Function(char),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stroke {
    Key { code: Code, modifiers: u8 },
    Text(String),
    Pause(Duration),
}

/// The first name of each key is the one to suggest.
const NAMED: &[(&str, Code)] = &[
    ("enter return cr ret", Code::Char('\r')),
    ("esc escape", Code::Char('\x1b')),
    ("tab", Code::Char('\t')),
    ("space spc", Code::Char(' ')),
    ("backspace bspace bs", Code::Char('\x7f')),
    ("up arrowup", Code::Cursor('A')),
    ("down arrowdown", Code::Cursor('B')),
    ("right arrowright", Code::Cursor('C')),
    ("left arrowleft", Code::Cursor('D')),
    ("home", Code::Cursor('H')),
    ("end", Code::Cursor('F')),
    ("insert ins ic", Code::Numbered(2)),
    ("delete del dc", Code::Numbered(3)),
    ("pgup pageup ppage", Code::Numbered(5)),
    ("pgdn pagedown pgdown npage", Code::Numbered(6)),
    ("f1", Code::Function('P')),
    ("f2", Code::Function('Q')),
    ("f3", Code::Function('R')),
    ("f4", Code::Function('S')),
    ("f5", Code::Numbered(15)),
    ("f6", Code::Numbered(17)),
    ("f7", Code::Numbered(18)),
    ("f8", Code::Numbered(19)),
    ("f9", Code::Numbered(20)),
    ("f10", Code::Numbered(21)),
    ("f11", Code::Numbered(23)),
    ("f12", Code::Numbered(24)),
];

const MODIFIERS: &[(&str, u8)] = &[("ctrl control c", CTRL), ("alt meta option m", ALT), ("shift s", SHIFT)];

/// Parses a whole sequence, or says what is wrong with it.
pub fn parse_keys(source: &str) -> Result<Vec<Stroke>, String> {
    let (mut strokes, mut rest) = (Vec::new(), source.trim_start());
    while !rest.is_empty() {
        let (text, after) = quoted(rest)?;
        let (word, after) = after.split_at(after.find(char::is_whitespace).unwrap_or(after.len()));
        let (word, mut count) = repeat(word, text.is_some())?;
        let stroke = match (text, strip_prefix(word, "double_").or(strip_prefix(word, "double-"))) {
            (Some(text), _) if word.is_empty() => Stroke::Text(text),
            (Some(_), _) => return Err(format!("put a space between the quoted text and `{word}`")),
            (None, Some(word)) => {
                count *= 2;
                stroke(word)?
            }
            (None, None) => stroke(word)?,
        };
        let size = if let Stroke::Text(text) = &stroke { text.len() } else { 1 };
        if strokes.len() + count > MAX_STROKES || size * count > 10 * MAX_STROKES {
            return Err(format!("more than {MAX_STROKES} keys; send long text as text"));
        }
        strokes.extend(std::iter::repeat_n(stroke, count));
        rest = after.trim_start();
    }
    if strokes.is_empty() {
        return Err("no keys given; try --keys \"ctrl+c\"".into());
    }
    Ok(strokes)
}

/// Splits off text in single or double quotes. A quote that stands alone is the key itself.
fn quoted(source: &str) -> Result<(Option<String>, &str), String> {
    let Some(quote) = source.chars().next().filter(|c| matches!(c, '"' | '\'')) else { return Ok((None, source)) };
    let (mut text, mut chars) = (String::new(), source[1..].chars());
    while let Some(c) = chars.next() {
        match c {
            _ if c == quote => return Ok((Some(text), chars.as_str())),
            '\\' if chars.as_str().starts_with([quote, '\\']) => text.extend(chars.next()),
            _ if c.is_control() => return Err("quoted text holds a control character; name the key instead".into()),
            _ => text.push(c),
        }
    }
    match text.chars().next() {
        Some(c) if !c.is_whitespace() => Err(format!("the quote before `{text}` is never closed")),
        _ => Ok((None, source)),
    }
}

fn repeat(word: &str, after_text: bool) -> Result<(&str, usize), String> {
    let is_count = |digits: &str| !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit());
    match word.rsplit_once('*') {
        Some((key, digits)) if is_count(digits) && (after_text || !key.is_empty()) => match digits.parse() {
            Ok(count @ 1..=MAX_STROKES) => Ok((key, count)),
            _ => Err(format!("`{word}`: repeat a key from 1 to {MAX_STROKES} times")),
        },
        _ => Ok((word, 1)),
    }
}

fn strip_prefix<'a>(word: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = word.split_at_checked(prefix.len())?;
    (start.eq_ignore_ascii_case(prefix) && !rest.is_empty()).then_some(rest)
}

fn lookup<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(names, _)| names.split(' ').any(|name| name.eq_ignore_ascii_case(word))).map(|entry| entry.1)
}

fn stroke(word: &str) -> Result<Stroke, String> {
    if word.starts_with(|c: char| c.is_ascii_digit()) && word.ends_with(['s', 'S']) {
        return match humantime::parse_duration(&word.to_ascii_lowercase()) {
            Ok(pause) if pause <= MAX_PAUSE => Ok(Stroke::Pause(pause)),
            _ => Err(format!("`{word}`: a pause is written like 300ms or 2s, and lasts at most 60s")),
        };
    }
    let (mut modifiers, mut name) = strip_prefix(word, "^").map_or((0, word), |rest| (CTRL, rest));
    while let Some((first, rest)) = name.split_once(['+', '-', '_']).filter(|split| !split.1.is_empty()) {
        let Some(modifier) = lookup(MODIFIERS, first) else { break };
        (modifiers, name) = (modifiers | modifier, rest);
    }
    let mut chars = name.chars();
    let code = match (chars.next(), chars.next()) {
        // `CTRL+C` is Ctrl-C, as people write it; `ctrl+shift+c` adds Shift.
        (Some(c), None) if modifiers & CTRL != 0 && !c.is_control() => Code::Char(c.to_ascii_lowercase()),
        (Some(c), None) if !c.is_control() => Code::Char(c),
        _ if name.eq_ignore_ascii_case("btab") => {
            modifiers |= SHIFT;
            Code::Char('\t')
        }
        _ => lookup(NAMED, &name.replace(['_', '-'], "")).ok_or_else(|| unknown(word, name))?,
    };
    Ok(Stroke::Key { code, modifiers })
}

fn unknown(word: &str, name: &str) -> String {
    fn nearest<T>(table: &[(&'static str, T)], typed: &str) -> &'static str {
        let distance = |name: &str| strsim::damerau_levenshtein(name, &typed.to_lowercase());
        let best = table.iter().min_by_key(|(names, _)| names.split(' ').filter(|n| n.len() > 1).map(distance).min());
        best.and_then(|entry| entry.0.split(' ').next()).unwrap_or("")
    }
    let known = &word[..word.len() - name.len()];
    let guess = match name.split_once('+') {
        Some((modifier, key)) => format!("{known}{}+{key}", nearest(MODIFIERS, modifier)),
        None => format!("{known}{}", nearest(NAMED, name)),
    };
    format!("unknown key `{word}`; did you mean `{guess}`? To type it as text, quote it: '{word}'")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_key_agree() {
        for same in [
            &["ctrl+c", "C-c", "CTRL+C", "ctrl_c", "^c", "Control-c"][..],
            &["alt+x", "M-x", "meta+x"],
            &["backspace", "BSpace"],
            &["shift+tab", "BTab", "S-Tab"],
            &["pgdn", "NPage", "page_down"],
            &["esc esc", "double_esc", "Escape*2"],
        ] {
            same.iter().for_each(|keys| assert_eq!(parse_keys(keys).unwrap(), parse_keys(same[0]).unwrap(), "{keys}"));
        }
    }

    #[test]
    fn text_pauses_and_punctuation() {
        let key = |c| Stroke::Key { code: Code::Char(c), modifiers: 0 };
        let expected =
            [Stroke::Text("a \"b".into()), Stroke::Pause(Duration::from_millis(1500)), key('*'), key('-'), key('\'')];
        assert_eq!(parse_keys(r#" "a \"b" 1.5s * - '"#).unwrap(), expected);
    }

    #[test]
    fn a_mistake_fails_the_sequence_with_a_suggestion() {
        assert!(parse_keys("esc entr").unwrap_err().contains("did you mean `enter`?"));
        assert!(parse_keys("ctlr+c").unwrap_err().contains("did you mean `ctrl+c`?"));
        for bad in ["", "'open", "up*0", "up*99999999999999999999", "999s"] {
            assert!(parse_keys(bad).is_err(), "{bad}");
        }
    }
}
