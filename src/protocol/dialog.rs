//! What a blocked terminal asks, and what each of its choices means.

use super::{log::DialogAnswer, text::gist};
use serde::{Deserialize, Serialize};

/// The first words of a label that says yes, or no.
const YES_WORDS: [&str; 10] = ["y", "yes", "yep", "allow", "approve", "accept", "proceed", "confirm", "trust", "all"];
const NO_WORDS: [&str; 13] =
    ["n", "no", "nope", "deny", "reject", "decline", "cancel", "dont", "never", "skip", "quit", "exit", "back"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dialog {
    pub id: String,
    pub text: String,
    /// The labels of its choices, which are numbered from 1. Empty where they are not known.
    pub choices: Vec<String>,
    /// The number of the choice that approves, and does not ask again.
    pub always: Option<usize>,
    /// It is known to ask for a yes or a no. An older proxy does not say.
    pub yes_no: bool,
}

impl Dialog {
    pub fn label(&self, number: usize) -> Option<&str> {
        self.choices.get(number.checked_sub(1)?).map(String::as_str)
    }

    /// Its text for a front end that lists the choices itself. Only rows that say just what the labels say are left out.
    pub fn lines_without_choices(&self) -> Vec<&str> {
        let mut lines: Vec<_> = self.text.lines().collect();
        let numbered = (1..).zip(&self.choices).map(|(number, label)| format!("{number}{label}"));
        let listings = [gist(&numbered.collect::<String>()), gist(&self.choices.concat())];
        let gists: Vec<_> = lines.iter().map(|line| gist(line)).collect();
        for start in (0..lines.len()).rev() {
            if let Some(count) = listings.iter().find_map(|listing| rows_that_spell(listing, &gists[start..])) {
                lines.drain(start..start + count);
                break;
            }
        }
        lines
    }

    /// A "No" in a picker, or as the reply to an agent's own question, denies nothing.
    pub fn meaning_of_choice(&self, number: usize) -> DialogAnswer {
        match self.label(number) {
            Some(_) if self.always == Some(number) => DialogAnswer::Approve,
            Some(label) if self.yes_no => meaning_of(label),
            _ => DialogAnswer::Other,
        }
    }
}

/// How many of these rows, from the first on, are together just this text.
fn rows_that_spell(text: &str, rows: &[String]) -> Option<usize> {
    let mut rest = Some(text).filter(|text| !text.is_empty())?;
    for (count, row) in (1..).zip(rows) {
        rest = rest.strip_prefix(row.as_str())?;
        if rest.is_empty() {
            return Some(count);
        }
    }
    None
}

/// What a label or a typed line says, by its first word.
pub fn meaning_of(label: &str) -> DialogAnswer {
    let label = label.to_lowercase();
    let mut words = label.split_whitespace().map(gist).skip_while(|word| word == "always");
    let word = words.next().unwrap_or_default();
    if YES_WORDS.contains(&word.as_str()) {
        DialogAnswer::Approve
    } else if NO_WORDS.contains(&word.as_str()) || label.starts_with("do not ") {
        DialogAnswer::Deny
    } else {
        DialogAnswer::Other
    }
}

#[cfg(test)]
mod tests {
    use super::{DialogAnswer::*, *};

    #[test]
    fn a_label_means_what_its_first_word_says() {
        for (meaning, labels) in [
            (Approve, ["Yes, and don't ask again", "Always allow run 'ls *'", "Trust folder (api)"]),
            (Deny, ["No, exit", "Don't ask again", "Always reject"]),
            (Deny, ["Do not trust", "Don’t trust", "Skip all"]),
            (Other, ["Do it later", "Nothing else", "Always"]),
        ] {
            assert_eq!(labels.map(meaning_of), [meaning; 3], "{labels:?}");
        }
    }

    #[test]
    fn only_the_lowest_rows_that_repeat_the_labels_are_left_out() {
        let lines = |text: &str| {
            let choices = vec!["Yes, for good".into(), "No".into()];
            Dialog { text: text.into(), choices, ..Dialog::default() }.lines_without_choices().join("|")
        };
        assert_eq!(lines("Go on?\n❯ 1. Yes, for\ngood\n2. No\nEsc to cancel"), "Go on?|Esc to cancel");
        assert_eq!(lines("Yes, for good  No\nRun that?\nYes, for good  No"), "Yes, for good  No|Run that?");
        assert_eq!(lines("1. Yes, for good\nrm -r\n2. No"), "1. Yes, for good|rm -r|2. No");
    }

    #[test]
    fn the_dialog_of_an_older_proxy_has_no_choices() {
        let dialog: Dialog = serde_json::from_str(r#"{"id": "d1", "text": "Go on?"}"#).unwrap();
        assert_eq!(dialog, Dialog { id: "d1".into(), text: "Go on?".into(), ..Dialog::default() });
    }
}
