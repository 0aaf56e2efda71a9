//! What one screen shows of an agent, read by its profile. Nothing here has a memory or a clock.

use super::input_box::InputBox;
use crate::{
    detect::{
        choices::Choices,
        evidence::{Question, TranscriptArea},
        infer::{self, BoxRows, Found},
        profile::{DialogRule, InputRule, Profile, Signs, matches},
        question,
    },
    protocol::probe::Probe,
    screen::{Cell, Colour, Screen},
};

/// What earlier screens and keys have taught, for the cases that one screen leaves open.
#[derive(Clone, Copy, Default)]
pub struct Hints<'a> {
    /// The terminal has lost the focus, and the caret has not been seen back in the box.
    pub caret_may_be_away: bool,
    /// Keys may have put text in the box.
    pub may_hold_text: bool,
    /// The colour of text that is known to have been typed.
    pub ink: Option<Colour>,
    /// The last placeholder, which comes back when typed text is erased.
    pub placeholder: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// Nothing, or a placeholder.
    Empty,
    Draft,
    /// A line would not go to the model: the box is in a shell mode, for example.
    OtherMode,
}

/// A screen with the agent's input box on it.
pub struct Sight<'a> {
    pub profile: &'a Profile,
    pub screen: &'a Screen,
    found: InputBox,
    pub has_caret: bool,
    pub content: Content,
    /// The text in the box, placeholder included.
    pub text: String,
}

impl<'a> Sight<'a> {
    /// `None` if the box is not there, or the caret is outside it.
    pub fn read(profile: &'a Profile, screen: &'a Screen, hints: Hints) -> Option<Self> {
        let rule = profile.input.as_ref()?;
        let around_caret = InputBox::find(rule, screen);
        let has_caret = around_caret.is_some();
        // Between two frames, the echo of a prompt looks like a box with a draft. So without a caret, text counts only
        // where keys have put some.
        let is_credible = |found: &InputBox| hints.may_hold_text || looks_empty(rule, found, hints.ink, false);
        let found = around_caret
            .or_else(|| find_without_caret(profile, screen, hints).filter(is_credible))
            .or_else(|| find_unframed(profile, screen, hints))?;

        let text = found.text();
        let came_unasked = !hints.may_hold_text || text == hints.placeholder;
        let content = if found.other_mode || found.shows(&profile.other_mode, screen) {
            Content::OtherMode
        } else if looks_empty(rule, &found, hints.ink, has_caret && came_unasked && is_colourless(screen)) {
            Content::Empty
        } else {
            Content::Draft
        };
        Some(Self { profile, screen, found, has_caret, content, text })
    }

    pub fn inferred(profile: &'a Profile, screen: &'a Screen, found: Found) -> Self {
        let content = found.content;
        let found = InputBox::inferred(found);
        let content = if found.shows(&profile.other_mode, screen) { Content::OtherMode } else { content };
        Self { profile, screen, text: found.text(), found, has_caret: true, content }
    }

    pub fn rows(&self) -> BoxRows<'_> {
        let placeholder = if self.content == Content::Empty { &self.text } else { "" };
        BoxRows {
            top: self.found.top(),
            text_rows: self.found.text_rows(),
            placeholder,
            is_vouched_for: self.profile.input.is_some(),
        }
    }

    /// Whether any of these signs stands above, inside or below the box, or is its placeholder.
    pub fn shows(&self, signs: &Signs) -> bool {
        self.found.shows(signs, self.screen)
            || self.content == Content::Empty && matches(&signs.placeholder, self.text.trim())
    }

    /// Whether the box holds a lone `/word`, which opens the list of commands.
    pub fn shows_command_menu(&self) -> bool {
        self.content == Content::Draft && self.text.starts_with('/') && !self.text.contains(char::is_whitespace)
    }

    /// The colour of the draft, if the caret shows that it was typed.
    pub fn ink(&self) -> Option<Colour> {
        if self.found.at_home {
            return None;
        }
        let first_letter = self.found.lines.iter().flatten().find(|cell| cell.ch.is_alphanumeric())?;
        Some(first_letter.style.colour())
    }

    pub fn text_above(&self) -> String {
        self.found.text_above(self.screen)
    }

    pub fn transcript_area(&self) -> TranscriptArea {
        TranscriptArea { rows: self.found.transcript_rows(), columns: self.found.right(self.screen) }
    }
}

/// How many of the profile's details the screen has, if it shows this agent's box with nothing in it. That is how an
/// agent is known behind a relay.
pub fn fit(profile: &Profile, screen: &Screen, probe: &Probe, hints: Hints) -> Option<u32> {
    let rule = profile.input.as_ref();
    let found = if profile.infers_box() {
        InputBox::inferred(infer::first_sight(rule, screen, probe).filter(|_| question::is_boxed(screen))?)
    } else {
        let rule = rule.filter(|rule| rule.always_shown())?;
        let found = InputBox::find(rule, screen).or_else(|| find_without_caret(profile, screen, hints));
        found
            .or_else(|| find_unframed(profile, screen, hints))
            .filter(|found| looks_empty(rule, found, hints.ink, false))?
    };
    let shows = |signs: &Signs| {
        found.shows(signs, screen)
            || matches(&signs.title, &screen.reports().title)
            || matches(&signs.placeholder, &found.text())
    };
    let details = [
        rule.is_some_and(|rule| matches(&rule.placeholder, found.text().trim())),
        profile.rest.as_ref().is_some_and(shows),
        shows(&profile.started),
        shows(&profile.finished),
        shows(&profile.work),
    ];
    let has_edges = rule.is_some_and(|rule| found.has_edges_of(rule, screen));
    screen.modes().bracketed_paste.then(|| 2 * details.into_iter().map(u32::from).sum::<u32>() + u32::from(has_edges))
}

/// The profile's rule for the dialog that this text of a screen shows.
pub fn known_dialog<'a>(profile: &'a Profile, screen_text: &str) -> Option<&'a DialogRule> {
    profile.dialog.iter().find(|dialog| dialog.pattern.is_match(screen_text))
}

/// What a dialog asks, and the keys that answer it if a rule knows them.
pub fn read_dialog(rule: Option<&DialogRule>, screen: &Screen) -> Question {
    let first_row = rule.and_then(|rule| (0..screen.height()).rfind(|&y| matches(&rule.start, &screen.row_text(y))));
    let first_row = first_row.unwrap_or(0);
    let choices = Choices::read(rule, screen, first_row);
    Question {
        text: question::dialog_text(screen, first_row..screen.height()),
        fixed_text: choices.end_row.map(|end| question::dialog_text(screen, first_row..end)),
        choices,
        confirms: rule.is_some_and(|rule| rule.confirms),
        secret: question::asks_for_secret(&screen.before_cursor()),
        approve: rule.and_then(|rule| rule.approve.clone()),
        deny: rule.and_then(|rule| rule.deny.clone()),
        is_relayed: false,
    }
}

fn find_without_caret(profile: &Profile, screen: &Screen, hints: Hints) -> Option<InputBox> {
    let rule = profile.input.as_ref()?;
    if !(rule.unfocused_hides_caret && hints.caret_may_be_away) {
        return None;
    }
    let found = InputBox::find_without_caret(rule, screen)?;
    // With no caret to say so, a view beside the box may be what has the keys.
    let text = screen.text();
    let shows_view = profile.view.iter().any(|view| !view.only_during_work && view.pattern.is_match(&text));
    (!shows_view).then_some(found)
}

/// With no frame, a line of the transcript can pass for a prompt, and a dialog below it for a draft.
fn find_unframed(profile: &Profile, screen: &Screen, hints: Hints) -> Option<InputBox> {
    let rule = profile.input.as_ref()?;
    let found = InputBox::find_unframed(rule.unframed.as_ref()?, screen)?;
    let is_credible = hints.may_hold_text || found.other_mode || looks_empty(rule, &found, hints.ink, false);
    (is_credible && known_dialog(profile, &found.text()).is_none()).then_some(found)
}

/// `plain_placeholder` allows plain text right of the caret. Without colours, a placeholder differs from a draft only
/// in that nobody typed it.
fn looks_empty(rule: &InputRule, found: &InputBox, ink: Option<Colour>, plain_placeholder: bool) -> bool {
    if !found.at_home {
        return false;
    }
    let has_blank_line = found.lines.iter().any(|line| line.iter().all(Cell::is_blank));
    if has_blank_line {
        return found.lines.len() == 1 && !rule.always_placeholder;
    }
    is_faint(found, ink)
        || plain_placeholder && rule.placeholder.is_some()
        || matches(&rule.placeholder, found.text().trim())
}

/// Whether all text in the box is dim or grey, as a placeholder is and typed text is not.
fn is_faint(found: &InputBox, ink: Option<Colour>) -> bool {
    // A drawn caret hides the style of the character under it.
    let mut cells = found.lines.iter().flatten().filter(|cell| !cell.is_blank() && !cell.style.inverse()).peekable();
    let is_grey = |cell: &Cell| cell.style.colour().is_mid_grey() && Some(cell.style.colour()) != ink;
    cells.peek().is_some() && cells.all(|cell| cell.style.dim() || is_grey(cell))
}

fn is_colourless(screen: &Screen) -> bool {
    let is_plain = |cell: &Cell| !cell.style.dim() && cell.style.colour() == Colour::Default;
    (0..screen.height()).all(|y| screen.row(y).cells().iter().all(is_plain))
}
