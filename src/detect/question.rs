//! Passwords, questions and menus in programs that have no rule for them.

use super::{
    choices::Choices,
    evidence::{Evidence, Finding, Question},
    names::command_name,
    profile::Keys,
    timing::PROMPT_SILENCE,
};
use crate::{
    protocol::probe::{Probe, Process},
    screen::Screen,
};
use regex_lite::Regex;
use std::{ops::Range, sync::LazyLock};

/// The most rows that are published as a dialog's text.
const MAX_ROWS: usize = 24;
/// How far above the cursor a question may begin, and how far a menu.
const QUESTION_ROWS: usize = 8;
const MENU_ROWS: usize = 12;
/// Shells that start a child in order to sleep.
const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "fish"];

macro_rules! patterns {
    ($($name:ident = $source:expr;)*) => {
        $(static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($source).expect("a valid pattern"));)*
    };
}
pub(super) use patterns;

patterns! {
    SECRET = r"(?i)\b(pass(word|phrase|code)|pin|secret|token|api.?key|(verification|security) code)\b[^:?›]*[:?›][\s*•●·]*$";
    ASKS = r"(?i)\?\s*$|\? +[(\[›»].*$|^\s*\? \S|[(\[]y(es)? ?/ ?no?\b.*$|[\w)\]']: *$|\bpress (enter|return|any key)\b.*\bto (continue|confirm)";
    WORK_LABEL = r"(?i)^[^a-z]*([a-z-]*[aeiouy][a-z-]*ing|progress|status|result|step|test)\b[^?]*: *$";
    REQUEST = r"(?i)\b(enter|type|choose|select|please|your?|name|address|y(es)? ?/ ?no?)\b|\]: *$";
    YES_NO = r"(?i)\by(es)? ?/ ?no?\b|\?\s*$";
    OFFERS_YES_NO = r"(?i)\by(es)? ?/ ?no?\b";
    CHOICES = r"(?m)^[\s│┃]*[^\w\s]? ?\[?1[.):\]] +\S.*\n(.*\n){0,3}?[\s│┃]*[^\w\s]? ?\[?2[.):\]] +\S";
    POINTER = r"(?m)\?.*\n(.*\n){0,12}?[\s│┃]*[❯›●◉] +\S";
    KEY_HINT = r"(?i)\benter\b.*\besc\b|\besc\b.*\benter\b";
    PLAIN_PROMPT = r"^(\w[\w.@:~/-]*( ?[(\[][\w.@:~/ ()-]*[)\]][\d:]*)? ?)?(>|>>|>>>|❯|›|») $|^\((\w+db|Cmd)\) $";
}

/// Whether the text before the cursor asks for something that must not be recorded.
pub fn asks_for_secret(line: &str) -> bool {
    SECRET.is_match(line)
}

pub fn asks(line: &str) -> bool {
    ASKS.is_match(line) || SECRET.is_match(line)
}

/// Whether a line asks something, where nothing shows that it is followed by a read. A colon alone does not tell
/// `Name: ` from `Running migrations: `. In doubt it is a question, since forced text keeps out of those.
fn asks_by_wording(line: &str) -> bool {
    ASKS.is_match(line) && (!WORK_LABEL.is_match(line) || REQUEST.is_match(line))
}

/// Whether a shell is in its `read` command, where the system does not say who reads. One that sleeps with no child has
/// hardly anything else to wait for. That is enough to call it blocked, and never to call it ready.
fn seems_shell_reads(probe: &Probe) -> bool {
    let is_shell = probe.processes.first().is_some_and(|only| SHELLS.contains(&command_name(only)));
    // A line editor turns the echo off.
    probe.sleeps_alone && is_shell && probe.echo
}

/// The built-in `detect.cli_prompts`.
pub fn is_plain_prompt(line: &str) -> bool {
    line.ends_with(' ') && PLAIN_PROMPT.is_match(line)
}

/// Whether this text holds choices or says which keys confirm and cancel.
pub fn is_menu(text: &str) -> bool {
    CHOICES.is_match(text) || POINTER.is_match(text) || KEY_HINT.is_match(text)
}

/// Up to `count` rows above the cursor's line.
fn rows_above(screen: &Screen, count: usize) -> String {
    let y = screen.line_start();
    screen.rows_text(y.saturating_sub(count)..y).trim_end().into()
}

/// Whether the cursor's line is a prompt with no name, under a question or a menu.
pub fn is_bare_answer_prompt(screen: &Screen, line: &str) -> bool {
    if line.contains(char::is_alphanumeric) || line.trim().chars().count() != 1 {
        return false;
    }
    let above = rows_above(screen, QUESTION_ROWS);
    above.lines().last().is_some_and(asks) || CHOICES.is_match(&above)
}

/// Whether the cursor's line is part of a larger interface.
pub fn is_boxed(screen: &Screen) -> bool {
    let (modes, y) = (screen.modes(), screen.cursor().1);
    let is_frame = |y: usize| {
        let row = screen.row_text(y);
        row.chars().filter(|c| "─━═▄▀╌".contains(*c)).count() >= 8 && !row.contains(['└', '╰', '╚', '┗'])
    };
    let framed = screen.line_start().checked_sub(1).is_some_and(is_frame);
    modes.alt_screen
        || modes.mouse.is_some()
        || modes.cursor_hidden
        || framed
        || (y + 1..screen.height()).any(|y| !screen.row(y).is_blank())
}

/// Whether a character is blank, or part of a frame.
pub fn is_frame(c: char) -> bool {
    c.is_whitespace() || ('\u{2500}'..='\u{259f}').contains(&c)
}

/// These rows without frames and blank rows. From the top of the screen, it is only the last of them.
pub fn dialog_text(screen: &Screen, rows: Range<usize>) -> String {
    let first = rows.start;
    let rows = rows.map(|y| screen.row_text(y).trim_matches(is_frame).to_string());
    let rows: Vec<_> = rows.filter(|row| !row.is_empty()).collect();
    let skipped = if first == 0 { rows.len().saturating_sub(MAX_ROWS) } else { 0 };
    rows[skipped..].join("\n")
}

/// A question of which nothing is known but that it is on the screen.
pub fn whole_screen(screen: &Screen) -> Question {
    let secret = asks_for_secret(&screen.before_cursor());
    Question { text: dialog_text(screen, 0..screen.height()), secret, ..Question::default() }
}

/// Finds what a program is asking. With `any_prompt`, whatever stands before the cursor of a reader is a question.
pub fn find(seen: &mut Evidence, any_prompt: bool) -> Option<Finding> {
    let (screen, probe) = (seen.screen, seen.probe);
    let is_full_screen = screen.modes().alt_screen && !probe.canonical;
    if is_full_screen || !seen.silent(PROMPT_SILENCE) {
        return None;
    }
    let before = screen.before_cursor();
    // The reader may be hidden from us, as sudo is in a pipeline where `/proc` has `hidepid`.
    let is_surely_secret = seen.hides_typing() && asks_for_secret(&before);
    if !probe.may_be_reading() && !is_surely_secret {
        return None;
    }
    let typed = seen.typing.line().unwrap_or_default();
    let line = before.strip_suffix(&typed).unwrap_or(&before);
    if seen.hides_typing() || asks_for_secret(line) {
        let question = Question { text: line.trim().into(), secret: true, ..Question::default() };
        return Some(Finding::blocked("asks for a password", question));
    }

    let shell_reads = seems_shell_reads(probe);
    let reads_lines = probe.canonical && (probe.reading == Some(true) || shell_reads);
    let is_worded_as_question = if probe.reading.is_some() { ASKS.is_match(line) } else { asks_by_wording(line) };
    let text = if is_bare_answer_prompt(screen, line) {
        format!("{}\n{line}", rows_above(screen, QUESTION_ROWS))
    } else if !line.trim().is_empty() && (any_prompt || reads_lines || shell_reads || is_worded_as_question) {
        line.into()
    } else if reads_lines {
        // The question ended its line, and the cursor stands below it.
        rows_above(screen, 2).lines().last().filter(|last| YES_NO.is_match(last) || asks(last))?.into()
    } else if probe.canonical {
        return None;
    } else {
        return find_menu(screen);
    };
    let takes_single_keys = !probe.canonical && !screen.modes().bracketed_paste && !any_prompt;
    let [approve, deny] = ["yes", "no"].map(|word| answer_keys(&text, word, takes_single_keys));
    // A question mark alone may ask for anything.
    let offered = approve.clone().zip(deny.clone()).filter(|_| OFFERS_YES_NO.is_match(&text));
    let question = Question {
        text: text.trim().into(),
        choices: offered.map_or(Choices::default(), |(yes, no)| Choices::yes_and_no(yes, no)),
        approve,
        deny,
        // What `hidepid` hides is most often sudo.
        is_relayed: probe.processes.iter().any(Process::is_hidden),
        ..Question::default()
    };
    Some(Finding::blocked("asks a question", question))
}

/// The keys that give `word` as the answer, if this is a question of yes or no.
fn answer_keys(question: &str, word: &str, takes_single_keys: bool) -> Option<Keys> {
    if !YES_NO.is_match(question) {
        return None;
    }
    let initial = &word[..1];
    let keys = if question.to_lowercase().contains("yes/no") {
        format!("'{word}' enter")
    } else if takes_single_keys {
        // Such a program would hand an Enter to whatever comes next.
        format!("'{initial}'")
    } else {
        format!("'{initial}' enter")
    };
    Some(Keys::of(&keys))
}

/// A question with a pointer at one of the choices below it.
fn find_menu(screen: &Screen) -> Option<Finding> {
    let first = screen.cursor().1.saturating_sub(MENU_ROWS);
    if !POINTER.is_match(&screen.rows_text(first..screen.height())) {
        return None;
    }
    Some(Finding::blocked(
        "shows a menu",
        Question { text: dialog_text(screen, first..screen.height()), ..Question::default() },
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_prompts_have_a_name_or_nothing_before_the_arrow() {
        for prompt in
            ["codex> ", ">>> ", "❯ ", "> ", "irb(main):001> ", "MariaDB [(none)]> ", "(Pdb) ", "127.0.0.1:6379> "]
        {
            assert!(is_plain_prompt(prompt), "{prompt}");
        }
        for other in ["What now> ", "   ...> ", "-> ", "ok? ", "$ ", "codex> x", "Name: "] {
            assert!(!is_plain_prompt(other), "{other}");
        }
    }

    #[test]
    fn with_no_sight_of_a_reader_a_label_of_work_is_no_question() {
        for label in ["Running migrations: ", "[2/5] Building docs:", " * Starting nginx: ", "Step 3: ", "Progress: "] {
            assert!(!asks_by_wording(label), "{label}");
        }
        for question in [
            "Name: ",
            "Username for 'https://example.invalid': ",
            "String: ",
            "Billing address: ",
            "Missing value, enter one: ",
            "Listening port [80]: ",
            "Deleting 3 files (y/n): ",
            "Running already. Restart? ",
        ] {
            assert!(asks_by_wording(question), "{question}");
        }
    }

    #[test]
    fn questions_are_told_from_status_lines() {
        for question in
            ["rm: remove 'f'? ", "Continue [Y/n] ", "? Project name ›", "Name: ", "Password: ***", "Ok? (y) "]
        {
            assert!(asks(question), "{question}");
        }
        for other in [":", "(END)", "Building... ", "  press h + enter to show help", "45% "] {
            assert!(!asks(other), "{other}");
        }
    }
}
