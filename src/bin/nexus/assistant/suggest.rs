//! Completing a half-typed command for a proxy. It stays for the terminal's life, so that the key is fetched once.

use super::{
    Thread,
    api::{Message, ModelPrompt},
    mask::{MASK, mask},
};
use crate::protocol::{
    text::printable,
    wire::{Suggestion, Unfinished},
};
use anyhow::Result;
use std::{
    io::{self, BufRead, Write},
    ops::ControlFlow,
    sync::atomic::{AtomicU64, Ordering},
    thread,
};

const INSTRUCTIONS: &str = "\
You complete shell commands. The user gives the start of a command line. Reply with the whole line that they most likely \
mean, beginning with exactly what they typed, and with nothing else. These were their recent commands:";
const EXAMPLES: [(&str, &str); 2] = [("git sta", "git status"), ("ls -", "ls -la")];
const OUTPUTS: usize = 1;
const BUDGET: usize = 3000;
const MAX_ANSWER: usize = 600;
/// Requests that a silent server leaves open must not pile up.
const MAX_OPEN: usize = 8;

/// The number of the newest request. An answer to an older one is abandoned.
static LATEST: AtomicU64 = AtomicU64::new(0);

pub fn serve() {
    let conversation = Thread::new(true).map_err(|error| error.to_string());
    let mut open: Vec<thread::JoinHandle<()>> = Vec::new();
    for json in io::stdin().lock().lines().map_while(Result::ok) {
        let Ok(Unfinished { number, line }) = serde_json::from_str(&json) else { continue };
        LATEST.store(number, Ordering::Relaxed);
        open.retain(|request| !request.is_finished());
        let conversation = match &conversation {
            Ok(_) if open.len() >= MAX_OPEN => Err("the model is too slow to suggest".into()),
            conversation => conversation.clone(),
        };
        open.push(thread::spawn(move || {
            let rest = conversation
                .and_then(|conversation| complete(&conversation, number, &line).map_err(|error| error.to_string()));
            let json = serde_json::to_string(&Suggestion { number, rest }).unwrap_or_default();
            let _ = writeln!(io::stdout(), "{json}");
        }));
    }
}

/// Empty if there is nothing to suggest.
fn complete(conversation: &Thread, number: u64, line: &str) -> Result<String> {
    let model = &conversation.model;
    if mask(line, model.key()?) != line {
        return Ok(String::new());
    }
    let system =
        format!("{INSTRUCTIONS}\n\n{}", conversation.context(OUTPUTS, BUDGET.min(model.settings.context_bytes))?);
    let turns =
        EXAMPLES.into_iter().flat_map(|(start, whole)| [("user", start), ("assistant", whole)]).chain([("user", line)]);
    let messages = turns.map(|(role, content)| Message { role, content: content.into() }).collect();
    let mut answer = String::new();
    model.ask(&ModelPrompt { system, messages }, &mut |piece| {
        answer.push_str(piece);
        let has_line = answer.rsplit_once('\n').is_some_and(|(whole, _)| first_line(whole).is_some());
        let is_enough = has_line || answer.len() > MAX_ANSWER || LATEST.load(Ordering::Relaxed) != number;
        if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(rest_of(line, &answer).unwrap_or("").into())
}

fn first_line(answer: &str) -> Option<&str> {
    answer.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("```"))
}

/// What the answer adds to the line, if it is one plain line that goes on from it.
fn rest_of<'a>(line: &str, answer: &'a str) -> Option<&'a str> {
    let whole = first_line(answer).filter(|whole| whole.len() < MAX_ANSWER)?;
    let whole = whole.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).unwrap_or(whole);
    let rest = whole.strip_prefix(line).or_else(|| whole.strip_prefix("$ ")?.strip_prefix(line))?;
    let is_plain = printable(rest) == rest && !rest.contains(MASK);
    if is_plain { Some(rest) } else { None }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_plain_line_that_goes_on_is_a_suggestion() {
        for (answer, rest) in [
            ("git status\nrm -r x", Some("tus")),
            ("```sh\n$ git status\n```", Some("tus")),
            ("`git stash`", Some("sh")),
            ("Sure! Try git status", None),
            ("git status\rrm -r x", None),
            ("git status\x1b[201~", None),
            ("git sta\tx", None),
            ("git stash [MASKED]", None),
        ] {
            assert_eq!(super::rest_of("git sta", answer), rest, "{answer:?}");
        }
    }
}
