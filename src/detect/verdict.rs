//! What a judgement concludes, for everyone outside `detect`.

use super::{
    evidence::{Advice, Question, TranscriptArea},
    profile::{Profile, Role},
};
use crate::{
    input::Input,
    protocol::{clock::Time, log::DialogAnswer, state::Status},
    screen::Modes,
};
use std::rc::Rc;

/// The published status, and what delivery needs to know beyond it.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub status: Status,
    pub profile: Option<Rc<Profile>>,
    /// The text in the input, if the caret is in it.
    pub input: Option<String>,
    /// There is one while an agent's input box is shown.
    pub transcript: Option<TranscriptArea>,
    pub question: Option<Question>,
    /// Someone has pressed a key or moved the mouse in the present dialog.
    pub dialog_touched: bool,
    /// When the present dialog got its id.
    pub dialog_since: Time,
    /// Not ready only for want of a moment's proof.
    pub soon: bool,
    /// The line is empty, but its editor may be in a mode that does not show. Ctrl-C must come before any text.
    pub needs_reset: bool,
    pub advice: Option<Advice>,
}

impl Verdict {
    /// The profile of the agent in the foreground, here or behind a relay.
    pub fn agent(&self) -> Option<&Rc<Profile>> {
        self.profile.as_ref().filter(|profile| profile.kind == Role::Agent)
    }

    /// What a key says to the open dialog, if it picks one of its choices: Enter on the highlight, a number in a list,
    /// or a choice's own letter.
    pub fn meaning_of_key(&self, input: Input, bytes: &[u8], modes: &Modes) -> Option<DialogAnswer> {
        let (choices, dialog) = (&self.question.as_ref()?.choices, self.status.dialog.as_ref()?);
        let index = match (input, bytes) {
            (Input::Enter, _) => choices.highlight?,
            (Input::Text, &[digit @ b'1'..=b'9']) if choices.is_numbered => usize::from(digit - b'1'),
            // On a line, only the first letter is the answer.
            (Input::Text, _) if !self.dialog_touched => choices.list.iter().position(|choice| {
                let key = choice.keys.as_ref().and_then(|keys| keys.0.first());
                key.is_some_and(|key| key.encode(modes).eq_ignore_ascii_case(bytes))
            })?,
            _ => return None,
        };
        (index < choices.list.len()).then(|| dialog.meaning_of_choice(index + 1))
    }
}
