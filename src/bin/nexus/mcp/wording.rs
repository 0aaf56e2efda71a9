//! Errors in a model's terms. The client API words them for the command line, whose commands a model does not have.

use crate::client::{payload::BadText, select::SelectError, spawn::EndedAtOnce, tasks::NoSuchTask};
use anyhow::anyhow;

pub fn for_a_model(error: anyhow::Error) -> anyhow::Error {
    if let Some(words) = error.downcast_ref().and_then(of_selection) {
        anyhow!(words)
    } else if let Some(NoSuchTask { word }) = error.downcast_ref() {
        anyhow!("there is no task `{word}`; list_tasks lists them, until 24 hours after they end")
    } else if error.is::<EndedAtOnce>() {
        anyhow!("the program ended at once; run_command keeps a command's output")
    } else {
        error
    }
}

pub fn of_bad_text(problem: BadText) -> anyhow::Error {
    match problem {
        BadText::Empty => anyhow!("text: the text is empty; to press Enter alone, use keys enter"),
        BadText::ControlCharacter { code, line } => {
            anyhow!("text: the text holds the control character {code:#04x} (line {line}); remove it, or use keys")
        }
        BadText::TooLong | BadText::NotUtf8 { .. } => anyhow!("text: {problem}"),
    }
}

pub fn of_bad_prompt(problem: BadText) -> anyhow::Error {
    match problem {
        BadText::Empty => anyhow!("prompt: it is empty; leave it out to start with none"),
        BadText::ControlCharacter { code, line } => {
            anyhow!("prompt: it holds the control character {code:#04x} (line {line}); remove that")
        }
        BadText::TooLong | BadText::NotUtf8 { .. } => anyhow!("prompt: {problem}"),
    }
}

/// `None` for one that names no command or option.
fn of_selection(error: &SelectError) -> Option<String> {
    match error {
        SelectError::NoTerminals => Some("no terminal is open; open_terminal opens one".into()),
        SelectError::Unknown(word) => Some(format!("{word}; list_terminals lists them")),
        SelectError::Several { word, count } => Some(format!(
            "`{word}` matches {count} terminals, and this command takes one; use a name from list_terminals"
        )),
        SelectError::NoneMatches => Some("no terminal matches; list_terminals shows what each is running".into()),
        SelectError::AllLeftOut { left_out } => {
            Some(format!("no terminal matches but {}; open another, or name one", left_out.join(", ")))
        }
        SelectError::BadGlob { .. } | SelectError::Ambiguous { .. } | SelectError::Misspelt { .. } => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{client::select, protocol::state::Terminal};

    #[test]
    fn a_model_is_told_of_tools_and_its_own_words_stay() {
        let terminals = ["one", "two"].map(|name| Terminal { name: name.into(), ..Terminal::default() });
        let told = |word, all: &[Terminal]| for_a_model(select::one_of(word, all).unwrap_err().into()).to_string();
        assert_eq!(told("x", &[]), "no terminal is open; open_terminal opens one");
        assert_eq!(told("x with --to", &terminals), "no terminal is named `x with --to`; list_terminals lists them");
        assert_eq!(told("tow", &terminals), "no terminal is named `tow`; did you mean `two`?");
        assert_eq!(
            told("*", &terminals),
            "`*` matches 2 terminals, and this command takes one; use a name from list_terminals"
        );
    }
}
