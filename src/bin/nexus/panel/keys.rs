//! What each key does.

use super::{
    action::PanelAction,
    editor::Editor,
    mode::{Form, Mode, Purpose},
    model::{PanelModel, RowMark, SendProgress, TerminalRow},
    timing::READING_TIME,
};
use crate::{
    client::{
        messages, payload,
        peer::Peer,
        plan::{self, Plan},
        select::Target,
    },
    protocol::{
        state::{Kind, check_label},
        wire::{KEY_INTERVAL_MS, Label, OnBusy, Payload, Request},
    },
};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use std::mem;

/// How many rows a page key scrolls the preview.
const PAGE: usize = 5;

impl PanelModel {
    pub fn paste(&mut self, text: &str) {
        let form = match &mut self.mode {
            Mode::Edit(form) => form,
            Mode::Queue(view) => return view.paste(text),
            _ => return,
        };
        if form.purpose == Purpose::Message {
            form.editor.insert(text);
        } else {
            form.editor.insert(&text.replace(['\r', '\n'], " "));
        }
        if form.purpose == Purpose::Filter {
            let filter = form.editor.text();
            self.set_filter(filter);
        }
    }

    pub fn press(&mut self, key: KeyEvent) -> Vec<PanelAction> {
        self.last_key = Some(self.now);
        self.notice = None;
        let is_ctrl_c = key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL;
        let is_plain = !key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT);
        let code = if is_plain { key.code } else { KeyCode::Null };
        match mem::replace(&mut self.mode, Mode::Browse) {
            Mode::Browse if is_ctrl_c => vec![PanelAction::Quit],
            Mode::Browse => self.browse(code),
            Mode::Edit(form) if is_ctrl_c || code == KeyCode::Esc => self.put_aside(&form),
            Mode::Edit(form) => self.edit(form, key),
            Mode::Confirm { plans, warnings, form } => {
                self.confirm(plans, warnings, form, if is_ctrl_c { KeyCode::Esc } else { code })
            }
            Mode::Queue(view) => self.steer_queue(view, if is_ctrl_c { KeyCode::Esc.into() } else { key }),
            Mode::Approve { peer, dialog } if code == KeyCode::Char('y') => self.answer(*peer, dialog.id, true),
            Mode::Approve { .. } | Mode::Help => Vec::new(),
        }
    }

    fn browse(&mut self, code: KeyCode) -> Vec<PanelAction> {
        match code {
            KeyCode::Char('q') => return vec![PanelAction::Quit],
            KeyCode::Up | KeyCode::Char('k') => self.move_by(-1),
            KeyCode::Down | KeyCode::Char('j') => self.move_by(1),
            KeyCode::Home | KeyCode::Char('g') => self.move_by(isize::MIN),
            KeyCode::End | KeyCode::Char('G') => self.move_by(isize::MAX),
            KeyCode::PageUp => self.scroll += PAGE,
            KeyCode::PageDown => self.scroll = self.scroll.saturating_sub(PAGE),
            KeyCode::Char('z') => self.zoomed = !self.zoomed,
            KeyCode::Char('l') => self.set_shows_turns(!self.shows_turns),
            KeyCode::Char('?') => self.mode = Mode::Help,
            KeyCode::Char('/') => self.open(Purpose::Filter, &self.filter.clone(), Vec::new()),
            KeyCode::Char('a') => self.mark_all(),
            KeyCode::Esc => {
                for row in &mut self.rows {
                    row.mark = None;
                    row.sent = None;
                }
                self.zoomed = false;
                self.set_shows_turns(false);
                self.set_filter(String::new());
            }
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
            KeyCode::Char('m') => {
                let targets = self.targets();
                let all_are_muted = targets.iter().all(|target| target.peer.terminal.muted);
                let label = Label { muted: Some(!all_are_muted), ..Label::default() };
                return targets.into_iter().map(|target| PanelAction::Relabel(target.peer, label.clone())).collect();
            }
            KeyCode::Char(choice @ ('y' | 'n')) => return self.choose(peer, choice == 'y'),
            KeyCode::Char('u') => return self.open_queue(peer),
            KeyCode::Enter => return vec![PanelAction::Jump(peer)],
            _ => {}
        }
        Vec::new()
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

    /// The marked rows, or else the selected one.
    fn targets(&self) -> Vec<Target> {
        let marked = |row: &TerminalRow| {
            let exact = row.mark? == RowMark::Singly;
            Some(Target { peer: row.peer.clone(), exact, for_shell: exact && !row.peer.terminal.status.agent_exited })
        };
        let targets: Vec<_> = self.rows.iter().filter_map(marked).collect();
        if targets.is_empty() {
            self.current().map(|row| Target::named(row.peer.clone())).into_iter().collect()
        } else {
            targets
        }
    }

    fn open(&mut self, purpose: Purpose, text: &str, targets: Vec<Target>) {
        self.mode = Mode::Edit(Form { purpose, editor: Editor::new(text), targets }.into());
    }

    fn put_aside(&mut self, form: &Form) -> Vec<PanelAction> {
        match form.purpose {
            Purpose::Filter => self.set_filter(String::new()),
            Purpose::Message => self.unsent = form.editor.text(),
            Purpose::Keys | Purpose::Name => {}
        }
        Vec::new()
    }

    fn edit(&mut self, mut form: Box<Form>, key: KeyEvent) -> Vec<PanelAction> {
        let text = form.editor.text();
        let is_enter = key.code == KeyCode::Enter && key.modifiers == KeyModifiers::NONE;
        match (form.purpose, is_enter) {
            (Purpose::Filter, true) => return Vec::new(),
            (Purpose::Filter, false) => {
                form.editor.press(key);
                self.set_filter(form.editor.text());
            }
            (Purpose::Name, true) => match self.new_name(&form.targets[0].peer, &text) {
                Ok(label) => return vec![PanelAction::Relabel(form.targets[0].peer.clone(), label)],
                Err(problem) => self.notice = Some(problem),
            },
            (purpose, true) => match payload_of(purpose, &text) {
                Ok(payload) => return self.submit(form, payload),
                Err(problem) => self.notice = Some(problem),
            },
            (Purpose::Message, false) => form.editor.compose(key, &self.messages, &self.presets),
            (_, false) => form.editor.press(key),
        }
        self.mode = Mode::Edit(form);
        Vec::new()
    }

    fn new_name(&self, peer: &Peer, text: &str) -> Result<Label, String> {
        let name = check_label(text.trim())?;
        let own = &peer.terminal;
        let mut others =
            self.rows.iter().map(|row| &row.peer.terminal).filter(|other| other.host == own.host && other.id != own.id);
        if others.any(|other| other.name == name) {
            return Err(format!("another terminal is named `{name}` already"));
        }
        Ok(Label { name: Some(name), ..Label::default() })
    }

    fn submit(&mut self, form: Box<Form>, payload: Payload) -> Vec<PanelAction> {
        let request = Request {
            alone: matches!(&form.targets[..], [only] if only.exact),
            ..Request::new(payload, self.sender.clone())
        };
        let plan = |target: &Target| {
            let peer = self.row(&target.peer.terminal.id).map_or(&target.peer, |row| &row.peer).clone();
            Plan { peer, ..Plan::new(target.clone(), &request) }
        };
        let plans: Vec<_> = form.targets.iter().map(plan).collect();
        let warnings = plan::warnings(&plans, true, &self.risky_words);
        if warnings.is_empty() && !plans.iter().any(Plan::is_busy) {
            return self.send(plans, &form);
        }
        self.mode = Mode::Confirm { plans, warnings, form };
        Vec::new()
    }

    fn confirm(
        &mut self,
        mut plans: Vec<Plan>,
        warnings: Vec<String>,
        form: Box<Form>,
        code: KeyCode,
    ) -> Vec<PanelAction> {
        let on_busy = match (code, plans.iter().any(Plan::is_busy)) {
            (KeyCode::Char('s'), true) => Some(OnBusy::Skip),
            (KeyCode::Char('q'), true) => Some(OnBusy::AfterSuccess),
            (KeyCode::Char('i'), true) => Some(OnBusy::Interrupt),
            (KeyCode::Char('f'), true) => Some(OnBusy::Force),
            (KeyCode::Char('y'), false) => None,
            (KeyCode::Esc | KeyCode::Char('c' | 'n'), _) => {
                self.mode = Mode::Edit(form);
                return Vec::new();
            }
            _ => {
                self.mode = Mode::Confirm { plans, warnings, form };
                return Vec::new();
            }
        };
        self.notice = plan::settle(&mut plans, on_busy);
        self.send(plans, &form)
    }

    fn send(&mut self, plans: Vec<Plan>, form: &Form) -> Vec<PanelAction> {
        let mut actions = self.dispatch(plans);
        if form.purpose == Purpose::Message {
            self.unsent.clear();
            messages::put_last(&mut self.messages, &form.editor.text());
            actions.push(PanelAction::Remember(form.editor.text()));
        }
        actions
    }

    fn dispatch(&mut self, plans: Vec<Plan>) -> Vec<PanelAction> {
        for row in &mut self.rows {
            row.sent = plans.iter().any(|plan| plan.terminal().id == *row.id()).then_some(SendProgress::OnItsWay);
        }
        plans.into_iter().map(|plan| PanelAction::Send(plan.into())).collect()
    }

    /// Only the dialog that the user has had before their eyes is answered.
    fn choose(&mut self, peer: Peer, approve: bool) -> Vec<PanelAction> {
        let Some(dialog) = peer.terminal.status.dialog.clone() else {
            self.notice = Some(format!("{} has no dialog open", peer.label()));
            return Vec::new();
        };
        if self.shows_turns {
            self.set_shows_turns(false);
            self.notice = Some("That dialog was hidden by the log: read it, and press the key again".into());
            return Vec::new();
        }
        let shown = self.preview.as_ref().filter(|preview| {
            preview.picture.as_ref().is_ok_and(|picture| picture.dialog.as_ref() == Some(&dialog.id))
                && self.left_of(READING_TIME, Some(preview.since)).is_none()
        });
        match shown {
            None => self.notice = Some("That dialog has only just appeared: read it, and press the key again".into()),
            Some(preview) if approve && !preview.shows_whole_dialog => {
                self.mode = Mode::Approve { peer: peer.into(), dialog }
            }
            Some(_) => return self.answer(peer, dialog.id, approve),
        }
        Vec::new()
    }

    fn answer(&mut self, peer: Peer, dialog: String, approve: bool) -> Vec<PanelAction> {
        self.dispatch(vec![Plan::answer(peer, dialog, approve, self.sender.clone())])
    }
}

fn payload_of(purpose: Purpose, text: &str) -> Result<Payload, String> {
    if purpose == Purpose::Keys {
        payload::keys(text, KEY_INTERVAL_MS)
    } else {
        payload::text(text.as_bytes(), true, false).map_err(|problem| problem.to_string())
    }
}
