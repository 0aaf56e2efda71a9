//! The choices of a dialog, as its screen shows them: a list with a pointer, a row of buttons, or letters on a line.

use super::{
    profile::{Button, DialogRule, Keys},
    question::{self, patterns},
};
use crate::{
    config::Pattern,
    protocol::text::cells,
    screen::{Cell, Screen},
};
use regex_lite::Regex;
use std::sync::LazyLock;

/// How many rows one choice of a list may take, with its description.
const ROWS_OF_CHOICE: usize = 6;
/// How many rows of text may follow a list that no rule knows. One that is higher up is part of the transcript.
const FOOTER_ROWS: usize = 5;
/// How far from the screen's right edge a program may wrap a label, for its frames and padding.
const WRAP_MARGIN: usize = 8;
/// How many rows a question with its letters may take.
const LINE_ROWS: usize = 4;

patterns! {
    NUMBERED = r"^( *([❯›●→>▸])? *)(\d\d?)\. +(\S.*)";
    POINTED = r"^( *[❯›●→>▸] +)\S";
    LETTERS = r"(\([A-Z]\)[a-z' ]*/ ?)+\([A-Z]\)[a-z' ]*";
}

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub label: String,
    /// The keys that make it, wherever the highlight is.
    pub keys: Option<Keys>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Layout {
    /// Up and Down move the highlight.
    #[default]
    Column,
    /// Left and Right do.
    Row,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choices {
    pub list: Vec<Choice>,
    pub layout: Layout,
    pub is_numbered: bool,
    /// The index of the choice that Enter makes, if the screen shows it.
    pub highlight: Option<usize>,
    /// The indexes of those that approve once, and for good.
    pub once: Option<usize>,
    pub always: Option<usize>,
    /// No rule knows the dialog, so what looks like its list may be only text.
    pub is_guess: bool,
    /// The row after the last choice. The hints from there on can change with the highlight.
    pub end_row: Option<usize>,
}

impl Choices {
    /// Reads those of an agent's dialog that starts on row `first`.
    pub fn read(rule: Option<&DialogRule>, screen: &Screen, first: usize) -> Self {
        let rows: Vec<_> = (0..screen.height()).map(|y| without_frame(&screen.row_text(y))).collect();
        let list = List { rows: &rows, first, columns: screen.cols() };
        let Some(rule) = rule else {
            let is_at_bottom = |found: &Self| {
                let below = found.end_row.map(|end| question::dialog_text(screen, end..screen.height()));
                below.is_some_and(|below| below.lines().count() <= FOOTER_ROWS)
            };
            return list
                .numbered()
                .filter(is_at_bottom)
                .map_or(Self::default(), |found| Self { is_guess: true, ..found });
        };
        let found = if rule.buttons.is_empty() {
            letters(screen).or_else(|| list.numbered()).or_else(|| list.pointed())
        } else {
            buttons(&rule.buttons, screen, first)
        };
        let mut found = found.unwrap_or_default();
        if let Some(index) = found.position(&rule.deny_choice) {
            found.list[index].keys.clone_from(&rule.deny);
        }
        Self { once: found.position(&rule.once), always: found.position(&rule.always), ..found }
    }

    pub fn yes_and_no(yes: Keys, no: Keys) -> Self {
        let list = [("Yes", yes), ("No", no)].map(|(label, keys)| Choice { label: label.into(), keys: Some(keys) });
        Self { list: list.into(), ..Self::default() }
    }

    fn position(&self, label: &Option<Pattern>) -> Option<usize> {
        let label = label.as_ref()?;
        self.list.iter().position(|choice| label.is_match(&choice.label))
    }

    pub fn labels(&self) -> Vec<String> {
        self.list.iter().map(|choice| choice.label.clone()).collect()
    }
}

/// A row with blanks in place of frames and scroll bars.
fn without_frame(row: &str) -> String {
    row.replace(question::is_frame, " ").trim_end().into()
}

fn indent(row: &str) -> usize {
    row.len() - row.trim_start().len()
}

/// The rows in which a list is looked for. The lowest list counts, since the command above it can look like one.
struct List<'a> {
    rows: &'a [String],
    first: usize,
    columns: usize,
}

impl List<'_> {
    /// Rows that count from 1, of which one has a pointer.
    fn numbered(&self) -> Option<Choices> {
        let parts = |y: usize| NUMBERED.captures(&self.rows[y]);
        let number = |y: usize| parts(y)?[3].parse::<usize>().ok();
        let last = (self.first..self.rows.len()).rfind(|&y| number(y).is_some())?;
        let mut starts = vec![last];
        for wanted in (1..number(last)?).rev() {
            let below = starts[0];
            let near = below.saturating_sub(ROWS_OF_CHOICE).max(self.first)..below;
            starts.insert(0, near.rev().find(|&y| number(y) == Some(wanted))?);
        }

        let mut choices = Choices { is_numbered: true, ..Choices::default() };
        let mut pointers = Vec::new();
        for (index, &y) in starts.iter().enumerate() {
            let parts = parts(y)?;
            pointers.extend(parts.get(2).map(|_| index));
            let limit = starts.get(index + 1).copied().unwrap_or(self.rows.len());
            let is_further_row = |&next: &usize| indent(&self.rows[next]) >= cells(&parts[1]) && self.wraps_onto(next);
            let end = (y + 1..limit).find(|next| !is_further_row(next)).unwrap_or(limit);
            choices.list.push(label_of(&parts[4], &self.rows[y + 1..end]));
            choices.end_row = Some(end);
        }
        let [highlight] = pointers[..] else { return None };
        (choices.list.len() > 1).then_some(Choices { highlight: Some(highlight), ..choices })
    }

    /// A row with a pointer, and the rows next to it whose text starts in the same column.
    fn pointed(&self) -> Option<Choices> {
        let (pointer_row, pointer) =
            (self.first..self.rows.len()).rev().find_map(|y| Some((y, POINTED.captures(&self.rows[y])?.get(1)?)))?;
        let is_start = |y: usize| y == pointer_row || indent(&self.rows[y]) == cells(pointer.as_str());
        let is_inside = |y: usize| is_start(y) || y > 0 && self.wraps_onto(y);
        let top = (self.first..pointer_row).rfind(|&y| !is_inside(y)).map_or(self.first, |y| y + 1);
        let end = (pointer_row..self.rows.len()).find(|&y| !is_inside(y)).unwrap_or(self.rows.len());
        let starts: Vec<_> = (top..end).filter(|&y| is_start(y)).collect();
        let label = |(index, &y): (usize, &usize)| {
            let text = if y == pointer_row { &self.rows[y][pointer.end()..] } else { &self.rows[y] };
            label_of(text, &self.rows[y + 1..starts.get(index + 1).copied().unwrap_or(end)])
        };
        let list: Vec<_> = starts.iter().enumerate().map(label).collect();
        let highlight = starts.iter().position(|&y| y == pointer_row);
        (list.len() > 1).then_some(Choices { list, highlight, end_row: Some(end), ..Choices::default() })
    }

    /// Whether this row's first word had no room on the row above. Otherwise it starts a description or a hint.
    fn wraps_onto(&self, y: usize) -> bool {
        let word = self.rows[y].split_whitespace().next();
        word.is_some_and(|word| cells(&self.rows[y - 1]) + cells(word) + WRAP_MARGIN >= self.columns)
    }
}

fn label_of(start: &str, further_rows: &[String]) -> Choice {
    let further_words = further_rows.iter().flat_map(|row| row.split_whitespace());
    Choice { label: start.split_whitespace().chain(further_words).collect::<Vec<_>>().join(" "), keys: None }
}

/// Such as `(Y)es/(N)o/(A)ll`, before the cursor. Each is answered with its letter and Enter.
fn letters(screen: &Screen) -> Option<Choices> {
    let y = screen.cursor().1;
    let above = (y.saturating_sub(LINE_ROWS)..y).map(|y| screen.row_text(y));
    let line: String = above.chain([screen.row(y).text(0..screen.cursor().0)]).collect();
    let found = LETTERS.find_iter(&line).last()?;
    // What follows is the default, and any letter that is typed already.
    if !line[found.end()..].starts_with(['[', ':', '?']) {
        return None;
    }
    let choice = |item: &str| {
        let label = item.trim().replace(['(', ')'], "");
        Choice { keys: Some(Keys::of(&format!("'{}' enter", label[..1].to_lowercase()))), label }
    };
    Some(Choices { list: found.as_str().split('/').map(choice).collect(), ..Choices::default() })
}

/// The lowest row that has all of a rule's buttons, in their order.
fn buttons(buttons: &[Button], screen: &Screen, first: usize) -> Option<Choices> {
    let (y, columns) =
        (first..screen.height()).rev().find_map(|y| Some((y, columns_of(buttons, &screen.row_text(y))?)))?;
    let looks = |x: usize| {
        let style = screen.row(y).cells().get(x).unwrap_or(&Cell::BLANK).style;
        (style.background(), style.inverse())
    };
    // The highlight is the one button that stands out from the row. A button has a column of padding.
    let plain = looks(columns[0].saturating_sub(2));
    let standing_out: Vec<_> = (0..columns.len()).filter(|&index| looks(columns[index]) != plain).collect();
    Some(Choices {
        list: buttons.iter().map(|button| Choice { label: button.label.clone(), keys: button.keys.clone() }).collect(),
        layout: Layout::Row,
        highlight: if let [only] = standing_out[..] { Some(only) } else { None },
        end_row: Some(y + 1),
        ..Choices::default()
    })
}

fn columns_of(buttons: &[Button], row: &str) -> Option<Vec<usize>> {
    let mut columns = Vec::new();
    let mut from = 0;
    for button in buttons {
        let at = from + row[from..].find(&button.label)?;
        columns.push(cells(&row[..at]));
        from = at + button.label.len();
    }
    Some(columns)
}
