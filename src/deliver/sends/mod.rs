//! All sends to one terminal. This is the only place where a send's record changes its state.

mod queue;

pub use queue::QueueError;

use super::{
    Action, View,
    ending::{Ending, StopCause},
    gate::{Decision, decide},
    hold::PauseCause,
    job::Job,
    ledger::Ledger,
    record::{DroppedText, SendRecord, SendState, Typist},
    timing::{ABOUT_TO_BE_READY, NEW_DIALOG, QUEUE_IN_LINE, WAIT_IN_LINE},
};
use crate::{
    detect::turn::TurnId,
    protocol::{
        clock::{Clock, Time},
        state::State,
        wire::{Chosen, Held, OnBusy, Outcome, Payload, Receipt, Request, TurnReport},
    },
};

const MAX_WAITING: usize = 100;
const MAX_WAITING_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Sends {
    /// Those that have not ended, in the order of their arrival. The held ones among them are the queue.
    open: Vec<SendRecord>,
    ended: Ledger,
    actions: Vec<Action>,
    /// The program that was last ready here, if it read its prompt in canonical mode.
    line_reader: Option<Chosen>,
    typist: Option<Typist>,
    newly_dropped: Vec<DroppedText>,
    pub last_sender: Option<String>,
    /// Whether to emit an [`Action::Trace`] for each step.
    pub tracing: bool,
}

impl Sends {
    /// What the session has to do, in order, for all that has happened since the last call.
    pub fn take_actions(&mut self) -> Vec<Action> {
        std::mem::take(&mut self.actions)
    }

    /// The held texts that were dropped since the last call.
    pub fn take_dropped(&mut self) -> Vec<DroppedText> {
        std::mem::take(&mut self.newly_dropped)
    }

    /// The send that is being typed, or was last. Its last action can be performed after it has ended.
    pub fn typist(&self) -> Option<&Typist> {
        self.typist.as_ref()
    }

    pub fn find(&self, send_id: &str) -> Option<&SendRecord> {
        self.open.iter().chain(self.ended.records().rev()).find(|record| record.id == send_id)
    }

    /// Whether something is under way that should see each change on the screen at once.
    pub fn is_active(&self) -> bool {
        self.open.iter().any(|record| matches!(record.state, SendState::Accepted { .. } | SendState::Typing(_)))
    }

    pub fn holds_keys(&self) -> bool {
        self.open.iter().filter_map(SendRecord::job).any(Job::holds_keys)
    }

    pub fn accept(&mut self, id: String, request: Request, state: State, now: Time) {
        // A queue that was full must come back whole, and still leave room for the command that starts its agent.
        let is_alike = |other: &&Request| other.restored == request.restored;
        let waiting = || self.open.iter().filter_map(SendRecord::waiting_request).filter(is_alike);
        let bytes: usize = waiting().map(|request| request.payload.summary().len()).sum();
        let is_full = waiting().count() >= MAX_WAITING || bytes >= MAX_WAITING_BYTES;
        let restored = request.restored.then(|| request.clone());
        self.open.push(SendRecord {
            id,
            state: SendState::Accepted { request, since: now },
            receipt: None,
            report: None,
            met_password_prompt: false,
        });
        let index = self.open.len() - 1;
        self.trace(index, "accepted");
        if is_full {
            self.end_with(index, &Ending::QueueFull, state);
        } else if let Some(request) = restored {
            self.hold(index, request, PauseCause::Restored.to_string(), state);
        }
    }

    /// Stops the delivery that is under way.
    pub fn abort(&mut self, cause: StopCause) {
        if let Some(index) = self.typing()
            && let Some(ending) = self.open[index].job().map(|job| job.cut_short(cause))
        {
            self.finish_typing(index, &ending);
        }
    }

    /// Fails all that has not begun: the terminal is closing.
    pub fn turn_away(&mut self, state: State) {
        while let Some(index) = self.position(|record| record.waiting_request().is_some()) {
            self.end_with(index, &Ending::TerminalClosed, state);
        }
    }

    /// Follows a judgement: starts the next send that the gate lets pass, and takes the one under way a step further.
    pub fn advance(&mut self, view: &View, clock: &mut Clock) {
        self.note_line_reader(view);
        self.note_password_prompt(view);
        if self.typing().is_none() && !view.mid_input {
            self.start_from_queue(view, clock.now);
            if self.typing().is_none() {
                self.gate_new_requests(view, clock);
            }
        }
        self.advance_job(view, clock);
        self.settle_long_waits(view, clock);
    }

    /// Whether any send waits for the end of this turn.
    pub fn await_turn(&self, turn: TurnId) -> bool {
        self.open.iter().any(|record| record.turn() == Some(turn))
    }

    /// Passes on that a turn has ended, or is blocked, to the sends that belong to it.
    pub fn report_turn(&mut self, turn: TurnId, report: &TurnReport) {
        for record in self.open.iter_mut().filter(|record| record.turn() == Some(turn)) {
            self.actions.push(Action::Report { send_id: record.id.clone(), report: report.clone() });
            if report.outcome != Some(Outcome::Blocked) {
                record.report = Some(report.clone());
            }
        }
        let is_over = |record: &SendRecord| matches!(record.state, SendState::Taken(_)) && record.report.is_some();
        while let Some(index) = self.position(is_over) {
            self.end(index, None);
        }
    }

    fn note_password_prompt(&mut self, view: &View) {
        if view.verdict.question.as_ref().is_some_and(|question| question.secret) {
            for record in &mut self.open {
                record.met_password_prompt |= matches!(record.state, SendState::Accepted { .. });
            }
        }
    }

    /// A request that may be queued is held, and any other is skipped, once it has waited long for those before it.
    fn settle_long_waits(&mut self, view: &View, clock: &mut Clock) {
        let status = &view.verdict.status;
        loop {
            let overdue = self.open.iter().enumerate().find_map(|(index, record)| {
                let SendState::Accepted { request, since } = &record.state else { return None };
                let limit = if request.on_busy.queues() { QUEUE_IN_LINE } else { WAIT_IN_LINE };
                clock.passed(*since, limit).then(|| (index, request.clone()))
            });
            let Some((index, request)) = overdue else { return };
            match decide(&request, status) {
                _ if !request.on_busy.queues() => self.end_with(index, &Ending::WaitedTooLong, status.state),
                Decision::Skip(reason) => self.end_with(index, &Ending::NotReady(reason), status.state),
                _ => self.hold(index, request, "other input is being typed there".into(), status.state),
            }
        }
    }

    /// Skips or holds new requests in their order, until one may be typed.
    fn gate_new_requests(&mut self, view: &View, clock: &mut Clock) {
        let status = &view.verdict.status;
        while let Some((index, request, since)) = self.first_accepted() {
            let decision = decide(request, status);
            let needs_no_gate = decision == Decision::Force && request.on_busy != OnBusy::Force;
            let gains_by_waiting = view.verdict.soon && !needs_no_gate && decision != Decision::Queue;
            if gains_by_waiting && !clock.passed(since, ABOUT_TO_BE_READY) {
                return;
            }
            // An agent is ready soon after a denial, and the sender can then hear that its message was taken.
            let is_awaited = request.on_busy == OnBusy::AfterDenial && decision == Decision::Queue;
            if is_awaited && !clock.passed(since, QUEUE_IN_LINE) {
                return;
            }
            // It waits here, where no keys are held, so that a person can still answer first. A dialog that is newer
            // than the request is not the one that was read, and adds no time.
            if answers_agent(request, view) && !clock.passed(view.verdict.dialog_since.min(since), NEW_DIALOG) {
                return;
            }
            if decision == Decision::Interrupt && !view.quit_guard.allows_key(view.verdict, clock) {
                return;
            }
            match decision {
                Decision::Skip(reason) => self.end_with(index, &Ending::NotReady(reason), status.state),
                Decision::Queue => self.hold(index, request.clone(), status.reason.clone(), status.state),
                _ => return self.start_typing(index, &decision, view, clock.now),
            }
        }
    }

    fn start_typing(&mut self, index: usize, decision: &Decision, view: &View, now: Time) {
        let Some(request) = self.open[index].waiting_request().cloned() else { return };
        self.typist = Some(self.open[index].as_typist(&request));
        self.last_sender = Some(request.sender.clone());
        self.change_state(index, SendState::Typing(Job::new(request, decision, view, now).into()));
    }

    fn advance_job(&mut self, view: &View, clock: &mut Clock) {
        let Some(index) = self.typing() else { return };
        let SendState::Typing(job) = &mut self.open[index].state else { return };
        let step_before = job.step();
        let ending = job.advance(view, clock, &mut self.actions);
        let step = job.step();
        if step != step_before {
            self.trace(index, step);
        }
        if let Some(ending) = ending {
            self.finish_typing(index, &ending);
            if self.open.iter().any(|record| record.waiting_request().is_some()) {
                clock.wake_at(clock.now);
            }
        }
    }

    fn finish_typing(&mut self, index: usize, ending: &Ending) {
        let record = &self.open[index];
        let Some(job) = record.job() else { return };
        job.give_focus_back(&mut self.actions);
        let receipt = ending.receipt(job.gated_in);
        let has_succeeded = receipt.result.succeeded();
        // The sender of held text was told that it would go out, and has probably left.
        let listed = if record.was_held() && !has_succeeded { record.listing_as_dropped(ending) } else { None };
        // The turn after an Enter that was not seen to be taken may be anyone's.
        let turn = job.turn().filter(|_| has_succeeded && record.report.is_none());
        let breaks_queue = listed.is_some();
        self.tell(index, receipt);
        match turn {
            Some(turn) => self.change_state(index, SendState::Taken(turn)),
            None => self.end(index, listed),
        }
        if breaks_queue {
            self.pause_after_failure();
        }
    }

    fn end_with(&mut self, index: usize, ending: &Ending, state: State) {
        self.tell(index, ending.receipt(state));
        self.end(index, None);
    }

    fn end(&mut self, index: usize, listed: Option<Held>) {
        self.change_state(index, SendState::Ended { listed });
        self.ended.add(self.open.remove(index));
    }

    fn change_state(&mut self, index: usize, state: SendState) {
        self.trace(index, state.name());
        self.open[index].state = state;
    }

    fn tell(&mut self, index: usize, receipt: Receipt) {
        self.trace(index, receipt.result.name());
        self.newly_dropped.extend(self.open[index].as_dropped(&receipt));
        self.announce(index, receipt);
    }

    fn announce(&mut self, index: usize, receipt: Receipt) {
        let record = &mut self.open[index];
        record.receipt = Some(receipt.clone());
        self.actions.push(Action::Receipt { send_id: record.id.clone(), receipt });
    }

    fn trace(&mut self, index: usize, step: &str) {
        if self.tracing {
            self.actions.push(Action::Trace(format!("send {} {step}", self.open[index].id)));
        }
    }

    fn position(&self, test: impl Fn(&SendRecord) -> bool) -> Option<usize> {
        self.open.iter().position(test)
    }

    fn typing(&self) -> Option<usize> {
        self.position(|record| record.job().is_some())
    }

    /// The place, request and time of arrival of the first send that the gate has not seen.
    fn first_accepted(&self) -> Option<(usize, &Request, Time)> {
        self.open.iter().enumerate().find_map(|(index, record)| match &record.state {
            SendState::Accepted { request, since } => Some((index, request, *since)),
            _ => None,
        })
    }
}

fn answers_agent(request: &Request, view: &View) -> bool {
    let is_answer = matches!(request.payload, Payload::Answer { .. } | Payload::Choose { .. });
    is_answer && view.verdict.agent().is_some() && view.verdict.question.is_some()
}
