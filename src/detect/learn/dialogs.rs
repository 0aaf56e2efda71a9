//! Learns `[[dialog]]` tables from the dialogs that were answered.
//!
//! A recording shows which key closed a dialog, but not what it chose. So a key is taken as an answer only if it says
//! that by itself, or the dialog does.

use super::{Learner, Observation, text::literal};
use crate::{detect::infer::words, protocol::state::State};

/// A choice with one of these words approves more than the one thing that is asked.
const LASTING: [&str; 5] = ["always", "again", "session", " all", "auto"];
const MAX_DIALOGS: usize = 8;

#[derive(Default)]
pub struct DialogLessons {
    open: Option<OpenDialog>,
    known: Vec<KnownDialog>,
}

struct OpenDialog {
    /// The screen when the first key was pressed.
    text: String,
    /// `None` once one of them was a key that moves the choice.
    keys: Option<Vec<String>>,
}

#[derive(Default)]
struct KnownDialog {
    pattern: String,
    approve: Option<String>,
    deny: Option<String>,
    /// Keys that closed it, with an unknown effect.
    other: Option<String>,
}

impl Learner for DialogLessons {
    fn judged(&mut self, seen: Observation) {
        if seen.verdict.status.state != State::Blocked
            && let Some(OpenDialog { text, keys }) = self.open.take()
        {
            self.learn(&text, keys.map(|keys| keys.join(" ")));
        }
    }

    fn pressed(&mut self, key: Option<&str>, seen: Observation) {
        if seen.verdict.status.state != State::Blocked || seen.verdict.status.draft || seen.verdict.agent().is_none() {
            return;
        }
        let open = self.open.get_or_insert_with(|| OpenDialog { text: seen.screen.text(), keys: Some(Vec::new()) });
        match (key, &mut open.keys) {
            (Some(key), Some(keys)) => keys.push(key.into()),
            _ => open.keys = None,
        }
    }
}

impl DialogLessons {
    fn learn(&mut self, text: &str, keys: Option<String>) {
        let Some((pattern, yes_row)) = recognise(text) else { return };
        if self.known.len() < MAX_DIALOGS && self.known.iter().all(|known| known.pattern != pattern) {
            self.known.push(KnownDialog { pattern: pattern.clone(), ..KnownDialog::default() });
        }
        let (Some(known), Some(keys)) = (self.known.iter_mut().find(|known| known.pattern == pattern), keys) else {
            return;
        };
        let is_once = !LASTING.iter().any(|word| yes_row.to_lowercase().contains(word));
        let numbers_yes =
            keys.len() == 1 && keys.starts_with(char::is_numeric) && yes_row.starts_with(&keys) && is_once;
        match keys.as_str() {
            "esc" | "n" | "n enter" => known.deny = Some(keys),
            "y" | "y enter" => known.approve = Some(keys),
            _ if numbers_yes => known.approve = Some(keys),
            // Longer ones are text that was typed into it.
            _ if !keys.contains(' ') => known.other = Some(keys),
            _ => {}
        }
    }

    pub fn tables(&self) -> Option<String> {
        let table = |known: &KnownDialog| {
            let mut table = format!("[[dialog]]\nmatch = '{}'\n", known.pattern);
            match (&known.approve, &known.other) {
                (Some(keys), _) => table += &format!("approve = \"{keys}\"\n"),
                (None, Some(keys)) => {
                    table += &format!(
                        "# This closed it. If it always approves, and only once, take the # away.\n# approve = \"{keys}\"\n"
                    )
                }
                (None, None) => {}
            }
            table.extend(known.deny.as_ref().map(|keys| format!("deny = \"{keys}\"\n")));
            table
        };
        (!self.known.is_empty()).then(|| self.known.iter().map(table).collect::<Vec<_>>().join("\n"))
    }

    pub fn gaps(&self) -> Vec<String> {
        let lacks = |keys: fn(&KnownDialog) -> &Option<String>| self.known.iter().any(|known| keys(known).is_none());
        let answers = [("approve", lacks(|known| &known.approve)), ("deny", lacks(|known| &known.deny))];
        let lacking = answers.into_iter().filter(|(_, is_lacking)| *is_lacking);
        lacking
            .map(|(answer, _)| {
                format!("the keys that {answer} a dialog: `nexus answer` refuses until `{answer}` is set")
            })
            .collect()
    }
}

/// A pattern for the dialog on this screen, and the rest of the row from its first choice that approves.
fn recognise(text: &str) -> Option<(String, &str)> {
    let rest_of_row = |start: usize| text[start..].lines().next().unwrap_or_default();
    let (choices, start, end) = match (words::yes_or_no(text), words::yes_and_no(text)) {
        (Some(question), choices) if choices.as_ref().is_none_or(|[_, no]| no.end <= question.end) => {
            (literal(&text[question.clone()]), question.start, question.end)
        }
        (_, Some([yes, no])) => {
            let (first, last) = if yes.start < no.start { (&yes, &no) } else { (&no, &yes) };
            // The number of the choice that approves is part of what makes its key right.
            let label = |range: &std::ops::Range<usize>| match text[range.clone()].split_once(['.', ')']) {
                Some((number, rest)) if *range == yes && number.chars().all(char::is_numeric) => {
                    format!("{number}{}{}", literal(&text[range.start + number.len()..][..1]), literal(rest))
                }
                _ => literal(&text[range.clone()]),
            };
            (format!(r"{}[\s\S]*{}", label(first), label(last)), yes.start, last.end)
        }
        _ => return None,
    };
    // An answered dialog may stay in the transcript. More rows follow it there.
    let rows_after = text[end..].matches('\n').count();
    let tail = if rows_after == 0 { String::new() } else { format!(r"(\n.*){{0,{}}}", rows_after + 1) };
    Some((format!(r"{choices}.*{tail}\z"), rest_of_row(start)))
}
