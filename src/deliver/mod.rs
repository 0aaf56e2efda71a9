//! The gate, delivery and the queue. Pure.

pub mod gate;
mod job;
mod presser;
pub mod text;

use crate::{
    detect::Verdict,
    protocol::{
        clock::{Clock, Time, ms},
        probe::Probe,
        state::State,
        text::shorten,
        wire::{Cancel, Delivery, Held, OnBusy, Receipt, Request},
    },
    screen::Screen,
};
use gate::{Decision, decide};
use job::{Ending, Job};
use std::{collections::VecDeque, time::Duration};

/// How long a request waits for a terminal that is about to be ready.
const PATIENCE: Duration = ms(400);
/// How long a request waits for those before it.
const TURN_LIMIT: Duration = ms(20_000);
const MAX_WAITING: usize = 100;
const MAX_WAITING_BYTES: usize = 8 << 20;
/// How many dropped texts stay listed.
const MAX_DROPPED: usize = 10;

/// The terminal, freshly judged.
pub struct View<'a> {
    pub verdict: &'a Verdict,
    pub screen: &'a Screen,
    pub probe: &'a Probe,
    /// Bytes are still waiting to be written to the program.
    pub backlog: bool,
    /// The user is in the middle of a paste or an escape sequence.
    pub mid_input: bool,
    pub focused: Option<bool>,
    pub output_at: Time,
    /// The shell sends marks; how many commands have begun or ended; whether it is at a continuation prompt.
    pub marked: bool,
    pub boundaries: u64,
    pub continuing: bool,
}

impl View<'_> {
    /// Whether the program has read all that was written to it.
    fn all_read(&self) -> bool {
        !self.backlog && !self.probe.unread
    }
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Write(Vec<u8>),
    /// Enter follows.
    Submitting {
        send_id: String,
        text: String,
    },
    Receipt {
        send_id: String,
        receipt: Receipt,
    },
}

struct Waiting {
    send_id: String,
    request: Request,
    since: Time,
}

impl Waiting {
    fn listed(&self, dropped: Option<String>) -> Held {
        let text = shorten(self.request.payload.summary(), 200);
        Held { send_id: self.send_id.clone(), text, sender: self.request.sender.clone(), dropped }
    }
}

#[derive(Default)]
pub struct Courier {
    /// Requests that the gate has not seen.
    inbox: VecDeque<Waiting>,
    queue: VecDeque<Waiting>,
    dropped: VecDeque<Held>,
    job: Option<Job>,
    pub last_sender: Option<String>,
}

fn receipt(send_id: &str, (result, reason): Ending, state: State) -> Action {
    Action::Receipt { send_id: send_id.into(), receipt: Receipt { result, state, reason: reason.into() } }
}

impl Courier {
    pub fn accept(&mut self, send_id: String, request: Request, state: State, now: Time, actions: &mut Vec<Action>) {
        let sizes = self.inbox.iter().chain(&self.queue).map(|waiting| waiting.request.payload.summary().len());
        if self.inbox.len() + self.queue.len() >= MAX_WAITING || sizes.sum::<usize>() >= MAX_WAITING_BYTES {
            let reason = "too much is waiting for this terminal; see `nexus queue`".into();
            return actions.push(receipt(&send_id, (Delivery::Failed, reason), state));
        }
        self.inbox.push_back(Waiting { send_id, request, since: now });
    }

    /// Whether something is under way that should see each change on the screen at once.
    pub fn is_active(&self) -> bool {
        self.job.is_some() || !self.inbox.is_empty()
    }

    pub fn holds_keys(&self) -> bool {
        self.job.as_ref().is_some_and(Job::holds_keys)
    }

    pub fn queued(&self) -> usize {
        self.queue.len()
    }

    pub fn listing(&self) -> Vec<Held> {
        self.dropped.iter().cloned().chain(self.queue.iter().map(|waiting| waiting.listed(None))).collect()
    }

    /// Returns what was taken out of the queue.
    pub fn cancel(&mut self, which: &Cancel, state: State, actions: &mut Vec<Action>) -> Vec<Held> {
        let chosen = |id: &String| *which == Cancel::All || matches!(which, Cancel::One(one) if one == id);
        self.dropped.retain(|held| !chosen(&held.send_id));
        let (gone, kept): (VecDeque<_>, _) = self.queue.drain(..).partition(|waiting| chosen(&waiting.send_id));
        self.queue = kept;
        actions.extend(
            gone.iter().map(|waiting| receipt(&waiting.send_id, (Delivery::Failed, "cancelled".into()), state)),
        );
        gone.iter().map(|waiting| waiting.listed(Some("cancelled".into()))).collect()
    }

    /// Stops the delivery that is under way.
    pub fn abort(&mut self, cause: &str, actions: &mut Vec<Action>) {
        if let Some(ending) = self.job.as_ref().map(|job| job.cut_short(cause)) {
            self.finish(ending, actions);
        }
    }

    /// Fails all that has not begun: the terminal is closing.
    pub fn turn_away(&mut self, state: State, actions: &mut Vec<Action>) {
        for waiting in self.inbox.drain(..).chain(self.queue.drain(..)) {
            actions.push(receipt(&waiting.send_id, (Delivery::Failed, "the terminal closed".into()), state));
        }
    }

    fn finish(&mut self, ending: Ending, actions: &mut Vec<Action>) {
        if let Some(job) = self.job.take() {
            job.give_focus_back(actions);
            actions.push(receipt(&job.send_id, ending, job.state));
        }
    }

    pub fn advance(&mut self, view: &View, clock: &mut Clock, actions: &mut Vec<Action>) {
        let state = view.verdict.status.state;
        if self.job.is_none() && !view.mid_input {
            let next = self.next_queued(view, actions).or_else(|| self.next_new(view, clock, actions));
            if let Some((Waiting { send_id, request, .. }, decision)) = next {
                self.last_sender = Some(request.sender.clone());
                self.job = Some(Job::new(send_id, request, &decision, view, clock.now));
            }
        }
        if let Some(ending) = self.job.as_mut().and_then(|job| job.advance(view, clock, actions)) {
            self.finish(ending, actions);
            if !self.inbox.is_empty() || !self.queue.is_empty() {
                clock.wake_at(clock.now);
            }
        }
        while let Some(late) = self.inbox.pop_front_if(|waiting| clock.passed(waiting.since, TURN_LIMIT)) {
            actions.push(receipt(
                &late.send_id,
                (Delivery::Skipped, "other input kept the terminal busy".into()),
                state,
            ));
        }
    }

    /// Drops held text whose program has gone, and takes the first that can go out.
    fn next_queued(&mut self, view: &View, actions: &mut Vec<Action>) -> Option<(Waiting, Decision)> {
        let status = &view.verdict.status;
        let mut index = 0;
        while let Some(decision) = self.queue.get(index).map(|waiting| decide(&waiting.request, status)) {
            match decision {
                Decision::Type => return Some((self.queue.remove(index)?, decision)),
                Decision::Skip(reason) => {
                    let (gone, reason) = (self.queue.remove(index)?, format!("dropped: {reason}"));
                    self.dropped.push_back(gone.listed(Some(reason.clone())));
                    self.dropped.drain(..self.dropped.len().saturating_sub(MAX_DROPPED));
                    actions.push(receipt(&gone.send_id, (Delivery::Failed, reason), status.state));
                }
                _ => index += 1,
            }
        }
        None
    }

    fn next_new(&mut self, view: &View, clock: &mut Clock, actions: &mut Vec<Action>) -> Option<(Waiting, Decision)> {
        let status = &view.verdict.status;
        loop {
            let first = self.inbox.front()?;
            let decision = decide(&first.request, status);
            let ungated = decision == Decision::Force && first.request.on_busy != OnBusy::Force;
            if view.verdict.soon && !ungated && decision != Decision::Queue && !clock.passed(first.since, PATIENCE) {
                return None;
            }
            let waiting = self.inbox.pop_front()?;
            match decision {
                Decision::Skip(reason) => {
                    actions.push(receipt(&waiting.send_id, (Delivery::Skipped, reason), status.state))
                }
                Decision::Queue => {
                    actions.push(receipt(&waiting.send_id, (Delivery::Queued, status.reason.clone()), status.state));
                    self.queue.push_back(waiting);
                }
                _ => return Some((waiting, decision)),
            }
        }
    }
}
