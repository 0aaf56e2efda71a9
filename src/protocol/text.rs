//! Small text helpers for data that came from a terminal.

use std::{ops::Range, time::Duration};
use unicode_width::UnicodeWidthChar;

/// Whether a terminal would act on it and not only show it: a control character, or a change of writing direction.
pub fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Makes untrusted text safe to print on one line: no escape, line break or change of writing direction survives.
pub fn printable(text: &str) -> String {
    let visible = |c: char| match c {
        '\n' => '↵',
        '\t' => ' ',
        c if steers_terminal(c) => '�',
        c => c,
    };
    text.chars().map(visible).collect()
}

/// Cuts text to `columns` cells, with an ellipsis if anything is lost.
pub fn shorten(text: &str, columns: usize) -> String {
    if cells(text) <= columns {
        return text.into();
    }
    format!("{}…", &text[..offset_of_column(text, columns.saturating_sub(1))])
}

/// Like [`shorten`], but keeps the end.
pub fn shorten_start(text: &str, columns: usize) -> String {
    shorten(&text.chars().rev().collect::<String>(), columns).chars().rev().collect()
}

/// Keeps the start and the end of `text`, and marks the cut. Returns whether there was one.
pub fn cut_middle(text: &mut String, limit: usize) -> bool {
    if text.len() <= limit {
        return false;
    }
    // A third of the room is for the start, and the rest for the end.
    let third = limit / 3;
    let start = text.floor_char_boundary(third);
    let end = text.ceil_char_boundary(text.len() - third * 2);
    // The cut takes whole lines, where one ends nearby.
    let start = text[..start].rfind('\n').filter(|at| *at > start / 2).unwrap_or(start);
    let end = text[end..].find('\n').filter(|at| *at < third).map_or(end, |at| end + at + 1);
    text.replace_range(start..end, &format!("\n[nexus: {} bytes left out]\n", end - start));
    true
}

/// These bytes of `text`, without a word that either end of the range goes through: half a secret may not look like one.
pub fn whole_words(text: &str, range: Range<usize>) -> &str {
    let part = text.get(text.ceil_char_boundary(range.start)..text.floor_char_boundary(range.end)).unwrap_or("");
    let has_lines = part.contains('\n');
    let is_gap = |c: char| if has_lines { c == '\n' } else { c.is_whitespace() };
    let start = if range.start == 0 { 0 } else { part.find(is_gap).unwrap_or(part.len()) };
    let end = if range.end >= text.len() { part.len() } else { part.rfind(is_gap).unwrap_or(0) };
    part.get(start..end).unwrap_or("").trim()
}

/// A length of time in its largest whole unit.
pub fn span(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// How long something took: finer than [`span`], since two runs are compared by it.
pub fn took(time: Duration) -> String {
    match time.as_secs() {
        0 => format!("{}ms", time.as_millis()),
        seconds @ 60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds @ 3600..86_400 => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
        _ => span(time),
    }
}

pub fn cells(text: &str) -> usize {
    text.chars().map(width).sum()
}

pub fn width(c: char) -> usize {
    c.width().unwrap_or(0)
}

/// The length in bytes of the longest start of `text` that fits in `columns` cells.
pub fn offset_of_column(text: &str, columns: usize) -> usize {
    let mut used = 0;
    for (at, c) in text.char_indices() {
        used += width(c);
        if used > columns {
            return at;
        }
    }
    text.len()
}

/// Letters and digits alone: what stays the same when a program wraps, indents or decorates text.
pub fn gist(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// The last `count` characters.
pub fn tail(text: &str, count: usize) -> &str {
    text.char_indices().rev().take(count).last().map_or("", |(at, _)| &text[at..])
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Replaces each `{key}` that `value` knows, in one pass, so that a value is never taken for a placeholder.
pub fn fill(template: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let mut pieces = template.split('{');
    let mut out = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.split_once('}').and_then(|(key, rest)| Some((value(key)?, rest))) {
            Some((found, rest)) => out.extend([&found, rest]),
            None => out.extend(["{", piece]),
        }
    }
    out
}

/// Quotes one word so that bash, zsh, fish and sh all read it back unchanged.
pub fn shell_quote(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:+@".contains(c)) {
        return word.into();
    }
    // fish reads a backslash as an escape even between single quotes, so it goes outside them too.
    let inner: String =
        word.chars().map(|c| if matches!(c, '\'' | '\\') { format!("'\\{c}'") } else { c.into() }).collect();
    format!("'{inner}'")
}

pub fn shell_words(words: &[String]) -> String {
    words.iter().map(|word| shell_quote(word)).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_do_not_survive() {
        assert_eq!(printable("a\x1b[2J\u{9b}\nb"), "a�[2J�↵b");
    }

    #[test]
    fn shortening_counts_cells() {
        assert_eq!(shorten("日本語です", 5), "日本…");
        assert_eq!(shorten("short", 5), "short");
    }

    #[test]
    fn a_cut_keeps_both_ends_and_whole_characters() {
        for text in ["日本語".repeat(100), "a line\n".repeat(100)] {
            let mut short = text.clone();
            assert!(cut_middle(&mut short, 100) && short.len() < 140);
            let (start, rest) = short.split_once("\n[nexus: ").unwrap();
            let (count, end) = rest.split_once(" bytes left out]\n").unwrap();
            assert!(text.starts_with(start) && text.ends_with(end));
            assert_eq!(start.len() + count.parse::<usize>().unwrap() + end.len(), text.len());
        }
    }

    #[test]
    fn no_word_is_cut() {
        assert_eq!(
            [whole_words("one two 日本 four", 1..16), whole_words("a b\nc d\ne f", 1..10), whole_words("abc", 1..3)],
            ["two 日本", "c d", ""]
        );
    }

    #[test]
    fn a_value_is_not_filled_in_again() {
        let value = |key: &str| (key == "a").then(|| "{a}".to_string());
        assert_eq!(fill("{a} {b} {{a}}", value), "{a} {b} {{a}}");
        assert_eq!(fill("x{a}y", |_| Some("1".into())), "x1y");
    }

    #[test]
    fn quoting_keeps_quotes_and_backslashes_outside() {
        assert_eq!(shell_quote("/a/b"), "/a/b");
        assert_eq!(shell_quote(r"it's\ $x"), r"'it'\''s'\\' $x'");
    }
}
