//! All that a proxy does besides relaying: it feeds the session, carries out its effects, and publishes its state.

use super::{
    alerter::Alerter,
    assistant::Assistant,
    control::{Clients, Interest},
    inbox,
    prober::Prober,
    queries,
    relay::{Chunk, Relay},
    titles::Titles,
};
use crate::{
    config,
    detect::Catalog,
    protocol::{
        clock::{Time, earliest, ms},
        state::{Kind, Status, Terminal},
        wire::{Delivery, Query, Receipt, Reply},
    },
    registry::{self, Home},
    session::{Effect, Event, Session},
    sys::{self, Wait, tty::Pty},
};
use std::{
    os::fd::AsFd,
    path::PathBuf,
    time::{Duration, SystemTime},
};

/// Lets an `rm -r` finish before the folder comes back.
const REBUILD_DELAY: Duration = ms(200);

pub struct Station {
    pub home: Home,
    pub terminal: Terminal,
    /// What `state.json` holds; `None` if it could not be written.
    published: Option<Terminal>,
    /// `None` after a panic.
    session: Option<Session>,
    prober: Prober,
    pub clients: Clients,
    /// A client has asked for this windowless terminal to be closed.
    pub asked_to_close: bool,
    titles: Titles,
    alerter: Alerter,
    pub assistant: Option<Assistant>,
    profiles: Option<PathBuf>,
    profiles_stamp: Vec<(PathBuf, Option<(u64, SystemTime)>)>,
    check_home_at: Option<Time>,
    /// Output that makes us panic, to test that a panic is survived.
    fault: Option<String>,
}

impl Station {
    pub fn new(home: Home, terminal: Terminal, mut session: Session, titles: Titles, alerts: config::Alerts) -> Self {
        let profiles = config::profiles_folder();
        session.set_alerts(&alerts);
        Self {
            home,
            terminal,
            published: None,
            session: Some(session),
            prober: Prober::default(),
            clients: Clients::default(),
            asked_to_close: false,
            titles,
            alerter: Alerter::new(alerts),
            assistant: None,
            profiles_stamp: profiles.as_deref().map(registry::profiles_stamp).unwrap_or_default(),
            profiles,
            check_home_at: None,
            fault: std::env::var("NEXUS_PANIC_ON").ok(),
        }
    }

    pub fn holds_keys(&self) -> bool {
        self.session.as_ref().is_some_and(Session::holds_keys)
    }

    pub fn is_delivering(&self) -> bool {
        self.session.as_ref().is_some_and(Session::is_delivering)
    }

    pub fn is_recording(&self) -> bool {
        self.session.as_ref().is_some_and(Session::is_recording)
    }

    pub fn in_command(&self) -> bool {
        self.session.as_ref().is_none_or(Session::in_command)
    }

    pub fn judgement_due(&self) -> Option<Time> {
        self.session.as_ref()?.due()
    }

    pub fn chores_due(&self) -> Option<Time> {
        let assistant = self.assistant.as_ref().and_then(Assistant::due);
        [self.titles.due(), self.alerter.due(), self.check_home_at, assistant].into_iter().flatten().min()
    }

    pub fn due(&self) -> Option<Time> {
        earliest(self.judgement_due(), self.chores_due())
    }

    /// The FIFO first.
    pub fn add_waits<'a>(&'a self, waits: &mut Vec<Wait<'a>>) {
        waits.extend([self.home.input.as_fd(), self.home.control.as_fd()].map(|fd| Wait {
            fd,
            read: true,
            write: false,
        }));
        waits.extend(self.clients.waits());
        waits.extend(self.assistant.as_ref().and_then(Assistant::answers).map(|fd| Wait {
            fd,
            read: true,
            write: false,
        }));
    }

    pub fn show(&mut self, chunk: &mut Chunk, relay: &mut Relay, now: Time) {
        if let Some(fault) = self.fault.as_ref().filter(|_| self.session.is_some()) {
            assert!(memchr::memmem::find(&chunk.bytes, fault.as_bytes()).is_none(), "NEXUS_PANIC_ON");
        }
        self.clients.show_viewers(&chunk.bytes);
        let mut start = 0;
        for (end, mark) in chunk.marks.drain(..).map(|(at, mark)| (at, Some(mark))).chain([(chunk.bytes.len(), None)]) {
            if end > start {
                self.step(Event::Output(&chunk.bytes[start..end]), relay, now);
            }
            mark.into_iter().for_each(|mark| self.step(Event::Mark(mark), relay, now));
            start = end;
        }
    }

    pub fn step(&mut self, event: Event, relay: &mut Relay, now: Time) {
        let effects = self.session.as_mut().map(|session| session.step(event, now)).unwrap_or_default();
        self.carry_out(effects, relay, now);
    }

    fn carry_out(&mut self, effects: Vec<Effect>, relay: &mut Relay, now: Time) {
        let (mut bytes, mut news) = (Vec::new(), Vec::new());
        for effect in effects {
            match effect {
                Effect::Write(more) => bytes.extend(more),
                Effect::Trace(_) => {}
                Effect::DropBacklog => relay.drop_paste(),
                Effect::Cast(line) => {
                    self.clients.tell(&Reply::Cast(line), |interest| *interest == Interest::Recording)
                }
                Effect::Alert(alert) => {
                    self.publish(now);
                    self.alerter.raise(&alert, &self.terminal, now);
                }
                Effect::Receipt { send_id, receipt } => news.push((send_id, Reply::Receipt(receipt))),
                Effect::Turn { send_id, turn } => news.push((send_id, Reply::Turn(turn))),
            }
        }
        if !bytes.is_empty() {
            relay.write_to_shell(&bytes);
        }
        // Whoever hears of a result may look at the state next.
        if !news.is_empty() {
            self.publish(now);
        }
        news.into_iter().for_each(|(send_id, reply)| self.tell_sender(&send_id, &reply));
    }

    fn tell_sender(&mut self, id: &str, reply: &Reply) {
        let is_turn = matches!(reply, Reply::Turn(_));
        self.clients.tell(
            reply,
            |interest| matches!(interest, Interest::Send { send_id, turn } if send_id == id && (*turn || !is_turn)),
        );
    }

    /// Takes in what clients have sent. Returns whether a query awaits a fresh judgement.
    pub fn receive(&mut self, ready: &[bool], relay: &mut Relay, now: Time) -> bool {
        self.clients.serve(&self.home.control);
        self.answer_queries(false, relay, now);
        for (send_id, request) in if ready[0] { inbox::receive(&mut self.home) } else { Vec::new() } {
            match request
                .and_then(|request| self.session.as_ref().map(|_| request).ok_or(self.terminal.status.reason.clone()))
            {
                Ok(request) => {
                    self.tell_sender(&send_id, &Reply::Accepted);
                    self.step(Event::Request { send_id, request }, relay, now);
                }
                Err(reason) => {
                    let receipt =
                        Receipt { result: Delivery::Failed, state: self.terminal.status.state, reason: reason.into() };
                    self.tell_sender(&send_id, &Reply::Receipt(receipt));
                }
            }
        }
        self.clients.any(|interest| matches!(interest, Interest::Asked(_)))
    }

    fn answer_queries(&mut self, judged: bool, relay: &mut Relay, now: Time) {
        for index in 0..self.clients.0.len() {
            let Interest::Asked(query) = &self.clients.0[index].interest else { continue };
            if queries::needs_judgement(query) && !judged {
                continue;
            }
            let query = query.clone();
            self.asked_to_close |= query == Query::Close && self.terminal.windowless;
            if let Query::Label(label) = &query {
                queries::relabel(&mut self.terminal, label);
                self.session.iter_mut().filter(|_| label.seen).for_each(Session::mark_seen);
                self.publish(now);
            }
            let effects =
                queries::answer(query, &mut self.clients.0[index], self.session.as_mut(), &self.terminal, now);
            self.carry_out(effects, relay, now);
        }
        self.clients.tidy();
        let recording = self.clients.any(|interest| *interest == Interest::Recording);
        self.session.iter_mut().for_each(|session| session.set_recording(recording));
    }

    pub fn probe(&mut self, pty: &Pty, now: Time) {
        let Some(session) = &mut self.session else { return };
        let changed = self.prober.probe(pty, session.wants_readers(now), session.shell_cwd());
        if let Some(folder) = self.profiles.as_deref().filter(|_| changed) {
            let stamp = registry::profiles_stamp(folder);
            if stamp != self.profiles_stamp {
                self.profiles_stamp = stamp;
                session.set_catalog(Catalog::new(&registry::profile_sources(folder)));
            }
        }
    }

    pub fn judge(&mut self, relay: &mut Relay, now: Time) {
        let event =
            Event::Probed { kernel: &self.prober.kernel, backlog: relay.has_backlog(), epoch_ms: sys::epoch_ms() };
        let effects = self.session.as_mut().map(|session| session.step(event, now)).unwrap_or_default();
        self.carry_out(effects, relay, now);
        self.stream_output();
        self.publish(now);
        if self.clients.any(|interest| matches!(interest, Interest::Asked(_))) {
            self.answer_queries(true, relay, now);
            self.stream_output();
        }
    }

    /// Brings the screen to those who are new, or have caught up since its last change.
    pub fn catch_up(&mut self) {
        if let Some(session) = self.session.as_ref().filter(|session| session.output_is_at_rest()) {
            self.clients.0.iter_mut().for_each(|client| queries::stream_picture(client, session));
            self.clients.repaint_viewers(session);
        }
    }

    /// Changes the user's keys to what the shell is to get.
    pub fn intercept(&mut self, keys: &mut Vec<u8>, relay: &mut Relay, now: Time) {
        if let (Some(assistant), Some(session)) = (&mut self.assistant, &mut self.session) {
            assistant.intercept(keys, session, relay, now);
        }
    }

    pub fn assist(&mut self, relay: &mut Relay, now: Time) {
        if let (Some(assistant), Some(session)) = (&mut self.assistant, &self.session) {
            assistant.advance(self.terminal.muted, session, relay, now);
        }
    }

    pub fn chat_ended(&mut self, now: Time) {
        self.session.iter_mut().for_each(|session| session.set_lent(false, now));
    }

    pub fn set_paused(&mut self, paused: bool, now: Time) {
        self.terminal.paused = paused;
        self.publish(now);
    }

    pub fn task_ended(&mut self, exit_code: i32, now: Time) {
        if let Some(alert) = self.session.as_ref().and_then(|session| session.alert_at_exit(exit_code, now)) {
            self.alerter.raise(&alert, &self.terminal, now);
        }
    }

    fn stream_output(&mut self) {
        if let Some(session) = &mut self.session {
            for client in &mut self.clients.0 {
                queries::stream_output(client, session);
                queries::stream_picture(client, session);
            }
        }
    }

    fn publish(&mut self, now: Time) {
        let state = self.terminal.status.state;
        self.session.iter().for_each(|session| session.describe(&mut self.terminal));
        (self.terminal.tmux_socket, self.terminal.tmux_pane) = self.titles.pane().unzip();
        if self.terminal.status.state != state || self.terminal.since.is_empty() {
            self.terminal.since = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        }
        if self.published.as_ref() == Some(&self.terminal) {
            return;
        }
        self.published = self.home.publish(&self.terminal).ok().map(|()| self.terminal.clone());
        if self.published.is_none() {
            self.check_home_soon(now);
        }
        self.titles.show(&self.terminal, now);
        if self.clients.any(|interest| matches!(interest, Interest::Watch { .. })) {
            self.clients.tell(&Reply::State(Box::new(self.terminal.clone())), |interest| {
                matches!(interest, Interest::Watch { .. })
            });
        }
    }

    pub fn check_home_soon(&mut self, now: Time) {
        self.check_home_at.get_or_insert(now + REBUILD_DELAY);
    }

    pub fn child_ended(&mut self, now: Time) {
        self.alerter.child_ended();
        if self.titles.child_ended(now) {
            self.publish(now);
        }
    }

    pub fn do_chores(&mut self, relay: &mut Relay, now: Time) {
        if self.check_home_at.take_if(|at| *at <= now).is_some()
            && !self.home.is_intact()
            && self.home.rebuild(&self.terminal.name).is_ok()
        {
            self.published = self.home.publish(&self.terminal).ok().map(|()| self.terminal.clone());
        }
        self.assist(relay, now);
        let may_write = self.session.as_ref().is_some_and(Session::output_is_at_rest) && !relay.is_holding();
        relay.write_to_user(&self.titles.update(now, may_write));
        relay.write_to_user(self.alerter.update(now, may_write).as_bytes());
    }

    /// After a panic: the terminal stays listed, and is never ready again.
    pub fn give_up(&mut self, relay: &mut Relay, now: Time) {
        let Some(mut session) = self.session.take() else { return };
        let reason = "nexus hit a bug here and now only relays; open a new terminal to use it again".into();
        self.terminal.status =
            Status { kind: Kind::Program, program: self.terminal.shell.clone(), reason, ..Status::default() };
        self.terminal.queued = 0;
        self.publish(now);
        self.clients.finish();
        relay.write_to_shell(&session.salvage_keys());
        self.assistant.iter_mut().for_each(|assistant| assistant.stop_suggesting(relay));
    }

    pub fn close(&mut self, relay: &mut Relay) {
        self.home.remove();
        self.clients.finish();
        relay.write_to_user(&self.titles.restore());
    }
}
