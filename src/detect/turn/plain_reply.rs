//! Reads the reply of an agent whose profile does not say how replies are drawn.

use super::reply::{self, ScreenReply};
use crate::{
    config::{from_table, table_of},
    detect::{
        infer::{counts_seconds, is_line, letters},
        reply_rules::ReplyRules,
    },
};

/// At most this many rows between the transcript and the box belong to the program.
const FIXED_ROWS: usize = 3;
/// A row that starts further right is a hint at the edge of the screen.
const MAX_INDENT: usize = 40;
const BULLETS: [char; 9] = ['●', '⏺', '•', '✦', '◆', '◇', '⬢', '*', '\u{fe0e}'];
/// An echo may have a name before it and the time of day after it.
const PLAIN_RULES: &str = r"
    echo = '(?i)^\W*((you|user|me|human) ?[:>] )?'
    stamp = ' {2}\d\d?:\d\d.{0,8}$'
";

thread_local! {
    static RULES: ReplyRules = from_table(table_of(PLAIN_RULES)).unwrap_or_default();
}

/// `shown` is the transcript above the input box now, and `before` what it was when `prompt` was submitted.
pub fn extract(prompt: &str, before: &str, shown: &str) -> ScreenReply {
    let (before, shown) = (transcript_rows(before), transcript_rows(shown));
    let before_letters: Vec<_> = before.iter().rev().map(|row| letters(row)).filter(|row| !row.is_empty()).collect();
    let found = RULES.with(|rules| reply::extract(rules, prompt, &before.join("\n"), &shown.join("\n")));
    let mut rows: Vec<_> = found.text.lines().collect();

    // What stood last before the prompt, and stands last again, is the program's own. A reply may repeat the last one.
    for fixed in before_letters.iter().take(FIXED_ROWS) {
        let is_repeat = shown.iter().filter(|row| letters(row) == *fixed).count() > 1;
        if is_repeat || rows.len() < 2 || rows.last().is_none_or(|last| letters(last) != *fixed) {
            break;
        }
        drop_last(&mut rows);
    }
    if rows.len() > 1 && rows.last().is_some_and(|last| is_closing_line(last)) {
        drop_last(&mut rows);
    }
    ScreenReply { text: without_margin(&rows), ..found }
}

/// Without rules, hints at the right edge, and a scroll bar or the right side of a frame.
fn transcript_rows(transcript: &str) -> Vec<&str> {
    let clean = |row| {
        let row = str::trim_end_matches(row, |ch| ch == ' ' || is_line(ch));
        if row.len() - row.trim_start().len() > MAX_INDENT { "" } else { row }
    };
    transcript.lines().map(clean).collect()
}

fn drop_last(rows: &mut Vec<&str>) {
    rows.pop();
    while rows.pop_if(|row| row.trim().is_empty()).is_some() {}
}

/// Such as `✻ Worked for 4s`.
fn is_closing_line(row: &str) -> bool {
    let starts_with_symbol =
        row.trim_start().starts_with(|ch: char| !ch.is_ascii() && !ch.is_alphanumeric() && !BULLETS[..5].contains(&ch));
    counts_seconds(row) && (starts_with_symbol || row.contains("Worked for"))
}

/// Takes off the bullet that opens the reply, and the indentation that all rows share.
fn without_margin(rows: &[&str]) -> String {
    let margin_of = |(index, row): (usize, &&str)| {
        let is_margin = |ch: &char| *ch == ' ' || index == 0 && BULLETS.contains(ch);
        let margin: String = row.chars().take_while(is_margin).collect();
        // A star with no space after it is Markdown.
        margin.trim_end_matches(|ch| ch != ' ').chars().count()
    };
    let margins: Vec<_> = rows.iter().enumerate().map(margin_of).collect();
    let shared = rows.iter().zip(&margins).skip(1).filter(|(row, _)| !row.is_empty()).map(|(_, &margin)| margin).min();
    let cut = |(index, row): (usize, &&str)| {
        let margin = if index == 0 { margins[0] } else { shared.unwrap_or(0).min(margins[0]) };
        row.chars().skip(margin).collect::<String>()
    };
    rows.iter().enumerate().map(cut).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reply_is_what_the_program_has_not_drawn_around_it() {
        let before = "Welcome\n────────────\n Shift+Tab to accept edits";
        let shown = "Welcome\n ❯ say two things     14:17 ┃\n\n ● One\n     nested\n   Two       ┃\n\n ✻ Worked for 4s\n────────────\n Shift+Tab to accept edits";
        let reply = extract("say two things", before, shown);
        assert_eq!((reply.text.as_str(), reply.whole), ("One\n  nested\nTwo", true));
    }

    #[test]
    fn a_reply_that_repeats_the_last_is_whole() {
        let before = "you: one\nFirst.\nDone.";
        assert_eq!(extract("two", before, &format!("{before}\nyou: two\nSecond.\nDone.")).text, "Second.\nDone.");
    }

    #[test]
    fn a_reply_whose_prompt_has_scrolled_away_is_in_doubt() {
        assert!(!extract("count", "Welcome", "98\n99").whole);
    }
}
