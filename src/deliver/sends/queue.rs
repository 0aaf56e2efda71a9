//! The held sends: when they go out, when they pause, and how a person steers them.

use super::Sends;
use crate::{
    deliver::{
        View,
        ending::Ending,
        gate::{Decision, decide},
        hold::{Hold, PauseCause},
        record::{SendRecord, SendState},
        text,
    },
    protocol::{
        clock::Time,
        queue::QueueOrder,
        state::{Kind, State, Status},
        wire::{Cancel, Delivery, Held, OnBusy, Payload, Receipt, Request},
    },
};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum QueueError {
    #[error("{0} is not held here; `nexus queue` lists what is")]
    NotHeld(String),
    #[error("{0} is a sequence of keys, which cannot be edited; withdraw it and send it again")]
    NotText(String),
    #[error("{0} is being edited already")]
    BeingEdited(String),
    #[error("{0}")]
    BadText(String),
}

impl Sends {
    fn holds(&self) -> impl Iterator<Item = &Hold> {
        self.open.iter().filter_map(SendRecord::hold)
    }

    pub fn queued(&self) -> usize {
        self.holds().count()
    }

    /// The held texts that may be written to disk. Keys never are.
    pub fn storable(&self) -> impl Iterator<Item = &Request> {
        self.open.iter().filter_map(|record| {
            let request = &record.hold()?.request;
            (matches!(request.payload, Payload::Text { .. }) && !record.is_private(request)).then_some(request)
        })
    }

    /// How many held texts were dropped, and are still listed.
    pub fn dropped(&self) -> usize {
        self.ended.listed()
    }

    /// Why the first paused text is paused.
    pub fn pause_cause(&self) -> Option<PauseCause> {
        self.holds().find_map(Hold::cause)
    }

    /// The dropped texts, and then the queue.
    pub fn listing(&self) -> Vec<Held> {
        self.ended.records().chain(&self.open).filter_map(SendRecord::listing).collect()
    }

    /// Takes text out of the queue, and returns what that was.
    pub fn withdraw(&mut self, which: &Cancel, state: State) -> Vec<Held> {
        let is_chosen = |id: &str| match which {
            Cancel::Nothing => false,
            Cancel::One(chosen) => chosen == id,
            Cancel::All => true,
        };
        self.ended.unlist(is_chosen);
        let mut withdrawn = Vec::new();
        while let Some(index) = self.position(|record| record.hold().is_some() && is_chosen(&record.id)) {
            withdrawn.extend(self.open[index].listing_as_dropped(&Ending::Withdrawn));
            self.end_with(index, &Ending::Withdrawn, state);
        }
        withdrawn
    }

    pub fn manage(&mut self, order: QueueOrder, status: &Status) -> Result<(), QueueError> {
        match order {
            QueueOrder::Pause => self.change_holds(|hold| _ = hold.pause.get_or_insert(PauseCause::Requested)),
            QueueOrder::Resume => self.change_holds(|hold| hold.resume(status)),
            QueueOrder::Front { send_id } => {
                let index = self.held_index(&send_id)?;
                self.open[..=index].rotate_right(1);
            }
            QueueOrder::Replace { send_id, text } => self.replace(&send_id, text)?,
        }
        Ok(())
    }

    /// Returns the whole text. It stays in the queue until it is replaced, or the edit is abandoned.
    pub fn begin_edit(&mut self, send_id: &str) -> Result<String, QueueError> {
        let (index, hold) = self.held_text(send_id)?;
        if hold.editing {
            return Err(QueueError::BeingEdited(send_id.into()));
        }
        let text = hold.request.payload.summary().into();
        self.change_hold(index, |hold| hold.editing = true);
        Ok(text)
    }

    /// The editor has gone. If it has not replaced the text, someone wanted a change that was not made.
    pub fn abandon_edit(&mut self, send_id: &str) {
        if let Ok((index, Hold { editing: true, .. })) = self.held_text(send_id) {
            self.change_hold(index, |hold| {
                hold.editing = false;
                hold.pause.get_or_insert(PauseCause::EditAbandoned);
            });
        }
    }

    fn replace(&mut self, send_id: &str, new_text: String) -> Result<(), QueueError> {
        let (index, hold) = self.held_text(send_id)?;
        text::check(&new_text).map_err(|problem| QueueError::BadText(problem.to_string()))?;
        if let Some(problem) = self.why_never_typable(&new_text, &hold.request) {
            return Err(QueueError::BadText(problem));
        }
        self.change_hold(index, |hold| {
            hold.editing = false;
            hold.pause.take_if(|cause| *cause == PauseCause::EditAbandoned);
            if let Payload::Text { text, .. } = &mut hold.request.payload {
                *text = new_text;
            }
        });
        Ok(())
    }

    fn held_index(&self, send_id: &str) -> Result<usize, QueueError> {
        let found = self.position(|record| record.id == send_id && record.hold().is_some());
        found.ok_or_else(|| QueueError::NotHeld(send_id.into()))
    }

    fn held_text(&self, send_id: &str) -> Result<(usize, &Hold), QueueError> {
        let index = self.held_index(send_id)?;
        match self.open[index].hold() {
            Some(hold) if matches!(hold.request.payload, Payload::Text { .. }) => Ok((index, hold)),
            _ => Err(QueueError::NotText(send_id.into())),
        }
    }

    /// Someone has taken over, so what was to follow their work waits for their word. `is_by_denial` is whether they
    /// did no more than deny a dialog. The message that says why must then still go out.
    pub fn pause_after_takeover(&mut self, cause: PauseCause, is_by_denial: bool) {
        if self.is_interrupting() {
            return;
        }
        // What happens in the shell is not the work that a suspended program's text follows.
        self.change_holds(|hold| {
            let says_why = is_by_denial && hold.request.on_busy == OnBusy::AfterDenial;
            if !hold.program_away && !says_why {
                hold.pause.get_or_insert(cause.clone());
            }
        });
    }

    /// Pauses the text that was to follow only a success. Text behind one that goes on anyway follows that one instead.
    pub fn pause_after_failure(&mut self) {
        if self.is_interrupting() {
            return;
        }
        for index in 0..self.open.len() {
            match self.open[index].hold() {
                Some(hold) if hold.program_away => {}
                Some(hold) if hold.needs_success() => {
                    self.change_hold(index, |hold| _ = hold.pause.get_or_insert(PauseCause::Failed));
                }
                Some(hold) if hold.cause().is_none() => return,
                _ => {}
            }
        }
    }

    /// Whether a send is stopping the work in its way. That is no person's takeover, and no failure.
    fn is_interrupting(&self) -> bool {
        self.open.iter().filter_map(SendRecord::job).any(|job| job.is_interrupting())
    }

    fn change_holds(&mut self, change: impl Fn(&mut Hold)) {
        for index in 0..self.open.len() {
            self.change_hold(index, &change);
        }
    }

    /// Its sender is told if this pauses it or lets it go on.
    fn change_hold(&mut self, index: usize, change: impl FnOnce(&mut Hold)) {
        let record = &mut self.open[index];
        let (SendState::Held(hold), Some(receipt)) = (&mut record.state, &record.receipt) else { return };
        let cause_before = hold.cause();
        change(hold);
        let (step, reason) = match hold.cause() {
            cause if cause == cause_before => return,
            Some(cause) => ("paused", format!("paused: {cause}")),
            None => ("resumed", "no longer paused".into()),
        };
        let receipt = Receipt { reason: reason.into(), ..receipt.clone() };
        self.trace(index, step);
        self.announce(index, receipt);
    }

    /// Puts a send in the queue, unless it is known already that it could never be typed.
    pub(super) fn hold(&mut self, index: usize, request: Request, reason: String, state: State) {
        if let Payload::Text { text, .. } = &request.payload
            && let Some(problem) = self.why_never_typable(text, &request)
        {
            return self.end_with(index, &Ending::Untypable(problem), state);
        }
        let goes_first = request.on_busy == OnBusy::AfterDenial;
        self.change_state(index, SendState::Held(Hold::new(request)));
        self.tell(index, Receipt { result: Delivery::Queued, state, reason: reason.into() });
        if goes_first {
            // Earlier messages keep their places.
            let is_other =
                |record: &SendRecord| record.hold().is_some_and(|hold| hold.request.on_busy != OnBusy::AfterDenial);
            let front = self.position(is_other).unwrap_or(index).min(index);
            self.open[front..=index].rotate_right(1);
        }
    }

    /// Whether a program will turn bracketed paste on is known only if it reads its prompt in canonical mode.
    fn why_never_typable(&self, text: &str, request: &Request) -> Option<String> {
        let chosen = request.chosen.as_ref()?;
        let reader = self.line_reader.as_ref()?;
        let is_for_it = match chosen.kind {
            Kind::Shell | Kind::Program => reader.kind == Kind::Shell,
            Kind::Agent | Kind::Repl | Kind::Remote => reader.pid == chosen.pid,
        };
        if is_for_it { text::check_canonical_line(text, &reader.program).err() } else { None }
    }

    /// Notes whether the terminal is ready at a prompt that reads whole lines from the kernel.
    pub(super) fn note_line_reader(&mut self, view: &View) {
        let status = &view.verdict.status;
        if status.is_ready() {
            self.line_reader = view.probe.canonical.then(|| status.into());
        }
    }

    /// Drops held text whose program has gone, and starts the first that can go out.
    pub(super) fn start_from_queue(&mut self, view: &View, now: Time) {
        let status = &view.verdict.status;
        let mut is_behind_edit = false;
        let mut index = 0;
        while let Some(record) = self.open.get(index) {
            let Some(hold) = record.hold().filter(|hold| !hold.request.restored) else {
                index += 1;
                continue;
            };
            let is_away = is_for_suspended_program(&hold.request, view);
            is_behind_edit |= hold.editing;
            let may_go = hold.pause.is_none() && !is_behind_edit;
            let decision = if is_away { Decision::Queue } else { decide(&hold.request, status) };
            if let Decision::Skip(reason) = decision {
                self.drop_held(index, &Ending::Dropped(reason), status.state);
                continue;
            }
            self.change_hold(index, |hold| hold.program_away = is_away);
            if decision == Decision::Type && may_go {
                return self.start_typing(index, &decision, view, now);
            }
            index += 1;
        }
    }

    fn drop_held(&mut self, index: usize, ending: &Ending, state: State) {
        let listed = self.open[index].listing_as_dropped(ending);
        self.tell(index, ending.receipt(state));
        self.end(index, listed);
    }
}

fn is_for_suspended_program(request: &Request, view: &View) -> bool {
    request.chosen.as_ref().is_some_and(|chosen| {
        matches!(chosen.kind, Kind::Agent | Kind::Repl | Kind::Remote)
            && chosen.pid != view.verdict.status.program_pid
            && view.probe.background.contains(&chosen.pid)
    })
}
