//! The fake agent's dialogs with a list of choices.

use super::append;
use std::time::{Duration, Instant};

/// How long a list that is `wary` ignores keys.
const WARY_FOR: Duration = Duration::from_millis(250);

/// Arrows move its pointer, and Enter chooses. The file `chosen` gets the number of each choice that is made.
pub struct List {
    question: &'static str,
    labels: &'static [&'static str],
    pointer: usize,
    /// How often it is still asked.
    times: usize,
    /// It ignores the arrows.
    is_stuck: bool,
    is_wary: bool,
    asked_at: Instant,
}

impl List {
    /// `pick` asks for permission, and `colour` opens a list that the profile does not know. Either can come `twice`,
    /// `stuck` or `wary`.
    pub fn for_prompt(prompt: &str) -> Option<Self> {
        let (question, labels): (_, &[_]) = if prompt.contains("pick") {
            ("Run the gizmo?", &["Yes", "Yes, and don't ask again", "No"])
        } else if prompt.contains("colour") {
            ("Which colour?", &["Red", "No colour"])
        } else {
            return None;
        };
        let times = if prompt.contains("twice") { 2 } else { 1 };
        let (is_stuck, is_wary) = (prompt.contains("stuck"), prompt.contains("wary"));
        Some(Self { question, labels, pointer: 0, times, is_stuck, is_wary, asked_at: Instant::now() })
    }

    fn ignores_keys(&self) -> bool {
        self.is_wary && self.asked_at.elapsed() < WARY_FOR
    }

    pub fn arrow(&mut self, is_down: bool) {
        if !self.is_stuck && !self.ignores_keys() {
            let step = if is_down { 1 } else { self.labels.len() - 1 };
            self.pointer = (self.pointer + step) % self.labels.len();
        }
    }

    /// `n` takes the last choice. Returns the list if it is still open.
    pub fn key(mut self, key: u8) -> Option<Self> {
        let index = match key {
            _ if self.ignores_keys() => return Some(self),
            b'\r' => self.pointer,
            b'n' => self.labels.len() - 1,
            _ => return Some(self),
        };
        append("chosen", (index + 1).to_string().as_bytes());
        self.pointer = 0;
        self.times -= 1;
        self.asked_at = Instant::now();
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
