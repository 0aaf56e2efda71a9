//! Reads an agent's reply off its screen.

use crate::detect::{profile::matches, reply_rules::ReplyRules};
use crate::protocol::text::gist;
use std::collections::HashSet;

#[derive(Debug, Default, PartialEq)]
pub struct ScreenReply {
    pub text: String,
    /// The prompt was found above it, so nothing is missing at the start.
    pub whole: bool,
    pub failed: bool,
}

/// `shown` is the transcript above the input box now, and `before` what it was when `prompt` was submitted.
pub fn extract(rules: &ReplyRules, prompt: &str, before: &str, shown: &str) -> ScreenReply {
    if shown == before {
        return ScreenReply::default();
    }
    let mut rows: Vec<_> = shown.lines().collect();
    let footer = rows.iter().rposition(|row| matches(&rules.footer, row));
    rows.truncate(footer.filter(|at| at + 6 >= rows.len()).unwrap_or(rows.len()));
    let start = after_echo(rules, prompt, &rows);
    if let Some(start) = start {
        rows.drain(..start);
    } else {
        let old: HashSet<_> = before.lines().collect();
        rows.drain(..rows.iter().take_while(|row| old.contains(*row)).count());
    }
    let failed = matches(&rules.error, rows.join("\n").trim_end());
    let strip = |row: &'_ str| rules.strip.as_ref().map_or(row.into(), |strip| strip.replace(row, "").into_owned());
    let kept: Vec<_> = rows.into_iter().filter(|row| !matches(&rules.skip, row)).map(strip).collect();
    ScreenReply { text: kept.join("\n").trim_start_matches('\n').trim_end().into(), whole: start.is_some(), failed }
}

/// The first row after the last place where the prompt is shown.
fn after_echo(rules: &ReplyRules, prompt: &str, rows: &[&str]) -> Option<usize> {
    let prompt = gist(prompt);
    let words = |row: &str| gist(&rules.echo.as_ref().map_or(row.into(), |echo| echo.replace(row, "")));
    let is_echo = |row: &&str| {
        let words = words(row);
        let opening: String = words.chars().take(16).collect();
        (rules.echo.is_none() || matches(&rules.echo, row)) && !words.is_empty() && prompt.starts_with(&opening)
    };
    let first = rows.iter().rposition(is_echo)?;
    let (mut rest, mut end) = (prompt.as_str(), first + 1);
    for (y, row) in rows.iter().enumerate().skip(first) {
        match rest.strip_prefix(&words(row)) {
            Some(after) if !rest.is_empty() => (rest, end) = (after, y + 1),
            _ => break,
        }
    }
    Some(end)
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
        let expected = ScreenReply { text: "say a thing\ntwice".into(), whole: true, failed: false };
        assert_eq!(reply("claude", "say a thing twice", shown), expected);
    }

    #[test]
    fn a_reply_whose_start_has_scrolled_away_is_not_whole() {
        assert!(!reply("claude", "count", "  98\n  99").whole);
    }

    #[test]
    fn an_error_counts_unless_it_was_retried() {
        let error = "> go\n\nlitellm.InternalServerError: boom\nThe API provider's servers are down.";
        assert!(reply("aider", "go", error).failed);
        assert!(!reply("aider", "go", &format!("{error}\nDone.\n\nTokens: 2k sent, 4 received.")).failed);
    }
}
