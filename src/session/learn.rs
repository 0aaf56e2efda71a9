//! `nexus learn`: a recording is replayed once to find the agent's box, and again to learn the rest.

use super::replay::replay_for;
use crate::{
    config::Detect,
    detect::{
        Catalog, Source,
        learn::{BoxLesson, BoxTally, Learned, Learner, Lessons, Observation, Subject, write_profile},
    },
};

/// What the recorded program is called in those replays, so that no profile applies to it.
const STAND_IN: &str = "learner";
/// How many boxes are tried.
const MAX_TRIES: usize = 4;

/// What is known of a recording.
#[derive(Clone, Copy, PartialEq)]
pub enum Footage {
    /// Someone uses the agent in it.
    Sitting,
    /// It shows the agent at its empty input, and nothing else.
    EmptyInput,
}

#[derive(Debug, thiserror::Error)]
pub enum LearnError {
    #[error("{0}")]
    BadRecording(String),
    #[error("no empty input with a caret was found")]
    NoBox,
}

pub fn learn(cast: &str, footage: Footage, subject: &Subject) -> Result<Learned, LearnError> {
    let mut tally = if footage == Footage::EmptyInput { BoxTally::declared_empty() } else { BoxTally::default() };
    let inferring = Catalog::new(&[]).with_settings(Detect { agents: vec![STAND_IN.into()], ..Detect::default() });
    replay_for(&mut tally, cast, STAND_IN, inferring).map_err(LearnError::BadRecording)?;
    let built_in = Catalog::new(&[]).by_name(&subject.name).filter(|_| subject.inherits());
    for input in tally.boxes().iter().take(MAX_TRIES) {
        let mut trial = Trial::default();
        replay_for(&mut trial, cast, STAND_IN, catalog_with(input)?).map_err(LearnError::BadRecording)?;
        if trial.has_found_box {
            return Ok(write_profile(subject, input, &trial.lessons, built_in.as_deref()));
        }
    }
    Err(LearnError::NoBox)
}

fn catalog_with(input: &BoxLesson) -> Result<Catalog, LearnError> {
    let subject = Subject::called(STAND_IN).map_err(LearnError::BadRecording)?;
    let Learned { name, profile, .. } = write_profile(&subject, input, &Lessons::default(), None);
    Ok(Catalog::new(&[Source { path: name.clone(), name, text: Ok(profile) }]))
}

/// A replay by a profile that has only the box. A box that this does not find was not the agent's.
#[derive(Default)]
struct Trial {
    lessons: Lessons,
    has_found_box: bool,
}

impl Learner for Trial {
    fn judged(&mut self, seen: Observation) {
        self.has_found_box |= seen.verdict.agent().is_some() && seen.verdict.status.ready;
        self.lessons.judged(seen);
    }

    fn pressed(&mut self, key: Option<&str>, seen: Observation) {
        self.lessons.pressed(key, seen);
    }
}
