//! One of the people who can type into a terminal: the one at its window, or a viewer.

use super::{Classifier, PASTE_END};

#[derive(Debug, Default)]
pub struct Typist {
    classifier: Classifier,
}

impl Typist {
    /// Returns whether they pressed something. Their terminal also sends replies, focus events and mouse motion.
    pub fn follow(&mut self, input: &[u8]) -> bool {
        let mut pressed = false;
        self.classifier.feed(input, |input, _| pressed |= input.is_key());
        pressed
    }

    /// What must follow their input when they have gone. A paste that stayed open would swallow the next person's keys.
    pub fn leave(&mut self) -> &'static [u8] {
        if std::mem::take(&mut self.classifier).in_paste() { PASTE_END } else { &[] }
    }
}
