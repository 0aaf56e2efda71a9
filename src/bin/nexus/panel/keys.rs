//! What each key does in the list and in a form, and which file has the keys of the other modes.

use super::{
    action::{Job, PanelAction},
    labels,
    mode::{Form, Mode, Purpose},
    model::PanelModel,
    row::{RowMark, TerminalRow},
    sending::payload_of,
};
use crate::{
    client::{answer::Answer, peer::Peer, select::Target},
    protocol::state::Kind,
};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

/// How many rows a page key scrolls the preview.
const PAGE: usize = 5;

/// The key, unless Ctrl or Alt has made it another.
pub fn plain_code(key: KeyEvent) -> KeyCode {
    if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) { KeyCode::Null } else { key.code }
}

/// With a modifier, Enter starts a new line.
pub fn is_bare_enter(key: KeyEvent) -> bool {
    key.code == KeyCode::Enter && key.modifiers == KeyModifiers::NONE
}

fn is_ctrl(key: KeyEvent, letter: char) -> bool {
    key.code == KeyCode::Char(letter) && key.modifiers == KeyModifiers::CONTROL
}

impl PanelModel {
    pub fn paste(&mut self, text: &str) {
        let form = match &mut self.mode {
            Mode::Edit(form) => form,
            Mode::Queue(view) => return view.paste(text),
            Mode::Start(form) => return form.paste(text),
            Mode::Dialogs(Some(shown)) => return shown.paste(text, self.now),
            _ => return,
        };
        if form.purpose.has_lines() {
            form.editor.insert(text);
        } else {
            form.editor.insert_on_one_line(text);
        }
        if form.purpose == Purpose::Filter {
            let filter = form.editor.text();
            self.set_filter(filter);
        }
    }

    pub fn press(&mut self, key: KeyEvent) -> Vec<PanelAction> {
        self.last_key = Some(self.now);
        self.notice = None;
        // In a text it is undo.
        if is_ctrl(key, 'z') && !self.mode.is_writing() {
            return vec![PanelAction::Suspend];
        }
        if is_ctrl(key, 'c') && matches!(self.mode, Mode::Browse) {
            return vec![PanelAction::Quit];
        }
        let key = if is_ctrl(key, 'c') { KeyCode::Esc.into() } else { key };
        let code = plain_code(key);
        if matches!(self.mode, Mode::Close(_) | Mode::Confirm { .. }) {
            self.keep_repeats_from_dialogs(code);
        }
        match self.leave_mode() {
            Mode::Browse => return self.browse(code),
            Mode::Edit(form) if code == KeyCode::Esc => self.put_aside(&form),
            Mode::Edit(form) => return self.edit(form, key),
            Mode::Confirm { plans, warnings, form } => return self.confirm(plans, warnings, form, code),
            Mode::Queue(view) => return self.steer_queue(view, key),
            Mode::Dialogs(view) => return self.steer_dialogs(view, key),
            Mode::Diff(view) => return self.steer_diff(view, code),
            Mode::Start(form) => return self.fill_start(form, key),
            Mode::Close(question) => return self.settle_close(question, code),
            Mode::Forward(forwarding) => self.choose_recipient(forwarding, code),
            Mode::Approve { peer, dialog } if code == KeyCode::Char('y') => return self.approve_again(peer, dialog),
            Mode::Help { top } if code == KeyCode::Down => self.mode = Mode::Help { top: top + 1 },
            Mode::Help { top } if code == KeyCode::Up => self.mode = Mode::Help { top: top.saturating_sub(1) },
            Mode::Approve { .. } | Mode::Help { .. } => {}
        }
        Vec::new()
    }

    /// Returns whether it is a key that moves the selection or scrolls the preview.
    pub fn navigate(&mut self, code: KeyCode) -> bool {
        match code {
            KeyCode::Up | KeyCode::Char('k') => self.move_by(-1),
            KeyCode::Down | KeyCode::Char('j') => self.move_by(1),
            KeyCode::Home | KeyCode::Char('g') => self.move_by(isize::MIN),
            KeyCode::End | KeyCode::Char('G') => self.move_by(isize::MAX),
            KeyCode::PageUp => self.scroll += PAGE,
            KeyCode::PageDown => self.scroll = self.scroll.saturating_sub(PAGE),
            _ => return false,
        }
        true
    }

    fn browse(&mut self, code: KeyCode) -> Vec<PanelAction> {
        if self.navigate(code) {
            return Vec::new();
        }
        match code {
            KeyCode::Char('q') => return vec![PanelAction::Quit],
            KeyCode::Char('z') => self.zoomed = !self.zoomed,
            KeyCode::Char('l') => self.set_shows_turns(!self.shows_turns),
            KeyCode::Char('?') => self.mode = Mode::Help { top: 0 },
            KeyCode::Char('/') => self.open(Purpose::Filter, &self.filter.clone(), Vec::new()),
            KeyCode::Char('a') => self.mark_all(),
            KeyCode::Char('b') => self.open_dialogs(),
            KeyCode::Char('o') => self.open_start(),
            KeyCode::Char('M') => return vec![self.toggle_mouse()],
            KeyCode::Esc => self.clear(),
            _ => {
                if let Some(row) = self.current() {
                    return self.act_on(row.peer.clone(), code);
                }
            }
        }
        Vec::new()
    }

    fn act_on(&mut self, peer: Peer, code: KeyCode) -> Vec<PanelAction> {
        match code {
            KeyCode::Char(' ') => {
                if let Some(row) = self.row_mut(&peer.terminal.id) {
                    row.mark = if row.mark.is_some() { None } else { Some(RowMark::Singly) };
                }
                self.move_by(1);
            }
            KeyCode::Char('s') => self.open(Purpose::Message, &self.unsent.clone(), self.targets()),
            KeyCode::Char('t') => self.open(Purpose::Keys, "", self.targets()),
            KeyCode::Char('r') => self.open(Purpose::Name, &peer.terminal.name.clone(), vec![Target::named(peer)]),
            KeyCode::Char('@') => {
                let targets = self.targets();
                let tags: String = labels::common_tags(&targets).iter().map(|tag| format!("{tag} ")).collect();
                self.open(Purpose::Tags, &tags, targets);
            }
            KeyCode::Char('m') => {
                let targets = self.targets();
                return labels::relabel(&targets, &labels::toggled_mute(&targets));
            }
            KeyCode::Char('y') => return self.answer_preview(peer, Answer::Approve),
            KeyCode::Char('n') => return self.answer_preview(peer, Answer::Deny),
            KeyCode::Char('u') => return self.open_queue(peer),
            KeyCode::Char('d') => return self.open_diff(peer),
            KeyCode::Char('x') => self.ask_to_close(),
            KeyCode::Char('f') => return self.begin_forward(peer),
            KeyCode::Enter if !peer.terminal.windowless => return vec![Job::Jump(peer).into()],
            KeyCode::Enter | KeyCode::Char('A') => return vec![PanelAction::Attach(peer)],
            _ => {}
        }
        Vec::new()
    }

    fn clear(&mut self) {
        for row in &mut self.rows {
            row.mark = None;
            row.sent = None;
        }
        self.results.clear();
        self.zoomed = false;
        self.set_shows_turns(false);
        self.set_filter(String::new());
    }

    fn toggle_mouse(&mut self) -> PanelAction {
        self.has_mouse = !self.has_mouse;
        if !self.has_mouse {
            self.notice = Some("The mouse now selects text. M gives it back to the panel".into());
        }
        PanelAction::SetMouse(self.has_mouse)
    }

    /// Marks the shown rows that `--all` would choose, or takes all marks away if those have one.
    fn mark_all(&mut self) {
        let is_chosen = |row: &&TerminalRow| {
            row.peer.terminal.kept_from_broadcasts().is_none() && row.peer.terminal.status.kind != Kind::Remote
        };
        let unmarked = self.shown().into_iter().filter(is_chosen).filter(|row| row.mark.is_none());
        let ids: Vec<_> = unmarked.map(|row| row.id().clone()).collect();
        for row in &mut self.rows {
            if ids.is_empty() {
                row.mark = None;
            } else if ids.contains(row.id()) {
                row.mark = Some(RowMark::WithAll);
            }
        }
    }

    pub fn marked_targets(&self) -> Vec<Target> {
        let marked = |row: &TerminalRow| {
            let exact = row.mark? == RowMark::Singly;
            Some(Target { peer: row.peer.clone(), exact, for_shell: exact && !row.peer.terminal.status.agent_exited })
        };
        self.rows.iter().filter_map(marked).collect()
    }

    /// The marked rows, or else the selected one.
    pub fn targets(&self) -> Vec<Target> {
        let targets = self.marked_targets();
        if targets.is_empty() {
            self.current().map(|row| Target::named(row.peer.clone())).into_iter().collect()
        } else {
            targets
        }
    }

    fn open(&mut self, purpose: Purpose, text: &str, targets: Vec<Target>) {
        self.mode = Mode::Edit(Form::new(purpose, text, targets).into());
    }

    fn put_aside(&mut self, form: &Form) {
        match form.purpose {
            Purpose::Filter => self.set_filter(String::new()),
            Purpose::Message => self.unsent = form.editor.text(),
            Purpose::Forward if form.is_edited() => {
                self.add_to_unsent(&form.editor.text());
                self.notice = Some("s has the text that you were editing".into());
            }
            Purpose::Forward | Purpose::Keys | Purpose::Name | Purpose::Tags => {}
        }
    }

    fn edit(&mut self, mut form: Box<Form>, key: KeyEvent) -> Vec<PanelAction> {
        if is_bare_enter(key) {
            return self.finish(form);
        }
        match form.purpose {
            Purpose::Message => form.editor.compose(key, &self.messages, &self.presets),
            Purpose::Forward => form.editor.compose(key, &[], &[]),
            _ => form.editor.press(key),
        }
        if form.purpose == Purpose::Filter {
            self.set_filter(form.editor.text());
        }
        self.mode = Mode::Edit(form);
        Vec::new()
    }

    /// A form with a problem stays open.
    fn finish(&mut self, form: Box<Form>) -> Vec<PanelAction> {
        let text = form.editor.text();
        let relabel = |label| labels::relabel(&form.targets, &label);
        let result = match form.purpose {
            Purpose::Filter => Ok(Vec::new()),
            Purpose::Name => self.new_name(&form.targets[0], &text).map(relabel),
            Purpose::Tags => labels::new_tags(&form.targets, &text).map(relabel),
            Purpose::Message | Purpose::Forward | Purpose::Keys => match payload_of(&form) {
                Ok(payload) => return self.submit(form, payload),
                Err(problem) => Err(problem),
            },
        };
        result.unwrap_or_else(|problem| {
            self.notice = Some(problem);
            self.mode = Mode::Edit(form);
            Vec::new()
        })
    }
}
