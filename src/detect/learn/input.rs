//! Learns the `[input]` table.

use super::{Learner, Observation, text::literal};
use crate::{
    detect::infer::{self, Found},
    screen::{Cell, Screen},
};

/// How many words of a placeholder are kept. The rest is often an example that changes.
const PLACEHOLDER_WORDS: usize = 2;
/// A recording with more kinds of box than this is not of one agent.
const MAX_KINDS: usize = 64;

/// Each is a pattern.
#[derive(Clone, Debug)]
pub struct BoxLesson {
    prompt: String,
    top: Option<String>,
    bottom: Option<String>,
    placeholder: Option<String>,
}

impl BoxLesson {
    fn of(found: &Found, screen: &Screen) -> Self {
        let (caret, rows) = (found.place.caret, &found.place.rows);
        let left = screen.row(caret.y).text(0..caret.x);
        let lead = left.trim_start_matches(' ');
        let edge = |y: usize| {
            let cells = screen.row(y).cells();
            let longest =
                cells.chunk_by(|a, b| a.ch == b.ch).filter(|run| !run[0].is_blank()).max_by_key(|run| run.len())?;
            Some(format!("{}{{8}}", literal(&longest[0].ch.to_string())))
        };
        let hint: String = found.lines.iter().flatten().map(|cell| cell.ch).filter(|&ch| ch != Cell::SPACER).collect();
        let words: Vec<_> = hint.split_whitespace().take(PLACEHOLDER_WORDS).collect();
        let opening = words.join(" ");
        let opening = opening.split('"').next().unwrap_or_default();
        Self {
            prompt: if lead.is_empty() { format!("^{left}") } else { format!("^ *{}", literal(lead)) },
            top: rows.start.checked_sub(1).filter(|_| found.look.is_framed()).and_then(edge),
            bottom: Some(rows.end).filter(|_| found.look.has_bottom_edge).and_then(edge),
            placeholder: (!opening.is_empty()).then(|| format!("^{}", literal(opening))),
        }
    }

    /// Whether it can be told from a shell's prompt by more than its symbol.
    pub(super) fn is_distinctive(&self) -> bool {
        self.bottom.is_some() || self.placeholder.is_some()
    }

    pub(super) fn table(&self) -> String {
        let mut table = format!(
            "[input]\n# What stands left of the caret in the empty box. The rest of the box is inferred.\nprompt = '{}'\ninfer = true\n",
            self.prompt
        );
        if self.is_distinctive() {
            table += "# By these it is known behind ssh.\n";
        }
        for (key, pattern) in [("top", &self.top), ("bottom", &self.bottom), ("placeholder", &self.placeholder)] {
            table.extend(pattern.as_ref().map(|pattern| format!("{key} = '{pattern}'\n")));
        }
        table
    }
}

/// Counts how much speaks for each box in a recording.
#[derive(Default)]
pub struct BoxTally {
    counts: Vec<(BoxLesson, u32)>,
    /// Someone says that the box is empty all through the recording.
    is_declared: bool,
    /// A line was begun, and not entered.
    is_in_line: bool,
}

impl BoxTally {
    pub fn declared_empty() -> Self {
        Self { is_declared: true, ..Self::default() }
    }

    /// The likeliest comes first.
    pub fn boxes(mut self) -> Vec<BoxLesson> {
        self.counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        self.counts.into_iter().map(|(lesson, _)| lesson).collect()
    }

    fn count(&mut self, found: &Found, screen: &Screen) {
        let lesson = BoxLesson::of(found, screen);
        match self.counts.iter().position(|(known, _)| known.prompt == lesson.prompt) {
            Some(index) => self.counts[index].1 += 1,
            None if self.counts.len() < MAX_KINDS => self.counts.push((lesson, 1)),
            None => {}
        }
    }

    fn count_possible(&mut self, seen: Observation) {
        for found in infer::possible_boxes(seen.screen, seen.probe) {
            self.count(&found, seen.screen);
        }
    }
}

impl Learner for BoxTally {
    fn judged(&mut self, seen: Observation) {
        if self.is_declared {
            self.count_possible(seen);
        } else if seen.verdict.status.ready
            && seen.verdict.agent().is_some()
            && let Some(found) = infer::first_sight(None, seen.screen, seen.probe)
        {
            self.count(&found, seen.screen);
        }
    }

    /// Where inference finds no box, the place at which people begin to type is the next best evidence.
    fn pressed(&mut self, key: Option<&str>, seen: Observation) {
        if !self.is_in_line && key != Some("enter") && seen.verdict.agent().is_some() {
            self.count_possible(seen);
        }
        self.is_in_line = key != Some("enter");
    }
}
