//! What is remembered of an agent's input box from one screen to the next.

use super::sight::{Content, Hints, Sight};
use crate::{
    protocol::text::{gist, tail},
    screen::Colour,
};

/// How many characters from the end of a draft are enough to know it again.
const DRAFT_END: usize = 16;

#[derive(Default)]
pub struct BoxMemory {
    caret_may_be_away: bool,
    /// Whether the box held a draft when it was last seen.
    pub has_draft: bool,
    ink: Option<Colour>,
    placeholder: String,
    pub last_draft: LastDraft,
}

/// The last draft that was seen, which is what Enter has submitted.
#[derive(Default)]
pub struct LastDraft {
    gist: String,
    /// The gist of the transcript that stood above it.
    above: String,
    /// It was a slash command.
    pub is_command: bool,
}

impl BoxMemory {
    pub fn hints(&self, unfocused: bool, keys_pressed: bool) -> Hints<'_> {
        Hints {
            caret_may_be_away: unfocused || self.caret_may_be_away,
            may_hold_text: self.has_draft || keys_pressed,
            ink: self.ink,
            placeholder: &self.placeholder,
        }
    }

    pub fn follow_caret(&mut self, unfocused: bool, caret_in_box: bool) {
        self.caret_may_be_away = unfocused || self.caret_may_be_away && !caret_in_box;
    }

    pub fn remember(&mut self, sight: &Sight) {
        self.has_draft = sight.content != Content::Empty;
        if self.has_draft {
            self.last_draft = LastDraft {
                gist: gist(&sight.text),
                above: gist(&sight.text_above()),
                is_command: sight.text.starts_with('/'),
            };
            self.ink = sight.ink().or(self.ink);
        } else if !sight.text.is_empty() {
            self.placeholder.clone_from(&sight.text);
        }
    }
}

impl LastDraft {
    pub fn gist(&self) -> &str {
        &self.gist
    }

    /// Whether it was text for the model.
    pub fn is_prompt(&self) -> bool {
        !self.is_command && !self.gist.is_empty()
    }

    /// Whether it now stands in the transcript above the box.
    pub fn has_moved_up(&self, sight: &Sight) -> bool {
        let above = gist(&sight.text_above());
        !self.gist.is_empty() && above.contains(tail(&self.gist, DRAFT_END)) && !self.above.ends_with(&above)
    }
}
