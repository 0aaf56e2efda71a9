//! The fake agent's dialogs with a list of choices.

use super::append;

/// Arrows move its pointer, and Enter chooses. The file `chosen` gets the number of each choice that is made.
pub struct List {
    question: &'static str,
    labels: &'static [&'static str],
    pointer: usize,
    /// How often it is still asked.
    times: usize,
    /// It ignores the arrows.
    is_stuck: bool,
}

impl List {
    /// `pick` asks for permission, and `colour` opens a list that the profile does not know. Either can come `twice`,
    /// or `stuck`.
    pub fn for_prompt(prompt: &str) -> Option<Self> {
        let (question, labels): (_, &[_]) = if prompt.contains("pick") {
            ("Run the gizmo?", &["Yes", "Yes, and don't ask again", "No"])
        } else if prompt.contains("colour") {
            ("Which colour?", &["Red", "No colour"])
        } else {
            return None;
        };
        let times = if prompt.contains("twice") { 2 } else { 1 };
        Some(Self { question, labels, pointer: 0, times, is_stuck: prompt.contains("stuck") })
    }

    pub fn arrow(&mut self, is_down: bool) {
        if !self.is_stuck {
            let step = if is_down { 1 } else { self.labels.len() - 1 };
            self.pointer = (self.pointer + step) % self.labels.len();
        }
    }

    /// `n` takes the last choice. Returns the list if it is still open.
    pub fn key(mut self, key: u8) -> Option<Self> {
        let index = match key {
            b'\r' => self.pointer,
            b'n' => self.labels.len() - 1,
            _ => return Some(self),
        };
        append("chosen", (index + 1).to_string().as_bytes());
        self.pointer = 0;
        self.times -= 1;
        (self.times > 0).then_some(self)
    }

    pub fn rows(&self) -> Vec<String> {
        let mut rows = vec![self.question.to_string()];
        if self.times > 1 {
            rows.push("There is one more after this.".into());
        }
        for (index, label) in self.labels.iter().enumerate() {
            rows.push(format!("{} {}. {label}", if index == self.pointer { '❯' } else { ' ' }, index + 1));
        }
        rows
    }
}
