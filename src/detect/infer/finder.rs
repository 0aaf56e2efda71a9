//! Finds an agent's box with no rule for it.
//!
//! Before anyone has typed, a box is empty and in its usual mode. So that box's look is kept, and a later one is empty
//! only if it looks the same.

use super::{
    caret::{self, Caret, CaretKind},
    look::{KeyMode, Look, Place},
    lost_caret::CaretMemory,
    mode_key::{Dress, ModeKey},
    rows, words,
};
use crate::{
    detect::{
        agent::Content,
        evidence::Evidence,
        profile::{InputRule, matches},
    },
    input::Input,
    protocol::{clock::Time, probe::Probe, text::cells},
    screen::{Cell, Colour, Screen},
};

/// How many rows above an input can label it as a field.
const LABEL_ROWS: usize = 4;
/// How many rows above a box can show what is attached to it.
const ATTACHMENT_ROWS: usize = 2;
/// A box with no caret has at most this many rows of text below it.
const FOOTER_ROWS: usize = 6;

pub struct Found {
    pub look: Look,
    pub place: Place,
    pub content: Content,
    /// The cells of each row of text, placeholder included.
    pub lines: Vec<Vec<Cell>>,
}

impl Found {
    pub(super) fn empty(look: Look, place: Place, screen: &Screen) -> Self {
        Self { lines: vec![place.text_cells(place.caret.y, screen)], look, place, content: Content::Empty }
    }
}

/// The rows of an empty box other than the caret's.
#[derive(Clone, Default, PartialEq)]
struct Padding {
    rows_above: usize,
    text_above: String,
    /// How far below the caret each row with text is.
    labels_below: Vec<usize>,
}

/// What has happened since the box was last seen empty.
#[derive(Clone, Copy, Default, PartialEq)]
enum Since {
    #[default]
    Nothing,
    Keys,
    Enter,
    /// Enter was the last key, and the agent has gone to work on it.
    Work,
}

#[derive(Default)]
pub struct Finder {
    look: Option<Look>,
    /// Keys have gone to the box, so its look is no longer taken afresh.
    is_settled: bool,
    padding: Padding,
    dress: Dress,
    placeholder: Vec<Cell>,
    /// The colour of text that is known to have been typed.
    ink: Option<Colour>,
    /// The caret's row of the draft that the box held when it was last seen.
    draft: Option<String>,
    since: Since,
    mode_key: Option<ModeKey>,
    pub caret: CaretMemory,
    /// The last look found the box.
    is_shown: bool,
    has_worked: bool,
    /// Something was pasted, and Enter has not followed.
    has_pasted: bool,
}

impl Finder {
    pub fn look(&self) -> Option<&Look> {
        self.look.as_ref()
    }

    pub fn key(&mut self, input: Input, bytes: &[u8], now: Time) {
        self.caret.input(input, now);
        self.has_pasted = input == Input::PasteEdge || self.has_pasted && input != Input::Enter;
        if !input.is_key() || input == Input::PasteEdge {
            return;
        }
        self.is_settled |= self.is_shown;
        if let Some(mode_key) = &mut self.mode_key {
            mode_key.key(input);
        } else if self.is_shown && self.draft.is_none() {
            self.mode_key = ModeKey::pressed(input, bytes, &self.dress).filter(|_| self.since != Since::Keys);
        }
        self.since = if input == Input::Enter { Since::Enter } else { Since::Keys };
    }

    pub fn saw_work(&mut self) {
        self.has_worked = true;
        if self.since == Since::Enter {
            self.since = Since::Work;
        }
    }

    /// Whether a symbol was typed into the empty box, and no key since then could have left the mode that it chose.
    pub fn is_after_mode_key(&self) -> bool {
        self.mode_key.as_ref().is_some_and(|mode_key| !mode_key.is_leaving())
    }

    pub fn find(&mut self, rule: Option<&InputRule>, seen: &mut Evidence) -> Option<Found> {
        let found = self.locate(rule, seen).map(|(look, place)| self.read(look, place, rule, seen.screen));
        self.is_shown = found.is_some();
        found
    }

    fn locate(&mut self, rule: Option<&InputRule>, seen: &mut Evidence) -> Option<(Look, Place)> {
        if seen.hides_typing() || !seen.probe.may_be_reading() && seen.probe.canonical {
            return None;
        }
        let carets = caret::candidates(seen.screen);
        let known = if self.is_settled { self.known_box(&carets, seen) } else { None };
        let with_caret = known.or_else(|| self.new_box(&carets, rule, seen));
        self.caret.see(with_caret.as_ref().map(|(_, place)| place.caret), seen);
        with_caret.or_else(|| self.box_without_caret(&carets, seen))
    }

    fn known_box(&self, carets: &[Caret], seen: &Evidence) -> Option<(Look, Place)> {
        let screen = seen.screen;
        let look = self.look.as_ref().filter(|look| look.key_mode == KeyMode::of(screen, seen.probe))?;
        let may_hold_text = self.draft.is_some() || self.since == Since::Keys;
        // A caret that was missing at first may only have lacked the focus.
        carets.iter().filter(|caret| caret.kind == look.caret || look.caret == CaretKind::Parked).find_map(|&caret| {
            let mut look = look.moved_to(caret, screen).unwrap_or_else(|| look.clone());
            look.caret = caret.kind;
            let place = match look.place(caret, screen) {
                Some(place) => place,
                None if may_hold_text && self.is_shown => self.place_of_odd_draft(&look, caret, screen)?,
                None => return None,
            };
            if caret.trails_hint && place.text(caret.y, screen) != rows::text(&self.placeholder) {
                return None;
            }
            // With no lead to know it by, whatever stands between two rules would pass for a draft.
            let is_credible = !look.lead().is_empty() || may_hold_text || self.has_same_rows_above(&place, screen);
            is_credible.then_some((look, place))
        })
    }

    /// A box that has lost its lead counts only while keys are going into it, or it holds what it held.
    fn place_of_odd_draft(&self, look: &Look, caret: Caret, screen: &Screen) -> Option<Place> {
        let scrolled =
            || look.place_without_lead(caret, screen).filter(|_| self.mode_key.is_none() || self.draft.is_some());
        let place = look.place_without_prompt(caret, screen).or_else(scrolled)?;
        (self.since == Since::Keys || self.draft == Some(place.text(caret.y, screen))).then_some(place)
    }

    /// A box whose look is not known yet. The first may have been a field of the agent's set-up, and so gives way.
    fn new_box(&mut self, carets: &[Caret], rule: Option<&InputRule>, seen: &Evidence) -> Option<(Look, Place)> {
        let was_command = self.draft.as_ref().is_some_and(|draft| draft.starts_with('/'));
        let was_set_up = self.since == Since::Enter && !self.has_worked && !was_command && self.mode_key.is_none();
        if self.is_settled && !was_set_up {
            return None;
        }
        let has_shown_caret = self.look.as_ref().is_some_and(|look| look.caret != CaretKind::Parked);
        let mut carets = carets.iter().filter(|caret| !has_shown_caret || caret.kind != CaretKind::Parked);
        let (look, place) = carets.find_map(|&caret| first_box(caret, rule, seen.screen, seen.probe))?;
        self.padding = Padding::of(&place, &look, seen.screen);
        self.placeholder = place.text_cells(place.caret.y, seen.screen);
        self.draft = None;
        self.is_settled = false;
        Some((look, place))
    }

    fn box_without_caret(&self, carets: &[Caret], seen: &mut Evidence) -> Option<(Look, Place)> {
        let screen = seen.screen;
        let look = self.look.clone().filter(|look| look.key_mode == KeyMode::of(screen, seen.probe))?;
        if let Some(caret) = self.caret.unmoved(seen) {
            return look.place(caret, screen).map(|place| (look, place));
        }
        let has_other_caret = carets.iter().any(|caret| caret.kind == look.caret);
        if !self.caret.is_away_with_focus(seen) || has_other_caret {
            return None;
        }
        let place = look.homes(screen).find_map(|home| look.place(home, screen))?;
        let rows_below = (place.rows.end..screen.height()).filter(|&y| !screen.row(y).is_blank()).count();
        let is_credible =
            self.draft.is_some() && self.since == Since::Keys || self.is_placeholder(&place, None, screen);
        (rows_below <= FOOTER_ROWS && is_credible).then_some((look, place))
    }

    fn read(&mut self, look: Look, place: Place, rule: Option<&InputRule>, screen: &Screen) -> Found {
        let is_empty =
            place.at_home && self.has_usual_padding(&place, &look, screen) && self.is_placeholder(&place, rule, screen);
        let first =
            if is_empty { place.caret.y } else { (place.rows.start + self.padding.rows_above).min(place.caret.y) };
        let first = (first..place.caret.y).find(|&y| !place.text_cells(y, screen).is_empty()).unwrap_or(place.caret.y);
        let lines: Vec<_> = (first..=place.caret.y).map(|y| place.text_cells(y, screen)).collect();
        let dress = Dress::of(&place, screen);
        if is_empty {
            self.mode_key = self.mode_key.take().and_then(|mode_key| mode_key.follow(&dress));
            self.remember_empty(&place, &look, screen);
            self.dress = dress;
        } else {
            let first_line = rows::text(&lines[0]);
            self.mode_key.take_if(|mode_key| mode_key.shows_in(&first_line, &dress));
            let typed = lines.iter().flatten().find(|cell| cell.ch.is_alphanumeric()).filter(|_| !place.at_home);
            self.ink = typed.map(|cell| cell.style.colour()).or(self.ink);
            self.draft = Some(place.text(place.caret.y, screen));
        }
        let is_in_mode = self.mode_key.as_ref().is_some_and(ModeKey::is_on)
            || rule.is_some_and(|rule| matches(&rule.other_mode, &screen.row_text(first)));
        let attachment = self.attachment(&place, screen).filter(|_| is_empty);
        let content = match (is_in_mode, is_empty && attachment.is_none()) {
            (true, _) => Content::OtherMode,
            (false, true) => Content::Empty,
            (false, false) => Content::Draft,
        };
        self.look = Some(look.clone());
        Found { look, place, content, lines: attachment.map_or(lines, |label| vec![label]) }
    }

    /// The label above an empty box by which an agent shows a paste. It would go with the next prompt.
    fn attachment(&self, place: &Place, screen: &Screen) -> Option<Vec<Cell>> {
        let rows = place.rows.start.saturating_sub(ATTACHMENT_ROWS)..place.rows.start;
        let y = rows.rev().find(|&y| self.has_pasted && words::is_attachment(&screen.row_text(y)))?;
        let label = format!("[{}]", screen.row_text(y).trim());
        Some(label.chars().map(|ch| Cell { ch, ..Cell::BLANK }).collect())
    }

    fn remember_empty(&mut self, place: &Place, look: &Look, screen: &Screen) {
        self.padding = Padding::of(place, look, screen);
        let placeholder = place.text_cells(place.caret.y, screen);
        if !placeholder.is_empty() {
            self.placeholder = placeholder;
        }
        self.draft = None;
    }

    /// The box was seen empty with every key accounted for.
    pub fn saw_rest(&mut self) {
        self.since = Since::Nothing;
    }

    fn has_same_rows_above(&self, place: &Place, screen: &Screen) -> bool {
        place.at_home && Padding::text_above(place, screen) == self.padding.text_above
    }

    /// A draft whose last line is blank has the caret at home too. Its other lines give it away.
    fn has_usual_padding(&self, place: &Place, look: &Look, screen: &Screen) -> bool {
        let now = Padding::of(place, look, screen);
        // A line editor leaves each line that it has taken on the screen, with the same lead.
        let may_be_history = !look.has_bottom_edge && self.since == Since::Work;
        let is_same_above = now.text_above.is_empty() || now.text_above == self.padding.text_above || may_be_history;
        let is_same_below = now.labels_below.iter().all(|offset| self.padding.labels_below.contains(offset));
        is_same_above && (is_same_below || self.since != Since::Keys)
    }

    /// Whether all that stands right of the caret is the agent's own hint.
    fn is_placeholder(&self, place: &Place, rule: Option<&InputRule>, screen: &Screen) -> bool {
        let cells = place.text_cells(place.caret.y, screen);
        let text = rows::text(&cells);
        if text.is_empty() || text == rows::text(&self.placeholder) {
            return true;
        }
        if self.draft.as_ref() == Some(&text) {
            return false;
        }
        let usual_colour = self.placeholder.last().map(|cell| cell.style.colour());
        let is_hint = |cell: &Cell| {
            let colour = cell.style.colour();
            let has_hints_colour = colour.is_mid_grey() || colour != Colour::Default && Some(colour) == usual_colour;
            cell.style.dim() || has_hints_colour && Some(colour) != self.ink
        };
        // A drawn caret hides the style of the character under it.
        let mut styled = cells.iter().skip(1).filter(|cell| !cell.is_blank()).peekable();
        let came_unasked = self.since == Since::Nothing && self.draft.is_none() && self.is_shown;
        styled.peek().is_some() && styled.all(is_hint)
            || came_unasked
            || rule.is_some_and(|rule| matches(&rule.placeholder, text.trim()))
    }
}

impl Padding {
    fn of(place: &Place, look: &Look, screen: &Screen) -> Self {
        // With no edge below the box, a further line of a draft would stand on the next row.
        let end = (place.rows.end + usize::from(!look.has_bottom_edge)).min(screen.height());
        let labels = (place.caret.y + 1..end).filter(|&y| !place.text_cells(y, screen).is_empty());
        Self {
            rows_above: place.caret.y - place.rows.start,
            text_above: Self::text_above(place, screen),
            labels_below: labels.map(|y| y - place.caret.y).collect(),
        }
    }

    fn text_above(place: &Place, screen: &Screen) -> String {
        (place.rows.start..place.caret.y).map(|y| place.text(y, screen)).collect()
    }
}

/// The box around this caret, if nothing says that it is a field, a list of choices or a draft.
pub fn first_box(caret: Caret, rule: Option<&InputRule>, screen: &Screen, probe: &Probe) -> Option<(Look, Place)> {
    let look = Look::around(caret, screen, probe)?;
    let row = screen.row_text(caret.y);
    let fits = |rule: &InputRule| {
        let ends_at_caret = rule.prompt.find(&row).is_some_and(|found| cells(&row[..found.end()]) == caret.x);
        // A prompt of nothing is everywhere, so only the frame tells.
        ends_at_caret && (!look.lead().is_empty() || rule.bottom.is_none() || look.is_framed())
    };
    if !rule.map_or(look.is_like_an_input(), fits) {
        return None;
    }
    let place = look.place(caret, screen)?;
    let cells = place.text_cells(caret.y, screen);
    let text = rows::text(&cells);
    let is_plain = |cell: &Cell| !cell.style.dim() && !cell.style.colour().is_mid_grey();
    let is_known_hint = rule.is_some_and(|rule| matches(&rule.placeholder, text.trim()));
    // Plain text after a pointer is more likely a choice than a hint.
    let is_hint =
        !cells.iter().skip(1).filter(|cell| !cell.is_blank()).all(is_plain) || text.is_empty() || look.is_framed();
    let above = screen.rows_text(place.rows.start.saturating_sub(LABEL_ROWS)..caret.y);
    let has_text_above = !Padding::text_above(&place, screen).is_empty() && !look.is_framed() && rule.is_none();
    let is_field = words::mark_field(&text, &above) || words::offer_choice(&screen.rows_text(place.rows.clone()));
    let is_picture = !text.is_empty() && !text.contains(char::is_alphabetic) && text.contains(rows::is_line);
    (is_known_hint || is_hint && !is_picture && !is_field && !has_text_above).then_some((look, place))
}
