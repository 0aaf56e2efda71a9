//! `nexus top`. This file has the terminal and the threads; the others decide and draw.

mod editor;
mod keys;
mod messages;
mod model;
mod preview;
mod table;
#[cfg(test)]
mod tests;
mod view;

use crate::{
    client::{
        fleet::{self, News},
        jump::jump,
        machine::Machine,
        select,
        send::{self, Report},
        stop::Stop,
    },
    config::Config,
    protocol::{clock::ms, picture::Picture},
};
use anyhow::Result;
use keys::Action;
use model::Model;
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

/// Events that come this close together share one redraw.
const FRAME: Duration = ms(15);

enum Event {
    Terminal(event::Event),
    News(News),
    Picture(String, Result<Picture, String>),
    Report(Report),
    Notice(String),
    Quit,
}

struct Panel {
    model: Model,
    events: Sender<Event>,
    /// The terminal whose pictures are coming.
    previewed: Option<(String, Stop)>,
    sends: Vec<JoinHandle<()>>,
    quit_on_jump: bool,
}

pub fn run(machines: &[Machine], config: &Config, quit_on_jump: bool) -> Result<()> {
    let (events, inbox) = mpsc::channel();
    let mut model = Model::new(machines, config, send::sender(select::own().as_ref()), SystemTime::now());
    (model.messages, model.colours) = (messages::load(), env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()));

    let (for_news, is_own) = (events.clone(), select::own_test());
    fleet::watch(machines, move |news| {
        if !matches!(&news, News::Terminal { peer, .. } if is_own(&peer.terminal)) {
            let _ = for_news.send(Event::News(news));
        }
    });
    let (for_signals, mut signals) = (events.clone(), signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?);
    thread::spawn(move || signals.forever().next().map(|_| for_signals.send(Event::Quit).is_ok()));

    let mut terminal = ratatui::try_init()?;
    let _ = execute!(io::stdout(), EnableBracketedPaste);
    let for_keys = events.clone();
    thread::spawn(move || {
        while event::read().is_ok_and(|event| for_keys.send(Event::Terminal(event)).is_ok()) {}
        let _ = for_keys.send(Event::Quit);
    });
    let mut panel = Panel { model, events, previewed: None, sends: Vec::new(), quit_on_jump };
    let result = panel.serve(&mut terminal, &inbox);
    let _ = (execute!(io::stdout(), DisableBracketedPaste), terminal.show_cursor(), ratatui::try_restore());
    // A message that was sent just before `q` still goes out.
    panel.sends.into_iter().for_each(|send| drop(send.join()));
    result
}

impl Panel {
    fn serve(&mut self, terminal: &mut DefaultTerminal, inbox: &Receiver<Event>) -> Result<()> {
        loop {
            let actions = self.model.advance(SystemTime::now());
            actions.into_iter().for_each(|action| self.perform(action));
            self.follow_selection();
            terminal.draw(|frame| view::draw(frame, &mut self.model))?;

            let mut next = inbox.recv_timeout(self.model.next_wake().unwrap_or(Duration::MAX)).ok();
            let frame_end = Instant::now() + FRAME;
            while let Some(event) = next {
                self.model.now = SystemTime::now();
                for action in self.take(event) {
                    match action {
                        Action::Quit => return Ok(()),
                        action => self.perform(action),
                    }
                }
                next = frame_end.checked_duration_since(Instant::now()).and_then(|left| inbox.recv_timeout(left).ok());
            }
        }
    }

    fn take(&mut self, event: Event) -> Vec<Action> {
        match event {
            Event::Terminal(event::Event::Key(key)) => return self.model.press(key),
            Event::Terminal(event::Event::Paste(text)) => self.model.paste(&text),
            Event::Terminal(_) => {}
            Event::News(news) => self.model.hear(news),
            Event::Picture(id, picture) => self.model.show(&id, picture),
            Event::Report(report) => self.model.report(report),
            Event::Notice(notice) => self.model.notice = Some(notice),
            Event::Quit => return vec![Action::Quit],
        }
        Vec::new()
    }

    /// Anything that may wait runs in a thread of its own.
    fn spawn(&self, work: impl FnOnce() -> Result<Option<Event>> + Send + 'static) -> JoinHandle<()> {
        let events = self.events.clone();
        thread::spawn(move || {
            let event = work().unwrap_or_else(|error| Some(Event::Notice(format!("{error:#}"))));
            event.into_iter().for_each(|event| drop(events.send(event)));
        })
    }

    fn perform(&mut self, action: Action) {
        match action {
            Action::Send(plan) => {
                let send = self.spawn(move || Ok(Some(Event::Report(plan.carry_out(None, &Stop::default(), &|_| {})))));
                self.sends.retain(|send| !send.is_finished());
                self.sends.push(send);
            }
            Action::Relabel(peer, label) => drop(self.spawn(move || peer.relabel(label).map(|()| None))),
            Action::Jump(peer) => {
                let quit = self.quit_on_jump.then_some(Event::Quit);
                let rest = |command| Event::Notice(format!("To go there, run: {command}"));
                self.spawn(move || Ok(jump(&peer)?.map(rest).or(quit)));
            }
            Action::Remember(message) => {
                if let Err(error) = messages::add(&message) {
                    self.model.notice = Some(format!("The message will not be remembered after this run: {error}"));
                }
            }
            Action::Quit => {}
        }
    }

    fn follow_selection(&mut self) {
        let wanted = self.model.current().map(|row| row.peer.clone());
        if wanted.as_ref().map(|peer| &peer.terminal.id) == self.previewed.as_ref().map(|previewed| &previewed.0) {
            return;
        }
        self.previewed.take().iter().for_each(|previewed| previewed.1.stop());
        let Some(peer) = wanted else { return };
        let (id, stop) = self.previewed.insert((peer.terminal.id.clone(), Stop::default())).clone();
        let events = self.events.clone();
        self.spawn(move || {
            let result = peer.pictures(&stop, |picture| drop(events.send(Event::Picture(id.clone(), Ok(picture)))));
            Ok(result.err().filter(|_| !stop.has_come()).map(|error| Event::Picture(id, Err(error.to_string()))))
        });
    }
}
