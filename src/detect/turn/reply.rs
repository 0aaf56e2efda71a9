//! Reads an agent's reply off its screen.

use crate::detect::{profile::matches, reply_rules::ReplyRules};
use crate::{config::Pattern, input::slash_word, protocol::text::gist};
use std::ops::Range;

/// A footer has at most this many rows. A match further up belongs to the reply.
const FOOTER_ROWS: usize = 6;
/// How many letters and digits from the start of a prompt are enough to know its echo.
const ECHO_OPENING: usize = 16;

#[derive(Debug, Default, PartialEq)]
pub struct ScreenReply {
    pub text: String,
    /// What came before it was found above it, so nothing is missing at the start.
    pub whole: bool,
    pub failed: bool,
    pub interrupted: bool,
}

/// `shown` is the transcript above the input box now, and `before` what it was when `prompt` was submitted.
pub fn extract(rules: &ReplyRules, prompt: &str, before: &str, shown: &str) -> ScreenReply {
    let rows = above_footer(rules, shown);
    let (first_new, follows_old) = after_old_rows(rules, &above_footer(rules, before), &rows);
    let echo_end = after_echo(rules, prompt, &rows, first_new);
    let (start, whole) = echo_end.map_or((first_new, follows_old), |start| (start, true));
    let rows = &rows[start..];
    let as_drawn = rows.join("\n");
    let strip = |row: &&str| without(&rules.strip, row);
    let kept: Vec<_> = rows.iter().filter(|row| !matches(&rules.skip, row)).map(strip).collect();
    let text = kept.join("\n").trim_start_matches('\n').trim_end().to_string();
    // A command is answered by the program, and any other prompt by the model.
    let is_for_model = echo_end.is_some() && slash_word(prompt).is_none();
    let lacks_answer = !text.is_empty() && rules.answer.as_ref().is_some_and(|answer| !answer.is_match(&as_drawn));
    ScreenReply {
        text,
        whole,
        failed: is_for_model && lacks_answer || matches(&rules.error, as_drawn.trim_end()),
        interrupted: matches(&rules.interrupted, as_drawn.trim_end()),
    }
}

fn without(pattern: &Option<Pattern>, row: &str) -> String {
    pattern.as_ref().map_or(row.into(), |pattern| pattern.replace(row, "").into_owned())
}

fn above_footer<'a>(rules: &ReplyRules, transcript: &'a str) -> Vec<&'a str> {
    let mut rows: Vec<_> = transcript.lines().collect();
    let footer = rows.iter().rposition(|row| matches(&rules.footer, row));
    rows.truncate(footer.filter(|at| at + FOOTER_ROWS >= rows.len()).unwrap_or(rows.len()));
    rows
}

/// The first row that is new, and whether the old transcript's last row stands above it. Each old row counts once and
/// in its order, so that an answer that repeats the last one is new.
fn after_old_rows(rules: &ReplyRules, before: &[&str], rows: &[&str]) -> (usize, bool) {
    let mut old = before;
    let is_old = |row: &&&str| {
        let found = old.iter().position(|old_row| old_row == *row).filter(|_| !row.trim().is_empty());
        old = &old[found.map_or(0, |at| at + 1)..];
        found.is_some() || row.trim().is_empty()
    };
    let start = rows.iter().take_while(is_old).count();
    let is_nothing = |row: &&str| row.trim().is_empty() || matches(&rules.skip, row);
    (start, old.len() < before.len() && old.iter().all(is_nothing))
}

/// A place where the prompt is shown.
struct Echo {
    rows: Range<usize>,
    /// It starts with a mark, such as an arrow. One that is only indented may be a part of the reply.
    is_marked: bool,
}

impl Echo {
    /// The echo that starts at row `first`, if there is one. `prompt` is a gist.
    fn at(first: usize, rules: &ReplyRules, prompt: &str, rows: &[&str]) -> Option<Self> {
        let mark = match &rules.echo {
            Some(echo) => echo.find(rows[first])?.as_str(),
            None => "",
        };
        let words = |row: &str| gist(&without(&rules.echo, &without(&rules.stamp, row)));
        let opening: String = words(rows[first]).chars().take(ECHO_OPENING).collect();
        if opening.is_empty() || !prompt.starts_with(&opening) {
            return None;
        }
        let (mut rest, mut end) = (prompt, first + 1);
        for (y, row) in rows.iter().enumerate().skip(first) {
            match rest.strip_prefix(&words(row)) {
                Some(after) if !rest.is_empty() => (rest, end) = (after, y + 1),
                _ => break,
            }
        }
        let is_marked = !mark.trim().is_empty();
        let shown = opening.len().max(prompt.len() - rest.len());
        (is_marked || rest.is_empty() || shown >= ECHO_OPENING).then_some(Self { rows: first..end, is_marked })
    }
}

/// The first row after the prompt's last echo. A reply may repeat the prompt, so of echoes with no mark, the first new
/// one counts.
fn after_echo(rules: &ReplyRules, prompt: &str, rows: &[&str], first_new: usize) -> Option<usize> {
    let prompt = gist(prompt);
    let echo_at = |first| Echo::at(first, rules, &prompt, rows);
    let last = (0..rows.len()).rev().find_map(echo_at)?;
    let earlier = if last.is_marked { None } else { (first_new..last.rows.start).find_map(echo_at) };
    Some(earlier.unwrap_or(last).rows.end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::Catalog;

    fn reply(profile: &str, prompt: &str, shown: &str) -> ScreenReply {
        extract(&Catalog::new(&[]).by_name(profile).unwrap().reply, prompt, "old reply", shown)
    }

    #[test]
    fn the_reply_is_what_follows_the_whole_prompt() {
        let shown = "old reply\n❯ say a thing\n  twice\n\n● say a thing\n  twice\n\n✻ Worked for 1s";
        let expected = ScreenReply { text: "say a thing\ntwice".into(), whole: true, ..ScreenReply::default() };
        assert_eq!(reply("claude", "say a thing twice", shown), expected);
    }

    #[test]
    fn a_reply_that_looks_like_an_echo_with_no_mark_is_kept() {
        let rules = toml::from_str("echo = '^ '\nstrip = '^ '").unwrap();
        let before = " say it\n\n old reply";
        for reply in ["say it", "first\nsay\nlast"] {
            let shown = format!("{before}\n\n say it\n\n {}", reply.replace('\n', "\n "));
            let expected = ScreenReply { text: reply.into(), whole: true, ..ScreenReply::default() };
            assert_eq!(extract(&rules, "say it", before, &shown), expected);
        }
        assert!(!extract(&rules, "say it", before, " 98\n say\n 99").whole);
    }

    #[test]
    fn a_stamp_is_no_part_of_the_echo() {
        let rules = toml::from_str("echo = '^> '\nstamp = ' \\d+ s$'").unwrap();
        assert_eq!(extract(&rules, "go on", "", "> go   12 s\n  on\nGone.").text, "Gone.");
    }

    #[test]
    fn a_reply_whose_start_has_scrolled_away_is_not_whole() {
        assert!(!reply("claude", "count", "  98\n  99").whole);
    }

    #[test]
    fn an_answer_with_no_echo_is_whole_even_if_it_repeats_the_last() {
        let rules = &Catalog::new(&[]).by_name("claude").unwrap().reply;
        let notice = "∷ Unknown command: /x";
        let before = format!("old reply\n\n{notice}\n\n");
        let answer = extract(rules, "/x", &before, &format!("{before}{notice}\n"));
        assert_eq!(answer, ScreenReply { text: notice.into(), whole: true, failed: true, interrupted: false });
    }

    #[test]
    fn claude_code_has_failed_if_it_ends_on_an_error_or_its_model_says_nothing() {
        for (drawn, failed) in [
            ("∷ Something new went wrong", true),
            ("  ⎿  Something new went wrong", true),
            ("● I will look.\n\n∷ Please run /login · API Error: 401\n  token expired", true),
            ("  ⎿  You've hit your 5-hour limit\n\n∷ Automatic continue cancelled", true),
            ("∷ API Error: 500 means trouble\n\n✻ Worked for 1s", false),
            ("● Done.\n\n∷ Ran 2 stop hooks\n  ⎿  Stop hook failed", false),
            ("● Bash(curl x)\n  ⎿  API Error: 500\n\n● It is down.", false),
        ] {
            assert_eq!(reply("claude", "go", &format!("❯ go\n\n{drawn}")).failed, failed, "{drawn}");
        }
    }

    #[test]
    fn an_error_counts_unless_it_was_retried() {
        let error = "> go\n\nlitellm.InternalServerError: boom\nThe API provider's servers are down.";
        assert!(reply("aider", "go", error).failed);
        assert!(!reply("aider", "go", &format!("{error}\nDone.\n\nTokens: 2k sent, 4 received.")).failed);
    }
}
