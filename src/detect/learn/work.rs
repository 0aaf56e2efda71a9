//! Learns the `[work]` and `[keys]` tables: what shows during turns and never at rest, and what stops a turn.

use super::{Learner, Observation, text::literal};
use crate::{
    detect::infer::{self, title_symbol, words},
    protocol::state::State,
};
use std::collections::BTreeSet;

#[derive(Default)]
struct Shown {
    footers: BTreeSet<String>,
    title_symbols: BTreeSet<char>,
}

#[derive(Default)]
pub struct WorkLessons {
    at_rest: Shown,
    at_work: Shown,
    /// The keys that were pressed during the turn under way. `None` once one of them was for something else.
    stop_keys: Option<Vec<String>>,
    interrupt: Option<String>,
}

impl Learner for WorkLessons {
    fn judged(&mut self, seen: Observation) {
        let (status, screen) = (&seen.verdict.status, seen.screen);
        let Some(profile) = seen.verdict.agent() else { return };
        let has_started = !self.at_rest.footers.is_empty();
        let shown = match status.state {
            State::Waiting if status.ready => &mut self.at_rest,
            State::Thinking if has_started && !seen.verdict.soon => &mut self.at_work,
            _ => return self.end_turn(status.state),
        };
        shown.title_symbols.extend(title_symbol(&screen.reports().title));
        if let Some(found) = infer::first_sight(profile.input.as_ref(), screen, seen.probe) {
            let first = found.place.rows.end + usize::from(found.look.has_bottom_edge);
            // Numbers would make every footer a new one.
            shown.footers.insert(screen.rows_text(first..screen.height()).replace(char::is_numeric, "0"));
        }
        if status.ready {
            self.end_turn(status.state);
        }
    }

    fn pressed(&mut self, key: Option<&str>, seen: Observation) {
        match (key, &mut self.stop_keys) {
            (Some("enter"), _) if seen.verdict.status.state == State::Waiting => self.stop_keys = Some(Vec::new()),
            (Some(key @ ("esc" | "ctrl+c")), Some(keys)) if seen.verdict.status.state == State::Thinking => {
                keys.push(key.into());
            }
            _ => self.stop_keys = None,
        }
    }
}

impl WorkLessons {
    fn end_turn(&mut self, state: State) {
        // More than two presses are someone trying.
        if let Some(keys) = self.stop_keys.take_if(|keys| !keys.is_empty())
            && keys.len() <= 2
            && state == State::Waiting
        {
            self.interrupt = Some(keys.join(" 250ms "));
        }
    }

    /// Phrases that tell of work, and are in no footer at rest.
    fn phrases(&self) -> BTreeSet<&str> {
        let mut phrases = BTreeSet::new();
        for footer in &self.at_work.footers {
            phrases.extend(words::stop_hint(footer));
            phrases.extend(footer.split(|ch: char| !ch.is_alphabetic()).filter(|word| words::tells_of_work(word)));
        }
        phrases.retain(|phrase| !self.at_rest.footers.iter().any(|footer| footer.contains(phrase)));
        phrases
    }

    pub fn signs_table(&self) -> Option<String> {
        let phrases: Vec<_> = self.phrases().into_iter().map(literal).collect();
        let symbols: String = self.at_work.title_symbols.difference(&self.at_rest.title_symbols).collect();
        let mut signs = String::new();
        if !phrases.is_empty() {
            signs += &format!("below = '{}'\n", phrases.join("|"));
        }
        if !symbols.is_empty() {
            signs += &format!("title = '^[{}]'\n", literal(&symbols));
        }
        (!signs.is_empty()).then(|| {
            format!("# These showed during turns, and never at rest. Inferred signs count too.\n[work]\n{signs}")
        })
    }

    pub fn keys_table(&self) -> Option<String> {
        let hinted = || self.phrases().into_iter().find_map(words::stop_key).map(String::from);
        Some(format!("[keys]\ninterrupt = \"{}\"\n", self.interrupt.clone().or_else(hinted)?))
    }
}
