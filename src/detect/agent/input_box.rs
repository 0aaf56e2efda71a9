//! Finds an agent's input box around the caret, and the places around it.

use crate::{
    config::Pattern,
    detect::{
        infer::Found,
        line::own_cells,
        profile::{InputRule, Signs, UnframedRule, matches},
    },
    protocol::text::{cells, offset_of_column},
    screen::{Cell, Screen},
};
use std::ops::{Range, RangeInclusive};

/// How many rows with text above the box are searched for a sign: a list of tasks may stand under the spinner.
const ROWS_ABOVE: usize = 14;
/// How many rows a box's lower edge and the footer below it may take.
const FOOTER_ROWS: usize = 5;
/// A lower edge that ends more than this many columns before the screen does has a side panel beside it.
const SIDE_PANEL_COLUMNS: usize = 8;
const LINES_AND_SHAPES: RangeInclusive<char> = '\u{2500}'..='\u{25ff}';

pub struct InputBox {
    /// Its rows, without the frame.
    rows: Range<usize>,
    has_top_edge: bool,
    has_bottom_edge: bool,
    /// The row at which status lines begin, if they stand between the transcript and the box.
    status_start: Option<usize>,
    /// The column at which a panel begins, if the profile knows of one beside the transcript.
    panel_start: Option<usize>,
    /// The row of the first of its lines.
    first_line: usize,
    /// The cells of each row of text, placeholder included.
    pub lines: Vec<Vec<Cell>>,
    /// Whether the caret is where the first character would go.
    pub at_home: bool,
    /// Whether its prompt says that a line would not go to the model.
    pub other_mode: bool,
}

/// The rows of a screen, as an input rule sees them.
struct RuledRows<'a> {
    rule: &'a InputRule,
    screen: &'a Screen,
}

impl RuledRows<'_> {
    fn fits(&self, pattern: &Option<Pattern>, y: usize) -> bool {
        y < self.screen.height() && matches(pattern, &self.screen.row_text(y))
    }

    /// Whether this row can be a further row of the box above it.
    fn continues(&self, y: usize) -> bool {
        if y == 0 || y >= self.screen.height() {
            return false;
        }
        if self.rule.more.is_some() { self.fits(&self.rule.more, y) } else { self.screen.row(y - 1).wrapped }
    }

    fn opens_box(&self, y: usize) -> bool {
        let has_prompt = self.rule.prompt.is_match(&self.screen.row_text(y)) || self.fits(&self.rule.other_mode, y);
        // Where every row starts alike, the first is the one under the edge, or with no such row above it.
        let starts_like_row_above = y > 0 && self.fits(&self.rule.more, y) && self.fits(&self.rule.more, y - 1);
        has_prompt && (!starts_like_row_above || self.fits(&self.rule.top, y - 1))
    }

    /// The rows of the box that row `y` is in.
    fn box_around(&self, y: usize) -> Option<Range<usize>> {
        let mut first = y;
        while !self.opens_box(first) {
            if !self.continues(first) {
                return None;
            }
            first -= 1;
        }
        let ends_box = |y: usize| match self.rule.bottom {
            Some(_) => self.fits(&self.rule.bottom, y),
            // A row is blank if it has only a hint far to the right. A box that is centred stands there too.
            None => {
                self.prompt_end(y).is_none() && own_cells(self.screen.row(y).cells(), self.screen.cols()).is_empty()
            }
        };
        let mut end = y + 1;
        while self.continues(end) && !ends_box(end) {
            end += 1;
        }
        Some(first..end)
    }

    /// Whether column `x` of the box's row `y` is in a side panel. A panel's edge also runs past the row above the box.
    fn is_beyond_divider(&self, x: usize, y: usize, rows: &Range<usize>) -> bool {
        let has_edge = |x: usize, y: usize| self.screen.row(y).cells().get(x).is_some_and(|cell| cell.ch == '│');
        rows.start > 0 && (self.text_start(y)..x).any(|x| has_edge(x, y) && has_edge(x, rows.start - 1))
    }

    /// A reply may hold the same characters, but only to the left of the panel. So the rightmost match counts.
    fn panel_start(&self, rows: Range<usize>) -> Option<usize> {
        let pattern = self.rule.side_panel.as_ref()?;
        let start_in = |row: String| pattern.find(&row).map(|found| cells(&row[..found.start()]));
        rows.map(|y| self.screen.row_text(y)).filter_map(start_in).max()
    }

    fn prompt_end(&self, y: usize) -> Option<usize> {
        column_after(&[Some(&self.rule.prompt), self.rule.other_mode.as_ref()], self.screen, y)
    }

    fn text_start(&self, y: usize) -> usize {
        self.prompt_end(y).or_else(|| column_after(&[self.rule.more.as_ref()], self.screen, y)).unwrap_or(0)
    }

    fn text_cells(&self, y: usize) -> Vec<Cell> {
        let start = self.text_start(y);
        let cells = self.screen.row(y).cells().get(start..).unwrap_or_default();
        own_cells(cells, self.screen.cols().saturating_sub(start)).to_vec()
    }
}

/// The column after the first of these patterns that row `y` starts with.
fn column_after(patterns: &[Option<&Pattern>], screen: &Screen, y: usize) -> Option<usize> {
    let row = screen.row_text(y);
    let found = patterns.iter().flatten().find_map(|pattern| pattern.find(&row))?;
    Some(cells(&row[..found.end()]))
}

impl InputBox {
    pub fn inferred(found: Found) -> Self {
        Self {
            has_top_edge: found.look.is_framed() && found.place.rows.start > 0,
            has_bottom_edge: found.look.has_bottom_edge,
            status_start: None,
            panel_start: None,
            first_line: found.place.caret.y + 1 - found.lines.len(),
            lines: found.lines,
            at_home: found.place.at_home,
            other_mode: false,
            rows: found.place.rows,
        }
    }

    /// Whether the rule gives an edge, and the rows above and below the box are as it says.
    pub fn has_edges_of(&self, rule: &InputRule, screen: &Screen) -> bool {
        let ruled = RuledRows { rule, screen };
        let edges = [(&rule.top, self.rows.start.wrapping_sub(1)), (&rule.bottom, self.rows.end)];
        let mut given = edges.into_iter().filter(|(pattern, _)| pattern.is_some()).peekable();
        given.peek().is_some() && given.all(|(pattern, y)| ruled.fits(pattern, y))
    }

    /// The rows that can be typed in.
    pub fn text_rows(&self) -> Range<usize> {
        self.first_line..self.first_line + self.lines.len()
    }

    pub fn find(rule: &InputRule, screen: &Screen) -> Option<Self> {
        if rule.visible_cursor && screen.modes().cursor_hidden {
            return None;
        }
        let (x, y) = screen.cursor();
        Self::around(x, y, &RuledRows { rule, screen })
    }

    /// For a program that draws no caret without the focus: the box that it drew last, with only its footer after it.
    pub fn find_without_caret(rule: &InputRule, screen: &Screen) -> Option<Self> {
        let ruled = RuledRows { rule, screen };
        let end_of_text = (0..screen.height()).rfind(|&y| !screen.row(y).is_blank())? + 1;
        // A program whose caret is the terminal's cursor only hides that, wherever it is. Any other leaves it at the end.
        let end = if rule.visible_cursor && screen.modes().cursor_hidden { end_of_text } else { screen.cursor().1 };
        let (x, y) = (0..end).rev().find_map(|y| Some((ruled.prompt_end(y)?, y)))?;
        let found = Self::around(x, y, &ruled)?;
        (end >= end_of_text && found.rows.end + FOOTER_ROWS >= end).then_some(found)
    }

    /// For a program that leaves the cursor at the end of all that it drew: from the last prompt to there.
    pub fn find_unframed(rule: &UnframedRule, screen: &Screen) -> Option<Self> {
        let (x, last) = screen.cursor();
        if x == 0 || !(last + 1..screen.height()).all(|y| screen.row(y).is_blank()) {
            return None;
        }
        let prompts = [Some(&rule.prompt), rule.other_mode.as_ref()];
        let (first, start) = (0..=last).rev().find_map(|y| Some((y, column_after(&prompts, screen, y)?)))?;
        let text_cells = |y| screen.row(y).cells().get(if y == first { start } else { 0 }..).unwrap_or_default();
        // The caret is an inverse cell. It is not drawn without the focus, or without colours.
        let caret = (first..=last).flat_map(text_cells).position(|cell| cell.style.inverse());
        let mut found = Self {
            rows: first..last + 1,
            has_top_edge: false,
            has_bottom_edge: false,
            status_start: None,
            panel_start: None,
            first_line: first,
            lines: (first..=last).map(|y| text_cells(y).to_vec()).collect(),
            at_home: caret.is_none_or(|offset| offset == 0),
            other_mode: matches(&rule.other_mode, &screen.row_text(first)),
        };
        found.status_start = found.rows_above(screen).find(|&y| matches(&rule.status, &screen.row_text(y)));
        Some(found)
    }

    fn around(x: usize, y: usize, ruled: &RuledRows) -> Option<Self> {
        let rule = ruled.rule;
        let rows = ruled.box_around(y)?;
        let has_top_edge = rows.start > 0 && ruled.fits(&rule.top, rows.start - 1);
        // A draft as tall as the screen pushes the top of the frame off it.
        let lacks_top_edge = rule.top.is_some() && !has_top_edge && rows.start > 0;
        let lacks_bottom_edge = rule.bottom.is_some() && !ruled.fits(&rule.bottom, rows.end);
        if lacks_top_edge || lacks_bottom_edge {
            return None;
        }
        let [top_margin, bottom_margin] = rule.margin.map(usize::from);
        let text_rows = rows.start + top_margin..rows.end.checked_sub(bottom_margin)?;
        if !text_rows.contains(&y) || x < ruled.text_start(y) || ruled.is_beyond_divider(x, y, &rows) {
            return None;
        }
        let rest_of_screen = || ruled.screen.rows_text(rows.start..ruled.screen.height());
        if rule.dialog_field.as_ref().is_some_and(|pattern| pattern.is_match(&rest_of_screen())) {
            return None;
        }
        let at_home = y == text_rows.start && x == ruled.text_start(y);
        let first_line = text_rows.start;
        let mut lines: Vec<_> = text_rows.map(|y| ruled.text_cells(y)).collect();
        // A caret that the program draws hides the style of a placeholder's first character.
        if at_home
            && rule.always_placeholder
            && let [under_caret, next, ..] = &mut lines[0][..]
        {
            under_caret.style = next.style;
        }
        Some(Self {
            has_top_edge,
            has_bottom_edge: rule.bottom.is_some(),
            status_start: None,
            panel_start: ruled.panel_start(0..rows.start),
            at_home,
            other_mode: ruled.fits(&rule.other_mode, rows.start),
            first_line,
            lines,
            rows,
        })
    }

    pub fn text(&self) -> String {
        let line =
            |cells: &Vec<Cell>| cells.iter().map(|cell| cell.ch).filter(|&ch| ch != Cell::SPACER).collect::<String>();
        self.lines.iter().map(line).collect::<Vec<_>>().join("\n")
    }

    /// The number of rows above the box and its frame.
    pub fn top(&self) -> usize {
        self.rows.start - usize::from(self.has_top_edge)
    }

    pub fn transcript_rows(&self) -> usize {
        self.status_start.unwrap_or(self.top())
    }

    /// The column at which the transcript ends. A lower edge that ends early shows that a side panel follows.
    pub fn right(&self, screen: &Screen) -> usize {
        if let Some(start) = self.panel_start {
            return start;
        }
        let edge = if self.rows.end < screen.height() { screen.row(self.rows.end).cells() } else { &[] };
        match edge.iter().rposition(|cell| ('\u{2500}'..='\u{259f}').contains(&cell.ch)) {
            Some(last) if last > screen.cols() / 2 && last + SIDE_PANEL_COLUMNS < screen.cols() => last + 1,
            _ => screen.cols(),
        }
    }

    /// The cells of row `y` that are left of the profile's side panel.
    fn cells_before_panel<'a>(&self, y: usize, screen: &'a Screen) -> &'a [Cell] {
        let cells = screen.row(y).cells();
        self.panel_start.and_then(|start| cells.get(..start)).unwrap_or(cells)
    }

    fn rows_above(&self, screen: &Screen) -> Range<usize> {
        let has_text = |&y: &usize| !self.cells_before_panel(y, screen).iter().all(Cell::is_blank);
        let mut with_text = (0..self.top()).rev().filter(has_text);
        with_text.nth(ROWS_ABOVE - 1).unwrap_or(0)..self.top()
    }

    fn rows_below(&self, screen: &Screen) -> Range<usize> {
        let first = self.rows.end + usize::from(self.has_bottom_edge);
        first.min(screen.height())..screen.height()
    }

    pub fn text_above(&self, screen: &Screen) -> String {
        let text = screen.rows_text(self.rows_above(screen));
        let Some(start) = self.panel_start else { return text };
        text.lines().map(|row| row[..offset_of_column(row, start)].trim_end()).collect::<Vec<_>>().join("\n")
    }

    /// The same rows, with only their lines, shapes and faint text. A program may word a notice as a person would.
    fn faint_text_above(&self, screen: &Screen) -> String {
        let is_kept =
            |cell: &Cell| cell.style.dim() || cell.style.colour().is_mid_grey() || LINES_AND_SHAPES.contains(&cell.ch);
        let row = |y| {
            let text: String = self
                .cells_before_panel(y, screen)
                .iter()
                .map(|cell| if is_kept(cell) { cell.ch } else { ' ' })
                .collect();
            text.trim_end().to_string()
        };
        self.rows_above(screen).map(row).collect::<Vec<_>>().join("\n")
    }

    /// Whether any of the signs on the screen is there.
    pub fn shows(&self, signs: &Signs, screen: &Screen) -> bool {
        let stands_in = |pattern: &Option<Pattern>, rows: Range<usize>| {
            pattern.as_ref().is_some_and(|pattern| pattern.is_match(&screen.rows_text(rows)))
        };
        signs.above.as_ref().is_some_and(|pattern| pattern.is_match(&self.text_above(screen)))
            || signs.faint_above.as_ref().is_some_and(|pattern| pattern.is_match(&self.faint_text_above(screen)))
            || stands_in(&signs.transcript, 0..self.top())
            || stands_in(&signs.edge, self.top()..self.rows.start)
            || stands_in(&signs.inside, self.rows.clone())
            || stands_in(&signs.below, self.rows_below(screen))
    }
}
