//! What each key does.

use super::{
    editor::Editor,
    messages,
    model::{Mark, Model, Row, Sent},
};
use crate::{
    client::{
        machine::Peer,
        plan::{self, Plan},
        select::Target,
        send::text_payload,
    },
    input::parse_keys,
    protocol::{
        clock::ms,
        state::{Dialog, Kind, check_label},
        wire::{KEY_INTERVAL_MS, Label, OnBusy, Payload, Request},
    },
};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use std::{mem, time::Duration};

/// A key that comes sooner after a dialog appeared was meant for something else.
const READING_TIME: Duration = ms(400);
const PAGE: usize = 5;

pub enum Action {
    Send(Box<Plan>),
    Relabel(Peer, Label),
    Jump(Peer),
    Remember(String),
    Quit,
}

pub enum Mode {
    Browse,
    Help,
    Edit(Box<Form>),
    /// A question before a send. Cancelling goes back to the form.
    Confirm {
        plans: Vec<Plan>,
        warnings: Vec<String>,
        form: Box<Form>,
    },
    /// A dialog that the preview could not show whole.
    Approve {
        peer: Box<Peer>,
        dialog: Dialog,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Filter,
    Message,
    Keys,
    Name,
}

pub struct Form {
    pub purpose: Purpose,
    pub editor: Editor,
    /// As they were when the form opened: text written for an agent is not for what follows it.
    pub targets: Vec<Target>,
}

impl Model {
    pub fn paste(&mut self, text: &str) {
        if let Mode::Edit(form) = &mut self.mode {
            form.editor.insert(&if form.purpose == Purpose::Message {
                text.into()
            } else {
                text.replace(['\r', '\n'], " ")
            });
            if let Some(filter) = (form.purpose == Purpose::Filter).then(|| form.editor.text()) {
                self.set_filter(filter);
            }
        }
    }

    pub fn press(&mut self, key: KeyEvent) -> Vec<Action> {
        (self.last_key, self.notice) = (Some(self.now), None);
        let is_ctrl_c = (key.code, key.modifiers) == (KeyCode::Char('c'), KeyModifiers::CONTROL);
        let is_plain = !key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT);
        let code = if is_plain { key.code } else { KeyCode::Null };
        match mem::replace(&mut self.mode, Mode::Browse) {
            Mode::Browse if is_ctrl_c => vec![Action::Quit],
            Mode::Browse => self.browse(code),
            Mode::Edit(form) if is_ctrl_c || code == KeyCode::Esc => self.put_aside(&form),
            Mode::Edit(form) => self.edit(form, key),
            Mode::Confirm { plans, warnings, form } => {
                self.confirm(plans, warnings, form, if is_ctrl_c { KeyCode::Esc } else { code })
            }
            Mode::Approve { peer, dialog } if code == KeyCode::Char('y') => self.answer(*peer, dialog.id, true),
            Mode::Approve { .. } | Mode::Help => Vec::new(),
        }
    }

    fn browse(&mut self, code: KeyCode) -> Vec<Action> {
        match code {
            KeyCode::Char('q') => return vec![Action::Quit],
            KeyCode::Up | KeyCode::Char('k') => self.move_by(-1),
            KeyCode::Down | KeyCode::Char('j') => self.move_by(1),
            KeyCode::Home | KeyCode::Char('g') => self.move_by(isize::MIN),
            KeyCode::End | KeyCode::Char('G') => self.move_by(isize::MAX),
            KeyCode::PageUp => self.scroll += PAGE,
            KeyCode::PageDown => self.scroll = self.scroll.saturating_sub(PAGE),
            KeyCode::Char('z') => self.zoomed ^= true,
            KeyCode::Char('?') => self.mode = Mode::Help,
            KeyCode::Char('/') => self.open(Purpose::Filter, &self.filter.clone(), Vec::new()),
            KeyCode::Char('a') => self.mark_all(),
            KeyCode::Esc => {
                self.rows.iter_mut().for_each(|row| (row.mark, row.sent) = (None, None));
                self.zoomed = false;
                self.set_filter(String::new());
            }
            _ => return self.current().map(|row| row.peer.clone()).map_or(Vec::new(), |peer| self.act_on(peer, code)),
        }
        Vec::new()
    }

    fn act_on(&mut self, peer: Peer, code: KeyCode) -> Vec<Action> {
        match code {
            KeyCode::Char(' ') => {
                self.row_mut(&peer.terminal.id).into_iter().for_each(|row| row.mark = row.mark.xor(Some(Mark::Singly)));
                self.move_by(1);
            }
            KeyCode::Char('s') => self.open(Purpose::Message, &self.unsent.clone(), self.targets()),
            KeyCode::Char('t') => self.open(Purpose::Keys, "", self.targets()),
            KeyCode::Char('r') => self.open(Purpose::Name, &peer.terminal.name.clone(), vec![Target::named(peer)]),
            KeyCode::Char('m') => {
                let targets = self.targets();
                let label =
                    Label { muted: Some(!targets.iter().all(|target| target.peer.terminal.muted)), ..Label::default() };
                return targets.into_iter().map(|target| Action::Relabel(target.peer, label.clone())).collect();
            }
            KeyCode::Char(choice @ ('y' | 'n')) => return self.choose(peer, choice == 'y'),
            KeyCode::Enter => return vec![Action::Jump(peer)],
            _ => {}
        }
        Vec::new()
    }

    /// Marks the shown rows that `--all` would choose, or takes all marks away if those have one.
    fn mark_all(&mut self) {
        let is_chosen = |row: &&Row| {
            row.peer.terminal.kept_from_broadcasts().is_none() && row.peer.terminal.status.kind != Kind::Remote
        };
        let unmarked = self.shown().into_iter().filter(is_chosen).filter(|row| row.mark.is_none());
        let ids: Vec<_> = unmarked.map(|row| row.id().clone()).collect();
        for row in &mut self.rows {
            row.mark = if ids.contains(row.id()) { Some(Mark::WithAll) } else { row.mark.filter(|_| !ids.is_empty()) };
        }
    }

    /// The marked rows, or else the selected one.
    fn targets(&self) -> Vec<Target> {
        let marked = |row: &Row| {
            let (exact, terminal) = (row.mark? == Mark::Singly, &row.peer.terminal);
            Some(Target { peer: row.peer.clone(), exact, for_shell: exact && !terminal.status.agent_exited })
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

    fn put_aside(&mut self, form: &Form) -> Vec<Action> {
        match form.purpose {
            Purpose::Filter => self.set_filter(String::new()),
            Purpose::Message => self.unsent = form.editor.text(),
            Purpose::Keys | Purpose::Name => {}
        }
        Vec::new()
    }

    fn edit(&mut self, mut form: Box<Form>, key: KeyEvent) -> Vec<Action> {
        let text = form.editor.text();
        match (form.purpose, (key.code, key.modifiers) == (KeyCode::Enter, KeyModifiers::NONE)) {
            (Purpose::Filter, true) => return Vec::new(),
            (Purpose::Filter, false) => {
                form.editor.press(key);
                self.set_filter(form.editor.text());
            }
            (Purpose::Name, true) => match self.new_name(&form.targets[0].peer, &text) {
                Ok(label) => return vec![Action::Relabel(form.targets[0].peer.clone(), label)],
                Err(problem) => self.notice = Some(problem),
            },
            (purpose, true) => match payload(purpose, text) {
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
        let (name, own) = (check_label(text.trim())?, &peer.terminal);
        let mut others =
            self.rows.iter().map(|row| &row.peer.terminal).filter(|other| other.host == own.host && other.id != own.id);
        if others.any(|other| other.name == name) {
            return Err(format!("another terminal is named `{name}` already"));
        }
        Ok(Label { name: Some(name), ..Label::default() })
    }

    fn submit(&mut self, form: Box<Form>, payload: Payload) -> Vec<Action> {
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

    fn confirm(&mut self, mut plans: Vec<Plan>, warnings: Vec<String>, form: Box<Form>, code: KeyCode) -> Vec<Action> {
        let on_busy = match (code, plans.iter().any(Plan::is_busy)) {
            (KeyCode::Char('s'), true) => Some(OnBusy::Skip),
            (KeyCode::Char('q'), true) => Some(OnBusy::Queue),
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
        plan::settle(&mut plans, on_busy);
        self.send(plans, &form)
    }

    fn send(&mut self, plans: Vec<Plan>, form: &Form) -> Vec<Action> {
        let mut actions = self.dispatch(plans);
        if form.purpose == Purpose::Message {
            self.unsent.clear();
            messages::put_last(&mut self.messages, &form.editor.text());
            actions.push(Action::Remember(form.editor.text()));
        }
        actions
    }

    fn dispatch(&mut self, plans: Vec<Plan>) -> Vec<Action> {
        for row in &mut self.rows {
            row.sent = plans.iter().any(|plan| plan.terminal().id == *row.id()).then_some(Sent::OnItsWay);
        }
        plans.into_iter().map(|plan| Action::Send(plan.into())).collect()
    }

    /// Only the dialog that the user has had before their eyes is answered.
    fn choose(&mut self, peer: Peer, approve: bool) -> Vec<Action> {
        let Some(dialog) = peer.terminal.status.dialog.clone() else {
            self.notice = Some(format!("{} has no dialog open", peer.label()));
            return Vec::new();
        };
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

    fn answer(&mut self, peer: Peer, dialog: String, approve: bool) -> Vec<Action> {
        let request = Request { alone: true, ..Request::new(Payload::Answer { approve, dialog }, self.sender.clone()) };
        self.dispatch(vec![Plan { peer, request, left_out: None }])
    }
}

fn payload(purpose: Purpose, text: String) -> Result<Payload, String> {
    if purpose == Purpose::Keys {
        return parse_keys(&text).map(|_| Payload::Keys { keys: text, interval_ms: KEY_INTERVAL_MS });
    }
    text_payload(text.as_bytes(), true, false)
}
