//! What changes on an agent's screen by itself, and which of that is only decoration.

use super::rows;
use crate::{
    detect::{
        evidence::Motion,
        timing::{ANIMATION_GAP, DECORATION, TIMER_TICK},
    },
    protocol::clock::{Clock, Time},
    screen::{Cell, Screen},
};
use std::{
    hash::{DefaultHasher, Hash, Hasher},
    mem,
};

/// How many frames of spinners, and how many ornaments, are remembered.
const MAX_REMEMBERED: usize = 64;
/// A row that has changed in place this often in quick succession is animated.
const ANIMATION_STEPS: u32 = 2;
/// Agents show their work within this many rows above the box, so nothing there is taken for an ornament.
const STATUS_ROWS: usize = 3;
const SCROLL_BAR_COLUMNS: usize = 2;

#[derive(Clone, Default)]
pub struct WatchedRow {
    cells: Vec<Cell>,
    pub text: String,
    pub letters: String,
    /// When a row with these letters came on the screen.
    pub born: Time,
    /// A hash of its characters and their colours. Digits all count the same.
    frame: u64,
    animation: Option<Animation>,
}

#[derive(Clone, Copy)]
struct Animation {
    began: Time,
    stepped: Time,
    steps: u32,
}

/// What the rest of inference knows when the screen is looked at.
#[derive(Clone, Copy)]
pub struct Scene {
    /// Where the caret last was. What changes there is typing, a blink or a placeholder.
    pub caret_row: Option<usize>,
    pub cols: usize,
    /// The agent has been at rest, and has had work since.
    pub in_turn: bool,
    /// No prompt has been submitted yet, and no word or report has told of work.
    pub is_untouched: bool,
}

#[derive(Default)]
pub struct Watcher {
    pub rows: Vec<WatchedRow>,
    /// Every change but decoration.
    pub motion: Motion,
    changes: u64,
    /// Frames that a spinner has shown and left. While one of them is on the screen again, the spinner only stands still.
    frames: Vec<u64>,
    /// The rows when the agent was last ready. None of them is a spinner's frame.
    at_rest: Vec<u64>,
    /// The letters of rows that move while the agent is idle.
    ornaments: Vec<String>,
    /// The letters of a row in which seconds are counted, and when they last were.
    timer: Option<(String, Time)>,
}

impl Watcher {
    /// `at` is when the output came.
    pub fn see(&mut self, screen: &Screen, at: Time, scene: Scene) {
        let is_same = |y: usize| self.rows.get(y).is_some_and(|row| row.cells == without_scroll_bar(y, screen));
        if self.rows.len() == screen.height() && (0..screen.height()).all(is_same) {
            return;
        }
        let before = mem::take(&mut self.rows);
        self.rows = (0..screen.height()).map(|y| WatchedRow::new(without_scroll_bar(y, screen), at)).collect();
        self.carry_births(&before);
        let mut has_moved = before.len() != self.rows.len();
        for (y, old) in before.iter().enumerate().take(self.rows.len()) {
            has_moved |= self.compare(old, y, at, scene);
        }
        if has_moved {
            self.changes += 1;
            self.motion.see(self.changes, at);
        }
    }

    /// Each old row counts once, so that a row which repeats another is new.
    fn carry_births(&mut self, before: &[WatchedRow]) {
        let mut unmatched: Vec<_> = before.iter().collect();
        for row in self.rows.iter_mut().filter(|row| !row.letters.is_empty()) {
            if let Some(index) = unmatched.iter().position(|old| old.letters == row.letters) {
                row.born = unmatched.remove(index).born;
            }
        }
    }

    /// Returns whether row `y` has changed in a way that counts.
    fn compare(&mut self, old: &WatchedRow, y: usize, at: Time, scene: Scene) -> bool {
        let row = &self.rows[y];
        if row.frame == old.frame {
            if row.text != old.text && counts_seconds(&row.text) {
                self.timer = Some((row.letters.clone(), at));
            }
            self.rows[y].animation = old.animation;
            return false;
        }
        if scene.caret_row == Some(y) || self.is_in_picture(y) && old.letters.is_empty() {
            return false;
        }
        if !row.is_step_after(old) {
            // Hints at the right edge come and go.
            return ![row, old].iter().all(|row| row.text.is_empty() || row.is_aside(scene.cols));
        }
        let is_far = scene.caret_row.is_none_or(|caret_row| y + STATUS_ROWS < caret_row);
        if is_far && (self.ornaments.contains(&row.letters) || !scene.in_turn && row.text == old.text) {
            return false;
        }
        let earlier = old.animation.filter(|animation| at.saturating_sub(animation.stepped) < ANIMATION_GAP * 2);
        let animation = earlier.map_or(Animation { began: at, stepped: at, steps: 1 }, |earlier| Animation {
            stepped: at,
            steps: earlier.steps + 1,
            ..earlier
        });
        if is_far && scene.is_untouched && scene.caret_row.is_some() && at - animation.began >= DECORATION {
            remember(&mut self.ornaments, row.letters.clone());
            return false;
        }
        // A row that only gains and loses an end may be a reply with a blinking cursor, which stays.
        let is_other_frame = !row.text.starts_with(&old.text) && !old.text.starts_with(&row.text);
        let has_turned = animation.steps >= ANIMATION_STEPS && row.letters == old.letters && is_other_frame;
        if has_turned
            && scene.in_turn
            && !self.at_rest.contains(&old.frame)
            && !self.rows.iter().any(|row| row.frame == old.frame)
        {
            remember(&mut self.frames, old.frame);
        }
        self.rows[y].animation = Some(animation);
        true
    }

    /// A logo has several rows and no letters. A spinner has one row.
    pub fn is_in_picture(&self, y: usize) -> bool {
        let is_art = |y: usize| {
            let is_drawing = |row: &WatchedRow| row.text.chars().filter(|ch| !ch.is_whitespace()).count() > 2;
            self.rows.get(y).is_some_and(|row| row.letters.is_empty() && is_drawing(row) && !rows::is_rule(&row.cells))
        };
        self.rows[y].letters.is_empty() && (is_art(y.wrapping_sub(1)) || is_art(y + 1))
    }

    /// Whether a row is being animated, or shows a frame of an animation that has come to a halt.
    pub fn shows_animation(&self, clock: &mut Clock) -> bool {
        self.rows.iter().any(|row| {
            let is_running = |animation: Animation| {
                animation.steps >= ANIMATION_STEPS && !clock.passed(animation.stepped, ANIMATION_GAP)
            };
            row.animation.is_some_and(is_running) || self.frames.contains(&row.frame)
        })
    }

    /// The letters of a row whose seconds are still running.
    pub fn running_timer(&self, clock: &mut Clock) -> Option<&str> {
        let (letters, ticked) = self.timer.as_ref()?;
        let is_shown = self.rows.iter().any(|row| row.letters == *letters);
        (is_shown && !clock.passed(*ticked, TIMER_TICK)).then_some(letters)
    }

    pub fn saw_rest(&mut self) {
        self.at_rest = self.rows.iter().map(|row| row.frame).collect();
    }

    pub fn forget_frames(&mut self) {
        self.frames.clear();
    }
}

impl WatchedRow {
    fn new(cells: &[Cell], born: Time) -> Self {
        let text = rows::text(cells).trim_end().to_string();
        let mut hasher = DefaultHasher::new();
        for (x, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_blank()) {
            let ch = if cell.ch.is_ascii_digit() { '0' } else { cell.ch };
            (x, ch, cell.style.colour(), cell.style.dim()).hash(&mut hasher);
        }
        Self { cells: cells.into(), letters: rows::letters(&text), text, born, frame: hasher.finish(), animation: None }
    }

    pub fn is_rule(&self) -> bool {
        rows::is_rule(&self.cells)
    }

    /// Whether it is a hint at the right edge, and so no part of the transcript.
    pub fn is_aside(&self, cols: usize) -> bool {
        rows::indent(&self.cells).is_some_and(|indent| indent > cols / 2)
    }

    /// Whether it is the same thing drawn anew. Text that streams gets longer, and text that scrolls is another text.
    fn is_step_after(&self, old: &Self) -> bool {
        let has_same_extent = rows::indent(&self.cells) == rows::indent(&old.cells)
            && self.text.chars().count() == old.text.chars().count();
        let is_drawn = !self.text.is_empty() && !old.text.is_empty();
        is_drawn && (self.letters == old.letters || has_same_extent)
    }
}

/// A scroll bar would make every row one that holds something, and its thumb would pass for a spinner.
fn without_scroll_bar(y: usize, screen: &Screen) -> &[Cell] {
    let cells = screen.row(y).cells();
    let edge = screen.cols().saturating_sub(SCROLL_BAR_COLUMNS);
    let has_bar = cells.iter().skip(edge).all(|cell| cell.is_blank() || rows::is_line(cell.ch));
    if has_bar { &cells[..cells.len().min(edge)] } else { cells }
}

/// Whether the row has a number of seconds, such as `12s`.
pub fn counts_seconds(text: &str) -> bool {
    let is_seconds =
        |word: &str| word.strip_suffix('s').is_some_and(|count| count.ends_with(|ch: char| ch.is_ascii_digit()));
    text.split(|ch: char| !ch.is_alphanumeric()).any(is_seconds)
}

fn remember<T: PartialEq>(known: &mut Vec<T>, new: T) {
    if !known.contains(&new) {
        if known.len() == MAX_REMEMBERED {
            known.remove(0);
        }
        known.push(new);
    }
}
