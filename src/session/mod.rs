//! One terminal as a pure state machine: `step(event, now)` gives effects. The proxy and replay both drive this.

mod alerts;
pub mod cast;
mod commands;
mod inspect;
mod keyboard;
mod ledger;
mod prompt;
pub mod replay;
mod schedule;
#[cfg(test)]
mod tests;
mod turn;
mod turns;
mod typed;

pub use alerts::Alert;
pub use prompt::OpenLine;

use crate::{
    config::{self, Pattern},
    deliver::{Action, Courier},
    detect::{Catalog, Detector, Role, Root, Verdict},
    hooks::Mark,
    protocol::{
        clock::{Clock, Time},
        state::{Kind, State, Terminal},
        wire::{self, Cancel, Held, Outcome, Receipt, Request},
    },
    screen::Screen,
};
use alerts::Alerts;
use cast::{Kernel, OutputEvents};
use commands::Commands;
use keyboard::Keyboard;
use ledger::Ledger;
use schedule::Schedule;
use turn::Turn;

const MAX_UNPARSED: usize = 48 << 10;
/// More output than this in one piece is part of a flood, and nobody is waiting for an answer to it.
const MAX_QUERYING: usize = 2048;

pub enum Event<'a> {
    Output(&'a [u8]),
    Mark(Mark),
    /// From the user. Unless [`Session::holds_keys`], it has been forwarded already.
    Input(&'a [u8]),
    Resize {
        cols: u16,
        rows: u16,
    },
    Request {
        send_id: String,
        request: Request,
    },
    /// Time to judge. `backlog` is whether bytes still wait to be written to the program.
    Probed {
        kernel: &'a Kernel,
        backlog: bool,
        epoch_ms: u64,
    },
    Closed,
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Write(Vec<u8>),
    /// Do not write the rest of a paste that was cut short.
    DropBacklog,
    Receipt {
        send_id: String,
        receipt: Receipt,
    },
    /// What a send started has ended, or is blocked.
    Turn {
        send_id: String,
        turn: wire::TurnReport,
    },
    Cast(String),
    Alert(Alert),
    /// A line for `NEXUS_LOG`. It holds no text that was typed, sent or shown.
    Trace(String),
}

pub struct Session {
    screen: Screen,
    /// Output that the screen has not had yet. Nobody looks between events, and it is cheaper in bulk.
    unparsed: Vec<u8>,
    detector: Detector,
    keyboard: Keyboard,
    courier: Courier,
    schedule: Schedule,
    kernel: Kernel,
    epoch_ms: u64,
    /// When the time of day was that.
    probed_at: Time,
    last_key: Option<Time>,
    /// The row on which the shell's last command ended.
    prompt_row: Option<u64>,
    commands: Commands,
    turn: Option<Turn>,
    turn_began: Time,
    told_blocked: bool,
    alerts: Alerts,
    ledger: Ledger,
    boundaries: u64,
    continuing: bool,
    windowless: bool,
    focused: Option<bool>,
    unseen: bool,
    recording: Option<OutputEvents>,
    effects: Vec<Effect>,
}

impl Session {
    pub fn new(cols: u16, rows: u16, root: Root, catalog: Catalog, cli_prompts: Vec<Pattern>) -> Self {
        Self {
            screen: Screen::new(cols, rows),
            unparsed: Vec::new(),
            detector: Detector::new(root, catalog, cli_prompts),
            keyboard: Keyboard::default(),
            courier: Courier::default(),
            schedule: Schedule::default(),
            kernel: Kernel::default(),
            epoch_ms: 0,
            probed_at: Time::ZERO,
            last_key: None,
            prompt_row: None,
            commands: Commands::default(),
            turn: None,
            turn_began: Time::ZERO,
            told_blocked: false,
            alerts: Alerts::default(),
            ledger: Ledger::default(),
            boundaries: 0,
            continuing: false,
            windowless: false,
            focused: None,
            unseen: false,
            recording: None,
            effects: Vec::new(),
        }
    }

    pub fn verdict(&self) -> &Verdict {
        self.detector.verdict()
    }

    /// When the session wants its next [`Event::Probed`].
    pub fn due(&self) -> Option<Time> {
        self.schedule.due
    }

    pub fn holds_keys(&self) -> bool {
        self.courier.holds_keys()
    }

    pub fn is_delivering(&self) -> bool {
        self.courier.is_active() || self.courier.queued() > 0
    }

    pub fn in_command(&self) -> bool {
        self.detector.shell().in_command()
    }

    /// Whether the next probe should find out who reads the terminal.
    pub fn wants_readers(&self, now: Time) -> bool {
        self.detector.wants_readers(now)
    }

    /// The folder that the shell last reported.
    pub fn shell_cwd(&self) -> &str {
        &self.detector.shell().cwd
    }

    pub fn set_catalog(&mut self, catalog: Catalog) {
        self.detector.catalog = catalog;
    }

    pub fn set_alerts(&mut self, settings: &config::Alerts) {
        self.alerts = Alerts::new(settings);
    }

    /// With no window, the session answers the program's queries. What is not a shell is one turn from the start.
    pub fn go_without_window(&mut self) {
        self.windowless = true;
        self.screen.answer_queries();
        if self.detector.root().pid == 0 {
            self.turn = Some(Turn::of_program(&self.screen));
        }
    }

    /// From now on there is an [`Effect::Trace`] for each change of state and each step of a send.
    pub fn start_tracing(&mut self) {}

    pub fn mark_seen(&mut self) {
        self.unseen = false;
    }

    pub fn set_recording(&mut self, on: bool) {
        self.recording = on.then(|| self.recording.take().unwrap_or_default());
    }

    pub fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    /// Fills in the fields that change as the terminal is used.
    pub fn describe(&self, terminal: &mut Terminal) {
        let shell = self.detector.shell();
        terminal.status.clone_from(&self.verdict().status);
        terminal.command = shell.command.clone().or(terminal.command.take());
        terminal.cwd.clone_from(&self.kernel.cwd);
        (terminal.last_exit, terminal.queued, terminal.unseen) = (shell.last_exit, self.courier.queued(), self.unseen);
    }

    /// Lists the queue, or takes entries out of it and lists those.
    pub fn queue(&mut self, cancel: &Cancel, now: Time) -> (Vec<Held>, Vec<Effect>) {
        let (mut actions, state) = (Vec::new(), self.verdict().status.state);
        let listed = match cancel {
            Cancel::Nothing => self.courier.listing(),
            _ => self.courier.cancel(cancel, state, &mut actions),
        };
        self.perform(actions, now);
        (listed, std::mem::take(&mut self.effects))
    }

    /// The user's keys that are still held, for when the session cannot go on.
    pub fn salvage_keys(&mut self) -> Vec<u8> {
        self.keyboard.release().0.into_iter().flat_map(|token| token.1).collect()
    }

    pub fn step(&mut self, event: Event, now: Time) -> Vec<Effect> {
        let mut actions = Vec::new();
        if !matches!(event, Event::Output(_)) || self.unparsed.len() > MAX_UNPARSED {
            self.parse(now);
        }
        match event {
            Event::Output(bytes) => {
                self.effects.extend(self.recording.as_mut().map(|events| Effect::Cast(events.event(now, bytes))));
                self.unparsed.extend_from_slice(bytes);
                self.detector.output(now);
                self.schedule.stir(now, self.courier.is_active());
                if self.windowless && bytes.len() < MAX_QUERYING {
                    self.parse(now);
                }
            }
            Event::Mark(mark) => self.mark(mark, now),
            Event::Input(bytes) => {
                let (holding, was_ready) = (self.holds_keys(), self.verdict().status.ready);
                let tokens = self.keyboard.read(bytes, now);
                self.user_input(tokens, holding, now);
                self.schedule.stir(now, was_ready);
            }
            Event::Resize { cols, rows } => {
                self.record(|| cast::event(now, "r", &format!("{cols}x{rows}")));
                self.screen.resize(cols, rows);
                self.schedule.stir(now, false);
            }
            Event::Request { send_id, request } => {
                self.ledger.update(&send_id, |_| {});
                self.courier.accept(send_id, request, self.detector.verdict().status.state, now, &mut actions);
                self.schedule.at_once(now);
            }
            Event::Probed { kernel, backlog, epoch_ms } => {
                if self.kernel != *kernel {
                    self.record(|| cast::kernel(now, kernel));
                    self.kernel.clone_from(kernel);
                }
                (self.epoch_ms, self.probed_at) = (epoch_ms, now);
                self.judge(backlog, now);
            }
            Event::Closed => self.close(now),
        }
        self.perform(actions, now);
        std::mem::take(&mut self.effects)
    }

    fn parse(&mut self, now: Time) {
        self.screen.feed(&self.unparsed);
        self.unparsed.clear();
        self.commands.follow(&self.screen);
        let answers = self.screen.take_answers();
        if !answers.is_empty() {
            self.perform(vec![Action::Write(answers.into())], now);
        }
    }

    fn record(&mut self, line: impl FnOnce() -> String) {
        self.effects.extend(self.recording.is_some().then(|| Effect::Cast(line())));
    }

    fn judge(&mut self, backlog: bool, now: Time) {
        let mut clock = Clock::at(now);
        let (overdue, holding) = (self.keyboard.overdue(&mut clock), self.holds_keys());
        self.user_input(overdue, holding, now);
        if self.keyboard.has_held_enough(&mut clock) {
            self.effects.push(Effect::DropBacklog);
            self.abort("someone is typing there", now);
        }
        if !self.schedule.may_judge(now, self.screen.modes().mid_frame) {
            return;
        }
        let mid_input = self.keyboard.is_mid_input();
        let verdict =
            self.detector.judge(&self.screen, &self.kernel.probe, &self.kernel.cwd, mid_input || backlog, &mut clock);
        self.effects.extend(self.alerts.follow(verdict.status.state == State::Blocked, &mut clock).map(Effect::Alert));
        if verdict.profile.as_ref().is_some_and(|profile| profile.kind == Role::Remote && profile.input.is_none()) {
            self.commands.hide_output();
        }
        self.follow_turn(&mut clock);
        self.advance_delivery(backlog, &mut clock);
        let (verdict, hurry) = (self.verdict(), self.courier.is_active());
        let hurry = hurry || verdict.soon && verdict.status.kind == Kind::Shell;
        // An agent paints whatever changes; for the rest, the kernel may have news at any time.
        let keep_probing = hurry || verdict.soon || !verdict.status.ready && verdict.agent().is_none();
        self.schedule.judged(now, clock.wake, keep_probing, hurry);
    }

    fn close(&mut self, now: Time) {
        let mut actions = Vec::new();
        self.courier.turn_away(self.detector.verdict().status.state, &mut actions);
        self.perform(actions, now);
        // `exit` is taken, and the shell gone, between two judgements.
        self.advance_delivery(false, &mut Clock::at(now));
        self.abort("the terminal closed", now);
        self.end_turn(Some(Outcome::Closed));
    }
}
