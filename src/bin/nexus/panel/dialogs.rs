//! The view of open dialogs, which shows one at a time and moves to the next after each answer.
//!
//! A key that was meant for one dialog must never answer another. So a dialog takes answers only once it has been on the
//! screen for [`REPEAT_GAP`] with no key but those that scroll it. A key that is held, pressed twice, typed ahead or
//! pasted starts that time again. And a dialog that goes away unanswered is not followed by the next until the user asks.

use super::{
    action::PanelAction,
    editor::Editor,
    keys::{is_bare_enter, plain_code},
    mode::Mode,
    model::PanelModel,
    row::TerminalRow,
    timing::{READING_TIME, REPEAT_GAP},
};
use crate::{
    client::{answer::Answer, payload, peer::Peer},
    protocol::state::{Dialog, Kind},
};
use ratatui::crossterm::event::{KeyCode, KeyEvent};
use std::time::{Duration, SystemTime};

/// A number has one key, so with more choices `1` could be the start of `12`.
const MOST_CHOICES: usize = 9;

/// `None` while no dialog is open.
pub type DialogView = Option<Box<ShownDialog>>;

pub struct ShownDialog {
    pub peer: Peer,
    pub dialog: Dialog,
    pub phase: DialogPhase,
    /// The first row in sight. Drawing keeps it in bounds.
    pub top: usize,
    /// How many rows the last drawing had room for.
    pub page: usize,
    /// Whether its last row has been in sight.
    pub was_shown_whole: bool,
    first_drawn: Option<SystemTime>,
}

pub enum DialogPhase {
    Undrawn,
    Reading {
        quiet_since: SystemTime,
    },
    Armed,
    /// This lasts even if the dialog goes, so that the rest of the reason is not taken for keys.
    GivingReason(Box<Editor>),
    /// It was answered elsewhere, or another has taken its place.
    Gone,
}

impl ShownDialog {
    fn new(peer: &Peer, dialog: &Dialog) -> Self {
        let (peer, dialog) = (peer.clone(), dialog.clone());
        Self { peer, dialog, phase: DialogPhase::Undrawn, top: 0, page: 1, was_shown_whole: false, first_drawn: None }
    }

    fn of(row: &TerminalRow) -> DialogView {
        Some(Self::new(&row.peer, row.unanswered_dialog()?).into())
    }

    /// An older proxy does not say which dialogs it can answer.
    pub fn takes_yes_or_no(&self) -> bool {
        self.dialog.yes_no || !self.peer.terminal.takes_any_answer()
    }

    /// A shell would run a reason.
    pub fn takes_a_reason(&self) -> bool {
        self.takes_yes_or_no() && self.peer.terminal.status.kind == Kind::Agent
    }

    /// Whether each of its choices has a key.
    pub fn takes_a_number(&self) -> bool {
        (1..=MOST_CHOICES).contains(&self.dialog.choices.len())
    }

    fn could_have_been_read(&self, now: SystemTime) -> bool {
        self.first_drawn.is_some_and(|drawn| now >= drawn + READING_TIME)
    }

    pub fn scroll_by(&mut self, rows: isize) {
        self.top = self.top.saturating_add_signed(rows);
    }

    pub fn paste(&mut self, text: &str, now: SystemTime) {
        match &mut self.phase {
            DialogPhase::GivingReason(editor) => editor.insert(text),
            DialogPhase::Reading { quiet_since } => *quiet_since = now,
            _ => {}
        }
    }

    /// Why this answer is not even tried.
    fn objection_to(&self, answer: Answer) -> Option<String> {
        let count = self.dialog.choices.len();
        match answer {
            Answer::Approve | Answer::Deny if !self.takes_yes_or_no() => {
                Some("This dialog takes no yes or no. To answer it in its terminal, press Esc and then Enter".into())
            }
            Answer::Deny => None,
            Answer::Always if self.dialog.always.is_none() => Some("This dialog offers no way not to ask again".into()),
            Answer::Choice(_) if count > MOST_CHOICES => {
                Some(format!("With {count} choices, use: nexus answer {} NUMBER", self.peer.terminal.name))
            }
            Answer::Choice(number) if number > count => Some(format!("This dialog has no choice {number}")),
            _ if !self.was_shown_whole => Some("There is more of it: scroll to its end first, with ↓ or space".into()),
            _ => None,
        }
    }
}

impl PanelModel {
    /// It starts with the selected terminal's dialog, or else the next one.
    pub fn open_dialogs(&mut self) {
        self.show_dialog_from(self.position().unwrap_or(0));
    }

    /// Shows the first unanswered dialog at or after this place in the list, going round.
    fn show_dialog_from(&mut self, position: usize) {
        let rows = self.shown();
        let view = rows.iter().cycle().skip(position).take(rows.len()).find_map(|row| ShownDialog::of(row));
        if let Some(shown) = &view {
            self.move_to(&shown.peer.terminal.id);
        }
        self.mode = Mode::Dialogs(view);
    }

    fn show_next_dialog(&mut self) {
        self.show_dialog_from(self.position().map_or(0, |position| position + 1));
    }

    /// For a click on a row.
    pub fn turn_to_dialog_of(&mut self, id: &str) {
        if !self.mode.is_writing() && self.row(id).is_some_and(|row| row.unanswered_dialog().is_some()) {
            self.move_to(id);
            self.open_dialogs();
        }
    }

    pub fn steer_dialogs(&mut self, view: DialogView, key: KeyEvent) -> Vec<PanelAction> {
        let code = plain_code(key);
        let is_leaving = matches!(code, KeyCode::Esc | KeyCode::Char('q'));
        let Some(mut shown) = view else {
            if !is_leaving {
                self.mode = Mode::Dialogs(None);
            }
            return Vec::new();
        };
        match (&mut shown.phase, code) {
            (DialogPhase::GivingReason(_), KeyCode::Esc) => shown.phase = DialogPhase::Undrawn,
            (DialogPhase::GivingReason(editor), _) if is_bare_enter(key) => {
                let reason = editor.text();
                return self.deny_with(shown, reason);
            }
            (DialogPhase::GivingReason(editor), _) => editor.compose(key, &[], &[]),
            _ if is_leaving => return Vec::new(),
            (DialogPhase::Gone, KeyCode::Tab) => {
                self.open_dialogs();
                return Vec::new();
            }
            (_, KeyCode::Tab) => {
                self.show_next_dialog();
                return Vec::new();
            }
            (_, KeyCode::Down | KeyCode::Char('j')) => shown.scroll_by(1),
            (_, KeyCode::Up | KeyCode::Char('k')) => shown.scroll_by(-1),
            (_, KeyCode::PageDown | KeyCode::Char(' ')) => shown.scroll_by(shown.page as isize),
            (_, KeyCode::PageUp) => shown.scroll_by(-(shown.page as isize)),
            (DialogPhase::Gone, _) => {}
            (DialogPhase::Undrawn | DialogPhase::Reading { .. }, _) => {
                shown.phase = DialogPhase::Undrawn;
                self.notice = Some("Too soon: that key may have been meant for something else".into());
            }
            (DialogPhase::Armed, _) => return self.press_on_dialog(shown, code),
        }
        self.mode = Mode::Dialogs(Some(shown));
        Vec::new()
    }

    fn press_on_dialog(&mut self, mut shown: Box<ShownDialog>, code: KeyCode) -> Vec<PanelAction> {
        if let Some(answer) = answer_of(code) {
            match shown.objection_to(answer) {
                None => return self.answer_and_go_on(*shown, answer, None),
                objection => self.notice = objection,
            }
        } else if code != KeyCode::Char('r') {
            // It may be the start of a word, whose other letters are no answers either.
            shown.phase = DialogPhase::Undrawn;
        } else if shown.takes_a_reason() {
            shown.phase = DialogPhase::GivingReason(Editor::new("").into());
        } else {
            self.notice = Some("Only an agent that asks for a yes or no can be told why".into());
            shown.phase = DialogPhase::Undrawn;
        }
        self.mode = Mode::Dialogs(Some(shown));
        Vec::new()
    }

    fn deny_with(&mut self, shown: Box<ShownDialog>, reason: String) -> Vec<PanelAction> {
        if let Err(problem) = payload::text(reason.as_bytes(), true, true) {
            self.notice = Some(problem.to_string());
            self.mode = Mode::Dialogs(Some(shown));
            return Vec::new();
        }
        self.answer_and_go_on(*shown, Answer::Deny, Some(reason))
    }

    fn answer_and_go_on(&mut self, shown: ShownDialog, answer: Answer, reason: Option<String>) -> Vec<PanelAction> {
        // A choice is looked up in what the terminal last published.
        let peer = self.row(&shown.peer.terminal.id).map_or(shown.peer, |row| row.peer.clone());
        let actions = self.answer(peer, &shown.dialog, answer, reason);
        self.show_next_dialog();
        actions
    }

    /// Follows what the terminals publish, and the time.
    pub fn refresh_dialogs(&mut self) {
        let is_due = self.until_armed().is_none();
        let shown = match &mut self.mode {
            Mode::Dialogs(Some(shown)) => shown,
            Mode::Dialogs(None) => return self.open_dialogs(),
            _ => return,
        };
        let row = self.rows.iter().find(|row| *row.id() == shown.peer.terminal.id);
        let present = row.and_then(TerminalRow::dialog).filter(|dialog| dialog.id == shown.dialog.id);
        match (&shown.phase, present) {
            (DialogPhase::GivingReason(_) | DialogPhase::Gone, _) => {}
            (_, None) if shown.could_have_been_read(self.now) => shown.phase = DialogPhase::Gone,
            (_, None) => self.open_dialogs(),
            // A number must stand for the choice that was read.
            (_, Some(dialog)) if (&dialog.choices, dialog.always) != (&shown.dialog.choices, shown.dialog.always) => {
                **shown = ShownDialog::new(&shown.peer, dialog);
            }
            (DialogPhase::Reading { .. }, Some(_)) if is_due => shown.phase = DialogPhase::Armed,
            _ => {}
        }
    }

    /// How long it is until the dialog that is shown takes answers, if its time is running.
    pub fn until_armed(&self) -> Option<Duration> {
        let Mode::Dialogs(Some(shown)) = &self.mode else { return None };
        let DialogPhase::Reading { quiet_since } = shown.phase else { return None };
        self.left_of(REPEAT_GAP, Some(quiet_since))
    }

    /// A frame has gone out to the terminal, which may have taken long.
    pub fn count_as_drawn(&mut self, now: SystemTime) {
        self.now = now;
        if let Mode::Dialogs(Some(shown)) = &mut self.mode
            && matches!(shown.phase, DialogPhase::Undrawn)
        {
            shown.phase = DialogPhase::Reading { quiet_since: now };
            shown.first_drawn.get_or_insert(now);
        }
    }

    /// The panel was out of sight, so whatever it shows has yet to be read.
    pub fn come_back(&mut self, now: SystemTime) {
        if let Some(preview) = &mut self.preview {
            preview.since = now;
        }
        if let Mode::Dialogs(Some(shown)) = &mut self.mode
            && matches!(shown.phase, DialogPhase::Reading { .. } | DialogPhase::Armed)
        {
            shown.phase = DialogPhase::Undrawn;
        }
    }
}

fn answer_of(code: KeyCode) -> Option<Answer> {
    match code {
        KeyCode::Char('y') => Some(Answer::Approve),
        KeyCode::Char('a') => Some(Answer::Always),
        KeyCode::Char('n') => Some(Answer::Deny),
        KeyCode::Char(digit @ '1'..='9') => digit.to_digit(10).map(|number| Answer::Choice(number as usize)),
        _ => None,
    }
}
