//! From a finished form to the sends, with the question in between where one is called for.

use super::{
    action::{Job, PanelAction},
    mode::{Form, Mode, Purpose},
    model::PanelModel,
    row::SendProgress,
};
use crate::{
    client::{
        messages, payload,
        plan::{self, Plan},
        select::Target,
    },
    protocol::wire::{KEY_INTERVAL_MS, OnBusy, Payload, Request},
};
use ratatui::crossterm::event::KeyCode;

pub fn payload_of(form: &Form) -> Result<Payload, String> {
    let text = form.editor.text();
    if form.purpose == Purpose::Keys {
        return payload::keys(&text, KEY_INTERVAL_MS);
    }
    payload::text(text.as_bytes(), true, form.purpose == Purpose::Forward).map_err(|problem| problem.to_string())
}

impl PanelModel {
    pub fn submit(&mut self, form: Box<Form>, payload: Payload) -> Vec<PanelAction> {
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

    pub fn confirm(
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
            actions.push(Job::Remember(form.editor.text()).into());
        }
        actions
    }

    fn dispatch(&mut self, plans: Vec<Plan>) -> Vec<PanelAction> {
        for row in &mut self.rows {
            row.sent = plans.iter().any(|plan| plan.terminal().id == *row.id()).then_some(SendProgress::OnItsWay);
        }
        plans.into_iter().map(|plan| Job::Send(plan.into()).into()).collect()
    }
}
