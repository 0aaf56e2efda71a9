//! Brings requests from the pipes, and queries from the control socket, to the session.

use super::{
    MAX_UNCLAIMED, SessionDriver,
    inbox::{Arrivals, ClaimedRequest, Unclaimed},
};
use crate::{
    protocol::{
        clock::Time,
        saved::CloseCause,
        state::check_label,
        wire::{Delivery, Query, Receipt, Reply},
    },
    proxy::{
        control::{ControlClient, Interest, queries},
        lookout::LookId,
        relay::Relay,
    },
    registry::{NameTaken, Pass},
    session::Event,
};

/// Why a query's change was not made.
#[derive(Debug, thiserror::Error)]
enum Unheeded {
    #[error(transparent)]
    NameTaken(#[from] NameTaken),
    #[error("the disk with its config does not answer; it keeps its settings until that does")]
    SlowDisk,
    #[error("it has no window to end with; `nexus kill` ends it")]
    NoWindow,
    #[error("typing into a terminal that has a window takes write access to the runtime folder; try --read-only")]
    NoPass,
    #[error("closing a terminal that has a window takes write access to the runtime folder")]
    NoPassToEnd,
    #[error("{0}")]
    Busy(String),
}

impl From<Unheeded> for Reply {
    fn from(refusal: Unheeded) -> Self {
        match refusal {
            Unheeded::Busy(work) => Self::Busy(work),
            other => Self::Error(other.to_string()),
        }
    }
}

impl SessionDriver {
    /// Takes in what clients have sent. Returns whether a query awaits a fresh judgement.
    pub fn receive(&mut self, pipe_is_readable: bool, relay: &mut Relay, now: Time) -> bool {
        self.take_up_settings(now);
        self.publisher.hear_of_branch(now);
        self.clients.serve(&self.publisher.files.control);
        self.answer_queries(
            relay,
            now,
            |_, client| matches!(&client.interest, Interest::Asked(query) if !queries::needs_judgement(query)),
        );
        if pipe_is_readable && self.unclaimed.len() < MAX_UNCLAIMED {
            self.unclaimed.push_back(Unclaimed::read(&mut self.publisher.files, || self.settings.look(now)));
        }
        for client in &mut self.clients.all {
            if client.interest.awaits_answer() && client.look.is_none() {
                client.look = Some(self.settings.look(now));
            }
        }
        while let Some(unclaimed) =
            self.unclaimed.pop_front_if(|unclaimed| self.settings.has_looked(unclaimed.look, now))
        {
            let Arrivals { requests, dropped } = unclaimed.claim(&self.publisher.files);
            if let Some(trace) = &self.trace {
                for cause in dropped {
                    trace.append(format!("plain line dropped: {cause}"));
                }
            }
            for claimed in requests {
                self.take_request(claimed, relay, now);
            }
        }
        self.clients.all.iter().any(|client| self.may_answer(client, now))
    }

    /// Whether its query waits for nothing but a judgement.
    fn may_answer(&self, client: &ControlClient, now: Time) -> bool {
        client.interest.awaits_answer() && client.look.is_some_and(|look| self.settings.has_looked(look, now))
    }

    fn take_request(&mut self, claimed: ClaimedRequest, relay: &mut Relay, now: Time) {
        let ClaimedRequest { send_id, request } = claimed;
        match request {
            Ok(mut request) if self.session.is_some() => {
                if self.skips_for_shown_terminal(&send_id, &mut request) {
                    return;
                }
                self.clients.tell_followers(&send_id, &Reply::Accepted);
                self.step(Event::Request { send_id, request }, relay, now);
            }
            // The status tells of the panic that took the session.
            Ok(_) => self.refuse(&send_id, self.publisher.terminal.status.reason.clone()),
            Err(problem) => self.refuse(&send_id, problem.to_string()),
        }
    }

    fn refuse(&mut self, send_id: &str, reason: String) {
        let state = self.publisher.terminal.status.state;
        let receipt = Receipt { result: Delivery::Failed, state, reason: reason.into() };
        self.clients.tell_followers(send_id, &Reply::Receipt(receipt));
    }

    pub(super) fn answer_after_judgement(&mut self, relay: &mut Relay, now: Time) {
        if self.clients.any(Interest::awaits_answer) {
            self.answer_queries(relay, now, |driver, client| driver.may_answer(client, now));
            self.stream_to_clients();
        }
    }

    fn answer_queries(&mut self, relay: &mut Relay, now: Time, can_answer: impl Fn(&Self, &ControlClient) -> bool) {
        // By index, since an answer's effects can be news for the other clients.
        for index in 0..self.clients.all.len() {
            let client = &self.clients.all[index];
            let query = match &client.interest {
                Interest::Asked(query) if can_answer(self, client) => query.clone(),
                _ => continue,
            };
            let obeyed = self.obey(&query, client.look, now);
            let client = &mut self.clients.all[index];
            if let Err(refusal) = obeyed {
                client.interest = Interest::Nothing;
                client.tell(&refusal.into());
                continue;
            }
            let effects = queries::answer(query, client, self.session.as_mut(), &self.publisher.terminal, now);
            self.carry_out(effects, relay, now);
        }
        for interest in self.clients.tidy() {
            if let (Interest::Editing { send_id }, Some(session)) = (interest, &mut self.session) {
                let effects = session.abandon_edit(&send_id, now);
                self.carry_out(effects, relay, now);
            }
        }
        self.follow_shown_terminal(now);
        if let Some(session) = &mut self.session {
            session.set_recording(self.clients.any(Interest::is_recording));
        }
    }

    /// Makes the change to the terminal that a query asks for, if it asks for one.
    fn obey(&mut self, query: &Query, look: Option<LookId>, now: Time) -> Result<(), Unheeded> {
        match query {
            Query::Reload if !look.is_some_and(|look| self.settings.has_finished(look)) => {
                return Err(Unheeded::SlowDisk);
            }
            Query::Close if self.publisher.terminal.windowless => self.begin_to_close(),
            Query::End { force, pass } => {
                if !self.may_act_in_window(pass.as_deref()) {
                    return Err(Unheeded::NoPassToEnd);
                }
                if let Some(work) = self.unfinished_work().filter(|_| !force) {
                    return Err(Unheeded::Busy(work));
                }
                self.begin_to_close();
            }
            Query::Keep { keep: false } if self.publisher.terminal.windowless => return Err(Unheeded::NoWindow),
            Query::Keep { keep } => {
                self.keeping.choice = Some(*keep);
                self.publish(now);
            }
            Query::View(request) if !request.read_only && !self.may_act_in_window(request.pass.as_deref()) => {
                return Err(Unheeded::NoPass);
            }
            Query::Label(label) => {
                if let Some(name) = &label.name
                    && *name != self.publisher.terminal.name
                    && check_label(name).is_ok()
                {
                    self.publisher.files.rename(name)?;
                }
                queries::relabel(&mut self.publisher.terminal, label);
                if label.seen
                    && let Some(session) = &mut self.session
                {
                    session.mark_seen(now);
                }
                self.publish(now);
            }
            _ => {}
        }
        Ok(())
    }

    /// A terminal with no window needs no pass.
    fn may_act_in_window(&self, pass: Option<&str>) -> bool {
        let is_issued = pass.is_some_and(|pass| Pass::redeem(&self.publisher.files.folder, pass));
        is_issued || self.publisher.terminal.windowless
    }

    fn unfinished_work(&self) -> Option<String> {
        let shown = self.publisher.terminal.unfinished_work();
        shown.or_else(|| self.session.as_ref()?.work_out_of_sight().map(Into::into))
    }

    fn begin_to_close(&mut self) {
        self.save_end(CloseCause::Closed);
        self.asked_to_close = true;
    }

    pub(super) fn stream_to_clients(&mut self) {
        let Some(session) = &mut self.session else { return };
        for client in &mut self.clients.all {
            queries::stream_output(client, session);
            queries::stream_picture(client, session);
        }
    }

    /// Brings the screen to clients that are new, or have caught up since its last change.
    pub fn catch_up_clients(&mut self) {
        if let Some(session) = &self.session
            && session.output_is_at_rest()
        {
            for client in &mut self.clients.all {
                queries::stream_picture(client, session);
            }
            self.clients.repaint_viewers(session.screen());
        }
    }
}
