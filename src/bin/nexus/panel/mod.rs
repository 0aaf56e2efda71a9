//! `nexus top`. This file has the terminal and the threads; the others decide and draw.

mod action;
mod attaching;
mod editor;
mod keys;
mod mode;
mod model;
mod preview;
mod queue;
mod queue_worker;
mod table;
#[cfg(test)]
mod tests;
mod timing;
mod turns;
mod view;

use crate::{
    client::{
        fleet::{self, News},
        jump::jump,
        log::{LogQuery, LogUpdate},
        machine::Machine,
        messages, own,
        peer::Peer,
        report::SendReport,
        stop::Stop,
    },
    config::Config,
    protocol::{log::Entry, picture::Picture, wire::FrontEnd},
};
use action::PanelAction;
use anyhow::Result;
use model::PanelModel;
use queue::QueueAnswer;
use queue_worker::QueueWorker;
use ratatui::{
    DefaultTerminal,
    crossterm::{
        event::{self, DisableBracketedPaste, EnableBracketedPaste},
        execute,
    },
};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::{
    env, io,
    sync::mpsc::{self, Receiver, Sender},
    thread::{self, JoinHandle},
    time::{Duration, Instant, SystemTime},
};
use timing::FRAME;
use turns::{MAX_TURNS, TurnList};

enum PanelEvent {
    Terminal(event::Event),
    News(News),
    Picture(String, Result<Picture, String>),
    Turns(String, TurnList),
    Report(SendReport),
    Queue(String, QueueAnswer),
    Notice(String),
    Quit,
}

struct PanelLoop {
    model: PanelModel,
    events: Sender<PanelEvent>,
    previewed: Option<Feed>,
    turns_feed: Option<Feed>,
    sends: Vec<JoinHandle<()>>,
    queues: QueueWorker,
    quit_on_jump: bool,
    /// Lets the thread that reads keys go on, after one that may have led to an attach.
    read_on: Sender<()>,
}

/// The terminal whose pictures or turns are coming.
struct Feed {
    id: String,
    stop: Stop,
}

pub fn run(machines: &[Machine], config: &Config, quit_on_jump: bool) -> Result<()> {
    let (events, inbox) = mpsc::channel();
    let mut model = PanelModel::new(machines, config, own::author(FrontEnd::Panel), SystemTime::now());
    model.messages = messages::load();
    model.colours = env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());

    let for_news = events.clone();
    let is_own = own::test();
    fleet::watch(machines, move |news| {
        if !matches!(&news, News::Terminal { peer, .. } if is_own(&peer.terminal)) {
            let _ = for_news.send(PanelEvent::News(news));
        }
    });
    let for_signals = events.clone();
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    thread::spawn(move || {
        if signals.forever().next().is_some() {
            let _ = for_signals.send(PanelEvent::Quit);
        }
    });

    let mut terminal = ratatui::try_init()?;
    let _ = execute!(io::stdout(), EnableBracketedPaste);
    let for_keys = events.clone();
    let (read_on, may_read_on) = mpsc::channel();
    thread::spawn(move || {
        while let Ok(event) = event::read() {
            let must_wait = attaching::may_follow(&event);
            if for_keys.send(PanelEvent::Terminal(event)).is_err() || must_wait && may_read_on.recv().is_err() {
                break;
            }
        }
        let _ = for_keys.send(PanelEvent::Quit);
    });
    let for_queues = events.clone();
    let queues = QueueWorker::start(move |id, answer| drop(for_queues.send(PanelEvent::Queue(id, answer))));
    let mut panel = PanelLoop {
        model,
        events,
        previewed: None,
        turns_feed: None,
        sends: Vec::new(),
        queues,
        quit_on_jump,
        read_on,
    };
    let result = panel.serve(&mut terminal, &inbox);
    let _ = execute!(io::stdout(), DisableBracketedPaste);
    let _ = terminal.show_cursor();
    let _ = ratatui::try_restore();
    // A message that was sent just before `q` still goes out.
    for send in panel.sends {
        let _ = send.join();
    }
    panel.queues.finish();
    result
}

impl PanelLoop {
    fn serve(&mut self, terminal: &mut DefaultTerminal, inbox: &Receiver<PanelEvent>) -> Result<()> {
        loop {
            for action in self.model.advance(SystemTime::now()) {
                self.perform(action);
            }
            self.follow_selection();
            self.follow_turns();
            terminal.draw(|frame| view::draw(frame, &mut self.model))?;

            let mut next = inbox.recv_timeout(self.model.next_wake().unwrap_or(Duration::MAX)).ok();
            let frame_end = Instant::now() + FRAME;
            while let Some(event) = next {
                self.model.now = SystemTime::now();
                let keys_wait = matches!(&event, PanelEvent::Terminal(event) if attaching::may_follow(event));
                for action in self.take(event) {
                    match action {
                        PanelAction::Quit => return Ok(()),
                        PanelAction::Jump(peer) if attaching::is_the_way_to(&peer) => {
                            self.model.notice = attaching::attach(&peer, terminal)?;
                            if self.quit_on_jump && self.model.notice.is_none() {
                                return Ok(());
                            }
                        }
                        action => self.perform(action),
                    }
                }
                if keys_wait {
                    let _ = self.read_on.send(());
                }
                next = frame_end.checked_duration_since(Instant::now()).and_then(|left| inbox.recv_timeout(left).ok());
            }
        }
    }

    fn take(&mut self, event: PanelEvent) -> Vec<PanelAction> {
        match event {
            PanelEvent::Terminal(event::Event::Key(key)) => return self.model.press(key),
            PanelEvent::Terminal(event::Event::Paste(text)) => self.model.paste(&text),
            PanelEvent::Terminal(_) => {}
            PanelEvent::News(news) => self.model.hear(news),
            PanelEvent::Picture(id, picture) => self.model.show(&id, picture),
            PanelEvent::Turns(id, turns) => self.model.show_turns(&id, turns),
            PanelEvent::Report(report) => self.model.report(report),
            PanelEvent::Queue(id, answer) => self.model.hear_of_queue(&id, answer),
            PanelEvent::Notice(notice) => self.model.notice = Some(notice),
            PanelEvent::Quit => return vec![PanelAction::Quit],
        }
        Vec::new()
    }

    /// Anything that may wait runs in a thread of its own.
    fn spawn(&self, work: impl FnOnce() -> Result<Option<PanelEvent>> + Send + 'static) -> JoinHandle<()> {
        let events = self.events.clone();
        thread::spawn(move || {
            let event = work().unwrap_or_else(|error| Some(PanelEvent::Notice(format!("{error:#}"))));
            if let Some(event) = event {
                let _ = events.send(event);
            }
        })
    }

    fn perform(&mut self, action: PanelAction) {
        match action {
            PanelAction::Send(plan) => {
                let send = self.spawn(move || Ok(Some(PanelEvent::Report(plan.send()))));
                self.sends.retain(|send| !send.is_finished());
                self.sends.push(send);
            }
            PanelAction::Relabel(peer, label) => drop(self.spawn(move || peer.relabel(label).map(|()| None))),
            PanelAction::Jump(peer) => {
                let quit = self.quit_on_jump;
                self.spawn(move || match jump(&peer)? {
                    Some(command) => Ok(Some(PanelEvent::Notice(format!("To go there, run: {command}")))),
                    None if quit => Ok(Some(PanelEvent::Quit)),
                    None => Ok(None),
                });
            }
            PanelAction::Queue(peer, action) => self.queues.order(peer, action),
            PanelAction::Remember(message) => {
                if let Err(error) = messages::add(&message) {
                    self.model.notice = Some(format!("The message will not be remembered after this run: {error}"));
                }
            }
            PanelAction::Quit => {}
        }
    }

    fn follow_selection(&mut self) {
        let wanted = self.model.current().map(|row| row.peer.clone());
        let Some((peer, stop)) = switch_feed(&mut self.previewed, wanted) else { return };
        let id = peer.terminal.id.clone();
        let events = self.events.clone();
        self.spawn(move || {
            let show = |picture| drop(events.send(PanelEvent::Picture(id.clone(), Ok(picture))));
            match peer.pictures(&stop, show) {
                Err(error) if !stop.has_come() => Ok(Some(PanelEvent::Picture(id, Err(error.to_string())))),
                _ => Ok(None),
            }
        });
    }

    fn follow_turns(&mut self) {
        let wanted = self.model.current().filter(|_| self.model.shows_turns).map(|row| row.peer.clone());
        let Some((peer, stop)) = switch_feed(&mut self.turns_feed, wanted) else { return };
        let events = self.events.clone();
        self.spawn(move || {
            let id = peer.terminal.id;
            let query =
                LogQuery { targets: vec![id.clone()], limit: Some(MAX_TURNS), follow: true, ..LogQuery::default() };
            let mut entries: Vec<Entry> = Vec::new();
            let result = peer.machine.read_log(&query, &stop, |update| match update {
                LogUpdate::Entry(entry) => {
                    // One that was under way comes again when it has ended.
                    entries.retain(|known| known.id != entry.id);
                    entries.push(*entry);
                    entries.drain(..entries.len().saturating_sub(MAX_TURNS));
                }
                LogUpdate::Gap(gap) => drop(events.send(PanelEvent::Notice(gap))),
                LogUpdate::UpToDate => drop(events.send(PanelEvent::Turns(id.clone(), Ok(entries.clone())))),
            });
            Ok(result.err().map(|error| PanelEvent::Turns(id, Err(format!("{error:#}")))))
        });
    }
}

/// Stops a feed of any terminal but the wanted one. Returns what a new feed needs, if one must start.
fn switch_feed(feed: &mut Option<Feed>, wanted: Option<Peer>) -> Option<(Peer, Stop)> {
    if wanted.as_ref().map(|peer| &peer.terminal.id) == feed.as_ref().map(|feed| &feed.id) {
        return None;
    }
    if let Some(old) = feed.take() {
        old.stop.stop();
    }
    let peer = wanted?;
    let stop = Stop::default();
    *feed = Some(Feed { id: peer.terminal.id.clone(), stop: stop.clone() });
    Some((peer, stop))
}
