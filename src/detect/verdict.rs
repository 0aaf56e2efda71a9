//! What a judgement concludes, for everyone outside `detect`.

use super::{
    evidence::{Advice, Question, TranscriptArea},
    profile::{Profile, Role},
};
use crate::protocol::state::Status;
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
}
