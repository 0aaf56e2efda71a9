//! `nexus top`. This file has the loop. `window` has the terminal, and `jobs`, `feeds`, `counter` and
//! `queue_worker` have the threads. `view` draws, and the other files decide, with no I/O.

mod action;
mod answering;
mod attaching;
mod close;
mod counter;
mod dialogs;
mod diff;
mod editor;
mod event;
mod feeds;
mod forward;
mod jobs;
mod keys;
mod labels;
mod mode;
mod model;
mod mouse;
mod queue;
mod queue_worker;
mod results;
mod row;
mod sending;
mod start;
#[cfg(test)]
mod tests;
mod timing;
mod view;
mod window;

use crate::{
    cli::print,
    client::{
        fleet::{self, News},
        machine::Machine,
        messages, own,
        stop::Stop,
    },
    config::Config,
    protocol::{text::printable, wire::FrontEnd},
};
use action::PanelAction;
use anyhow::Result;
use event::PanelEvent;
use feeds::Feeds;
use jiff::tz::TimeZone;
use jobs::JobRunner;
use model::PanelModel;
use ratatui::crossterm::event::{Event, read};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP},
    iterator::Signals,
};
use std::{
    env,
    ops::ControlFlow,
    sync::mpsc::{self, Receiver, Sender},
    thread,
    time::{Duration, Instant, SystemTime},
};
use timing::FRAME;
use window::PanelWindow;

struct PanelLoop {
    model: PanelModel,
    window: PanelWindow,
    events: Sender<PanelEvent>,
    feeds: Feeds,
    jobs: JobRunner,
    quit_on_jump: bool,
    /// Lets the thread that reads keys go on, after one that may have led to an attach.
    read_on: Sender<()>,
}

pub fn run(machines: &[Machine], config: Config, quit_on_jump: bool) -> Result<()> {
    let (events, inbox) = mpsc::channel();
    let mut model = PanelModel::new(machines, &config, own::author(FrontEnd::Panel), SystemTime::now());
    model.messages = messages::load();
    model.colours = env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    model.zone = TimeZone::system();

    watch_terminals(machines, events.clone());
    let stop = Stop::default();
    watch_signals(events.clone(), stop.clone())?;
    let window = PanelWindow::open()?;
    let read_on = read_input(events.clone());
    let jobs = JobRunner::new(&events, config, stop, quit_on_jump);
    let mut panel = PanelLoop { model, window, events, feeds: Feeds::default(), jobs, quit_on_jump, read_on };
    let result = panel.serve(&inbox);
    drop(panel.window);
    finish(panel.model, panel.jobs, &inbox);
    result
}

/// Waits for what is under way, and prints the results that were not cleared, so that no kept worktree goes unnamed.
fn finish(mut model: PanelModel, jobs: JobRunner, inbox: &Receiver<PanelEvent>) {
    if model.starts_under_way + model.closings_under_way > 0 {
        print::note("nexus: waiting for terminals to start or close");
    }
    jobs.finish();
    for event in inbox.try_iter() {
        match event {
            PanelEvent::Started(report) => model.hear_of_start(report),
            PanelEvent::Closed(reports) => model.hear_of_close(reports),
            _ => {}
        }
    }
    for result in &model.results {
        print::note(printable(&result.text));
    }
}

fn watch_terminals(machines: &[Machine], events: Sender<PanelEvent>) {
    let is_own = own::test();
    fleet::watch(machines, move |news| {
        if !matches!(&news, News::Terminal { peer, .. } if is_own(&peer.terminal)) {
            let _ = events.send(PanelEvent::News(news));
        }
    });
}

fn watch_signals(events: Sender<PanelEvent>, stop: Stop) -> Result<()> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
    thread::spawn(move || {
        for signal in signals.forever() {
            if signal == SIGTSTP {
                let _ = events.send(PanelEvent::Suspend);
            } else {
                stop.stop();
                let _ = events.send(PanelEvent::Quit);
            }
        }
    });
    Ok(())
}

/// Returns the way to let it go on after it has stopped for [`attaching::may_follow`].
fn read_input(events: Sender<PanelEvent>) -> Sender<()> {
    let (read_on, may_read_on) = mpsc::channel();
    // For the test of what a panic leaves behind.
    let fatal_paste = env::var("NEXUS_PANIC_ON").ok().map(Event::Paste);
    thread::spawn(move || {
        while let Ok(event) = read() {
            assert!(fatal_paste.as_ref() != Some(&event), "NEXUS_PANIC_ON was pasted");
            let must_wait = attaching::may_follow(&event);
            if events.send(PanelEvent::Input(event)).is_err() || must_wait && may_read_on.recv().is_err() {
                break;
            }
        }
        let _ = events.send(PanelEvent::Quit);
    });
    read_on
}

impl PanelLoop {
    fn serve(&mut self, inbox: &Receiver<PanelEvent>) -> Result<()> {
        loop {
            for job in self.model.advance(SystemTime::now()) {
                self.jobs.start(job);
            }
            self.window.draw(|frame| view::draw(frame, &mut self.model))?;
            self.model.count_as_drawn(SystemTime::now());
            self.feeds.follow(&self.model, &self.events);
            if self.take_events(inbox)?.is_break() {
                return Ok(());
            }
        }
    }

    /// Sleeps until something happens, and handles all that belongs in the next frame.
    fn take_events(&mut self, inbox: &Receiver<PanelEvent>) -> Result<ControlFlow<()>> {
        let mut next = inbox.recv_timeout(self.model.next_wake().unwrap_or(Duration::MAX)).ok();
        let frame_end = Instant::now() + FRAME;
        let mut is_awaited = false;
        while let Some(event) = next {
            is_awaited |= self.is_awaited(&event);
            let keys_wait = matches!(&event, PanelEvent::Input(event) if attaching::may_follow(event));
            self.model.now = SystemTime::now();
            for action in self.take(event) {
                if self.perform(action)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            if keys_wait {
                let _ = self.read_on.send(());
            }
            next = match frame_end.checked_duration_since(Instant::now()) {
                None => None,
                Some(_) if is_awaited => inbox.try_recv().ok(),
                Some(left) => inbox.recv_timeout(left).ok(),
            };
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Whether the user is waiting to see it, so that its frame waits for no further event.
    fn is_awaited(&self, event: &PanelEvent) -> bool {
        match event {
            PanelEvent::News(_) | PanelEvent::Counted { .. } => false,
            PanelEvent::Picture(..) => self.model.preview.is_none(),
            _ => true,
        }
    }

    fn take(&mut self, event: PanelEvent) -> Vec<PanelAction> {
        match event {
            PanelEvent::Input(Event::Key(key)) => return self.model.press(key),
            PanelEvent::Input(Event::Paste(text)) => self.model.paste(&text),
            PanelEvent::Input(Event::Mouse(mouse)) => self.model.point(mouse),
            PanelEvent::Input(_) => {}
            PanelEvent::News(news) => self.model.hear(news),
            PanelEvent::Picture(id, picture) => self.model.show(&id, picture),
            PanelEvent::Turns(id, turns) => self.model.show_turns(&id, turns),
            PanelEvent::Queue(id, answer) => self.model.hear_of_queue(&id, answer),
            PanelEvent::Reply(id, reply) => self.model.hear_reply(&id, reply),
            PanelEvent::Diff(id, patch) => self.model.hear_diff(&id, patch),
            PanelEvent::Counted { machine, folders, changes } => self.model.hear_count(&machine, &folders, changes),
            PanelEvent::Started(report) => self.model.hear_of_start(report),
            PanelEvent::Closed(reports) => self.model.hear_of_close(reports),
            PanelEvent::Answered(request, report) => self.model.hear_of_answer(request, *report),
            PanelEvent::Report(report) => self.model.report(report),
            PanelEvent::Notice(notice) => self.model.notice = Some(notice),
            PanelEvent::Suspend => return vec![PanelAction::Suspend],
            PanelEvent::Quit => return vec![PanelAction::Quit],
        }
        Vec::new()
    }

    fn perform(&mut self, action: PanelAction) -> Result<ControlFlow<()>> {
        match action {
            PanelAction::Run(job) => self.jobs.start(job),
            PanelAction::Attach(peer) => {
                self.model.notice = attaching::attach(&peer, &mut self.window)?;
                if self.quit_on_jump && self.model.notice.is_none() {
                    return Ok(ControlFlow::Break(()));
                }
                self.model.come_back(SystemTime::now());
            }
            PanelAction::Suspend => {
                if !self.window.suspend()? {
                    self.model.notice = Some("No shell here could bring the panel back; q quits".into());
                }
                self.model.come_back(SystemTime::now());
            }
            PanelAction::SetMouse(has_mouse) => self.window.set_mouse(has_mouse)?,
            PanelAction::Quit => return Ok(ControlFlow::Break(())),
        }
        Ok(ControlFlow::Continue(()))
    }
}
