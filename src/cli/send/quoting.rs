//! The advice for text that was given as several bare words.

use super::Args;
use crate::protocol::text::{cells, shell_quote};
use clap::Parser;
use std::ffi::{OsStr, OsString};

/// A longer text is not repeated in the message.
const LONGEST_EXAMPLE: usize = 60;

/// `words` are the bare ones among `arguments`, which start with the command's name.
pub fn advice(words: &[OsString], arguments: &[OsString]) -> String {
    let text = meant_text(words, arguments).map(|text| text.join(OsStr::new(" ")).to_string_lossy().into_owned());
    match text.filter(|text| cells(text) <= LONGEST_EXAMPLE) {
        Some(text) => format!("the text must be one argument; quote it ({}) or put it after --", shell_quote(&text)),
        None => {
            "the text must be one argument; quote it, with any option that is part of it, or put it after --".into()
        }
    }
}

/// An option that follows the first word, as in `--all git push --force`, is most likely part of the text. That is
/// not known if the targets come later too.
fn meant_text<'a>(words: &[OsString], arguments: &'a [OsString]) -> Option<&'a [OsString]> {
    let is_first_word = |at: usize| {
        let before = || Args::try_parse_from(&arguments[..at]);
        Some(&arguments[at]) == words.first() && before().is_ok_and(|before| before.targets().is_ok())
    };
    (1..arguments.len()).find(|&at| is_first_word(at)).map(|at| &arguments[at..])
}
