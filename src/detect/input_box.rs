//! Finds an agent's input box around the caret, and reads what is in it.

use super::{
    line::own_cells,
    profile::{InputRule, Signs, matches},
};
use crate::{
    config::Pattern,
    protocol::text::cells,
    screen::{Cell, Screen},
};
use std::ops::Range;

/// How many rows with text above the box are searched for a sign: a list of tasks may stand under the spinner.
const ABOVE: usize = 14;
/// How many rows a box's lower edge and the footer below it may take.
const FOOTER: usize = 5;

pub struct InputBox {
    /// Its rows, without the frame.
    rows: Range<usize>,
    framed: [bool; 2],
    /// The cells of each row of text, placeholder included.
    pub lines: Vec<Vec<Cell>>,
    /// Whether the caret is where the first character would go.
    pub at_home: bool,
    /// Whether its prompt says that a line would not go to the model.
    pub other_mode: bool,
}

impl InputBox {
    pub fn find(rule: &InputRule, screen: &Screen) -> Option<Self> {
        Self::around(screen.cursor(), rule, screen).filter(|_| !(rule.visible_cursor && screen.modes().cursor_hidden))
    }

    /// For a program that draws no caret without the focus: the box that it drew last, with only its footer after it.
    pub fn find_without_caret(rule: &InputRule, screen: &Screen) -> Option<Self> {
        let end = screen.cursor().1;
        let (y, x) = (0..end).rev().find_map(|y| {
            let row = screen.row_text(y);
            let prompt =
                [Some(&rule.prompt), rule.other_mode.as_ref()].into_iter().flatten().find_map(|it| it.find(&row));
            Some((y, cells(&row[..prompt?.end()])))
        })?;
        let found = Self::around((x, y), rule, screen)?;
        let is_last = (end..screen.height()).all(|y| screen.row(y).is_blank()) && found.rows.end + FOOTER >= end;
        is_last.then_some(found)
    }

    fn around((x, y): (usize, usize), rule: &InputRule, screen: &Screen) -> Option<Self> {
        let fits = |pattern: &Option<Pattern>, y: usize| y < screen.height() && matches(pattern, &screen.row_text(y));
        let goes_on = |y: usize| {
            y > 0 && y < screen.height() && (fits(&rule.more, y) || screen.row(y - 1).wrapped && rule.more.is_none())
        };
        let opens = |y: usize| rule.prompt.is_match(&screen.row_text(y)) || fits(&rule.other_mode, y);

        // Where every row starts alike, the first is the one that has no such row above it.
        let mut first = y;
        while !opens(first) || first > 0 && fits(&rule.more, first) && fits(&rule.more, first - 1) {
            first = goes_on(first).then(|| first - 1)?;
        }
        let mut end = y + 1;
        while goes_on(end) && !fits(&rule.bottom, end) && (rule.bottom.is_some() || !screen.row(end).is_blank()) {
            end += 1;
        }
        let has_top = first > 0 && fits(&rule.top, first - 1);
        // A draft as tall as the screen pushes the top of the frame off it.
        if rule.top.is_some() && !has_top && first > 0 || rule.bottom.is_some() && !fits(&rule.bottom, end) {
            return None;
        }
        let text_rows = first + usize::from(rule.margin[0])..end.checked_sub(rule.margin[1].into())?;
        if !text_rows.contains(&y) {
            return None;
        }
        let start = |y: usize| {
            let row = screen.row_text(y);
            let patterns = [Some(&rule.prompt), rule.other_mode.as_ref(), rule.more.as_ref()];
            let found = patterns.into_iter().flatten().find_map(|pattern| pattern.find(&row));
            found.map_or(0, |found| cells(&row[..found.end()]))
        };
        if x < start(y) {
            return None;
        }
        let cells = |y: usize| {
            let cells = screen.row(y).cells().get(start(y)..).unwrap_or_default();
            own_cells(cells, screen.cols().saturating_sub(start(y))).to_vec()
        };
        Some(Self {
            framed: [has_top, rule.bottom.is_some()],
            at_home: y == text_rows.start && x == start(y),
            other_mode: fits(&rule.other_mode, first),
            lines: text_rows.map(cells).collect(),
            rows: first..end,
        })
    }

    pub fn text(&self) -> String {
        let line =
            |cells: &Vec<Cell>| cells.iter().map(|cell| cell.ch).filter(|&ch| ch != Cell::SPACER).collect::<String>();
        self.lines.iter().map(line).collect::<Vec<_>>().join("\n")
    }

    /// The number of rows above the box and its frame.
    pub fn top(&self) -> usize {
        self.rows.start - usize::from(self.framed[0])
    }

    /// The column at which the box ends, where its lower edge shows that a side panel follows.
    pub fn right(&self, screen: &Screen) -> usize {
        let edge = if self.rows.end < screen.height() { screen.row(self.rows.end).cells() } else { &[] };
        let last = edge.iter().rposition(|cell| ('\u{2500}'..='\u{259f}').contains(&cell.ch));
        last.filter(|&last| last > screen.cols() / 2 && last + 8 < screen.cols()).map_or(screen.cols(), |last| last + 1)
    }

    fn rows_above(&self, screen: &Screen) -> Range<usize> {
        (0..self.top()).rev().filter(|&y| !screen.row(y).is_blank()).nth(ABOVE - 1).unwrap_or(0)..self.top()
    }

    pub fn text_above(&self, screen: &Screen) -> String {
        screen.rows_text(self.rows_above(screen))
    }

    /// Whether any of the signs on the screen is there.
    pub fn shows(&self, signs: &Signs, screen: &Screen) -> bool {
        let below = (self.rows.end + usize::from(self.framed[1])).min(screen.height());
        let places = [
            (&signs.above, self.rows_above(screen)),
            (&signs.inside, self.rows.clone()),
            (&signs.below, below..screen.height()),
        ];
        places.into_iter().any(|(pattern, rows)| pattern.is_some() && matches(pattern, &screen.rows_text(rows)))
    }
}
