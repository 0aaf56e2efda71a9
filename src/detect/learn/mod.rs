//! Turns what an agent has shown into the text of a profile.
//!
//! Such a profile has `input.infer`, so it only adds to inference. What is learned from one sitting is too little to
//! stand alone.

mod dialogs;
mod input;
mod subject;
mod text;
mod work;

pub use input::{BoxLesson, BoxTally};
pub use subject::Subject;

use super::{profile::Profile, verdict::Verdict};
use crate::{
    input::{Classifier, Input},
    protocol::probe::Probe,
    screen::Screen,
};
use dialogs::DialogLessons;
use work::WorkLessons;

/// The terminal as it was last judged.
#[derive(Clone, Copy)]
pub struct Observation<'a> {
    pub verdict: &'a Verdict,
    pub screen: &'a Screen,
    pub probe: &'a Probe,
}

/// Something that learns from a recording as it is replayed.
pub trait Learner {
    fn judged(&mut self, seen: Observation);
    /// `key` is spelled as for `--keys`. It is `None` for a paste and for keys that no lesson is about.
    fn pressed(&mut self, key: Option<&str>, seen: Observation);

    fn input(&mut self, bytes: &[u8], seen: Observation) {
        let mut on_input = |input: Input, bytes: &[u8]| match (input, bytes) {
            (Input::Enter, _) => self.pressed(Some("enter"), seen),
            (Input::Escape, _) => self.pressed(Some("esc"), seen),
            (Input::Interrupt, _) => self.pressed(Some("ctrl+c"), seen),
            (Input::Text, [byte]) if byte.is_ascii_alphanumeric() => self.pressed(str::from_utf8(bytes).ok(), seen),
            _ if input.is_key() => self.pressed(None, seen),
            _ => {}
        };
        let mut classifier = Classifier::default();
        classifier.feed(bytes, &mut on_input);
        classifier.give_up(&mut on_input);
    }
}

/// All but the box. These are learned while the recording is read by a profile that has the box.
#[derive(Default)]
pub struct Lessons {
    work: WorkLessons,
    dialogs: DialogLessons,
}

impl Learner for Lessons {
    fn judged(&mut self, seen: Observation) {
        self.work.judged(seen);
        self.dialogs.judged(seen);
    }

    fn pressed(&mut self, key: Option<&str>, seen: Observation) {
        self.work.pressed(key, seen);
        self.dialogs.pressed(key, seen);
    }
}

#[derive(Debug)]
pub struct Learned {
    /// The profile's file is called after this.
    pub name: String,
    pub profile: String,
    /// What could not be learned, and what follows from that.
    pub gaps: Vec<String>,
}

/// `built_in` is the profile from which it inherits. A table of its own would hide that one's, which knows more.
pub fn write_profile(subject: &Subject, input: &BoxLesson, lessons: &Lessons, built_in: Option<&Profile>) -> Learned {
    let mut tables = vec![subject.header(), input.table()];
    let mut gaps = Vec::new();
    let mut add = |is_inherited: bool, table: Option<String>, gap: &str| match table {
        _ if is_inherited => {}
        Some(table) => tables.push(table),
        None => gaps.push(gap.to_string()),
    };
    let has_built_in = built_in.is_some_and(|profile| !profile.has_no_rules());
    add(has_built_in, lessons.work.signs_table(), "its signs of work: they are inferred in each turn");
    add(has_built_in, lessons.dialogs.tables(), "its dialogs: they block sends, but `nexus answer` refuses them");
    add(has_built_in, lessons.work.keys_table(), "its key for interrupting: --interrupt needs a hint on the screen");
    if !has_built_in {
        gaps.extend(lessons.dialogs.gaps());
        gaps.push("how it shows an error: such a turn ends as `done`, unless it reports otherwise".into());
    }
    if !input.is_distinctive() {
        gaps.push("a frame or a placeholder: behind ssh, it is known only by its own status reports".into());
    }
    if !gaps.is_empty() {
        let list: String = gaps.iter().map(|gap| format!("# - {gap}\n")).collect();
        tables.push(format!("# Not learned:\n{list}"));
    }
    Learned { name: subject.name.clone(), profile: tables.join("\n"), gaps }
}
