//! The English that agents have in common. Words only ever speak against being ready: no box is found by them.

use crate::detect::question::patterns;
use regex_lite::Regex;
use std::{ops::Range, sync::LazyLock};

/// The choices of one dialog stand within this many rows.
const CHOICE_ROWS: usize = 6;

patterns! {
    STOP_HINT = r"(?i)\b(esc(ape)?|(ctrl ?[+-] ?|\^)c)\b\W{0,3}((again|twice|to) )*(interrupt|cancel|stop|abort)\b";
    ONGOING = r"(?i)^\W*\w+ing\b[^.?!]{0,60}(…|\.\.\.)( *[(\[·•].*| +\d+ ?s)?\W*$";
    BUSY = r"(?i)(^|  |[·•|] )\W*(busy|working|thinking|generating|processing|streaming|responding|retrying|loading)\b *($|  |[^\w ]|\d|in \d)";
    YES = r"(?im)(^|  )[^\w\n]*(\d[.)] |\w[\])] ?)?(yes|allow|approve|accept)\b";
    NO = r"(?im)(^|  )[^\w\n]*(\d[.)] |\w[\])] ?)?(no|deny|reject|decline|skip|cancel)\b";
    YES_OR_NO = r"(?i)\by(es)? ?/ ?no?\b|[(\[]y[\])].*[(\[]n[\])]";
    CHOICE_KEYS = r"(?i)(\benter|⏎|↵)\W{0,3}(to )?(confirm|select|choose|continue|save|approve)\b|\besc\W{0,3}(to )?(go back|back|close|dismiss|deny|reject)\b";
    SECOND_CHOICE = r"(?m)^[^\w\n]*2[.):\]] +\S";
    POINTED_CHOICE = r"(?im)^[\s│┃]*[❯›>▸▶●◉→] +\d[.)] |^\W*(please )?(select|choose|pick)\b";
    FIELD_HINT = r"(?i)^\W*(type to )?(search|filter|find)\b|\bapi.?key|\bpassword";
    FIELD_LABEL = r"(?i)\b(enter|paste|provide) (your|the|an?) .{0,30}\b(key|token|password|code|url|name)\b|\b(api.?key|password|token) *:\W*$";
    ATTACHMENT = r"(?i)^\W*(pasted?|attach(ed|ment))([\W_]|$)";
    REFUSAL = r"(?i)\b(too|not|cannot|error|failed)\b";
    NAMED_PROMPT = r"(?i)^(you|user|me|human|prompt) ?: $|^[^\s?]{1,24}( [^\s?]{1,24})? ?[>❯›»→] $";
}

/// The key that a hint such as "esc to interrupt" names, as `--keys` spells it.
pub fn stop_key(text: &str) -> Option<&'static str> {
    let hint = STOP_HINT.find(text)?.as_str().to_lowercase();
    Some(match (hint.starts_with("esc"), hint.contains("twice")) {
        (true, true) => "esc 250ms esc",
        (true, false) => "esc",
        (false, _) => "ctrl+c",
    })
}

/// The hint itself.
pub fn stop_hint(text: &str) -> Option<&str> {
    STOP_HINT.find(text).map(|hint| hint.as_str())
}

/// Whether the row is a status such as "Thinking…".
pub fn tells_of_work(row: &str) -> bool {
    ONGOING.is_match(row) || BUSY.is_match(row)
}

/// Whether these rows are choices, or name the keys that choose.
pub fn offer_choice(rows: &str) -> bool {
    YES.is_match(rows) && NO.is_match(rows)
        || YES_OR_NO.is_match(rows)
        || CHOICE_KEYS.is_match(rows)
        || SECOND_CHOICE.is_match(rows) && POINTED_CHOICE.is_match(rows)
}

/// The lowest choices that approve and that refuse, from their number or key to the end of their first word.
pub fn yes_and_no(text: &str) -> Option<[Range<usize>; 2]> {
    let last = |pattern: &Regex| {
        let found = pattern.find_iter(text).last()?;
        Some(found.end() - found.as_str().trim_start_matches(|ch: char| !ch.is_alphanumeric()).len()..found.end())
    };
    let no = last(&NO)?;
    // The first way to say yes is the mildest.
    let first_row = text[..no.start].rmatch_indices('\n').nth(CHOICE_ROWS).map_or(0, |(at, _)| at);
    let yes = YES.find_at(text, first_row)?;
    let start = yes.end() - yes.as_str().trim_start_matches(|ch: char| !ch.is_alphanumeric()).len();
    Some([start..yes.end(), no])
}

/// The lowest question of the form `y/n`.
pub fn yes_or_no(text: &str) -> Option<Range<usize>> {
    YES_OR_NO.find_iter(text).last().map(|found| found.range())
}

/// Whether an input with this placeholder, under these rows, is a field of a form.
pub fn mark_field(placeholder: &str, above: &str) -> bool {
    FIELD_HINT.is_match(placeholder) || FIELD_LABEL.is_match(placeholder) || FIELD_LABEL.is_match(above)
}

/// Whether the row stands for a paste that the agent has kept out of its box.
pub fn is_attachment(row: &str) -> bool {
    ATTACHMENT.is_match(row) && !REFUSAL.is_match(row)
}

/// Whether this is a prompt with a word in it, such as `code> ` or `You: `.
pub fn is_named_prompt(lead: &str) -> bool {
    NAMED_PROMPT.is_match(lead)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_is_told_from_a_sentence() {
        for status in ["✶ Pouncing… (2s)", "Loading model...", "busy", "model · thinking · 3s", "Retrying in 4s"]
        {
            assert!(tells_of_work(status), "{status}");
        }
        for sentence in ["Working on it is fun.", "I was thinking about it", "Worked for 4s", "thinking off"] {
            assert!(!tells_of_work(sentence), "{sentence}");
        }
    }

    #[test]
    fn choices_are_told_from_prose() {
        for choice in ["❯ 1. Yes\n  2. No", "│  Allow    Always    Deny │", "Run it? [y/N]", "> 1) red\n  2) blue"]
        {
            assert!(offer_choice(choice), "{choice}");
        }
        for prose in ["Yes, there is no problem.", "1. Read it\n2. Fix it", "enter send · esc quit"] {
            assert!(!offer_choice(prose), "{prose}");
        }
    }
}
