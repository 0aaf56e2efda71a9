//! What the keys pressed in a dialog have answered.

use super::Scene;
use crate::{
    detect::{Keys, Verdict},
    input::Input,
    protocol::{
        clock::{Time, ms},
        dialog::meaning_of,
        log::{DialogAnswer, LoggedDialog},
        text::{gist, shorten},
    },
    screen::Screen,
};
use regex_lite::Regex;
use std::{sync::LazyLock, time::Duration};

/// Keys this soon after an answer belong to it, or are typed ahead. If the dialog is still shown later, the program has
/// ignored the key, as some do in a dialog's first moment. A line is never ignored, so that dialog is a new one.
const SAME_ANSWER: Duration = ms(200);
const PASSWORD_PROMPT: &str = "(a password prompt)";
const MAX_COLUMNS: usize = 2000;

/// A row of a menu: its pointer, its number and its label.
static CHOICE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^([❯›●◉→>])? *(?:(\d)[.)] *)?(.*)").expect("a valid pattern"));
/// The answer that Enter alone gives, as in `[Yes]:` and `[y/N]`.
static DEFAULT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[(Yes|No)\]|\b(Y)/n\b|\by/(N)\b").expect("a valid pattern"));

#[derive(Clone, Copy)]
enum DialogPhase {
    Untouched,
    /// Keys have moved the choice, or begun a line.
    Touched,
    Answered(Time),
}

pub struct OpenDialog {
    record: LoggedDialog,
    /// Its text may show a secret that was typed earlier.
    is_withheld: bool,
    /// The gist of what it showed before its answer.
    shown: String,
    phase: DialogPhase,
    /// What is typed, if it reads its answer as a line. This is never stored.
    line: String,
    line_is_entered: bool,
    /// A key may have moved the choice from where it stood at first.
    has_moved: bool,
    /// It has stood for long enough to count even if nobody answers it.
    pub has_lasted: bool,
}

impl OpenDialog {
    /// `None` if no dialog is shown. The list of commands over a draft is none.
    pub fn in_verdict(verdict: &Verdict) -> Option<Self> {
        let question = verdict.question.as_ref().filter(|_| !verdict.status.draft || verdict.input.is_none())?;
        // The prompt's row may hold the start of the secret.
        let text = if question.secret { PASSWORD_PROMPT.into() } else { shorten(&question.text, MAX_COLUMNS) };
        let record = LoggedDialog { text, answer: None, by: None };
        Some(Self {
            shown: gist(&record.text),
            record,
            is_withheld: false,
            phase: DialogPhase::Untouched,
            line: String::new(),
            line_is_entered: false,
            has_moved: false,
            has_lasted: false,
        })
    }

    /// Takes in how the dialog looks now. Gives that back if it is another dialog.
    pub fn follow(&mut self, seen: Self) -> Option<Self> {
        match self.phase {
            DialogPhase::Untouched if !self.is_withheld => self.record = seen.record,
            // Later texts may hold what was typed.
            DialogPhase::Untouched | DialogPhase::Touched => {}
            DialogPhase::Answered(_) if seen.shown.starts_with(&self.shown) => return None,
            DialogPhase::Answered(_) => return Some(seen),
        }
        self.shown = seen.shown;
        None
    }

    pub fn withhold_text(&mut self) {
        if self.record.text != PASSWORD_PROMPT {
            self.record.text = "(left out)".into();
        }
        self.is_withheld = true;
    }

    /// `None` for as long as it may be only a moment in a repaint.
    pub fn record(&self) -> Option<&LoggedDialog> {
        (self.has_lasted || self.record.answer.is_some()).then_some(&self.record)
    }

    /// Whether a key now is for another dialog that looks the same.
    pub fn is_repeated(&self, now: Time) -> bool {
        self.line_is_entered && !self.was_just_answered(now)
    }

    fn was_just_answered(&self, now: Time) -> bool {
        matches!(self.phase, DialogPhase::Answered(at) if now < at + SAME_ANSWER)
    }

    /// `meant` is the answer that the key's sender has asked for.
    pub fn key(&mut self, input: Input, bytes: &[u8], by: &str, meant: Option<DialogAnswer>, at: Scene) {
        let answer = meant.or_else(|| self.answer_by_key(input, bytes, at.verdict, at.screen));
        self.line_is_entered |= input == Input::Enter && reads_line(at.verdict);
        self.has_moved |= answer.is_none();
        let (answer, phase) = match (answer, self.phase) {
            _ if self.was_just_answered(at.now) => return,
            (Some(answer), _) => (answer, DialogPhase::Answered(at.now)),
            (None, DialogPhase::Answered(_)) => return,
            // If the dialog goes now, this key was one of its own that we do not know.
            (None, _) => (DialogAnswer::Other, DialogPhase::Touched),
        };
        self.record.answer = Some(answer);
        self.record.by = Some(by.into());
        self.phase = phase;
    }

    fn answer_by_key(
        &mut self,
        input: Input,
        bytes: &[u8],
        verdict: &Verdict,
        screen: &Screen,
    ) -> Option<DialogAnswer> {
        let question = verdict.question.as_ref()?;
        let is_key = |keys: &Option<Keys>, key: &[u8]| {
            keys.as_ref().is_some_and(|keys| keys.encode(screen.modes()).eq_ignore_ascii_case(key))
        };
        let is_yes_or_no = question.deny.is_some() && !question.secret;
        let reads_line = reads_line(verdict);
        let chosen = verdict.meaning_of_key(input, bytes, screen.modes());
        match input {
            Input::Escape | Input::Interrupt if is_yes_or_no => Some(DialogAnswer::Deny),
            Input::Enter if !is_yes_or_no => Some(DialogAnswer::Other),
            _ if !is_yes_or_no => None,
            Input::Text if reads_line => {
                self.line += &String::from_utf8_lossy(bytes);
                None
            }
            Input::Backspace => {
                self.line.pop();
                None
            }
            Input::Enter if !self.line.is_empty() => Some(meaning_of(&self.line)),
            Input::Enter if reads_line => Some(default_answer(&question.text)),
            _ if chosen.is_some() => chosen,
            Input::Enter if !self.has_moved && is_key(&question.approve, b"\r") => Some(DialogAnswer::Approve),
            Input::Enter => Some(chosen_label(&question.text, None).map_or(DialogAnswer::Other, meaning_of)),
            Input::Text if is_key(&question.approve, bytes) => Some(DialogAnswer::Approve),
            Input::Text if is_key(&question.deny, bytes) => Some(DialogAnswer::Deny),
            Input::Text => chosen_label(&question.text, Some(str::from_utf8(bytes).ok()?)).map(meaning_of),
            _ => None,
        }
    }
}

fn reads_line(verdict: &Verdict) -> bool {
    verdict.question.as_ref().is_some_and(|question| match &question.deny {
        Some(keys) => keys.0.len() > 1 || question.is_relayed,
        None => question.secret || verdict.agent().is_none(),
    })
}

/// The label of the choice with this number, or else of the one that has the pointer.
fn chosen_label<'a>(dialog: &'a str, number: Option<&str>) -> Option<&'a str> {
    let mut choices = dialog.lines().rev().filter_map(|row| CHOICE.captures(row));
    let chosen = choices.find(|choice| match number {
        Some(number) => choice.get(2).is_some_and(|own| own.as_str() == number),
        None => choice.get(1).is_some(),
    })?;
    Some(chosen.get(3)?.as_str())
}

fn default_answer(question: &str) -> DialogAnswer {
    let found = DEFAULT.captures(question);
    let word = found.and_then(|found| found.iter().skip(1).flatten().next());
    word.map_or(DialogAnswer::Other, |word| meaning_of(word.as_str()))
}

#[cfg(test)]
mod tests {
    use super::{DialogAnswer::*, *};

    #[test]
    fn a_choice_is_read_from_its_label() {
        let menu = "> run it\nDo you want to proceed?\n1. Yes\n2. Yes, and don't ask again\n❯ 3. No, say why\n4. Edit";
        let answers = [Some("2"), Some("4"), Some("5"), None].map(|number| chosen_label(menu, number).map(meaning_of));
        assert_eq!(answers, [Some(Approve), Some(Other), None, Some(Deny)]);
        assert_eq!(
            ["Run? (Y)es/(N)o [Yes]:", "Go on? [y/N]", "Sure? (y/n)"].map(default_answer),
            [Approve, Deny, Other]
        );
    }
}
