//! Doing what the model asks for. Anything that may wait runs in a thread, and comes back as an event.

use super::{
    action::Job,
    counter::ChangeCounter,
    diff::{self, MAX_DIFF_BYTES},
    event::PanelEvent,
    queue_worker::QueueWorker,
    results::StartReport,
};
use crate::{
    client::{checkout::DiffStyle, close::close, jump::jump, messages, peer::Peer, start::Launch, stop::Stop},
    config::Config,
    protocol::wire::Part,
};
use anyhow::{Context, Result};
use std::{
    cell::RefCell,
    sync::{Arc, mpsc::Sender},
    thread::{self, JoinHandle},
};

pub struct JobRunner {
    events: Sender<PanelEvent>,
    config: Arc<Config>,
    queues: QueueWorker,
    counter: ChangeCounter,
    /// Comes with a signal that ends the panel, and cuts a start short.
    stop: Stop,
    /// The threads that change something, which the panel does not cut off when it quits.
    binding: Vec<JoinHandle<()>>,
    quit_on_jump: bool,
}

impl JobRunner {
    pub fn new(events: &Sender<PanelEvent>, config: Config, stop: Stop, quit_on_jump: bool) -> Self {
        let for_queues = events.clone();
        let queues = QueueWorker::start(move |id, answer| drop(for_queues.send(PanelEvent::Queue(id, answer))));
        Self {
            events: events.clone(),
            config: config.into(),
            queues,
            counter: ChangeCounter::new(events),
            stop,
            binding: Vec::new(),
            quit_on_jump,
        }
    }

    pub fn start(&mut self, job: Job) {
        match job {
            Job::Send(plan) => self.spawn_binding(move || Ok(Some(PanelEvent::Report(plan.send())))),
            Job::Answer(peer, request) => self.spawn_binding(move || {
                let report = peer.answer(&request);
                Ok(Some(PanelEvent::Answered(request, report.into())))
            }),
            Job::Relabel(peer, label) => drop(self.spawn(move || peer.relabel(label).map(|()| None))),
            Job::Jump(peer) => {
                let quit = self.quit_on_jump;
                self.spawn(move || match jump(&peer)? {
                    Some(command) => Ok(Some(PanelEvent::Notice(format!("To go there, run: {command}")))),
                    None if quit => Ok(Some(PanelEvent::Quit)),
                    None => Ok(None),
                });
            }
            Job::Queue(peer, action) => self.queues.order(peer, action),
            Job::FetchReply(peer) => {
                self.spawn(move || {
                    let reply = peer.read(Part::Last).map_err(|error| format!("{error:#}"));
                    Ok(Some(PanelEvent::Reply(peer.terminal.id, reply)))
                });
            }
            Job::FetchDiff(peer) => drop(self.spawn(move || Ok(Some(fetch_diff(peer))))),
            Job::Count(peer) => self.counter.ask(peer),
            Job::Start(launch) => {
                let (config, stop, events) = (self.config.clone(), self.stop.clone(), self.events.clone());
                self.spawn_binding(move || Ok(Some(PanelEvent::Started(run_launch(&launch, &config, &stop, &events)))));
            }
            Job::Close(peers, order) => self.spawn_binding(move || Ok(Some(PanelEvent::Closed(close(&peers, order))))),
            Job::Remember(message) => {
                // Not in a thread, so that the messages keep their order.
                if let Err(error) = messages::add(&message).context("The message will not be remembered after this run")
                {
                    let _ = self.events.send(PanelEvent::Notice(format!("{error:#}")));
                }
            }
        }
    }

    /// What was ordered just before `q` is still done.
    pub fn finish(self) {
        for thread in self.binding {
            let _ = thread.join();
        }
        self.queues.finish();
    }

    fn spawn(&self, work: impl FnOnce() -> Result<Option<PanelEvent>> + Send + 'static) -> JoinHandle<()> {
        let events = self.events.clone();
        thread::spawn(move || {
            let event = work().unwrap_or_else(|error| Some(PanelEvent::Notice(format!("{error:#}"))));
            if let Some(event) = event {
                let _ = events.send(event);
            }
        })
    }

    fn spawn_binding(&mut self, work: impl FnOnce() -> Result<Option<PanelEvent>> + Send + 'static) {
        let thread = self.spawn(work);
        self.binding.retain(|thread| !thread.is_finished());
        self.binding.push(thread);
    }
}

fn fetch_diff(peer: Peer) -> PanelEvent {
    // The panel colours it, so that no escape in a file has to be told from one of git's.
    let start = peer.checkout().diff_start(None, DiffStyle::default(), MAX_DIFF_BYTES);
    let patch = start.map(|(text, is_cut)| diff::parse(&text, is_cut)).map_err(|error| format!("{error:#}"));
    PanelEvent::Diff(peer.terminal.id, patch)
}

fn run_launch(launch: &Launch, config: &Config, stop: &Stop, events: &Sender<PanelEvent>) -> StartReport {
    let remarks = RefCell::new(Vec::new());
    let tell = |remark: &str| {
        remarks.borrow_mut().push(remark.into());
        let _ = events.send(PanelEvent::Notice(remark.into()));
    };
    let terminals = launch.run(config, stop, &tell).unwrap_or_else(|error| vec![Err(error)]);
    StartReport { terminals, remarks: remarks.take() }
}
